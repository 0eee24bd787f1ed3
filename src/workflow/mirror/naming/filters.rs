//! Which tags of a repository are wanted, and which images are left out.

use regex::Regex;
use wildmatch::WildMatch;

use crate::base::error::{Error, Result};
use crate::base::go::range::Range;
use crate::base::go::version;
use crate::base::reference::{Reference, after_prefix};
use crate::base::wording::quote;

/// A tag must meet each test that is given.
#[derive(Default)]
pub(crate) struct TagFilter {
    /// Of which one must match.
    patterns: Vec<WildMatch>,
    expression: Option<Regex>,
    /// With whether it names a pre-release.
    range: Option<(Range, bool)>,
}

impl TagFilter {
    /// `None` if nothing is asked for.
    pub(crate) fn new(
        patterns: &[String],
        expression: Option<&str>,
        range: Option<&str>,
    ) -> Result<Option<Self>> {
        let parse_range = |text: &str| match Range::parse(text).and_then(Range::unless_misread) {
            Ok(range) => Ok((range, text.contains('-'))),
            Err(cause) => Err(Error::invalid(format!(
                "the range {} is malformed: {cause}",
                quote(text)
            ))
            .with_help("write it as `>=1.2.0 <2.0.0` or `1.x`")),
        };
        let filter = Self {
            patterns: patterns
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
            expression: expression.map(regular_expression).transpose()?,
            range: range.map(parse_range).transpose()?,
        };
        Ok((!patterns.is_empty() || expression.is_some() || range.is_some()).then_some(filter))
    }

    pub(crate) fn accepts(&self, tag: &str) -> bool {
        let is_in = |(range, takes_prereleases): &(Range, bool)| {
            version::lenient(tag).is_some_and(|found| {
                range.contains(&found) && (*takes_prereleases || found.pre.is_empty())
            })
        };
        (self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(tag)))
            && self
                .expression
                .as_ref()
                .is_none_or(|expression| expression.is_match(tag))
            && self.range.as_ref().is_none_or(is_in)
    }
}

fn regular_expression(text: &str) -> Result<Regex> {
    Regex::new(text).map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Error::invalid(format!(
            "{} is not a regular expression: {cause}",
            quote(text)
        ))
        .with_help("write `.*` for any text, and `\\.` for a dot")
    })
}

/// A whole name with wildcards, or a prefix of whole parts.
pub(crate) struct Exclusion(pub(crate) String);

impl Exclusion {
    /// `written` need not be a valid reference.
    pub(crate) fn covers(&self, written: &str) -> bool {
        let parsed = Reference::parse(written).map(Reference::or_latest);
        let mut spellings = parsed
            .iter()
            .flat_map(|full| [full.to_string(), full.name()])
            .chain([written.to_owned()]);
        spellings.any(|name| {
            after_prefix(&name, &self.0).is_some() || WildMatch::new(&self.0).matches(&name)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_chosen_by_every_test_given() {
        let chosen = |patterns: &[String], expression, range| {
            let filter = TagFilter::new(patterns, expression, range)
                .unwrap()
                .unwrap();
            let tags = ["latest", "v1.2.0", "1.10", "v1.3.0-rc.1", "v2.0.0"];
            Vec::from_iter(tags.into_iter().filter(|tag| filter.accepts(tag))).join(" ")
        };
        assert_eq!(
            chosen(&["v1*".into(), "latest".into()], None, None),
            "latest v1.2.0 v1.3.0-rc.1"
        );
        assert_eq!(chosen(&[], None, Some(">=1.2.0 <2.0.0")), "v1.2.0 1.10");
        assert_eq!(
            chosen(&[], Some("^v"), Some(">=1.3.0-0")),
            "v1.3.0-rc.1 v2.0.0"
        );
        assert!(
            TagFilter::new(&[], None, Some("~1.x")).is_err()
                && TagFilter::new(&[], Some("*"), None).is_err()
        );
    }

    #[test]
    fn an_exclusion_covers_whole_parts_or_a_pattern() {
        let covers = |text: &str, image| Exclusion(text.into()).covers(image);
        assert!(
            covers("gcr.io", "gcr.io/a/b:v1")
                && covers("gcr.io/a/b", "gcr.io/a/b:v1")
                && covers("*/b", "gcr.io/a/b:v1")
        );
        assert!(covers("docker.io/library/redis", "redis:7") && covers("${IMG}", "${IMG}"));
        assert!(
            !covers("gcr.io/a/b", "gcr.io/a/bc:v1") && !covers("gcr.io/a/b:v1", "gcr.io/a/b:v10")
        );
    }
}

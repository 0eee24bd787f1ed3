//! Which tags of a repository are wanted, and which images are left out.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use wildmatch::WildMatch;

use crate::base::error::{Error, Result};
use crate::base::go::range::Range;
use crate::base::go::version;
use crate::base::reference::{Reference, prefixes_of};
use crate::base::wording::quote;

/// Chooses among a repository's tags. A tag must meet each test that is given.
#[derive(Debug)]
pub(crate) struct TagFilter {
    /// If there are any, one of them must match.
    patterns: Vec<WildMatch>,
    expression: Option<Regex>,
    range: Option<TagRange>,
}

impl TagFilter {
    /// `None` if nothing is asked for.
    pub(crate) fn new(
        patterns: &[String],
        expression: Option<&str>,
        range: Option<&str>,
    ) -> Result<Option<Self>> {
        if patterns.is_empty() && expression.is_none() && range.is_none() {
            return Ok(None);
        }

        Ok(Some(Self {
            patterns: patterns.iter().map(|text| WildMatch::new(text)).collect(),
            expression: expression.map(parse_expression).transpose()?,
            range: range.map(TagRange::parse).transpose()?,
        }))
    }

    pub(crate) fn accepts(&self, tag: &str) -> bool {
        let fits_a_pattern = self.patterns.iter().any(|pattern| pattern.matches(tag));
        if !self.patterns.is_empty() && !fits_a_pattern {
            return false;
        }
        if let Some(expression) = &self.expression
            && !expression.is_match(tag)
        {
            return false;
        }
        self.range.as_ref().is_none_or(|range| range.contains(tag))
    }
}

fn parse_expression(text: &str) -> Result<Regex> {
    Regex::new(text).map_err(|cause| {
        // The lines before the last draw the expression, with a marker under the fault.
        let explanation = cause.to_string();
        let last_line = explanation.lines().last().unwrap_or_default();
        let fault = last_line.trim_start_matches("error: ");

        let message = format!("{} is not a regular expression: {fault}", quote(text));
        Error::invalid(message)
            .with_help("write `.*` for any text, and `\\.` for a dot")
            .with_source(cause)
    })
}

/// A range of versions, for tags that are versions.
#[derive(Debug)]
struct TagRange {
    versions: Range,
    /// Only a range that names a pre-release takes any.
    takes_prereleases: bool,
}

impl TagRange {
    fn parse(text: &str) -> Result<Self> {
        let versions = Range::parse(text)
            .and_then(Range::unless_misread)
            .map_err(|cause| {
                Error::invalid(format!("the range {} is malformed: {cause}", quote(text)))
                    .with_help("write it as `>=1.2.0 <2.0.0` or `1.x`")
            })?;

        Ok(Self {
            versions,
            takes_prereleases: text.contains('-'),
        })
    }

    fn contains(&self, tag: &str) -> bool {
        let Some(version) = version::lenient(tag) else {
            return false;
        };
        self.versions.contains(&version) && (self.takes_prereleases || version.pre.is_empty())
    }
}

/// The images to leave out. Each pattern is a whole name with wildcards, or a prefix of whole
/// parts, such as a host.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exclusions {
    /// In the order given.
    patterns: Vec<String>,
    /// The same. Each is a prefix too, and can be looked up as one.
    prefixes: BTreeSet<String>,
    with_wildcards: BTreeMap<String, WildMatch>,
    /// An ImageSetConfiguration's `blockedImages`. Each may match any part of a name.
    pub(crate) expressions: Vec<Regex>,
}

impl Exclusions {
    pub(crate) fn new(patterns: &[String]) -> Self {
        let mut exclusions = Self::default();
        for pattern in patterns {
            exclusions.add(pattern);
        }
        exclusions
    }

    pub(crate) fn add(&mut self, pattern: &str) {
        self.patterns.push(pattern.to_owned());
        self.prefixes.insert(pattern.to_owned());
        if pattern.contains(['*', '?']) {
            self.with_wildcards
                .insert(pattern.to_owned(), WildMatch::new(pattern));
        }
    }

    /// `image` is a name as it was written, and need not be a valid reference.
    pub(crate) fn cover(&self, image: &str) -> bool {
        if self.expressions.iter().any(|it| it.is_match(image)) {
            return true;
        }
        !self.patterns.is_empty() && !self.covering(image).is_empty()
    }

    /// The patterns that cover none of these images.
    pub(crate) fn unused<'a>(&self, images: impl Iterator<Item = &'a String>) -> Vec<&str> {
        let used: BTreeSet<&String> = images.flat_map(|image| self.covering(image)).collect();
        let unused = self
            .patterns
            .iter()
            .filter(|pattern| !used.contains(pattern));
        unused.map(String::as_str).collect()
    }

    fn covering(&self, image: &str) -> Vec<&String> {
        let mut spellings = vec![image.to_owned()];
        if let Ok(reference) = Reference::parse(image) {
            spellings.push(reference.name());
            spellings.push(reference.or_latest().to_string());
        }

        let mut covering = Vec::new();
        for name in &spellings {
            covering.extend(prefixes_of(name).filter_map(|prefix| self.prefixes.get(prefix)));
            for (pattern, wildcards) in &self.with_wildcards {
                if wildcards.matches(name) {
                    covering.push(pattern);
                }
            }
        }
        covering
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(patterns: &[String], expression: Option<&str>, range: Option<&str>) -> String {
        let filter = TagFilter::new(patterns, expression, range).unwrap();
        let filter = filter.unwrap();

        let mut tags = vec!["latest", "v1.2.0", "1.10", "v1.3.0-rc.1", "v2.0.0"];
        tags.retain(|tag| filter.accepts(tag));
        tags.join(" ")
    }

    #[test]
    fn tags_are_chosen_by_every_test_given() {
        assert_eq!(
            chosen(&["v1*".into(), "latest".into()], None, None),
            "latest v1.2.0 v1.3.0-rc.1"
        );
        assert_eq!(chosen(&[], None, Some(">=1.2.0 <2.0.0")), "v1.2.0 1.10");
        assert_eq!(
            chosen(&[], Some("^v"), Some(">=1.3.0-0")),
            "v1.3.0-rc.1 v2.0.0"
        );
    }

    #[test]
    fn a_malformed_test_is_refused() {
        assert!(TagFilter::new(&[], None, Some("~1.x")).is_err());
        assert!(TagFilter::new(&[], Some("*"), None).is_err());
    }

    fn covers(pattern: &str, image: &str) -> bool {
        Exclusions::new(&[pattern.to_owned()]).cover(image)
    }

    #[test]
    fn an_exclusion_covers_whole_parts_or_a_pattern() {
        assert!(covers("gcr.io", "gcr.io/a/b:v1"));
        assert!(covers("gcr.io/a/b", "gcr.io/a/b:v1"));
        assert!(covers("*/b", "gcr.io/a/b:v1"));
        assert!(covers("docker.io/library/redis", "redis:7"));
        assert!(covers("${IMG}", "${IMG}"));

        assert!(!covers("gcr.io/a/b", "gcr.io/a/bc:v1"));
        assert!(!covers("gcr.io/a/b:v1", "gcr.io/a/b:v10"));
    }
}

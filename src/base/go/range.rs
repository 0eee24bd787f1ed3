//! Version ranges as OLM reads them in `olm.skipRange` and dependencies. Cargo's grammar is another one.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::version::{self, Version};
use crate::base::wording::quote;

/// Alternatives, each a list of bounds that must all hold.
#[derive(Debug)]
pub(crate) struct Range {
    alternatives: Vec<Vec<Bound>>,
    /// The first term that OLM reads otherwise than its author meant, with what OLM makes of it.
    pub(crate) misread: Option<String>,
}

#[derive(Debug)]
struct Bound {
    allowed: &'static [Ordering],
    version: Version,
}

impl Range {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut range = Self {
            alternatives: vec![Vec::new()],
            misread: None,
        };
        let terms = terms(text);
        let (kept, dropped): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.len() > 1);
        range.misread = dropped
            .first()
            .map(|term| format!("{} is dropped", quote(term)));
        if kept.is_empty() {
            return Err("it has no version".into());
        }
        for (position, term) in kept.iter().enumerate() {
            if *term != "||" {
                range.add(term)?;
            } else if position == 0 || position == kept.len() - 1 {
                return Err("`||` needs a range on each side".into());
            } else {
                range.alternatives.push(Vec::new());
            }
        }
        Ok(range)
    }

    fn add(&mut self, term: &str) -> Result<(), String> {
        let invalid = || {
            format!(
                "{} is not an operator and a version of three parts, as in `>=1.2.0`",
                quote(term)
            )
        };
        let (operator, written) = term.split_at(
            term.find(|first: char| first.is_ascii_digit())
                .ok_or_else(invalid)?,
        );
        let bounds = match wildcard(written) {
            Some((low, high)) => match operator {
                ">" => vec![(">=", high)],
                ">=" => vec![(">=", low)],
                "<" => vec![("<", low)],
                "<=" => vec![("<", high)],
                "" | "=" | "==" => vec![(">=", low), ("<", high)],
                "!" | "!=" => vec![("<", low), (">=", high)],
                _ => {
                    self.misread
                        .get_or_insert_with(|| format!("{} means exactly {low}", quote(term)));
                    vec![("=", low)]
                }
            },
            None => vec![(operator, version::strict(written).ok_or_else(invalid)?)],
        };
        for (operator, version) in bounds {
            let allowed: &[Ordering] = match operator {
                ">" => &[Greater],
                ">=" => &[Greater, Equal],
                "<" => &[Less],
                "<=" => &[Less, Equal],
                "" | "=" | "==" => &[Equal],
                "!" | "!=" => &[Less, Greater],
                _ => return Err(invalid()),
            };
            if let Some(alternative) = self.alternatives.last_mut() {
                alternative.push(Bound { allowed, version });
            }
        }
        Ok(())
    }

    /// Refuses what OLM would misread, for ranges that are ours to read.
    pub(crate) fn unless_misread(self) -> Result<Self, String> {
        self.misread.clone().map_or(Ok(self), Err)
    }

    pub(crate) fn contains(&self, version: &Version) -> bool {
        let holds = |bound: &Bound| {
            bound
                .allowed
                .contains(&version.cmp_precedence(&bound.version))
        };
        self.alternatives
            .iter()
            .any(|bounds| !bounds.is_empty() && bounds.iter().all(holds))
    }
}

/// Splits at spaces, except those that follow an operator.
fn terms(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match terms.last_mut() {
            Some(last) if last.ends_with(['<', '>', '=']) => last.push_str(word),
            _ => terms.push(word.to_owned()),
        }
    }
    terms
}

/// The first version of `N.x`, `N.x.x` or `N.N.x`, and the first after it.
fn wildcard(written: &str) -> Option<(Version, Version)> {
    let low = |given: String| version::strict(&given);
    if let Some(major) = written
        .strip_suffix(".x.x")
        .or_else(|| written.strip_suffix(".x").filter(|n| !n.contains('.')))
    {
        let low = low(format!("{major}.0.0"))?;
        let high = Version::new(low.major.checked_add(1)?, 0, 0);
        return Some((low, high));
    }
    let low = low(format!("{}.0", written.strip_suffix(".x")?)).filter(|low| low.pre.is_empty())?;
    let high = Version::new(low.major, low.minor.checked_add(1)?, 0);
    Some((low, high))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_versions() {
        for (text, inside, outside) in [
            (">=1.0.0 <2.0.0", "2.0.0-rc.1", "2.0.0"),
            (">= 1.0.0  < 2.0.0", "1.0.0+b", "0.9.0"),
            ("1.2.x", "1.2.9", "1.3.0"),
            ("<=1.x", "1.9.0", "2.0.0"),
            (">1.x.x", "2.0.0", "1.9.0"),
            ("<1.0.0 || >2.0.0 !2.1.0", "2.2.0", "2.1.0"),
            ("1.0.0", "1.0.0", "1.0.1"),
        ] {
            let range = Range::parse(text).unwrap();
            assert!(
                range.contains(&version::strict(inside).unwrap()),
                "{text} has {inside}"
            );
            assert!(
                !range.contains(&version::strict(outside).unwrap()),
                "{text} lacks {outside}"
            );
            assert_eq!(range.misread, None);
        }
    }

    #[test]
    fn refuses_other_grammars() {
        for text in [
            "",
            "*",
            "^1.2.0",
            "~1.2.0",
            ">=1.2",
            "v1.0.0",
            ">=1.0.0, <2.0.0",
            "|| 1.0.0",
            "1.0.0||2.0.0",
            "x.x",
        ] {
            assert!(Range::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn says_what_olm_misreads() {
        assert_eq!(
            Range::parse("1.0.0 - 2.0.0").unwrap().misread.unwrap(),
            "`-` is dropped"
        );
        assert_eq!(
            Range::parse("^1.2.x").unwrap().misread.unwrap(),
            "`^1.2.x` means exactly 1.2.0"
        );
    }
}

//! Version ranges as OLM reads them in `olm.skipRange` and dependencies.
//!
//! A range is terms such as `>=1.2.0`, which must all hold, with `||` between alternatives.
//! Cargo's grammar, which the `semver` crate reads, is another one.

use std::cmp::Ordering;
use std::ops;

use semver::Prerelease;

use super::version::{self, Version};
use crate::base::wording::quote;

const OR: &str = "||";

/// A set of versions.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    /// Each is a list of bounds that must all hold.
    alternatives: Vec<Vec<VersionBound>>,
    /// The first term that OLM reads otherwise than its author meant, with what OLM makes of it.
    pub(crate) misread: Option<String>,
}

#[derive(Clone, Debug)]
struct VersionBound {
    comparator: Comparator,
    version: Version,
}

#[derive(Clone, Copy, Debug)]
enum Comparator {
    Above,
    AtLeast,
    Below,
    AtMost,
    Exactly,
    Not,
}

/// The versions of `N.x`, `N.x.x` or `N.N.x`.
struct WildcardSpan {
    first: Version,
    /// The first version that is no longer one of them.
    beyond: Version,
}

impl Range {
    /// The error says what is wrong without repeating the text.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut range = Self {
            alternatives: Vec::new(),
            misread: None,
        };

        // OLM skips each term of one character, such as the dash in `1.0.0 - 2.0.0`.
        let mut terms = split_terms(text);
        if let Some(dropped) = terms.iter().find(|term| term.len() == 1) {
            range.misread = Some(format!("{} is dropped", quote(dropped)));
        }
        terms.retain(|term| term.len() > 1);
        if terms.is_empty() {
            return Err("it has no version".into());
        }

        let mut bounds = Vec::new();
        for (position, term) in terms.iter().enumerate() {
            if term != OR {
                bounds.extend(range.read_term(term)?);
            } else if position == 0 || position == terms.len() - 1 {
                return Err("`||` needs a range on each side".into());
            } else {
                range.alternatives.push(std::mem::take(&mut bounds));
            }
        }
        range.alternatives.push(bounds);
        Ok(range)
    }

    /// The bounds that a term stands for. Notes it if it is the first that OLM misreads.
    fn read_term(&mut self, term: &str) -> Result<Vec<VersionBound>, String> {
        let Some(first_digit) = term.find(|character: char| character.is_ascii_digit()) else {
            return Err(malformed_term(term));
        };
        let (operator, written) = term.split_at(first_digit);
        let comparator = Comparator::parse(operator);

        let Some(wildcard) = WildcardSpan::parse(written) else {
            return match (comparator, version::strict(written)) {
                (Some(comparator), Some(version)) => Ok(vec![comparator.bound(version)]),
                _ => Err(malformed_term(term)),
            };
        };
        if let Some(comparator) = comparator {
            return Ok(wildcard.bounds(comparator));
        }

        // Before a wildcard, OLM passes over an operator that it does not know.
        if self.misread.is_none() {
            self.misread = Some(format!("{} means exactly {}", quote(term), wildcard.first));
        }
        Ok(vec![Comparator::Exactly.bound(wildcard.first)])
    }

    /// Refuses what OLM would misread, for ranges that are ours to read.
    pub(crate) fn unless_misread(self) -> Result<Self, String> {
        match self.misread {
            Some(misread) => Err(misread),
            None => Ok(self),
        }
    }

    pub(crate) fn contains(&self, version: &Version) -> bool {
        self.alternatives
            .iter()
            .any(|bounds| !bounds.is_empty() && bounds.iter().all(|bound| bound.admits(version)))
    }

    /// The stretches of a list, sorted by rising version, whose versions it contains.
    pub(crate) fn stretches_in<T>(
        &self,
        sorted: &[T],
        version_of: impl Fn(&T) -> Option<&Version>,
    ) -> Vec<ops::Range<usize>> {
        // The answer changes only at a bound, and where the items without a version end.
        let mut cuts = vec![
            sorted.partition_point(|item| version_of(item).is_none()),
            sorted.len(),
        ];
        for bound in self.alternatives.iter().flatten() {
            let order = |item: &T| version_of(item).map(|own| own.cmp_precedence(&bound.version));
            cuts.push(sorted.partition_point(|item| order(item) < Some(Ordering::Equal)));
            cuts.push(sorted.partition_point(|item| order(item) <= Some(Ordering::Equal)));
        }
        cuts.sort_unstable();
        cuts.dedup();

        let stretches = cuts.windows(2).map(|pair| pair[0]..pair[1]);
        stretches
            .filter(|stretch| {
                version_of(&sorted[stretch.start]).is_some_and(|first| self.contains(first))
            })
            .collect()
    }

    /// Whether no version at all is in it.
    pub(crate) fn is_empty(&self) -> bool {
        !self.overlaps(self)
    }

    /// Whether some version is in both.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        // The least such version is the least of all, or is at a bound or just above one.
        let mut candidates = vec![first_prerelease(Version::new(0, 0, 0))];
        for bound in self
            .alternatives
            .iter()
            .chain(&other.alternatives)
            .flatten()
        {
            candidates.push(bound.version.clone());
            candidates.push(successor(&bound.version));
        }

        candidates
            .iter()
            .any(|version| self.contains(version) && other.contains(version))
    }
}

/// The least version above this one.
fn successor(version: &Version) -> Version {
    let mut next = version.clone();
    if version.pre.is_empty() {
        next.patch = next.patch.saturating_add(1);
    }
    first_prerelease(next)
}

/// Adds the least identifier, `0`, to a version's pre-release.
fn first_prerelease(mut version: Version) -> Version {
    let identifiers = format!("{}.0", version.pre);
    version.pre = Prerelease::new(identifiers.trim_start_matches('.')).unwrap_or_default();
    version
}

impl VersionBound {
    fn admits(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        match self.comparator {
            Comparator::Above => order.is_gt(),
            Comparator::AtLeast => order.is_ge(),
            Comparator::Below => order.is_lt(),
            Comparator::AtMost => order.is_le(),
            Comparator::Exactly => order.is_eq(),
            Comparator::Not => order.is_ne(),
        }
    }
}

impl Comparator {
    fn parse(operator: &str) -> Option<Self> {
        match operator {
            ">" => Some(Self::Above),
            ">=" => Some(Self::AtLeast),
            "<" => Some(Self::Below),
            "<=" => Some(Self::AtMost),
            "" | "=" | "==" => Some(Self::Exactly),
            "!" | "!=" => Some(Self::Not),
            _ => None,
        }
    }

    fn bound(self, version: Version) -> VersionBound {
        VersionBound {
            comparator: self,
            version,
        }
    }
}

impl WildcardSpan {
    fn parse(written: &str) -> Option<Self> {
        let given = written.strip_suffix(".x")?;
        let major = given.strip_suffix(".x");

        if major.is_some() || !given.contains('.') {
            let first = version::strict(&format!("{}.0.0", major.unwrap_or(given)))?;
            let beyond = Version::new(first.major.checked_add(1)?, 0, 0);
            return Some(Self { first, beyond });
        }

        let first = version::strict(&format!("{given}.0"))?;
        if !first.pre.is_empty() {
            return None;
        }
        let beyond = Version::new(first.major, first.minor.checked_add(1)?, 0);
        Some(Self { first, beyond })
    }

    /// The bounds that OLM makes of a comparator before this wildcard.
    fn bounds(self, comparator: Comparator) -> Vec<VersionBound> {
        use Comparator::{Above, AtLeast, AtMost, Below, Exactly, Not};

        let Self { first, beyond } = self;
        match comparator {
            Above => vec![AtLeast.bound(beyond)],
            AtLeast => vec![AtLeast.bound(first)],
            Below => vec![Below.bound(first)],
            AtMost => vec![Below.bound(beyond)],
            Exactly => vec![AtLeast.bound(first), Below.bound(beyond)],
            Not => vec![Below.bound(first), AtLeast.bound(beyond)],
        }
    }
}

fn malformed_term(term: &str) -> String {
    let term = quote(term);
    format!("{term} is not an operator and a version of three parts, as in `>=1.2.0`")
}

/// Splits at spaces, except those that follow an operator.
fn split_terms(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match terms.last_mut() {
            Some(last) if last.ends_with(['<', '>', '=']) => last.push_str(word),
            _ => terms.push(word.to_owned()),
        }
    }
    terms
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
    fn knows_whether_any_version_is_left() {
        for text in [">2.0.0 <1.0.0", ">1.0.0 <=1.0.0", "1.0.0 !1.0.0", "!1.x"] {
            assert!(Range::parse(text).unwrap().is_empty(), "{text}");
        }
        for text in ["<0.0.0", ">1.0.0 <1.0.1", ">1.0.0-a <1.0.0-b", "!1.0.0"] {
            assert!(!Range::parse(text).unwrap().is_empty(), "{text}");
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

    #[test]
    fn stretches_hold_exactly_what_is_contained() {
        let written = ["", "0.9.0", "1.0.0-a", "1.0.0", "1.0.0+b", "1.5.0", "2.0.0"];
        let sorted = written.map(version::strict);

        for text in [
            ">=1.0.0",
            "<1.0.0 || >1.5.0",
            "!1.0.0",
            "1.x",
            ">2.0.0",
            "<=1.0.0",
        ] {
            let range = Range::parse(text).unwrap();
            let stretches = range.stretches_in(&sorted, Option::as_ref);
            for (position, version) in sorted.iter().enumerate() {
                assert_eq!(
                    stretches.iter().any(|stretch| stretch.contains(&position)),
                    version
                        .as_ref()
                        .is_some_and(|version| range.contains(version)),
                    "{text} {version:?}"
                );
            }
        }
    }
}

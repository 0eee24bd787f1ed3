//! Where to read images that have moved, or are not yet where their public names say.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::base::reference::{
    Reference, canonical_host, is_host, prefixes_of, split_host, without_transport,
};
use crate::base::wording::quote;

#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    in_order: Vec<PrefixOverride>,
    /// The position of the first for each public prefix.
    positions: BTreeMap<String, usize>,
}

/// Each side is a host, a repository or a whole reference.
#[derive(Clone, Debug)]
struct PrefixOverride {
    /// The start of the public names that it applies to.
    public: String,
    /// What takes the place of that start.
    actual: String,
}

impl Overrides {
    /// Each is `NAME=OTHER`.
    pub(crate) fn parse(pairs: &[String]) -> Result<Self> {
        let mut overrides = Self::default();
        for pair in pairs {
            let parsed = PrefixOverride::parse(pair).ok_or_else(|| malformed(pair))?;
            overrides
                .positions
                .entry(parsed.public.clone())
                .or_insert(overrides.in_order.len());
            overrides.in_order.push(parsed);
        }
        Ok(overrides)
    }

    /// Where to read an image. The longest prefix wins.
    pub(crate) fn apply(&self, public: &Reference) -> Result<Reference> {
        let name = public.to_string();
        let Some(&position) = prefixes_of(&name).find_map(|prefix| self.positions.get(prefix))
        else {
            return Ok(public.clone());
        };

        let longest = &self.in_order[position];
        let mut moved = longest.followed_by(&name[longest.public.len()..])?;
        if moved.is_repository()
            && let Some(tag) = public.tag()
        {
            moved = moved.at_tag(tag);
        }
        // A digest always stays, since other content would not be the image that is named.
        if let Some(digest) = public.digest() {
            moved = moved.with_digest(digest);
        }
        Ok(moved)
    }

    /// The prefixes that none of these names has.
    pub(crate) fn unused<'a>(&self, names: impl Iterator<Item = &'a Reference>) -> Vec<&str> {
        let mut used: BTreeSet<usize> = BTreeSet::new();
        for name in names {
            used.extend(
                prefixes_of(&name.to_string()).filter_map(|prefix| self.positions.get(prefix)),
            );
        }

        let prefixes = self.in_order.iter().map(|each| each.public.as_str());
        prefixes
            .filter(|prefix| !used.contains(&self.positions[*prefix]))
            .collect()
    }
}

impl PrefixOverride {
    fn parse(pair: &str) -> Option<Self> {
        let (public, actual) = pair.split_once('=')?;
        Some(Self {
            public: parse_prefix(public)?,
            actual: parse_prefix(actual)?,
        })
    }

    /// The actual prefix, and then the `rest` of a public name.
    fn followed_by(&self, rest: &str) -> Result<Reference> {
        // A tag or digest of its own replaces the public name's.
        if self.actual.contains('/')
            && !rest.starts_with('/')
            && let Ok(whole) = Reference::parse(&self.actual)
            && !whole.is_repository()
        {
            return Ok(whole);
        }
        format!("{}{rest}", self.actual).parse()
    }
}

/// Spells a prefix as references are displayed: with a host, and that in its one spelling.
fn parse_prefix(text: &str) -> Option<String> {
    let text = without_transport(text).trim_end_matches('/');
    let is_host_alone = is_host(text) && split_host(&format!("{text}/")).0.is_some();
    if is_host_alone {
        return Some(canonical_host(text).to_owned());
    }

    let reference = Reference::parse(text).ok()?;
    match split_host(text) {
        (Some(host), path) => Some(format!("{}/{path}", canonical_host(host))),
        (None, _) => Some(reference.to_string()),
    }
}

fn malformed(pair: &str) -> Error {
    Error::invalid(format!("the override {} is malformed", quote(pair))).with_help(
        "write NAME=OTHER, each a host, a repository or a whole reference, as in \
         gcr.io/kubebuilder=quay.io/brancz",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_moves_an_image_and_its_digest_stays() {
        let pairs = [
            "g.io=h.io:1/g",
            "g.io/k=q.io/b/",
            "g.io/k/old=q.io/new:v2",
            "redis=q.io/redis",
            "g.io/t:v1=q.io/t",
        ];
        let overrides = Overrides::parse(&pairs.map(String::from)).unwrap();
        let digest = format!("@sha256:{}", "a".repeat(64));

        for (public, read) in [
            ("g.io/a:v1", "h.io:1/g/a:v1"),
            ("g.io/k/proxy:v1", "q.io/b/proxy:v1"),
            ("g.io/k/old:v1", "q.io/new:v2"),
            ("g.io/t:v1", "q.io/t:v1"),
            (
                &format!("g.io/k/old{digest}"),
                &format!("q.io/new:v2{digest}"),
            ),
            ("redis:7", "q.io/redis:7"),
            ("g.io:1/a:v1", "g.io:1/a:v1"),
        ] {
            let moved = overrides.apply(&public.parse().unwrap()).unwrap();
            assert_eq!(moved.to_string(), read);
        }
    }

    #[test]
    fn an_override_needs_two_well_formed_sides() {
        for pair in ["g.io", "=g.io", "g.io/A=q.io"] {
            assert!(Overrides::parse(&[pair.to_owned()]).is_err(), "{pair}");
        }
    }
}

//! Where to read images that have moved, or are not yet where their public names say.

use crate::base::error::{Error, Result};
use crate::base::reference::{Reference, after_prefix, canonical_host, is_host, split_host};
use crate::base::wording::quote;

/// Pairs of prefixes: the public name's, and the one to read from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides(Vec<(String, String)>);

impl Overrides {
    /// Each is `NAME=OTHER`.
    pub(crate) fn parse(pairs: &[String]) -> Result<Self> {
        let parse = |pair: &String| {
            let sides = pair
                .split_once('=')
                .and_then(|(name, other)| prefix(name).zip(prefix(other)));
            sides.ok_or_else(|| {
                Error::invalid(format!("the override {} is malformed", quote(pair))).with_help(
                    "write NAME=OTHER, each a host, a repository or a whole reference, as in gcr.io/kubebuilder=quay.io/brancz",
                )
            })
        };
        pairs.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// The longest prefix wins. A digest always stays, since other content would not be the image that is named.
    pub(crate) fn apply(&self, public: &Reference) -> Result<Reference> {
        let name = public.to_string();
        let matches = self
            .0
            .iter()
            .filter_map(|(prefix, other)| Some((other, after_prefix(&name, prefix)?)));
        let Some((other, rest)) = matches.min_by_key(|(_, rest)| rest.len()) else {
            return Ok(public.clone());
        };
        let has_version = other.contains('/')
            && Reference::parse(other).is_ok_and(|other| other != other.at(None, None));
        let moved: Reference = if has_version && !rest.starts_with('/') {
            other.parse()?
        } else {
            format!("{other}{rest}").parse()?
        };
        let tag = moved
            .tag()
            .or(public.tag().filter(|_| moved.digest().is_none()));
        Ok(moved.at(tag, public.digest().or(moved.digest())))
    }

    /// The prefixes that none of these names has.
    pub(crate) fn unused<'a>(
        &self,
        names: impl Iterator<Item = &'a Reference> + Clone,
    ) -> Vec<&str> {
        let is_used = |prefix: &str| {
            names
                .clone()
                .any(|name| after_prefix(&name.to_string(), prefix).is_some())
        };
        self.0
            .iter()
            .map(|(prefix, _)| prefix.as_str())
            .filter(|prefix| !is_used(prefix))
            .collect()
    }
}

/// As references are displayed: with a host, and that in its one spelling.
fn prefix(text: &str) -> Option<String> {
    let text = text.trim_start_matches("docker://").trim_end_matches('/');
    if is_host(text) && split_host(&format!("{text}/")).0.is_some() {
        return Some(canonical_host(text).to_owned());
    }
    let reference = Reference::parse(text).ok()?;
    Some(match split_host(text) {
        (Some(host), path) => format!("{}/{path}", canonical_host(host)),
        (None, _) => reference.to_string(),
    })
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
            assert_eq!(
                overrides
                    .apply(&public.parse().unwrap())
                    .unwrap()
                    .to_string(),
                read
            );
        }
        assert!(
            ["g.io", "=g.io", "g.io/A=q.io"]
                .iter()
                .all(|pair| Overrides::parse(&[(*pair).into()]).is_err())
        );
    }
}

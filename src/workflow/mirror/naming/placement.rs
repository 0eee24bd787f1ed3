//! The repository and tags that each image gets in the target registry.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, LONGEST_TAG, Reference, canonical_host, is_host, split_host};
use crate::base::wording::quote;
use crate::workflow::mirror::formats::Notes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Paths {
    /// The prefix, then the source's path.
    #[default]
    Source,
    /// The prefix, then the source's host and path.
    WithHost,
    /// The prefix alone.
    Single,
}

/// How an image that is named by digest is tagged, so that garbage collection spares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum KeeperTags {
    /// keep-sha256-HEX
    #[default]
    Keep,
    /// A hash of the reference, as `oc adm catalog mirror` writes
    Oc,
    /// sha256-HEX, as oc-mirror writes; registries with no referrers API need that tag for referrers
    OcMirror,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Naming {
    /// `HOST[/PATH]`. Without one, only the images of a mapping have a place.
    pub(crate) prefix: Option<String>,
    pub(crate) paths: Paths,
    /// Counting the prefix's; 0 is any number.
    pub(crate) most_components: usize,
    pub(crate) keeper_tags: KeeperTags,
    /// Whether `name:tag@digest` gets its keeper tag alone.
    pub(crate) drops_pinned_tags: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    /// With neither tag nor digest.
    pub(crate) repository: Reference,
    /// At least one.
    pub(crate) tags: Vec<String>,
}

/// Checks `HOST[/PREFIX]` as a user wrote it, and gives its one spelling.
pub(crate) fn check_prefix(text: &str) -> Result<String> {
    let prefix = text.trim_start_matches("docker://").trim_end_matches('/');
    let refused = |cause: &str| {
        Error::invalid(format!("the destination {} {cause}", quote(text))).with_help(
            "write HOST[/PREFIX], as in mirror.example:5000/operators, or oci:DIR for a directory",
        )
    };
    let (host, path) = prefix.split_at(prefix.find('/').unwrap_or(prefix.len()));
    if prefix.contains("://") {
        return Err(refused("has a scheme")
            .with_help("leave it out; for plain HTTP, pass `--dest-use-http`"));
    }
    if !is_host(host) || split_host(&format!("{host}/")).0.is_none() {
        return Err(refused("does not start with a registry's host"));
    }
    if path.contains([':', '@']) {
        return Err(refused("has a tag or digest, but each image keeps its own"));
    }
    Reference::parse(&format!("{prefix}/a"))
        .map_err(|cause| refused(&format!("is malformed: {cause}")))?;
    Ok(format!("{}{path}", canonical_host(host)))
}

impl Naming {
    /// One for each repository that the image goes to.
    pub(crate) fn placements(&self, source: &Reference, notes: &Notes) -> Result<Vec<Placement>> {
        let mut tags: BTreeMap<Reference, BTreeSet<String>> = BTreeMap::new();
        for mapped in &notes.mapped_to {
            let own = mapped
                .tag()
                .map_or_else(|| self.tags(source), |tag| vec![tag.to_owned()]);
            tags.entry(mapped.at(None, None)).or_default().extend(own);
        }
        if tags.is_empty() {
            tags.insert(
                self.repository(source)?,
                self.tags(source).into_iter().collect(),
            );
        }
        Ok(tags
            .into_iter()
            .map(|(repository, tags)| Placement {
                repository,
                tags: Vec::from_iter(tags),
            })
            .collect())
    }

    fn repository(&self, source: &Reference) -> Result<Reference> {
        let prefix = self.prefix.as_deref().ok_or_else(|| {
            Error::invalid(format!("{source} has no destination"))
                .with_help("add `--to HOST[/PREFIX]` or `--to oci:DIR`")
        })?;
        let host = (self.paths == Paths::WithHost).then(|| path_part(source.host()));
        let own: Vec<&str> = host
            .as_deref()
            .into_iter()
            .chain(source.repository().split('/'))
            .collect();
        let fixed = prefix.matches('/').count();
        let name = match (self.paths, self.most_components) {
            (Paths::Single, _) if fixed == 0 => {
                return Err(Error::invalid(format!(
                    "{prefix} names no repository to hold every image"
                ))
                .with_help(format!("add one, as in {prefix}/operators")));
            }
            (Paths::Single, _) => prefix.to_owned(),
            (_, 0) => format!("{prefix}/{}", own.join("/")),
            (_, most) if most <= fixed => {
                return Err(Error::invalid(format!(
                    "{prefix} leaves none of the {most} path components to the images"
                ))
                .with_help("allow more, shorten the prefix, or pass `--single-repository`"));
            }
            (_, most) => {
                let (kept, joined) = own.split_at((most - fixed - 1).min(own.len() - 1));
                [&[prefix], kept, &[&joined.join("-")]].concat().join("/")
            }
        };
        Reference::parse(&name).map_err(|cause| {
            Error::invalid(format!("{source} would become {name}, but {cause}"))
                .with_help("shorten the prefix, or give the image a destination in a mapping file")
        })
    }

    fn tags(&self, source: &Reference) -> Vec<String> {
        let Some(digest) = source.digest() else {
            return vec![source.tag().unwrap_or("latest").to_owned()];
        };
        let keeper = match self.keeper_tags {
            KeeperTags::Keep => keeper_tag(digest),
            KeeperTags::Oc => format!("{:x}", fnv_1a(source.to_string().as_bytes())),
            KeeperTags::OcMirror => digest.as_tag(),
        };
        [keeper]
            .into_iter()
            .chain(
                source
                    .tag()
                    .filter(|_| !self.drops_pinned_tags)
                    .map(str::to_owned),
            )
            .collect()
    }
}

/// It must not start with the algorithm, since that name is where referrers are listed.
pub(crate) fn keeper_tag(digest: &Digest) -> String {
    format!("keep-{}-{}", digest.algorithm().name(), digest.hex())
        .chars()
        .take(LONGEST_TAG)
        .collect()
}

fn fnv_1a(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// Any text as one component of a repository's path. It is empty if the text has no letter or digit.
pub(crate) fn path_part(text: &str) -> String {
    let joined = |part: &str| {
        let words = part.split(|character: char| !character.is_ascii_alphanumeric());
        Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
    };
    Vec::from_iter(text.split('.').map(joined).filter(|part| !part.is_empty()))
        .join(".")
        .to_ascii_lowercase()
}

/// Each tag at the target that several placements claim, with their positions.
pub(crate) fn contested_tags<'a>(
    placements: impl Iterator<Item = &'a Placement>,
) -> BTreeMap<Reference, Vec<usize>> {
    let mut claims: BTreeMap<Reference, Vec<usize>> = BTreeMap::new();
    for (position, Placement { repository, tags }) in placements.enumerate() {
        tags.iter().for_each(|tag| {
            claims
                .entry(repository.at(Some(tag), None))
                .or_default()
                .push(position)
        });
    }
    claims.retain(|_, claimants| claimants.len() > 1);
    claims
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(naming: &Naming, prefix: &str, source: &str) -> Result<String> {
        let naming = Naming {
            prefix: Some(check_prefix(prefix)?),
            ..naming.clone()
        };
        let Placement { repository, tags } =
            &naming.placements(&source.parse()?, &Notes::default())?[0];
        Ok(format!("{repository} {}", tags.join(" ")))
    }

    #[test]
    fn each_scheme_gives_its_path() {
        for (paths, most_components, prefix, source, expected) in [
            (
                Paths::Source,
                0,
                "m.io/ns/",
                "quay.io/a/b:v1",
                "m.io/ns/a/b v1",
            ),
            (
                Paths::Source,
                0,
                "docker://m.io",
                "busybox",
                "m.io/library/busybox latest",
            ),
            (
                Paths::Source,
                2,
                "m.io/ns",
                "quay.io/a/b:v1",
                "m.io/ns/a-b v1",
            ),
            (
                Paths::Source,
                2,
                "m.io",
                "quay.io/a/b/c:v1",
                "m.io/a/b-c v1",
            ),
            (
                Paths::Source,
                9,
                "m.io/ns",
                "quay.io/a/b:v1",
                "m.io/ns/a/b v1",
            ),
            (
                Paths::WithHost,
                0,
                "m.io",
                "Quay.io:8443/a/b:v1",
                "m.io/quay.io-8443/a/b v1",
            ),
            (
                Paths::WithHost,
                1,
                "m.io",
                "[::1]:5000/a:v1",
                "m.io/1-5000-a v1",
            ),
            (
                Paths::Single,
                0,
                "m.io/all",
                "quay.io/a/b:v1",
                "m.io/all v1",
            ),
        ] {
            let naming = Naming {
                paths,
                most_components,
                ..Naming::default()
            };
            assert_eq!(placed(&naming, prefix, source).unwrap(), expected);
        }
    }

    #[test]
    fn names_that_cannot_work_are_refused() {
        for prefix in [
            "mirror",
            "./dir",
            "m.io/a:v1",
            "m.io/Upper",
            "https://m.io",
            &format!("m.io/{}", "a".repeat(247)),
        ] {
            assert!(
                placed(&Naming::default(), prefix, "quay.io/a/b:v1").is_err(),
                "{prefix}"
            );
        }
        assert!(
            placed(
                &Naming {
                    most_components: 2,
                    ..Naming::default()
                },
                "m.io/a/b",
                "quay.io/c"
            )
            .is_err()
        );
        assert!(
            placed(
                &Naming {
                    paths: Paths::Single,
                    ..Naming::default()
                },
                "m.io",
                "quay.io/c"
            )
            .is_err()
        );
    }

    #[test]
    fn a_pinned_image_gets_a_keeper_tag() {
        let hex = "a".repeat(64);
        let with = |keeper_tags, source: &str| {
            placed(
                &Naming {
                    keeper_tags,
                    ..Naming::default()
                },
                "m.io",
                source,
            )
        };
        let source = format!("q.io/a:v1@sha256:{hex}");
        assert_eq!(
            with(KeeperTags::Keep, &source).unwrap(),
            format!("m.io/a keep-sha256-{hex} v1")
        );
        assert_eq!(
            with(KeeperTags::OcMirror, &source).unwrap(),
            format!("m.io/a sha256-{hex} v1")
        );
        assert_eq!(fnv_1a(b"foobar"), 0xbf9c_f968);
        assert!(crate::base::reference::is_tag(&keeper_tag(
            &Digest::parse(&format!("sha512:{hex}{hex}")).unwrap()
        )));
    }
}

//! The repository and tags that each image gets in the target registry.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use super::prefix::RegistryPrefix;
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, LONGEST_TAG, Reference};

/// The rules by which images are named at the target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Naming {
    pub(crate) paths: PathScheme,
    /// The most components that a path may have, counting the prefix's.
    pub(crate) max_components: Option<NonZeroUsize>,
    pub(crate) keeper_tags: KeeperTags,
    /// Whether `name:tag@digest` gets its keeper tag alone.
    pub(crate) drops_pinned_tags: bool,
}

/// What a repository's name at the target is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PathScheme {
    /// The prefix, then the source's path.
    #[default]
    SourcePath,
    /// The prefix, then the source's host and path.
    HostAndPath,
    /// The prefix alone.
    SingleRepository,
}

/// The form of a keeper tag: the tag that an image named by digest gets, so that the registry's
/// garbage collection spares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum KeeperTags {
    /// `keep-sha256-HEX`.
    #[default]
    Keep,
    /// A hash of the reference, as `oc adm catalog mirror` writes.
    Oc,
    /// `sha256-HEX`, as oc-mirror writes.
    OcMirror,
}

/// One repository that an image goes to, and its tags there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    /// With neither tag nor digest.
    pub(crate) repository: Reference,
    /// At least one in a registry, and none in a mirror directory.
    pub(crate) tags: Vec<String>,
}

impl Naming {
    /// One placement for each repository that the image goes to.
    ///
    /// `mapped_to` has the destinations that a mapping gave the image. They replace the prefix.
    pub(crate) fn placements(
        &self,
        source: &Reference,
        mapped_to: &BTreeSet<Reference>,
        prefix: Option<&RegistryPrefix>,
    ) -> Result<Vec<Placement>> {
        if !mapped_to.is_empty() {
            return Ok(self.mapped_placements(source, mapped_to));
        }

        let Some(prefix) = prefix else {
            return Err(Error::invalid(format!("{source} has no destination"))
                .with_hint(MirrorHint::GiveDestination));
        };
        Ok(vec![Placement {
            repository: self.repository(source, prefix)?,
            tags: self.tags(source).into_iter().collect(),
        }])
    }

    fn mapped_placements(
        &self,
        source: &Reference,
        destinations: &BTreeSet<Reference>,
    ) -> Vec<Placement> {
        let mut tags_by_repository: BTreeMap<Reference, BTreeSet<String>> = BTreeMap::new();
        for destination in destinations {
            let repository = destination.to_repository();
            let tags = tags_by_repository.entry(repository).or_default();
            if let Some(tag) = destination.tag() {
                tags.insert(tag.to_owned());
            } else {
                tags.extend(self.tags(source));
            }
        }

        tags_by_repository
            .into_iter()
            .map(|(repository, tags)| Placement {
                repository,
                tags: tags.into_iter().collect(),
            })
            .collect()
    }

    fn repository(&self, source: &Reference, prefix: &RegistryPrefix) -> Result<Reference> {
        let name = match self.paths {
            PathScheme::SourcePath => self.below(prefix, source.repository())?,
            PathScheme::HostAndPath => {
                let path = format!("{}/{}", path_part(source.host()), source.repository());
                self.below(prefix, &path)?
            }
            PathScheme::SingleRepository => single_repository(prefix)?,
        };

        Reference::parse(&name).map_err(|cause| {
            Error::invalid(format!("{source} would become {name}, but {cause}"))
                .with_help("shorten the prefix, or give the image a destination in a mapping file")
        })
    }

    /// The prefix and then the path, whose last components are joined by `-` if it has too many.
    fn below(&self, prefix: &RegistryPrefix, path: &str) -> Result<String> {
        let Some(most) = self.max_components else {
            return Ok(format!("{prefix}/{path}"));
        };

        let room = most.get().saturating_sub(prefix.components());
        if room == 0 {
            let message =
                format!("{prefix} leaves none of the {most} path components to the images");
            return Err(Error::invalid(message).with_hint(MirrorHint::AllowMoreComponents));
        }

        // Only the last of these can still hold a slash.
        let components: Vec<String> = path
            .splitn(room, '/')
            .map(|component| component.replace('/', "-"))
            .collect();
        Ok(format!("{prefix}/{}", components.join("/")))
    }

    fn tags(&self, source: &Reference) -> BTreeSet<String> {
        let Some(digest) = source.digest() else {
            return BTreeSet::from([source.tag().unwrap_or("latest").to_owned()]);
        };

        let keeper = match self.keeper_tags {
            KeeperTags::Keep => keeper_tag(digest),
            KeeperTags::Oc => format!("{:x}", fnv_1a(source.to_string().as_bytes())),
            KeeperTags::OcMirror => digest.as_tag(),
        };
        let mut tags = BTreeSet::from([keeper]);
        if !self.drops_pinned_tags
            && let Some(tag) = source.tag()
        {
            tags.insert(tag.to_owned());
        }
        tags
    }
}

fn single_repository(prefix: &RegistryPrefix) -> Result<String> {
    if prefix.components() == 0 {
        let message = format!("{prefix} names no repository to hold every image");
        return Err(Error::invalid(message).with_help(format!("add one, as in {prefix}/operators")));
    }
    Ok(prefix.to_string())
}

/// Our own form of keeper tag. It must not start with the algorithm, since that name is where
/// referrers are listed.
pub(crate) fn keeper_tag(digest: &Digest) -> String {
    let mut tag = format!("keep-{}-{}", digest.algorithm().name(), digest.hex());
    tag.truncate(LONGEST_TAG);
    tag
}

/// The 32-bit FNV-1a hash, which oc makes its tags from.
fn fnv_1a(bytes: &[u8]) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;

    let mut hash = OFFSET_BASIS;
    for &byte in bytes {
        hash = (hash ^ u32::from(byte)).wrapping_mul(PRIME);
    }
    hash
}

/// Any text as one component of a repository's path. It is empty if the text has no letter or
/// digit.
pub(crate) fn path_part(text: &str) -> String {
    let mut labels = Vec::new();
    for label in text.split('.') {
        let words: Vec<&str> = label
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        if !words.is_empty() {
            labels.push(words.join("-"));
        }
    }
    labels.join(".").to_ascii_lowercase()
}

/// Each tag at the target that several placements claim, with their positions.
pub(crate) fn contested_tags<'a>(
    placements: impl Iterator<Item = &'a Placement>,
) -> BTreeMap<Reference, Vec<usize>> {
    let mut claims: BTreeMap<Reference, Vec<usize>> = BTreeMap::new();
    for (position, placement) in placements.enumerate() {
        for tag in &placement.tags {
            let name = placement.repository.at_tag(tag);
            claims.entry(name).or_default().push(position);
        }
    }

    claims.retain(|_, claimants| claimants.len() > 1);
    claims
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::reference::is_tag;

    fn naming(paths: PathScheme, max_components: usize) -> Naming {
        Naming {
            paths,
            max_components: NonZeroUsize::new(max_components),
            ..Naming::default()
        }
    }

    /// The repository and the tags, with spaces between them.
    fn placed(naming: &Naming, prefix: &str, source: &str) -> Result<String> {
        let prefix = RegistryPrefix::parse(prefix)?;
        let placements = naming.placements(&source.parse()?, &BTreeSet::new(), Some(&prefix))?;
        let Placement { repository, tags } = &placements[0];
        Ok(format!("{repository} {}", tags.join(" ")))
    }

    #[track_caller]
    fn assert_placed(naming: &Naming, prefix: &str, source: &str, expected: &str) {
        assert_eq!(placed(naming, prefix, source).unwrap(), expected);
    }

    #[test]
    fn each_scheme_gives_its_path() {
        let plain = Naming::default();
        assert_placed(&plain, "m.io/ns/", "quay.io/a/b:v1", "m.io/ns/a/b v1");
        let expected = "m.io/library/busybox latest";
        assert_placed(&plain, "docker://m.io", "busybox", expected);

        let with_host = naming(PathScheme::HostAndPath, 0);
        let expected = "m.io/quay.io-8443/a/b v1";
        assert_placed(&with_host, "m.io", "Quay.io:8443/a/b:v1", expected);

        let single = naming(PathScheme::SingleRepository, 0);
        assert_placed(&single, "m.io/all", "quay.io/a/b:v1", "m.io/all v1");
    }

    #[test]
    fn components_beyond_the_limit_are_joined() {
        let two = naming(PathScheme::SourcePath, 2);
        assert_placed(&two, "m.io/ns", "quay.io/a/b:v1", "m.io/ns/a-b v1");
        assert_placed(&two, "m.io", "quay.io/a/b/c:v1", "m.io/a/b-c v1");

        let nine = naming(PathScheme::SourcePath, 9);
        assert_placed(&nine, "m.io/ns", "quay.io/a/b:v1", "m.io/ns/a/b v1");

        let one = naming(PathScheme::HostAndPath, 1);
        assert_placed(&one, "m.io", "[::1]:5000/a:v1", "m.io/1-5000-a v1");
    }

    #[test]
    fn names_that_cannot_work_are_refused() {
        let too_long = format!("m.io/{}", "a".repeat(247));
        for prefix in [
            "mirror",
            "./dir",
            "m.io/a:v1",
            "m.io/Upper",
            "https://m.io",
            &too_long,
        ] {
            let outcome = placed(&Naming::default(), prefix, "quay.io/a/b:v1");
            assert!(outcome.is_err(), "{prefix}");
        }

        let two = naming(PathScheme::SourcePath, 2);
        assert!(placed(&two, "m.io/a/b", "quay.io/c").is_err());

        let single = naming(PathScheme::SingleRepository, 0);
        assert!(placed(&single, "m.io", "quay.io/c").is_err());
    }

    #[test]
    fn a_pinned_image_gets_a_keeper_tag() {
        let hex = "a".repeat(64);
        let source = format!("q.io/a:v1@sha256:{hex}");

        for (keeper_tags, expected) in [
            (KeeperTags::Keep, format!("m.io/a keep-sha256-{hex} v1")),
            (KeeperTags::OcMirror, format!("m.io/a sha256-{hex} v1")),
        ] {
            let naming = Naming {
                keeper_tags,
                ..Naming::default()
            };
            assert_placed(&naming, "m.io", &source, &expected);
        }
        assert_eq!(fnv_1a(b"foobar"), 0xbf9c_f968);

        let long_digest = Digest::parse(&format!("sha512:{hex}{hex}")).unwrap();
        assert!(is_tag(&keeper_tag(&long_digest)));
    }
}

//! The files that send clusters and container tools to a mirror. Equal placements give equal bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::Placement;
use crate::base::reference::Reference;
use crate::oci::image::sha256;

/// A cluster keeps an applied object in an annotation too, and annotations end at 256 KiB.
const LARGEST_SET: usize = 240_000;

pub(crate) struct Mirrored<'a> {
    pub(crate) source: &'a Reference,
    pub(crate) placement: &'a Placement,
    /// Whether the target needs plain HTTP or an unchecked certificate.
    pub(crate) is_insecure: bool,
}

#[derive(Default)]
pub(crate) struct Options {
    /// Without one, objects are named by their content, so that applying them replaces no other mirror's.
    pub(crate) name: Option<String>,
    pub(crate) with_icsp: bool,
    pub(crate) never_contact_source: bool,
}

/// The pulls that one mirror repository serves.
#[derive(Clone, Copy, Default)]
struct Serves {
    digests: bool,
    tags: bool,
    is_insecure: bool,
}

/// By source repository, then by mirror repository.
type Routes = BTreeMap<String, BTreeMap<String, Serves>>;

struct SetKind {
    file: &'static str,
    api_version: &'static str,
    kind: &'static str,
    list: &'static str,
    holds: fn(Serves) -> bool,
}

const DIGEST_SET: SetKind = SetKind {
    file: "idms.yaml",
    api_version: "config.openshift.io/v1",
    kind: "ImageDigestMirrorSet",
    list: "imageDigestMirrors",
    holds: |serves| serves.digests,
};
const TAG_SET: SetKind = SetKind {
    file: "itms.yaml",
    kind: "ImageTagMirrorSet",
    list: "imageTagMirrors",
    holds: |serves| serves.tags,
    ..DIGEST_SET
};
pub(crate) const OLD_POLICY_FILE: &str = "icsp.yaml";
const OLD_POLICY: SetKind = SetKind {
    file: OLD_POLICY_FILE,
    api_version: "operator.openshift.io/v1alpha1",
    kind: "ImageContentSourcePolicy",
    list: "repositoryDigestMirrors",
    ..DIGEST_SET
};

pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
    /// A set with no entry is only worth writing over an earlier one.
    pub(crate) is_empty: bool,
}

impl Mirrored<'_> {
    /// Mirror sets change the repository and keep the tag.
    pub(crate) fn is_reachable(&self) -> bool {
        self.source.digest().is_some() || self.keeps_tag()
    }

    fn keeps_tag(&self) -> bool {
        self.placement
            .tags
            .iter()
            .any(|tag| Some(tag.as_str()) == self.source.tag())
    }
}

pub(crate) fn all(images: &[Mirrored<'_>], options: &Options) -> Vec<File> {
    let mut routes = Routes::new();
    for image in images.iter().filter(|image| image.is_reachable()) {
        let serves = routes
            .entry(image.source.name())
            .or_default()
            .entry(image.placement.repository.name())
            .or_default();
        serves.digests |= image.source.digest().is_some();
        serves.tags |= image.keeps_tag();
        serves.is_insecure = image.is_insecure;
    }
    let by_content = || {
        let pairs = routes
            .iter()
            .flat_map(|(source, mirrors)| mirrors.keys().map(move |to| format!("{source}={to}\n")));
        format!(
            "mirror-{}",
            &sha256(pairs.collect::<String>().as_bytes()).hex()[..10]
        )
    };
    let name = options.name.clone().unwrap_or_else(by_content);
    let text = |name: &str, text| File {
        name: name.to_owned(),
        text,
        is_empty: false,
    };
    let mut files = vec![
        text("mapping.txt", mapping(images)),
        text(
            "registries.conf",
            registries_conf(&routes, options.never_contact_source),
        ),
        mirror_sets(&DIGEST_SET, &routes, &name, options.never_contact_source),
        mirror_sets(&TAG_SET, &routes, &name, options.never_contact_source),
    ];
    files.extend(
        options
            .with_icsp
            .then(|| mirror_sets(&OLD_POLICY, &routes, &name, false)),
    );
    files
}

/// oc refuses a destination that stands twice, or that has a digest.
fn mapping(images: &[Mirrored<'_>]) -> String {
    let mut sources: BTreeMap<Reference, Reference> = BTreeMap::new();
    for Mirrored {
        source, placement, ..
    } in images
    {
        let read = source
            .digest()
            .map_or_else(|| (*source).clone(), |digest| source.at(None, Some(digest)));
        for tag in &placement.tags {
            sources
                .entry(placement.repository.at(Some(tag), None))
                .or_insert_with(|| read.clone());
        }
    }
    let lines = sources
        .iter()
        .map(|(destination, source)| format!("{source}={destination}\n"));
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

// References hold no quote or backslash, so they are safe between quotes in TOML and YAML. Writing to a string cannot fail.
fn registries_conf(routes: &Routes, never_contact_source: bool) -> String {
    let mut text = String::from(
        "# A drop-in for registries.conf.d, in /etc/containers or ~/.config/containers.\n",
    );
    for (source, mirrors) in routes {
        let _ = write!(
            text,
            "\n[[registry]]\nprefix = \"{source}\"\nlocation = \"{source}\"\n"
        );
        text.extend(never_contact_source.then_some("blocked = true\n"));
        for (mirror, serves) in mirrors {
            let _ = write!(text, "\n[[registry.mirror]]\nlocation = \"{mirror}\"\n");
            text.extend(serves.is_insecure.then_some("insecure = true\n"));
            text.extend((!serves.tags).then_some("pull-from-mirror = \"digest-only\"\n"));
        }
    }
    text
}

fn mirror_sets(set: &SetKind, routes: &Routes, name: &str, never_contact_source: bool) -> File {
    let policy = if never_contact_source {
        "      mirrorSourcePolicy: NeverContactSource\n"
    } else {
        ""
    };
    let mut bodies = vec![String::new()];
    for (source, mirrors) in routes {
        let held = mirrors.iter().filter(|(_, serves)| (set.holds)(**serves));
        let listed: String = held
            .map(|(mirror, _)| format!("        - \"{mirror}\"\n"))
            .collect();
        let entry = format!("    - source: \"{source}\"\n      mirrors:\n{listed}{policy}");
        match bodies.last_mut() {
            _ if listed.is_empty() => {}
            Some(body) if body.len() + entry.len() <= LARGEST_SET => body.push_str(&entry),
            _ => bodies.push(entry),
        }
    }
    let SetKind {
        api_version,
        kind,
        list,
        ..
    } = set;
    let objects = bodies.iter().enumerate().map(|(number, body)| {
        let entries = if body.is_empty() { " []\n".to_owned() } else { format!("\n{body}") };
        format!(
            "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: \"{name}-{number}\"\nspec:\n  {list}:{entries}"
        )
    });
    File {
        name: set.file.to_owned(),
        text: Vec::from_iter(objects).join("---\n"),
        is_empty: bodies[0].is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_sets_are_split_and_lose_nothing() {
        let digest = sha256(b"");
        let pair = |number| {
            let repository = Reference::parse(&format!("m.io/some/long/path/{number}")).unwrap();
            (
                Reference::parse(&format!("q.io/{number}@{digest}")).unwrap(),
                Placement {
                    repository,
                    tags: vec!["t".into()],
                },
            )
        };
        let pairs = Vec::from_iter((0..6000).map(pair));
        let images = pairs.iter().map(|(source, placement)| Mirrored {
            source,
            placement,
            is_insecure: false,
        });
        let files = all(
            &Vec::from_iter(images),
            &Options {
                name: Some("big".into()),
                ..Options::default()
            },
        );
        let file = |name| files.iter().find(|file| file.name == name).unwrap();
        let sets = Vec::from_iter(file("idms.yaml").text.split("---\n"));
        assert!(
            sets.len() == 2
                && sets.iter().all(|set| set.len() < 250_000)
                && sets[1].contains("big-1")
        );
        assert_eq!(file("idms.yaml").text.matches("- source:").count(), 6000);
        assert!(file("itms.yaml").is_empty);
    }
}

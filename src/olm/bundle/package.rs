//! The package-manifest format, which came before bundles: a file that names the channels, beside
//! a flat directory for each version.

use std::collections::{BTreeMap, BTreeSet};

use super::Summary;
use crate::yaml::{Document, Node};

/// The file that names a package and the head of each of its channels.
#[derive(Debug)]
pub(crate) struct PackageManifest {
    document: Document,
}

impl PackageManifest {
    /// Any one of its three fields makes a document a package manifest. So does its name, if it
    /// does not parse.
    pub(crate) fn recognise(document: Document) -> Option<Self> {
        let root = document.root();
        let is_package_manifest = if root.is_map() {
            has_package_field(root) && !is_catalog_object(root)
        } else {
            document.path().contains("package") && document.source().mentions("packageName")
        };
        is_package_manifest.then_some(Self { document })
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn field(&self, name: &str) -> Node<'_> {
        self.document.root().field(name)
    }

    pub(crate) fn channels(&self) -> impl ExactSizeIterator<Item = Node<'_>> + Clone {
        self.field("channels").items()
    }

    /// The names of the versions that the channels' heads lead to through `replaces` and `skips`,
    /// their own included.
    pub(crate) fn members<'a>(&self, versions: &'a [Summary]) -> BTreeSet<&'a str> {
        let heads = self
            .channels()
            .map(|channel| channel.field("currentCSV").text());
        let mut leads_to = Links::new();
        for version in versions {
            leads_to
                .entry(&version.name)
                .or_default()
                .extend(version.older_names());
        }

        let known_heads = heads.filter_map(|head| Some(*leads_to.get_key_value(&*head)?.0));
        reached(known_heads.collect(), &leads_to)
    }

    /// The channels whose heads lead to a version, or are that version.
    pub(crate) fn channels_with(&self, name: &str, versions: &[Summary]) -> Vec<Node<'_>> {
        let mut led_to_by = Links::new();
        for version in versions {
            for older in version.older_names() {
                led_to_by.entry(older).or_default().push(&version.name);
            }
        }

        let newer = reached(vec![name], &led_to_by);
        self.channels()
            .filter(|channel| newer.contains(&*channel.field("currentCSV").text()))
            .collect()
    }
}

/// For each name, those that are one step from it. Versions of one name share their steps.
type Links<'a> = BTreeMap<&'a str, Vec<&'a str>>;

/// The starts, and all that links lead to from them.
fn reached<'a>(starts: Vec<&'a str>, links: &Links<'a>) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut pending = starts;
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(links.get(name).into_iter().flatten());
        }
    }
    reached
}

fn has_package_field(root: Node<'_>) -> bool {
    ["packageName", "defaultChannel", "channels"]
        .iter()
        .any(|field| root.field(field).is_set())
}

/// Whether it has the key `schema`, even if that was pasted with curly quotes or a no-break space.
fn is_catalog_object(root: Node<'_>) -> bool {
    root.entries()
        .any(|(key, _)| key.trim_matches(|letter: char| !letter.is_ascii()) == "schema")
}

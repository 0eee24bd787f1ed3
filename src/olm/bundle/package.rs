//! The package-manifest format, which came before bundles: a file that names the channels, beside
//! a flat directory for each version.

use std::collections::BTreeSet;

use super::Summary;
use crate::olm::graph::{Edges, Graph};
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

    /// The names of the versions that a channel's head leads to through `replaces` and `skips`,
    /// its own included.
    pub(crate) fn members(channel: Node<'_>, versions: &[Summary]) -> BTreeSet<String> {
        let head_name = channel.field("currentCSV").text();
        let Some(head) = position_of(&head_name, versions) else {
            return BTreeSet::new();
        };

        let edges: Vec<Edges<'_>> = versions.iter().map(Summary::edges).collect();
        let mut graph = Graph::new(&edges);
        // An edge leads to the first version of a name. The edges of its namesakes count too.
        for (position, version) in versions.iter().enumerate() {
            if let Some(first) = position_of(&version.name, &versions[..position]) {
                graph.add_skip(first, position);
            }
        }

        let mut members = graph.reached_from([head]);
        members.insert(head);
        members
            .into_iter()
            .map(|position| versions[position].name.clone())
            .collect()
    }
}

fn position_of(name: &str, versions: &[Summary]) -> Option<usize> {
    versions.iter().position(|version| version.name == name)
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

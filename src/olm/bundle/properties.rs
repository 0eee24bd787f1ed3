//! Reads a bundle's properties, from `metadata/properties.yaml` and from the CSV's annotation.

use super::{Bundle, json_fault};
use crate::yaml::{Document, Node};

/// The property that keeps a cluster from upgrading past a release of OpenShift.
pub(crate) const MAX_OPENSHIFT_VERSION: &str = "olm.maxOpenShiftVersion";

/// The properties that take effect.
pub(crate) struct DeclaredProperties<'a> {
    in_file: Option<Node<'a>>,
    in_annotation: Option<&'a Document>,
}

impl<'a> DeclaredProperties<'a> {
    pub(crate) fn of(bundle: &'a Bundle) -> Self {
        Self {
            in_file: bundle.metadata().properties(),
            in_annotation: readable_annotation(bundle),
        }
    }

    /// The entries, each a mapping that should have a `type` and a `value`.
    pub(crate) fn entries(&self) -> impl Iterator<Item = Node<'_>> {
        let in_annotation = self.in_annotation.map(Document::root);
        [self.in_file, in_annotation]
            .into_iter()
            .flatten()
            .flat_map(Node::items)
            .filter(|entry| entry.is_map())
    }

    /// The entries of the annotation alone.
    pub(crate) fn annotated(&self) -> impl Iterator<Item = Node<'_>> {
        let list = self.in_annotation.map(Document::root);
        list.into_iter().flat_map(Node::items)
    }
}

/// The annotation's content. If that cannot be read, `properties/annotation-ignored` says so.
fn readable_annotation(bundle: &Bundle) -> Option<&Document> {
    let document = bundle.annotated_properties()?;
    let is_json = json_fault(&bundle.properties_annotation()?.text(), document).is_none();
    is_json.then_some(document)
}

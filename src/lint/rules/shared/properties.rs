//! Reads a bundle's properties, from `metadata/properties.yaml` and from the CSV's annotation.

use crate::olm::bundle::{Bundle, json_fault};
use crate::yaml::{Document, Node};

/// The property that keeps a cluster from upgrading past a release of OpenShift.
pub(crate) const MAX_OPENSHIFT_VERSION: &str = "olm.maxOpenShiftVersion";

/// The CSV's annotation `olm.properties`, unless it is absent or empty.
pub(crate) fn properties_annotation(bundle: &Bundle) -> Option<Node<'_>> {
    let annotation = bundle.csv()?.annotations().get("olm.properties");
    (!annotation.text().is_empty()).then_some(annotation)
}

/// The properties that take effect.
pub(crate) struct DeclaredProperties<'a> {
    in_file: Option<Node<'a>>,
    in_annotation: Option<Document>,
}

impl<'a> DeclaredProperties<'a> {
    pub(crate) fn of(bundle: &'a Bundle) -> Self {
        Self {
            in_file: bundle.metadata().properties(),
            in_annotation: parse_annotation(bundle),
        }
    }

    /// The entries, each a mapping that should have a `type` and a `value`.
    pub(crate) fn entries(&self) -> impl Iterator<Item = Node<'_>> {
        let in_annotation = self.in_annotation.as_ref().map(Document::root);
        [self.in_file, in_annotation]
            .into_iter()
            .flatten()
            .flat_map(Node::items)
            .filter(|entry| entry.is_map())
    }

    /// The entries of the annotation alone.
    pub(crate) fn annotated(&self) -> impl Iterator<Item = Node<'_>> {
        let list = self.in_annotation.as_ref().map(Document::root);
        list.into_iter().flat_map(Node::items)
    }
}

/// The annotation's content. If that cannot be read, `properties/annotation-ignored` says so.
fn parse_annotation(bundle: &Bundle) -> Option<Document> {
    let annotation = properties_annotation(bundle)?;
    let document = Document::parse_embedded(annotation, bundle.files().limits()).ok()?;
    let is_json = json_fault(&annotation.text(), &document).is_none();
    is_json.then_some(document)
}

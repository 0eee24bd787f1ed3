//! The API server's checks on any object's `metadata`.

use std::borrow::Cow;

use super::names::{Form, is_printable};
use super::split_api_version;
use crate::base::wording::quote;
use crate::yaml::Node;

/// The limit on all of an object's annotations, keys included.
pub(crate) const MOST_ANNOTATION_BYTES: usize = 262_144;

/// A node at fault, and a sentence about it.
pub(crate) struct Fault<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) message: String,
}

impl<'a> Fault<'a> {
    pub(crate) fn new(node: Node<'a>, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { node, message }
    }
}

/// How an object is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    /// Through its Go type.
    Typed,
    /// As plain JSON, where a value of the wrong type counts as absent.
    Untyped,
}

impl View {
    pub(crate) fn child<'a>(self, node: Node<'a>, key: &str) -> Node<'a> {
        match self {
            Self::Typed => node.field(key),
            Self::Untyped => node.get(key),
        }
    }

    fn text(self, node: Node<'_>) -> Cow<'_, str> {
        match self {
            Self::Typed => node.text(),
            Self::Untyped => node.str().into(),
        }
    }

    fn text_of<'a>(self, node: Node<'a>, key: &str) -> Cow<'a, str> {
        self.text(self.child(node, key))
    }
}

/// An object's `metadata`, as one kind of reader sees it.
#[derive(Clone, Copy)]
pub(crate) struct ObjectMetadata<'a> {
    node: Node<'a>,
    view: View,
}

impl<'a> ObjectMetadata<'a> {
    pub(crate) fn of(object: Node<'a>, view: View) -> Self {
        let node = view.child(object, "metadata");
        Self { node, view }
    }

    pub(crate) fn get(self, key: &str) -> Node<'a> {
        self.view.child(self.node, key)
    }

    pub(crate) fn name(self) -> Cow<'a, str> {
        self.view.text_of(self.node, "name")
    }

    /// A bundle's objects must leave their namespace to OLM.
    pub(crate) fn namespace_fault(self) -> Option<Fault<'a>> {
        let namespace = self.get("namespace");
        let name = self.view.text(namespace);
        if name.is_empty() {
            return None;
        }
        let message = format!("the manifest sets the namespace {}", quote(&name));
        Some(Fault::new(namespace, message))
    }

    pub(crate) fn label_faults(self) -> Vec<Fault<'a>> {
        self.strings("labels").map_or_else(Vec::new, label_faults)
    }

    pub(crate) fn annotation_faults(self) -> Vec<Fault<'a>> {
        self.strings("annotations")
            .map_or_else(Vec::new, annotation_faults)
    }

    /// Faults of the generation, owner references, finalizers and managed fields.
    pub(crate) fn other_faults(self) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();

        let generation = self.get("generation");
        if generation.as_i64().is_some_and(i64::is_negative) {
            faults.push(Fault::new(generation, "the generation is negative"));
        }

        self.check_owners(&mut faults);
        faults.extend(self.finalizer_faults());
        self.check_managed_fields(&mut faults);
        faults
    }

    /// A map of strings. Read as plain JSON, one value of another type hides all of it.
    fn strings(self, key: &str) -> Option<Node<'a>> {
        let map = self.get(key);
        let is_readable = self.view == View::Typed
            || map
                .entries()
                .all(|(_, value)| value.is_null() || value.as_str().is_some());
        is_readable.then_some(map)
    }

    /// A list. Read as plain JSON, one item that does not fit hides all of it.
    fn list(self, key: &str, fits: fn(Node<'a>) -> bool) -> Option<Node<'a>> {
        let list = self.get(key);
        let is_readable = self.view == View::Typed || list.items().all(fits);
        is_readable.then_some(list)
    }

    fn check_owners(self, faults: &mut Vec<Fault<'a>>) {
        let Some(owners) = self.list("ownerReferences", Node::is_map) else {
            return;
        };

        for owner in owners.items() {
            if let Some(message) = self.owner_fault(owner) {
                faults.push(Fault::new(owner, message));
            }
        }

        let controllers = owners
            .items()
            .map(|owner| self.view.child(owner, "controller"))
            .filter(|flag| flag.is_true());
        for flag in controllers.skip(1) {
            faults.push(Fault::new(
                flag,
                "a second owner is marked as the controller",
            ));
        }
    }

    fn owner_fault(self, owner: Node<'a>) -> Option<String> {
        let api_version = self.view.text_of(owner, "apiVersion");
        let (group, version) = split_api_version(&api_version);
        if version.is_empty() {
            return Some("the owner reference has no `apiVersion`".into());
        }

        for key in ["kind", "name", "uid"] {
            if self.view.text_of(owner, key).is_empty() {
                return Some(format!("the owner reference has no `{key}`"));
            }
        }

        if group.is_empty() && version == "v1" && self.view.text_of(owner, "kind") == "Event" {
            return Some("an Event cannot own an object".into());
        }
        None
    }

    pub(crate) fn finalizer_faults(self) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();
        let Some(finalizers) = self.list("finalizers", |item| item.as_str().is_some()) else {
            return faults;
        };

        for finalizer in finalizers.items() {
            let name = finalizer.text();
            if let Some(fault) = Form::QualifiedName.fault(&name) {
                let message = format!("the finalizer {} {fault}", quote(&name));
                faults.push(Fault::new(finalizer, message));
            }
        }

        if finalizers.lists("orphan") && finalizers.lists("foregroundDeletion") {
            let message = "the finalizers `orphan` and `foregroundDeletion` exclude each other";
            faults.push(Fault::new(finalizers, message));
        }
        faults
    }

    fn check_managed_fields(self, faults: &mut Vec<Fault<'a>>) {
        let Some(entries) = self.list("managedFields", Node::is_map) else {
            return;
        };

        for entry in entries.items() {
            for demand in &MANAGED_FIELD_DEMANDS {
                let node = self.view.child(entry, demand.key);
                if !(demand.accepts)(&self.view.text(node)) {
                    let ManagedFieldDemand { key, expected, .. } = demand;
                    let message = format!("the `{key}` of a managed field must be {expected}");
                    faults.push(Fault::new(node, message));
                }
            }
        }
    }
}

/// What one key of an entry of `managedFields` must hold.
struct ManagedFieldDemand {
    key: &'static str,
    accepts: fn(&str) -> bool,
    expected: &'static str,
}

const MANAGED_FIELD_DEMANDS: [ManagedFieldDemand; 4] = [
    ManagedFieldDemand {
        key: "operation",
        accepts: |text| matches!(text, "Apply" | "Update"),
        expected: "`Apply` or `Update`",
    },
    ManagedFieldDemand {
        key: "fieldsType",
        accepts: |text| matches!(text, "" | "FieldsV1"),
        expected: "`FieldsV1`",
    },
    ManagedFieldDemand {
        key: "manager",
        accepts: |text| text.len() <= 128 && is_printable(text),
        expected: "at most 128 printable bytes",
    },
    ManagedFieldDemand {
        key: "subresource",
        accepts: |text| text.len() <= 256,
        expected: "at most 256 bytes",
    },
];

/// Most built-in kinds allow only Kubernetes' own finalizers to go without a domain.
pub(crate) fn finalizers_without_domain(finalizers: Node<'_>) -> Vec<Fault<'_>> {
    const OWN: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];

    let mut faults = Vec::new();
    for finalizer in finalizers.items() {
        let name = finalizer.text();
        if !name.contains('/') && !OWN.contains(&&*name) {
            let message = format!("the finalizer {} has no domain", quote(&name));
            faults.push(Fault::new(finalizer, message));
        }
    }
    faults
}

/// The malformed keys and values of any map of labels, such as a selector's.
pub(crate) fn label_faults(labels: Node<'_>) -> Vec<Fault<'_>> {
    let mut faults = Vec::new();
    for (key, value) in labels.entries() {
        if let Some(fault) = Form::QualifiedName.fault(key) {
            let message = format!("the label key {} {fault}", quote(key));
            faults.push(Fault::new(value.key(), message));
        }

        let text = value.text();
        if let Some(fault) = Form::LabelValue.fault(&text) {
            let message = format!("the label value {} {fault}", quote(&text));
            faults.push(Fault::new(value, message));
        }
    }
    faults
}

/// The malformed keys of a map of annotations, and the map itself if it is too large.
pub(crate) fn annotation_faults(annotations: Node<'_>) -> Vec<Fault<'_>> {
    let mut faults = Vec::new();
    for (key, value) in annotations.entries() {
        if let Some(fault) = Form::QualifiedName.fault(&key.to_lowercase()) {
            let message = format!("the annotation key {} {fault}", quote(key));
            faults.push(Fault::new(value.key(), message));
        }
    }

    let bytes = annotation_bytes(annotations.entries());
    if bytes > MOST_ANNOTATION_BYTES {
        let message = format!(
            "the annotations hold {bytes} bytes, but the maximum is {MOST_ANNOTATION_BYTES}"
        );
        faults.push(Fault::new(annotations, message));
    }
    faults
}

/// What these annotations count towards [`MOST_ANNOTATION_BYTES`].
pub(crate) fn annotation_bytes<'a>(entries: impl Iterator<Item = (&'a str, Node<'a>)>) -> usize {
    entries
        .map(|(key, value)| key.len() + value.text().len())
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn faults_of_annotation_with(length: usize) -> usize {
        let document = Document::of(&format!("a: {}", "x".repeat(length)));
        annotation_faults(document.root()).len()
    }

    #[test]
    fn annotations_are_limited_in_total() {
        assert_eq!(faults_of_annotation_with(MOST_ANNOTATION_BYTES - 1), 0);
        assert_eq!(faults_of_annotation_with(MOST_ANNOTATION_BYTES), 1);
    }

    #[test]
    fn a_number_hides_labels_only_from_the_untyped_view() {
        let document = Document::of("metadata: {labels: {a: 1, b: 'not valid'}}");

        let untyped = ObjectMetadata::of(document.root(), View::Untyped);
        assert_eq!(untyped.label_faults().len(), 0);

        let typed = ObjectMetadata::of(document.root(), View::Typed);
        assert_eq!(typed.label_faults().len(), 1);
    }
}

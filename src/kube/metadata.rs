//! The API server's checks on any object's `metadata`.

use std::borrow::Cow;

use super::names::{Form, is_printable};
use super::split_api_version;
use crate::base::wording::quote;
use crate::yaml::Node;

pub(crate) const MOST_ANNOTATION_BYTES: usize = 262_144;

/// A node at fault, and a sentence about it.
pub(crate) type FaultPair<'a> = (Node<'a>, String);

/// A node at fault, and a sentence about it.
#[derive(Clone)]
pub(crate) struct Fault<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) message: String,
}

#[deprecated(note = "use `ObjectMetadata`")]
pub(crate) type Metadata<'a> = ObjectMetadata<'a>;

/// How an object is read: through its Go type, or as plain JSON, where a value of the wrong type counts as absent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    Typed,
    Untyped,
}

#[derive(Clone, Copy)]
pub(crate) struct ObjectMetadata<'a> {
    node: Node<'a>,
    view: View,
}

impl View {
    fn child<'a>(self, node: Node<'a>, key: &str) -> Node<'a> {
        if self == Self::Typed {
            node.field(key)
        } else {
            node.get(key)
        }
    }

    fn text(self, node: Node<'_>) -> Cow<'_, str> {
        if self == Self::Typed {
            node.text()
        } else {
            node.str().into()
        }
    }
}

impl<'a> ObjectMetadata<'a> {
    pub(crate) fn of(object: Node<'a>, view: View) -> Self {
        Self {
            node: view.child(object, "metadata"),
            view,
        }
    }

    pub(crate) fn get(self, key: &str) -> Node<'a> {
        self.view.child(self.node, key)
    }

    pub(crate) fn name(self) -> Cow<'a, str> {
        self.view.text(self.get("name"))
    }

    /// A map of strings. Read as plain JSON, one value of another type hides all of it.
    fn strings(self, key: &str) -> Option<Node<'a>> {
        let is_string = |(_, value): (&str, Node<'_>)| value.is_null() || value.as_str().is_some();
        Some(self.get(key)).filter(|map| self.view == View::Typed || map.entries().all(is_string))
    }

    pub(crate) fn namespace_fault(self) -> Option<FaultPair<'a>> {
        let namespace = self.get("namespace");
        let name = self.view.text(namespace);
        (!name.is_empty()).then(|| {
            (
                namespace,
                format!("the manifest sets the namespace {}", quote(&name)),
            )
        })
    }

    pub(crate) fn label_faults(self) -> Vec<FaultPair<'a>> {
        self.strings("labels").map(label_faults).unwrap_or_default()
    }

    pub(crate) fn annotation_faults(self) -> Vec<FaultPair<'a>> {
        self.strings("annotations")
            .map(annotation_faults)
            .unwrap_or_default()
    }

    /// Faults of the generation, owner references, finalizers and managed fields.
    pub(crate) fn other_faults(self) -> Vec<FaultPair<'a>> {
        let mut faults = Vec::new();
        if self
            .get("generation")
            .as_i64()
            .is_some_and(|generation| generation < 0)
        {
            faults.push((self.get("generation"), "the generation is negative".into()));
        }
        self.check_owners(&mut faults);
        self.check_finalizers(&mut faults);
        self.check_managed_fields(&mut faults);
        faults
    }

    /// A list's items. Read as plain JSON, one item that does not fit hides all of them.
    fn list(self, key: &str, fits: fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> + Clone {
        let items = self.get(key).items();
        let readable = self.view == View::Typed || items.clone().all(fits);
        items.filter(move |_| readable)
    }

    fn check_owners(self, faults: &mut Vec<FaultPair<'a>>) {
        let owners = self.list("ownerReferences", Node::is_map);
        for owner in owners.clone() {
            let text = |key| self.view.text(self.view.child(owner, key));
            let is_missing = |key| {
                if key == "apiVersion" {
                    split_api_version(&text(key)).1.is_empty()
                } else {
                    text(key).is_empty()
                }
            };
            if let Some(key) = ["apiVersion", "kind", "name", "uid"]
                .into_iter()
                .find(|key| is_missing(key))
            {
                faults.push((owner, format!("the owner reference has no `{key}`")));
            } else if split_api_version(&text("apiVersion")) == ("", "v1")
                && text("kind") == "Event"
            {
                faults.push((owner, "an Event cannot own an object".into()));
            }
        }
        let controllers = owners
            .map(|owner| self.view.child(owner, "controller"))
            .filter(|flag| flag.is_true());
        faults.extend(
            controllers
                .skip(1)
                .map(|flag| (flag, "a second owner is marked as the controller".into())),
        );
    }

    fn check_finalizers(self, faults: &mut Vec<FaultPair<'a>>) {
        let finalizers = self.list("finalizers", |item| item.as_str().is_some());
        for finalizer in finalizers.clone() {
            let name = finalizer.text();
            faults.extend(
                Form::QualifiedName
                    .fault(&name)
                    .map(|fault| (finalizer, format!("the finalizer {} {fault}", quote(&name)))),
            );
        }
        if ["orphan", "foregroundDeletion"]
            .iter()
            .all(|name| finalizers.clone().any(|item| item.str() == *name))
        {
            faults.push((
                self.get("finalizers"),
                "the finalizers `orphan` and `foregroundDeletion` exclude each other".into(),
            ));
        }
    }

    fn check_managed_fields(self, faults: &mut Vec<FaultPair<'a>>) {
        type Test = fn(&str) -> bool;
        let tests: [(&str, Test, &str); 4] = [
            (
                "operation",
                |text| matches!(text, "Apply" | "Update"),
                "`Apply` or `Update`",
            ),
            (
                "fieldsType",
                |text| matches!(text, "" | "FieldsV1"),
                "`FieldsV1`",
            ),
            (
                "manager",
                |text| text.len() <= 128 && is_printable(text),
                "at most 128 printable bytes",
            ),
            ("subresource", |text| text.len() <= 256, "at most 256 bytes"),
        ];
        for entry in self.list("managedFields", Node::is_map) {
            for (key, test, expected) in tests {
                let node = self.view.child(entry, key);
                if !test(&self.view.text(node)) {
                    faults.push((
                        node,
                        format!("the `{key}` of a managed field must be {expected}"),
                    ));
                }
            }
        }
    }
}

pub(crate) fn label_faults(labels: Node<'_>) -> Vec<FaultPair<'_>> {
    let mut faults = Vec::new();
    for (key, value) in labels.entries() {
        faults.extend(
            Form::QualifiedName
                .fault(key)
                .map(|fault| (value.key(), format!("the label key {} {fault}", quote(key)))),
        );
        let text = value.text();
        faults.extend(
            Form::LabelValue
                .fault(&text)
                .map(|fault| (value, format!("the label value {} {fault}", quote(&text)))),
        );
    }
    faults
}

pub(crate) fn annotation_faults(annotations: Node<'_>) -> Vec<FaultPair<'_>> {
    let mut faults = Vec::new();
    for (key, value) in annotations.entries() {
        let fault = Form::QualifiedName.fault(&key.to_lowercase());
        faults.extend(fault.map(|fault| {
            (
                value.key(),
                format!("the annotation key {} {fault}", quote(key)),
            )
        }));
    }
    let bytes: usize = annotations
        .entries()
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    if bytes > MOST_ANNOTATION_BYTES {
        faults.push((
            annotations,
            format!(
                "the annotations hold {bytes} bytes, where the most is {MOST_ANNOTATION_BYTES}"
            ),
        ));
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    #[test]
    fn annotations_are_limited_in_total() {
        let faults = |length| {
            annotation_faults(Document::of(&format!("a: {}", "x".repeat(length))).root()).len()
        };
        assert_eq!(
            (
                faults(MOST_ANNOTATION_BYTES - 1),
                faults(MOST_ANNOTATION_BYTES)
            ),
            (0, 1)
        );
    }

    #[test]
    fn a_number_hides_labels_only_from_the_untyped_view() {
        let document = Document::of("metadata: {labels: {a: 1, b: 'not valid'}}");
        assert_eq!(
            ObjectMetadata::of(document.root(), View::Untyped)
                .label_faults()
                .len(),
            0
        );
        assert_eq!(
            ObjectMetadata::of(document.root(), View::Typed)
                .label_faults()
                .len(),
            1
        );
    }
}

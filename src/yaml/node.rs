//! A cursor into a document. Stepping never fails, so no absent or mistyped field can stop a rule.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use serde::ser::{Serialize, Serializer};

use super::document::Document;
use super::scalar::{self, Scalar};
use super::tree::{Index, NodeKind, Slot, Step};
use crate::base::location::Location;

/// A node without its document, for keeping beside that document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(Index);

/// A value, or the absence of one. An absent node keeps the place of its nearest parent.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document,
    index: Index,
    present: bool,
}

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        Self {
            document,
            index: 0,
            present: !document.tree.slots.is_empty(),
        }
    }

    pub(super) fn at(document: &'a Document, index: Index) -> Self {
        Self {
            document,
            index,
            present: true,
        }
    }

    pub(crate) fn id(self) -> NodeId {
        NodeId(self.index)
    }

    /// Another node of the same document.
    pub(crate) fn with_id(self, id: NodeId) -> Self {
        Self::at(self.document, id.0)
    }

    pub(crate) fn document(self) -> &'a Document {
        self.document
    }

    fn slot(self) -> Option<&'a Slot> {
        self.document.tree.slots.get(self.index as usize)
    }

    fn absent(self) -> Self {
        Self {
            present: false,
            ..self
        }
    }

    /// `None` if the node is absent.
    pub(crate) fn kind(self) -> Option<NodeKind> {
        self.present
            .then(|| self.document.tree.slot(self.index).kind)
    }

    pub(crate) fn is_present(self) -> bool {
        self.present
    }

    pub(crate) fn is_null(self) -> bool {
        self.kind() == Some(NodeKind::Null)
    }

    /// Present and not null.
    pub(crate) fn is_set(self) -> bool {
        self.present && !self.is_null()
    }

    pub(crate) fn is_map(self) -> bool {
        self.kind() == Some(NodeKind::Map)
    }

    pub(crate) fn is_list(self) -> bool {
        self.kind() == Some(NodeKind::List)
    }

    /// The node itself, if it is present and not null.
    pub(crate) fn set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    fn links(self, kind: NodeKind) -> &'a [Index] {
        if self.kind() == Some(kind) {
            self.document.tree.links_of(self.index)
        } else {
            &[]
        }
    }

    /// A list's items; none for any other node.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.links(NodeKind::List)
            .iter()
            .map(move |&index| Self::at(self.document, index))
    }

    /// A mapping's entries in the file's order; none for any other node.
    pub(crate) fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        let pairs = self.links(NodeKind::Map).as_chunks().0.iter();
        pairs.map(move |&[key, value]| {
            (
                self.document.tree.text_of(key),
                Self::at(self.document, value),
            )
        })
    }

    /// Whether there is no item and no entry.
    pub(crate) fn is_empty(self) -> bool {
        self.items().len() == 0 && self.entries().len() == 0
    }

    /// The value of exactly this key, as untyped readers find it.
    pub(crate) fn get(self, key: &str) -> Self {
        self.entries()
            .find(|(name, _)| *name == key)
            .map_or(self.absent(), |(_, value)| value)
    }

    /// The value of a field of a Go type: case is ignored, and of several spellings the greatest wins.
    pub(crate) fn field(self, name: &str) -> Self {
        let spellings = self
            .entries()
            .filter(|(key, _)| same_ignoring_case(key, name));
        spellings
            .max_by_key(|(key, _)| *key)
            .map_or(self.absent(), |(_, value)| value)
    }

    /// Follows a dotted path of fields.
    pub(crate) fn fields(self, path: &str) -> Self {
        // On paths this short, an array is searched faster than a character.
        path.split(['.']).fold(self, Self::field)
    }

    /// A scalar's characters, whatever they mean: `4.10` stays `4.10`.
    pub(crate) fn as_written(self) -> Option<&'a str> {
        (!matches!(self.kind()?, NodeKind::List | NodeKind::Map))
            .then(|| self.document.tree.text_of(self.index))
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        (self.kind()? == NodeKind::String).then(|| self.document.tree.text_of(self.index))
    }

    /// The string, or `""` for anything else, as untyped readers see it.
    pub(crate) fn str(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// What a string field of a Go type holds: booleans and numbers are converted, and the rest is `""`.
    pub(crate) fn text(self) -> Cow<'a, str> {
        scalar::converted(self.scalar()).map_or(Cow::Borrowed(self.str()), Cow::Owned)
    }

    /// Whether a list holds this text.
    pub(crate) fn lists(self, text: &str) -> bool {
        self.items().any(|item| item.text() == text)
    }

    fn scalar(self) -> Scalar {
        match self.kind() {
            Some(NodeKind::Bool | NodeKind::Integer | NodeKind::Float) => {
                scalar::resolve(self.document.tree.text_of(self.index))
            }
            Some(NodeKind::String) => Scalar::String,
            _ => Scalar::Null,
        }
    }

    pub(crate) fn as_bool(self) -> Option<bool> {
        match self.scalar() {
            Scalar::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    /// An integer, or a float with no fraction, within 64 signed bits.
    pub(crate) fn as_i64(self) -> Option<i64> {
        match self.scalar() {
            Scalar::Integer(value) => value.try_into().ok(),
            Scalar::Float(value) if value.fract() == 0.0 => (value as i128).try_into().ok(),
            _ => None,
        }
    }

    pub(crate) fn as_f64(self) -> Option<f64> {
        match self.scalar() {
            Scalar::Integer(value) => Some(value as f64),
            Scalar::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The key that this value stands under, or the value itself if it has none.
    pub(crate) fn key(self) -> Self {
        match self.slot().map(|slot| slot.step) {
            Some(Step::Key(key)) => Self::at(self.document, key),
            _ => self,
        }
    }

    /// The route from the root, as in `spec.installModes[0].type`; for an absent node, its parent's.
    pub(crate) fn path(self) -> String {
        let tree = &self.document.tree;
        let slots = std::iter::successors(self.slot(), |slot| Some(tree.slot(slot.parent)));
        let steps: Vec<Step> = slots
            .map(|slot| slot.step)
            .take_while(|step| !matches!(step, Step::None))
            .collect();
        let mut path = String::new();
        for step in steps.into_iter().rev() {
            // Writing to a string cannot fail.
            let _ = match step {
                Step::Key(key) if tree.text_of(key).contains('.') => {
                    write!(path, "[{:?}]", tree.text_of(key))
                }
                Step::Key(key) if path.is_empty() => write!(path, "{}", tree.text_of(key)),
                Step::Key(key) => write!(path, ".{}", tree.text_of(key)),
                Step::Item(position) => write!(path, "[{position}]"),
                Step::None => Ok(()),
            };
        }
        path
    }

    pub(crate) fn span_in_file(self) -> Range<usize> {
        self.document.span_in_file(
            self.slot()
                .map(|slot| slot.span.range())
                .unwrap_or_default(),
        )
    }

    /// Where a finding about this node points: at a scalar itself, and at the key of anything else.
    pub(crate) fn location(self) -> Location {
        let is_visible_scalar = |slot: &Slot| {
            !matches!(slot.kind, NodeKind::List | NodeKind::Map) && !slot.span.range().is_empty()
        };
        let shown = if self.slot().is_some_and(is_visible_scalar) {
            self
        } else {
            self.key()
        };
        self.document.source().locate(shown.span_in_file())
    }

    /// Whether two nodes are the same JSON value. Absent equals null.
    pub(crate) fn same_value(self, other: Node<'_>) -> bool {
        match (self.kind(), other.kind()) {
            (Some(NodeKind::Map), Some(NodeKind::Map)) => {
                // Equal mappings nearly always have their keys in one order, which saves the search.
                self.entries().len() == other.entries().len()
                    && self.entries().zip(other.entries()).all(
                        |((key, value), (other_key, beside))| {
                            let counterpart = if key == other_key {
                                beside
                            } else {
                                other.get(key)
                            };
                            counterpart.is_present() && value.same_value(counterpart)
                        },
                    )
            }
            (Some(NodeKind::List), Some(NodeKind::List)) => {
                self.items().len() == other.items().len()
                    && self
                        .items()
                        .zip(other.items())
                        .all(|(a, b)| a.same_value(b))
            }
            (Some(NodeKind::String), _) => self.as_str() == other.as_str(),
            (Some(NodeKind::Integer), Some(NodeKind::Integer)) | (Some(NodeKind::Bool), _) => {
                self.scalar() == other.scalar()
            }
            (Some(NodeKind::Integer | NodeKind::Float), _) => self.as_f64() == other.as_f64(),
            _ => !self.is_set() && !other.is_set(),
        }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.kind(), self.scalar()) {
            (Some(NodeKind::Map), _) => serializer.collect_map(self.entries()),
            (Some(NodeKind::List), _) => serializer.collect_seq(self.items()),
            (_, Scalar::Null) => serializer.serialize_unit(),
            (_, Scalar::Bool(value)) => serializer.serialize_bool(value),
            (_, Scalar::Integer(value)) => serializer.serialize_i128(value),
            (_, Scalar::Float(value)) => serializer.serialize_f64(value),
            (_, Scalar::String) => serializer.serialize_str(self.str()),
        }
    }
}

/// Go's match of a key to an ASCII field name, in which the Kelvin sign and the long s fold too.
#[inline]
pub(crate) fn same_ignoring_case(key: &str, name: &str) -> bool {
    match key
        .bytes()
        .zip(name.bytes())
        .find(|(ours, theirs)| !ours.eq_ignore_ascii_case(theirs))
    {
        None => key.len() == name.len(),
        Some((byte, _)) => !byte.is_ascii() && folded(key).eq_ignore_ascii_case(name),
    }
}

#[cold]
fn folded(key: &str) -> String {
    key.replace('\u{212a}', "k").replace('\u{17f}', "s")
}

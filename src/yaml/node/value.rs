//! What a node is, and the value that it holds.

use std::borrow::Cow;

use serde::ser::{Serialize, Serializer};

use super::Node;
use crate::yaml::scalar::{self, Scalar};
use crate::yaml::tree::NodeKind;

impl<'a> Node<'a> {
    /// `None` if the node is absent.
    pub(crate) fn kind(self) -> Option<NodeKind> {
        if self.is_present {
            Some(self.tree().node(self.index).kind)
        } else {
            None
        }
    }

    /// Whether the file has this value, even if it is null.
    pub(crate) fn is_present(self) -> bool {
        self.is_present
    }

    /// Present and null, as `key:` with nothing after it is.
    pub(crate) fn is_null(self) -> bool {
        self.kind() == Some(NodeKind::Null)
    }

    /// Present and not null.
    pub(crate) fn is_set(self) -> bool {
        self.is_present && !self.is_null()
    }

    /// The node itself, if it [`is_set`](Self::is_set).
    pub(crate) fn set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    pub(crate) fn is_map(self) -> bool {
        self.kind() == Some(NodeKind::Map)
    }

    pub(crate) fn is_list(self) -> bool {
        self.kind() == Some(NodeKind::List)
    }

    /// The string, if this is one.
    pub(crate) fn as_str(self) -> Option<&'a str> {
        match self.kind()? {
            NodeKind::String => Some(self.tree().text_of(self.index)),
            _ => None,
        }
    }

    /// The string, or `""` for anything else, as untyped readers see it.
    pub(crate) fn str(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// What a string field of a Go type holds.
    ///
    /// Booleans and numbers are converted: `yes` gives `true`, and `4.10` gives `4.1`. Anything
    /// else that is not a string gives `""`.
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self.scalar().converted() {
            Some(converted) => Cow::Owned(converted),
            None => Cow::Borrowed(self.str()),
        }
    }

    /// A scalar's characters, whatever they mean: `4.10` stays `4.10`.
    pub(crate) fn as_written(self) -> Option<&'a str> {
        if self.kind()?.is_collection() {
            return None;
        }
        Some(self.tree().text_of(self.index))
    }

    pub(crate) fn as_bool(self) -> Option<bool> {
        match self.scalar() {
            Scalar::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// Whether this is the boolean `true`. The string `"true"` is not.
    pub(crate) fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    /// An integer, or a float with no fraction, within 64 signed bits.
    pub(crate) fn as_i64(self) -> Option<i64> {
        let whole = match self.scalar() {
            Scalar::Integer(value) => value,
            Scalar::Float(value) if value.fract() == 0.0 => value as i128,
            _ => return None,
        };
        whole.try_into().ok()
    }

    /// Any number.
    pub(crate) fn as_f64(self) -> Option<f64> {
        match self.scalar() {
            Scalar::Integer(value) => Some(value as f64),
            Scalar::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Null for whatever is not a scalar.
    pub(super) fn scalar(self) -> Scalar {
        match self.kind() {
            Some(NodeKind::Bool | NodeKind::Integer | NodeKind::Float) => {
                scalar::resolve(self.tree().text_of(self.index))
            }
            Some(NodeKind::String) => Scalar::String,
            Some(NodeKind::Null | NodeKind::List | NodeKind::Map) | None => Scalar::Null,
        }
    }
}

/// The JSON value, with keys in the file's order. An absent node is null.
impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_map() {
            return serializer.collect_map(self.entries());
        }
        if self.is_list() {
            return serializer.collect_seq(self.items());
        }

        match self.scalar() {
            Scalar::Null => serializer.serialize_unit(),
            Scalar::Bool(value) => serializer.serialize_bool(value),
            Scalar::Integer(value) => serializer.serialize_i128(value),
            Scalar::Float(value) => serializer.serialize_f64(value),
            Scalar::String => serializer.serialize_str(self.str()),
        }
    }
}

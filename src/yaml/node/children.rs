//! Steps from a list or a mapping to what it holds.

use super::Node;
use crate::yaml::tree::{NodeIndex, NodeKind};

const KELVIN_SIGN: char = '\u{212a}';
const LONG_S: char = '\u{17f}';

impl<'a> Node<'a> {
    /// The value of exactly this key, as untyped readers find it.
    pub(crate) fn get(self, key: &str) -> Self {
        match self.entries().find(|(name, _)| *name == key) {
            Some((_, value)) => value,
            None => self.absent_child(),
        }
    }

    /// The value of a field of a Go type, whose name matches in any case.
    ///
    /// Of several spellings the greatest wins, since the keys are sorted before they are decoded.
    pub(crate) fn field(self, name: &str) -> Self {
        let greatest = self
            .entries()
            .filter(|(key, _)| same_ignoring_case(key, name))
            .max_by_key(|(key, _)| *key);

        match greatest {
            Some((_, value)) => value,
            None => self.absent_child(),
        }
    }

    /// Takes one [`field`](Self::field) for each part of a path such as `spec.install.strategy`.
    pub(crate) fn fields(self, path: &str) -> Self {
        // On paths this short, an array is searched faster than a character.
        path.split(['.']).fold(self, Self::field)
    }

    /// A list's items; none for any other node.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.links_if(NodeKind::List)
            .iter()
            .map(move |&item| Self::at(self.document, item))
    }

    /// A mapping's keys and values in the file's order; none for any other node.
    pub(crate) fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        let (pairs, _) = self.links_if(NodeKind::Map).as_chunks();
        pairs
            .iter()
            .map(move |&[key, value]| (self.tree().text_of(key), Self::at(self.document, value)))
    }

    /// A list's items or a mapping's values; none for any other node.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.items().chain(self.entries().map(|(_, value)| value))
    }

    /// Whether there is no item and no entry. That is so of every scalar, and of an absent node.
    pub(crate) fn is_empty(self) -> bool {
        self.items().len() == 0 && self.entries().len() == 0
    }

    /// Whether this is a list with an item whose [`text`](Self::text) is this.
    pub(crate) fn lists(self, text: &str) -> bool {
        self.items().any(|item| item.text() == text)
    }

    fn links_if(self, kind: NodeKind) -> &'a [NodeIndex] {
        if self.kind() == Some(kind) {
            self.tree().links_of(self.index)
        } else {
            &[]
        }
    }

    fn absent_child(self) -> Self {
        Self {
            is_present: false,
            ..self
        }
    }
}

/// Go's match of a key to an ASCII field name, in which the Kelvin sign and the long s fold too.
#[inline]
pub(crate) fn same_ignoring_case(key: &str, name: &str) -> bool {
    let first_difference = key
        .bytes()
        .zip(name.bytes())
        .find(|(in_key, in_name)| !in_key.eq_ignore_ascii_case(in_name));

    match first_difference {
        None => key.len() == name.len(),
        Some((in_key, _)) => !in_key.is_ascii() && fold_to_ascii(key).eq_ignore_ascii_case(name),
    }
}

#[cold]
fn fold_to_ascii(key: &str) -> String {
    key.replace(KELVIN_SIGN, "k").replace(LONG_S, "s")
}

//! Steps from a list or a mapping to what it holds.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Node;
use crate::yaml::lookup::{ChildTable, KnownBy, MOST_SEARCHED};
use crate::yaml::tree::{NodeIndex, NodeKind};

const KELVIN_SIGN: char = '\u{212a}';
const LONG_S: char = '\u{17f}';

impl<'a> Node<'a> {
    /// The value of exactly this key, as untyped readers find it.
    pub(crate) fn get(self, key: &str) -> Self {
        let pairs = self.pairs();
        if pairs.len() > MOST_SEARCHED {
            return self.greatest_entry_by(KnownBy::Key, key);
        }

        for &[written, value] in pairs {
            if self.tree().bytes_of(written) == key.as_bytes() {
                return Self::at(self.document, value);
            }
        }
        self.absent_child()
    }

    /// The value of a field of a Go type, whose name matches in any case.
    ///
    /// Of several spellings the greatest wins, since the keys are sorted before they are decoded.
    pub(crate) fn field(self, name: &str) -> Self {
        let pairs = self.pairs();
        if pairs.len() > MOST_SEARCHED {
            return self.greatest_entry_by(KnownBy::KeyInLowerCase, &name.to_ascii_lowercase());
        }

        let mut greatest_key: Option<&[u8]> = None;
        let mut found = self.absent_child();
        for &[key, value] in pairs {
            let key = self.tree().bytes_of(key);
            if names_field(key, name) && Some(key) > greatest_key {
                greatest_key = Some(key);
                found = Self::at(self.document, value);
            }
        }
        found
    }

    /// Takes one [`field`](Self::field) for each part of a path such as `spec.install.strategy`.
    pub(crate) fn fields(self, path: &str) -> Self {
        let mut node = self;
        let mut rest = path;

        // Rules follow thousands of short paths, on which `split` costs more than the steps do.
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            node = node.field(&rest[..dot]);
            rest = &rest[dot + 1..];
        }
        node.field(rest)
    }

    /// A list's items; none for any other node.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.links_if(NodeKind::List)
            .iter()
            .map(move |&item| Self::at(self.document, item))
    }

    /// A mapping's keys and values in the file's order; none for any other node.
    pub(crate) fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        self.pairs()
            .iter()
            .map(move |&[key, value]| (self.tree().text_of(key), Self::at(self.document, value)))
    }

    /// A list's items or a mapping's values; none for any other node.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.items().chain(self.entries().map(|(_, value)| value))
    }

    /// One of the [`children`](Self::children), without a walk past those before it.
    pub(in crate::yaml) fn child_at(self, position: usize) -> Option<Self> {
        let child = if self.is_list() {
            self.links_if(NodeKind::List).get(position)
        } else {
            self.links_if(NodeKind::Map).get(2 * position + 1)
        };
        Some(Self::at(self.document, *child?))
    }

    /// Which of a mapping's values this is.
    pub(in crate::yaml) fn position_of_value(self, value: Self) -> Option<usize> {
        let pairs = self.pairs();

        // They are in the order of the file, unless keys are repeated or merged in.
        let in_order = pairs.binary_search_by_key(&value.index, |&[_, index]| index);
        in_order
            .ok()
            .or_else(|| pairs.iter().position(|&[_, index]| index == value.index))
    }

    /// Whether there is no item and no entry. That is so of every scalar, and of an absent node.
    pub(crate) fn is_empty(self) -> bool {
        self.items().len() == 0 && self.entries().len() == 0
    }

    /// Whether this is a list with an item whose [`text`](Self::text) is this.
    pub(crate) fn lists(self, text: &str) -> bool {
        if self.items().len() > MOST_SEARCHED {
            return self.table(KnownBy::Text).contains_key(text);
        }
        self.items().any(|item| item.text() == text)
    }

    /// The first of a list's items whose [`field`](Self::field) has this [`text`](Self::text).
    pub(crate) fn item_with(self, field: &'static str, text: &str) -> Option<Self> {
        if self.items().len() <= MOST_SEARCHED {
            return self.items().find(|item| item.field(field).text() == text);
        }

        let first = *self.table(KnownBy::TextOfField(field)).get(text)?.first()?;
        Some(Self::at(self.document, first))
    }

    /// Every item that [`item_with`](Self::item_with) could give.
    pub(crate) fn items_with(self, field: &'static str, text: &str) -> Vec<Self> {
        if self.items().len() <= MOST_SEARCHED {
            return self
                .items()
                .filter(|item| item.field(field).text() == text)
                .collect();
        }

        let table = self.table(KnownBy::TextOfField(field));
        let items = table.get(text).into_iter().flatten();
        items.map(|&item| Self::at(self.document, item)).collect()
    }

    /// Of the entries that a table has for a text, the value with the greatest key.
    #[cold]
    fn greatest_entry_by(self, known_by: KnownBy, text: &str) -> Self {
        let table = self.table(known_by);
        let values = table.get(text).into_iter().flatten();
        values
            .map(|&value| Self::at(self.document, value))
            .max_by_key(|value| value.key().str())
            .unwrap_or(self.absent_child())
    }

    fn table(self, known_by: KnownBy) -> Arc<ChildTable> {
        let first_link = self.tree().node(self.index).content.range().start;
        self.document
            .child_tables
            .get_or_make(first_link, known_by, || self.make_table(known_by))
    }

    fn make_table(self, known_by: KnownBy) -> ChildTable {
        let mut table = ChildTable::new();
        for child in self.children() {
            let text = match known_by {
                KnownBy::Key => child.key().str().to_owned(),
                KnownBy::KeyInLowerCase => fold_to_ascii(child.key().str()).to_ascii_lowercase(),
                KnownBy::Text => child.text().into_owned(),
                KnownBy::TextOfField(field) => child.field(field).text().into_owned(),
            };
            table.entry(text).or_default().push(child.index);
        }
        table
    }

    /// The nodes of each key and value of a mapping.
    fn pairs(self) -> &'a [[NodeIndex; 2]] {
        let (pairs, _) = self.links_if(NodeKind::Map).as_chunks();
        pairs
    }

    fn links_if(self, kind: NodeKind) -> &'a [NodeIndex] {
        if self.kind() == Some(kind) {
            self.tree().links_of(self.index)
        } else {
            &[]
        }
    }

    /// A node that is not there, with the place of this one.
    pub(crate) fn absent_child(self) -> Self {
        Self {
            is_present: false,
            ..self
        }
    }
}

/// Go's match of a key to an ASCII field name, in which the Kelvin sign and the long s fold too.
#[inline]
pub(crate) fn same_ignoring_case(key: &str, name: &str) -> bool {
    names_field(key.as_bytes(), name)
}

#[inline]
fn names_field(key: &[u8], name: &str) -> bool {
    match key.len().cmp(&name.len()) {
        Ordering::Less => false,
        Ordering::Equal => key == name.as_bytes() || key.eq_ignore_ascii_case(name.as_bytes()),
        // Those two signs take several bytes each. Most keys are ruled out by their first letter.
        Ordering::Greater => may_start_alike(key, name) && folds_to(key, name),
    }
}

#[inline]
fn may_start_alike(key: &[u8], name: &str) -> bool {
    match (key.first(), name.as_bytes().first()) {
        (Some(in_key), Some(in_name)) => !in_key.is_ascii() || in_key.eq_ignore_ascii_case(in_name),
        _ => false,
    }
}

#[cold]
fn folds_to(key: &[u8], name: &str) -> bool {
    !key.is_ascii() && fold_to_ascii(&String::from_utf8_lossy(key)).eq_ignore_ascii_case(name)
}

#[cold]
fn fold_to_ascii(key: &str) -> String {
    key.replace(KELVIN_SIGN, "k").replace(LONG_S, "s")
}

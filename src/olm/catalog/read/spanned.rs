//! A cursor into a catalog's object that knows where it stands, in YAML and in JSON alike.

use std::ops::Range;

use serde_json::{Value, json};

use super::json::JsonTree;
use crate::base::location::{Location, Source};
use crate::yaml::{Node, NodeKind};

/// A value, or the absence of one. An absent value is null, and has its parent's place.
#[derive(Clone, Copy)]
pub(super) enum Spanned<'a> {
    Yaml(Node<'a>),
    Json {
        value: &'a JsonTree<'a>,
        /// The part of the piece's text that a finding marks: the value, or else the nearest key.
        marked: &'a [u8],
    },
}

/// One entry of a mapping.
pub(super) struct SpannedEntry<'a> {
    pub(super) name: &'a str,
    pub(super) key: Spanned<'a>,
    pub(super) value: Spanned<'a>,
}

impl<'a> Spanned<'a> {
    /// `text` is the part of the piece that `tree` was parsed from.
    pub(super) fn json_root(tree: &'a JsonTree<'a>, text: &'a [u8]) -> Self {
        Self::Json {
            value: tree,
            marked: text,
        }
    }

    fn json_near(value: &'a JsonTree<'a>, nearest: &'a [u8]) -> Self {
        Self::Json {
            value,
            marked: value.landmark().unwrap_or(nearest),
        }
    }

    pub(super) fn kind(self) -> NodeKind {
        match self {
            Self::Yaml(node) => node.kind().unwrap_or(NodeKind::Null),
            Self::Json { value, .. } => match value {
                JsonTree::Null => NodeKind::Null,
                JsonTree::Bool(_) => NodeKind::Bool,
                JsonTree::Number(_) => NodeKind::Float,
                JsonTree::String(_) => NodeKind::String,
                JsonTree::List(_) => NodeKind::List,
                JsonTree::Map(_) => NodeKind::Map,
            },
        }
    }

    pub(super) fn is_null(self) -> bool {
        self.kind() == NodeKind::Null
    }

    pub(super) fn is_list(self) -> bool {
        self.kind() == NodeKind::List
    }

    pub(super) fn is_map(self) -> bool {
        self.kind() == NodeKind::Map
    }

    pub(super) fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Yaml(node) => node.as_str(),
            Self::Json { value, .. } => value.as_str(),
        }
    }

    /// The string, unless it is empty: Go does not tell that from an absent one.
    pub(super) fn as_given_str(self) -> Option<&'a str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// A list's items; none for any other value.
    pub(super) fn items(self) -> Vec<Self> {
        match self {
            Self::Yaml(node) => node.items().map(Self::Yaml).collect(),
            Self::Json {
                value: JsonTree::List(items),
                marked,
            } => items
                .iter()
                .map(|item| Self::json_near(item, marked))
                .collect(),
            Self::Json { .. } => Vec::new(),
        }
    }

    /// A mapping's entries in the order of the text; none for any other value.
    pub(super) fn entries(self) -> Vec<SpannedEntry<'a>> {
        let mut entries = Vec::new();
        match self {
            Self::Yaml(node) => {
                for (name, value) in node.entries() {
                    entries.push(SpannedEntry {
                        name,
                        key: Self::Yaml(value.key()),
                        value: Self::Yaml(value),
                    });
                }
            }
            Self::Json {
                value: JsonTree::Map(pairs),
                marked,
            } => {
                for (key, value) in pairs {
                    let marked = key.landmark().unwrap_or(marked);
                    entries.push(SpannedEntry {
                        name: key.as_str().unwrap_or_default(),
                        key: Self::json_near(key, marked),
                        value: Self::json_near(value, marked),
                    });
                }
            }
            Self::Json { .. } => {}
        }
        entries
    }

    /// The value of exactly this key. Of two, the last.
    pub(super) fn get(self, name: &str) -> Self {
        self.find(name).unwrap_or_else(|| self.absent(name))
    }

    /// As `get`, but failing that the key may be in any case, as in Go.
    pub(super) fn field(self, name: &str) -> Self {
        if let Some(exact) = self.find(name) {
            return exact;
        }

        let entries = self.entries().into_iter();
        let spellings = entries.filter(|entry| entry.name.eq_ignore_ascii_case(name));
        match spellings.min_by_key(|entry| entry.name) {
            Some(entry) => entry.value,
            None => self.absent(name),
        }
    }

    fn find(self, name: &str) -> Option<Self> {
        match self {
            Self::Yaml(node) => {
                let value = node.get(name);
                value.is_present().then_some(Self::Yaml(value))
            }
            Self::Json {
                value: JsonTree::Map(pairs),
                marked,
            } => {
                let (key, value) = pairs.iter().rfind(|(key, _)| key.as_str() == Some(name))?;
                Some(Self::json_near(value, key.landmark().unwrap_or(marked)))
            }
            Self::Json { .. } => None,
        }
    }

    /// What stands for a key that this value does not have.
    fn absent(self, name: &str) -> Self {
        match self {
            Self::Yaml(node) => Self::Yaml(node.get(name)),
            Self::Json { marked, .. } => Self::Json {
                value: &JsonTree::Null,
                marked,
            },
        }
    }

    /// The value without its places, to show it in a message.
    pub(super) fn to_value(self) -> Value {
        match self {
            Self::Yaml(node) => json!(node),
            Self::Json { value, .. } => value.to_value(),
        }
    }

    /// Where a finding about this value points. `source` is the piece that it was parsed from.
    pub(super) fn locate(self, source: &Source) -> Location {
        let text = source.bytes();
        let span = match self {
            Self::Yaml(node) if self.as_str().is_some() => {
                without_quotes(text, node.span_in_file())
            }
            Self::Yaml(node) => node.span_in_file(),
            Self::Json { marked, .. } => {
                let start = marked.as_ptr().addr() - text.as_ptr().addr();
                start..start + marked.len()
            }
        };
        source.locate(span)
    }
}

fn without_quotes(text: &[u8], span: Range<usize>) -> Range<usize> {
    match text.get(span.clone()) {
        Some([b'"', _, .., b'"'] | [b'\'', _, .., b'\'']) => span.start + 1..span.end - 1,
        _ => span,
    }
}

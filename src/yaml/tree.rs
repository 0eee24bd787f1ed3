//! The parsed form of one document: flat arrays, so that a large file costs a few allocations.

use std::ops::Range;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NodeKind {
    Null,
    Bool,
    Integer,
    Float,
    String,
    List,
    Map,
}

impl NodeKind {
    /// The kind in a message's words, as in "a list".
    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Integer | Self::Float => "a number",
            Self::String => "a string",
            Self::List => "a list",
            Self::Map => "a mapping",
        }
    }

    pub(super) fn is_collection(self) -> bool {
        matches!(self, Self::List | Self::Map)
    }
}

/// A position in [`NodeTree::nodes`].
pub(super) type NodeIndex = u32;

pub(super) const ROOT: NodeIndex = 0;

/// A range in half the room. Offsets fit 32 bits, since the limit `bundle-bytes` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CompactRange {
    start: u32,
    end: u32,
}

impl CompactRange {
    pub(super) fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How a value is reached from the collection where it was written. Aliases do not change it.
#[derive(Clone, Copy, Debug)]
pub(super) enum PathStep {
    Root,
    /// The node of its key. A key has itself here.
    Key(NodeIndex),
    /// Its position in a list.
    Item(u32),
}

/// One key or value.
#[derive(Clone, Copy, Debug)]
pub(super) struct NodeData {
    pub(super) kind: NodeKind,
    /// Where it is written in the parsed text.
    pub(super) span: CompactRange,
    /// A scalar's range in [`NodeTree::text`], or a collection's in [`NodeTree::links`].
    pub(super) content: CompactRange,
    pub(super) parent: NodeIndex,
    pub(super) step: PathStep,
}

/// A key that stands twice in one mapping.
#[derive(Clone, Copy, Debug)]
pub(super) struct KeyRepeat {
    pub(super) lost: NodeIndex,
    pub(super) kept: NodeIndex,
}

/// Every node of a document.
///
/// An alias shares its anchor's content, so the tree is really a graph without cycles.
#[derive(Debug, Default)]
pub(super) struct NodeTree {
    /// Empty if the document does not parse.
    pub(super) nodes: Vec<NodeData>,
    /// A list's items; a mapping's keys and values in turn.
    pub(super) links: Vec<NodeIndex>,
    /// The characters of every scalar, one after another.
    pub(super) text: String,
    pub(super) repeated_keys: Vec<KeyRepeat>,
    /// Keys that read as a boolean or a number, and so changed their spelling.
    pub(super) respelt_keys: Vec<NodeIndex>,
    /// The number of values with aliases expanded.
    pub(super) weight: u64,
}

impl NodeTree {
    /// An empty tree that need not be moved as it grows, if the text is a usual manifest.
    pub(super) fn with_room_for(text: &str) -> Self {
        const USUAL_BYTES_PER_NODE: usize = 20;
        const LARGEST_GUESS: usize = 1 << 20;

        let length = text.len().min(LARGEST_GUESS);
        Self {
            nodes: Vec::with_capacity(length / USUAL_BYTES_PER_NODE),
            links: Vec::with_capacity(length / USUAL_BYTES_PER_NODE),
            text: String::with_capacity(length),
            ..Self::default()
        }
    }

    /// Frees what a finished tree does not use, for the next document to take.
    pub(super) fn give_back_room(&mut self) {
        self.nodes.shrink_to_fit();
        self.links.shrink_to_fit();
        self.text.shrink_to_fit();
    }

    pub(super) fn node(&self, index: NodeIndex) -> &NodeData {
        &self.nodes[index as usize]
    }

    /// The characters of a scalar.
    #[inline]
    pub(super) fn text_of(&self, index: NodeIndex) -> &str {
        &self.text[self.node(index).content.range()]
    }

    /// As [`text_of`](Self::text_of), for comparing. It spares the test of character boundaries.
    #[inline]
    pub(super) fn bytes_of(&self, index: NodeIndex) -> &[u8] {
        &self.text.as_bytes()[self.node(index).content.range()]
    }

    /// The children of a collection.
    pub(super) fn links_of(&self, index: NodeIndex) -> &[NodeIndex] {
        &self.links[self.node(index).content.range()]
    }
}

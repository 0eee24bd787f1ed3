//! The parsed form of one document: flat arrays, so that a large file costs a few allocations.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

pub(super) type Index = u32;

/// Offsets fit 32 bits, since the limit `bundle-bytes` does.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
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
pub(super) enum Step {
    None,
    Key(Index),
    Item(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) kind: NodeKind,
    pub(super) span: Extent,
    /// A scalar's range in `Tree::text`, or a collection's in `Tree::links`.
    pub(super) content: Extent,
    pub(super) parent: Index,
    pub(super) step: Step,
}

/// The root is slot 0. An alias shares its anchor's content, so the tree is really a graph without cycles.
#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) slots: Vec<Slot>,
    /// A list's items; a mapping's keys and values in turn.
    pub(super) links: Vec<Index>,
    pub(super) text: String,
    /// Each key that a later one replaced, with that later one.
    pub(super) repeated_keys: Vec<(Index, Index)>,
    /// Keys that read as a boolean or a number, and so changed their spelling.
    pub(super) respelt_keys: Vec<Index>,
    /// The number of values with aliases expanded.
    pub(super) weight: u64,
}

impl Tree {
    pub(super) fn slot(&self, index: Index) -> &Slot {
        &self.slots[index as usize]
    }

    #[inline]
    pub(super) fn text_of(&self, index: Index) -> &str {
        &self.text[self.slot(index).content.range()]
    }

    pub(super) fn links_of(&self, index: Index) -> &[Index] {
        &self.links[self.slot(index).content.range()]
    }
}

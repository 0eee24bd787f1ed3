//! Where a node stands: in its document, and in its file.

use std::ops::Range;

use super::Node;
use crate::base::location::Location;
use crate::yaml::tree::{CompactRange, NodeKind};
use crate::yaml::tree::{NodeData, PathStep};

/// A path has no more of a key than this, since each finding below the key repeats it. No key that
/// Kubernetes takes is so long.
const LONGEST_KEY: usize = 320;

impl Node<'_> {
    /// The key that this value stands under, or the value itself if it has none.
    pub(crate) fn key(self) -> Self {
        match self.data().map(|data| data.step) {
            Some(PathStep::Key(key)) => Self::at(self.document, key),
            _ => self,
        }
    }

    /// The value that this key has. It is absent if a later key has replaced it.
    pub(crate) fn value_of_key(self) -> Self {
        let value = self.parent().map(|map| map.get(self.str()));
        value
            .filter(|value| value.key().id() == self.id())
            .unwrap_or(self.absent_child())
    }

    /// The route from the root, as in `spec.installModes[0].type`.
    ///
    /// An absent node has its parent's.
    pub(crate) fn path(self) -> String {
        let mut path = String::new();
        for step in self.steps_to_root().into_iter().rev() {
            match step {
                PathStep::Key(key) => push_key(&mut path, self.tree().text_of(key)),
                PathStep::Item(position) => path.push_str(&format!("[{position}]")),
                PathStep::Root => {}
            }
        }
        path
    }

    /// The bytes of the file that spell this node, with its anchor and tag.
    pub(crate) fn span_in_file(self) -> Range<usize> {
        let span = self.data().map_or(0..0, |data| data.span.range());
        self.document.span_in_file(span)
    }

    /// Where a finding about this node points: at a scalar itself, and at the key of all else.
    pub(crate) fn location(self) -> Location {
        let shown = if self.data().is_some_and(is_visible_scalar) {
            self
        } else {
            self.key()
        };
        self.document.source().locate(shown.span_in_file())
    }

    /// The collection in which this node is written. `None` for the root.
    pub(in crate::yaml) fn parent(self) -> Option<Self> {
        let data = self.data()?;
        match data.step {
            PathStep::Root => None,
            PathStep::Key(_) | PathStep::Item(_) => Some(Self::at(self.document, data.parent)),
        }
    }

    pub(in crate::yaml) fn position_in_list(self) -> Option<usize> {
        match self.data()?.step {
            PathStep::Item(position) => Some(position as usize),
            PathStep::Root | PathStep::Key(_) => None,
        }
    }

    /// Where its content is kept. An alias has that of its anchor.
    pub(in crate::yaml) fn content_place(self) -> Option<(NodeKind, CompactRange)> {
        self.data().map(|data| (data.kind, data.content))
    }

    fn steps_to_root(self) -> Vec<PathStep> {
        let mut steps = Vec::new();
        let mut node = self;
        while let Some(parent) = node.parent() {
            steps.push(self.tree().node(node.index).step);
            node = parent;
        }
        steps
    }
}

/// A key with a dot goes in brackets, or it would read as two.
fn push_key(path: &mut String, key: &str) {
    let key = &key[..key.floor_char_boundary(LONGEST_KEY)];

    if key.contains('.') {
        path.push_str(&format!("[{key:?}]"));
        return;
    }

    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(key);
}

/// A null can be written as nothing at all, which leaves nothing to point at.
fn is_visible_scalar(data: &NodeData) -> bool {
    !data.kind.is_collection() && !data.span.range().is_empty()
}

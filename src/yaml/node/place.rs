//! Where a node stands: in its document, and in its file.

use std::ops::Range;

use super::Node;
use crate::base::location::Location;
use crate::yaml::tree::{NodeData, PathStep};

impl Node<'_> {
    /// The key that this value stands under, or the value itself if it has none.
    pub(crate) fn key(self) -> Self {
        match self.data().map(|data| data.step) {
            Some(PathStep::Key(key)) => Self::at(self.document, key),
            _ => self,
        }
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

    /// Whether two nodes have one content between them, as an anchor and its aliases do.
    pub(in crate::yaml) fn shares_content_with(self, other: Self) -> bool {
        match (self.data(), other.data()) {
            (Some(own), Some(other)) => own.kind == other.kind && own.content == other.content,
            _ => false,
        }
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

//! The ways from a document to its nodes, and from a string to the document in it.

use super::Node;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::wording::{has_stray_space, has_unseen_space};
use crate::yaml::document::Document;
use crate::yaml::tree::{NodeIndex, ROOT};

impl Document {
    /// The top value, which is absent if the document does not parse.
    pub(crate) fn root(&self) -> Node<'_> {
        Node {
            document: self,
            index: ROOT,
            is_present: !self.tree.nodes.is_empty(),
        }
    }

    /// Parses the value of a string as a document whose places point into that string.
    pub(crate) fn parse_embedded(host: Node<'_>, limits: &Limits) -> Result<Self> {
        host.document()
            .parse_string(&host.text(), host.span_in_file(), limits)
    }

    /// Each key whose value is lost, with the later key that replaces it.
    pub(crate) fn repeated_keys(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        let repeats = self.tree.repeated_keys.iter();
        repeats.map(|repeat| (Node::at(self, repeat.lost), Node::at(self, repeat.kept)))
    }

    /// Keys such as `on` and `1.10`, which are not read as written.
    pub(crate) fn respelt_keys(&self) -> impl Iterator<Item = Node<'_>> {
        let keys = self.tree.respelt_keys.iter();
        keys.map(|&key| Node::at(self, key))
    }

    /// Each key and word that has a no-break or zero-width space.
    pub(crate) fn stray_spaces(&self) -> impl Iterator<Item = Node<'_>> {
        // One search of all the text spares nearly every document the look at each node.
        let suspects = if has_unseen_space(self.tree.text.as_bytes()) {
            0..self.tree.nodes.len() as NodeIndex
        } else {
            0..0
        };

        suspects
            .map(|index| Node::at(self, index))
            .filter(|node| has_stray_space(node.str()))
    }
}

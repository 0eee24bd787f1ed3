//! Makes a document of a part of another. Each value keeps its place in the file.

use super::Node;
use crate::yaml::document::Document;
use crate::yaml::tree::{CompactRange, NodeData, NodeIndex, NodeTree, PathStep, ROOT};

impl Node<'_> {
    /// A document whose root is this node, without the entries whose values `is_left_out` picks.
    pub(crate) fn to_document(self, is_left_out: impl Fn(Node<'_>) -> bool) -> Document {
        let mut copier = TreeCopier {
            tree: NodeTree::default(),
            is_left_out,
        };
        if self.is_present() {
            copier.add(self, ROOT, PathStep::Root);
        }

        copier.tree.weight = copier.tree.nodes.len() as u64;
        self.document.with_tree(copier.tree)
    }
}

struct TreeCopier<F> {
    tree: NodeTree,
    is_left_out: F,
}

impl<F: Fn(Node<'_>) -> bool> TreeCopier<F> {
    fn next_index(&self) -> NodeIndex {
        self.tree.nodes.len() as NodeIndex
    }

    fn add(&mut self, node: Node<'_>, parent: NodeIndex, step: PathStep) -> NodeIndex {
        let index = self.next_index();
        self.tree.nodes.push(NodeData {
            parent,
            step,
            ..*node.tree().node(node.index)
        });

        let content = match node.as_written() {
            Some(text) => {
                let start = self.tree.text.len();
                self.tree.text.push_str(text);
                start..self.tree.text.len()
            }
            None => {
                let links = self.add_children(node, index);
                let start = self.tree.links.len();
                self.tree.links.extend(links);
                start..self.tree.links.len()
            }
        };
        self.tree.nodes[index as usize].content = CompactRange::new(content);
        index
    }

    fn add_children(&mut self, collection: Node<'_>, parent: NodeIndex) -> Vec<NodeIndex> {
        let mut links = Vec::new();
        for (position, item) in collection.items().enumerate() {
            links.push(self.add(item, parent, PathStep::Item(position as u32)));
        }

        for (_, value) in collection.entries() {
            if !(self.is_left_out)(value) {
                let step = PathStep::Key(self.next_index());
                links.push(self.add(value.key(), parent, step));
                links.push(self.add(value, parent, step));
            }
        }
        links
    }
}

#[cfg(test)]
mod tests {
    use crate::yaml::Document;

    #[test]
    fn a_copy_has_its_own_root_and_the_places_of_the_original() {
        let whole = Document::of("base: &base {a: [1, two]}\nitems:\n- <<: *base\n  b: 3\n  c: 4");
        let item = whole.root().get("items").items().next().unwrap();
        let part = item.to_document(|value| value.key().str() == "b");

        assert_eq!(part.root().fingerprint(), r#"{"a":[1,"two"],"c":4}"#);
        assert_eq!(part.root().get("c").path(), "c");
        assert_eq!(part.root().get("c").location().line(), 5);
    }
}

//! Settles the entries of a mapping: `<<` merges others into it, and the last of equal keys wins.

use std::collections::HashMap;

use super::syntax::SyntaxError;
use super::tree::{KeyRepeat, NodeData, NodeIndex, NodeKind, NodeTree};

/// Up to this many keys, comparing each pair is faster than hashing.
const SMALL_MAP: usize = 16;

#[derive(Clone, Copy)]
struct KeyAndValue {
    key: NodeIndex,
    value: NodeIndex,
}

/// Links the entries of each mapping of one document.
#[derive(Default)]
pub(super) struct MappingLinker {
    /// Each plain `<<` key so far, in rising order.
    merge_keys: Vec<NodeIndex>,
    /// The entries of the mapping at hand. It is kept, so that a mapping costs no allocation.
    entries: Vec<KeyAndValue>,
}

impl MappingLinker {
    pub(super) fn note_merge_key(&mut self, key: NodeIndex) {
        self.merge_keys.push(key);
    }

    /// Adds the entries that count to the tree's links. `children` are keys and values in turn.
    pub(super) fn link(
        &mut self,
        tree: &mut NodeTree,
        map: NodeIndex,
        children: &[NodeIndex],
    ) -> Result<(), SyntaxError> {
        self.entries.clear();
        for entry in entries_of(children) {
            if self.merge_keys.binary_search(&entry.key).is_ok() {
                self.merge(tree, entry)?;
            } else {
                self.entries.push(entry);
            }
        }

        self.link_last_of_each_key(tree, map);
        Ok(())
    }

    /// Takes in the entries of `<<: MAPPINGS` where it stands, so that later keys win over them.
    fn merge(&mut self, tree: &NodeTree, merge: KeyAndValue) -> Result<(), SyntaxError> {
        let mappings = if tree.node(merge.value).kind == NodeKind::List {
            tree.links_of(merge.value)
        } else {
            std::slice::from_ref(&merge.value)
        };

        // In a list of mappings, the first wins.
        for &mapping in mappings.iter().rev() {
            if tree.node(mapping).kind != NodeKind::Map {
                return Err(SyntaxError::new(
                    "`<<` merges a mapping or a list of mappings",
                    tree.node(merge.key).span.range(),
                ));
            }
            self.entries.extend(entries_of(tree.links_of(mapping)));
        }
        Ok(())
    }

    fn link_last_of_each_key(&self, tree: &mut NodeTree, map: NodeIndex) {
        let names = KeyNames {
            nodes: &tree.nodes,
            text: tree.text.as_bytes(),
        };
        let last_positions = self.last_positions(names);

        for (position, entry) in self.entries.iter().enumerate() {
            let name = names.of(entry.key);
            let last_position = match &last_positions {
                Some(last_positions) => last_positions[name],
                None => (position + 1..self.entries.len())
                    .rfind(|&later| names.of(self.entries[later].key) == name)
                    .unwrap_or(position),
            };
            if last_position == position {
                tree.links.extend([entry.key, entry.value]);
                continue;
            }

            // Overriding is what merges are for, so only keys written in `map` itself count.
            let lost = entry.key;
            let kept = self.entries[last_position].key;
            if tree.node(lost).parent == map && tree.node(kept).parent == map {
                tree.repeated_keys.push(KeyRepeat { lost, kept });
            }
        }
    }

    /// The last position of each key, if the mapping is large enough for that to pay.
    fn last_positions<'t>(&self, names: KeyNames<'t>) -> Option<HashMap<&'t [u8], usize>> {
        if self.entries.len() <= SMALL_MAP {
            return None;
        }

        let mut positions = HashMap::with_capacity(self.entries.len());
        for (position, entry) in self.entries.iter().enumerate() {
            positions.insert(names.of(entry.key), position);
        }
        Some(positions)
    }
}

/// The parts of a tree that spell its keys, borrowed apart so that its links can grow meanwhile.
#[derive(Clone, Copy)]
struct KeyNames<'t> {
    nodes: &'t [NodeData],
    text: &'t [u8],
}

impl<'t> KeyNames<'t> {
    #[inline]
    fn of(self, key: NodeIndex) -> &'t [u8] {
        &self.text[self.nodes[key as usize].content.range()]
    }
}

fn entries_of(children: &[NodeIndex]) -> impl Iterator<Item = KeyAndValue> {
    let (pairs, _) = children.as_chunks();
    pairs.iter().map(|&[key, value]| KeyAndValue { key, value })
}

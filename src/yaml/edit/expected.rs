//! The value that a document must have once it is edited.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::layout;
use crate::yaml::node::{Node, NodeId};
use crate::yaml::tree::{CompactRange, NodeKind};

/// The edits so far, as changes to values.
///
/// A change to a list or a mapping counts once. If aliases repeat that collection, the file changes
/// in more places than this does, and so the edit is refused.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ExpectedValue {
    replaced: HashMap<NodeId, Value>,
    /// Those of them that an alias may follow, by the content that it would share.
    replaced_anchors: HashMap<(NodeKind, CompactRange), NodeId>,
    pub(super) removed: HashSet<NodeId>,
    /// By the string whose document has them.
    pub(super) removed_inside: HashMap<NodeId, Vec<NodeId>>,
    /// The new keys, by their values.
    pub(super) renamed: HashMap<NodeId, String>,
    /// By mapping.
    pub(super) new_entries: HashMap<NodeId, Map<String, Value>>,
    /// By list.
    pub(super) new_items: HashMap<NodeId, Vec<Value>>,
}

impl ExpectedValue {
    /// Expects further edits to the same document.
    pub(super) fn add(&mut self, other: Self) {
        self.replaced.extend(other.replaced);
        self.replaced_anchors.extend(other.replaced_anchors);
        self.removed.extend(other.removed);
        self.renamed.extend(other.renamed);

        for (host, nodes) in other.removed_inside {
            self.removed_inside.entry(host).or_default().extend(nodes);
        }
        for (map, entries) in other.new_entries {
            self.new_entries.entry(map).or_default().extend(entries);
        }
        for (list, items) in other.new_items {
            self.new_items.entry(list).or_default().extend(items);
        }
    }

    /// The value of a node of the original document, with the changes made.
    pub(super) fn of(&mut self, node: Node<'_>) -> Value {
        if let Some(value) = self.replacement(node) {
            return value.clone();
        }

        if node.is_list() || self.new_items.contains_key(&node.id()) {
            self.of_list(node)
        } else if node.is_map() {
            self.of_map(node)
        } else {
            value_of(node)
        }
    }

    /// Expects another value for a node. Returns whether that is the first for it.
    pub(super) fn replace(&mut self, node: Node<'_>, value: Value) -> bool {
        if !layout::is_alias(node)
            && let Some(place) = node.content_place()
        {
            self.replaced_anchors.insert(place, node.id());
        }
        self.replaced.insert(node.id(), value).is_none()
    }

    /// What replaces the node or, for an alias, its anchor.
    fn replacement(&self, node: Node<'_>) -> Option<&Value> {
        if let Some(value) = self.replaced.get(&node.id()) {
            return Some(value);
        }
        if !layout::is_alias(node) {
            return None;
        }

        self.replaced
            .get(self.replaced_anchors.get(&node.content_place()?)?)
    }

    fn of_list(&mut self, list: Node<'_>) -> Value {
        let mut items = Vec::new();
        for item in list.items() {
            let is_removed = self.removed.remove(&item.id());
            if !is_removed {
                items.push(self.of(item));
            }
        }

        if let Some(new_items) = self.new_items.remove(&list.id()) {
            items.extend(new_items);
        }
        Value::Array(items)
    }

    fn of_map(&mut self, map: Node<'_>) -> Value {
        let mut entries = Map::new();
        for (key, value) in map.entries() {
            let is_removed = self.removed.remove(&value.id());
            if !is_removed {
                let new_key = self.renamed.remove(&value.id());
                entries.insert(new_key.unwrap_or_else(|| key.to_owned()), self.of(value));
            }
        }

        if let Some(new_entries) = self.new_entries.remove(&map.id()) {
            entries.extend(new_entries);
        }
        Value::Object(entries)
    }
}

/// A node's value as it stands.
pub(super) fn value_of(node: Node<'_>) -> Value {
    // This cannot fail: the parser has refused every key and number that JSON cannot hold.
    serde_json::to_value(node).unwrap_or_default()
}

//! Compares nodes by their values, however those are written.

use super::Node;
use crate::yaml::tree::NodeKind;

impl Node<'_> {
    /// Whether two nodes are the same JSON value. Absent equals null.
    pub(crate) fn same_value(self, other: Node<'_>) -> bool {
        match (self.kind(), other.kind()) {
            (Some(NodeKind::Map), Some(NodeKind::Map)) => same_entries(self, other),
            (Some(NodeKind::List), Some(NodeKind::List)) => same_items(self, other),
            (Some(NodeKind::String), _) => self.as_str() == other.as_str(),
            (Some(NodeKind::Integer), Some(NodeKind::Integer)) | (Some(NodeKind::Bool), _) => {
                self.scalar() == other.scalar()
            }
            (Some(NodeKind::Integer | NodeKind::Float), _) => self.as_f64() == other.as_f64(),
            _ => !self.is_set() && !other.is_set(),
        }
    }
}

fn same_entries(left: Node<'_>, right: Node<'_>) -> bool {
    if left.entries().len() != right.entries().len() {
        return false;
    }

    for ((key, value), (right_key, right_value)) in left.entries().zip(right.entries()) {
        // Equal mappings nearly always have their keys in one order, which saves the search.
        let counterpart = if key == right_key {
            right_value
        } else {
            right.get(key)
        };

        if !counterpart.is_present() || !value.same_value(counterpart) {
            return false;
        }
    }
    true
}

fn same_items(left: Node<'_>, right: Node<'_>) -> bool {
    if left.items().len() != right.items().len() {
        return false;
    }

    let mut pairs = left.items().zip(right.items());
    pairs.all(|(item, counterpart)| item.same_value(counterpart))
}

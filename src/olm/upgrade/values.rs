//! The differences between any two values.
//!
//! The order of keys, and of items that have names, is no difference. Null, absent and empty are
//! alike.

use std::collections::{BTreeMap, BTreeSet};

use crate::yaml::Node;

/// One step from a value to a part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueStep<'a> {
    Key(&'a str),
    /// The item of a list that has this name.
    Item(&'a str),
}

/// A place where two values differ, and what each has there.
pub(super) struct ValueDifference<'a> {
    pub(super) path: Vec<ValueStep<'a>>,
    pub(super) old: Option<Node<'a>>,
    pub(super) new: Option<Node<'a>>,
}

/// A question about the place that a path leads to.
pub(super) type PathTest = fn(&[ValueStep<'_>]) -> bool;

/// `ignores` is asked for the path of each key. What tools stamp anew is always ignored.
pub(super) fn differences<'a>(
    old: Node<'a>,
    new: Node<'a>,
    ignores: PathTest,
) -> Vec<ValueDifference<'a>> {
    let mut walk = ValueWalk {
        ignores,
        path: Vec::new(),
        found: Vec::new(),
    };
    walk.compare(given(old), given(new));
    walk.found
}

/// As in `spec.containers[manager].args`.
pub(super) fn dotted(path: &[ValueStep<'_>]) -> String {
    let mut text = String::new();
    for step in path {
        match step {
            ValueStep::Key(key) if text.is_empty() => text += key,
            ValueStep::Key(key) => text += &format!(".{key}"),
            ValueStep::Item(name) => text += &format!("[{name}]"),
        }
    }
    text
}

/// A scalar as it reads, and anything else as JSON.
pub(super) fn plain(value: Node<'_>) -> String {
    match value.as_written() {
        Some(text) => text.to_owned(),
        // Every key is a string, so writing JSON cannot fail.
        None => serde_json::to_string(&value).unwrap_or_default(),
    }
}

struct ValueWalk<'a> {
    ignores: PathTest,
    /// Leads to the values that are being compared.
    path: Vec<ValueStep<'a>>,
    found: Vec<ValueDifference<'a>>,
}

impl<'a> ValueWalk<'a> {
    fn compare(&mut self, old: Option<Node<'a>>, new: Option<Node<'a>>) {
        if let (Some(old), Some(new)) = (old, new)
            && old.same_value(new)
        {
            return;
        }

        if old.is_none_or(Node::is_map) && new.is_none_or(Node::is_map) {
            self.compare_maps(old, new);
        } else if old.is_none_or(has_named_items) && new.is_none_or(has_named_items) {
            self.compare_named_items(old, new);
        } else {
            self.note(old, new);
        }
    }

    fn compare_maps(&mut self, old: Option<Node<'a>>, new: Option<Node<'a>>) {
        let entries = old.into_iter().chain(new).flat_map(Node::entries);
        let keys: BTreeSet<&str> = entries.map(|(key, _)| key).collect();

        for key in keys {
            self.path.push(ValueStep::Key(key));
            if !is_churn(key) && !(self.ignores)(&self.path) {
                let old_value = old.and_then(|map| given(map.get(key)));
                let new_value = new.and_then(|map| given(map.get(key)));
                self.compare(old_value, new_value);
            }
            self.path.pop();
        }
    }

    fn compare_named_items(&mut self, old: Option<Node<'a>>, new: Option<Node<'a>>) {
        let old_items = items_by_name(old);
        let new_items = items_by_name(new);
        let names: BTreeSet<&str> = old_items.keys().chain(new_items.keys()).copied().collect();

        for name in names {
            let old_item = old_items.get(name).copied();
            let new_item = new_items.get(name).copied();

            self.path.push(ValueStep::Item(name));
            if old_item.is_some() && new_item.is_some() {
                self.compare(old_item, new_item);
            } else {
                // An item that comes or goes is one difference, however many fields it has.
                self.note(old_item, new_item);
            }
            self.path.pop();
        }
    }

    fn note(&mut self, old: Option<Node<'a>>, new: Option<Node<'a>>) {
        let path = self.path.clone();
        self.found.push(ValueDifference { path, old, new });
    }
}

/// What tools stamp anew on each run.
fn is_churn(key: &str) -> bool {
    matches!(
        key,
        "createdAt"
            | "creationTimestamp"
            | "operators.operatorframework.io/builder"
            | "controller-gen.kubebuilder.io/version"
    )
}

/// The value, unless it is absent, null, or an empty list or map.
fn given(value: Node<'_>) -> Option<Node<'_>> {
    let is_scalar = value.as_written().is_some();
    let is_given = value.is_set() && (is_scalar || !value.is_empty());
    is_given.then_some(value)
}

fn name_of(item: Node<'_>) -> Option<&str> {
    let name = item.get("name").as_str();
    name.or_else(|| item.get("generateName").as_str())
        .filter(|name| !name.is_empty())
}

fn items_by_name(list: Option<Node<'_>>) -> BTreeMap<&str, Node<'_>> {
    let items = list.into_iter().flat_map(Node::items);
    items
        .filter_map(|item| Some((name_of(item)?, item)))
        .collect()
}

/// Whether this is a list in which each item has a name of its own.
fn has_named_items(list: Node<'_>) -> bool {
    let names: BTreeSet<&str> = list.items().filter_map(name_of).collect();
    list.is_list() && names.len() == list.items().len()
}

//! The differences between any two values. The order of keys, and of items that have names, is no difference.

use std::collections::BTreeSet;

use crate::yaml::Node;

/// A scalar as it reads, and anything else as JSON.
pub(super) fn plain(value: Node<'_>) -> String {
    value.as_written().map_or_else(
        || serde_json::to_string(&value).unwrap_or_default(),
        str::to_owned,
    )
}

/// A path, and the two values there. Null, absent and empty are alike.
pub(super) type Difference<'a> = (String, Option<Node<'a>>, Option<Node<'a>>);

/// `ignores` is asked for each key and its path.
pub(super) fn differences<'a>(
    old: Node<'a>,
    new: Node<'a>,
    ignores: &dyn Fn(&str, &str) -> bool,
) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    walk(given(old), given(new), String::new(), ignores, &mut found);
    found
}

fn given(value: Node<'_>) -> Option<Node<'_>> {
    value
        .set()
        .filter(|value| value.as_written().is_some() || !value.is_empty())
}

fn walk<'a>(
    old: Option<Node<'a>>,
    new: Option<Node<'a>>,
    path: String,
    ignores: &dyn Fn(&str, &str) -> bool,
    found: &mut Vec<Difference<'a>>,
) {
    let both = || old.into_iter().chain(new);
    if old.zip(new).is_some_and(|(old, new)| old.same_value(new)) {
        return;
    }
    if both().all(Node::is_map) {
        for key in both()
            .flat_map(Node::entries)
            .map(|(key, _)| key)
            .collect::<BTreeSet<_>>()
        {
            let below = if path.is_empty() {
                key.to_owned()
            } else {
                format!("{path}.{key}")
            };
            if !ignores(key, &below) {
                walk(
                    old.and_then(|old| given(old.get(key))),
                    new.and_then(|new| given(new.get(key))),
                    below,
                    ignores,
                    found,
                );
            }
        }
    } else if both().all(has_named_items) {
        for name in both()
            .flat_map(Node::items)
            .map(name_of)
            .collect::<BTreeSet<_>>()
        {
            let item = |list: Option<Node<'a>>| list?.items().find(|item| name_of(*item) == name);
            match (item(old), item(new), format!("{path}[{name}]")) {
                (old @ Some(_), new @ Some(_), below) => walk(old, new, below, ignores, found),
                (old, new, below) => found.push((below, old, new)),
            }
        }
    } else {
        found.push((path, old, new));
    }
}

fn name_of(item: Node<'_>) -> &str {
    item.get("name")
        .as_str()
        .unwrap_or_else(|| item.get("generateName").str())
}

fn has_named_items(list: Node<'_>) -> bool {
    let names: BTreeSet<&str> = list.items().map(name_of).collect();
    list.is_list() && names.len() == list.items().len() && !names.contains("")
}

//! Lists whose items must differ in certain fields.

use std::borrow::Cow;

use super::prelude::*;

/// Reports each item of a list that agrees with an earlier one in all of `keys`.
pub(crate) fn require_unique(owner: Node<'_>, field: &str, keys: &[&str], cx: &mut Context<'_>) {
    let items = owner.field(field).items();
    for Duplicate { first, again } in duplicates(items, |item| key_values(item, keys)) {
        let identity = quote(&key_values(again, keys).join("/"));
        let message = format!("{identity} is in `{field}` twice");
        cx.report(again.field(keys[0]), message)
            .related(first.field(keys[0]), "first listed here");
    }
}

/// An item's values for these keys, after the one default that the schema has among them.
fn key_values<'a>(item: Node<'a>, keys: &[&str]) -> Vec<Cow<'a, str>> {
    let mut values = Vec::new();
    for &key in keys {
        let value = item.field(key).text();
        if key == "protocol" && value.is_empty() {
            values.push("TCP".into());
        } else {
            values.push(value);
        }
    }
    values
}

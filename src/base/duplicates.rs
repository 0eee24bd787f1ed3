//! Finds the items of a list that must be unique and are not.

use std::collections::BTreeMap;

/// An item whose key an earlier item has too.
pub(crate) struct Duplicate<T> {
    /// The earliest item with the key.
    pub(crate) first: T,
    pub(crate) again: T,
}

/// Each item whose key an earlier one has, in the order of `items`.
pub(crate) fn duplicates<T: Copy, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<Duplicate<T>> {
    let mut seen = BTreeMap::new();
    let mut found = Vec::new();
    for item in items {
        let key = key(item);
        if let Some(&first) = seen.get(&key) {
            found.push(Duplicate { first, again: item });
        } else {
            seen.insert(key, item);
        }
    }
    found
}

//! Tables that find a child of a long list or mapping without a search.
//!
//! A rule may look up each of a thousand names in a list of a thousand. So the first look-up in a
//! long collection makes a table, and the document keeps it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::tree::NodeIndex;
use crate::base::sync::lock;

/// Up to this many children, a search is as quick as a table.
pub(super) const MOST_SEARCHED: usize = 32;

/// What a table knows the children by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum KnownBy {
    Key,
    KeyInLowerCase,
    Text,
    TextOfField(&'static str),
}

/// The children that each text stands for, in the file's order.
pub(super) type ChildTable = HashMap<String, Vec<NodeIndex>>;

/// The tables of one document.
#[derive(Debug, Default)]
pub(super) struct ChildTables {
    /// A collection is known by where its links start, which its aliases share.
    tables: Mutex<HashMap<(usize, KnownBy), Arc<ChildTable>>>,
}

impl ChildTables {
    pub(super) fn get_or_make(
        &self,
        first_link: usize,
        known_by: KnownBy,
        make: impl FnOnce() -> ChildTable,
    ) -> Arc<ChildTable> {
        if let Some(table) = lock(&self.tables).get(&(first_link, known_by)) {
            return Arc::clone(table);
        }

        // The lock is not held here, since making one table may need another.
        let table = Arc::new(make());
        lock(&self.tables).insert((first_link, known_by), Arc::clone(&table));
        table
    }
}

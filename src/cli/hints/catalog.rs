//! The flags and commands for next steps in reading, filtering and rendering catalogs.

use crate::base::hint::CatalogHint;

pub(super) fn words(hint: &CatalogHint) -> String {
    match *hint {}
}

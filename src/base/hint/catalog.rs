//! Next steps in reading, filtering and rendering catalogs.

#[derive(Clone, Debug)]
pub(crate) enum CatalogHint {}

impl CatalogHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        match *self {}
    }
}

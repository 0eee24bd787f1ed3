//! Next steps in reaching registries and stores.

#[derive(Clone, Debug)]
pub(crate) enum RegistryHint {}

impl RegistryHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        match *self {}
    }
}

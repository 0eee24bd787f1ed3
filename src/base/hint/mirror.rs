//! Next steps in mirroring.

#[derive(Clone, Debug)]
pub(crate) enum MirrorHint {}

impl MirrorHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        match *self {}
    }
}

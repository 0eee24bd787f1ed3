//! Next steps in reading, building and moving bundles.

#[derive(Clone, Debug)]
pub(crate) enum BuildHint {}

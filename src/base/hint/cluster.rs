//! Next steps in reading clusters and comparing versions.

#[derive(Clone, Debug)]
pub(crate) enum ClusterHint {}

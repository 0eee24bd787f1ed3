//! What pruning finds, and what comes of it.

use crate::base::error::Error;
use crate::base::reference::Digest;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PruneMode {
    List,
    Delete,
}

#[derive(Default)]
pub(crate) struct PruneReport {
    pub(crate) items: Vec<PrunedItem>,
    /// What is freed in a directory. A registry frees space only when it collects garbage.
    pub(crate) bytes: Option<u64>,
}

/// An image that is no longer needed, with its platforms and attachments.
pub(crate) struct PrunedItem {
    /// Its original name.
    pub(crate) source: String,
    /// A repository, or `oci:DIR`.
    pub(crate) place: String,
    pub(crate) digest: Digest,
    /// The manifests that go, in the order of deleting.
    pub(crate) manifests: Vec<Digest>,
    pub(crate) status: PruneStatus,
}

pub(crate) enum PruneStatus {
    /// It would be deleted, or was not got to after a failure.
    Unneeded,
    Deleted,
    /// Something that stays still has it, as these words say.
    Spared(String),
    Failed(Error),
}

impl PruneReport {
    pub(crate) fn passed(&self) -> bool {
        let mut items = self.items.iter();
        !items.any(|item| matches!(item.status, PruneStatus::Failed(_)))
    }
}

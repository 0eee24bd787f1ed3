//! The files that an archive has beside those of its layout, and the shape of tar.

use serde::{Deserialize, Serialize};

/// The first file.
pub(super) const PREAMBLE: &str = "olm-bundle-archive.json";
/// The last file.
pub(super) const INDEX_DIGEST: &str = "index.json.digest";

pub(super) const BLOCK: u64 = 512;

#[derive(Serialize, Deserialize)]
pub(super) struct Preamble {
    /// The size of each part but the last; null if the archive is one file.
    pub(super) part_size: Option<u64>,
}

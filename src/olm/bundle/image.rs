//! What an image says about the bundle in it, beyond the files.

use std::collections::BTreeMap;

use super::annotations;

/// The traits of a bundle's image that rules judge.
#[derive(Clone, Debug, Default)]
pub(crate) struct ImageInfo {
    pub(crate) labels: BTreeMap<String, String>,
    /// If the name led to an index: its platforms, as `os/architecture`.
    pub(crate) index_platforms: Option<Vec<String>>,
    /// The config's media type, if it is not that of a container image.
    pub(crate) artifact_type: Option<String>,
    pub(crate) private_paths: Vec<PrivatePath>,
}

/// A file or directory that other users cannot read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PrivatePath {
    pub(crate) path: String,
    pub(crate) mode: u32,
}

impl ImageInfo {
    /// Stands for an index entry that names no platform, which every client accepts.
    pub(crate) const ANY_PLATFORM: &str = "any platform";

    pub(crate) fn has_bundle_labels(&self) -> bool {
        self.labels
            .keys()
            .any(|key| key.starts_with(annotations::PREFIX))
    }
}

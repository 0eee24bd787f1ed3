//! Directories to `Files` and back. No link is followed out of the root, in either direction.

#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod read;
mod search;
mod spool;
mod write;

use std::path::{Path, PathBuf};

pub(crate) use read::{
    decode_text, list, read_bundle, read_bytes, read_flat, read_part, read_text,
};
pub(crate) use search::{
    holds_csv, is_linked_elsewhere, is_within, looks_like_bundle, package_manifests,
    subdirectories, version_directories,
};
pub(crate) use spool::Spool;
pub(crate) use write::{
    Access, create_directories, create_private_directories, remove_leftovers, rewrite, stage,
    temporary_beside, write, write_error, write_file,
};

use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::olm::bundle::Bundle;

/// Temporary files start with this, so that those left by a killed process can be told and removed.
pub(crate) const TEMPORARY_PREFIX: &str = ".olm-bundle-";

impl Bundle {
    /// Loads the bundle whose `manifests/` and `metadata/` are in `directory`.
    ///
    /// Fails if the directory cannot be read or is beyond a limit, but not because the bundle is invalid.
    ///
    /// ```
    /// let bundle = olm_bundle::Bundle::from_dir("fixtures/widget")?;
    /// assert_eq!((bundle.package(), bundle.version()), (Some("widget-operator"), Some("1.2.0")));
    /// # Ok::<(), olm_bundle::Error>(())
    /// ```
    pub fn from_dir(directory: impl AsRef<Path>) -> Result<Self> {
        Self::parse(read_bundle(directory.as_ref(), Limits::default())?, None)
    }

    /// Writes the bundle's files into `directory`, which is created if need be.
    ///
    /// Each file is replaced whole or not at all. Other files there are kept.
    pub fn write_to(&self, directory: impl AsRef<Path>) -> Result<()> {
        write(self.files(), directory.as_ref())
    }
}

/// On Windows, a `\` or a drive letter in one part of a path would lead elsewhere.
fn is_portable(path: &str) -> bool {
    !cfg!(windows) || !path.contains(['\\', ':'])
}

/// JSON is YAML too.
fn has_yaml_ending(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// The path in an environment variable, unless that is empty.
pub(crate) fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

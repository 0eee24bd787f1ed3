//! Has the user's own opm make the cache of a catalog. Its format is private to opm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::base::error::{Error, Result};
use crate::disk::{self, Spool};
use crate::oci::catalog::CatalogLayer;

/// A cache in a temporary directory, which goes when this is dropped.
pub(super) struct ServerCache {
    root: TempDir,
}

impl ServerCache {
    /// opm is given the files of the layer itself, since a cache fits only the very same content.
    pub(super) fn make(opm: &Path, catalog: &CatalogLayer) -> Result<Self> {
        let root = tempfile::tempdir().map_err(|cause| Spool::error(&cause))?;
        let directory = catalog.unpack_below(root.path())?;
        let cache = Self { root };

        let mut cache_flag = OsString::from("--cache-dir=");
        cache_flag.push(cache.path());
        let output = Command::new(opm)
            .arg("serve")
            .arg(directory)
            .arg(cache_flag)
            .arg("--cache-only")
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| Error::io(format_args!("run {}", opm.display()), &cause))?;

        let is_made = disk::is_directory(&cache.path())? && !disk::list(&cache.path())?.is_empty();
        if !output.status.success() || !is_made {
            let said = String::from_utf8_lossy(&output.stderr);
            let last_words = said.lines().next_back().unwrap_or("it said nothing");
            let message = format!(
                "{} made no cache ({}): {last_words}",
                opm.display(),
                output.status
            );
            return Err(Error::invalid(message)
                .with_help("give the opm of the release that will serve the catalog"));
        }
        Ok(cache)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.root.path().join("cache")
    }
}

//! Finds the parts of a package-manifest directory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{list, read_part};
use crate::bundle::{CSV_KIND, MANIFESTS, METADATA, PackageManifest};
use crate::error::Result;
use crate::limits::Limits;
use crate::source::Source;
use crate::yaml::Document;

/// No package manifest is anywhere near this large, and CSVs beside it need not be read.
const LARGEST_PACKAGE_MANIFEST: u64 = 256 * 1024;

/// The package manifests directly in a directory. There should be at most one.
pub(crate) fn package_manifests(directory: &Path, limits: Limits) -> Result<Vec<PackageManifest>> {
    let mut found = Vec::new();
    for entry in list(directory)? {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_candidate =
            !name.starts_with('.') && [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending));
        if is_candidate
            && entry.metadata().is_ok_and(|found| !found.is_dir() && found.len() <= LARGEST_PACKAGE_MANIFEST)
            && let Some(bytes) = read_part(directory, &name, limits)?.file(&name)
            && !Source::new(&name, bytes.clone()).mentions(CSV_KIND)
        {
            found.extend(PackageManifest::recognise(Document::parse(
                Arc::new(Source::new(&name, bytes.clone())),
                &limits,
            )?));
        }
    }
    Ok(found)
}

/// The visible directories directly in `directory`. Links are not followed.
fn subdirectories(directory: &Path) -> Result<Vec<PathBuf>> {
    let visible = list(directory)?.into_iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    Ok(visible.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()).collect())
}

/// The directories beside a package manifest, less those that `bundle create` writes there.
pub(crate) fn version_directories(package: &Path) -> Result<Vec<PathBuf>> {
    let mut directories = subdirectories(package)?;
    directories.retain(|directory| !directory.ends_with(MANIFESTS) && !directory.ends_with(METADATA));
    Ok(directories)
}

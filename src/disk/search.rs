//! Looks for the signs of bundles and of package-manifest directories.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::is_visible_yaml;
use super::read::{list, read_flat, read_part, read_text};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::{CSV_KIND, MANIFESTS, METADATA, PackageManifest, annotations};
use crate::yaml::{Document, Node};

/// No package manifest is anywhere near this large, and CSVs beside it need not be read.
const LARGEST_PACKAGE_MANIFEST: u64 = 256 * 1024;

/// The package manifests directly in a directory. There should be at most one.
pub(crate) fn package_manifests(directory: &Path, limits: Limits) -> Result<Vec<PackageManifest>> {
    let mut manifests = Vec::new();
    for entry in list(directory)? {
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_visible_yaml(&name)
            && is_small_file(&entry)
            && let Some(manifest) = read_package_manifest(directory, &name, limits)?
        {
            manifests.push(manifest);
        }
    }
    Ok(manifests)
}

fn is_small_file(entry: &DirEntry) -> bool {
    entry
        .metadata()
        .is_ok_and(|found| !found.is_dir() && found.len() <= LARGEST_PACKAGE_MANIFEST)
}

/// `None` if the file is something else.
fn read_package_manifest(
    directory: &Path,
    name: &str,
    limits: Limits,
) -> Result<Option<PackageManifest>> {
    let files = read_part(directory, name, limits)?;
    let Some(bytes) = files.file(name) else {
        return Ok(None);
    };

    let source = Source::new(name, bytes.clone());
    if source.mentions(CSV_KIND) {
        return Ok(None);
    }

    let document = Document::parse(Arc::new(source), &limits)?;
    Ok(PackageManifest::recognise(document))
}

/// The entries of a directory whose names do not start with a dot.
pub(crate) fn visible_entries(directory: &Path) -> Result<Vec<DirEntry>> {
    let mut entries = list(directory)?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    Ok(entries)
}

/// The visible directories directly in `directory`. Links are not followed.
pub(crate) fn subdirectories(directory: &Path) -> Result<Vec<PathBuf>> {
    let directories = visible_entries(directory)?
        .into_iter()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path());
    Ok(directories.collect())
}

/// The directories beside a package manifest, less those of a bundle that was created there.
pub(crate) fn version_directories(package: &Path) -> Result<Vec<PathBuf>> {
    let mut directories = subdirectories(package)?;
    directories
        .retain(|directory| !directory.ends_with(MANIFESTS) && !directory.ends_with(METADATA));
    Ok(directories)
}

/// Even a broken bundle counts, but not the `config/manifests` of a kustomize project.
pub(crate) fn looks_like_bundle(directory: &Path) -> bool {
    if directory.join(annotations::FILE).exists() {
        return true;
    }

    let Ok(manifests) = list(&directory.join(MANIFESTS)) else {
        return false;
    };
    directory.join(METADATA).is_dir() || manifests.iter().any(is_named_like_csv)
}

fn is_named_like_csv(entry: &DirEntry) -> bool {
    entry
        .file_name()
        .to_string_lossy()
        .contains("clusterserviceversion")
}

/// Whether a file directly in the directory is a CSV, or was meant to be one.
pub(crate) fn holds_csv(directory: &Path, limits: Limits) -> Result<bool> {
    let files = read_flat(directory, limits)?;
    for (path, _) in files.iter() {
        if !path.ends_with(".md")
            && let Some(bytes) = files.file(path)
            && Source::new(path, bytes.clone()).mentions(CSV_KIND)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the files that OperatorHub's repositories keep with a bundle say that its upgrade edges
/// do not come from the CSVs, but from the order of versions or from a catalog.
pub(crate) fn is_linked_elsewhere(bundle: &Path, limits: Limits) -> bool {
    if bundle.join("release-config.yaml").exists() {
        return true;
    }

    let Ok(text) = read_text(&bundle.join("../ci.yaml")) else {
        return false;
    };
    let source = Source::new("ci.yaml", text.into());
    let Ok(first) = Document::parse(Arc::new(source), &limits) else {
        return false;
    };
    if turns_off_csv_edges(first.root()) {
        return true;
    }

    // The file usually starts with a comment and `---`.
    match first.parse_following(&limits) {
        Ok(Some(second)) => turns_off_csv_edges(second.root()),
        _ => false,
    }
}

fn turns_off_csv_edges(settings: Node<'_>) -> bool {
    settings.get("updateGraph").str().starts_with("semver")
        || settings.fields("fbc.enabled").is_true()
}

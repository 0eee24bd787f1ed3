//! Looks for the signs of bundles and of package-manifest directories.

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::is_visible_yaml;
use super::presence::{exists, is_directory, is_file};
use super::read::{list, read_flat, read_part, read_text};
use crate::base::error::{Error, Result};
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
            && is_small_file(&entry)?
            && let Some(manifest) = read_package_manifest(directory, &name, limits)?
        {
            manifests.push(manifest);
        }
    }
    Ok(manifests)
}

fn is_small_file(entry: &DirEntry) -> Result<bool> {
    let found = entry
        .metadata()
        .map_err(|cause| cannot_look_at(entry, &cause))?;
    Ok(!found.is_dir() && found.len() <= LARGEST_PACKAGE_MANIFEST)
}

fn cannot_look_at(entry: &DirEntry, cause: &io::Error) -> Error {
    Error::io(format_args!("look at {}", entry.path().display()), cause)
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
    let mut directories = Vec::new();
    for entry in visible_entries(directory)? {
        let file_type = entry
            .file_type()
            .map_err(|cause| cannot_look_at(&entry, &cause))?;
        if file_type.is_dir() {
            directories.push(entry.path());
        }
    }
    Ok(directories)
}

/// The directories beside a package manifest, less those of a bundle that was created there.
pub(crate) fn version_directories(package: &Path) -> Result<Vec<PathBuf>> {
    let mut directories = subdirectories(package)?;
    directories
        .retain(|directory| !directory.ends_with(MANIFESTS) && !directory.ends_with(METADATA));
    Ok(directories)
}

/// Even a broken bundle counts, but not the `config/manifests` of a kustomize project.
pub(crate) fn looks_like_bundle(directory: &Path) -> Result<bool> {
    if exists(&directory.join(annotations::FILE))? {
        return Ok(true);
    }

    let manifests = directory.join(MANIFESTS);
    if !is_directory(&manifests)? {
        return Ok(false);
    }
    Ok(is_directory(&directory.join(METADATA))? || list(&manifests)?.iter().any(is_named_like_csv))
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
pub(crate) fn is_linked_elsewhere(bundle: &Path, limits: Limits) -> Result<bool> {
    if exists(&bundle.join("release-config.yaml"))? {
        return Ok(true);
    }

    let settings = bundle.join("../ci.yaml");
    if !exists(&settings)? {
        return Ok(false);
    }
    let source = Source::new("ci.yaml", read_text(&settings)?.into());
    let first = Document::parse(Arc::new(source), &limits)?;
    if turns_off_csv_edges(first.root()) {
        return Ok(true);
    }

    // The file usually starts with a comment and `---`.
    let second = first.parse_following(&limits)?;
    Ok(second.is_some_and(|second| turns_off_csv_edges(second.root())))
}

fn turns_off_csv_edges(settings: Node<'_>) -> bool {
    settings.get("updateGraph").str().starts_with("semver")
        || settings.fields("fbc.enabled").is_true()
}

/// The Dockerfiles that may build the bundle in a directory.
pub(crate) fn dockerfiles_of(directory: &Path) -> Result<Vec<PathBuf>> {
    let inside = dockerfiles_inside(directory)?.into_iter();
    let mut paths: Vec<PathBuf> = inside.map(|name| directory.join(name)).collect();
    paths.extend(dockerfile_beside(directory)?);
    Ok(paths)
}

/// The names of the Dockerfiles directly in a directory.
pub(crate) fn dockerfiles_inside(directory: &Path) -> Result<Vec<String>> {
    let entries = list(directory)?.into_iter();
    Ok(entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name == "Dockerfile" || name.ends_with(".Dockerfile"))
        .collect())
}

/// A scaffolded project keeps `bundle.Dockerfile` beside `bundle/`.
pub(crate) fn dockerfile_beside(directory: &Path) -> Result<Option<PathBuf>> {
    let (Some(parent), Some(own_name)) = (directory.parent(), directory.file_name()) else {
        return Ok(None);
    };
    let path = parent.join(format!("{}.Dockerfile", own_name.display()));
    Ok(is_file(&path)?.then_some(path))
}

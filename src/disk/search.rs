//! Tells bundles and the parts of package-manifest directories from other directories.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{list, read_flat, read_part};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::{CSV_KIND, MANIFESTS, METADATA, PackageManifest, annotations};
use crate::yaml::{Document, Node};

/// No package manifest is anywhere near this large, and CSVs beside it need not be read.
const LARGEST_PACKAGE_MANIFEST: u64 = 256 * 1024;

/// The package manifests directly in a directory. There should be at most one.
pub(crate) fn package_manifests(directory: &Path, limits: Limits) -> Result<Vec<PackageManifest>> {
    let mut found = Vec::new();
    for entry in list(directory)? {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_candidate = !name.starts_with('.') && super::has_yaml_ending(&name);
        if is_candidate
            && entry
                .metadata()
                .is_ok_and(|found| !found.is_dir() && found.len() <= LARGEST_PACKAGE_MANIFEST)
            && let Some(bytes) = read_part(directory, &name, limits)?.file(&name)
            && let source = Source::new(&name, bytes.clone())
            && !source.mentions(CSV_KIND)
        {
            found.extend(PackageManifest::recognise(Document::parse(
                Arc::new(source),
                &limits,
            )?));
        }
    }
    Ok(found)
}

/// The visible directories directly in `directory`. Links are not followed.
pub(crate) fn subdirectories(directory: &Path) -> Result<Vec<PathBuf>> {
    let visible = list(directory)?
        .into_iter()
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    Ok(visible
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect())
}

/// The directories beside a package manifest, less those that `bundle create` writes there.
pub(crate) fn version_directories(package: &Path) -> Result<Vec<PathBuf>> {
    let mut directories = subdirectories(package)?;
    directories
        .retain(|directory| !directory.ends_with(MANIFESTS) && !directory.ends_with(METADATA));
    Ok(directories)
}

/// Even a broken bundle counts, but not the `config/manifests` of a kustomize project.
pub(crate) fn looks_like_bundle(directory: &Path) -> bool {
    let is_csv = |entry: &std::fs::DirEntry| {
        entry
            .file_name()
            .to_string_lossy()
            .contains("clusterserviceversion")
    };
    directory.join(annotations::FILE).exists()
        || list(&directory.join(MANIFESTS)).is_ok_and(|manifests| {
            directory.join(METADATA).is_dir() || manifests.iter().any(is_csv)
        })
}

/// Whether a file directly in the directory is a CSV, or was meant to be one.
pub(crate) fn holds_csv(directory: &Path, limits: Limits) -> Result<bool> {
    let files = read_flat(directory, limits)?;
    let mut others = files
        .iter()
        .filter(|(path, _)| !path.ends_with(".md"))
        .filter_map(|(path, _)| Some(Source::new(path, files.file(path)?.clone())));
    Ok(others.any(|source| source.mentions(CSV_KIND)))
}

/// Whether `path`, which need not exist yet, is `directory` or lies below it.
pub(crate) fn is_within(path: &Path, directory: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.ancestors().find_map(|part| {
            Some(
                part.canonicalize()
                    .ok()?
                    .join(path.strip_prefix(part).ok()?),
            )
        })
    };
    resolve(path)
        .zip(resolve(directory))
        .is_some_and(|(path, directory)| path.starts_with(directory))
}

/// Whether the files that OperatorHub's repositories keep with a bundle say that it links by version or in a catalog.
pub(crate) fn is_linked_elsewhere(bundle: &Path, limits: Limits) -> bool {
    if bundle.join("release-config.yaml").exists() {
        return true;
    }
    let text = super::read_text(&bundle.join("../ci.yaml")).unwrap_or_default();
    Document::parse(Arc::new(Source::new("", text.into())), &limits).is_ok_and(|first| {
        // The file usually starts with a comment and `---`.
        let second = first.parse_following(&limits).ok().flatten();
        let links = |root: Node<'_>| {
            root.get("updateGraph").str().starts_with("semver")
                || root.fields("fbc.enabled").is_true()
        };
        links(first.root()) || second.is_some_and(|second| links(second.root()))
    })
}

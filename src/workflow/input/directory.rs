//! Tells what a directory holds, and reads the bundle in it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::catalog_files::{holds_catalog, templates_in};
use super::package::{BundleDirectory, BundleForm, PackageContents, is_flat_version, read_package};
use crate::base::error::{Error, Result};
use crate::base::hint::BuildHint;
use crate::base::limits::Limits;
use crate::base::wording::first_few;
use crate::disk;
use crate::olm::bundle::Bundle;

/// What a directory holds.
pub(crate) enum DirectoryKind {
    /// `manifests/` and `metadata/`, however broken.
    Bundle,
    /// One version of the package-manifest directory above it.
    FlatVersion,
    /// A package manifest, with its versions.
    Package(PackageContents),
    /// A file-based catalog.
    Catalog,
    /// Templates of catalogs, each of which stands by itself.
    Templates(Vec<PathBuf>),
    /// None of these. Validating it as a bundle says what it lacks.
    Other,
}

/// For an ordinary bundle, this lists the directory and looks for one file.
pub(crate) fn classify_directory(directory: &Path, limits: Limits) -> Result<DirectoryKind> {
    if let Some(kind) = bundle_or_package(directory, limits)? {
        return Ok(kind);
    }
    let templates = templates_in(directory)?;
    if !templates.is_empty() {
        return Ok(DirectoryKind::Templates(templates));
    }
    if holds_catalog(directory)? {
        return Ok(DirectoryKind::Catalog);
    }
    if is_flat_version(directory, limits)? {
        return Ok(DirectoryKind::FlatVersion);
    }
    Ok(DirectoryKind::Other)
}

/// The two kinds that can be told without looking far below the directory, or above it.
pub(super) fn bundle_or_package(directory: &Path, limits: Limits) -> Result<Option<DirectoryKind>> {
    if let Some(package) = read_package(directory, limits)? {
        return Ok(Some(DirectoryKind::Package(package)));
    }
    if disk::looks_like_bundle(directory)? {
        return Ok(Some(DirectoryKind::Bundle));
    }
    Ok(None)
}

/// Reads the one bundle in a directory of this `kind`, or says what the directory is instead.
///
/// Files that `earlier` has too are not parsed again.
pub(crate) fn read_bundle_directory(
    directory: &Path,
    kind: &DirectoryKind,
    limits: Limits,
    earlier: Option<&Bundle>,
) -> Result<Bundle> {
    let form = match kind {
        DirectoryKind::Bundle => BundleForm::Standard,
        DirectoryKind::FlatVersion => BundleForm::Flat,
        DirectoryKind::Package(package) => form_of_own_bundle(directory, package)?
            .ok_or_else(|| package_is_no_bundle(directory, package))?,
        DirectoryKind::Catalog => return Err(catalog_is_no_bundle(directory.display())),
        DirectoryKind::Templates(paths) => return Err(templates_are_no_catalog(directory, paths)),
        // Loose manifests can be described and compared, though they are no valid bundle.
        DirectoryKind::Other if disk::holds_csv(directory, limits)? => BundleForm::Flat,
        DirectoryKind::Other => BundleForm::Standard,
    };
    BundleDirectory::new(directory, form).read(limits, earlier)
}

/// The bundle in a directory whose files are to be changed. It has exactly one CSV.
#[cfg(feature = "cli")]
pub(crate) fn read_bundle_to_edit(directory: &Path, limits: Limits) -> Result<Bundle> {
    let kind = classify_directory(directory, limits)?;
    let bundle = read_bundle_directory(directory, &kind, limits, None)?;
    let directory = directory.display();

    if bundle.is_flat() {
        let message = format!("{directory} holds loose manifests, and a bundle is needed here");
        return Err(Error::invalid(message).with_help("name a directory that has `manifests/`"));
    }
    bundle
        .readable_csv()
        .map_err(|error| error.about(&directory))?;
    if let Some(second) = bundle.csvs().nth(1) {
        let message = format!("{directory}: {} is a second CSV", second.manifest.path());
        return Err(Error::invalid(message).with_help("delete all but one of them"));
    }
    Ok(bundle)
}

/// A package's directory may hold a bundle itself, beside the directories of its versions.
fn form_of_own_bundle(directory: &Path, package: &PackageContents) -> Result<Option<BundleForm>> {
    if disk::looks_like_bundle(directory)? {
        return Ok(Some(BundleForm::Standard));
    }
    let first_form = package.versions.first().map(|first| first.form);
    Ok(first_form.filter(|form| *form == BundleForm::BesideManifest))
}

/// The error for a catalog where a bundle is needed.
pub(crate) fn catalog_is_no_bundle(location: impl Display) -> Error {
    let message = format!("{location} is a catalog, and a bundle is needed here");
    Error::invalid(message).with_hint(BuildHint::NameBundleOfCatalog)
}

/// The error for a directory of templates, where one bundle or catalog is needed.
pub(crate) fn templates_are_no_catalog(directory: &Path, templates: &[PathBuf]) -> Error {
    let names = first_few(templates.iter().map(|path| path.display()), 3);
    Error::invalid(format!(
        "{} holds templates of catalogs",
        directory.display()
    ))
    .with_help(format!("name one of them: {}", names.join(", ")))
}

/// The error for a whole package where one bundle is needed. It names the last few versions.
pub(crate) fn package_is_no_bundle(directory: &Path, package: &PackageContents) -> Error {
    const MOST_SHOWN: usize = 5;

    let error = Error::invalid(format!(
        "{} is a package-manifest directory, and one bundle is needed here",
        directory.display()
    ));
    if package.versions.is_empty() {
        return error.with_help("it has no version yet; put each in a directory of its own there");
    }

    let left_out = package.versions.len().saturating_sub(MOST_SHOWN);
    let shown: Vec<String> = package.versions[left_out..]
        .iter()
        .map(|version| version.path.display().to_string())
        .collect();
    let mut help = format!("name one of its versions: {}", shown.join(", "));
    if left_out > 0 {
        help.push_str(&format!(" and {left_out} more"));
    }
    error.with_help(help)
}

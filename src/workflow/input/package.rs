//! Package-manifest directories, the format before bundles: a file that names the channels,
//! beside a directory for each version.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::disk;
use crate::olm::bundle::{Bundle, MANIFESTS, METADATA, PackageManifest};

/// What a package-manifest directory holds.
pub(crate) struct PackageContents {
    /// At least one. More than one is a fault.
    pub(crate) manifests: Vec<PackageManifest>,
    /// In the order of their paths.
    pub(crate) versions: Vec<BundleDirectory>,
}

/// A directory that holds one version of an operator.
#[derive(Clone, Debug)]
pub(crate) struct BundleDirectory {
    pub(crate) path: PathBuf,
    pub(crate) form: BundleForm,
}

/// How the files of one version lie in their directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BundleForm {
    /// In `manifests/` and `metadata/`.
    Standard,
    /// Directly in the directory, with no metadata.
    Flat,
    /// Flat, in the package's own directory, where the oldest packages keep their only version.
    BesideManifest,
}

impl BundleDirectory {
    pub(crate) fn new(path: &Path, form: BundleForm) -> Self {
        Self {
            path: path.to_owned(),
            form,
        }
    }

    /// Files that `earlier` has too are not parsed again.
    pub(crate) fn read(&self, limits: Limits, earlier: Option<&Bundle>) -> Result<Bundle> {
        let path = &self.path;
        let parsed = match self.form {
            BundleForm::Standard => Bundle::parse(disk::read_bundle(path, limits)?, earlier),
            BundleForm::Flat => Bundle::parse_flat(disk::read_flat(path, limits)?, earlier),
            BundleForm::BesideManifest => {
                Bundle::parse_flat(objects_beside_manifest(path, limits)?, earlier)
            }
        };
        parsed.map_err(|error| error.about(path.display()))
    }
}

/// `None` if the directory is no package.
pub(super) fn read_package(directory: &Path, limits: Limits) -> Result<Option<PackageContents>> {
    let manifests = disk::package_manifests(directory, limits)?;
    if manifests.is_empty() {
        return Ok(None);
    }

    let mut versions = Vec::new();
    for path in disk::version_directories(directory)? {
        if disk::looks_like_bundle(&path)? {
            versions.push(BundleDirectory::new(&path, BundleForm::Standard));
        } else if disk::holds_csv(&path, limits)? {
            versions.push(BundleDirectory::new(&path, BundleForm::Flat));
        }
    }

    if versions.is_empty() && disk::is_directory(&directory.join(MANIFESTS))? {
        // A bundle that has kept the manifest of the package that it was made from.
        return Ok(None);
    }
    if disk::holds_csv(directory, limits)? {
        let own = BundleDirectory::new(directory, BundleForm::BesideManifest);
        versions.insert(0, own);
    }
    Ok(Some(PackageContents {
        manifests,
        versions,
    }))
}

/// Whether the directory above has a package manifest, and counts this one among its versions.
pub(super) fn is_flat_version(directory: &Path, limits: Limits) -> Result<bool> {
    let Ok(real) = directory.canonicalize() else {
        return Ok(false);
    };
    let Some(parent) = real.parent() else {
        return Ok(false);
    };
    if real.ends_with(MANIFESTS) || real.ends_with(METADATA) {
        return Ok(false);
    }

    // Nobody named the parent, so what cannot be read there must not fail this directory.
    let manifests = disk::package_manifests(parent, limits).unwrap_or_default();
    Ok(!manifests.is_empty() && disk::holds_csv(directory, limits)?)
}

/// The files directly in a package's directory, less its manifests.
fn objects_beside_manifest(directory: &Path, limits: Limits) -> Result<Files> {
    let all = disk::read_flat(directory, limits)?;
    let manifests = disk::package_manifests(directory, limits)?;

    let mut objects = Files::new(limits);
    for (path, entry) in all.iter() {
        let is_manifest = manifests
            .iter()
            .any(|manifest| manifest.document().path() == path);
        if *entry != Entry::Directory && !is_manifest {
            objects.insert(path, entry.clone())?;
        }
    }
    Ok(objects)
}

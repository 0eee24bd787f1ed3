//! Turns the arguments of `validate` into the bundles and packages that they stand for.

use std::path::{Path, PathBuf};

use super::App;
use crate::base::error::{Error, ErrorKind, Result};
use crate::disk;
use crate::disk::catalog::holds_catalog;
use crate::oci::store::Address;
use crate::olm::bundle::{MANIFESTS, PackageManifest};

pub(super) struct Target {
    /// The argument as typed, or the path found under it.
    pub(super) name: String,
    pub(super) kind: Result<Kind>,
}

pub(super) enum Kind {
    Image(Address),
    Bundle(PathBuf),
    Catalog(PathBuf),
    /// A flat directory of a package.
    Version(PathBuf),
    /// A package's own directory, where the oldest packages keep their only version.
    VersionBesideManifest(PathBuf),
    /// Its versions are the `versions` targets that follow it.
    Package {
        directory: PathBuf,
        manifests: Vec<PackageManifest>,
        versions: usize,
    },
}

impl Kind {
    pub(super) fn directory(&self) -> Option<&Path> {
        match self {
            Self::Image(_) => None,
            Self::Bundle(directory)
            | Self::Catalog(directory)
            | Self::Version(directory)
            | Self::VersionBesideManifest(directory)
            | Self::Package { directory, .. } => Some(directory),
        }
    }
}

/// In the order of the arguments, and under each in the order of the paths.
pub(super) fn find(arguments: &[String], recursive: bool, app: &App) -> Vec<Target> {
    let mut targets = Vec::new();
    for argument in arguments {
        let before = targets.len();
        let kind = match app.source(argument) {
            Ok(Address::Directory(directory)) => {
                search(&directory, recursive, &mut targets, app);
                if targets.len() > before {
                    continue;
                }
                let nothing = || {
                    Error::new(
                        ErrorKind::NotFound,
                        format!("there is no bundle under {argument}"),
                    )
                    .with_help("a bundle is a directory with manifests/ and metadata/")
                };
                match (holds_catalog(&directory), recursive) {
                    (true, _) => Ok(Kind::Catalog(directory)),
                    (_, true) => Err(nothing()),
                    _ => Ok(Kind::Bundle(directory)),
                }
            }
            other => other.map(Kind::Image),
        };
        targets.push(Target {
            name: argument.clone(),
            kind,
        });
    }
    targets
}

fn search(root: &Path, recursive: bool, targets: &mut Vec<Target>, app: &App) {
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        let found = package(&directory, app).and_then(|mut found| {
            if recursive && found.is_empty() && disk::looks_like_bundle(&directory) {
                found.push(Kind::Bundle(directory.clone()));
            } else if recursive && found.is_empty() {
                pending.extend(disk::subdirectories(&directory)?.into_iter().rev());
            }
            Ok(found)
        });
        let name = |kind: &Result<Kind>| {
            kind.as_ref()
                .ok()
                .and_then(Kind::directory)
                .unwrap_or(&directory)
                .display()
                .to_string()
        };
        let kinds: Vec<Result<Kind>> = found.map_or_else(
            |error| vec![Err(error)],
            |found| found.into_iter().map(Ok).collect(),
        );
        targets.extend(kinds.into_iter().map(|kind| Target {
            name: name(&kind),
            kind,
        }));
    }
}

/// A package and its versions; nothing if the directory is no package.
fn package(directory: &Path, app: &App) -> Result<Vec<Kind>> {
    let manifests = disk::package_manifests(directory, app.limits)?;
    if manifests.is_empty() {
        return Ok(Vec::new());
    }
    let mut versions = Vec::new();
    for version in disk::version_directories(directory)? {
        if disk::looks_like_bundle(&version) {
            versions.push(Kind::Bundle(version));
        } else if disk::holds_csv(&version, app.limits)? {
            versions.push(Kind::Version(version));
        }
    }
    if versions.is_empty() && directory.join(MANIFESTS).is_dir() {
        // A bundle that has kept the manifest of the package that it was made from.
        return Ok(Vec::new());
    }
    if disk::holds_csv(directory, app.limits)? {
        versions.insert(0, Kind::VersionBesideManifest(directory.to_owned()));
    }
    Ok([Kind::Package {
        directory: directory.to_owned(),
        manifests,
        versions: versions.len(),
    }]
    .into_iter()
    .chain(versions)
    .collect())
}

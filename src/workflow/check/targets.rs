//! Turns the locations that a user names into the bundles, packages and catalogs to validate.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::oci::store::Address;
use crate::olm::bundle::PackageManifest;
use crate::workflow::input::{self, BundleDirectory, BundleForm, DirectoryKind};
use crate::workflow::session::Session;

/// One thing that gets a verdict.
pub(super) struct CheckTarget {
    /// The location as typed, or the path found under it.
    pub(super) name: String,
    pub(super) kind: Result<TargetKind>,
}

pub(super) enum TargetKind {
    /// A bundle or a catalog. Only its labels can tell which.
    Image(Address),
    Bundle(BundleDirectory),
    Catalog(PathBuf),
    Template(PathBuf),
    Package {
        directory: PathBuf,
        manifests: Vec<PackageManifest>,
        /// This many of the targets that follow are its versions.
        version_count: usize,
    },
}

impl CheckTarget {
    pub(super) fn is_image(&self) -> bool {
        matches!(self.kind, Ok(TargetKind::Image(_)))
    }

    pub(super) fn directory(&self) -> Option<&Path> {
        match self.kind.as_ref().ok()? {
            TargetKind::Image(_) => None,
            // Its findings name the file by its whole path.
            TargetKind::Template(_) => Some(Path::new("")),
            TargetKind::Bundle(bundle) => Some(&bundle.path),
            TargetKind::Catalog(directory) | TargetKind::Package { directory, .. } => {
                Some(directory)
            }
        }
    }
}

pub(super) fn find(session: &Session, locations: &[String], recursive: bool) -> Vec<CheckTarget> {
    if recursive {
        below(session, locations)
    } else {
        at(session, locations)
    }
}

/// The target at each location, in their order. A package is followed by its versions.
fn at(session: &Session, locations: &[String]) -> Vec<CheckTarget> {
    let mut targets = Vec::new();
    for location in locations {
        if is_template(location) {
            targets.push(template_target(location.into()));
            continue;
        }
        match session.source(location) {
            Ok(Address::Directory(directory)) => {
                let kind = input::classify_directory(&directory, session.limits);
                add_directory(&directory, kind, &mut targets);
            }
            other => targets.push(image_target(location, other)),
        }
    }
    targets
}

/// Likewise, with every target below each directory, in the order of the paths.
fn below(session: &Session, locations: &[String]) -> Vec<CheckTarget> {
    let mut targets = Vec::new();
    for location in locations {
        if is_template(location) {
            targets.push(template_target(location.into()));
            continue;
        }
        match session.source(location) {
            Ok(Address::Directory(root)) => add_tree(session, &root, &mut targets),
            other => targets.push(image_target(location, other)),
        }
    }
    targets
}

/// A file that cannot be read gets its error as any other location does.
fn is_template(location: &str) -> bool {
    matches!(input::is_template(Path::new(location)), Ok(true))
}

fn template_target(path: PathBuf) -> CheckTarget {
    CheckTarget {
        name: path.display().to_string(),
        kind: Ok(TargetKind::Template(path)),
    }
}

fn image_target(location: &str, address: Result<Address>) -> CheckTarget {
    CheckTarget {
        name: location.to_owned(),
        kind: address.map(TargetKind::Image),
    }
}

fn add_tree(session: &Session, root: &Path, targets: &mut Vec<CheckTarget>) {
    let discoveries = input::search(root, session.limits, &session.observer);
    if discoveries.is_empty() {
        let message = format!("there is no bundle under {}", root.display());
        let error = Error::new(ErrorKind::NotFound, message)
            .with_help("a bundle is a directory with manifests/ and metadata/");
        add_directory(root, Err(error), targets);
    }

    for discovery in discoveries {
        add_directory(&discovery.directory, discovery.kind, targets);
    }
}

fn add_directory(directory: &Path, kind: Result<DirectoryKind>, targets: &mut Vec<CheckTarget>) {
    let mut versions = Vec::new();
    let bundle_in = |form| Ok(TargetKind::Bundle(BundleDirectory::new(directory, form)));

    let kind = match kind {
        // Any other directory is judged as a bundle, and the findings say what it lacks.
        Ok(DirectoryKind::Bundle | DirectoryKind::Other) => bundle_in(BundleForm::Standard),
        Ok(DirectoryKind::FlatVersion) => bundle_in(BundleForm::Flat),
        Ok(DirectoryKind::Catalog) => Ok(TargetKind::Catalog(directory.to_owned())),
        Ok(DirectoryKind::Templates(paths)) => {
            return targets.extend(paths.into_iter().map(template_target));
        }
        Ok(DirectoryKind::Package(package)) => {
            versions = package.versions;
            Ok(TargetKind::Package {
                directory: directory.to_owned(),
                manifests: package.manifests,
                version_count: versions.len(),
            })
        }
        Err(error) => Err(error),
    };

    targets.push(CheckTarget {
        name: directory.display().to_string(),
        kind,
    });
    for version in versions {
        targets.push(CheckTarget {
            name: version.path.display().to_string(),
            kind: Ok(TargetKind::Bundle(version)),
        });
    }
}

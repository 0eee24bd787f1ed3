//! Finds the bundles, packages and catalogs below a directory.
//!
//! A bundle or a package is known by its own directory. A catalog is not: its files may lie at any
//! depth. So a directory is judged after those below it, and may then take their place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::catalog_files::{CatalogSigns, catalog_signs};
use super::directory::{DirectoryKind, bundle_or_package, classify_directory};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::observer::Observer;
use crate::disk;

/// A directory that holds something, or that could not be read.
pub(crate) struct Discovery {
    pub(crate) directory: PathBuf,
    pub(crate) kind: Result<DirectoryKind>,
}

/// A directory with a catalog's files directly in it.
struct CatalogPart {
    directory: PathBuf,
    signs: CatalogSigns,
}

struct TreeSearch<'a> {
    limits: Limits,
    observer: &'a Observer,
    found: Vec<Discovery>,
}

/// In the order of the paths. Hidden directories are skipped, and no link is followed.
pub(crate) fn search(root: &Path, limits: Limits, observer: &Observer) -> Vec<Discovery> {
    let mut search = TreeSearch {
        limits,
        observer,
        found: Vec::new(),
    };
    search.visit(root);

    // The user has named the root, so it gets a closer look than the directories below it.
    if search.found.is_empty() {
        match classify_directory(root, limits) {
            Ok(DirectoryKind::Other) => {}
            kind => search.add(root, kind),
        }
    }
    search.found
}

impl TreeSearch<'_> {
    /// Adds all that is in or below a directory. Returns the directory if its own files make it a
    /// catalog, since its parent may then be the true root.
    fn visit(&mut self, directory: &Path) -> Option<CatalogPart> {
        self.try_visit(directory).unwrap_or_else(|error| {
            self.add(directory, Err(error));
            None
        })
    }

    fn try_visit(&mut self, directory: &Path) -> Result<Option<CatalogPart>> {
        if let Some(kind) = bundle_or_package(directory, self.limits)? {
            self.add(directory, Ok(kind));
            return Ok(None);
        }

        let first_below = self.found.len();
        let mut parts = Vec::new();
        for subdirectory in disk::subdirectories(directory)? {
            if let Some(part) = self.visit(&subdirectory) {
                parts.push(part);
            }
        }

        let own_signs = catalog_signs(directory)?;
        let only_catalogs_below = self.found[first_below..]
            .iter()
            .all(|below| matches!(below.kind, Ok(DirectoryKind::Catalog)));
        if !only_catalogs_below {
            if own_signs.is_some() {
                self.warn_of_stray_catalog(directory);
            }
            return Ok(None);
        }

        if own_signs.is_some() || are_one_catalog(&parts, directory)? {
            self.found.truncate(first_below);
            self.add(directory, Ok(DirectoryKind::Catalog));
        }
        Ok(own_signs.map(|signs| CatalogPart {
            directory: directory.to_owned(),
            signs,
        }))
    }

    fn add(&mut self, directory: &Path, kind: Result<DirectoryKind>) {
        self.found.push(Discovery {
            directory: directory.to_owned(),
            kind,
        });
    }

    /// A catalog is all that is in its directory, so it cannot share one with bundles.
    fn warn_of_stray_catalog(&self, directory: &Path) {
        self.observer.warn(&format!(
            "the catalog files in {} are passed over, since it holds more than a catalog; \
             give them a directory of their own",
            directory.display()
        ));
    }
}

/// Whether `parent` is one catalog with a directory for each package. The other case is a directory
/// of whole catalogs, such as one for each version of OpenShift, or a repository that has one.
fn are_one_catalog(parts: &[CatalogPart], parent: &Path) -> Result<bool> {
    if parts.is_empty() {
        return Ok(false);
    }
    if disk::is_file(&parent.join(".indexignore"))? {
        return Ok(true);
    }

    // A catalog may have a README or a broken package, but a repository is mostly other things.
    let others = disk::visible_entries(parent)?
        .len()
        .saturating_sub(parts.len());
    if others >= parts.len() {
        return Ok(false);
    }

    if parts.iter().any(CatalogPart::is_named_after_package) {
        return Ok(true);
    }
    Ok(parts.len() > 1 && !repeat_a_package(parts))
}

/// Whether two of the parts seem to declare the same package, which one catalog may not.
fn repeat_a_package(parts: &[CatalogPart]) -> bool {
    let mut seen = BTreeSet::new();
    for part in parts.iter().filter(|part| part.signs.declares_package) {
        for package in &part.signs.packages {
            if !seen.insert(package) {
                return true;
            }
        }
    }
    false
}

impl CatalogPart {
    fn is_named_after_package(&self) -> bool {
        let name = self.directory.file_name().unwrap_or_default();
        self.signs
            .packages
            .contains(&name.to_string_lossy().to_lowercase())
    }
}

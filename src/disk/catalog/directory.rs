//! Lists a catalog's files in a directory.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::file::{CatalogFile, FileContent};
use super::ignore_files::without_ignored;
use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::disk;

/// Every file at any depth, in the order of their paths. None is ignored.
pub(crate) fn files_below(root: &Path) -> Result<Vec<CatalogFile>> {
    let found = files(root, &Limits::default())?.into_iter();
    Ok(found
        .map(|(path, content)| CatalogFile { path, content })
        .collect())
}

/// Whether an `.indexignore` lists a file, which need not exist yet. `path` is from the root.
pub(crate) fn would_be_ignored(root: &Path, path: &str) -> Result<bool> {
    let mut all = files(root, &Limits::default())?;
    all.insert(path.to_owned(), FileContent::of_bytes(b"")?);
    Ok(without_ignored(all)?.iter().all(|file| file.path != path))
}

/// Every file at any depth, by its path from the root.
pub(super) fn files(root: &Path, limits: &Limits) -> Result<BTreeMap<String, FileContent>> {
    // The walk would take a file for a directory that holds nothing.
    if disk::is_file(root)? {
        return Err(unlistable(root, &io::ErrorKind::NotADirectory.into()));
    }

    let mut found = BTreeMap::new();
    for entry in WalkDir::new(root).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(|error| walk_error(root, error))?;
        if entry.file_type().is_dir() {
            continue;
        }

        found.insert(relative_path(&entry, root), content_of(entry, root));
        limits.check(Limit::CatalogObjects, found.len() as u64)?;
    }
    Ok(found)
}

fn relative_path(entry: &DirEntry, root: &Path) -> String {
    let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// A link is followed only to a file inside the root.
fn content_of(entry: DirEntry, root: &Path) -> FileContent {
    match disk::is_file(entry.path()) {
        Ok(true) => {}
        Ok(false) => return FileContent::Unreadable("is not a regular file"),
        Err(_) => return FileContent::Unreadable("cannot be looked at"),
    }
    if entry.path_is_symlink() && !disk::is_within(entry.path(), root) {
        return FileContent::Unreadable("is a link that leads out of the catalog");
    }
    FileContent::Disk(entry.into_path())
}

fn walk_error(root: &Path, error: walkdir::Error) -> Error {
    let directory = error.path().unwrap_or(root).to_owned();
    match error.io_error() {
        Some(cause) => unlistable(&directory, cause),
        None => unlistable(&directory, &error.into()),
    }
}

fn unlistable(directory: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("read {}", directory.display()), cause)
}

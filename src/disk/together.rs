//! Changes several of a user's files together: all of them, or none.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::paths::directory_of;
use super::presence::exists;
use super::read::read_bytes;
use super::write::{Access, create_directories, stage, write_error, write_file};
use crate::base::error::Result;

/// What a file is to hold.
pub(crate) struct WantedFile {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

/// A file's new content, on disk beside it.
struct Replacement {
    /// With links followed, so that they stay links.
    place: PathBuf,
    temporary: TempPath,
    /// `None` for a new file.
    old_bytes: Option<Vec<u8>>,
}

/// Writes every file beside its place first, and returns the paths of those that changed.
///
/// A file keeps its permissions, and one that has its content already is not touched.
pub(crate) fn write_together(files: &[WantedFile]) -> Result<Vec<&Path>> {
    let mut changed = Vec::new();
    let mut replacements = Vec::new();
    for file in files {
        if let Some(replacement) = prepare(file)? {
            changed.push(file.path.as_path());
            replacements.push(replacement);
        }
    }

    let mut done = Vec::new();
    for replacement in replacements {
        let place = replacement.place;
        if let Err(failed) = replacement.temporary.persist(&place) {
            undo(done);
            return Err(write_error(&place, &failed.error));
        }
        done.push((place, replacement.old_bytes));
    }
    Ok(changed)
}

/// `None` if there is nothing to change.
fn prepare(file: &WantedFile) -> Result<Option<Replacement>> {
    let failed = |cause| write_error(&file.path, &cause);

    if !exists(&file.path)? {
        create_directories(directory_of(&file.path))?;
        return Ok(Some(Replacement {
            place: file.path.clone(),
            temporary: stage(&file.path, &file.bytes, Access::Usual)?.into_temp_path(),
            old_bytes: None,
        }));
    }

    let old_bytes = read_bytes(&file.path)?;
    if old_bytes == file.bytes {
        return Ok(None);
    }

    let place = file.path.canonicalize().map_err(failed)?;
    let staged = stage(&place, &file.bytes, Access::OwnerOnly)?;
    let permissions = fs::metadata(&place).map_err(failed)?.permissions();
    staged
        .as_file()
        .set_permissions(permissions)
        .map_err(failed)?;

    Ok(Some(Replacement {
        place,
        temporary: staged.into_temp_path(),
        old_bytes: Some(old_bytes),
    }))
}

/// Does what it can. The failure that led here is the one to tell.
fn undo(done: Vec<(PathBuf, Option<Vec<u8>>)>) {
    for (place, old_bytes) in done {
        match old_bytes {
            Some(bytes) => drop(write_file(&place, &bytes, Access::Usual)),
            None => drop(fs::remove_file(&place)),
        }
    }
}

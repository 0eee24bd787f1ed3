//! Asks whether something is at a path. Where the system will not say, that is an error.
//!
//! `Path::exists` and its kin answer "no" then, so clippy.toml forbids them.

use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::base::error::{Error, Result};

/// Follows links, so one that leads nowhere does not exist.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    Ok(target_type(path)?.is_some())
}

pub(crate) fn is_file(path: &Path) -> Result<bool> {
    Ok(target_type(path)?.is_some_and(|found| found.is_file()))
}

pub(crate) fn is_directory(path: &Path) -> Result<bool> {
    Ok(target_type(path)?.is_some_and(|found| found.is_dir()))
}

/// A link is not followed. `None` if nothing is there.
pub(crate) fn own_type(path: &Path) -> Result<Option<FileType>> {
    type_in(fs::symlink_metadata(path), path)
}

fn target_type(path: &Path) -> Result<Option<FileType>> {
    type_in(fs::metadata(path), path)
}

fn type_in(answer: io::Result<fs::Metadata>, path: &Path) -> Result<Option<FileType>> {
    match answer {
        Ok(found) => Ok(Some(found.file_type())),
        Err(cause) if shows_absence(&cause) => Ok(None),
        Err(cause) => Err(Error::io(
            format_args!("look at {}", path.display()),
            &cause,
        )),
    }
}

/// Nothing can lie below a file, or have a name that the system does not allow.
fn shows_absence(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput
    )
}

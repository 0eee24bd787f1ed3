//! Writes files whole or not at all: first to a temporary file, which then takes their place.

use std::fs::{self, DirBuilder, DirEntry};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};

use super::paths::{TEMPORARY_PREFIX, directory_of, is_portable};
use super::read::list;
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// As the user's umask allows.
    Usual,
    OwnerOnly,
}

/// A file that is on disk, but not yet in its place. It is closed, since there may be thousands.
struct StagedFile {
    temporary: TempPath,
    place: PathBuf,
}

/// Writes every file beside its place first, so that a full disk replaces none of them.
pub(crate) fn write(files: &Files, root: &Path) -> Result<()> {
    create_directories(root)?;
    remove_leftovers(root);

    let mut staged = Vec::new();
    for (path, entry) in files.iter() {
        let place = root.join(path);
        if let Some(obstacle) = obstacle(path, entry, &place) {
            return Err(Error::invalid(format!("{} {obstacle}", place.display()))
                .with_help("move it away, or choose another directory"));
        }

        match entry {
            Entry::Directory => {
                create_directories(&place)?;
                remove_leftovers(&place);
            }
            Entry::File(bytes) => {
                let temporary = stage(&place, bytes, Access::Usual)?.into_temp_path();
                staged.push(StagedFile { temporary, place });
            }
            Entry::Unreadable(_) => {}
        }
    }

    for StagedFile { temporary, place } in staged {
        temporary
            .persist(&place)
            .map_err(|failed| write_error(&place, &failed.error))?;
    }
    Ok(())
}

/// Why the entry at `path` cannot be written to `place`, in words that follow that place's name.
fn obstacle(path: &str, entry: &Entry, place: &Path) -> Option<&'static str> {
    if !is_portable(path) {
        return Some("is not a valid name on this system");
    }

    let found = fs::symlink_metadata(place).ok()?;
    match entry {
        Entry::Directory if found.is_symlink() => {
            Some("is a link, and nothing is written through links")
        }
        Entry::Directory if !found.is_dir() => Some("is a file, where a directory belongs"),
        Entry::File(_) if found.is_dir() => Some("is a directory, where a file belongs"),
        _ => None,
    }
}

/// Replaces a file whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let staged = stage(path, bytes, access)?;
    staged
        .persist(path)
        .map_err(|failed| write_error(path, &failed.error))?;
    Ok(())
}

/// The content in a temporary file beside `path`, safely on disk.
pub(crate) fn stage(path: &Path, bytes: &[u8], access: Access) -> Result<NamedTempFile> {
    let mut temporary = temporary_beside(path, access)?;

    let file = temporary.as_file_mut();
    file.write_all(bytes)
        .and_then(|()| file.sync_data())
        .map_err(|cause| write_error(path, &cause))?;
    Ok(temporary)
}

/// A file on the same file system as `path`, so that renaming it there is atomic.
pub(crate) fn temporary_beside(path: &Path, access: Access) -> Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);

    #[cfg(unix)]
    builder.permissions(fs::Permissions::from_mode(match access {
        Access::Usual => 0o666,
        Access::OwnerOnly => 0o600,
    }));
    #[cfg(not(unix))]
    let _ = access;

    builder
        .tempfile_in(directory_of(path))
        .map_err(|cause| write_error(path, &cause))
}

/// Removes the temporary files of processes that were killed. One that stays is only clutter, so
/// this cannot fail.
pub(crate) fn remove_leftovers(directory: &Path) {
    for entry in list(directory).unwrap_or_default() {
        let is_temporary = entry
            .file_name()
            .to_string_lossy()
            .starts_with(TEMPORARY_PREFIX);
        if is_temporary && is_abandoned(&entry) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether a file was last written too long ago to belong to a running process.
fn is_abandoned(entry: &DirEntry) -> bool {
    const LONG_AGO: Duration = Duration::from_secs(600);

    let Ok(modified) = entry.metadata().and_then(|found| found.modified()) else {
        return false;
    };
    modified.elapsed().is_ok_and(|age| age > LONG_AGO)
}

pub(crate) fn create_directories(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| create_error(path, &cause))
}

/// Directories that are made here can be entered only by their owner.
pub(crate) fn create_private_directories(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    builder.mode(0o700);

    builder
        .create(path)
        .map_err(|cause| create_error(path, &cause))
}

pub(crate) fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

fn create_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("create {}", path.display()), cause)
}

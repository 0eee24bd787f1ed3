//! Writes files whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{TEMPORARY_PREFIX, is_portable, list};
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};

/// Writes every file beside its place first, so that a full disk replaces none of them.
pub(crate) fn write(files: &Files, root: &Path) -> Result<()> {
    create_directories(root)?;
    remove_leftovers(root);
    let mut staged = Vec::new();
    for (path, entry) in files.iter() {
        let full = root.join(path);
        let obstacle = match (entry, fs::symlink_metadata(&full)) {
            _ if !is_portable(path) => Some("is not a valid name on this system"),
            (Entry::Directory, Ok(found)) if found.is_symlink() => {
                Some("is a link, and nothing is written through links")
            }
            (Entry::Directory, Ok(found)) if !found.is_dir() => {
                Some("is a file, where a directory belongs")
            }
            (Entry::File(_), Ok(found)) if found.is_dir() => {
                Some("is a directory, where a file belongs")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(Error::invalid(format!("{} {obstacle}", full.display()))
                .with_help("move it away, or choose another directory"));
        }
        match entry {
            Entry::Directory => {
                create_directories(&full)?;
                remove_leftovers(&full);
            }
            Entry::File(bytes) => {
                staged.push((stage(&full, bytes, Access::Usual)?.into_temp_path(), full))
            }
            Entry::Unreadable(_) => {}
        }
    }
    staged.into_iter().try_for_each(|(temporary, full)| {
        temporary
            .persist(&full)
            .map_err(|failed| write_error(&full, &failed.error))
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// As the user's umask allows.
    Usual,
    OwnerOnly,
}

/// Replaces a file whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    stage(path, bytes, access)?
        .persist(path)
        .map(drop)
        .map_err(|failed| write_error(path, &failed.error))
}

/// Replaces a file that exists, whole or not at all. Its permissions stay, and so does a link that leads to it.
pub(crate) fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let failed = |cause: io::Error| write_error(path, &cause);
    let real = path.canonicalize().map_err(failed)?;
    let staged = stage(&real, bytes, Access::OwnerOnly)?;
    fs::metadata(&real)
        .and_then(|found| staged.as_file().set_permissions(found.permissions()))
        .map_err(failed)?;
    staged
        .persist(&real)
        .map(drop)
        .map_err(|refused| failed(refused.error))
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
    let directory = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(
        if access == Access::Usual {
            0o666
        } else {
            0o600
        },
    ));
    #[cfg(not(unix))]
    let _ = access;
    builder
        .tempfile_in(directory)
        .map_err(|cause| write_error(path, &cause))
}

/// Removes the temporary files of processes that were killed long enough ago not to be confused with running ones.
pub(crate) fn remove_leftovers(directory: &Path) {
    const LONG_AGO: std::time::Duration = std::time::Duration::from_secs(600);
    for entry in list(directory).unwrap_or_default() {
        let is_old = || {
            entry
                .metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONG_AGO))
        };
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(TEMPORARY_PREFIX)
            && is_old()
        {
            // One that stays is only clutter.
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub(crate) fn create_directories(path: &Path) -> Result<()> {
    fs::create_dir_all(path)
        .map_err(|cause| Error::io(format_args!("create {}", path.display()), &cause))
}

/// Directories that are made here can be entered only by their owner.
pub(crate) fn create_private_directories(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .map_err(|cause| Error::io(format_args!("create {}", path.display()), &cause))
}

pub(crate) fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

//! Directories to `Files` and back. No link is followed out of the root, in either direction.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tempfile::NamedTempFile;

use crate::bundle::{Bundle, MANIFESTS, METADATA, Metadata};
use crate::error::{Error, Result, describe_io};
use crate::files::{self, Entry, Files};
use crate::limits::Limits;

/// Temporary files start with this, so that those left by a killed process can be told and removed.
pub(crate) const TEMPORARY_PREFIX: &str = ".olm-bundle-";

impl Bundle {
    /// Loads the bundle whose `manifests/` and `metadata/` are in `directory`.
    ///
    /// Fails if the directory cannot be read or is beyond a limit, but not because the bundle is invalid.
    ///
    /// ```
    /// let bundle = olm_bundle::Bundle::from_dir("fixtures/widget")?;
    /// assert_eq!((bundle.package(), bundle.version()), (Some("widget-operator"), Some("1.2.0")));
    /// # Ok::<(), olm_bundle::Error>(())
    /// ```
    pub fn from_dir(directory: impl AsRef<Path>) -> Result<Self> {
        Self::parse(read_bundle(directory.as_ref(), Limits::default())?, None)
    }

    /// Writes the bundle's files into `directory`, which is created if need be.
    ///
    /// Each file is replaced whole or not at all. Other files there are kept.
    pub fn write_to(&self, directory: impl AsRef<Path>) -> Result<()> {
        write(self.files(), directory.as_ref())
    }
}

/// Reads the parts of a directory that make up a bundle, and nothing else: it may be a whole repository.
pub(crate) fn read_bundle(directory: &Path, limits: Limits) -> Result<Files> {
    let mut reader = Reader::new(directory, limits)?;
    reader.tree(METADATA)?;
    let mut metadata = Metadata::read(&reader.files)?;
    if metadata.loaded_annotations().is_none() {
        // Misplaced annotations, or a CSV in the root, explain what is wrong.
        reader.level("", |name| [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending)))?;
        metadata = Metadata::read(&reader.files)?;
    }
    for path in [MANIFESTS.to_owned(), metadata.manifests_directory(), metadata.scorecard_directory()] {
        if path.is_empty() { reader.level("", |_| true)? } else { reader.tree(&path)? }
    }
    Ok(reader.files)
}

/// Reads the entries directly in a directory.
pub(crate) fn read_flat(directory: &Path, limits: Limits) -> Result<Files> {
    let mut reader = Reader::new(directory, limits)?;
    reader.level("", |_| true)?;
    Ok(reader.files)
}

/// Reads one file or tree of a directory; `""` is all of it.
pub(crate) fn read_part(directory: &Path, path: &str, limits: Limits) -> Result<Files> {
    let mut reader = Reader::new(directory, limits)?;
    reader.tree(path)?;
    Ok(reader.files)
}

/// The names in a directory, sorted.
pub(crate) fn list(directory: &Path) -> Result<Vec<fs::DirEntry>> {
    let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| Error::io(format_args!("read {}", directory.display()), &cause))?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    Ok(entries)
}

struct Reader<'a> {
    root: &'a Path,
    files: Files,
}

impl<'a> Reader<'a> {
    fn new(root: &'a Path, limits: Limits) -> Result<Self> {
        match fs::metadata(root) {
            Ok(found) if found.is_dir() => Ok(Self { root, files: Files::new(limits) }),
            Ok(_) => Err(Error::invalid(format!("{} is not a directory", root.display()))
                .with_help("name the directory that holds manifests/ and metadata/")),
            Err(cause) => Err(Error::io(format_args!("read {}", root.display()), &cause)),
        }
    }

    /// Adds `path` and all below it, if it exists and no link leads to it.
    fn tree(&mut self, path: &str) -> Result<()> {
        let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_directory = |path: &str| fs::symlink_metadata(self.root.join(path)).is_ok_and(|found| found.is_dir());
        if files::clean(path).as_deref() != Some(path) || !is_portable(path) || !parents.all(is_directory) {
            return Ok(());
        }
        if !path.is_empty() {
            let Ok(found) = fs::symlink_metadata(self.root.join(path)) else { return Ok(()) };
            self.add(path, found.file_type())?;
        }
        let mut pending = Vec::from_iter(self.files.is_directory(path).then(|| path.to_owned()));
        while let Some(directory) = pending.pop() {
            self.level(&directory, |_| true)?;
            let below = self.files.children(&directory).filter(|(_, entry)| **entry == Entry::Directory);
            pending.extend(below.map(|(path, _)| path.to_owned()));
        }
        Ok(())
    }

    fn level(&mut self, directory: &str, wanted: fn(&str) -> bool) -> Result<()> {
        for entry in list(&self.root.join(directory))? {
            let name = entry.file_name();
            let path = files::join(directory, &name.to_string_lossy());
            match (name.to_str(), entry.file_type()) {
                (Some(name), _) if !wanted(name) || name.starts_with(TEMPORARY_PREFIX) => {}
                (Some(_), Ok(file_type)) => self.add(&path, file_type)?,
                (Some(_), Err(cause)) => self.files.insert(&path, unreadable(&cause))?,
                (None, _) => self.files.insert(&path, Entry::Unreadable("has a name that is not UTF-8".into()))?,
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &str, file_type: fs::FileType) -> Result<()> {
        if self.files.get(path).is_some() {
            return Ok(());
        }
        let full = self.root.join(path);
        let entry = if file_type.is_dir() {
            Ok(Entry::Directory)
        } else if file_type.is_file() {
            self.content(&full)
        } else if file_type.is_symlink() {
            self.link_target(&full).map_or_else(|why| Ok(Entry::Unreadable(why.into())), |target| self.content(&target))
        } else {
            Ok(Entry::Unreadable("is not a regular file".into()))
        };
        entry.and_then(|entry| self.files.insert(path, entry)).map_err(|error| error.about(full.display()))
    }

    fn link_target(&self, link: &Path) -> Result<PathBuf, &'static str> {
        let target = fs::canonicalize(link).map_err(|_| "is a link to nothing")?;
        if !fs::canonicalize(self.root).is_ok_and(|root| target.starts_with(root)) {
            Err("is a link that leads out of the bundle")
        } else if target.is_file() {
            Ok(target)
        } else {
            Err("is a link to something other than a file")
        }
    }

    fn content(&self, path: &Path) -> Result<Entry> {
        let (file, size) = match fs::File::open(path).and_then(|file| file.metadata().map(|found| (file, found.len())))
        {
            Ok(opened) => opened,
            Err(cause) => return Ok(unreadable(&cause)),
        };
        self.files.check_room_for(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        Ok(file
            .take(size)
            .read_to_end(&mut bytes)
            .map_or_else(|cause| unreadable(&cause), |_| Entry::File(Bytes::from(bytes))))
    }
}

fn unreadable(cause: &io::Error) -> Entry {
    Entry::Unreadable(format!("cannot be read ({})", describe_io(cause)))
}

/// On Windows, a `\` or a drive letter in one part of a path would lead elsewhere.
fn is_portable(path: &str) -> bool {
    !cfg!(windows) || !path.contains(['\\', ':'])
}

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
            (Entry::Directory, Ok(found)) if !found.is_dir() => Some("is a file, where a directory belongs"),
            (Entry::File(_), Ok(found)) if found.is_dir() => Some("is a directory, where a file belongs"),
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
            Entry::File(bytes) => staged.push((stage(&full, bytes, Access::Usual)?.into_temp_path(), full)),
            Entry::Unreadable(_) => {}
        }
    }
    staged
        .into_iter()
        .try_for_each(|(temporary, full)| temporary.persist(&full).map_err(|failed| write_error(&full, &failed.error)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// As the user's umask allows.
    Usual,
    OwnerOnly,
}

/// Replaces a file whole or not at all.
pub(crate) fn write_file(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    stage(path, bytes, access)?.persist(path).map(drop).map_err(|failed| write_error(path, &failed.error))
}

fn stage(path: &Path, bytes: &[u8], access: Access) -> Result<NamedTempFile> {
    let mut temporary = temporary_beside(path, access)?;
    let file = temporary.as_file_mut();
    file.write_all(bytes).and_then(|()| file.sync_data()).map_err(|cause| write_error(path, &cause))?;
    Ok(temporary)
}

/// A file on the same file system as `path`, so that renaming it there is atomic.
pub(crate) fn temporary_beside(path: &Path, access: Access) -> Result<NamedTempFile> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if access == Access::Usual {
        0o666
    } else {
        0o600
    }));
    #[cfg(not(unix))]
    let _ = access;
    builder.tempfile_in(directory).map_err(|cause| write_error(path, &cause))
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
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) && is_old() {
            // One that stays is only clutter.
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub(crate) fn create_directories(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| Error::io(format_args!("create {}", path.display()), &cause))
}

pub(crate) fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

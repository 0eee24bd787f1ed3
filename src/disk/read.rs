//! Reads directories and text files.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::{TEMPORARY_PREFIX, is_portable};
use crate::base::error::{Error, Result, describe_io};
use crate::base::files::{self, Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::BYTE_ORDER_MARK;
use crate::olm::bundle::{MANIFESTS, METADATA, Metadata};

/// Reads the parts of a directory that make up a bundle, and nothing else: it may be a whole repository.
pub(crate) fn read_bundle(directory: &Path, limits: Limits) -> Result<Files> {
    let mut reader = Reader::new(directory, limits)?;
    reader.tree(METADATA)?;
    let mut metadata = Metadata::read(&reader.files)?;
    if metadata.loaded_annotations().is_none() {
        // Misplaced annotations, or a CSV in the root, explain what is wrong.
        reader.level("", super::has_yaml_ending)?;
        metadata = Metadata::read(&reader.files)?;
    }
    for path in [
        MANIFESTS.to_owned(),
        metadata.manifests_directory(),
        metadata.scorecard_directory(),
    ] {
        if path.is_empty() {
            reader.level("", |_| true)?
        } else {
            reader.tree(&path)?
        }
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

/// A text file that a user wrote, without any byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode_text(&read_bytes(path)?).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8 text", path.display()))
            .with_help("save it as UTF-8, not as UTF-16 or in a code page")
    })
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::io(format_args!("read {}", path.display()), &cause))
}

pub(crate) fn decode_text(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
        .ok()
        .filter(|text| !text.contains('\0'))
        .map(str::to_owned)
}

/// The names in a directory, sorted.
pub(crate) fn list(directory: &Path) -> Result<Vec<fs::DirEntry>> {
    let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries =
        entries.map_err(|cause| Error::io(format_args!("read {}", directory.display()), &cause))?;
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
            Ok(found) if found.is_dir() => Ok(Self {
                root,
                files: Files::new(limits),
            }),
            Ok(_) => Err(
                Error::invalid(format!("{} is not a directory", root.display()))
                    .with_help("name the directory that holds manifests/ and metadata/"),
            ),
            Err(cause) => Err(Error::io(format_args!("read {}", root.display()), &cause)),
        }
    }

    /// Adds `path` and all below it, if it exists and no link leads to it.
    fn tree(&mut self, path: &str) -> Result<()> {
        let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_directory = |path: &str| {
            fs::symlink_metadata(self.root.join(path)).is_ok_and(|found| found.is_dir())
        };
        if files::clean(path).as_deref() != Some(path) || !is_portable(path) {
            return Ok(());
        }
        if let Some(link) = parents.find(|parent| !is_directory(parent)) {
            let Ok(found) = fs::symlink_metadata(self.root.join(link)) else {
                return Ok(());
            };
            return if self.root.join(path).exists() {
                self.add(link, found.file_type())
            } else {
                Ok(())
            };
        }
        if !path.is_empty() {
            let Ok(found) = fs::symlink_metadata(self.root.join(path)) else {
                return Ok(());
            };
            self.add(path, found.file_type())?;
        }
        let mut pending = Vec::from_iter(self.files.is_directory(path).then(|| path.to_owned()));
        while let Some(directory) = pending.pop() {
            self.level(&directory, |_| true)?;
            let below = self
                .files
                .children(&directory)
                .filter(|(_, entry)| **entry == Entry::Directory);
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
                (None, _) => self.files.insert(
                    &path,
                    Entry::Unreadable("has a name that is not UTF-8".into()),
                )?,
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
            self.link_target(&full).map_or_else(
                |why| Ok(Entry::Unreadable(why.into())),
                |target| self.content(&target),
            )
        } else {
            Ok(Entry::Unreadable("is not a regular file".into()))
        };
        entry
            .and_then(|entry| self.files.insert(path, entry))
            .map_err(|error| error.about(full.display()))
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
        let (file, size) = match fs::File::open(path)
            .and_then(|file| file.metadata().map(|found| (file, found.len())))
        {
            Ok(opened) => opened,
            Err(cause) => return Ok(unreadable(&cause)),
        };
        self.files.check_room_for(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        Ok(file.take(size).read_to_end(&mut bytes).map_or_else(
            |cause| unreadable(&cause),
            |_| Entry::File(Bytes::from(bytes)),
        ))
    }
}

fn unreadable(cause: &io::Error) -> Entry {
    Entry::Unreadable(format!("cannot be read ({})", describe_io(cause)))
}

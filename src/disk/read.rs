//! Reads directories and text files.

use std::fs::{self, DirEntry, File, FileType};
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;

use super::paths::{TEMPORARY_PREFIX, has_yaml_ending, is_portable};
use super::presence::{exists, is_file, own_type};
use crate::base::error::{Error, Result, describe_io};
use crate::base::files::{self, Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::BYTE_ORDER_MARK;
use crate::olm::bundle::{MANIFESTS, METADATA, Metadata};

/// The path of the root, among `Files`.
const ROOT: &str = "";

/// Reads the parts of a directory that make up a bundle, and nothing else: it may be a whole
/// repository.
pub(crate) fn read_bundle(directory: &Path, limits: Limits) -> Result<Files> {
    let mut reader = DirectoryReader::new(directory, limits)?;

    reader.add_tree(METADATA)?;
    let mut metadata = Metadata::read(&reader.files)?;
    if metadata.loaded_annotations().is_none() {
        // Misplaced annotations, or a CSV in the root, explain what is wrong.
        reader.add_children_named(ROOT, has_yaml_ending)?;
        metadata = Metadata::read(&reader.files)?;
    }

    for path in [
        MANIFESTS,
        &metadata.manifests_directory(),
        &metadata.scorecard_directory(),
    ] {
        if path == ROOT {
            reader.add_children(ROOT)?;
        } else {
            reader.add_tree(path)?;
        }
    }
    Ok(reader.files)
}

/// Reads the entries directly in a directory.
pub(crate) fn read_flat(directory: &Path, limits: Limits) -> Result<Files> {
    let mut reader = DirectoryReader::new(directory, limits)?;
    reader.add_children(ROOT)?;
    Ok(reader.files)
}

/// Reads one file or tree of a directory; `""` is all of it.
pub(crate) fn read_part(directory: &Path, path: &str, limits: Limits) -> Result<Files> {
    let mut reader = DirectoryReader::new(directory, limits)?;
    reader.add_tree(path)?;
    Ok(reader.files)
}

/// A text file that a user wrote, without any byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    read_text_and_mark(path).map(|(_, text)| text)
}

/// A file's byte-order mark, which is empty if it has none, and the text after it.
pub(crate) fn read_text_and_mark(path: &Path) -> Result<(&'static [u8], String)> {
    let bytes = read_bytes(path)?;
    let text = decode_text(&bytes).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8 text", path.display()))
            .with_help("save it as UTF-8, not as UTF-16 or in a code page")
    })?;
    Ok((&BYTE_ORDER_MARK[..bytes.len() - text.len()], text))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| read_error(path, &cause))
}

/// The text without any byte-order mark. `None` if it is not UTF-8.
pub(crate) fn decode_text(bytes: &[u8]) -> Option<String> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let text = str::from_utf8(bytes).ok()?;

    // ASCII in UTF-16 is valid UTF-8, with a NUL beside each letter.
    if text.contains('\0') {
        return None;
    }
    Some(text.to_owned())
}

/// The entries of a directory, sorted by name.
pub(crate) fn list(directory: &Path) -> Result<Vec<DirEntry>> {
    let mut entries: Vec<DirEntry> = fs::read_dir(directory)
        .and_then(Iterator::collect)
        .map_err(|cause| read_error(directory, &cause))?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

/// Gathers parts of one directory. What cannot be read there becomes an entry that says why.
struct DirectoryReader<'a> {
    root: &'a Path,
    files: Files,
}

impl<'a> DirectoryReader<'a> {
    fn new(root: &'a Path, limits: Limits) -> Result<Self> {
        let found = fs::metadata(root).map_err(|cause| read_error(root, &cause))?;
        if !found.is_dir() {
            return Err(
                Error::invalid(format!("{} is not a directory", root.display()))
                    .with_help("name the directory that holds manifests/ and metadata/"),
            );
        }

        Ok(Self {
            root,
            files: Files::new(limits),
        })
    }

    /// Adds `path` and all below it, if it exists and no link leads to it.
    fn add_tree(&mut self, path: &str) -> Result<()> {
        let is_plain = files::clean(path).as_deref() == Some(path) && is_portable(path);
        if !is_plain {
            return Ok(());
        }

        if let Some(link) = self.first_parent_that_is_no_directory(path)? {
            // The link's own entry says why the path cannot be read.
            if !matches!(exists(&self.root.join(path)), Ok(false)) {
                self.add_if_present(link)?;
            }
            return Ok(());
        }

        if path != ROOT {
            self.add_if_present(path)?;
        }
        if self.files.is_directory(path) {
            self.add_descendants(path)?;
        }
        Ok(())
    }

    fn first_parent_that_is_no_directory<'p>(&self, path: &'p str) -> Result<Option<&'p str>> {
        for (end, _) in path.match_indices('/') {
            let parent = &path[..end];
            let file_type = own_type(&self.root.join(parent))?;
            if !file_type.is_some_and(|kind| kind.is_dir()) {
                return Ok(Some(parent));
            }
        }
        Ok(None)
    }

    fn add_if_present(&mut self, path: &str) -> Result<()> {
        match own_type(&self.root.join(path))? {
            Some(file_type) => self.add(path, file_type),
            None => Ok(()),
        }
    }

    fn add_descendants(&mut self, top: &str) -> Result<()> {
        let mut pending = vec![top.to_owned()];
        while let Some(directory) = pending.pop() {
            self.add_children(&directory)?;

            for (path, entry) in self.files.children(&directory) {
                if *entry == Entry::Directory {
                    pending.push(path.to_owned());
                }
            }
        }
        Ok(())
    }

    fn add_children(&mut self, directory: &str) -> Result<()> {
        self.add_children_named(directory, |_| true)
    }

    fn add_children_named(&mut self, directory: &str, is_wanted: fn(&str) -> bool) -> Result<()> {
        for entry in list(&self.root.join(directory))? {
            let name = entry.file_name();
            let path = files::join(directory, &name.to_string_lossy());

            let Some(name) = name.to_str() else {
                self.files
                    .insert(&path, unreadable("has a name that is not UTF-8"))?;
                continue;
            };
            if !is_wanted(name) || name.starts_with(TEMPORARY_PREFIX) {
                continue;
            }

            match entry.file_type() {
                Ok(file_type) => self.add(&path, file_type)?,
                Err(cause) => self.files.insert(&path, failed_to_read(&cause))?,
            }
        }
        Ok(())
    }

    /// Adds one entry, unless it has been added.
    fn add(&mut self, path: &str, file_type: FileType) -> Result<()> {
        if self.files.get(path).is_some() {
            return Ok(());
        }

        let on_disk = self.root.join(path);
        self.read_entry(&on_disk, file_type)
            .and_then(|entry| self.files.insert(path, entry))
            .map_err(|error| error.about(on_disk.display()))
    }

    /// Fails only for a file that is beyond a limit.
    fn read_entry(&self, path: &Path, file_type: FileType) -> Result<Entry> {
        if file_type.is_dir() {
            Ok(Entry::Directory)
        } else if file_type.is_file() {
            self.read_file(path)
        } else if file_type.is_symlink() {
            self.read_link(path)
        } else {
            Ok(unreadable("is not a regular file"))
        }
    }

    /// A link is followed only to a file inside the root.
    fn read_link(&self, link: &Path) -> Result<Entry> {
        let target = match fs::canonicalize(link) {
            Ok(target) => target,
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(failed_to_read(&cause));
            }
            Err(_) => return Ok(unreadable("is a link to nothing")),
        };

        let is_inside = fs::canonicalize(self.root).is_ok_and(|root| target.starts_with(root));
        if !is_inside {
            return Ok(unreadable("is a link that leads out of the bundle"));
        }
        if !is_file(&target)? {
            return Ok(unreadable("is a link to something other than a file"));
        }
        self.read_file(&target)
    }

    fn read_file(&self, path: &Path) -> Result<Entry> {
        let file = match File::open(path) {
            Ok(file) => file,
            Err(cause) => return Ok(failed_to_read(&cause)),
        };
        let size = match file.metadata() {
            Ok(found) => found.len(),
            Err(cause) => return Ok(failed_to_read(&cause)),
        };
        self.files.check_room_for(size)?;

        let mut bytes = Vec::with_capacity(size as usize);
        match file.take(size).read_to_end(&mut bytes) {
            Ok(_) => Ok(Entry::File(Bytes::from(bytes))),
            Err(cause) => Ok(failed_to_read(&cause)),
        }
    }
}

fn unreadable(why: &str) -> Entry {
    Entry::Unreadable(why.to_owned())
}

fn failed_to_read(cause: &io::Error) -> Entry {
    Entry::Unreadable(format!("cannot be read ({})", describe_io(cause)))
}

fn read_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("read {}", path.display()), cause)
}

//! Tells the files of a catalog from others, by looking for words and without parsing them.
//!
//! A file that cannot be read may be a catalog's, so no answer is "no" while there is one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;
use walkdir::{DirEntry, WalkDir};

use crate::base::error::{Error, Result};
use crate::disk;
use crate::olm::bundle::MANIFESTS;

/// What the catalog files directly in one directory speak of.
#[derive(Default)]
pub(super) struct CatalogSigns {
    /// The packages that their objects belong to, in lower case. There may be more.
    pub(super) packages: BTreeSet<String>,
    /// Whether one of the objects is a package's own, of the schema `olm.package`.
    pub(super) declares_package: bool,
}

/// Whether one of the first files below a directory has an object of a catalog, and no bundle comes
/// before it. This is for a directory that the user has named, so it looks closely.
pub(super) fn holds_catalog(root: &Path) -> Result<bool> {
    const MOST_FILES: usize = 200;
    // With sorted keys, `schema` follows the icon or the manifests.
    const BYTES_AT_EACH_END: u64 = 8 << 20;

    if disk::is_directory(&root.join(MANIFESTS))? {
        return Ok(false);
    }

    let walk = WalkDir::new(root)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()))
        .into_iter()
        .filter_entry(|entry| !is_hidden_directory(entry));

    let mut files_read = 0;
    let mut unread = None;
    for entry in walk {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) => {
                let path = cause.path().unwrap_or(root).to_owned();
                unread = unread.or(Some(cannot_read(&path, &cause.into())));
                continue;
            }
        };

        let path = entry.path();
        if entry.file_type().is_dir() && disk::looks_like_bundle(path)? {
            return Ok(false);
        }
        if !disk::is_file(path)? {
            continue;
        }

        match FileSample::of(path, BYTES_AT_EACH_END) {
            Ok(sample) if sample.has_catalog_object() => return Ok(true),
            Ok(_) => {}
            Err(cause) => unread = unread.or(Some(cannot_read(path, &cause))),
        }
        files_read += 1;
        if files_read == MOST_FILES {
            break;
        }
    }

    match unread {
        Some(error) => Err(error),
        None => Ok(false),
    }
}

/// `None` if no YAML or JSON file directly in the directory is a catalog's. This is for a search
/// through a whole repository, so it only glances at each.
pub(super) fn catalog_signs(directory: &Path) -> Result<Option<CatalogSigns>> {
    // `schema` is the first key of the first object or, if keys are sorted, the last of the last.
    const BYTES_AT_EACH_END: u64 = 32 << 10;

    let mut found: Option<CatalogSigns> = None;
    let mut unread = None;
    for entry in disk::list(directory)? {
        let path = entry.path();
        let is_candidate = disk::is_visible_yaml(&entry.file_name().to_string_lossy())
            && disk::own_type(&path)?.is_some_and(|kind| kind.is_file());
        if !is_candidate {
            continue;
        }

        match FileSample::of(&path, BYTES_AT_EACH_END) {
            Ok(sample) if sample.has_catalog_object() && !sample.is_template() => {
                let signs = found.get_or_insert_default();
                signs.packages.extend(sample.packages());
                signs.declares_package |= sample.declares_package();
            }
            Ok(_) => {}
            Err(cause) => unread = unread.or(Some(cannot_read(&path, &cause))),
        }
    }

    // In a catalog, its reader reports the file.
    match unread {
        Some(error) if found.is_none() => Err(error),
        _ => Ok(found),
    }
}

/// Whether a file says that it is a catalog's template, even if it does not parse.
pub(crate) fn is_template(path: &Path) -> Result<bool> {
    const BYTES_AT_EACH_END: u64 = 32 << 10;

    if !disk::is_file(path)? {
        return Ok(false);
    }
    let sample =
        FileSample::of(path, BYTES_AT_EACH_END).map_err(|cause| cannot_read(path, &cause))?;
    Ok(sample.is_template())
}

/// The templates directly in a directory. There are none if it holds a catalog too.
pub(super) fn templates_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut templates = Vec::new();
    for entry in disk::list(directory)? {
        let is_candidate = disk::is_visible_yaml(&entry.file_name().to_string_lossy());
        if is_candidate && is_template(&entry.path())? {
            templates.push(entry.path());
        }
    }
    if templates.is_empty() || catalog_signs(directory)?.is_some() {
        return Ok(Vec::new());
    }

    for below in disk::subdirectories(directory)? {
        if holds_catalog(&below)? {
            return Ok(Vec::new());
        }
    }
    Ok(templates)
}

fn cannot_read(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("read {}", path.display()), cause)
}

fn is_hidden_directory(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_dir()
        && entry.file_name().to_string_lossy().starts_with('.')
}

/// The start and the end of a file, in lower case and without spaces and quotes, so that YAML and
/// JSON look alike.
struct FileSample {
    text: Vec<u8>,
}

impl FileSample {
    fn of(path: &Path, bytes_at_each_end: u64) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();

        let mut text = Vec::new();
        file.by_ref()
            .take(bytes_at_each_end)
            .read_to_end(&mut text)?;
        if length > 2 * bytes_at_each_end {
            file.seek(SeekFrom::Start(length - bytes_at_each_end))?;
        }
        file.take(bytes_at_each_end).read_to_end(&mut text)?;

        // Only ASCII without NULs, so that a catalog in UTF-16 or with curly quotes is recognised,
        // and then told why it cannot be read.
        text.retain(|byte| byte.is_ascii() && !b"\0 \t\"'".contains(byte));
        text.make_ascii_lowercase();
        Ok(Self { text })
    }

    fn has_catalog_object(&self) -> bool {
        self.mentions("schema:olm.package")
            || self.mentions("schema:olm.channel")
            || self.mentions("schema:olm.bundle")
    }

    /// A template holds a catalog's objects, but only in part.
    fn is_template(&self) -> bool {
        self.mentions("schema:olm.template") || self.mentions("schema:olm.semver")
    }

    fn declares_package(&self) -> bool {
        // With sorted keys, a large icon comes between these two.
        self.mentions("defaultchannel:") || self.mentions("schema:olm.package")
    }

    /// The value of each key `package`.
    fn packages(&self) -> impl Iterator<Item = String> {
        const KEY: &str = "package:";

        memmem::find_iter(&self.text, KEY).map(|start| {
            self.text[start + KEY.len()..]
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
                .map(|&byte| char::from(byte))
                .collect()
        })
    }

    fn mentions(&self, words: &str) -> bool {
        memmem::find(&self.text, words.as_bytes()).is_some()
    }
}

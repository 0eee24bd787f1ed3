//! One file of a catalog, wherever its bytes are.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::disk::Spool;

/// The name of the files that list what is no part of a catalog.
pub(super) const IGNORE_FILE: &str = ".indexignore";

pub(super) struct CatalogFile {
    /// From the catalog's root, with `/` between its parts.
    pub(super) path: String,
    pub(super) content: FileContent,
}

/// Where a file's bytes are.
#[derive(Clone)]
pub(crate) enum FileContent {
    Disk(PathBuf),
    Spooled {
        spool: Spool,
        range: Range<u64>,
    },
    /// Why it cannot be read, to follow its path in a sentence. That is no error until the file is
    /// read, since it may be ignored.
    Unreadable(&'static str),
}

impl CatalogFile {
    /// A reader of the bytes from `offset` on.
    pub(super) fn open_at(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        match &self.content {
            FileContent::Disk(path) => {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(offset))?;
                Ok(Box::new(file))
            }
            FileContent::Spooled { spool, range } => {
                Ok(Box::new(spool.reader(range.start + offset..range.end)))
            }
            FileContent::Unreadable(why) => Err(io::Error::other(format!("it {why}"))),
        }
    }

    /// As much of this range as the file has.
    pub(super) fn read(&self, range: &Range<u64>) -> Result<Vec<u8>> {
        let reader = self
            .open_at(range.start)
            .map_err(|cause| self.unreadable(&cause))?;

        let mut bytes = Vec::new();
        reader
            .take(range.end - range.start)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.unreadable(&cause))?;
        Ok(bytes)
    }

    pub(super) fn unreadable(&self, cause: &io::Error) -> Error {
        Error::io(format_args!("read {}", self.path), cause)
            .with_help(format!("mend that, or list the file in {IGNORE_FILE}"))
    }
}

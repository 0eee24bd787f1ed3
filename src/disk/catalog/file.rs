//! One file of a catalog, wherever its bytes are.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::disk::Spool;

/// The name of the files that list what is no part of a catalog.
pub(super) const IGNORE_FILE: &str = ".indexignore";

#[derive(Clone)]
pub(crate) struct CatalogFile {
    /// From the catalog's root, with `/` between its parts.
    pub(crate) path: String,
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

impl FileContent {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::Spooled {
            spool: Spool::of(bytes)?,
            range: 0..bytes.len() as u64,
        })
    }
}

impl CatalogFile {
    /// A reader of the whole file, and the number of its bytes.
    pub(crate) fn open(&self) -> Result<(Box<dyn Read>, u64)> {
        let size = match &self.content {
            FileContent::Disk(path) => path.metadata().map(|found| found.len()),
            FileContent::Spooled { range, .. } => Ok(range.end - range.start),
            FileContent::Unreadable(_) => Ok(0),
        };
        let opened = self.open_at(0).and_then(|reader| Ok((reader, size?)));
        opened.map_err(|cause| self.unreadable(&cause))
    }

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
    pub(crate) fn read(&self, range: &Range<u64>) -> Result<Vec<u8>> {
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
            .with_help(format!("fix that, or list the file in {IGNORE_FILE}"))
    }
}

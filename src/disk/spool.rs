//! Bytes that may be too many for memory. A few megabytes stay there, and more go to a file that
//! has no name.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::sync::lock;

const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

/// Clones share the bytes. Writing appends.
#[derive(Clone)]
pub(crate) struct Spool {
    shared: Arc<Mutex<SpoolFile>>,
}

/// Readers and writers share the file's position, so each seeks before it uses the file.
struct SpoolFile {
    file: SpooledTempFile,
    length: u64,
}

impl Default for Spool {
    fn default() -> Self {
        let empty = SpoolFile {
            file: SpooledTempFile::new(MOST_BYTES_IN_MEMORY),
            length: 0,
        };
        Self {
            shared: Arc::new(Mutex::new(empty)),
        }
    }
}

impl Spool {
    pub(crate) fn of(bytes: &[u8]) -> Result<Self> {
        let mut spool = Self::default();
        spool.append(bytes)?;
        Ok(spool)
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| Self::error(&cause))
    }

    pub(crate) fn len(&self) -> u64 {
        lock(&self.shared).length
    }

    pub(crate) fn reader(&self, range: Range<u64>) -> SpoolReader {
        SpoolReader {
            spool: self.clone(),
            unread: range,
        }
    }

    /// The error for a spool that could not be read or written.
    pub(crate) fn error(cause: &io::Error) -> Error {
        let words = describe_io(cause);
        Error::new(
            ErrorKind::Io,
            format!("cannot use a temporary file: {words}"),
        )
        .with_help("set TMPDIR to a directory with room for the catalog")
        .with_source(io::Error::new(cause.kind(), words))
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let SpoolFile { file, length } = &mut *lock(&self.shared);
        file.seek(SeekFrom::Start(*length))?;

        let written = file.write(bytes)?;
        *length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads one range of a spool.
pub(crate) struct SpoolReader {
    spool: Spool,
    unread: Range<u64>,
}

impl Read for SpoolReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = &mut lock(&self.spool.shared).file;
        file.seek(SeekFrom::Start(self.unread.start))?;

        let left = self.unread.end.saturating_sub(self.unread.start);
        let read = file.take(left).read(buffer)?;
        self.unread.start += read as u64;
        Ok(read)
    }
}

//! Bytes that may be too many for memory. A few megabytes stay there, and more go to a file that has no name.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::sync::lock;

const IN_MEMORY: usize = 8 << 20;

/// Clones share the bytes. Writing appends.
#[derive(Clone)]
pub(crate) struct Spool(Arc<Mutex<(SpooledTempFile, u64)>>);

impl Default for Spool {
    fn default() -> Self {
        Self(Arc::new(Mutex::new((SpooledTempFile::new(IN_MEMORY), 0))))
    }
}

impl Spool {
    pub(crate) fn of(bytes: &[u8]) -> Result<Self> {
        let mut spool = Self::default();
        spool
            .write_all(bytes)
            .map_err(|cause| Self::error(&cause))?;
        Ok(spool)
    }

    pub(crate) fn len(&self) -> u64 {
        lock(&self.0).1
    }

    pub(crate) fn reader(&self, range: Range<u64>) -> SpoolReader {
        SpoolReader {
            spool: self.clone(),
            range,
        }
    }

    pub(crate) fn error(cause: &io::Error) -> Error {
        Error::new(
            ErrorKind::Io,
            format!("cannot use a temporary file: {}", describe_io(cause)),
        )
        .with_help("set TMPDIR to a directory with room for the catalog")
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (file, length) = &mut *lock(&self.0);
        file.seek(SeekFrom::Start(*length))?;
        file.write(bytes)
            .inspect(|written| *length += *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct SpoolReader {
    spool: Spool,
    range: Range<u64>,
}

impl Read for SpoolReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, _) = &mut *lock(&self.spool.0);
        file.seek(SeekFrom::Start(self.range.start))?;
        file.take(self.range.end.saturating_sub(self.range.start))
            .read(buffer)
            .inspect(|read| self.range.start += *read as u64)
    }
}

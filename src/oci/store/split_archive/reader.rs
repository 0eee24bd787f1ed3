//! Finds where each file of an archive lies, and streams blobs from there.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::format::{BLOCK, INDEX_DIGEST, PREAMBLE, Preamble};
use super::volumes::{VolumeCursor, Volumes, missing_part, part_path};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::Digest;
use crate::oci::image::{Descriptor, sha256};
use crate::oci::registry::BlobStream;
use crate::oci::store::blocking::blocking;
use crate::oci::store::index::Index;
use crate::oci::store::layout::{INDEX, blob_path};
use crate::oci::store::pieces::{missing_blob, verified};

const PIECE: u64 = 256 << 10;

/// An archive whose table of contents has been read.
#[derive(Clone)]
pub(crate) struct ArchiveReader {
    volumes: Arc<Volumes>,
    places: Arc<BTreeMap<String, Range<u64>>>,
    limits: Limits,
}

/// What reading the headers has shown.
#[derive(Default)]
struct Scan {
    places: BTreeMap<String, Range<u64>>,
    /// Where the next header should be.
    end: u64,
    fault: Option<io::Error>,
}

impl ArchiveReader {
    /// `None` if there is no such archive, or it is one file that does not have `marker` in it.
    pub(crate) fn open(path: &Path, marker: &str, limits: Limits) -> Result<Option<Self>> {
        let Some(volumes) = Volumes::find(path)? else {
            return Ok(None);
        };

        let mut scan = Scan::default();
        scan.fault = scan.read_headers(&volumes).err();
        let has = |name| scan.places.contains_key(name);
        if !volumes.is_split() && !has(PREAMBLE) && !has(marker) {
            return Ok(None);
        }

        let reader = Self {
            volumes: Arc::new(volumes),
            places: Arc::new(std::mem::take(&mut scan.places)),
            limits,
        };
        reader.check_whole(&scan)?;
        Ok(Some(reader))
    }

    pub(crate) fn index(&self) -> Result<Index> {
        let Some(bytes) = self.small_file(INDEX)? else {
            return Err(Error::corrupt("it has no index.json").with_help("export it again"));
        };

        if let Some(stated) = self.small_file(INDEX_DIGEST)?
            && stated != sha256(&bytes).to_string().as_bytes()
        {
            let both = self.places[INDEX].start..self.places[INDEX_DIGEST].end;
            return Err(self
                .volumes
                .damage_in(both, "index.json does not match its digest"));
        }
        Index::parse(&bytes)
    }

    /// A whole file that is no blob; `None` if there is none.
    pub(crate) fn small_file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(place) = self.places.get(name) else {
            return Ok(None);
        };
        self.limits
            .check(Limit::BundleBytes, place.end - place.start)
            .map_err(|error| error.about(name))?;
        self.read(place.clone()).map(Some)
    }

    pub(in crate::oci::store) fn has_blob(&self, digest: &Digest) -> bool {
        self.places.contains_key(&blob_path(digest))
    }

    pub(in crate::oci::store) fn read_blob(&self, blob: &Descriptor) -> BlobStream {
        let Some(place) = self.places.get(&blob_path(&blob.digest)).cloned() else {
            return stream::iter([Err(missing_blob(&blob.digest))]).boxed();
        };

        let reader = self.clone();
        let end = place.end;
        let pieces = stream::iter(place.clone().step_by(PIECE as usize)).then(move |start| {
            let reader = reader.clone();
            blocking(move || reader.read(start..end.min(start + PIECE)).map(Bytes::from))
        });

        let volumes = self.volumes.clone();
        let checked = verified(pieces.boxed(), blob).map_err(move |error| match error.kind() {
            ErrorKind::Corrupt => volumes.damage_in(place.clone(), error.message()),
            _ => error,
        });
        checked.boxed()
    }

    fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut cursor = VolumeCursor {
            volumes: &self.volumes,
            position: range.start,
        };
        let mut bytes = vec![0; (range.end - range.start) as usize];
        cursor
            .read_exact(&mut bytes)
            .map_err(|cause| self.unreadable(&cause))?;
        Ok(bytes)
    }

    fn unreadable(&self, cause: &io::Error) -> Error {
        Error::io(
            format_args!("read {}", self.volumes.archive.display()),
            cause,
        )
    }

    /// Fails unless the headers lead to the end. Any parts beyond that are an older export's.
    fn check_whole(&self, scan: &Scan) -> Result<()> {
        if let Some(cause) = scan.fault.as_ref().filter(|it| it.raw_os_error().is_some()) {
            return Err(self.unreadable(cause));
        }

        // Only an archive that the user has packed by hand has neither file of ours.
        let has_own_end = self.places.contains_key(INDEX_DIGEST);
        let lacks_end = self.places.contains_key(PREAMBLE) && !has_own_end;
        let length = self.volumes.len();
        if scan.fault.is_none() && !lacks_end && scan.end <= length {
            return Ok(());
        }

        let part_size = self.stated_part_size();
        if let Some(size) = part_size {
            self.check_part_sizes(size, scan.end)?;
        }
        if scan.end.saturating_add(BLOCK) <= length {
            let header = scan.end..scan.end + BLOCK;
            return Err(self
                .volumes
                .damage_in(header, "a header of the tar file is unreadable"));
        }
        Err(self.early_end(part_size))
    }

    /// `None` also if the start is damaged. The checks that follow then say so, if it matters.
    fn stated_part_size(&self) -> Option<u64> {
        let text = self.small_file(PREAMBLE).ok()??;
        serde_json::from_slice::<Preamble>(&text).ok()?.part_size
    }

    /// Looks only as far as the headers could be followed.
    fn check_part_sizes(&self, size: u64, followed_to: u64) -> Result<()> {
        let before_last = &self.volumes.files[..self.volumes.files.len() - 1];
        for file in before_last
            .iter()
            .filter(|file| file.range.end <= followed_to)
        {
            let length = file.range.end - file.range.start;
            if length != size {
                let name = file.path.display();
                let message = format!("the part {name} has {length} bytes, and should have {size}");
                return Err(Error::corrupt(message).with_help("copy it again"));
            }
        }
        Ok(())
    }

    /// If the last part is a full one, it is the next that is missing.
    fn early_end(&self, part_size: Option<u64>) -> Error {
        let volumes = &self.volumes;
        let parts = volumes.files.len();
        let last = &volumes.files[parts - 1];

        if volumes.is_split() && part_size == Some(last.range.end - last.range.start) {
            return missing_part(&part_path(&volumes.archive, parts));
        }
        let help = match part_size {
            Some(_) if !volumes.is_split() => "it is split, so name it without a part's number",
            _ => "copy it again",
        };
        Error::corrupt(format!("{} ends too early", last.path.display())).with_help(help)
    }
}

impl Scan {
    fn read_headers(&mut self, volumes: &Volumes) -> io::Result<()> {
        let mut archive = tar::Archive::new(VolumeCursor {
            volumes,
            position: 0,
        });
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            let start = entry.raw_file_position();
            let end = start.saturating_add(entry.size());
            self.end = end.checked_next_multiple_of(BLOCK).unwrap_or(u64::MAX);

            if entry.header().entry_type().is_file() {
                let path = entry.path_bytes();
                let name = String::from_utf8_lossy(&path);
                self.places
                    .insert(name.trim_start_matches("./").to_owned(), start..end);
            }
        }
        Ok(())
    }
}

//! Writes blobs straight into an archive, several at a time.
//!
//! A blob's size is known beforehand, so each is given its place, and fills that as it arrives.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::TryStreamExt;
use tempfile::TempPath;

use super::format::{BLOCK, INDEX_DIGEST, PREAMBLE, Preamble};
use super::volumes::{part_path, parts_of};
use crate::base::error::{Error, Result};
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::disk::{self, Access};
use crate::oci::image::{Descriptor, sha256};
use crate::oci::registry::OpenBlob;
use crate::oci::store::blocking::blocking;
use crate::oci::store::index::Index;
use crate::oci::store::layout::{INDEX, MARKER, MARKER_CONTENT, blob_path};

/// Pieces from the network are gathered to this size, to spare system calls.
const WRITTEN_AT_ONCE: usize = 512 << 10;

/// An archive that is being written. Its files have temporary names until `finish`, and are removed
/// if it is dropped before that.
pub(crate) struct ArchiveWriter {
    path: PathBuf,
    part_size: Option<u64>,
    state: Mutex<WriterState>,
}

#[derive(Default)]
struct WriterState {
    parts: Vec<TempPath>,
    /// Where the next file goes.
    end: u64,
    slots: BTreeMap<Digest, Slot>,
}

/// The place of a blob.
struct Slot {
    header: u64,
    content: u64,
    size: u64,
    is_filled: bool,
}

/// Bytes for one place in one part.
struct PartWrite {
    part: PathBuf,
    position: u64,
    bytes: Vec<u8>,
}

impl ArchiveWriter {
    /// Writes nothing yet.
    pub(crate) fn new(path: &Path, part_size: Option<u64>) -> Self {
        Self {
            path: path.to_owned(),
            part_size,
            state: Mutex::default(),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the first files, with one more of the caller's.
    pub(crate) async fn begin(&self, name: &str, content: &[u8]) -> Result<()> {
        let directory = disk::directory_of(&self.path);
        disk::create_directories(directory)?;
        disk::remove_leftovers(directory);

        let preamble = Preamble {
            part_size: self.part_size,
        };
        let preamble = serde_json::to_vec(&preamble).expect("it has only a number");
        self.append(PREAMBLE, &preamble).await?;
        self.append(name, content).await?;
        self.append(MARKER, MARKER_CONTENT).await
    }

    pub(in crate::oci::store) fn has_blob(&self, digest: &Digest) -> bool {
        let state = lock(&self.state);
        state.slots.get(digest).is_some_and(|slot| slot.is_filled)
    }

    /// After a failure, another try uses the same place.
    pub(in crate::oci::store) async fn put_blob(
        &self,
        blob: &Descriptor,
        open: OpenBlob<'_>,
    ) -> Result<()> {
        if self.has_blob(&blob.digest) {
            return Ok(());
        }

        // No room is set aside for a blob that the source does not even begin to give.
        let mut pieces = open();
        let mut gathered = pieces.try_next().await?.unwrap_or_default().to_vec();
        let mut position = self.place_for(blob)?;

        while let Some(piece) = pieces.try_next().await? {
            gathered.extend_from_slice(&piece);
            if gathered.len() >= WRITTEN_AT_ONCE {
                self.write_at(position, &gathered).await?;
                position += gathered.len() as u64;
                gathered.clear();
            }
        }
        self.write_at(position, &gathered).await?;

        if let Some(slot) = lock(&self.state).slots.get_mut(&blob.digest) {
            slot.is_filled = true;
        }
        Ok(())
    }

    /// Completes the archive, puts it in the place of any earlier one, and returns its files.
    pub(crate) async fn finish(&self, index: &Index) -> Result<Vec<PathBuf>> {
        let slots = std::mem::take(&mut lock(&self.state).slots);
        for (digest, slot) in slots {
            let mut name = blob_path(&digest);
            // The place stays, under a name of the same length that no reader takes for a blob's.
            if !slot.is_filled {
                name = name.replacen("blobs", "waste", 1);
            }
            self.write_at(slot.header, &header(&name, slot.size)?)
                .await?;
        }

        let index = index.to_bytes();
        self.append(INDEX, &index).await?;
        self.append(INDEX_DIGEST, sha256(&index).to_string().as_bytes())
            .await?;

        // Two empty blocks end a tar file.
        let end = self.reserve(2 * BLOCK)?;
        self.write_at(end, &[0; 2 * BLOCK as usize]).await?;

        let parts = std::mem::take(&mut lock(&self.state).parts);
        let path = self.path.clone();
        let part_size = self.part_size;
        blocking(move || put_in_place(parts, &path, part_size)).await
    }

    /// Where the blob's content goes.
    fn place_for(&self, blob: &Descriptor) -> Result<u64> {
        let header_size = header(&blob_path(&blob.digest), blob.size)?.len() as u64;

        let mut state = lock(&self.state);
        if let Some(slot) = state.slots.get(&blob.digest) {
            if slot.size != blob.size {
                let message = format!("images state different sizes for {}", blob.digest);
                return Err(Error::corrupt(message).with_help("push the image again"));
            }
            return Ok(slot.content);
        }

        let header = state.reserve(header_size.saturating_add(blob.size))?;
        let slot = Slot {
            header,
            content: header + header_size,
            size: blob.size,
            is_filled: false,
        };
        state.slots.insert(blob.digest.clone(), slot);
        Ok(header + header_size)
    }

    fn reserve(&self, size: u64) -> Result<u64> {
        lock(&self.state).reserve(size)
    }

    async fn append(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut bytes = header(name, content.len() as u64)?;
        bytes.extend_from_slice(content);

        let position = self.reserve(bytes.len() as u64)?;
        self.write_at(position, &bytes).await
    }

    /// What is never written, such as the padding after a file, reads as zeros.
    async fn write_at(&self, mut position: u64, mut bytes: &[u8]) -> Result<()> {
        let part_size = self.part_size.unwrap_or(u64::MAX);

        let mut writes = Vec::new();
        while !bytes.is_empty() {
            let in_part = position % part_size;
            let room = usize::try_from(part_size - in_part).unwrap_or(usize::MAX);
            let (now, rest) = bytes.split_at(bytes.len().min(room));
            writes.push(PartWrite {
                part: self.part((position / part_size) as usize)?,
                position: in_part,
                bytes: now.to_vec(),
            });
            position += now.len() as u64;
            bytes = rest;
        }

        let path = self.path.clone();
        blocking(move || {
            let outcome = writes.iter().try_for_each(PartWrite::carry_out);
            outcome.map_err(|cause| disk::write_error(&path, &cause))
        })
        .await
    }

    /// The temporary path of a part, which is made if need be.
    fn part(&self, number: usize) -> Result<PathBuf> {
        let mut state = lock(&self.state);
        while state.parts.len() <= number {
            let file = disk::temporary_beside(&self.path, Access::Usual)?;
            state.parts.push(file.into_temp_path());
        }
        Ok(state.parts[number].to_path_buf())
    }
}

impl WriterState {
    /// Sets whole blocks aside, and returns where they begin.
    fn reserve(&mut self, size: u64) -> Result<u64> {
        const LARGEST_ARCHIVE: u64 = 1 << 48;

        let start = self.end;
        if size > LARGEST_ARCHIVE - start.min(LARGEST_ARCHIVE) {
            return Err(
                Error::corrupt(format!("no archive has room for {size} bytes"))
                    .with_help("check the size that the image states"),
            );
        }
        self.end = start + size.next_multiple_of(BLOCK);
        Ok(start)
    }
}

impl PartWrite {
    fn carry_out(&self) -> io::Result<()> {
        let mut file = File::options().write(true).open(&self.part)?;
        file.seek(SeekFrom::Start(self.position))?;
        file.write_all(&self.bytes)
    }
}

/// A file's header, with the blocks that a long name takes.
fn header(name: &str, size: u64) -> Result<Vec<u8>> {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Regular);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(size);

    let mut builder = tar::Builder::new(Vec::new());
    builder
        .append_data(&mut header, name, io::empty())
        .map_err(|cause| Error::io("make a tar header", &cause))?;
    Ok(builder.get_ref().clone())
}

/// An earlier archive of the name goes first, so that no part of it is left among the new ones.
fn put_in_place(parts: Vec<TempPath>, path: &Path, part_size: Option<u64>) -> Result<Vec<PathBuf>> {
    for (number, part) in parts.iter().enumerate() {
        let is_last = number + 1 == parts.len();
        let size = if is_last { None } else { part_size };
        settle(part, size).map_err(|cause| disk::write_error(path, &cause))?;
    }

    let mut earlier = parts_of(path)?;
    if part_size.is_some() && disk::is_file(path)? {
        earlier.push(path.to_owned());
    }
    for file in earlier {
        fs::remove_file(&file)
            .map_err(|cause| Error::io(format_args!("replace {}", file.display()), &cause))?;
    }

    let mut written = Vec::new();
    for (number, part) in parts.into_iter().enumerate() {
        let place = match part_size {
            Some(_) => part_path(path, number),
            None => path.to_owned(),
        };
        part.persist(&place)
            .map_err(|refused| disk::write_error(&place, &refused.error))?;
        written.push(place);
    }
    Ok(written)
}

/// Gives a part its full size, in case it ends in padding, and writes it through to the disk.
fn settle(part: &Path, size: Option<u64>) -> io::Result<()> {
    let file = File::options().write(true).open(part)?;
    if let Some(size) = size {
        file.set_len(size)?;
    }
    file.sync_data()
}

//! Applies an image's layers in order, in memory. Only content is kept, and no path or link leaves the root.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use tar::EntryType;

use crate::base::error::{Error, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::limits::{Limit, Limits};
use crate::base::wording::quote;

pub(crate) const WHITEOUT: &str = ".wh.";
pub(crate) const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";
/// Linux's own limits.
const LONGEST_PATH: usize = 4096;
const MOST_LINK_HOPS: usize = 40;
/// What an archive may spend on each entry beyond its content: headers, padding and extended attributes.
const ENTRY_OVERHEAD: u64 = 2048;

#[derive(Clone)]
enum Item {
    File(Bytes),
    Directory,
    Link(String),
    HardLink(String),
    Special,
}

/// What an image's layers leave.
pub(crate) struct Flattened {
    pub(crate) files: Files,
    /// Each path that other users cannot read, with its mode.
    pub(crate) private_paths: Vec<(String, u32)>,
}

pub(crate) struct Flattener {
    /// Each item with its mode.
    tree: BTreeMap<String, (Item, u32)>,
    limits: Limits,
    /// Totals over all layers, so that many layers cost no more than one.
    entries: u64,
    content_bytes: u64,
    stream_budget: u64,
}

impl Flattener {
    pub(crate) fn new(limits: Limits) -> Self {
        let stream_budget = limits
            .get(Limit::BundleBytes)
            .saturating_add(limits.get(Limit::Files).saturating_mul(ENTRY_OVERHEAD));
        Self {
            tree: BTreeMap::new(),
            limits,
            entries: 0,
            content_bytes: 0,
            stream_budget,
        }
    }

    /// Applies a tar archive: plain, gzipped or zstd, whatever its media type claims.
    pub(crate) fn apply(&mut self, layer: impl BufRead) -> Result<()> {
        let mut stream = decompressed(layer)
            .map_err(not_an_archive)?
            .take(self.stream_budget);
        let read = self.read_entries(&mut stream);
        self.stream_budget = stream.limit();
        if self.stream_budget == 0 {
            return Err(self.limits.exceeded(Limit::BundleBytes));
        }
        // Whiteouts concern lower layers only, so they all go first.
        let (whiteouts, additions): (Vec<_>, Vec<_>) = read?
            .into_iter()
            .partition(|(path, ..)| files::file_name(path).starts_with(WHITEOUT));
        whiteouts
            .iter()
            .try_for_each(|(path, ..)| self.white_out(path))?;
        additions
            .into_iter()
            .try_for_each(|(path, item, mode)| self.add(&path, item, mode))
    }

    fn read_entries(&mut self, stream: impl Read) -> Result<Vec<(String, Item, u32)>> {
        let mut found = Vec::new();
        for entry in tar::Archive::new(stream)
            .entries()
            .map_err(not_an_archive)?
        {
            let mut entry = entry.map_err(not_an_archive)?;
            self.entries += 1;
            self.limits.check(Limit::Files, self.entries)?;
            let written = checked_text(&entry.path_bytes())?;
            let target = checked_text(&entry.link_name_bytes().unwrap_or_default())?;
            let item = match entry.header().entry_type() {
                EntryType::XGlobalHeader => continue,
                EntryType::Directory => Item::Directory,
                EntryType::Regular if written.ends_with('/') => Item::Directory,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    let size = entry.size();
                    Item::File(self.content(&mut entry, size)?)
                }
                EntryType::Symlink => Item::Link(target),
                EntryType::Link => Item::HardLink(target),
                _ => Item::Special,
            };
            let path = files::clean(&written).ok_or_else(|| {
                hostile(format!(
                    "the path {} leaves the image's root",
                    quote(&written)
                ))
            })?;
            if !path.is_empty() {
                found.push((path, item, entry.header().mode().unwrap_or(0o644) & 0o7777));
            }
        }
        Ok(found)
    }

    fn content(&mut self, entry: impl Read, size: u64) -> Result<Bytes> {
        self.content_bytes = self.content_bytes.saturating_add(size);
        self.limits.check(Limit::BundleBytes, self.content_bytes)?;
        let mut bytes = Vec::with_capacity(size as usize);
        if entry
            .take(size)
            .read_to_end(&mut bytes)
            .map_err(not_an_archive)? as u64
            != size
        {
            return Err(not_an_archive(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(bytes.into())
    }

    fn white_out(&mut self, path: &str) -> Result<()> {
        let Some(directory) = self.resolve(files::parent(path)) else {
            return Ok(());
        };
        match files::file_name(path) {
            OPAQUE_WHITEOUT => files::remove_below(&mut self.tree, &directory),
            ".wh." | ".wh.." | ".wh..." => {
                return Err(hostile(format!(
                    "the whiteout {} names no file",
                    quote(path)
                )));
            }
            name => {
                let hidden = files::join(&directory, &name[WHITEOUT.len()..]);
                self.tree.remove(&hidden);
                files::remove_below(&mut self.tree, &hidden);
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &str, item: Item, mode: u32) -> Result<()> {
        let directory = self
            .resolve(files::parent(path))
            .ok_or_else(|| hostile(format!("links above {} form a loop", quote(path))))?;
        // Some storage drivers keep their own records under such names.
        if directory.split('/').any(|part| part.starts_with(WHITEOUT)) {
            return Ok(());
        }
        let path = files::join(&directory, files::file_name(path));
        for (end, _) in path.match_indices('/') {
            if !matches!(self.tree.get(&path[..end]), Some((Item::Directory, _))) {
                self.entries += 1;
                self.limits.check(Limit::Files, self.entries)?;
                self.tree
                    .insert(path[..end].to_owned(), (Item::Directory, 0o755));
            }
        }
        let (item, mode) = match item {
            Item::HardLink(target) => match self
                .resolve(&target)
                .and_then(|target| self.tree.get(&target))
            {
                Some(file @ (Item::File(_), _)) => file.clone(),
                _ => (Item::Special, mode),
            },
            item => (item, mode),
        };
        if !matches!(item, Item::Directory) {
            files::remove_below(&mut self.tree, &path);
        }
        self.tree.insert(path, (item, mode));
        Ok(())
    }

    /// Follows the links in a path as a process confined to the image would. `None` if they do not end.
    fn resolve(&self, path: &str) -> Option<String> {
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let mut resolved = String::new();
        let mut hops = 0;
        while let Some(part) = pending.pop() {
            match part {
                "" | "." => continue,
                ".." => resolved.truncate(files::parent(&resolved).len()),
                _ if resolved.is_empty() => resolved.push_str(part),
                _ => resolved.extend(["/", part]),
            }
            if let Some((Item::Link(target), _)) = self.tree.get(&resolved) {
                hops += 1;
                resolved.truncate(if target.starts_with('/') {
                    0
                } else {
                    files::parent(&resolved).len()
                });
                pending.extend(target.rsplit('/'));
            }
            if hops > MOST_LINK_HOPS || resolved.len() > LONGEST_PATH {
                return None;
            }
        }
        Some(resolved)
    }

    /// The files, and the mode of each path that other users cannot read. A link to a file becomes that file.
    pub(crate) fn into_files(self) -> Result<Flattened> {
        let (files, private_paths) = self.finish()?;
        Ok(Flattened {
            files,
            private_paths,
        })
    }

    #[deprecated(note = "use into_files")]
    pub(crate) fn finish(self) -> Result<(Files, Vec<(String, u32)>)> {
        let mut files = Files::new(self.limits);
        let mut private = Vec::new();
        for (path, found) in &self.tree {
            let is_link = matches!(found, (Item::Link(_), _));
            let (entry, mode, needed) = match if is_link {
                self.resolve(path).and_then(|target| self.tree.get(&target))
            } else {
                Some(found)
            } {
                Some((Item::File(bytes), mode)) => (Entry::File(bytes.clone()), *mode, 0o004),
                Some((Item::Directory, mode)) if !is_link => (Entry::Directory, *mode, 0o005),
                _ if is_link => (
                    Entry::Unreadable("is a link to no file of the image".into()),
                    0,
                    0,
                ),
                _ => (Entry::Unreadable("is not a regular file".into()), 0, 0),
            };
            if mode & needed != needed {
                private.push((path.clone(), mode));
            }
            files.insert(path, entry)?;
        }
        Ok((files, private))
    }
}

fn checked_text(name: &[u8]) -> Result<String> {
    if name.len() > LONGEST_PATH {
        return Err(hostile(format!(
            "a path is longer than {LONGEST_PATH} bytes"
        )));
    }
    Ok(String::from_utf8_lossy(name).into_owned())
}

fn hostile(cause: String) -> Error {
    Error::corrupt(cause).with_help("no builder writes such a layer, so do not trust this image")
}

pub(crate) fn not_an_archive(cause: io::Error) -> Error {
    let cause: String = cause.to_string().chars().take(60).collect();
    Error::corrupt(format!("it is not a whole tar archive ({cause})"))
        .with_help("build or save the image again")
}

pub(crate) fn decompressed<'a>(mut layer: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match layer.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(layer)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(ZstdFrames {
                source: layer,
                frame: FrameDecoder::new(),
            })
        }
        _ => Box::new(layer),
    })
}

/// Reads every frame of a zstd stream, where `ruzstd`'s own reader stops after one.
struct ZstdFrames<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(io::Error::other)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.source) {
                    Err(FrameDecoderError::ReadFrameHeaderError(
                        ReadFrameHeaderError::SkipFrame { length, .. },
                    )) => {
                        io::copy(
                            &mut self.source.by_ref().take(length.into()),
                            &mut io::sink(),
                        )?;
                    }
                    started => started.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(buffer)
    }
}

#[cfg(test)]
#[path = "flatten_tests.rs"]
pub(crate) mod tests;

//! Builds the layers that a catalog's image gains. Equal input gives equal bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType;

use super::cache::USUAL_CACHE;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::disk::catalog::{Catalog, convert_in_batches, files_below};
use crate::oci::image::{Hashing, OPAQUE_WHITEOUT, WHITEOUT, tar_header};
use crate::olm::catalog::Object;
use crate::olm::catalog::write::Migration;

const BUFFER_BYTES: usize = 256 << 10;

/// A gzipped archive.
#[derive(Clone)]
pub(super) struct NewLayer {
    pub(super) compressed: Spool,
    pub(super) digest: Digest,
    /// The digest of the uncompressed archive.
    pub(super) diff_id: Digest,
}

/// What a layer with a catalog is put on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Underlay {
    Nothing,
    OldCatalog,
}

/// A layer with the catalog below `directory`: one file for each package, one line for each object.
pub(super) fn content_layer(
    catalog: &Catalog,
    directory: &str,
    underlay: Underlay,
) -> Result<NewLayer> {
    let mut by_file: BTreeMap<String, Vec<&Object>> = BTreeMap::new();
    for object in &catalog.outline().objects {
        let path = files::join(directory, &file_of(object));
        by_file.entry(path).or_default().push(object);
    }

    let mut layer = LayerBuilder::for_catalog(directory, underlay)?;
    for (path, mut objects) in by_file {
        objects.sort_by_key(|object| object.order());
        let content = json_lines(catalog, &objects)?;
        layer.add_file(&path, &content).map_err(unwritable)?;
    }
    layer.finish().map_err(unwritable)
}

/// A layer with the catalog's own files below `directory`, byte for byte.
pub(super) fn files_layer(
    catalog: &Catalog,
    directory: &str,
    underlay: Underlay,
) -> Result<NewLayer> {
    let mut layer = LayerBuilder::for_catalog(directory, underlay)?;
    for file in catalog.files() {
        let (reader, size) = file.open()?;
        layer
            .add(&files::join(directory, &file.path), reader, size)
            .map_err(|cause| Error::io(format_args!("put {} into a layer", file.path), &cause))?;
    }
    layer.finish().map_err(unwritable)
}

/// A layer with the files below `cache` as the server's cache.
///
/// The server takes a lock there. It runs as any user, and always in the group 0.
pub(super) fn cache_layer(cache: &Path) -> Result<NewLayer> {
    let mut layer = LayerBuilder::new();
    layer.group_permissions = 0o020;

    for file in files_below(cache)? {
        let (reader, size) = file.open()?;
        let path = files::join(USUAL_CACHE, &file.path);
        layer.add(&path, reader, size).map_err(unwritable)?;
    }
    layer.finish().map_err(unwritable)
}

/// A layer that hides these paths of the layers below it.
pub(super) fn whiteout_layer(hidden: &BTreeSet<String>) -> Result<NewLayer> {
    let nothing = Spool::default();

    let mut layer = LayerBuilder::new();
    for path in hidden {
        let name = format!("{WHITEOUT}{}", files::file_name(path));
        let whiteout = files::join(files::parent(path), &name);
        layer.add_file(&whiteout, &nothing).map_err(unwritable)?;
    }
    layer.finish().map_err(unwritable)
}

fn unwritable(cause: io::Error) -> Error {
    Spool::error(&cause)
}

/// The file that an object goes to, from the catalog's root.
fn file_of(object: &Object) -> String {
    const FILE_NAME: &str = "catalog.json";

    match &object.package {
        Some(package) => files::join(&directory_name(package), FILE_NAME),
        None => FILE_NAME.to_owned(),
    }
}

/// Any name as lower-case words between dots and hyphens, so that it leads nowhere else.
fn directory_name(package: &str) -> String {
    let mut parts = Vec::new();
    for part in package.split('.') {
        let words: Vec<&str> = part
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        if !words.is_empty() {
            parts.push(words.join("-"));
        }
    }
    parts.join(".").to_ascii_lowercase()
}

/// An archive states a file's size before its content, so the content is spooled first.
fn json_lines(catalog: &Catalog, objects: &[&Object]) -> Result<Spool> {
    let mut content = Spool::default();
    convert_in_batches(
        objects,
        |object| catalog.json_of(object, Migration::None),
        |batch| {
            for json in batch {
                content.append(json.get().as_bytes())?;
                content.append(b"\n")?;
            }
            Ok(())
        },
    )?;
    Ok(content)
}

/// Hashes an archive, compresses it, hashes that too, and spools it.
struct LayerBuilder {
    archive: tar::Builder<Hashing<GzEncoder<Hashing<BufWriter<Spool>>>>>,
    compressed: Spool,
    /// Those that the archive has, each with a final slash.
    directories: BTreeSet<String>,
    /// What the group may do beside reading.
    group_permissions: u32,
}

impl LayerBuilder {
    fn new() -> Self {
        let compressed = Spool::default();
        let sink = Hashing::new(BufWriter::with_capacity(BUFFER_BYTES, compressed.clone()));
        let encoder = GzEncoder::new(sink, Compression::new(3));
        Self {
            archive: tar::Builder::new(Hashing::new(encoder)),
            compressed,
            directories: BTreeSet::new(),
            group_permissions: 0,
        }
    }

    fn for_catalog(directory: &str, underlay: Underlay) -> Result<Self> {
        let mut layer = Self::new();
        if underlay == Underlay::OldCatalog {
            // It comes first, since some readers empty the directory when they meet it.
            let marker = files::join(directory, OPAQUE_WHITEOUT);
            layer.add(&marker, io::empty(), 0).map_err(unwritable)?;
        }
        Ok(layer)
    }

    fn add_file(&mut self, path: &str, content: &Spool) -> io::Result<()> {
        self.add(path, content.reader(0..content.len()), content.len())
    }

    /// Adds a file, after the directories above it.
    fn add(&mut self, path: &str, content: impl Read, size: u64) -> io::Result<()> {
        for (slash, _) in path.match_indices('/') {
            self.add_directory(&path[..=slash])?;
        }

        let mut header = tar_header(EntryType::Regular, 0o644 | self.group_permissions, size, 0);
        let mut content = content.take(size);
        self.archive.append_data(&mut header, path, &mut content)?;

        if content.limit() > 0 {
            return Err(io::Error::other("it changed while it was read"));
        }
        Ok(())
    }

    fn add_directory(&mut self, path: &str) -> io::Result<()> {
        if !self.directories.insert(path.to_owned()) {
            return Ok(());
        }

        // A layer's directory lends its mode to the one below it, and the server builds its cache
        // in /tmp.
        let mode = if path == "tmp/" {
            0o1777
        } else {
            0o755 | self.group_permissions
        };
        let mut header = tar_header(EntryType::Directory, mode, 0, 0);
        self.archive.append_data(&mut header, path, io::empty())
    }

    fn finish(self) -> io::Result<NewLayer> {
        let (encoder, diff_id) = self.archive.into_inner()?.finish();
        let (mut writer, digest) = encoder.finish()?.finish();
        writer.flush()?;

        Ok(NewLayer {
            compressed: self.compressed,
            digest,
            diff_id,
        })
    }
}

//! A catalog's files in an image. Layers pass through a filter on paths, and are never held in memory.

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Read, Write};

use futures_util::{StreamExt, TryStreamExt, stream};
use tar::EntryType;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::limits::{Limit, Limits};
use crate::base::wording::quote;
use crate::disk::Spool;
use crate::disk::catalog::{Catalog, FileContent};
use crate::oci::client::Client;
use crate::oci::image::{
    Descriptor, OPAQUE_WHITEOUT, WHITEOUT, decompressed, not_an_archive, total_size,
};
use crate::oci::store::{Meter, Overlay, Resolved, Store, blocking};
use crate::olm::catalog::{CONFIGS_LABEL, DATABASE_LABEL, ReadDepth};

pub(crate) struct CatalogImage {
    /// It serves the layers that were read, so that a copy need not fetch them again.
    pub(crate) image: Resolved,
    /// From the image's root, with no leading slash.
    pub(crate) directory: String,
    /// Whether it starts a server of its own.
    pub(crate) serves: bool,
}

/// Fails for an SQLite index.
pub(crate) fn is_catalog(labels: &BTreeMap<String, String>) -> Result<bool> {
    if labels.contains_key(DATABASE_LABEL) && !labels.contains_key(CONFIGS_LABEL) {
        return Err(Error::invalid("it is an old SQLite index, and only file-based catalogs are read")
            .with_help("convert it with `opm migrate` of a release that still reads SQLite, or use the publisher's file-based catalog"));
    }
    Ok(labels.contains_key(CONFIGS_LABEL))
}

impl CatalogImage {
    pub(crate) async fn read(
        client: &Client,
        image: Resolved,
        reading: ReadDepth,
    ) -> Result<(Self, Catalog)> {
        let (limits, parts) = (client.settings().limits, client.choose(&image).await?.0);
        let config: serde_json::Value =
            serde_json::from_slice(&client.config(&image, &parts).await?).unwrap_or_default();
        let label = config["config"]["Labels"][CONFIGS_LABEL]
            .as_str()
            .unwrap_or_default();
        let directory = files::clean(label)
            .filter(|path| !path.is_empty())
            .ok_or_else(|| {
                Error::invalid(format!(
                    "its label names the catalog's directory as {}",
                    quote(label)
                ))
                .with_help("build it with the catalog in /configs")
            })?;
        limits.check(Limit::CatalogBytes, total_size(&parts.layers))?;
        let download = async |layer: &Descriptor| {
            let (spool, meter) = (
                Spool::default(),
                Meter::new(&client.settings().observer, layer.size),
            );
            let mut pieces = meter.watch(image.store.blob(layer));
            while let Some(piece) = pieces.try_next().await? {
                spool
                    .clone()
                    .write_all(&piece)
                    .map_err(|cause| Spool::error(&cause))?;
            }
            Ok::<_, Error>((layer.digest.clone(), spool))
        };
        let layers: Vec<_> = stream::iter(parts.layers.iter().filter(|layer| !layer.is_foreign()))
            .map(download)
            .buffered(4)
            .try_collect()
            .await?;
        let (root, spools) = (directory.clone(), layers.clone());
        let stored = blocking(move || {
            let mut tree = Tree {
                root,
                files: BTreeMap::new(),
                content: Spool::default(),
                limits,
                budget: limits.get(Limit::CatalogBytes),
            };
            for (digest, spool) in spools {
                tree.apply(&spool)
                    .map_err(|error| error.about(format_args!("layer {digest}")))?;
            }
            Catalog::read(tree.finish()?, reading, limits)
        });
        let store = Store::Overlay(Overlay::new(
            layers.into_iter().collect(),
            Some(image.store.clone()),
            true,
        ));
        let serves = ["Entrypoint", "Cmd"].iter().any(|key| {
            config["config"][key]
                .as_array()
                .is_some_and(|words| !words.is_empty())
        });
        Ok((
            Self {
                image: Resolved {
                    store,
                    ..image.clone()
                },
                directory,
                serves,
            },
            stored.await?,
        ))
    }
}

#[derive(Clone)]
enum Item {
    File(FileContent),
    /// To this path from the image's root.
    Link(String),
}

/// The files below the catalog's directory, by their paths from the image's root.
struct Tree {
    root: String,
    files: BTreeMap<String, Item>,
    content: Spool,
    limits: Limits,
    /// How many more bytes the layers may expand to.
    budget: u64,
}

impl Tree {
    fn apply(&mut self, layer: &Spool) -> Result<()> {
        let compressed = BufReader::with_capacity(256 << 10, layer.reader(0..layer.len()));
        let mut stream = decompressed(compressed)
            .map_err(not_an_archive)?
            .take(self.budget);
        let read = self.read_entries(&mut stream);
        self.budget = stream.limit();
        if self.budget == 0 {
            Err(self.limits.exceeded(Limit::CatalogBytes))
        } else {
            read
        }
    }

    fn read_entries(&mut self, stream: impl Read) -> Result<()> {
        // Whiteouts concern lower layers only, wherever they stand in this one.
        let (mut added, prefix) = (BTreeMap::new(), format!("{}/", self.root));
        for entry in tar::Archive::new(stream)
            .entries()
            .map_err(not_an_archive)?
        {
            let mut entry = entry.map_err(not_an_archive)?;
            let Some(path) = files::clean(&String::from_utf8_lossy(&entry.path_bytes())) else {
                continue;
            };
            let (directory, name, kind) = (
                files::parent(&path),
                files::file_name(&path),
                entry.header().entry_type(),
            );
            let target =
                String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
            match name.strip_prefix(WHITEOUT) {
                _ if name == OPAQUE_WHITEOUT => self.remove(directory),
                Some(hidden) => self.remove(&files::join(directory, hidden)),
                None if kind.is_dir() => _ = self.files.remove(&path),
                None => self.remove(&path),
            }
            if !path.starts_with(&prefix) || name.starts_with(WHITEOUT) {
                continue;
            }
            let item = match kind {
                EntryType::Directory | EntryType::XGlobalHeader => continue,
                EntryType::Symlink if !target.starts_with('/') => {
                    Item::Link(files::join(directory, &target))
                }
                EntryType::Symlink | EntryType::Link => Item::Link(target),
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    Item::File(self.spool(&mut entry)?)
                }
                _ => Item::File(FileContent::Unreadable("is not a regular file")),
            };
            added.insert(path, item);
            self.limits.check(
                Limit::CatalogObjects,
                (added.len() + self.files.len()) as u64,
            )?;
        }
        self.files.append(&mut added);
        Ok(())
    }

    fn spool(&mut self, content: &mut impl Read) -> Result<FileContent> {
        let start = self.content.len();
        let mut writer = BufWriter::with_capacity(256 << 10, self.content.clone());
        let mut buffer = [0; 32 << 10];
        while let read @ 1.. = content.read(&mut buffer).map_err(not_an_archive)? {
            writer
                .write_all(&buffer[..read])
                .map_err(|cause: io::Error| Spool::error(&cause))?;
        }
        writer.flush().map_err(|cause| Spool::error(&cause))?;
        Ok(FileContent::Spooled(
            self.content.clone(),
            start..self.content.len(),
        ))
    }

    /// A path and all below it.
    fn remove(&mut self, path: &str) {
        self.files.remove(path);
        files::remove_below(&mut self.files, path);
    }

    fn finish(self) -> Result<BTreeMap<String, FileContent>> {
        if self.files.is_empty() {
            return Err(Error::invalid(format!(
                "it has no file in /{}, where its label says that the catalog is",
                self.root
            ))
            .with_help("build it again"));
        }
        let place = |item: &Item| {
            let follow = |item: &&Item| {
                if let Item::Link(target) = item {
                    self.files.get(&files::clean(target)?)
                } else {
                    None
                }
            };
            match std::iter::successors(Some(item), follow).take(40).last() {
                Some(Item::File(place)) => place.clone(),
                _ => FileContent::Unreadable("is a link to no file of the catalog"),
            }
        };
        Ok(self
            .files
            .iter()
            .map(|(path, item)| (path[self.root.len() + 1..].to_owned(), place(item)))
            .collect())
    }
}

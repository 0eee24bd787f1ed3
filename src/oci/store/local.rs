//! The local store: an OCI layout whose images are named by their full references.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use super::index::LayoutEntry;
use super::layout::{self, Layout};
use super::{FormatFile, Store, copy};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limits;
use crate::base::reference::{Algorithm, Reference};
use crate::disk::{self, TEMPORARY_PREFIX, path_in};
use crate::oci::image::Descriptor;

/// Every command holds a shared lock on this file, and pruning an exclusive one.
const FORMAT: FormatFile = FormatFile {
    name: "olm-bundle-store.json",
    version: 1,
};

pub(crate) fn directory() -> Result<PathBuf> {
    let usual = || match env::consts::OS {
        "windows" => path_in("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => Some(env::home_dir()?.join(".local/share")),
    };
    let in_data_directory = || {
        Some(
            path_in("XDG_DATA_HOME")
                .or_else(usual)?
                .join("olm-bundle")
                .join("store"),
        )
    };
    path_in("OLM_BUNDLE_STORE")
        .or_else(in_data_directory)
        .ok_or_else(|| {
            Error::invalid("there is no home directory to keep the local store in")
                .with_help("set OLM_BUNDLE_STORE to a directory")
        })
}

pub(crate) struct LocalStore(pub(crate) Layout);

pub(crate) struct Pruned {
    pub(crate) files: usize,
    pub(crate) bytes: u64,
}

impl LocalStore {
    /// `None` if nothing has been stored yet.
    pub(crate) fn open() -> Result<Option<Self>> {
        Self::open_with(File::lock_shared)
    }

    /// Waits until no other command uses the store, and keeps them out.
    pub(crate) fn open_alone() -> Result<Option<Self>> {
        Self::open_with(File::lock)
    }

    fn open_with(lock: fn(&File) -> io::Result<()>) -> Result<Option<Self>> {
        let root = directory()?;
        root.join(layout::MARKER)
            .exists()
            .then(|| Self::at(&root, lock))
            .transpose()
    }

    pub(crate) fn create() -> Result<Self> {
        let root = directory()?;
        let writable = |error: Error| {
            error.with_help(
                "make room there, or set OLM_BUNDLE_STORE to a directory that can be written",
            )
        };
        disk::create_directories(&root).map_err(writable)?;
        Self::at(&root, File::lock_shared)
    }

    fn at(root: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self> {
        FORMAT.create(root)?;
        FORMAT.check(root).map_err(|error| {
            error.with_help("use a newer release, or set OLM_BUNDLE_STORE to another directory")
        })?;
        let lease = layout::locked(&root.join(FORMAT.name), lock)?;
        Ok(Self(Layout::create(root)?.with_lease(lease)))
    }

    pub(crate) fn images(&self) -> Result<Vec<LayoutEntry>> {
        let images = self.0.index().and_then(|index| index.images());
        let mut images = images.map_err(|error| {
            error.about(format_args!(
                "the local store at {}",
                self.0.root().display()
            ))
        })?;
        images.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(images)
    }

    pub(crate) fn find(&self, reference: &Reference) -> Result<Option<Descriptor>> {
        Ok(self
            .images()?
            .into_iter()
            .find(|image| is_named_by(image, reference))
            .map(|image| image.descriptor))
    }

    /// Removes names. Their content stays until the store is pruned.
    pub(crate) fn remove(&self, reference: Option<&Reference>) -> Result<Vec<LayoutEntry>> {
        self.0.update_index(|index| {
            Ok(index
                .remove(|image| reference.is_none_or(|reference| is_named_by(image, reference))))
        })
    }

    /// Deletes what no name leads to. The store must have been opened alone.
    pub(crate) async fn prune(&self, limits: &Limits) -> Result<Pruned> {
        let store = Store::Layout(self.0.clone());
        let mut needed = BTreeSet::new();
        for image in self.images()? {
            // What a damaged image needs is unknown, so nothing is deleted until it is gone.
            let name = image
                .name
                .unwrap_or_else(|| image.descriptor.digest.to_string());
            let parts = async {
                copy::parts(
                    &store,
                    &store.manifest(&image.descriptor, limits).await?,
                    None,
                    limits,
                )
                .await
            };
            let parts = parts.await.map_err(|error| {
                error
                    .about(&name)
                    .with_help(format!("run `bundle store rm {name}`, and prune again"))
            })?;
            let digests = parts
                .blobs
                .iter()
                .chain(parts.manifests.iter().map(|manifest| &manifest.descriptor))
                .chain([&image.descriptor]);
            needed.extend(
                digests.map(|descriptor| self.0.root().join(layout::blob_path(&descriptor.digest))),
            );
        }
        let mut unneeded = disk::list(self.0.root())?;
        unneeded.retain(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(TEMPORARY_PREFIX)
        });
        for directory in
            Algorithm::ALL.map(|algorithm| self.0.root().join("blobs").join(algorithm.name()))
        {
            if directory.is_dir() {
                unneeded.extend(
                    disk::list(&directory)?
                        .into_iter()
                        .filter(|entry| !needed.contains(&entry.path())),
                );
            }
        }
        let bytes = unneeded
            .iter()
            .filter_map(|entry| entry.metadata().ok())
            .map(|found| found.len())
            .sum();
        for path in unneeded.iter().map(fs::DirEntry::path) {
            fs::remove_file(&path)
                .map_err(|cause| Error::io(format_args!("remove {}", path.display()), &cause))?;
        }
        Ok(Pruned {
            files: unneeded.len(),
            bytes,
        })
    }
}

/// A digest finds its image under any tag of the same repository.
fn is_named_by(image: &LayoutEntry, reference: &Reference) -> bool {
    let Some(stored) = image
        .name
        .as_deref()
        .and_then(|name| Reference::parse(name).ok())
    else {
        return false;
    };
    stored.name() == reference.name()
        && reference
            .digest()
            .map_or(stored.tag() == reference.tag(), |digest| {
                *digest == image.descriptor.digest
            })
}

/// The name that an image is stored under: its tag if it has one, else its digest.
pub(crate) fn name_for(reference: &Reference) -> String {
    reference.tag().map_or_else(
        || reference.to_string(),
        |tag| format!("{}:{tag}", reference.name()),
    )
}

pub(crate) fn not_stored(reference: &Reference) -> Error {
    Error::new(ErrorKind::NotFound, "it is not in the local store").with_help(format!(
        "build it with `bundle build -t {reference}`; `bundle store ls` lists what is there"
    ))
}

//! The local store: an OCI layout whose images are named by their full references.
//!
//! The functions `list`, `remove` and `prune` are the work of the commands with those names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::backend::Store;
use super::format::FormatFile;
use super::index::LayoutEntry;
use super::layout::{self, Layout, LockMode};
use super::parts::parts;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::RegistryHint;
use crate::base::limits::Limits;
use crate::base::observer::Observer;
use crate::base::reference::{Digest, Reference};
use crate::disk::{self, TEMPORARY_PREFIX, path_in};
use crate::oci::image::{Descriptor, total_size};

/// Every command holds a shared lock on this file, and pruning an exclusive one.
const FORMAT: FormatFile = FormatFile {
    name: "olm-bundle-store.json",
    version: 1,
};

/// The local store, open and locked.
pub(crate) struct LocalStore {
    pub(crate) layout: Layout,
}

/// What the store holds, in name order.
pub(crate) struct StoreListing {
    pub(crate) directory: PathBuf,
    pub(crate) images: Vec<ListedImage>,
}

pub(crate) struct ListedImage {
    pub(crate) name: Option<String>,
    pub(crate) digest: Digest,
    pub(crate) content: ListedContent,
}

#[derive(Clone, Copy)]
pub(crate) enum ListedContent {
    Image {
        size: u64,
    },
    Index,
    /// Its manifest cannot be read.
    Damaged,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PruneScope {
    /// The content that no name leads to.
    Unused,
    Everything,
}

/// What pruning deleted.
#[derive(Default)]
pub(crate) struct Pruned {
    pub(crate) files: usize,
    pub(crate) bytes: u64,
}

pub(crate) async fn list(limits: &Limits, observer: &Observer) -> Result<StoreListing> {
    let mut images = Vec::new();
    if let Some(store) = LocalStore::open(observer)? {
        for entry in store.entries()? {
            let content = store.content_of(&entry.descriptor, limits).await;
            images.push(ListedImage {
                name: entry.name,
                digest: entry.descriptor.digest,
                content,
            });
        }
    }
    Ok(StoreListing {
        directory: directory()?,
        images,
    })
}

/// Removes the names that fit a reference, and returns them. Their content stays until `prune`.
pub(crate) fn remove(store: Option<&LocalStore>, reference: &Reference) -> Result<Vec<String>> {
    let removed = match store {
        Some(store) => store.remove_entries(|entry| is_named_by(entry, reference))?,
        None => Vec::new(),
    };
    if removed.is_empty() {
        return Err(not_stored(reference)
            .about(reference)
            .with_hint(RegistryHint::ListStore));
    }
    Ok(removed.into_iter().filter_map(|entry| entry.name).collect())
}

/// Waits until no other command uses the store, and keeps them out meanwhile.
pub(crate) async fn prune(
    scope: PruneScope,
    limits: &Limits,
    observer: &Observer,
) -> Result<Pruned> {
    let Some(store) = LocalStore::open_if_present(LockMode::Exclusive, observer)? else {
        return Ok(Pruned::default());
    };
    if scope == PruneScope::Everything {
        store.remove_entries(|_| true)?;
    }

    let needed = store.needed_files(limits).await?;
    let mut pruned = Pruned::default();
    for path in store.files_other_than(&needed)? {
        let size = fs::symlink_metadata(&path).map_or(0, |found| found.len());
        fs::remove_file(&path)
            .map_err(|cause| Error::io(format_args!("remove {}", path.display()), &cause))?;
        pruned.files += 1;
        pruned.bytes += size;
    }
    Ok(pruned)
}

impl LocalStore {
    /// `None` if nothing has been stored yet.
    pub(crate) fn open(observer: &Observer) -> Result<Option<Self>> {
        Self::open_if_present(LockMode::Shared, observer)
    }

    /// Opens the store for writing, and makes it if there is none.
    pub(crate) fn create(observer: &Observer) -> Result<Self> {
        let root = directory()?;
        disk::create_directories(&root).map_err(|error| {
            error.with_help(
                "make room there, or set OLM_BUNDLE_STORE to a directory that can be written",
            )
        })?;
        Self::open_at(&root, LockMode::Shared, observer)
    }

    pub(crate) fn find(&self, reference: &Reference) -> Result<Option<Descriptor>> {
        let mut entries = self.entries()?.into_iter();
        let found = entries.find(|entry| is_named_by(entry, reference));
        Ok(found.map(|entry| entry.descriptor))
    }

    fn open_if_present(mode: LockMode, observer: &Observer) -> Result<Option<Self>> {
        let root = directory()?;
        if !disk::exists(&root.join(layout::MARKER))? {
            return Ok(None);
        }
        Self::open_at(&root, mode, observer).map(Some)
    }

    fn open_at(root: &Path, mode: LockMode, observer: &Observer) -> Result<Self> {
        FORMAT.create(root)?;

        // On Windows, the file cannot be read while anyone holds the exclusive lock.
        let format_file = root.join(FORMAT.name);
        let mut lease = layout::locked(&format_file, LockMode::Shared, || {
            observer.waiting_for("a prune of the local store to end");
        })?;
        FORMAT.check(root).map_err(|error| {
            error.with_help("use a newer release, or set OLM_BUNDLE_STORE to another directory")
        })?;

        if let LockMode::Exclusive = mode {
            drop(lease);
            lease = layout::locked(&format_file, mode, || {
                observer.waiting_for("the other commands that use the local store to end");
            })?;
        }
        let layout = Layout::create(root)?.with_lease(lease);
        Ok(Self { layout })
    }

    /// In name order.
    fn entries(&self) -> Result<Vec<LayoutEntry>> {
        let root = self.layout.root().display();
        let entries = self.layout.index().and_then(|index| index.images());

        let mut entries =
            entries.map_err(|error| error.about(format_args!("the local store at {root}")))?;
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn remove_entries(&self, is_meant: impl Fn(&LayoutEntry) -> bool) -> Result<Vec<LayoutEntry>> {
        self.layout.update_index(|index| Ok(index.remove(is_meant)))
    }

    async fn content_of(&self, root: &Descriptor, limits: &Limits) -> ListedContent {
        let store = Store::Layout(self.layout.clone());
        let Ok(manifest) = store.manifest(root, limits).await else {
            return ListedContent::Damaged;
        };

        match manifest.image() {
            Some(image) => {
                let size = total_size(image.layers.iter().chain([&image.config]));
                ListedContent::Image { size }
            }
            None => ListedContent::Index,
        }
    }

    /// The files that some name leads to.
    async fn needed_files(&self, limits: &Limits) -> Result<BTreeSet<PathBuf>> {
        let mut needed = BTreeSet::new();
        for entry in self.entries()? {
            match self.files_of(&entry.descriptor, limits).await {
                Ok(files) => needed.extend(files),
                // What a damaged image needs is unknown, so nothing is deleted until it is gone.
                Err(error) => {
                    let name = entry
                        .name
                        .unwrap_or_else(|| entry.descriptor.digest.to_string());
                    return Err(error
                        .about(&name)
                        .with_hint(RegistryHint::RemoveDamagedImage { name }));
                }
            }
        }
        Ok(needed)
    }

    async fn files_of(&self, root: &Descriptor, limits: &Limits) -> Result<Vec<PathBuf>> {
        let store = Store::Layout(self.layout.clone());
        let manifest = store.manifest(root, limits).await?;
        let parts = parts(&store, &manifest, None, limits).await?;

        let mut digests = vec![&root.digest];
        digests.extend(parts.blobs.iter().map(|blob| &blob.digest));
        digests.extend(parts.manifests.iter().map(|child| child.digest()));
        Ok(digests
            .into_iter()
            .map(|digest| self.layout.blob_file(digest))
            .collect())
    }

    /// The blobs that are not needed, and the temporary files that killed commands left.
    fn files_other_than(&self, needed: &BTreeSet<PathBuf>) -> Result<Vec<PathBuf>> {
        let root = self.layout.root();
        let mut files = Vec::new();

        for entry in disk::list(root)? {
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with(TEMPORARY_PREFIX)
            {
                files.push(entry.path());
            }
        }
        files.extend(self.layout.blob_files()?);

        files.retain(|path| !needed.contains(path));
        Ok(files)
    }
}

/// The name that an image is stored under: its tag if it has one, else its digest.
pub(crate) fn name_for(reference: &Reference) -> String {
    match reference.tag() {
        Some(tag) => format!("{}:{tag}", reference.name()),
        None => reference.to_string(),
    }
}

pub(crate) fn not_stored(reference: &Reference) -> Error {
    let reference = reference.to_string();
    Error::new(ErrorKind::NotFound, "it is not in the local store")
        .with_hint(RegistryHint::BuildIntoStore { reference })
}

/// A digest finds its image under any tag of the same repository.
fn is_named_by(entry: &LayoutEntry, reference: &Reference) -> bool {
    let Some(Ok(stored)) = entry.name.as_deref().map(Reference::parse) else {
        return false;
    };
    if stored.name() != reference.name() {
        return false;
    }

    match reference.digest() {
        Some(digest) => *digest == entry.descriptor.digest,
        None => stored.tag() == reference.tag(),
    }
}

fn directory() -> Result<PathBuf> {
    if let Some(chosen) = path_in("OLM_BUNDLE_STORE") {
        return Ok(chosen);
    }
    match path_in("XDG_DATA_HOME").or_else(usual_data_directory) {
        Some(data) => Ok(data.join("olm-bundle").join("store")),
        None => Err(
            Error::invalid("there is no home directory to keep the local store in")
                .with_help("set OLM_BUNDLE_STORE to a directory"),
        ),
    }
}

fn usual_data_directory() -> Option<PathBuf> {
    match env::consts::OS {
        "windows" => path_in("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => Some(env::home_dir()?.join(".local/share")),
    }
}

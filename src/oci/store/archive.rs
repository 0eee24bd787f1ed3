//! An image in one tar file that holds an OCI layout. It is read and written in memory.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::backend::{Resolved, Store};
use super::blocking::blocking;
use super::copy::BLOBS_AT_ONCE;
use super::docker_archive::{self, DOCKER_MANIFEST};
use super::index::Index;
use super::layout::{INDEX, MARKER, MARKER_CONTENT, blob_path};
use super::meter::Meter;
use super::parts::parts;
use super::pieces::collect;
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};
use crate::base::limits::{Limit, Limits};
use crate::base::observer::{Notice, Observer};
use crate::base::reference::Digest;
use crate::disk::{self, Access};
use crate::oci::image::{Descriptor, Flattener, total_size, write_tar};
use crate::oci::registry::Settings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ArchiveFormat {
    Oci,
    /// An OCI layout that `docker load` reads too.
    Docker,
}

/// Newer Docker archives are OCI layouts too, and only read as such do they keep their digests.
pub(crate) async fn read(path: &Path, name: Option<&str>, limits: Limits) -> Result<Resolved> {
    let path = path.to_owned();
    let files = blocking(move || read_files(&path, limits)).await?;

    let Some(index) = files.file(INDEX) else {
        return docker_archive::read(&files, name);
    };
    let entry = match Index::parse(index)?.find(name) {
        Ok(entry) => entry,
        Err(_) if files.file(DOCKER_MANIFEST).is_some() => {
            return docker_archive::read(&files, name);
        }
        Err(error) => return Err(error),
    };

    let store = Store::in_memory(
        files
            .under("blobs")
            .filter_map(|(path, _)| blob_at(&files, path)),
    );
    let root = store.manifest(&entry.descriptor, &limits).await?;
    Ok(Resolved {
        store,
        root,
        tag: entry.tag(),
    })
}

/// Replaces the file with an archive of one image, which has each of `names`.
pub(crate) async fn write(
    image: &Resolved,
    path: &Path,
    names: &[String],
    format: ArchiveFormat,
    settings: &Settings,
) -> Result<()> {
    let mut files = layout_files(image, names, settings).await?;
    if format == ArchiveFormat::Docker {
        let listing = docker_archive::listing_for(&image.root, names)?;
        files.insert(DOCKER_MANIFEST, Entry::File(listing.into()))?;
    }

    let path = path.to_owned();
    blocking(move || disk::write_file(&path, &write_tar(&files, 0)?, Access::Usual)).await
}

fn read_files(path: &Path, limits: Limits) -> Result<Files> {
    let file = File::open(path).map_err(|cause| Error::io("read it", &cause))?;
    let mut flattener = Flattener::new(limits);
    flattener.apply(BufReader::new(file))?;
    Ok(flattener.into_files()?.files)
}

/// The digest that a path under `blobs/` spells, and the content there.
fn blob_at(files: &Files, path: &str) -> Option<(Digest, Bytes)> {
    let spelled = path.strip_prefix("blobs/")?.replacen('/', ":", 1);
    let digest = Digest::parse(&spelled).ok()?;
    Some((digest, files.file(path)?.clone()))
}

/// The files of a layout that holds this image alone.
async fn layout_files(image: &Resolved, names: &[String], settings: &Settings) -> Result<Files> {
    let parts = parts(&image.store, &image.root, None, &settings.limits).await?;
    settings
        .limits
        .check(Limit::BundleBytes, total_size(&parts.blobs))?;
    let contents = fetch_all(&image.store, &parts.blobs, &settings.observer).await?;

    let mut files = Files::new(settings.limits);
    let index = index_for(&image.root.descriptor, names);
    files.insert(MARKER, Entry::File(MARKER_CONTENT.into()))?;
    files.insert(INDEX, Entry::File(index.to_bytes().into()))?;

    for (blob, content) in parts.blobs.iter().zip(contents) {
        files.insert(&blob_path(&blob.digest), Entry::File(content))?;
    }
    for manifest in parts.manifests.iter().chain([&image.root]) {
        files.insert(
            &blob_path(manifest.digest()),
            Entry::File(manifest.bytes.clone()),
        )?;
    }
    Ok(files)
}

async fn fetch_all(store: &Store, blobs: &[Descriptor], observer: &Observer) -> Result<Vec<Bytes>> {
    observer.tell(Notice::BytesPlanned(total_size(blobs)));

    let mut fetches = Vec::new();
    for blob in blobs {
        let meter = Meter::already_planned(observer, blob.size);
        fetches.push(collect(meter.watch(store.blob(blob))));
    }
    stream::iter(fetches)
        .buffered(BLOBS_AT_ONCE)
        .try_collect()
        .await
}

fn index_for(root: &Descriptor, names: &[String]) -> Index {
    let mut index = Index::default();
    for name in names {
        index.set(Some(name), root);
    }
    if names.is_empty() {
        index.set(None, root);
    }
    index
}

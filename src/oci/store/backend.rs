//! One interface to whatever holds images. Every byte read is checked against its digest.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::carried::Carried;
use super::held::HeldBlob;
use super::layout::Layout;
use super::meter::Meter;
use super::pieces::{collect, missing_blob, verified};
use super::split_archive::ArchiveWriter;
use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::observer::Observer;
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::oci::image::{Descriptor, Image, RawManifest};
use crate::oci::registry::{BlobStream, ManifestName, Repository};

/// Blobs and manifests by digest.
#[derive(Clone)]
pub(crate) enum Store {
    Registry(Repository),
    Layout(Layout),
    /// Only for reading.
    Overlay(Arc<Overlay>),
    /// Only for reading.
    Carried(Arc<Carried>),
    /// Only for writing.
    NewArchive(Arc<ArchiveWriter>),
}

/// Content that this process holds, in front of the store that has the rest.
pub(crate) struct Overlay {
    held: BTreeMap<Digest, HeldBlob>,
    below: Below,
}

/// What lies below an overlay.
pub(crate) enum Below {
    Nothing,
    /// The store that has this very image, and so its signatures too.
    SameImage(Store),
    /// The store of an image that this one was made from, and shares blobs with.
    Original(Store),
}

/// An image whose name has been resolved, once, and the store that holds it.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) store: Store,
    /// The manifest or index that the name leads to.
    pub(crate) root: RawManifest,
    /// The tag that it was found under, as the name for a copy that is given none.
    pub(crate) tag: Option<String>,
}

impl From<&Image> for Resolved {
    fn from(image: &Image) -> Self {
        let blobs = image
            .blobs
            .iter()
            .map(|(descriptor, bytes)| (descriptor.digest.clone(), bytes.clone()));
        Self {
            store: Store::in_memory(blobs),
            root: image.manifest.clone(),
            tag: None,
        }
    }
}

impl Overlay {
    /// The store to ask for a blob that is not held here.
    fn defers_to(&self, digest: &Digest) -> Option<&Store> {
        if self.held.contains_key(digest) {
            return None;
        }
        match &self.below {
            Below::Nothing => None,
            Below::SameImage(store) | Below::Original(store) => Some(store),
        }
    }

    fn blob(&self, blob: &Descriptor) -> BlobStream {
        if let Some(below) = self.defers_to(&blob.digest) {
            return below.blob(blob);
        }
        match self.held.get(&blob.digest) {
            Some(held) => verified(held.pieces(), blob),
            None => stream::iter([Err(missing_blob(&blob.digest))]).boxed(),
        }
    }
}

impl Store {
    /// A store that has `own`, and asks `below` for everything else.
    pub(crate) fn overlay(own: BTreeMap<Digest, Spool>, below: Below) -> Self {
        let held = own
            .into_iter()
            .map(|(digest, spool)| (digest, HeldBlob::Spooled(spool)))
            .collect();
        Self::Overlay(Arc::new(Overlay { held, below }))
    }

    /// A store that has these blobs and no others.
    pub(crate) fn in_memory(blobs: impl Iterator<Item = (Digest, Bytes)>) -> Self {
        Self::holding(blobs, Below::Nothing)
    }

    /// This store, with further blobs.
    pub(crate) fn with_blobs(self, blobs: Vec<(Digest, Bytes)>) -> Self {
        Self::holding(blobs.into_iter(), Below::SameImage(self))
    }

    fn holding(blobs: impl Iterator<Item = (Digest, Bytes)>, below: Below) -> Self {
        let held = blobs
            .map(|(digest, bytes)| (digest, HeldBlob::InMemory(bytes)))
            .collect();
        Self::Overlay(Arc::new(Overlay { held, below }))
    }

    /// The repository that has this store's image, if it is in a registry.
    pub(crate) fn repository(&self) -> Option<&Repository> {
        match self {
            Self::Registry(repository) => Some(repository),
            Self::Layout(_) | Self::Carried(_) | Self::NewArchive(_) => None,
            Self::Overlay(overlay) => match &overlay.below {
                Below::SameImage(store) => store.repository(),
                Below::Nothing | Below::Original(_) => None,
            },
        }
    }

    /// A blob's content. The stream ends in an error unless it has the right size and digest.
    pub(crate) fn blob(&self, blob: &Descriptor) -> BlobStream {
        match self {
            Self::Registry(repository) => verified(repository.download(blob), blob),
            Self::Layout(layout) => layout.read_blob(blob),
            Self::Overlay(overlay) => overlay.blob(blob),
            Self::Carried(carried) => carried.blob(blob),
            Self::NewArchive(_) => stream::iter([Err(missing_blob(&blob.digest))]).boxed(),
        }
    }

    /// Reads a blob to its end, to hold it to its digest.
    pub(crate) async fn check_blob(&self, blob: &Descriptor) -> Result<()> {
        let mut pieces = self.blob(blob);
        while pieces.try_next().await?.is_some() {}
        Ok(())
    }

    /// Whether a blob need not be written. One that is in doubt is written again, which is harmless.
    pub(crate) async fn surely_has_blob(&self, blob: &Descriptor) -> Result<bool> {
        match self {
            Self::Registry(repository) => {
                Ok(repository.probe_blob(blob).await?.if_sure().is_some())
            }
            Self::Layout(layout) => Ok(layout.holds_intact(blob).await),
            Self::Overlay(_) | Self::Carried(_) => Ok(self.check_blob(blob).await.is_ok()),
            Self::NewArchive(archive) => Ok(archive.has_blob(&blob.digest)),
        }
    }

    pub(crate) async fn manifest(
        &self,
        descriptor: &Descriptor,
        limits: &Limits,
    ) -> Result<RawManifest> {
        let digest = &descriptor.digest;
        limits
            .check(Limit::ManifestBytes, descriptor.size)
            .map_err(|error| error.about("the manifest"))?;

        // A registry keeps manifests apart from blobs. The other stores do not.
        if let Some(repository) = self.registry_with(digest) {
            return repository.get_manifest(ManifestName::Digest(digest)).await;
        }
        let bytes = collect(self.blob(descriptor)).await?;
        RawManifest::parse(bytes, &descriptor.media_type, Some(digest))
    }

    /// Whether a manifest is surely here with all that it needs, and under `tag` if one is
    /// given. Only a registry vouches for that.
    pub(crate) async fn surely_has_image(
        &self,
        digest: &Digest,
        tag: Option<&str>,
    ) -> Result<bool> {
        let Self::Registry(repository) = self else {
            return Ok(false);
        };
        let name = ManifestName::tag_or_digest(tag, digest);
        let current = repository.probe_manifest(name).await?;
        Ok(current.if_sure() == Some(digest))
    }

    /// Makes sure that a blob is here. A small one is sent to a registry without asking first.
    pub(super) async fn put_blob(
        &self,
        blob: &Descriptor,
        source: &Self,
        meter: &Meter,
    ) -> Result<()> {
        let open = || meter.watch(source.blob(blob));
        match self {
            Self::Registry(repository) => {
                let origin = source.holder_of(&blob.digest).repository();
                repository.put_blob(blob, &open, origin).await
            }
            Self::Layout(layout) => layout.put_blob(blob, &open).await,
            Self::NewArchive(archive) => archive.put_blob(blob, &open).await,
            Self::Overlay(_) | Self::Carried(_) => Err(read_only()),
        }
    }

    /// As `put_blob`, with no progress to show.
    pub(crate) async fn put_small_blob(&self, blob: &Descriptor, source: &Self) -> Result<()> {
        self.put_blob(blob, source, &Meter::new(&Observer::default(), blob.size))
            .await
    }

    /// Stores a manifest that another leads to, and that needs no name of its own.
    pub(crate) async fn put_manifest(&self, manifest: &RawManifest) -> Result<()> {
        match self {
            Self::Registry(_) => self.put_root(manifest, None).await,
            Self::Layout(layout) => layout.put_manifest(manifest).await,
            Self::NewArchive(archive) => {
                let open = || stream::iter([Ok(manifest.bytes.clone())]).boxed();
                archive.put_blob(&manifest.descriptor, &open).await
            }
            Self::Overlay(_) | Self::Carried(_) => Err(read_only()),
        }
    }

    /// Stores a top-level manifest. It is the last step, so a name never leads to half an image.
    pub(crate) async fn put_root(&self, manifest: &RawManifest, name: Option<&str>) -> Result<()> {
        match self {
            Self::Registry(repository) => {
                repository.put_manifest(manifest, name).await?;
                Ok(())
            }
            Self::Layout(layout) => {
                layout.put_manifest(manifest).await?;
                layout.add_to_index(&manifest.descriptor, name).await
            }
            // An archive gets its names when it is finished.
            Self::NewArchive(_) => Err(Error::invalid("an archive takes no name by itself")),
            Self::Overlay(_) | Self::Carried(_) => Err(read_only()),
        }
    }

    /// The repository of the target that should have this content, if it was carried without it.
    pub(crate) fn left_to(&self, digest: &Digest) -> Option<&Repository> {
        match self.holder_of(digest) {
            Self::Carried(carried) => carried.left_to(digest),
            _ => None,
        }
    }

    fn registry_with(&self, digest: &Digest) -> Option<&Repository> {
        match self.holder_of(digest) {
            Self::Registry(repository) => Some(repository),
            _ => self.left_to(digest),
        }
    }

    /// The store that answers for a digest: this one, or one below it.
    fn holder_of(&self, digest: &Digest) -> &Self {
        if let Self::Overlay(overlay) = self
            && let Some(below) = overlay.defers_to(digest)
        {
            return below.holder_of(digest);
        }
        self
    }
}

fn read_only() -> Error {
    Error::invalid("an image that is being read cannot be written to")
}

//! Moves the blobs of any number of images at once, so that each crosses to a place only once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::{OnceCell, Semaphore};

use super::backend::Store;
use super::meter::Meter;
use super::parts::Parts;
use crate::base::error::Result;
use crate::base::observer::Observer;
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::Descriptor;
use crate::oci::registry::{Repository, SMALL_BLOB};

const BLOBS_OF_AN_IMAGE_AT_ONCE: usize = 6;

/// One answer for each blob and place, shared by all the tasks that want it.
#[derive(Default)]
pub(crate) struct OncePerBlob<T> {
    cells: Mutex<BTreeMap<BlobAtPlace, Arc<OnceCell<T>>>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BlobAtPlace {
    /// A registry or a repository. All stores on disk count as one place, which has no name.
    place: Option<String>,
    digest: Digest,
}

impl<T> OncePerBlob<T> {
    /// The answer for a blob in a store's repository.
    pub(crate) fn in_repository(&self, store: &Store, blob: &Descriptor) -> Arc<OnceCell<T>> {
        self.at(store.repository().map(Repository::name), blob)
    }

    /// The answer for a blob anywhere in a store's registry.
    fn in_registry(&self, store: &Store, blob: &Descriptor) -> Arc<OnceCell<T>> {
        let host = store.repository().map(Repository::host_name);
        self.at(host.map(str::to_owned), blob)
    }

    fn at(&self, place: Option<String>, blob: &Descriptor) -> Arc<OnceCell<T>> {
        let key = BlobAtPlace {
            place,
            digest: blob.digest.clone(),
        };
        lock(&self.cells).entry(key).or_default().clone()
    }
}

/// The blobs that are on their way or have arrived.
///
/// A failure leaves its cell empty, so the next image tries from its own source.
pub(crate) struct Transfers {
    observer: Observer,
    /// Limits the large blobs that move at once.
    turns: Semaphore,
    registry_arrivals: OncePerBlob<()>,
    repository_arrivals: OncePerBlob<()>,
}

impl Transfers {
    pub(crate) fn new(observer: &Observer, large_at_once: usize) -> Self {
        Self {
            observer: observer.clone(),
            turns: Semaphore::new(large_at_once),
            registry_arrivals: OncePerBlob::default(),
            repository_arrivals: OncePerBlob::default(),
        }
    }

    /// Stores all that a manifest needs before it can be stored itself.
    pub(crate) async fn put_parts(
        &self,
        parts: &Parts,
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        self.put_blobs(&parts.blobs, source, destination).await?;
        for manifest in &parts.manifests {
            destination.put_manifest(manifest).await?;
        }
        Ok(())
    }

    /// Those that have arrived already cost nothing.
    pub(crate) async fn put_blobs(
        &self,
        blobs: &[Descriptor],
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        let transfers: Vec<_> = blobs
            .iter()
            .map(|blob| self.once_per_repository(blob, source, destination))
            .collect();
        stream::iter(transfers)
            .buffer_unordered(BLOBS_OF_AN_IMAGE_AT_ONCE)
            .try_collect()
            .await
    }

    /// Of the images that bring one blob to a repository, the first moves it and the others wait.
    async fn once_per_repository(
        &self,
        blob: &Descriptor,
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        let arrival = self.repository_arrivals.in_repository(destination, blob);
        arrival
            .get_or_try_init(|| self.once_per_registry(blob, source, destination))
            .await?;
        Ok(())
    }

    /// The first repository of a registry is sent the blob. The others wait, and then mount it.
    async fn once_per_registry(
        &self,
        blob: &Descriptor,
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        let arrival = self.registry_arrivals.in_registry(destination, blob);
        let mut was_sent_here = false;
        arrival
            .get_or_try_init(|| {
                was_sent_here = true;
                self.upload_in_turn(blob, source, destination)
            })
            .await?;
        if was_sent_here {
            return Ok(());
        }

        // The registry has the blob in another repository now, so this mounts it from there. Its
        // bytes have been counted once.
        let unheard = Meter::already_planned(&Observer::default(), blob.size);
        destination.put_blob(blob, source, &unheard).await
    }

    /// Moves the bytes. A large blob first waits until few enough others are moving.
    async fn upload_in_turn(
        &self,
        blob: &Descriptor,
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        let _turn = if blob.size > SMALL_BLOB {
            self.turns.acquire().await.ok()
        } else {
            None
        };

        let meter = Meter::already_planned(&self.observer, blob.size);
        destination.put_blob(blob, source, &meter).await?;
        meter.complete();
        Ok(())
    }
}

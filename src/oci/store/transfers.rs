//! Moves the blobs of any number of images at once, so that each crosses to a registry or layout only once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::{OnceCell, Semaphore};

use super::Store;
use super::copy::Parts;
use crate::base::error::Result;
use crate::base::observer::{Notice, Observer};
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::Descriptor;
use crate::oci::registry::BlobStream;

/// Up to this size a blob costs round trips, not bandwidth, and need not wait for its turn.
const SMALL: u64 = 256 << 10;
const BLOBS_OF_AN_IMAGE_AT_ONCE: usize = 6;

/// One answer for each blob and place, shared by all the tasks that want it.
#[derive(Default)]
pub(crate) struct OncePerBlob<T>(Mutex<BTreeMap<Placed, Arc<OnceCell<T>>>>);

type Placed = (String, Digest);

impl<T> OncePerBlob<T> {
    /// The answer for a blob in a store's repository. All stores on disk count as one place.
    pub(crate) fn in_repository(&self, store: &Store, blob: &Descriptor) -> Arc<OnceCell<T>> {
        self.cell(store.repository_name(), blob)
    }

    #[deprecated(note = "use in_repository(store, blob)")]
    pub(crate) fn cell(&self, place: String, blob: &Descriptor) -> Arc<OnceCell<T>> {
        lock(&self.0)
            .entry((place, blob.digest.clone()))
            .or_default()
            .clone()
    }
}

pub(crate) struct Transfers {
    observer: Observer,
    turns: Semaphore,
    /// By registry, and by repository. A failure leaves its cell empty, so the next image tries from its own source.
    arrivals: OncePerBlob<()>,
}

impl Transfers {
    pub(crate) fn new(observer: &Observer, large_at_once: usize) -> Self {
        Self {
            observer: observer.clone(),
            turns: Semaphore::new(large_at_once),
            arrivals: OncePerBlob::default(),
        }
    }

    /// Stores all that a manifest needs before it can be stored itself.
    pub(crate) async fn put_parts(
        &self,
        parts: &Parts,
        source: &Store,
        destination: &Store,
    ) -> Result<()> {
        let blobs: Vec<_> = parts
            .blobs
            .iter()
            .map(|blob| self.put_blob(blob, source, destination))
            .collect();
        stream::iter(blobs)
            .buffer_unordered(BLOBS_OF_AN_IMAGE_AT_ONCE)
            .try_collect::<()>()
            .await?;
        for manifest in &parts.manifests {
            destination.put_manifest(manifest).await?;
        }
        Ok(())
    }

    async fn put_blob(&self, blob: &Descriptor, source: &Store, destination: &Store) -> Result<()> {
        let arrival = |place: String| self.arrivals.cell(place, blob);
        let (in_registry, in_repository) = (
            arrival(destination.host().to_owned()),
            arrival(format!("{}/", destination.repository_name())),
        );
        let cross = || async {
            let _turn = if blob.size > SMALL {
                self.turns.acquire().await.ok()
            } else {
                None
            };
            let meter = Meter::of_planned(&self.observer, blob.size);
            destination
                .put_blob(blob, source, &meter)
                .await
                .map(|()| meter.complete())
        };
        let place = || async {
            let mut has_crossed = false;
            let first = || {
                has_crossed = true;
                cross()
            };
            in_registry.get_or_try_init(first).await?;
            if has_crossed {
                return Ok(());
            }
            destination
                .put_blob(
                    blob,
                    source,
                    &Meter::of_planned(&Observer::new(|_| {}), blob.size),
                )
                .await
        };
        in_repository.get_or_try_init(place).await.copied()
    }
}

/// Reports one blob's progress. Bytes that a retry sends again are counted once.
pub(crate) struct Meter {
    observer: Observer,
    size: u64,
    furthest: Arc<AtomicU64>,
}

impl Meter {
    pub(crate) fn new(observer: &Observer, size: u64) -> Self {
        observer.tell(Notice::BytesPlanned(size));
        Self::of_planned(observer, size)
    }

    fn of_planned(observer: &Observer, size: u64) -> Self {
        Self {
            observer: observer.clone(),
            size,
            furthest: Arc::default(),
        }
    }

    pub(crate) fn watch(&self, pieces: BlobStream) -> BlobStream {
        let (observer, furthest, mut position) = (self.observer.clone(), self.furthest.clone(), 0);
        let watched = pieces.inspect_ok(move |piece| {
            position += piece.len() as u64;
            observer.tell(Notice::BytesMoved(
                position.saturating_sub(furthest.fetch_max(position, Ordering::Relaxed)),
            ));
        });
        watched.boxed()
    }

    fn complete(&self) {
        self.observer.tell(Notice::BytesMoved(
            self.size
                .saturating_sub(self.furthest.load(Ordering::Relaxed)),
        ));
    }
}

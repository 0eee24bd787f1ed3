//! The one way that images move: blobs, then child manifests, then the name. Bytes are never changed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Resolved, Store};
use crate::error::Result;
use crate::image::{Contents, Descriptor, RawManifest};
use crate::limits::{Limit, Limits};
use crate::registry::{BlobStream, Event, Observer, Settings};

const BLOBS_AT_ONCE: usize = 6;

/// What is present is skipped, so running again resumes.
pub(crate) async fn copy(image: &Resolved, destination: &Store, name: Option<&str>, settings: &Settings) -> Result<()> {
    if destination.has_complete(image.root.digest(), name).await? {
        return Ok(());
    }
    let Parts { blobs, manifests } = parts(&image.store, &image.root, Some(destination), &settings.limits).await?;
    let transfers: Vec<_> = blobs.into_iter().map(|blob| (Meter::new(&settings.observer, blob.size), blob)).collect();
    let transfer = |(meter, blob): (Meter, Descriptor)| async move {
        destination.put_blob(&blob, &image.store, &meter).await.map(|()| meter.complete())
    };
    stream::iter(transfers).map(transfer).buffer_unordered(BLOBS_AT_ONCE).try_collect::<()>().await?;
    for manifest in &manifests {
        destination.put_manifest(manifest).await?;
    }
    destination.put_root(&image.root, name).await
}

/// All that a manifest leads to, each once.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) blobs: Vec<Descriptor>,
    /// Children before their parents, and without the root.
    pub(super) manifests: Vec<RawManifest>,
}

/// Leaves out the manifests that `destination` has, and all below them.
pub(super) async fn parts(
    source: &Store,
    root: &RawManifest,
    destination: Option<&Store>,
    limits: &Limits,
) -> Result<Parts> {
    let mut parts = Parts::default();
    let mut seen = BTreeSet::new();
    let mut visited = 0;
    // The manifests from the root down, each with the number of its children that are done.
    let mut route = vec![(root.clone(), 0)];
    while let Some((manifest, done)) = route.pop() {
        let child = match &manifest.contents {
            Contents::Index(entries) => entries.get(done).map(|entry| entry.descriptor.clone()),
            Contents::Image(image) => {
                let blobs = image.layers.iter().chain([&image.config]);
                parts
                    .blobs
                    .extend(blobs.filter(|blob| !blob.is_foreign() && seen.insert(blob.digest.clone())).cloned());
                None
            }
        };
        let Some(child) = child else {
            parts.manifests.extend((!route.is_empty()).then_some(manifest));
            continue;
        };
        route.push((manifest, done + 1));
        if !seen.insert(child.digest.clone()) {
            continue;
        }
        visited += 1;
        limits.check(Limit::Manifests, visited)?;
        limits.check(Limit::IndexDepth, route.len() as u64)?;
        if let Some(destination) = destination
            && destination.has_complete(&child.digest, None).await?
        {
            continue;
        }
        route.push((source.manifest(&child, limits).await?, 0));
    }
    Ok(parts)
}

/// Reports one blob's progress. Bytes that a retry sends again are counted once.
pub(crate) struct Meter {
    observer: Observer,
    size: u64,
    furthest: Arc<AtomicU64>,
}

impl Meter {
    pub(crate) fn new(observer: &Observer, size: u64) -> Self {
        observer.tell(Event::Planned(size));
        Self { observer: observer.clone(), size, furthest: Arc::default() }
    }

    pub(crate) fn watch(&self, pieces: BlobStream) -> BlobStream {
        let (observer, furthest, mut position) = (self.observer.clone(), self.furthest.clone(), 0);
        let watched = pieces.inspect_ok(move |piece| {
            position += piece.len() as u64;
            observer.tell(Event::Moved(position.saturating_sub(furthest.fetch_max(position, Ordering::Relaxed))));
        });
        watched.boxed()
    }

    fn complete(&self) {
        self.observer.tell(Event::Moved(self.size.saturating_sub(self.furthest.load(Ordering::Relaxed))));
    }
}

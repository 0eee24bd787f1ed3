//! The one way that images move: blobs, then child manifests, then the name. Bytes are never changed.

use std::collections::BTreeSet;

use super::{Resolved, Store, Transfers};
use crate::base::error::Result;
use crate::base::limits::{Limit, Limits};
use crate::base::observer::Notice;
use crate::oci::image::{Contents, Descriptor, RawManifest, total_size};
use crate::oci::registry::Settings;

const BLOBS_AT_ONCE: usize = 6;

/// What is present is skipped, so running again resumes.
pub(crate) async fn copy(
    image: &Resolved,
    destination: &Store,
    name: Option<&str>,
    settings: &Settings,
) -> Result<()> {
    if destination.has_complete(image.root.digest(), name).await? {
        return Ok(());
    }
    let parts = parts(
        &image.store,
        &image.root,
        Some(destination),
        &settings.limits,
    )
    .await?;
    settings
        .observer
        .tell(Notice::BytesPlanned(total_size(&parts.blobs)));
    Transfers::new(&settings.observer, BLOBS_AT_ONCE)
        .put_parts(&parts, &image.store, destination)
        .await?;
    destination.put_root(&image.root, name).await
}

/// All that a manifest leads to, each once.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) blobs: Vec<Descriptor>,
    /// Children before their parents, and without the root.
    pub(crate) manifests: Vec<RawManifest>,
}

/// Leaves out the manifests that `destination` has, and all below them.
pub(crate) async fn parts(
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
                parts.blobs.extend(
                    blobs
                        .filter(|blob| !blob.is_foreign() && seen.insert(blob.digest.clone()))
                        .cloned(),
                );
                None
            }
        };
        let Some(child) = child else {
            parts
                .manifests
                .extend((!route.is_empty()).then_some(manifest));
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

//! Finds the blobs and child manifests that an image consists of.

use std::collections::BTreeSet;
use std::vec;

use super::backend::Store;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::Digest;
use crate::oci::image::{Contents, Descriptor, RawManifest};

/// All that a manifest leads to, each once.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) blobs: Vec<Descriptor>,
    /// Children before their parents, and without the root.
    pub(crate) manifests: Vec<RawManifest>,
}

/// A manifest on the way down from the root.
struct OpenManifest {
    manifest: RawManifest,
    children_left: vec::IntoIter<Descriptor>,
}

impl OpenManifest {
    fn new(manifest: RawManifest) -> Self {
        let children: Vec<Descriptor> = manifest.children().cloned().collect();
        Self {
            manifest,
            children_left: children.into_iter(),
        }
    }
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
    let mut manifests_seen = 0;
    let mut route = vec![OpenManifest::new(root.clone())];

    while let Some(mut open) = route.pop() {
        let Some(child) = open.children_left.next() else {
            parts.add_blobs_of(&open.manifest, &mut seen);
            let is_root = route.is_empty();
            if !is_root {
                parts.manifests.push(open.manifest);
            }
            continue;
        };
        route.push(open);

        if !seen.insert(child.digest.clone()) {
            continue;
        }
        manifests_seen += 1;
        limits.check(Limit::Manifests, manifests_seen)?;
        limits.check(Limit::IndexDepth, route.len() as u64)?;

        if let Some(destination) = destination
            && destination.surely_has_image(&child.digest, None).await?
        {
            continue;
        }
        let manifest = source.manifest(&child, limits).await;
        let manifest = manifest.map_err(|error| about_child(error, &child, &route))?;
        route.push(OpenManifest::new(manifest));
    }
    Ok(parts)
}

/// Says that the fault is in one entry of an index, and not in the image's name.
fn about_child(error: Error, child: &Descriptor, route: &[OpenManifest]) -> Error {
    let mut subject = format!("its manifest {}", child.digest);
    if let Some(Contents::Index(entries)) = route.last().map(|parent| &parent.manifest.contents)
        && let Some(entry) = entries.iter().find(|entry| entry.descriptor == *child)
        && let Some(platform) = &entry.platform
    {
        subject += &format!(" for {platform}");
    }

    let error = error.about(subject);
    if error.kind() != ErrorKind::NotFound {
        return error;
    }
    error.with_help("the index lists it, so copy the image with all of its platforms to there")
}

impl Parts {
    /// Foreign layers lie outside any store, and stay there.
    fn add_blobs_of(&mut self, manifest: &RawManifest, seen: &mut BTreeSet<Digest>) {
        let Some(image) = manifest.image() else {
            return;
        };
        for blob in image.layers.iter().chain([&image.config]) {
            if !blob.is_foreign() && seen.insert(blob.digest.clone()) {
                self.blobs.push(blob.clone());
            }
        }
    }
}

//! Works out which blobs the far side of an air gap has, from its record.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::reference::{Digest, Reference};
use crate::base::wording::count;
use crate::oci::store;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::state::FarBlobs;
use crate::workflow::mirror::formats::{RecordedImage, recorded_digest};
use crate::workflow::mirror::job::Job;
use crate::workflow::mirror::parallel::in_parallel;

/// None, unless the options name a record. An image that failed there counts for nothing.
pub(super) async fn far_blobs(jobs: &[Job], context: &MirrorContext) -> Result<FarBlobs> {
    let mut blobs = FarBlobs::new();
    let Some(record) = &context.since else {
        return Ok(blobs);
    };

    let mut without_list = Vec::new();
    for image in record.images.iter().filter(|image| !image.incomplete) {
        if image.contents.blobs.is_empty() {
            without_list.push(image);
        }
        let home: Reference = image.destination.parse()?;
        for digest in &image.contents.blobs {
            blobs
                .entry(recorded_digest(digest)?)
                .or_insert_with(|| home.clone());
        }
    }

    add_from_sources(&without_list, &mut blobs, jobs, context).await?;
    Ok(blobs)
}

/// Older records list no blobs, but an image's source may still have the manifests that do.
async fn add_from_sources(
    images: &[&RecordedImage],
    blobs: &mut FarBlobs,
    jobs: &[Job],
    context: &MirrorContext,
) -> Result<()> {
    // A record must not lead to registries that this run has no business with.
    let in_registries = jobs.iter().filter(|job| job.image.is_in_registry());
    let hosts: BTreeSet<&str> = in_registries
        .map(|job| job.image.reference.host())
        .collect();

    let reads = images
        .iter()
        .map(|image| blobs_at_source(image, &hosts, context));
    let mut unknown = Vec::new();
    for (image, found) in images.iter().zip(in_parallel(reads).await) {
        let Ok(Some(digests)) = found else {
            unknown.push(&image.source);
            continue;
        };
        let home: Reference = image.destination.parse()?;
        for digest in digests {
            blobs.entry(digest).or_insert_with(|| home.clone());
        }
    }

    if let Some(first) = unknown.first() {
        context.observer().warn(&format!(
            "the record does not list the layers of {}, such as {first}, and no source shows them, \
             so they may be exported again",
            count(unknown.len(), "image")
        ));
    }
    Ok(())
}

/// `None` if there is nowhere to ask.
async fn blobs_at_source(
    image: &RecordedImage,
    hosts: &BTreeSet<&str>,
    context: &MirrorContext,
) -> Result<Option<Vec<Digest>>> {
    let source: Reference = image.source.parse()?;
    if !hosts.contains(source.host()) {
        return Ok(None);
    }
    let Some(digest) = &image.digest else {
        return Ok(None);
    };

    let mut blobs = Vec::new();
    let attached = image
        .attachments
        .iter()
        .map(|attachment| &attachment.digest);
    for digest in [digest].into_iter().chain(attached) {
        let pinned = source.at_digest(&recorded_digest(digest)?);
        let name_to_read = context.options.overrides.apply(&pinned)?;
        let content = context.source_client.resolve_remote(&name_to_read).await?;
        let parts = store::parts(&content.store, &content.root, None, context.limits()).await?;
        blobs.extend(parts.blobs.into_iter().map(|blob| blob.digest));
    }
    Ok(Some(blobs))
}

//! Copies one image: blobs, then child manifests, then the name. Bytes are never changed.

use super::backend::{Resolved, Store};
use super::parts::parts;
use super::transfers::Transfers;
use crate::base::error::Result;
use crate::base::observer::Notice;
use crate::oci::image::total_size;
use crate::oci::registry::Settings;

pub(super) const BLOBS_AT_ONCE: usize = 6;

/// What is present is skipped, so running again resumes.
pub(crate) async fn copy(
    image: &Resolved,
    destination: &Store,
    name: Option<&str>,
    settings: &Settings,
) -> Result<()> {
    if destination
        .surely_has_image(image.root.digest(), name)
        .await?
    {
        return Ok(());
    }

    let parts = parts(
        &image.store,
        &image.root,
        Some(destination),
        &settings.limits,
    )
    .await?;
    let observer = &settings.observer;
    observer.tell(Notice::BytesPlanned(total_size(&parts.blobs)));

    let transfers = Transfers::new(observer, BLOBS_AT_ONCE);
    transfers
        .put_parts(&parts, &image.store, destination)
        .await?;
    destination.put_root(&image.root, name).await
}

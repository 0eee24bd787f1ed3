//! Tells bundles and catalogs from other images, by their labels.

use crate::base::error::Result;
use crate::oci::client::Client;
use crate::oci::image::read_labels;
use crate::oci::store::Resolved;
use crate::workflow::input::{ImageKind, classify_image};

/// An image that cannot be read may be a bundle, so it is an error, and not a plain image.
pub(super) async fn kind_of(image: &Resolved, client: &Client) -> Result<ImageKind> {
    let Some(chosen) = client.choose_image_if_any(image).await? else {
        return Ok(ImageKind::Other);
    };
    if !chosen.parts.is_container() {
        return Ok(ImageKind::Other);
    }

    let config = client.config(image, &chosen.parts).await?;
    match read_labels(&config) {
        Ok(labels) => classify_image(&labels),
        // It has arrived whole, and no tool would find a bundle's labels in it.
        Err(_) => Ok(ImageKind::Other),
    }
}

//! Tells bundles and catalogs from other images, by their labels.

use std::pin::pin;

use futures_util::future::{Either, select};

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

/// As [`kind_of`], for a caller that reads a bundle's files next. Asking for them meanwhile saves a
/// round trip. If the image is no bundle, they are not waited for.
pub(super) async fn kind_with_prefetch(image: &Resolved, client: &Client) -> Result<ImageKind> {
    let kind = pin!(kind_of(image, client));
    let prefetch = pin!(client.prefetch_small_layers(image));

    match select(kind, prefetch).await {
        Either::Left((Ok(ImageKind::Bundle), prefetch)) => {
            prefetch.await?;
            Ok(ImageKind::Bundle)
        }
        Either::Left((other, _)) => other,
        Either::Right((prefetched, kind)) => {
            let kind = kind.await?;
            if kind == ImageKind::Bundle {
                prefetched?;
            }
            Ok(kind)
        }
    }
}

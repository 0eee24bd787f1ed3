//! Looks into an image that the user named, to see what it is and what it needs.

use super::catalog::{self, CatalogInput, PreparedCatalog};
use super::image_kind::kind_with_prefetch;
use super::named::NamedImage;
use super::needs::BundleNeeds;
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::oci::catalog::CatalogImage;
use crate::olm::catalog::ReadDepth;
use crate::workflow::input::ImageKind;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::CatalogRequest;

/// What a source turned out to be.
pub(super) enum FoundSource {
    /// An image that needs no other, or that was not looked into.
    Image(NamedImage),
    Bundle {
        image: NamedImage,
        needs: BundleNeeds,
    },
    Catalog {
        /// As the user named it.
        name: String,
        /// An error here is a fault of the selection, and stops the run.
        prepared: Result<PreparedCatalog>,
    },
}

/// With a `request` of its own, the image must be a catalog.
pub(super) async fn look_into(
    image: NamedImage,
    request: Option<&CatalogRequest>,
    context: &MirrorContext,
) -> Result<FoundSource> {
    if !context.options.with_related {
        return Ok(FoundSource::Image(image));
    }

    let client = &context.source_client;
    let kind = kind_with_prefetch(&image.content, client).await?;
    if request.is_some() && kind != ImageKind::Catalog {
        return Err(Error::invalid("it is not a catalog").with_hint(MirrorHint::AddAsPlainImage));
    }

    match kind {
        ImageKind::Catalog => read_catalog(image, request, context).await,
        ImageKind::Bundle => {
            let needs = BundleNeeds::of_image(&image.content, client).await?;
            Ok(FoundSource::Bundle { image, needs })
        }
        ImageKind::Other => Ok(FoundSource::Image(image)),
    }
}

async fn read_catalog(
    image: NamedImage,
    request: Option<&CatalogRequest>,
    context: &MirrorContext,
) -> Result<FoundSource> {
    let client = &context.source_client;
    let (original, catalog) =
        CatalogImage::read(client, image.content, ReadDepth::Skimming).await?;

    let name = image.reference.to_string();
    let input = CatalogInput {
        catalog,
        original: Some(original),
        reference: image.reference,
        notes: image.notes,
        attachments: image.attachments,
    };
    let prepared = catalog::prepare(input, request, context).await;
    Ok(FoundSource::Catalog { name, prepared })
}

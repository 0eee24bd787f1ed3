//! The images that a bundle names.

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::client::Client;
use crate::oci::store::{Resolved, blocking};
use crate::olm::bundle::Bundle;

/// What a bundle needs in order to run, and what only looks as if it might.
#[derive(Default)]
pub(crate) struct BundleNeeds {
    pub(crate) images: Vec<NeededImage>,
    pub(super) lookalikes: Vec<PossibleImage>,
    /// Where it should name an image and names none, in words.
    pub(super) blank_places: Vec<String>,
}

/// An image that a bundle runs.
pub(crate) struct NeededImage {
    /// It need not be a valid reference.
    pub(crate) written: String,
    /// Where the bundle names it, in words.
    pub(super) place: String,
}

/// A value that looks like an image, in a place where OLM does not expect one.
pub(super) struct PossibleImage {
    pub(super) reference: Reference,
    /// Its file, line and column.
    pub(super) place: String,
}

impl BundleNeeds {
    pub(super) fn of(bundle: &Bundle) -> Result<Self> {
        let mut needs = Self::default();
        let csv = bundle.readable_csv()?;
        for blank in csv.blank_images() {
            needs.blank_places.push(blank.place());
        }
        for used in csv.images() {
            needs.images.push(NeededImage {
                written: used.reference.to_string(),
                place: used.place(),
            });
        }
        for (reference, node) in bundle.lookalike_images() {
            let place = node.location().to_string();
            needs.lookalikes.push(PossibleImage { reference, place });
        }
        Ok(needs)
    }

    /// Downloads a bundle's image, and reads it.
    pub(crate) async fn of_image(image: &Resolved, client: &Client) -> Result<Self> {
        let unpacked = client.unpack_if_bundle(image).await?;
        blocking(move || Self::of(&unpacked.into_bundle()?)).await
    }
}

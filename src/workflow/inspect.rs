//! Reads a bundle in order to describe it, with the form of its image if it has one.

use std::collections::BTreeMap;

use super::input;
use super::session::Session;
use crate::base::error::Result;
use crate::oci::image::Descriptor;
use crate::oci::store::Address;
use crate::olm::bundle::Bundle;

/// A bundle, and where it was found.
pub(crate) struct Inspected {
    pub(crate) address: Address,
    pub(crate) bundle: Bundle,
    /// `None` for a directory.
    pub(crate) image: Option<InspectedImage>,
}

/// The image that holds a bundle.
pub(crate) struct InspectedImage {
    /// Of what the name leads to, be that an image or an index.
    pub(crate) manifest: Descriptor,
    /// Only an index lists platforms.
    pub(crate) platforms: Option<Vec<String>>,
    pub(crate) layers: Vec<Descriptor>,
    pub(crate) labels: BTreeMap<String, String>,
}

pub(crate) fn inspect(session: &Session, location: &str) -> Result<Inspected> {
    let address = session.source(location)?;
    if let Address::Directory(_) = address {
        return Ok(Inspected {
            address,
            bundle: input::load_bundle(session, location, None)?,
            image: None,
        });
    }

    let client = &session.client;
    let resolved = session.transfer("Pulling", client.resolve(&address))?;
    let unpacked = session
        .transfer("Pulling", client.unpack_if_bundle(&resolved))
        .map_err(|error| error.about(&address))?;
    input::refuse_catalog_image(&unpacked.info.labels, &address)?;

    let image = InspectedImage {
        manifest: resolved.root.descriptor,
        platforms: unpacked.info.index_platforms.clone(),
        layers: unpacked.parts.layers.clone(),
        labels: unpacked.info.labels.clone(),
    };
    Ok(Inspected {
        address,
        bundle: unpacked.into_bundle()?,
        image: Some(image),
    })
}

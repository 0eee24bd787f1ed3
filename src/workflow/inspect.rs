//! Reads a bundle or a catalog in order to describe it.

use std::collections::BTreeMap;
use std::path::Path;

use super::input::{self, DirectoryKind, ImageKind};
use super::session::Session;
use crate::base::error::Result;
use crate::base::reference::Digest;
use crate::disk::catalog::Catalog;
use crate::oci::catalog::CatalogImage;
use crate::oci::image::Descriptor;
use crate::oci::store::Address;
use crate::olm::bundle::Bundle;
use crate::olm::catalog::ReadDepth;

/// What was at a location.
pub(crate) enum Inspected {
    Bundle(Box<InspectedBundle>),
    Catalog(Box<InspectedCatalog>),
}

/// A catalog, and where it was found.
pub(crate) struct InspectedCatalog {
    pub(crate) address: Address,
    pub(crate) catalog: Catalog,
    /// `None` for a directory.
    pub(crate) digest: Option<Digest>,
}

/// A bundle, and where it was found.
pub(crate) struct InspectedBundle {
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
    let inspected = match &address {
        Address::Directory(directory) => inspect_directory(session, directory, &address)?,
        _ => inspect_image(session, &address)?,
    };

    // A list that lacks what could not be read would pass for the whole.
    if let Inspected::Catalog(found) = &inspected {
        let whole = found.catalog.outline().refuse_lost_objects();
        whole.map_err(|error| error.about(&address))?;
    }
    Ok(inspected)
}

fn inspect_directory(session: &Session, directory: &Path, address: &Address) -> Result<Inspected> {
    let limits = session.limits;
    Ok(match input::classify_directory(directory, limits)? {
        DirectoryKind::Catalog => Inspected::Catalog(Box::new(InspectedCatalog {
            address: address.clone(),
            catalog: Catalog::from_directory(directory, ReadDepth::Skimming, limits)?,
            digest: None,
        })),
        kind => Inspected::Bundle(Box::new(InspectedBundle {
            address: address.clone(),
            bundle: input::read_bundle_directory(directory, &kind, limits, None)?,
            image: None,
        })),
    })
}

fn inspect_image(session: &Session, address: &Address) -> Result<Inspected> {
    let client = &session.client;
    let resolved = session.transfer("Pulling", client.resolve(address))?;
    let unpacked = session
        .transfer("Pulling", client.unpack_if_bundle(&resolved))
        .map_err(|error| error.about(address))?;

    let kind =
        input::classify_image(&unpacked.info.labels).map_err(|error| error.about(address))?;
    if kind == ImageKind::Catalog {
        let digest = Some(resolved.root.digest().clone());
        let (_, catalog) = session
            .transfer(
                "Pulling",
                CatalogImage::read(client, resolved, ReadDepth::Skimming),
            )
            .map_err(|error| error.about(address))?;
        return Ok(Inspected::Catalog(Box::new(InspectedCatalog {
            address: address.clone(),
            catalog,
            digest,
        })));
    }

    let image = InspectedImage {
        manifest: resolved.root.descriptor,
        platforms: unpacked.info.index_platforms.clone(),
        layers: unpacked.parts.layers.clone(),
        labels: unpacked.info.labels.clone(),
    };
    Ok(Inspected::Bundle(Box::new(InspectedBundle {
        address: address.clone(),
        bundle: unpacked.into_bundle()?,
        image: Some(image),
    })))
}

//! Loads what is at a location, be that a directory or an image.

use super::directory::{
    DirectoryKind, catalog_is_no_bundle, classify_directory, read_bundle_directory,
};
use super::image::{ImageKind, classify_image};
use crate::base::error::Result;
use crate::base::reference::Digest;
use crate::disk::catalog::{Reading, Stored};
use crate::oci::catalog::CatalogImage;
use crate::oci::client::Client;
use crate::oci::store::{Address, blocking};
use crate::olm::bundle::Bundle;
use crate::workflow::session::Session;

/// A bundle or a catalog, read and parsed.
pub(crate) enum Loaded {
    /// Anything that is no catalog is loaded as a bundle, so that validation can say what it lacks.
    Bundle(Box<Bundle>),
    Catalog(Stored),
}

/// What was at a location.
pub(crate) struct LoadedLocation {
    pub(crate) content: Loaded,
    /// The image's digest. A directory has none.
    pub(crate) digest: Option<Digest>,
}

/// The bundle or catalog at a location. A package-manifest directory is neither, and is refused
/// with the names of its versions.
pub(crate) fn load(session: &Session, address: &Address) -> Result<LoadedLocation> {
    let Address::Directory(directory) = address else {
        let loaded = session.block_on(load_image(&session.client, address));
        return loaded.map_err(|error| error.about(address));
    };

    let limits = session.limits;
    let content = match classify_directory(directory, limits)? {
        DirectoryKind::Catalog => Loaded::Catalog(Stored::from_directory(
            directory,
            Reading::Thorough,
            limits,
        )?),
        kind => {
            let bundle = read_bundle_directory(directory, &kind, limits, None)?;
            Loaded::Bundle(Box::new(bundle))
        }
    };
    Ok(LoadedLocation {
        content,
        digest: None,
    })
}

/// The bundle at a location, as the user typed it. If something else is there, the error says
/// what, and what to name instead.
///
/// Files that `earlier` has too are not parsed again.
pub(crate) fn load_bundle(
    session: &Session,
    location: &str,
    earlier: Option<&Bundle>,
) -> Result<Bundle> {
    let address = session.source(location)?;
    if let Address::Directory(directory) = &address {
        let kind = classify_directory(directory, session.limits)?;
        return read_bundle_directory(directory, &kind, session.limits, earlier);
    }

    session
        .block_on(bundle_in_image(&session.client, &address))
        .map_err(|error| error.about(&address))?
        .ok_or_else(|| catalog_is_no_bundle(&address))
}

pub(crate) async fn load_image(client: &Client, address: &Address) -> Result<LoadedLocation> {
    let image = client.find(address).await?;
    let digest = Some(image.root.digest().clone());
    let unpacked = client.unpack(&image, true).await?;

    let content = match classify_image(&unpacked.info.labels)? {
        ImageKind::Catalog => {
            let (_, catalog) = CatalogImage::read(client, image, Reading::Thorough).await?;
            Loaded::Catalog(catalog)
        }
        ImageKind::Bundle | ImageKind::Other => {
            let bundle = blocking(move || unpacked.into_bundle()).await?;
            Loaded::Bundle(Box::new(bundle))
        }
    };
    Ok(LoadedLocation { content, digest })
}

/// `None` for a catalog, whose files are not read.
async fn bundle_in_image(client: &Client, address: &Address) -> Result<Option<Bundle>> {
    let image = client.find(address).await?;
    let unpacked = client.unpack(&image, true).await?;

    if classify_image(&unpacked.info.labels)? == ImageKind::Catalog {
        return Ok(None);
    }
    blocking(move || unpacked.into_bundle()).await.map(Some)
}

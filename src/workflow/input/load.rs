//! Loads what is at a location, be that a directory or an image.

use std::collections::BTreeMap;
use std::path::Path;

use super::directory::{
    DirectoryKind, catalog_is_no_bundle, classify_directory, read_bundle_directory,
};
use super::image::{ImageKind, classify_image};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::reference::Digest;
use crate::disk;
use crate::disk::catalog::Catalog;
use crate::oci::catalog::CatalogImage;
use crate::oci::client::Client;
use crate::oci::store::{Address, blocking};
use crate::olm::bundle::Bundle;
use crate::olm::catalog::ReadDepth;
use crate::olm::catalog::template::Template;
use crate::workflow::session::Session;

/// A bundle or a catalog, read and parsed.
pub(crate) enum Loaded {
    /// Anything that is no catalog is loaded as a bundle, so that validation can say what it lacks.
    Bundle(Box<Bundle>),
    Catalog(Catalog),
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
        DirectoryKind::Catalog => Loaded::Catalog(read_catalog_directory(directory, limits)?),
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

    let client = &session.client;
    let unpacked = session
        .block_on(async {
            let image = client.resolve_without_subject(&address).await?;
            client.unpack_if_bundle(&image).await
        })
        .map_err(|error| error.about(&address))?;

    refuse_catalog_image(&unpacked.info.labels, &address)?;
    unpacked
        .into_bundle()
        .map_err(|error| error.about(&address))
}

/// The version that an upgrade starts from. It must have a CSV, or nothing could be compared.
pub(crate) fn load_previous(session: &Session, location: &str) -> Result<Bundle> {
    let bundle = load_bundle(session, location, None).map_err(|error| error.about("--previous"))?;
    bundle
        .readable_csv()
        .map_err(|error| error.about(format_args!("--previous {location}")))?;
    Ok(bundle)
}

/// Reads a directory that is known to hold a catalog.
pub(crate) fn read_catalog_directory(directory: &Path, limits: Limits) -> Result<Catalog> {
    Catalog::from_directory(directory, ReadDepth::Thorough, limits)
}

/// Its findings name the file as it is given here.
pub(crate) fn read_template(path: &Path, limits: &Limits) -> Result<Template> {
    let bytes = disk::read_bytes(path)?;
    Template::parse(Source::new(&path.to_string_lossy(), bytes.into()), limits)
}

/// For work that needs a bundle: fails if the image at `address` has a catalog's labels.
pub(crate) fn refuse_catalog_image(
    labels: &BTreeMap<String, String>,
    address: &Address,
) -> Result<()> {
    match classify_image(labels).map_err(|error| error.about(address))? {
        ImageKind::Catalog => Err(catalog_is_no_bundle(address)),
        ImageKind::Bundle | ImageKind::Other => Ok(()),
    }
}

async fn load_image(client: &Client, address: &Address) -> Result<LoadedLocation> {
    let image = client.resolve_without_subject(address).await?;
    let digest = Some(image.root.digest().clone());
    let unpacked = client.unpack_if_bundle(&image).await?;

    let content = match classify_image(&unpacked.info.labels)? {
        ImageKind::Catalog => {
            let (_, catalog) = CatalogImage::read(client, image, ReadDepth::Thorough).await?;
            Loaded::Catalog(catalog)
        }
        ImageKind::Bundle | ImageKind::Other => {
            let bundle = blocking(move || unpacked.into_bundle()).await?;
            Loaded::Bundle(Box::new(bundle))
        }
    };
    Ok(LoadedLocation { content, digest })
}

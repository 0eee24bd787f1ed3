//! Tells a catalog's image by its labels, and reads the catalog in it.

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::cache::{USUAL_CACHE, needed_cache};
use super::files::{SpooledLayer, catalog_files, has_file_below, unpacked};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::limits::Limit;
use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::disk::Spool;
use crate::disk::catalog::Catalog;
use crate::oci::client::Client;
use crate::oci::image::{Descriptor, labels_of, parse_config, total_size};
use crate::oci::store::{Address, Below, Meter, Resolved, Store, blocking};
use crate::olm::catalog::{CONFIGS_LABEL, DATABASE_LABEL, ReadDepth};

const LAYERS_AT_ONCE: usize = 4;

/// The two settings of an image's config that together make its command.
pub(super) const COMMAND_KEYS: [&str; 2] = ["Entrypoint", "Cmd"];

/// An image that holds a catalog.
#[derive(Clone)]
pub(crate) struct CatalogImage {
    /// It serves the layers that were read, so that a copy need not fetch them again.
    pub(crate) image: Resolved,
    /// Where the catalog is, from the image's root and with no leading slash.
    pub(crate) directory: String,
    /// Whether it starts a server of its own.
    pub(crate) serves: bool,
    pub(crate) has_usual_cache: bool,
}

/// Whether an image with these labels holds a catalog. Fails for an SQLite index.
pub(crate) fn is_catalog(labels: &BTreeMap<String, String>) -> Result<bool> {
    if labels.contains_key(CONFIGS_LABEL) {
        return Ok(true);
    }
    if labels.contains_key(DATABASE_LABEL) {
        let message = "it is an old SQLite index, and only file-based catalogs are read";
        return Err(Error::invalid(message).with_help(
            "convert it with `opm migrate` of a release that still reads SQLite, \
             or use the publisher's file-based catalog",
        ));
    }
    Ok(false)
}

impl Client {
    /// Downloads a catalog's image and reads the catalog in it. Requires the feature `catalog`.
    ///
    /// Large files go to the system's temporary directory, and last as long as the catalog does.
    ///
    /// Fails if the image holds no file-based catalog, but not because the catalog is invalid.
    ///
    /// ```no_run
    /// # async fn list() -> Result<(), olm_bundle::Error> {
    /// let reference = "registry.example/acme/catalog:v1".parse()?;
    /// let catalog = olm_bundle::Client::new().pull_catalog(&reference).await?;
    /// for package in catalog.packages() {
    ///     println!("{package}");
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub async fn pull_catalog(&self, reference: &Reference) -> Result<Catalog> {
        let address = Address::Registry(reference.clone().or_latest());
        let image = self.resolve(&address).await?;

        let (_, catalog) = CatalogImage::read(self, image, ReadDepth::Thorough)
            .await
            .map_err(|error| error.about(&address))?;
        Ok(catalog)
    }
}

impl CatalogImage {
    /// Downloads the layers, and reads the catalog in them.
    pub(crate) async fn read(
        client: &Client,
        image: Resolved,
        depth: ReadDepth,
    ) -> Result<(Self, Catalog)> {
        let limits = client.settings().limits;
        let parts = client.choose_image(&image).await?.parts;
        let config = parse_config(&client.config(&image, &parts).await?)?;
        let directory = catalog_directory(&labels_of(&config)?)?;

        limits.check(Limit::CatalogBytes, total_size(&parts.layers))?;
        let layers = download_layers(client, &image.store, &parts.layers).await?;
        let at_hand = layers
            .iter()
            .map(|layer| (layer.digest.clone(), layer.bytes.clone()))
            .collect();

        let root = directory.clone();
        let command = command_of(&config);
        let cache = needed_cache(&command);
        let (catalog, has_usual_cache) = blocking(move || {
            let tree = unpacked(&layers, &root, limits)?;
            let catalog = Catalog::from_files(catalog_files(&tree, &root)?, depth, limits)?;
            let missing = cache.filter(|directory| !has_file_below(&tree, directory));
            let has_usual_cache = has_file_below(&tree, USUAL_CACHE);
            Ok((catalog.with_missing_cache(missing), has_usual_cache))
        })
        .await?;

        let store = Store::overlay(at_hand, Below::SameImage(image.store));
        let read = Self {
            image: Resolved { store, ..image },
            directory,
            serves: !command.is_empty(),
            has_usual_cache,
        };
        Ok((read, catalog))
    }

    /// The path of the cache that an image with no server brings for OLM's own.
    pub(crate) fn cache_to_extract(&self) -> Option<String> {
        (self.has_usual_cache && !self.serves).then(|| format!("/{USUAL_CACHE}"))
    }
}

fn catalog_directory(labels: &BTreeMap<String, String>) -> Result<String> {
    if !is_catalog(labels)? {
        return Err(Error::invalid("it is not a catalog's image")
            .with_help(format!("such an image has the label {CONFIGS_LABEL}")));
    }

    let label = &labels[CONFIGS_LABEL];
    match files::clean(label) {
        Some(directory) if !directory.is_empty() => Ok(directory),
        _ => {
            let message = format!(
                "its label names the catalog's directory as {}",
                quote(label)
            );
            Err(Error::invalid(message).with_help("build it with the catalog in /configs"))
        }
    }
}

fn command_of(config: &Value) -> Vec<&str> {
    COMMAND_KEYS
        .iter()
        .filter_map(|key| config["config"][key].as_array())
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

pub(super) async fn download_layers(
    client: &Client,
    store: &Store,
    layers: &[Descriptor],
) -> Result<Vec<SpooledLayer>> {
    let downloads: Vec<_> = layers
        .iter()
        .filter(|layer| !layer.is_foreign())
        .map(|layer| download_layer(client, store, layer))
        .collect();
    stream::iter(downloads)
        .buffered(LAYERS_AT_ONCE)
        .try_collect()
        .await
}

async fn download_layer(
    client: &Client,
    store: &Store,
    layer: &Descriptor,
) -> Result<SpooledLayer> {
    let meter = Meter::new(&client.settings().observer, layer.size);
    let mut pieces = meter.watch(store.blob(layer));

    let mut bytes = Spool::default();
    while let Some(piece) = pieces.try_next().await? {
        bytes.append(&piece)?;
    }
    Ok(SpooledLayer {
        digest: layer.digest.clone(),
        bytes,
    })
}

//! Makes the image of an author's catalog.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use super::base::{SERVER, ServerBase};
use super::cache::USUAL_CACHE;
use super::image::CatalogImage;
use super::new_layers::{NewLayer, Underlay, cache_layer, content_layer, files_layer};
use super::rebuild::{ImageChanges, USUAL_DIRECTORY};
use crate::base::error::{Error, Result};
use crate::disk;
use crate::disk::catalog::Catalog;
use crate::oci::client::Client;
use crate::oci::image::{ManifestFormat, OPAQUE_WHITEOUT};
use crate::oci::store::blocking;

/// The layer that holds a catalog.
pub(crate) struct CatalogLayer(NewLayer);

/// All that a new image is made from.
pub(crate) struct ImageRecipe<'a> {
    pub(crate) catalog: CatalogLayer,
    /// With none, the image has only files, and OLM brings the server.
    pub(crate) base: Option<&'a ServerBase>,
    /// A directory with the cache that opm has made of the catalog.
    pub(crate) cache: Option<&'a Path>,
    pub(crate) format: ManifestFormat,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) annotations: BTreeMap<String, String>,
    /// Seconds since 1970.
    pub(crate) created: u32,
}

impl CatalogLayer {
    /// With the catalog's own files, unchanged.
    pub(crate) fn of_files(catalog: &Catalog, base: Option<&ServerBase>) -> Result<Self> {
        files_layer(catalog, USUAL_DIRECTORY, underlay_of(base)).map(Self)
    }

    /// With a file for each package, for a catalog that has no files of its own.
    pub(crate) fn by_package(catalog: &Catalog, base: Option<&ServerBase>) -> Result<Self> {
        content_layer(catalog, USUAL_DIRECTORY, underlay_of(base)).map(Self)
    }

    /// Writes the files below `root` as a container would see them. Returns the catalog's directory.
    pub(crate) fn unpack_below(&self, root: &Path) -> Result<PathBuf> {
        let compressed = &self.0.compressed;
        let archive = GzDecoder::new(compressed.reader(0..compressed.len()));
        tar::Archive::new(archive)
            .unpack(root)
            .map_err(|cause| Error::io(format_args!("write to {}", root.display()), &cause))?;

        // A container runtime takes the marker away, and opm would read it as part of the catalog.
        let directory = root.join(USUAL_DIRECTORY);
        let whiteout = directory.join(OPAQUE_WHITEOUT);
        if disk::exists(&whiteout)? {
            std::fs::remove_file(&whiteout)
                .map_err(|cause| disk::write_error(&whiteout, &cause))?;
        }
        Ok(directory)
    }
}

fn underlay_of(base: Option<&ServerBase>) -> Underlay {
    match base {
        Some(base) if base.has_old_catalog => Underlay::OldCatalog,
        _ => Underlay::Nothing,
    }
}

impl CatalogImage {
    pub(crate) async fn assemble(recipe: ImageRecipe<'_>, client: &Client) -> Result<Self> {
        let base = recipe.base;

        let mut layers = Vec::new();
        let mut arguments = vec!["serve".to_owned(), format!("/{USUAL_DIRECTORY}")];
        if let Some(cache) = recipe.cache {
            layers.push(cache_layer(cache)?);
            arguments.push(format!("--cache-dir=/{USUAL_CACHE}"));
        }
        layers.push(recipe.catalog.0);

        let changes = ImageChanges {
            layers,
            directory: USUAL_DIRECTORY.to_owned(),
            hides_old: base.is_some_and(|base| base.has_old_catalog || base.needs_fresh_tmp),
            drops_own_layers: false,
            command: base.map(|_| [vec![SERVER.to_owned()], arguments]),
            labels: recipe.labels,
            annotations: recipe.annotations,
            format: Some(recipe.format),
            platforms: base.map(|base| base.platforms.clone()).unwrap_or_default(),
            memory: None,
            created: recipe.created,
        };

        Ok(Self {
            image: changes
                .made_to(base.map(|base| &base.image), client)
                .await?,
            directory: changes.directory,
            serves: base.is_some(),
            has_usual_cache: recipe.cache.is_some(),
        })
    }

    /// The same image with another catalog, on every platform. Its cache, which would not fit, goes.
    pub(crate) async fn with_catalog(&self, catalog: &Catalog, client: &Client) -> Result<Self> {
        let (catalog, directory) = (catalog.clone(), self.directory.clone());
        let layer = blocking(move || files_layer(&catalog, &directory, Underlay::OldCatalog));

        let changes = ImageChanges {
            layers: vec![layer.await?],
            directory: self.directory.clone(),
            hides_old: true,
            drops_own_layers: true,
            memory: Self::memory_of(client, &self.image).await?,
            ..ImageChanges::default()
        };
        Ok(Self {
            image: changes.made_to(Some(&self.image), client).await?,
            has_usual_cache: false,
            ..self.clone()
        })
    }
}

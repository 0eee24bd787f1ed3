//! Reads an image's files and labels into memory.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::future::try_join;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Client;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::Files;
use crate::base::limits::{Limit, Limits};
use crate::oci::image::{
    Contents, Descriptor, Flattener, ImageParts, IndexEntry, read_labels, total_size,
};
use crate::oci::registry::SMALL_BLOB;
use crate::oci::store::{Address, Meter, Resolved, blocking, collect};
use crate::olm::bundle::{Bundle, ImageInfo};
use crate::olm::catalog::CONFIGS_LABEL;

const LAYERS_AT_ONCE: usize = 4;
/// An image this large with no bundle label is some other image, and not worth downloading to find
/// that out.
const LARGEST_UNLABELLED_BUNDLE: u64 = 16 << 20;
/// BuildKit lists attestations under this platform.
const ATTESTATION_PLATFORM: &str = "unknown/unknown";

/// An image's files, and what else is known about it.
pub(crate) struct Unpacked {
    pub(crate) files: Files,
    pub(crate) info: ImageInfo,
    pub(crate) parts: ImageParts,
}

impl Unpacked {
    pub(crate) fn into_bundle(self) -> Result<Bundle> {
        Ok(Bundle::parse(self.files, None)?.with_image(self.info))
    }
}

/// The one image that a name stands for.
pub(crate) struct ChosenImage {
    pub(crate) parts: ImageParts,
    /// The platforms of the index that it was chosen from, if there was one.
    pub(crate) index_platforms: Option<Vec<String>>,
}

/// The images whose files a caller wants.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FilesWanted {
    OfAnyImage,
    OfBundlesOnly,
}

impl Client {
    /// Reads the bundle in the image at an address. An error names the address.
    pub(crate) async fn read_bundle(&self, address: &Address) -> Result<Bundle> {
        let image = self.resolve(address).await?;
        let unpacked = self.unpack_if_bundle(&image).await;
        blocking(move || unpacked?.into_bundle())
            .await
            .map_err(|error| error.about(address))
    }

    /// An image that is plainly no bundle comes back with its labels, but without its files.
    pub(crate) async fn unpack_if_bundle(&self, image: &Resolved) -> Result<Unpacked> {
        self.unpack_files(image, FilesWanted::OfBundlesOnly).await
    }

    /// Reads the files of any image.
    pub(crate) async fn unpack_any(&self, image: &Resolved) -> Result<Unpacked> {
        self.unpack_files(image, FilesWanted::OfAnyImage).await
    }

    /// Goes down through any indexes to one image. This machine's platform plays no part.
    pub(crate) async fn choose_image(&self, image: &Resolved) -> Result<ChosenImage> {
        let chosen = self.choose_image_if_any(image).await?;
        chosen.ok_or_else(|| {
            Error::corrupt("the index holds no image").with_help("push the image again")
        })
    }

    /// `None` for an index that is empty, or has only attestations.
    pub(crate) async fn choose_image_if_any(
        &self,
        image: &Resolved,
    ) -> Result<Option<ChosenImage>> {
        let limits = &self.settings().limits;
        let mut contents = image.root.contents.clone();
        let mut index_platforms = None;
        let mut depth = 0;

        loop {
            let mut entries = match contents {
                Contents::Image(parts) => {
                    return Ok(Some(ChosenImage {
                        parts,
                        index_platforms,
                    }));
                }
                Contents::Index(entries) => entries,
            };
            depth += 1;
            limits.check(Limit::IndexDepth, depth)?;

            entries.retain(|entry| entry.platform.as_deref() != Some(ATTESTATION_PLATFORM));
            index_platforms = Some(entries.iter().map(platform_name).collect());

            let Some(chosen) = preferred_entry(&entries) else {
                return Ok(None);
            };
            contents = image
                .store
                .manifest(&chosen.descriptor, limits)
                .await?
                .contents;
        }
    }

    /// An artifact has none.
    pub(crate) async fn labels(
        &self,
        image: &Resolved,
        parts: &ImageParts,
    ) -> Result<BTreeMap<String, String>> {
        if !parts.is_container() {
            return Ok(BTreeMap::new());
        }
        read_labels(&self.config(image, parts).await?)
    }

    pub(crate) async fn config(&self, image: &Resolved, parts: &ImageParts) -> Result<Bytes> {
        let limits = &self.settings().limits;
        limits
            .check(Limit::ConfigBytes, parts.config.size)
            .map_err(|error| error.about("the config"))?;
        self.fetch(image, &parts.config).await
    }

    /// Reads an image's layers into the cache of recent content, if together they are as small as
    /// those of most bundles. An image that runs is larger.
    pub(crate) async fn prefetch_small_layers(&self, image: &Resolved) -> Result<()> {
        if let Some(parts) = image.root.image()
            && image.store.repository().is_some()
            && total_size(&parts.layers) <= SMALL_BLOB
        {
            self.layers(image, parts).await?;
        }
        Ok(())
    }

    async fn unpack_files(&self, image: &Resolved, wanted: FilesWanted) -> Result<Unpacked> {
        let ChosenImage {
            parts,
            index_platforms,
        } = self.choose_image(image).await?;
        let mut info = ImageInfo {
            index_platforms,
            ..ImageInfo::default()
        };
        if !parts.is_container() {
            info.artifact_type = Some(parts.config.media_type.clone());
        }

        let only_bundles = wanted == FilesWanted::OfBundlesOnly;
        let mut layers = Vec::new();
        if only_bundles && total_size(&parts.layers) > LARGEST_UNLABELLED_BUNDLE {
            info.labels = self.labels(image, &parts).await?;
            if info.has_bundle_labels() && !is_catalog(&info) {
                layers = self.layers(image, &parts).await?;
            }
        } else {
            (info.labels, layers) =
                try_join(self.labels(image, &parts), self.layers(image, &parts)).await?;
        }

        // A catalog's files are streamed by their own reader.
        if only_bundles && is_catalog(&info) {
            layers.clear();
        }

        let limits = self.settings().limits;
        blocking(move || flatten(layers, parts, info, wanted, limits)).await
    }

    async fn layers(&self, image: &Resolved, parts: &ImageParts) -> Result<Vec<Bytes>> {
        let limits = &self.settings().limits;
        limits
            .check(Limit::BundleBytes, total_size(&parts.layers))
            .and(limits.check(Limit::Files, parts.layers.len() as u64))
            .map_err(|error| error.about("the layers"))?;
        if parts.layers.iter().any(Descriptor::is_foreign) {
            let message =
                "it has a foreign layer, which lies outside the registry and is not fetched";
            return Err(Error::invalid(message).with_help("build the bundle `FROM scratch`"));
        }

        let downloads: Vec<_> = parts
            .layers
            .iter()
            .map(|layer| self.fetch(image, layer))
            .collect();
        stream::iter(downloads)
            .buffered(LAYERS_AT_ONCE)
            .try_collect()
            .await
    }

    async fn fetch(&self, image: &Resolved, blob: &Descriptor) -> Result<Bytes> {
        let meter = Meter::new(&self.settings().observer, blob.size);
        let content = collect(meter.watch(image.store.blob(blob))).await?;

        if let Some(repository) = image.store.repository() {
            repository.keep_recent(blob, &content);
        }
        Ok(content)
    }
}

fn is_catalog(info: &ImageInfo) -> bool {
    info.labels.contains_key(CONFIGS_LABEL)
}

fn platform_name(entry: &IndexEntry) -> String {
    entry
        .platform
        .as_deref()
        .unwrap_or(ImageInfo::ANY_PLATFORM)
        .to_owned()
}

/// The entry for linux/amd64, or else one for any platform, or else the first.
fn preferred_entry(entries: &[IndexEntry]) -> Option<&IndexEntry> {
    let for_amd64 = entries
        .iter()
        .find(|entry| entry.platform.as_deref() == Some("linux/amd64"));
    let for_any = entries.iter().find(|entry| entry.platform.is_none());

    for_amd64.or(for_any).or(entries.first())
}

/// Lays the layers over one another.
fn flatten(
    layers: Vec<Bytes>,
    parts: ImageParts,
    mut info: ImageInfo,
    wanted: FilesWanted,
    limits: Limits,
) -> Result<Unpacked> {
    // An artifact's layers may be anything.
    let skips_non_archives = wanted == FilesWanted::OfBundlesOnly && !parts.is_container();

    let mut flattener = Flattener::new(limits);
    for (layer, descriptor) in layers.into_iter().zip(&parts.layers) {
        match flattener.apply(&layer[..]) {
            Ok(()) => {}
            Err(error) if skips_non_archives && error.kind() == ErrorKind::Corrupt => {}
            Err(error) => return Err(error.about(format_args!("layer {}", descriptor.digest))),
        }
    }

    let flattened = flattener.into_files()?;
    info.private_paths = flattened.private_paths;
    Ok(Unpacked {
        files: flattened.files,
        info,
        parts,
    })
}

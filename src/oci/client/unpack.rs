//! Reads an image's files and labels into memory.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::future::try_join;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Client;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::Files;
use crate::base::limits::Limit;
use crate::oci::image::{
    Contents, Descriptor, Flattener, ImageParts, IndexEntry, RawManifest, read_labels, total_size,
};
use crate::oci::store::{Meter, Resolved, blocking, collect};
use crate::olm::bundle::{Bundle, ImageInfo};
use crate::olm::catalog::CONFIGS_LABEL;

const LAYERS_AT_ONCE: usize = 4;
/// An image this large with no bundle label is some other image, and not worth downloading to find that out.
const LARGEST_UNLABELLED_BUNDLE: u64 = 16 << 20;

pub(crate) struct Unpacked {
    pub(crate) files: Files,
    pub(crate) info: ImageInfo,
    pub(crate) parts: ImageParts,
}

pub(crate) struct ChosenImage {
    pub(crate) parts: ImageParts,
    /// The platforms of the index that it was chosen from, if there was one.
    pub(crate) index_platforms: Option<Vec<String>>,
}

impl Unpacked {
    pub(crate) fn into_bundle(self) -> Result<Bundle> {
        Ok(Bundle::parse(self.files, None)?.with_image(self.info))
    }
}

impl Client {
    /// An image that is plainly no bundle comes back with its labels, but without its files.
    pub(crate) async fn unpack_if_bundle(&self, image: &Resolved) -> Result<Unpacked> {
        self.unpack(image, true).await
    }

    /// Reads the files of any image.
    pub(crate) async fn unpack_any(&self, image: &Resolved) -> Result<Unpacked> {
        self.unpack(image, false).await
    }

    /// The one image that a name stands for, even if it leads to an index.
    pub(crate) async fn choose_image(&self, image: &Resolved) -> Result<ChosenImage> {
        let (parts, index_platforms) = self.choose(image).await?;
        Ok(ChosenImage {
            parts,
            index_platforms,
        })
    }

    /// With `only_if_bundle`, a large image that is plainly no bundle comes back without its files.
    #[deprecated(note = "use unpack_if_bundle (true) or unpack_any (false)")]
    pub(crate) async fn unpack(&self, image: &Resolved, only_if_bundle: bool) -> Result<Unpacked> {
        let limits = self.settings().limits;
        let (parts, index_platforms) = self.choose(image).await?;
        let artifact_type = (!parts.is_container()).then(|| parts.config.media_type.clone());
        let mut info = ImageInfo {
            index_platforms,
            artifact_type,
            ..ImageInfo::default()
        };
        let size = total_size(&parts.layers);
        let layers = if size > LARGEST_UNLABELLED_BUNDLE && only_if_bundle {
            info.labels = self.labels(image, &parts).await?;
            if info.has_bundle_labels() && !info.labels.contains_key(CONFIGS_LABEL) {
                self.layers(image, &parts, size).await?
            } else {
                Vec::new()
            }
        } else {
            let (labels, layers) =
                try_join(self.labels(image, &parts), self.layers(image, &parts, size)).await?;
            info.labels = labels;
            // A catalog's files are streamed by their own reader.
            if only_if_bundle && info.labels.contains_key(CONFIGS_LABEL) {
                Vec::new()
            } else {
                layers
            }
        };
        blocking(move || {
            let mut flattener = Flattener::new(limits);
            for (layer, descriptor) in layers.into_iter().zip(&parts.layers) {
                match flattener.apply(&layer[..]) {
                    // An artifact's layers may be anything.
                    Err(error)
                        if error.kind() == ErrorKind::Corrupt
                            && !parts.is_container()
                            && only_if_bundle => {}
                    outcome => outcome.map_err(|error| {
                        error.about(format_args!("layer {}", descriptor.digest))
                    })?,
                }
            }
            let (files, private_paths) = flattener.finish()?;
            Ok(Unpacked {
                files,
                info: ImageInfo {
                    private_paths,
                    ..info
                },
                parts,
            })
        })
        .await
    }

    /// The image that a name stands for and, if it leads to an index, the platforms there. The host plays no part.
    #[deprecated(note = "use choose_image(..).parts")]
    pub(crate) async fn choose(
        &self,
        image: &Resolved,
    ) -> Result<(ImageParts, Option<Vec<String>>)> {
        let limits = self.settings().limits;
        let mut manifest: RawManifest = image.root.clone();
        let mut platforms = None;
        let mut depth = 0;
        loop {
            let entries = match manifest.contents {
                Contents::Image(parts) => return Ok((parts, platforms)),
                Contents::Index(entries) => entries,
            };
            depth += 1;
            limits.check(Limit::IndexDepth, depth)?;
            // BuildKit lists attestations under this platform.
            let real: Vec<IndexEntry> = entries
                .into_iter()
                .filter(|entry| entry.platform.as_deref() != Some("unknown/unknown"))
                .collect();
            let on = |platform: Option<&str>| {
                real.iter()
                    .find(|entry| entry.platform.as_deref() == platform)
            };
            let chosen = on(Some("linux/amd64")).or(on(None)).or(real.first());
            let chosen = chosen.ok_or_else(|| {
                Error::corrupt("the index holds no image").with_help("push the image again")
            })?;
            platforms = Some(
                real.iter()
                    .map(|entry| {
                        entry
                            .platform
                            .clone()
                            .unwrap_or_else(|| ImageInfo::ANY_PLATFORM.into())
                    })
                    .collect(),
            );
            manifest = image.store.manifest(&chosen.descriptor, &limits).await?;
        }
    }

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
        self.settings()
            .limits
            .check(Limit::ConfigBytes, parts.config.size)
            .map_err(|error| error.about("the config"))?;
        self.fetch(image, &parts.config).await
    }

    async fn layers(&self, image: &Resolved, parts: &ImageParts, size: u64) -> Result<Vec<Bytes>> {
        let limits = self.settings().limits;
        limits
            .check(Limit::BundleBytes, size)
            .and(limits.check(Limit::Files, parts.layers.len() as u64))
            .map_err(|error| error.about("the layers"))?;
        if parts.layers.iter().any(Descriptor::is_foreign) {
            return Err(Error::invalid(
                "it has a foreign layer, which lies outside the registry and is not fetched",
            )
            .with_help("build the bundle `FROM scratch`"));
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
        let content =
            collect(Meter::new(&self.settings().observer, blob.size).watch(image.store.blob(blob)))
                .await?;
        image
            .store
            .repository()
            .into_iter()
            .for_each(|repository| repository.keep_recent(blob, &content));
        Ok(content)
    }
}

//! Builds a catalog image with other content. Equal input gives equal bytes.
//!
//! For each platform, the new image is the old one, a layer that hides its catalog and cache, and
//! a layer with the new catalog. Those are two layers since not every reader lets one both hide a
//! directory and make it anew.
//!
//! The old catalog is hidden twice, since each way fails with some reader. OLM v1 drops every
//! entry outside the catalog's directory, and so misses the directory's whiteout. crane ignores
//! the opaque marker inside it.
//!
//! Manifests and configs are edited as untyped JSON, so that no unknown field is lost.

use std::collections::{BTreeMap, BTreeSet};

use oci_client::manifest as oci;
use serde_json::{Value, json};

use super::cache::{USUAL_CACHE, drop_cache_flags};
use super::image::{COMMAND_KEYS, CatalogImage};
use super::memory;
use super::new_layers::{NewLayer, Underlay, content_layer, whiteout_layer};
use crate::base::error::Result;
use crate::base::limits::Limit;
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::disk::catalog::Catalog;
use crate::oci::client::Client;
use crate::oci::image::{Contents, Descriptor, ImageParts, IndexEntry, RawManifest, parse_config};
use crate::oci::store::{Below, Resolved, Store, blocking};
use crate::olm::catalog::{CONFIGS_LABEL, Lineup};

const USUAL_DIRECTORY: &str = "configs";
const EPOCH: &str = "1970-01-01T00:00:00Z";
/// BuildKit lists attestations under this platform.
const ATTESTATION_PLATFORM: &str = "unknown/unknown";

impl CatalogImage {
    /// An image that serves `catalog` in place of the original's. With no `original`, the image
    /// has the catalog alone.
    pub(crate) async fn build(
        catalog: &Catalog,
        original: Option<&Self>,
        memory: Lineup,
        client: &Client,
    ) -> Result<Self> {
        let directory = original.map_or(USUAL_DIRECTORY, |original| &original.directory);
        let underlay = match original {
            Some(_) => Underlay::OldCatalog,
            None => Underlay::Nothing,
        };
        let mut rebuilder = Rebuilder::new(catalog.clone(), directory.to_owned(), underlay).await?;
        rebuilder.memory = memory;

        let (root, below) = match original {
            Some(Self { image, .. }) => {
                let root = rebuilder.rebuild(client, image, &image.root, 0).await?;
                (root, Below::Original(image.store.clone()))
            }
            None => (rebuilder.image_from_scratch()?, Below::Nothing),
        };

        let image = Resolved {
            store: Store::overlay(rebuilder.made, below),
            root,
            tag: None,
        };
        Ok(Self {
            image,
            directory: rebuilder.directory,
            serves: original.is_some_and(|original| original.serves),
            has_usual_cache: false,
        })
    }
}

/// Makes the new layers, configs and manifests of all platforms.
struct Rebuilder {
    content: NewLayer,
    /// Where the catalog is in the image.
    directory: String,
    made: BTreeMap<Digest, Spool>,
    memory: Lineup,
    /// What each manifest has become. Indexes may list one many times over.
    rebuilt: BTreeMap<Digest, Descriptor>,
}

/// The manifest and config of one platform's image, while they are edited.
struct ImageDraft<'a> {
    media_type: &'a str,
    manifest: Value,
    config: Value,
}

impl Rebuilder {
    async fn new(catalog: Catalog, directory: String, underlay: Underlay) -> Result<Self> {
        blocking(move || {
            Ok(Self {
                content: content_layer(&catalog, &directory, underlay)?,
                directory,
                made: BTreeMap::new(),
                memory: Lineup::default(),
                rebuilt: BTreeMap::new(),
            })
        })
        .await
    }

    fn image_from_scratch(&mut self) -> Result<RawManifest> {
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": oci::OCI_IMAGE_MEDIA_TYPE,
            "config": {"mediaType": oci::IMAGE_CONFIG_MEDIA_TYPE},
        });
        let config = json!({
            "architecture": "amd64",
            "os": "linux",
            "created": EPOCH,
            "config": {},
            "history": [],
            "rootfs": {"type": "layers"},
        });
        self.finish_image(ImageDraft {
            media_type: oci::OCI_IMAGE_MEDIA_TYPE,
            manifest,
            config,
        })
    }

    /// What replaces the manifest `old` of `image`, which is below `depth` indexes.
    async fn rebuild(
        &mut self,
        client: &Client,
        image: &Resolved,
        old: &RawManifest,
        depth: u64,
    ) -> Result<RawManifest> {
        match &old.contents {
            Contents::Image(parts) => {
                let config = client.config(image, parts).await?;
                self.rebuild_image(old, parts, &config)
            }
            Contents::Index(entries) => {
                Box::pin(self.rebuild_index(client, image, old, entries, depth + 1)).await
            }
        }
    }

    async fn rebuild_index(
        &mut self,
        client: &Client,
        image: &Resolved,
        old: &RawManifest,
        entries: &[IndexEntry],
        depth: u64,
    ) -> Result<RawManifest> {
        let limits = client.settings().limits;
        limits.check(Limit::IndexDepth, depth)?;
        limits.check(Limit::Manifests, entries.len() as u64)?;

        let mut index = old.json();
        let mut listed = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            // Attestations speak of the old images.
            if entry.platform.as_deref() == Some(ATTESTATION_PLATFORM) {
                continue;
            }

            let old_digest = &entry.descriptor.digest;
            if !self.rebuilt.contains_key(old_digest) {
                limits.check(Limit::Manifests, self.rebuilt.len() as u64 + 1)?;
                let old_child = image.store.manifest(&entry.descriptor, &limits).await?;
                let new_child = self.rebuild(client, image, &old_child, depth).await?;
                self.rebuilt
                    .insert(old_digest.clone(), new_child.descriptor);
            }

            let mut descriptor = index["manifests"][position].take();
            point_to(&mut descriptor, &self.rebuilt[old_digest]);
            listed.push(descriptor);
        }

        index["manifests"] = listed.into();
        self.keep_manifest(&index, &old.descriptor.media_type)
    }

    /// Whatever cannot be run as a container stays as it is.
    fn rebuild_image(
        &mut self,
        old: &RawManifest,
        parts: &ImageParts,
        config: &[u8],
    ) -> Result<RawManifest> {
        let mut config = match parse_config(config) {
            Ok(config) => config,
            Err(error) if parts.is_container() => return Err(error),
            // An artifact's config may be anything.
            Err(_) => return Ok(old.clone()),
        };
        if !config["config"].is_object() || !config["rootfs"].is_object() {
            return Ok(old.clone());
        }

        let mut hidden = BTreeSet::from([USUAL_CACHE.to_owned(), self.directory.clone()]);
        for key in COMMAND_KEYS {
            if let Some(command) = config["config"].get_mut(key)
                && let Some(cache) = drop_cache_flags(command)
            {
                hidden.insert(cache);
            }
        }

        let mut draft = ImageDraft {
            media_type: &old.descriptor.media_type,
            manifest: old.json(),
            config,
        };
        self.add_layer(&mut draft, whiteout_layer(&hidden)?);
        self.finish_image(draft)
    }

    /// Adds the catalog and its label, and keeps the config and the manifest.
    fn finish_image(&mut self, mut draft: ImageDraft<'_>) -> Result<RawManifest> {
        self.add_layer(&mut draft, self.content.clone());
        let labels = &mut draft.config["config"]["Labels"];
        set(labels, CONFIGS_LABEL, format!("/{}", self.directory));

        memory::write(&self.memory, &mut draft.config);

        let descriptor = &mut draft.manifest["config"];
        let config_type = descriptor["mediaType"].as_str().unwrap_or_default();
        let config = self.keep(&draft.config.to_string(), config_type)?;
        point_to(descriptor, &config);

        self.keep_manifest(&draft.manifest, draft.media_type)
    }

    fn add_layer(&mut self, draft: &mut ImageDraft<'_>, layer: NewLayer) {
        let media_type = if draft.media_type == oci::OCI_IMAGE_MEDIA_TYPE {
            oci::IMAGE_LAYER_GZIP_MEDIA_TYPE
        } else {
            oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE
        };
        let descriptor = Descriptor {
            media_type: media_type.to_owned(),
            digest: layer.digest.clone(),
            size: layer.compressed.len(),
        };
        push(&mut draft.manifest["layers"], descriptor.to_json());

        let config = &mut draft.config;
        push(&mut config["rootfs"]["diff_ids"], layer.diff_id.to_string());
        // Registries want either a history entry for each layer, or none.
        if let Some(Value::Array(history)) = config.get_mut("history") {
            history.push(json!({"created": EPOCH, "created_by": "olm-bundle"}));
        }

        self.made.insert(layer.digest, layer.compressed);
    }

    fn keep(&mut self, text: &str, media_type: &str) -> Result<Descriptor> {
        let descriptor = Descriptor::of(media_type, text.as_bytes());
        let bytes = Spool::of(text.as_bytes())?;
        self.made.insert(descriptor.digest.clone(), bytes);
        Ok(descriptor)
    }

    fn keep_manifest(&mut self, json: &Value, media_type: &str) -> Result<RawManifest> {
        let text = json.to_string();
        self.keep(&text, media_type)?;
        RawManifest::parse(text.into(), media_type, None)
    }
}

/// Appends to a list. Anything else, such as Go's null, counts as an empty one.
fn push(list: &mut Value, item: impl Into<Value>) {
    match list {
        Value::Array(items) => items.push(item.into()),
        other => *other = Value::Array(vec![item.into()]),
    }
}

/// Sets a key of an object. Anything else, such as Go's null, counts as an empty one.
fn set(object: &mut Value, key: &str, value: impl Into<Value>) {
    if !object.is_object() {
        *object = json!({});
    }
    object[key] = value.into();
}

/// Makes a descriptor point to other content. Its platform and annotations stay.
fn point_to(descriptor: &mut Value, content: &Descriptor) {
    if let Some(fields) = descriptor.as_object_mut() {
        // These hold the old content, or say where it is.
        fields.retain(|key, _| key != "data" && key != "urls");
    }
    set(descriptor, "digest", content.digest.to_string());
    set(descriptor, "size", content.size);
}

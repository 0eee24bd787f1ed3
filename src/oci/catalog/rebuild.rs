//! Puts a catalog on each platform of an image. Equal input gives equal bytes.
//!
//! The new image is the old one, a layer that hides its catalog and cache, and a layer with the
//! new catalog. Those are two layers since not every reader lets one both hide a directory and make
//! it anew.
//!
//! The old catalog is hidden twice, since each way fails with some reader. OLM v1 drops every
//! entry outside the catalog's directory, and so misses the directory's whiteout. crane ignores
//! the opaque marker inside it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::cache::{USUAL_CACHE, drop_cache_flags};
use super::draft::{ImageDraft, media_type_in, point_to, set};
use super::image::{COMMAND_KEYS, CatalogImage};
use super::new_layers::{NewLayer, Underlay, content_layer, whiteout_layer};
use super::{memory, platforms};
use crate::base::error::Result;
use crate::base::limits::Limit;
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::disk::catalog::Catalog;
use crate::oci::client::Client;
use crate::oci::image::{
    Contents, Descriptor, ImageParts, IndexEntry, ManifestFormat, RawManifest, parse_config,
};
use crate::oci::store::{Below, Resolved, Store, blocking};
use crate::olm::catalog::{CONFIGS_LABEL, Lineup};

pub(super) const USUAL_DIRECTORY: &str = "configs";

impl CatalogImage {
    /// A mirror's image, which serves `catalog` in place of the original's. With no `original`, it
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

        let (catalog, inside) = (catalog.clone(), directory.to_owned());
        let changes = ImageChanges {
            layers: vec![blocking(move || content_layer(&catalog, &inside, underlay)).await?],
            directory: directory.to_owned(),
            hides_old: true,
            memory: Some(memory),
            ..ImageChanges::default()
        };

        Ok(Self {
            image: changes
                .made_to(original.map(|it| &it.image), client)
                .await?,
            directory: directory.to_owned(),
            serves: original.is_some_and(|original| original.serves),
            has_usual_cache: false,
        })
    }
}

/// What is done to the image of each platform.
#[derive(Default)]
pub(super) struct ImageChanges {
    /// These go on top, the catalog last.
    pub(super) layers: Vec<NewLayer>,
    /// Where the catalog is in the image.
    pub(super) directory: String,
    /// Whether a layer first hides that directory and the cache, and makes /tmp writable.
    pub(super) hides_old: bool,
    /// Whether the layers of an earlier run are taken off.
    pub(super) drops_own_layers: bool,
    /// The entrypoint and its arguments. By default, the old ones stay, but for the cache.
    pub(super) command: Option<[Vec<String>; 2]>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
    /// By default, that of the old image.
    pub(super) format: Option<ManifestFormat>,
    /// With none, all are kept.
    pub(super) platforms: Vec<String>,
    pub(super) memory: Option<Lineup>,
    /// Seconds since 1970.
    pub(super) created: u32,
}

impl ImageChanges {
    /// The new image. It shares the layers of `old`, and so needs that to stay where it is.
    pub(super) async fn made_to(
        &self,
        old: Option<&Resolved>,
        client: &Client,
    ) -> Result<Resolved> {
        let mut rebuilder = Rebuilder {
            changes: self,
            client,
            made: BTreeMap::new(),
            rebuilt: BTreeMap::new(),
        };

        let (root, below) = match old {
            Some(old) => {
                let root = rebuilder.rebuild(old, &old.root, 0).await?;
                (root, Below::Original(old.store.clone()))
            }
            None => {
                let draft = ImageDraft::from_scratch(self.created);
                (rebuilder.finish_image(draft)?, Below::Nothing)
            }
        };
        Ok(Resolved {
            store: Store::overlay(rebuilder.made, below),
            root,
            tag: None,
        })
    }
}

/// Makes the new configs and manifests of all platforms.
struct Rebuilder<'a> {
    changes: &'a ImageChanges,
    client: &'a Client,
    made: BTreeMap<Digest, Spool>,
    /// What each manifest has become. Indexes may list one many times over.
    rebuilt: BTreeMap<Digest, Descriptor>,
}

impl Rebuilder<'_> {
    /// What replaces the manifest `old` of `image`, which is below `depth` indexes.
    async fn rebuild(
        &mut self,
        image: &Resolved,
        old: &RawManifest,
        depth: u64,
    ) -> Result<RawManifest> {
        match &old.contents {
            Contents::Image(parts) => {
                let config = self.client.config(image, parts).await?;
                self.rebuild_image(old, parts, &config)
            }
            Contents::Index(entries) => {
                Box::pin(self.rebuild_index(image, old, entries, depth + 1)).await
            }
        }
    }

    async fn rebuild_index(
        &mut self,
        image: &Resolved,
        old: &RawManifest,
        entries: &[IndexEntry],
        depth: u64,
    ) -> Result<RawManifest> {
        let limits = self.client.settings().limits;
        limits.check(Limit::IndexDepth, depth)?;
        limits.check(Limit::Manifests, entries.len() as u64)?;

        let mut index = old.json();
        let mut listed = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            let mut descriptor = index["manifests"][position].take();
            if !platforms::is_chosen(&descriptor, &self.changes.platforms) {
                continue;
            }

            let old_digest = &entry.descriptor.digest;
            if !self.rebuilt.contains_key(old_digest) {
                limits.check(Limit::Manifests, self.rebuilt.len() as u64 + 1)?;
                let old_child = image.store.manifest(&entry.descriptor, &limits).await?;
                let new_child = self.rebuild(image, &old_child, depth).await?;
                self.rebuilt
                    .insert(old_digest.clone(), new_child.descriptor);
            }

            let new_child = &self.rebuilt[old_digest];
            point_to(&mut descriptor, new_child);
            set(&mut descriptor, "mediaType", new_child.media_type.as_str());
            listed.push(descriptor);
        }
        index["manifests"] = listed.into();

        let mut media_type = old.descriptor.media_type.clone();
        if let Some(format) = self.changes.format {
            media_type = media_type_in(format, &media_type)?;
            index["mediaType"] = media_type.as_str().into();
        }
        self.keep_manifest(index, &media_type)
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
        if parts.is_container() && config.is_object() && config["config"].is_null() {
            config["config"] = Value::Object(Default::default());
        }
        if !config["config"].is_object() || !config["rootfs"].is_object() {
            return Ok(old.clone());
        }

        let mut hidden = BTreeSet::from([USUAL_CACHE.to_owned(), self.changes.directory.clone()]);
        for key in COMMAND_KEYS {
            if let Some(command) = config["config"].get_mut(key)
                && let Some(cache) = drop_cache_flags(command)
            {
                hidden.insert(cache);
            }
        }

        let mut draft = ImageDraft {
            media_type: old.descriptor.media_type.clone(),
            manifest: old.json(),
            config,
        };
        if self.changes.drops_own_layers {
            draft.drop_own_layers();
        }
        if self.changes.hides_old && draft.has_layers() {
            self.add_layer(&mut draft, &whiteout_layer(&hidden)?);
        }
        self.finish_image(draft)
    }

    /// Adds the catalog and its settings, and keeps the config and the manifest.
    fn finish_image(&mut self, mut draft: ImageDraft) -> Result<RawManifest> {
        let changes = self.changes;
        for layer in &changes.layers {
            self.add_layer(&mut draft, layer);
        }
        if let Some(format) = changes.format {
            draft.convert_to(format)?;
        }

        let settings = &mut draft.config["config"];
        for (key, words) in COMMAND_KEYS.iter().zip(changes.command.iter().flatten()) {
            settings[key] = words.as_slice().into();
        }
        for (key, value) in &changes.labels {
            set(&mut settings["Labels"], key, value.as_str());
        }
        set(
            &mut settings["Labels"],
            CONFIGS_LABEL,
            format!("/{}", changes.directory),
        );
        memory::write(changes.memory.as_ref(), &mut draft.config);

        let descriptor = &mut draft.manifest["config"];
        let config_type = descriptor["mediaType"].as_str().unwrap_or_default();
        let config = self.keep(&draft.config.to_string(), config_type)?;
        point_to(descriptor, &config);
        self.keep_manifest(draft.manifest, &draft.media_type)
    }

    fn add_layer(&mut self, draft: &mut ImageDraft, layer: &NewLayer) {
        draft.add_layer(layer, self.changes.created);
        self.made
            .insert(layer.digest.clone(), layer.compressed.clone());
    }

    fn keep(&mut self, text: &str, media_type: &str) -> Result<Descriptor> {
        let descriptor = Descriptor::of(media_type, text.as_bytes());
        let bytes = Spool::of(text.as_bytes())?;
        self.made.insert(descriptor.digest.clone(), bytes);
        Ok(descriptor)
    }

    fn keep_manifest(&mut self, mut json: Value, media_type: &str) -> Result<RawManifest> {
        for (key, value) in &self.changes.annotations {
            set(&mut json["annotations"], key, value.as_str());
        }

        let text = json.to_string();
        self.keep(&text, media_type)?;
        RawManifest::parse(text.into(), media_type, None)
    }
}

//! Looks into the image that a catalog is to be built on, for the server that it must have.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cache::USUAL_CACHE;
use super::files::unpacked;
use super::image::download_layers;
use super::platforms;
use super::rebuild::USUAL_DIRECTORY;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::limits::Limit;
use crate::base::reference::Digest;
use crate::base::wording::{list, quote};
use crate::disk::Spool;
use crate::disk::catalog::FileContent;
use crate::oci::client::Client;
use crate::oci::image::{ImageParts, LayerTree, TreeItem, parse_config, total_size};
use crate::oci::store::{Below, Resolved, Store, blocking};

pub(super) const SERVER: &str = "/bin/opm";

/// What OLM runs in the container to see whether the server is up.
const HEALTH_PROBE: &str = "grpc_health_probe";

/// Where a container looks for programs if its image does not say.
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// An image that has opm on each of its chosen platforms.
pub(crate) struct ServerBase {
    /// It serves the layers that were read, so that storing them need not fetch them again.
    pub(super) image: Resolved,
    /// Those that the user has chosen. With none, all are built on.
    pub(super) platforms: Vec<String>,
    pub(super) has_old_catalog: bool,
    /// Whether it has an old cache, or no /tmp in which anyone can make a new one.
    pub(super) needs_fresh_tmp: bool,
    pub(crate) lacks_health_probe: bool,
}

/// The image of one platform.
struct PlatformImage {
    name: String,
    parts: ImageParts,
    config: Value,
}

impl ServerBase {
    /// Downloads the layers of each chosen platform.
    pub(crate) async fn read(
        client: &Client,
        image: Resolved,
        platforms: &[String],
    ) -> Result<Self> {
        let limits = client.settings().limits;
        let images = platform_images(client, &image, platforms).await?;

        let mut base = Self {
            image,
            platforms: platforms.to_vec(),
            has_old_catalog: false,
            needs_fresh_tmp: false,
            lacks_health_probe: false,
        };
        let mut at_hand: BTreeMap<Digest, Spool> = BTreeMap::new();
        for platform in images {
            limits.check(Limit::CatalogBytes, total_size(&platform.parts.layers))?;

            // Platforms may share layers.
            let store = Store::overlay(at_hand.clone(), Below::SameImage(base.image.store.clone()));
            let layers = download_layers(client, &store, &platform.parts.layers).await?;
            at_hand.extend(
                layers
                    .iter()
                    .map(|one| (one.digest.clone(), one.bytes.clone())),
            );

            // No file's content is needed.
            let tree = blocking(move || unpacked(&layers, "nothing", limits)).await?;
            base.note_files_of(&platform, &tree)?;
        }

        base.image.store = Store::overlay(at_hand, Below::SameImage(base.image.store));
        Ok(base)
    }

    fn note_files_of(
        &mut self,
        platform: &PlatformImage,
        tree: &LayerTree<FileContent>,
    ) -> Result<()> {
        if !has_file(tree, SERVER) {
            let message = format!(
                "it has no {SERVER} for {}, to serve the catalog",
                platform.name
            );
            return Err(Error::invalid(message).with_hint(CatalogHint::OtherBase));
        }

        let is_tmp_open = tree
            .follow("tmp")
            .is_some_and(|tmp| tmp.mode & 0o007 == 0o007);
        self.needs_fresh_tmp |= !is_tmp_open || has_anything_at(tree, USUAL_CACHE);
        self.has_old_catalog |= has_anything_at(tree, USUAL_DIRECTORY);

        let mut directories = search_path(&platform.config).split(':');
        self.lacks_health_probe |=
            !directories.any(|directory| has_file(tree, &format!("{directory}/{HEALTH_PROBE}")));
        Ok(())
    }
}

fn has_file(tree: &LayerTree<FileContent>, path: &str) -> bool {
    let found = tree.follow(path).map(|node| &node.item);
    matches!(found, Some(TreeItem::File(_) | TreeItem::Unread))
}

fn has_anything_at(tree: &LayerTree<FileContent>, path: &str) -> bool {
    let below = format!("{path}/");
    tree.nodes()
        .any(|(other, _)| other == path || other.starts_with(&below))
}

fn search_path(config: &Value) -> &str {
    let variables = config["config"]["Env"].as_array().into_iter().flatten();
    variables
        .filter_map(|variable| variable.as_str()?.strip_prefix("PATH="))
        .next_back()
        .unwrap_or(USUAL_PATH)
}

/// The image of each chosen platform. Fails if the base lacks one that is `wanted`.
async fn platform_images(
    client: &Client,
    image: &Resolved,
    wanted: &[String],
) -> Result<Vec<PlatformImage>> {
    let limits = client.settings().limits;

    let mut found = Vec::new();
    let mut passed_over = Vec::new();
    let mut pending = vec![(image.root.clone(), String::new())];
    let mut manifests_read = 0;
    while let Some((manifest, listed_name)) = pending.pop() {
        if let Some(parts) = manifest.image().filter(|parts| parts.is_container()) {
            let config = parse_config(&client.config(image, parts).await?)?;
            let name = Some(listed_name).filter(|name| !name.is_empty());
            found.push(PlatformImage {
                name: name.unwrap_or_else(|| platforms::name_of(&config)),
                parts: parts.clone(),
                config,
            });
        }

        let index = manifest.json();
        for (position, child) in manifest.children().enumerate() {
            let entry = &index["manifests"][position];
            let name = platforms::name_of(&entry["platform"]);
            if platforms::is_chosen(entry, wanted) {
                manifests_read += 1;
                limits.check(Limit::Manifests, manifests_read)?;
                pending.push((image.store.manifest(child, &limits).await?, name));
            } else if platforms::is_chosen(entry, &[]) {
                passed_over.push(name);
            }
        }
    }

    let is_found = |one: &&String| found.iter().any(|image| platforms::means(one, &image.name));
    if let Some(missing) = wanted.iter().find(|one| !is_found(one)) {
        passed_over.extend(found.into_iter().map(|image| image.name));
        passed_over.sort();
        let message = format!("it has no image for {}", quote(missing));
        return Err(
            Error::invalid(message).with_help(format!("it has {}", list(passed_over, "and")))
        );
    }
    if found.is_empty() {
        return Err(Error::invalid("it holds no container image").with_hint(CatalogHint::OtherBase));
    }
    Ok(found)
}

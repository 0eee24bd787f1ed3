//! A catalog image with other content: the old image, a layer that hides its catalog and cache, and a layer with the new
//! catalog. Equal input gives equal bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use oci_client::manifest as oci;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::CatalogImage;
use crate::base::error::Result;
use crate::base::files;
use crate::base::limits::Limit;
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::disk::catalog::Catalog;
use crate::oci::client::Client;
use crate::oci::image::{Contents, Descriptor, Hashing, RawManifest, WHITEOUT, tar_header};
use crate::oci::store::{Overlay, Resolved, Store};
use crate::olm::catalog::write::Changes;
use crate::olm::catalog::{CONFIGS_LABEL, Choice, Object};

const USUAL_DIRECTORY: &str = "configs";
const USUAL_CACHE: &str = "tmp/cache";
const CACHE_FLAG: &str = "--cache-dir";
const EPOCH: &str = "1970-01-01T00:00:00Z";

#[derive(Clone)]
struct Layer {
    compressed: Spool,
    digest: Digest,
    /// Of the uncompressed archive.
    diff_id: Digest,
}

type Archive = tar::Builder<Hashing<GzEncoder<Hashing<BufWriter<Spool>>>>>;

impl Layer {
    fn build(fill: impl FnOnce(&mut Archive) -> Result<()>) -> Result<Self> {
        let compressed = Spool::default();
        let sink = Hashing::new(BufWriter::with_capacity(256 << 10, compressed.clone()));
        let mut archive =
            tar::Builder::new(Hashing::new(GzEncoder::new(sink, Compression::new(3))));
        fill(&mut archive)?;
        let finish = || {
            let (encoder, diff_id) = archive.into_inner()?.finish();
            let (mut writer, digest) = encoder.finish()?.finish();
            writer.flush().map(|()| Self {
                compressed,
                digest,
                diff_id,
            })
        };
        finish().map_err(|cause| Spool::error(&cause))
    }
}

/// Adds the directories above `path` that are not in `made`, and then the file.
fn add_file(
    archive: &mut Archive,
    made: &mut BTreeSet<String>,
    path: &str,
    content: &Spool,
) -> Result<()> {
    let mut add = || -> io::Result<()> {
        for directory in path
            .match_indices('/')
            .map(|(end, _)| &path[..=end])
            .filter(|directory| made.insert((*directory).to_owned()))
        {
            // A layer's directory lends its mode to the one below it, and the server builds its cache in /tmp.
            let mode = if directory == "tmp/" { 0o1777 } else { 0o755 };
            archive.append_data(
                &mut tar_header(tar::EntryType::Directory, mode, 0, 0),
                directory,
                io::empty(),
            )?;
        }
        archive.append_data(
            &mut tar_header(tar::EntryType::Regular, 0o644, content.len(), 0),
            path,
            content.reader(0..content.len()),
        )
    };
    add().map_err(|cause| Spool::error(&cause))
}

impl Catalog {
    /// One file for each package.
    fn content_layer(&self, choice: Option<&Choice>, directory: &str) -> Result<Layer> {
        let mut by_file: BTreeMap<String, Vec<&Object>> = BTreeMap::new();
        for object in self
            .catalog
            .objects
            .iter()
            .filter(|object| choice.is_none_or(|choice| choice.keeps(object)))
        {
            let path = files::join(
                directory,
                &files::join(&directory_name(&object.package), "catalog.json"),
            );
            by_file.entry(path).or_default().push(object);
        }
        let mut made = BTreeSet::new();
        Layer::build(|archive| {
            by_file.into_iter().try_for_each(|(path, mut objects)| {
                let mut content = Spool::default();
                objects.sort_by_key(|object| object.order());
                for some in objects.chunks(32) {
                    let texts: Vec<_> = some
                        .par_iter()
                        .map(|object| {
                            self.json_of(
                                object,
                                Changes {
                                    choice,
                                    migrates: false,
                                },
                            )
                        })
                        .collect::<Result<_>>()?;
                    texts
                        .into_iter()
                        .flatten()
                        .try_for_each(|text| content.write_all((text + "\n").as_bytes()))
                        .map_err(|cause| Spool::error(&cause))?;
                }
                add_file(archive, &mut made, &path, &content)
            })
        })
    }
}

/// The new layers, configs and manifests of all platforms.
pub(crate) struct Rebuilt {
    content: Layer,
    directory: String,
    made: BTreeMap<Digest, Spool>,
}

impl Rebuilt {
    /// With no `original`, the image has the catalog alone. With no `choice`, that is whole.
    #[deprecated(note = "use CatalogImage::build with a narrowed Catalog")]
    pub(crate) async fn build(
        stored: &Catalog,
        choice: Option<&Choice>,
        original: Option<&CatalogImage>,
        client: &Client,
    ) -> Result<CatalogImage> {
        let directory = original
            .map_or(USUAL_DIRECTORY, |original| &original.directory)
            .to_owned();
        let mut rebuilt = Self {
            content: stored.content_layer(choice, &directory)?,
            directory,
            made: BTreeMap::new(),
        };
        let root = match original {
            Some(original) => {
                rebuilt
                    .manifest(&original.image, &original.image.root, client, 0)
                    .await?
            }
            None => {
                let labels = json!({CONFIGS_LABEL: format!("/{USUAL_DIRECTORY}")});
                let config = json!({"architecture": "amd64", "os": "linux", "created": EPOCH, "config": {"Labels": labels}, "rootfs": {"type": "layers"}});
                let manifest = json!({"schemaVersion": 2, "mediaType": oci::OCI_IMAGE_MEDIA_TYPE, "config": {"mediaType": oci::IMAGE_CONFIG_MEDIA_TYPE}});
                rebuilt.image(manifest, config, oci::OCI_IMAGE_MEDIA_TYPE, None)?
            }
        };
        let store = Store::Overlay(Overlay::new(
            rebuilt.made,
            original.map(|original| original.image.store.clone()),
            false,
        ));
        let serves = original.is_some_and(|original| original.serves);
        Ok(CatalogImage {
            image: Resolved {
                store,
                root,
                tag: None,
            },
            directory: rebuilt.directory,
            serves,
        })
    }

    async fn manifest(
        &mut self,
        image: &Resolved,
        old: &RawManifest,
        client: &Client,
        depth: u64,
    ) -> Result<RawManifest> {
        let (limits, mut json) = (client.settings().limits, old.json());
        let entries = match &old.contents {
            Contents::Index(entries) => entries,
            Contents::Image(parts) => {
                let mut config: Value =
                    serde_json::from_slice(&client.config(image, parts).await?).unwrap_or_default();
                if !config["config"].is_object() || !config["rootfs"].is_object() {
                    return Ok(old.clone());
                }
                config["config"]["Labels"] = with_entry(
                    config["config"]["Labels"].take(),
                    CONFIGS_LABEL,
                    format!("/{}", self.directory),
                );
                let caches = ["Entrypoint", "Cmd"]
                    .map(|key| config["config"].get_mut(key).and_then(drop_cache_flags));
                let hidden = caches
                    .into_iter()
                    .flatten()
                    .chain([USUAL_CACHE.to_owned(), self.directory.clone()])
                    .collect();
                return self.image(json, config, &old.descriptor.media_type, Some(hidden));
            }
        };
        limits
            .check(Limit::IndexDepth, depth + 1)
            .and(limits.check(Limit::Manifests, entries.len() as u64))?;
        let mut listed = Vec::new();
        // Attestations speak of the old images.
        for (position, entry) in entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.platform.as_deref() != Some("unknown/unknown"))
        {
            let child = image.store.manifest(&entry.descriptor, &limits).await?;
            let child = Box::pin(self.manifest(image, &child, client, depth + 1)).await?;
            listed.push(pointing_to(
                json["manifests"][position].take(),
                &child.descriptor,
            ));
        }
        json["manifests"] = listed.into();
        self.keep_manifest(&json, &old.descriptor.media_type)
    }

    /// Two layers, since not every reader lets one layer both hide a directory and make it anew.
    fn image(
        &mut self,
        mut manifest: Value,
        mut config: Value,
        media_type: &str,
        hidden: Option<BTreeSet<String>>,
    ) -> Result<RawManifest> {
        let whiteouts = |paths: BTreeSet<String>| {
            let (mut made, nothing) = (BTreeSet::new(), Spool::default());
            let markers = paths.iter().map(|path| {
                files::join(
                    files::parent(path),
                    &format!("{WHITEOUT}{}", files::file_name(path)),
                )
            });
            Layer::build(|archive| {
                markers
                    .into_iter()
                    .try_for_each(|marker| add_file(archive, &mut made, &marker, &nothing))
            })
        };
        let layer_type = if media_type == oci::OCI_IMAGE_MEDIA_TYPE {
            oci::IMAGE_LAYER_GZIP_MEDIA_TYPE
        } else {
            oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE
        };
        // Registries want either a history entry for each layer, or none.
        let has_history = config["history"].is_array() || hidden.is_none();
        for layer in hidden
            .map(whiteouts)
            .transpose()?
            .into_iter()
            .chain([self.content.clone()])
        {
            let descriptor = Descriptor {
                media_type: layer_type.to_owned(),
                digest: layer.digest.clone(),
                size: layer.compressed.len(),
            };
            push(&mut manifest["layers"], descriptor.to_json());
            push(
                &mut config["rootfs"]["diff_ids"],
                layer.diff_id.to_string().into(),
            );
            if has_history {
                push(
                    &mut config["history"],
                    json!({"created": EPOCH, "created_by": "olm-bundle"}),
                );
            }
            self.made.insert(layer.digest, layer.compressed);
        }
        let config = self.keep(
            &config.to_string(),
            manifest["config"]["mediaType"].as_str().unwrap_or_default(),
        )?;
        manifest["config"] = pointing_to(manifest["config"].take(), &config);
        self.keep_manifest(&manifest, media_type)
    }

    fn keep(&mut self, text: &str, media_type: &str) -> Result<Descriptor> {
        let descriptor = Descriptor::of(media_type, text.as_bytes());
        self.made
            .insert(descriptor.digest.clone(), Spool::of(text.as_bytes())?);
        Ok(descriptor)
    }

    fn keep_manifest(&mut self, json: &Value, media_type: &str) -> Result<RawManifest> {
        self.keep(&json.to_string(), media_type)?;
        RawManifest::parse(json.to_string().into(), media_type, None)
    }
}

impl CatalogImage {
    /// An image that serves `catalog` in place of the original's. With no `original`, the image
    /// has the catalog alone.
    pub(crate) async fn build(
        catalog: &Catalog,
        original: Option<&Self>,
        client: &Client,
    ) -> Result<Self> {
        match &catalog.narrowed_from {
            Some((whole, choice)) => Rebuilt::build(whole, Some(choice), original, client).await,
            None => Rebuilt::build(catalog, None, original, client).await,
        }
    }
}

/// A package's name as a directory's: lower-case words between dots and hyphens.
fn directory_name(package: &str) -> String {
    let mut parts = Vec::new();
    for part in package.split('.') {
        let words: Vec<&str> = part
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        if !words.is_empty() {
            parts.push(words.join("-"));
        }
    }
    parts.join(".").to_ascii_lowercase()
}

fn push(list: &mut Value, item: Value) {
    *list = list
        .as_array()
        .into_iter()
        .flatten()
        .cloned()
        .chain([item])
        .collect();
}

fn with_entry(map: Value, key: &str, value: impl Into<Value>) -> Value {
    let mut map = if let Value::Object(map) = map {
        map
    } else {
        serde_json::Map::new()
    };
    map.insert(key.to_owned(), value.into());
    map.into()
}

/// A descriptor for other content, with its platform and annotations.
fn pointing_to(mut old: Value, new: &Descriptor) -> Value {
    old.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|key, _| key != "data" && key != "urls"));
    with_entry(
        with_entry(old, "digest", new.digest.to_string()),
        "size",
        new.size,
    )
}

/// Given a cache, the server exits unless that fits the catalog. Returns the cache's directory.
fn drop_cache_flags(command: &mut Value) -> Option<String> {
    let (mut directory, mut value_follows) = (None, false);
    command.as_array_mut()?.retain_mut(|word| {
        let Value::String(text) = word else {
            return true;
        };
        let has_flag = value_follows || text.contains("--cache-");
        // A shell's command line is one word.
        let kept = text.split(' ').filter(|part| {
            let value = if value_follows {
                Some(*part)
            } else {
                part.strip_prefix(CACHE_FLAG)
                    .and_then(|rest| rest.strip_prefix('='))
            };
            directory = value
                .and_then(files::clean)
                .filter(|path| !path.is_empty() && path != "tmp")
                .or(directory.take());
            value_follows = *part == CACHE_FLAG;
            value.is_none() && !value_follows && !part.starts_with("--cache-enforce-integrity")
        });
        *text = Vec::from_iter(kept).join(" ");
        !(has_flag && text.is_empty())
    });
    directory
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_leaves_the_command_however_it_is_written() {
        for (mut command, kept) in [
            (
                json!(["serve", "/c", "--cache-dir=/var/c/"]),
                json!(["serve", "/c"]),
            ),
            (
                json!([
                    "serve",
                    "--cache-dir",
                    "/var/c",
                    "--cache-enforce-integrity=true",
                    "/c"
                ]),
                json!(["serve", "/c"]),
            ),
            (
                json!(["sh", "-c", "opm serve /c --cache-dir /var/c", ""]),
                json!(["sh", "-c", "opm serve /c", ""]),
            ),
        ] {
            assert_eq!(
                (drop_cache_flags(&mut command), command),
                (Some("var/c".into()), kept)
            );
        }
    }
}

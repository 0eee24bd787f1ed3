//! The older format of `docker save`, whose `manifest.json` lists each image's config and layers.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Value, json};

use super::backend::Resolved;
use super::index::MOST_NAMES_OFFERED;
use super::layout::blob_path;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Files};
use crate::base::hint::RegistryHint;
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{Image, ManifestFormat, RawManifest, sha256};

pub(super) const DOCKER_MANIFEST: &str = "manifest.json";

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// The format has no image manifest, so one is made.
pub(super) fn read(files: &Files, name: Option<&str>) -> Result<Resolved> {
    let Some(listing) = files.file(DOCKER_MANIFEST) else {
        return Err(malformed("it holds neither index.json nor manifest.json"));
    };
    let images: Vec<Value> = serde_json::from_slice(listing)
        .map_err(|cause| malformed("its manifest.json is malformed").with_source(cause))?;
    let image = choose(&images, name)?;

    let mut layers = Vec::new();
    for path in image["Layers"].as_array().into_iter().flatten() {
        layers.push(content_at(files, path)?);
    }
    let config = content_at(files, &image["Config"])?;
    check_layers(&layers, &config)?;

    // Registries know uncompressed layers only by their OCI type.
    let built = Image::assemble(ManifestFormat::Oci, config, layers, &BTreeMap::new())?;
    let names = names_of(image);
    let tag = names.first().and_then(Reference::tag).map(str::to_owned);
    Ok(Resolved {
        tag,
        ..Resolved::from(&built)
    })
}

/// The `manifest.json` by which `docker load` finds an image in an OCI layout.
pub(super) fn listing_for(root: &RawManifest, names: &[String]) -> Result<String> {
    let Some(image) = root.image() else {
        return Err(Error::invalid("a Docker archive cannot hold an index")
            .with_help("write an oci-archive: instead"));
    };

    let config = blob_path(&image.config.digest);
    let layers: Vec<String> = image
        .layers
        .iter()
        .map(|layer| blob_path(&layer.digest))
        .collect();
    let tagged: Vec<&String> = names
        .iter()
        .filter(|name| Reference::parse(name).is_ok_and(|name| name.tag().is_some()))
        .collect();
    Ok(json!([{"Config": config, "RepoTags": tagged, "Layers": layers}]).to_string())
}

/// The image with this name; without one, the only image.
fn choose<'a>(images: &'a [Value], name: Option<&str>) -> Result<&'a Value> {
    let mut matching: Vec<&Value> = images.iter().collect();
    if let Some(name) = name {
        let wanted = name.parse::<Reference>()?.or_latest();
        matching.retain(|image| names_of(image).contains(&wanted));
    }
    if let [only] = matching[..] {
        return Ok(only);
    }

    let offered: Vec<String> = images
        .iter()
        .flat_map(names_of)
        .take(MOST_NAMES_OFFERED)
        .map(|name| name.to_string())
        .collect();
    let message = format!("{} images there match", matching.len());
    let help = format!("add a colon and one of: {}", offered.join(", "));
    Err(Error::new(ErrorKind::NotFound, message).with_help(help))
}

fn names_of(image: &Value) -> Vec<Reference> {
    let tags = image["RepoTags"].as_array().into_iter().flatten();
    tags.filter_map(|tag| Reference::parse(tag.as_str()?).ok())
        .collect()
}

/// Where a file is named by its digest, it is held to it, unless it has been compressed since.
fn content_at(files: &Files, path: &Value) -> Result<Bytes> {
    let path = path.as_str().and_then(files::clean).unwrap_or_default();
    let Some(content) = files.file(&path) else {
        return Err(malformed("a file that its manifest.json names is missing"));
    };

    let stem = files::file_name(&path)
        .split('.')
        .next()
        .unwrap_or_default();
    if let Ok(digest) = Digest::parse(&format!("sha256:{stem}"))
        && !content.starts_with(GZIP_MAGIC)
        && digest != sha256(content)
    {
        return Err(malformed(&format!("{path} does not match its digest")));
    }
    Ok(content.clone())
}

/// The config states the digest of each layer as it is uncompressed. One that is unreadable states
/// none, and so fails.
fn check_layers(layers: &[Bytes], config: &[u8]) -> Result<()> {
    let config: Value = serde_json::from_slice(config).unwrap_or_default();
    let stated = &config["rootfs"]["diff_ids"];

    for (position, layer) in layers.iter().enumerate() {
        let is_plain_tar = layer.get(257..262) == Some(b"ustar");
        if is_plain_tar && stated[position] != sha256(layer).to_string() {
            return Err(malformed("a layer does not match its digest"));
        }
    }
    Ok(())
}

fn malformed(fault: &str) -> Error {
    Error::corrupt(fault).with_hint(RegistryHint::GiveImageArchive)
}

//! cosign keeps all of an image's signatures as the layers of one manifest, to which both sides of a mirror may add.

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::disk::Spool;
use crate::oci::client::Client;
use crate::oci::image::{RawManifest, sha256};
use crate::oci::store::{Overlay, Resolved, Store};

fn layers(manifest: &RawManifest) -> Vec<Value> {
    manifest.json()["layers"]
        .as_array()
        .cloned()
        .unwrap_or_default()
}

pub(super) fn has_all_of(larger: &RawManifest, smaller: &RawManifest) -> bool {
    let held = layers(larger);
    smaller.image().is_some() && layers(smaller).iter().all(|layer| held.contains(layer))
}

/// The source's signatures and those that only the target has, whose blobs are there already.
pub(super) async fn joined(
    source: Resolved,
    target: &RawManifest,
    client: &Client,
) -> Result<Resolved> {
    let Some(parts) = source
        .root
        .image()
        .filter(|_| target.image().is_some() && !has_all_of(&source.root, target))
    else {
        return Ok(source);
    };
    let mut all = layers(&source.root);
    let own = Vec::from_iter(
        layers(target)
            .into_iter()
            .filter(|layer| !all.contains(layer)),
    );
    all.extend(own);

    let mut config: serde_json::Map<_, _> =
        serde_json::from_slice(&client.config(&source, parts).await?).unwrap_or_default();
    // These layers are not compressed. Registries want a history entry for each layer, or none.
    config.insert(
        "rootfs".into(),
        json!({"type": "layers", "diff_ids": Vec::from_iter(all.iter().map(|layer| &layer["digest"]))}),
    );
    config.remove("history");
    let config = Value::from(config).to_string();
    let spool = Spool::of(config.as_bytes())?;

    let (mut manifest, digest) = (source.root.json(), sha256(config.as_bytes()));
    manifest["config"] = json!({"mediaType": parts.config.media_type, "digest": digest.to_string(), "size": config.len()});
    manifest["layers"] = all.into();
    let root = RawManifest::parse(
        manifest.to_string().into(),
        &source.root.descriptor.media_type,
        None,
    )?;
    Ok(Resolved {
        store: Store::Overlay(Overlay::new(
            [(digest, spool)].into(),
            Some(source.store),
            false,
        )),
        root,
        tag: None,
    })
}

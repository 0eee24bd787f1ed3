//! Joins the signatures that the source and the target have for one image.
//!
//! cosign keeps all of an image's signatures as the layers of one manifest, to which both sides of
//! a mirror may add.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::base::error::{Error, Result};
use crate::disk::Spool;
use crate::oci::client::Client;
use crate::oci::image::{RawManifest, sha256};
use crate::oci::signing::tag_form::{layers_of, root_of};
use crate::oci::store::{Below, Resolved, Store};

/// Whether `larger` has every signature of `smaller`.
pub(super) fn has_all_of(larger: &RawManifest, smaller: &RawManifest) -> bool {
    smaller.image().is_some() && fingerprints(smaller).is_subset(&fingerprints(larger))
}

/// A short name for each signature.
pub(super) fn fingerprints(manifest: &RawManifest) -> BTreeSet<String> {
    layers_of(manifest).iter().map(fingerprint).collect()
}

/// The keys are sorted, so that it does not depend on which tool wrote the manifest.
fn fingerprint(layer: &Value) -> String {
    let mut sorted = layer.clone();
    sorted.sort_all_objects();
    sha256(sorted.to_string().as_bytes()).to_string()
}

/// The source's signatures and those that only the target has, whose blobs are there already.
pub(super) async fn joined(
    source: Resolved,
    target: &RawManifest,
    client: &Client,
) -> Result<Resolved> {
    let Some(parts) = source.root.image() else {
        return Ok(source);
    };
    if target.image().is_none() || has_all_of(&source.root, target) {
        return Ok(source);
    }

    let at_source = fingerprints(&source.root);
    let mut only_at_target = layers_of(target);
    only_at_target.retain(|layer| !at_source.contains(&fingerprint(layer)));

    let mut all_layers = layers_of(&source.root);
    all_layers.extend(only_at_target);

    let original_config = client.config(&source, parts).await?;
    let config = config_for(&all_layers, &original_config)?;
    let config_digest = sha256(config.as_bytes());

    let mut manifest = source.root.json();
    manifest["layers"] = all_layers.into();
    manifest["config"] = json!({
        "mediaType": parts.config.media_type,
        "digest": config_digest.to_string(),
        "size": config.len(),
    });
    let media_type = &source.root.descriptor.media_type;
    let root = RawManifest::parse(manifest.to_string().into(), media_type, None)?;

    let new_blobs = BTreeMap::from([(config_digest, Spool::of(config.as_bytes())?)]);
    Ok(Resolved {
        store: Store::overlay(new_blobs, Below::Original(source.store)),
        root,
        tag: None,
    })
}

/// The original config, made to describe these layers.
fn config_for(layers: &[Value], original: &[u8]) -> Result<String> {
    let mut config: Map<String, Value> = serde_json::from_slice(original).map_err(|cause| {
        let message = format!(
            "its signatures cannot be joined to the target's, since their config is malformed \
             ({cause})"
        );
        Error::corrupt(message)
            .with_help("sign the image again")
            .with_source(cause)
    })?;

    config.insert("rootfs".into(), root_of(layers));
    // Registries want a history entry for each layer, or none.
    config.remove("history");

    Ok(Value::from(config).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    #[test]
    fn a_config_keeps_its_own_fields_and_lists_every_layer() {
        let layers = [json!({"digest": "a"}), json!({"digest": "b"})];
        let config = config_for(&layers, br#"{"os": "", "history": [{}]}"#).unwrap();
        assert_eq!(
            config,
            r#"{"os":"","rootfs":{"diff_ids":["a","b"],"type":"layers"}}"#
        );
    }

    #[test]
    fn a_malformed_config_is_not_taken_for_an_empty_one() {
        let error = config_for(&[], b"not JSON").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt);
    }
}

//! Signatures under the tag `sha256-HEX.sig`. Each is a layer, whose annotation signs its content.

use std::collections::BTreeMap;

use bytes::Bytes;
use oci_client::manifest::{IMAGE_CONFIG_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use serde_json::{Value, json};

use super::keys::PrivateKey;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{Descriptor, RawManifest};

pub(super) const LAYER_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const PAYLOAD_TYPE: &str = "cosign container image signature";

/// A manifest that has been made here, with the blobs that are new in it.
pub(crate) struct NewManifest {
    pub(crate) manifest: RawManifest,
    pub(crate) blobs: Vec<(Digest, Bytes)>,
}

/// What a signature says besides the digest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SignedClaim {
    /// The name under which the image is to be pulled.
    pub(crate) identity: String,
    pub(crate) annotations: BTreeMap<String, Value>,
}

impl SignedClaim {
    /// A policy compares a repository and a tag, so a digest is left out.
    pub(crate) fn of(name: &Reference, annotations: &BTreeMap<String, Value>) -> Self {
        Self {
            identity: match name.tag() {
                Some(tag) => name.at_tag(tag).to_string(),
                None => name.name(),
            },
            annotations: annotations.clone(),
        }
    }

    /// `None` unless the payload is that of a signature of `subject`.
    pub(super) fn parse(payload: &[u8], subject: &Digest) -> Option<Self> {
        let payload: Value = serde_json::from_slice(payload).ok()?;
        let critical = &payload["critical"];
        let digest = critical["image"]["docker-manifest-digest"].as_str()?;
        if critical["type"] != PAYLOAD_TYPE || digest != subject.to_string() {
            return None;
        }

        let annotations = payload["optional"].as_object().cloned().unwrap_or_default();
        Some(Self {
            identity: critical["identity"]["docker-reference"]
                .as_str()?
                .to_owned(),
            annotations: annotations.into_iter().collect(),
        })
    }

    fn payload(&self, subject: &Digest) -> String {
        let payload = json!({
            "critical": {
                "identity": {"docker-reference": self.identity},
                "image": {"docker-manifest-digest": subject.to_string()},
                "type": PAYLOAD_TYPE,
            },
            "optional": (!self.annotations.is_empty()).then_some(&self.annotations),
        });
        payload.to_string()
    }
}

pub(crate) fn tag_of(subject: &Digest) -> String {
    format!("{}.sig", subject.as_tag())
}

/// Each layer that may be a signature, with that signature in base64.
pub(super) fn signatures_in(manifest: &RawManifest) -> Vec<(&Descriptor, String)> {
    let descriptors = manifest.image().into_iter().flat_map(|image| &image.layers);
    descriptors
        .zip(layers_of(manifest))
        .filter(|(descriptor, _)| descriptor.media_type == LAYER_TYPE)
        .filter_map(|(descriptor, layer)| {
            Some((descriptor, layer["annotations"][SIGNATURE].as_str()?.into()))
        })
        .collect()
}

/// The layers of `earlier`, and a signature of each statement that is not among them.
pub(crate) fn signed(
    earlier: Option<&RawManifest>,
    subject: &Digest,
    statements: &[SignedClaim],
    key: &PrivateKey,
) -> Result<NewManifest> {
    if earlier.is_some_and(|manifest| manifest.image().is_none()) {
        let message = format!("{} holds an index, and not signatures", tag_of(subject));
        return Err(Error::corrupt(message).with_help("find out who wrote it, and delete it"));
    }

    let mut layers = earlier.map(layers_of).unwrap_or_default();
    let mut blobs = Vec::new();
    for statement in statements {
        let payload = Bytes::from(statement.payload(subject));
        let descriptor = Descriptor::of(LAYER_TYPE, &payload);

        let mut layer = descriptor.to_json();
        layer["annotations"] = json!({SIGNATURE: key.sign(&payload)});
        if !layers.contains(&layer) {
            layers.push(layer);
        }
        blobs.push((descriptor.digest, payload));
    }

    let config = json!({"architecture": "", "os": "", "config": {}, "rootfs": root_of(&layers)});
    let config = Bytes::from(config.to_string());
    let descriptor = Descriptor::of(IMAGE_CONFIG_MEDIA_TYPE, &config);
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": descriptor.to_json(),
        "layers": layers,
    });
    blobs.push((descriptor.digest, config));

    let manifest = RawManifest::parse(manifest.to_string().into(), "", None)?;
    Ok(NewManifest { manifest, blobs })
}

/// Each with its annotations, which hold the signature itself. An index has none.
pub(crate) fn layers_of(manifest: &RawManifest) -> Vec<Value> {
    match manifest.json()["layers"].take() {
        Value::Array(layers) => layers,
        _ => Vec::new(),
    }
}

/// The `rootfs` of a config. These layers are not compressed, so their digests serve for it too.
pub(crate) fn root_of(layers: &[Value]) -> Value {
    let diff_ids: Vec<&Value> = layers.iter().map(|layer| &layer["digest"]).collect();
    json!({"type": "layers", "diff_ids": diff_ids})
}

//! Signatures as Sigstore bundles: referrers that hold an in-toto statement in a DSSE envelope.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::{Value, json};

use super::keys::{PrivateKey, PublicKey};
use super::tag_form::NewManifest;
use crate::base::error::Result;
use crate::base::reference::Digest;
use crate::oci::image::{Descriptor, RawManifest};

pub(super) const LAYER_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const EMPTY_CONFIG_TYPE: &str = "application/vnd.oci.empty.v1+json";
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// With any other, the statement is an attestation: it describes the image, and does not approve it.
const PREDICATE_TYPE: &str = "https://sigstore.dev/cosign/sign/v1";

/// A bundle that has not been verified.
pub(super) struct Envelope {
    payload: Vec<u8>,
    statement: Value,
    signatures: Vec<String>,
}

impl Envelope {
    pub(super) fn parse(bundle: &[u8]) -> Option<Self> {
        let bundle: Value = serde_json::from_slice(bundle).ok()?;
        let envelope = &bundle["dsseEnvelope"];
        if envelope["payloadType"] != PAYLOAD_TYPE {
            return None;
        }

        let payload = BASE64_STANDARD.decode(envelope["payload"].as_str()?).ok()?;
        let signatures = envelope["signatures"].as_array()?.iter();
        Some(Self {
            statement: serde_json::from_slice(&payload).ok()?,
            payload,
            signatures: signatures
                .filter_map(|one| one["sig"].as_str().map(str::to_owned))
                .collect(),
        })
    }

    pub(super) fn is_attestation(&self) -> bool {
        self.statement["predicateType"] != PREDICATE_TYPE
    }

    pub(super) fn is_signed_by(&self, key: &PublicKey) -> bool {
        let message = signed_bytes(&self.payload);
        let mut signatures = self.signatures.iter();
        signatures.any(|signature| key.has_signed(&message, signature))
    }

    /// `None` if the statement is not about `subject`.
    pub(super) fn annotations_of(&self, subject: &Digest) -> Option<BTreeMap<String, Value>> {
        let mut subjects = self.statement["subject"].as_array()?.iter();
        let own =
            subjects.find(|one| one["digest"][subject.algorithm().name()] == subject.hex())?;
        let annotations = own["annotations"].as_object().cloned().unwrap_or_default();
        Some(annotations.into_iter().collect())
    }
}

pub(super) fn signed(
    subject: &Descriptor,
    annotations: &BTreeMap<String, Value>,
    key: &PrivateKey,
) -> Result<NewManifest> {
    let digest = &subject.digest;
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{
            "digest": {digest.algorithm().name(): digest.hex()},
            "annotations": annotations,
        }],
        "predicateType": PREDICATE_TYPE,
        "predicate": {},
    });
    let payload = statement.to_string();

    let bundle = json!({
        "mediaType": LAYER_TYPE,
        "verificationMaterial": {"publicKey": {"hint": key.public.hint()}},
        "dsseEnvelope": {
            "payloadType": PAYLOAD_TYPE,
            "payload": BASE64_STANDARD.encode(&payload),
            "signatures": [{"sig": key.sign(&signed_bytes(payload.as_bytes()))}],
        },
    });
    referrer(subject, bundle.to_string().into())
}

fn referrer(subject: &Descriptor, bundle: Bytes) -> Result<NewManifest> {
    let empty = Bytes::from_static(b"{}");
    let config = Descriptor::of(EMPTY_CONFIG_TYPE, &empty);
    let layer = Descriptor::of(LAYER_TYPE, &bundle);

    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "artifactType": LAYER_TYPE,
        "config": config.to_json(),
        "layers": [layer.to_json()],
        "subject": subject.to_json(),
        "annotations": {
            "dev.sigstore.bundle.content": "dsse-envelope",
            "dev.sigstore.bundle.predicateType": PREDICATE_TYPE,
        },
    });
    Ok(NewManifest {
        manifest: RawManifest::parse(manifest.to_string().into(), "", None)?,
        blobs: vec![(config.digest, empty), (layer.digest, bundle)],
    })
}

/// DSSE signs the payload together with its type.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    let type_length = PAYLOAD_TYPE.len();
    let length = payload.len();
    let start = format!("DSSEv1 {type_length} {PAYLOAD_TYPE} {length} ");
    [start.as_bytes(), payload].concat()
}

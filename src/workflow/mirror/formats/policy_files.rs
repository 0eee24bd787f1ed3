//! The signature policy under which a cluster accepts a mirror's catalogs, and nothing else in
//! their place.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::file::{ClusterFile, ClusterObject, ObjectName};
use crate::base::error::Result;
use crate::oci::image::sha256;
use crate::yaml::write::struct_to_yaml;

pub(crate) const POLICY_FILE: &str = "policy.json";

/// What the images of one repository at the mirror must be signed with.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SignatureDemand {
    /// A public key in PEM.
    pub(crate) key: String,
    /// The repository that the signatures name, if that is another one.
    pub(crate) signed_as: Option<String>,
}

/// `demands` are by the mirror's repository. A pull by digest has no tag, so no scope can have one.
pub(crate) fn all(demands: &BTreeMap<String, SignatureDemand>) -> Result<Vec<ClusterFile>> {
    let mut scopes = Map::new();
    let mut attachments = Map::new();
    let mut objects = Vec::new();
    for (repository, demand) in demands {
        scopes.insert(repository.clone(), json!([demand.for_nodes(repository)]));
        attachments.insert(
            repository.clone(),
            json!({"use-sigstore-attachments": true}),
        );
        objects.push(demand.for_openshift(repository));
    }

    // The default is the one that distributions ship.
    let policy = json!({
        "default": [{"type": "insecureAcceptAnything"}],
        "transports": {"docker": scopes},
    });
    let lookup = struct_to_yaml(&json!({"docker": attachments}))?;
    Ok(vec![
        ClusterFile::new(POLICY_FILE, format!("{policy:#}\n")),
        ClusterFile::new("registries.d/mirror-signatures.yaml", lookup),
        ClusterFile::of_objects("cluster-image-policy.yaml", &objects)?,
    ])
}

impl SignatureDemand {
    fn for_nodes(&self, repository: &str) -> Value {
        let identity = match &self.signed_as {
            None => json!({"type": "matchRepoDigestOrExact"}),
            Some(other) => {
                json!({"type": "remapIdentity", "prefix": repository, "signedPrefix": other})
            }
        };
        json!({
            "type": "sigstoreSigned",
            "keyData": BASE64_STANDARD.encode(&self.key),
            "signedIdentity": identity,
        })
    }

    fn for_openshift(&self, repository: &str) -> ClusterObject<Value> {
        let identity = match &self.signed_as {
            None => json!({"matchPolicy": "MatchRepoDigestOrExact"}),
            Some(other) => json!({
                "matchPolicy": "RemapIdentity",
                "remapIdentity": {"prefix": repository, "signedPrefix": other},
            }),
        };
        let trust = json!({
            "policyType": "PublicKey",
            "publicKey": {"keyData": BASE64_STANDARD.encode(&self.key)},
        });

        ClusterObject {
            api_version: "config.openshift.io/v1",
            kind: "ClusterImagePolicy",
            metadata: ObjectName {
                // Named by its scope, so that a new key replaces the old one.
                name: format!("mirror-{}", &sha256(repository.as_bytes()).hex()[..10]),
                namespace: None,
            },
            spec: json!({
                "scopes": [repository],
                "policy": {"rootOfTrust": trust, "signedIdentity": identity},
            }),
        }
    }
}

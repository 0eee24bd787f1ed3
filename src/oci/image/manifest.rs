//! Manifests and indexes. Their bytes are the truth: they are parsed, but never written again.

use bytes::Bytes;
use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
    OciImageIndex, OciImageManifest,
};
use serde_json::{Value, json};

use super::hash::{digest_of, sha256};
use crate::base::error::{Error, Result};
use crate::base::reference::{Algorithm, Digest};

pub(crate) const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Descriptor {
    pub(crate) media_type: String,
    pub(crate) digest: Digest,
    pub(crate) size: u64,
}

impl Descriptor {
    pub(crate) fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self {
            media_type: media_type.to_owned(),
            digest: sha256(bytes),
            size: bytes.len() as u64,
        }
    }

    pub(crate) fn checked(media_type: String, digest: &str, size: i64) -> Result<Self> {
        let size = u64::try_from(size).map_err(|_| malformed("a size is negative"))?;
        Ok(Self {
            media_type,
            digest: Digest::parse(digest).map_err(malformed)?,
            size,
        })
    }

    /// A layer that registries do not hold, such as a Windows base.
    pub(crate) fn is_foreign(&self) -> bool {
        self.media_type.contains(".nondistributable.") || self.media_type.contains(".foreign.")
    }

    pub(crate) fn is_index(&self) -> bool {
        [OCI_IMAGE_INDEX_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE]
            .contains(&self.media_type.as_str())
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({"mediaType": self.media_type, "digest": self.digest.to_string(), "size": self.size})
    }

    pub(super) fn to_oci(&self) -> OciDescriptor {
        OciDescriptor {
            media_type: self.media_type.clone(),
            digest: self.digest.to_string(),
            size: self.size as i64,
            ..OciDescriptor::default()
        }
    }
}

/// Sizes are whatever a manifest claims, so the sum must not overflow.
pub(crate) fn total_size<'a>(blobs: impl IntoIterator<Item = &'a Descriptor>) -> u64 {
    blobs
        .into_iter()
        .fold(0, |sum, blob| blob.size.saturating_add(sum))
}

#[derive(Clone, Debug)]
pub(crate) struct ImageParts {
    pub(crate) config: Descriptor,
    pub(crate) layers: Vec<Descriptor>,
}

impl ImageParts {
    /// Whether this is a container image, and not some other artifact.
    pub(crate) fn is_container(&self) -> bool {
        [IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE]
            .contains(&self.config.media_type.as_str())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct IndexEntry {
    pub(crate) descriptor: Descriptor,
    /// As `os/architecture`.
    pub(crate) platform: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Image(ImageParts),
    Index(Vec<IndexEntry>),
}

#[derive(Clone, Debug)]
pub(crate) struct RawManifest {
    pub(crate) descriptor: Descriptor,
    pub(crate) bytes: Bytes,
    pub(crate) contents: Contents,
}

impl RawManifest {
    /// `declared_type` is what the server or the parent called it; `expected` is the digest that it must have.
    pub(crate) fn parse(
        bytes: Bytes,
        declared_type: &str,
        expected: Option<&Digest>,
    ) -> Result<Self> {
        let json = serde_json::from_slice::<Value>(&bytes);
        // A signed schema 1 manifest is not hashed as a whole, so it must be told before any mismatch.
        if json.as_ref().is_ok_and(|json| json["schemaVersion"] == 1) {
            return Err(Error::invalid(
                "the image is in Docker's obsolete schema 1, which OLM's tools do not read",
            )
            .with_help("convert it with `skopeo copy --format v2s2`, or build it again"));
        }
        let digest = digest_of(
            expected.map_or(Algorithm::Sha256, Digest::algorithm),
            &bytes,
        );
        if let Some(expected) = expected.filter(|expected| **expected != digest) {
            return Err(Error::corrupt(format!("the manifest does not match its digest {expected}"))
                .with_help("it was damaged in storage or changed on the way; if this repeats, push the image again"));
        }
        let json = json.map_err(|_| malformed("it is not JSON"))?;
        let media_type = media_type(&json, declared_type)?;
        let contents = if matches!(media_type, OCI_IMAGE_MEDIA_TYPE | IMAGE_MANIFEST_MEDIA_TYPE) {
            image(json)?
        } else {
            index(json)?
        };
        Ok(Self {
            descriptor: Descriptor {
                media_type: media_type.to_owned(),
                digest,
                size: bytes.len() as u64,
            },
            bytes,
            contents,
        })
    }

    pub(crate) fn digest(&self) -> &Digest {
        &self.descriptor.digest
    }

    /// An index's entries.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Descriptor> {
        let entries = if let Contents::Index(entries) = &self.contents {
            &entries[..]
        } else {
            &[]
        };
        entries.iter().map(|entry| &entry.descriptor)
    }

    /// An image's config and layers, if it is not an index.
    pub(crate) fn image(&self) -> Option<&ImageParts> {
        if let Contents::Image(parts) = &self.contents {
            Some(parts)
        } else {
            None
        }
    }

    /// The manifest that this one is attached to.
    pub(crate) fn subject(&self) -> Option<Digest> {
        Digest::parse(self.json()["subject"]["digest"].as_str()?).ok()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }
}

/// Trusts a declared type that is a manifest's, then the `mediaType` field, then the shape.
fn media_type(json: &Value, declared: &str) -> Result<&'static str> {
    let known = |name: &str| MANIFEST_TYPES.into_iter().find(|known| *known == name);
    match (
        known(declared.split(';').next().unwrap_or_default().trim()),
        json["mediaType"].as_str().and_then(known),
    ) {
        (Some(declared), Some(own)) if declared != own => Err(malformed(format!(
            "it is served as {declared}, but calls itself {own}"
        ))),
        (Some(media_type), _) | (_, Some(media_type)) => Ok(media_type),
        _ => match (json.get("config"), json.get("manifests")) {
            (Some(_), None) => Ok(OCI_IMAGE_MEDIA_TYPE),
            (None, Some(_)) => Ok(OCI_IMAGE_INDEX_MEDIA_TYPE),
            _ => Err(malformed("it is neither an image nor an index")),
        },
    }
}

fn image(mut json: Value) -> Result<Contents> {
    // Go writes an empty list as null.
    if let Some(fields) = json
        .as_object_mut()
        .filter(|fields| fields.get("layers").is_none_or(Value::is_null))
    {
        fields.insert("layers".into(), Value::Array(Vec::new()));
    }
    let manifest: OciImageManifest = serde_json::from_value(json).map_err(malformed)?;
    let checked =
        |found: OciDescriptor| Descriptor::checked(found.media_type, &found.digest, found.size);
    let layers = manifest
        .layers
        .into_iter()
        .map(checked)
        .collect::<Result<_>>()?;
    Ok(Contents::Image(ImageParts {
        config: checked(manifest.config)?,
        layers,
    }))
}

fn index(mut json: Value) -> Result<Contents> {
    if let Some(entries @ Value::Null) = json.get_mut("manifests") {
        *entries = Value::Array(Vec::new());
    }
    let index: OciImageIndex = serde_json::from_value(json).map_err(malformed)?;
    let entries = index.manifests.into_iter().map(|entry| {
        let platform = entry
            .platform
            .map(|platform| format!("{}/{}", platform.os, platform.architecture));
        Ok(IndexEntry {
            descriptor: Descriptor::checked(entry.media_type, &entry.digest, entry.size)?,
            platform,
        })
    });
    entries.collect::<Result<_>>().map(Contents::Index)
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    let cause: String = cause.to_string().chars().take(300).collect();
    Error::corrupt(format!("the manifest is malformed: {cause}"))
        .with_help("check that the name is that of an image in a registry")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(json: &Value, declared: &str) -> Result<String> {
        Ok(RawManifest::parse(json.to_string().into(), declared, None)?
            .descriptor
            .media_type)
    }

    #[test]
    fn finds_the_type_from_the_header_the_field_or_the_shape() {
        let config = json!({"mediaType": "a", "digest": sha256(b"").to_string(), "size": 0});
        let untyped = json!({"schemaVersion": 2, "config": config, "layers": null});
        let typed = json!({"schemaVersion": 2, "mediaType": IMAGE_MANIFEST_MEDIA_TYPE, "config": config, "layers": []});
        assert_eq!(
            parse(
                &untyped,
                &format!("{IMAGE_MANIFEST_MEDIA_TYPE}; charset=utf-8")
            )
            .unwrap(),
            IMAGE_MANIFEST_MEDIA_TYPE
        );
        assert_eq!(
            parse(&typed, "text/plain").unwrap(),
            IMAGE_MANIFEST_MEDIA_TYPE
        );
        assert_eq!(parse(&untyped, "").unwrap(), OCI_IMAGE_MEDIA_TYPE);
        assert_eq!(
            parse(&json!({"schemaVersion": 2, "manifests": []}), "").unwrap(),
            OCI_IMAGE_INDEX_MEDIA_TYPE
        );
        assert!(
            parse(&typed, OCI_IMAGE_INDEX_MEDIA_TYPE)
                .unwrap_err()
                .message()
                .contains("calls itself")
        );
    }

    #[test]
    fn refuses_descriptors_that_could_mislead() {
        for (digest, size) in [
            ("sha256:../../etc/passwd".into(), 1),
            ("md5:00".into(), 1),
            (sha256(b"").to_string(), -1),
        ] {
            let manifest = json!({"schemaVersion": 2, "config": {"mediaType": "a", "digest": digest, "size": size}});
            assert!(parse(&manifest, "").is_err(), "{manifest}");
        }
        for other in [json!([]), json!("a"), json!({})] {
            assert!(parse(&other, OCI_IMAGE_MEDIA_TYPE).is_err());
        }
    }

    #[test]
    fn schema_1_is_named_and_not_called_a_mismatch() {
        let error = RawManifest::parse(
            r#"{"schemaVersion": 1}"#.into(),
            "",
            Some(&sha256(b"payload")),
        )
        .unwrap_err();
        assert!(error.message().contains("schema 1"));
    }
}

//! Manifests and indexes. Their bytes are the truth: they are parsed, but never written again.

use std::fmt::Display;

use bytes::Bytes;
use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
    OciImageIndex, OciImageManifest,
};
use serde_json::{Value, json};

use super::hash::{digest_of, sha256};
use crate::base::error::{Error, Result};
use crate::base::go::json::check_record;
use crate::base::reference::Digest;

/// The media types of the manifests and indexes that are read.
pub(crate) const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

/// Points to a manifest, a config or a layer by its content.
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

    /// From fields as someone else wrote them. Fails if they could mislead.
    pub(crate) fn checked(media_type: String, digest: &str, size: i64) -> Result<Self> {
        let size = u64::try_from(size).map_err(|_| malformed("a size is negative"))?;
        let digest = Digest::parse(digest).map_err(malformed)?;
        Ok(Self {
            media_type,
            digest,
            size,
        })
    }

    fn from_oci(written: OciDescriptor) -> Result<Self> {
        Self::checked(written.media_type, &written.digest, written.size)
    }

    /// A layer that registries do not hold, such as a Windows base.
    pub(crate) fn is_foreign(&self) -> bool {
        self.media_type.contains(".nondistributable.") || self.media_type.contains(".foreign.")
    }

    pub(crate) fn is_index(&self) -> bool {
        is_index_type(&self.media_type)
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "mediaType": self.media_type,
            "digest": self.digest.to_string(),
            "size": self.size,
        })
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

/// The blobs of one image.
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

/// One manifest that an index lists.
#[derive(Clone, Debug)]
pub(crate) struct IndexEntry {
    pub(crate) descriptor: Descriptor,
    /// As `os/architecture`.
    pub(crate) platform: Option<String>,
}

/// What a manifest points to.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Image(ImageParts),
    Index(Vec<IndexEntry>),
}

/// A manifest or an index as it is stored, and what it says.
#[derive(Clone, Debug)]
pub(crate) struct RawManifest {
    pub(crate) descriptor: Descriptor,
    pub(crate) bytes: Bytes,
    pub(crate) contents: Contents,
}

impl RawManifest {
    /// `declared_type` is what the server or the parent called it. `expected` is the digest that it
    /// must have.
    pub(crate) fn parse(
        bytes: Bytes,
        declared_type: &str,
        expected: Option<&Digest>,
    ) -> Result<Self> {
        check_record(&bytes, "the manifest")?;
        let json = serde_json::from_slice::<Value>(&bytes);
        // A signed schema 1 manifest is not hashed as a whole, so it is told before any mismatch.
        if json.as_ref().is_ok_and(|json| json["schemaVersion"] == 1) {
            let message =
                "the image is in Docker's obsolete schema 1, which OLM's tools do not read";
            return Err(Error::invalid(message)
                .with_help("convert it with `skopeo copy --format v2s2`, or build it again"));
        }
        let digest = verified_digest(&bytes, expected)?;

        let json = json.map_err(|cause| malformed("it is not JSON").with_source(cause))?;
        let media_type = media_type(&json, declared_type)?;
        let contents = if is_index_type(media_type) {
            Contents::Index(parse_index(json)?)
        } else {
            Contents::Image(parse_image(json)?)
        };

        let descriptor = Descriptor {
            media_type: media_type.to_owned(),
            digest,
            size: bytes.len() as u64,
        };
        Ok(Self {
            descriptor,
            bytes,
            contents,
        })
    }

    pub(crate) fn digest(&self) -> &Digest {
        &self.descriptor.digest
    }

    /// An index's entries; none for an image.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Descriptor> {
        let entries = match &self.contents {
            Contents::Index(entries) => entries.as_slice(),
            Contents::Image(_) => &[],
        };
        entries.iter().map(|entry| &entry.descriptor)
    }

    /// An image's config and layers, if it is not an index.
    pub(crate) fn image(&self) -> Option<&ImageParts> {
        match &self.contents {
            Contents::Image(parts) => Some(parts),
            Contents::Index(_) => None,
        }
    }

    /// The manifest that this one is attached to.
    pub(crate) fn subject(&self) -> Option<Digest> {
        Digest::parse(self.json()["subject"]["digest"].as_str()?).ok()
    }

    /// Every field, known or not.
    pub(crate) fn json(&self) -> Value {
        // `parse` has accepted these bytes, so the default is never taken.
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }
}

/// The digest of a manifest, by the algorithm of the expected one.
fn verified_digest(bytes: &[u8], expected: Option<&Digest>) -> Result<Digest> {
    let Some(expected) = expected else {
        return Ok(sha256(bytes));
    };

    let digest = digest_of(expected.algorithm(), bytes);
    if digest != *expected {
        let message = format!("the manifest does not match its digest {expected}");
        return Err(Error::corrupt(message).with_help(
            "it was damaged in storage or changed on the way; \
             if this repeats, push the image again",
        ));
    }
    Ok(digest)
}

fn is_index_type(media_type: &str) -> bool {
    matches!(
        media_type,
        OCI_IMAGE_INDEX_MEDIA_TYPE | IMAGE_MANIFEST_LIST_MEDIA_TYPE
    )
}

fn known_type(name: &str) -> Option<&'static str> {
    MANIFEST_TYPES.into_iter().find(|known| *known == name)
}

/// Trusts a declared type that is a manifest's, then the `mediaType` field, then the shape.
fn media_type(json: &Value, declared: &str) -> Result<&'static str> {
    let without_parameters = declared.split(';').next().unwrap_or(declared);
    let declared = known_type(without_parameters.trim());
    let own = json["mediaType"].as_str().and_then(known_type);

    if let (Some(declared), Some(own)) = (declared, own)
        && declared != own
    {
        let cause = format!("it is served as {declared}, but calls itself {own}");
        return Err(malformed(cause));
    }
    if let Some(media_type) = declared.or(own) {
        return Ok(media_type);
    }

    match (json.get("config"), json.get("manifests")) {
        (Some(_), None) => Ok(OCI_IMAGE_MEDIA_TYPE),
        (None, Some(_)) => Ok(OCI_IMAGE_INDEX_MEDIA_TYPE),
        _ => Err(malformed("it is neither an image nor an index")),
    }
}

fn parse_image(mut json: Value) -> Result<ImageParts> {
    // Go writes an empty list as null.
    if json.is_object() && json["layers"].is_null() {
        json["layers"] = json!([]);
    }
    let manifest: OciImageManifest = serde_json::from_value(json).map_err(mistyped)?;

    let layers = manifest.layers.into_iter().map(Descriptor::from_oci);
    Ok(ImageParts {
        layers: layers.collect::<Result<_>>()?,
        config: Descriptor::from_oci(manifest.config)?,
    })
}

fn parse_index(mut json: Value) -> Result<Vec<IndexEntry>> {
    // Go writes an empty list as null.
    if json.get("manifests").is_some_and(Value::is_null) {
        json["manifests"] = json!([]);
    }
    let index: OciImageIndex = serde_json::from_value(json).map_err(mistyped)?;

    let mut entries = Vec::new();
    for entry in index.manifests {
        let descriptor = Descriptor::checked(entry.media_type, &entry.digest, entry.size)?;
        let platform = entry
            .platform
            .map(|platform| format!("{}/{}", platform.os, platform.architecture));
        entries.push(IndexEntry {
            descriptor,
            platform,
        });
    }
    Ok(entries)
}

fn mistyped(cause: serde_json::Error) -> Error {
    malformed(&cause).with_source(cause)
}

fn malformed(cause: impl Display) -> Error {
    // The cause may quote a value of any length.
    let cause: String = cause.to_string().chars().take(300).collect();
    Error::corrupt(format!("the manifest is malformed: {cause}"))
        .with_help("check that the name is that of an image in a registry")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn type_of(json: &Value, declared: &str) -> Result<String> {
        let manifest = RawManifest::parse(json.to_string().into(), declared, None)?;
        Ok(manifest.descriptor.media_type)
    }

    #[test]
    fn finds_the_type_from_the_header_the_field_or_the_shape() {
        let config = json!({"mediaType": "a", "digest": sha256(b"").to_string(), "size": 0});
        let untyped = json!({"schemaVersion": 2, "config": config, "layers": null});
        let typed = json!({
            "schemaVersion": 2,
            "mediaType": IMAGE_MANIFEST_MEDIA_TYPE,
            "config": config,
            "layers": [],
        });
        let index = json!({"schemaVersion": 2, "manifests": []});
        let header = format!("{IMAGE_MANIFEST_MEDIA_TYPE}; charset=utf-8");

        for (json, declared, expected) in [
            (&untyped, header.as_str(), IMAGE_MANIFEST_MEDIA_TYPE),
            (&typed, "text/plain", IMAGE_MANIFEST_MEDIA_TYPE),
            (&untyped, "", OCI_IMAGE_MEDIA_TYPE),
            (&index, "", OCI_IMAGE_INDEX_MEDIA_TYPE),
        ] {
            assert_eq!(type_of(json, declared).unwrap(), expected);
        }

        let error = type_of(&typed, OCI_IMAGE_INDEX_MEDIA_TYPE).unwrap_err();
        assert!(error.message().contains("calls itself"));
    }

    #[test]
    fn refuses_descriptors_that_could_mislead() {
        for (digest, size) in [
            ("sha256:../../etc/passwd".into(), 1),
            ("md5:00".into(), 1),
            (sha256(b"").to_string(), -1),
        ] {
            let config = json!({"mediaType": "a", "digest": digest, "size": size});
            let manifest = json!({"schemaVersion": 2, "config": config});
            assert!(type_of(&manifest, "").is_err(), "{manifest}");
        }

        for other in [json!([]), json!("a"), json!({})] {
            assert!(type_of(&other, OCI_IMAGE_MEDIA_TYPE).is_err());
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

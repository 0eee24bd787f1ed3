//! One platform's manifest and config, while they are edited.
//!
//! Both are untyped JSON, so that no unknown field is lost.

use oci_client::manifest as oci;
use serde_json::{Value, json};

use super::new_layers::NewLayer;
use crate::base::error::{Error, Result};
use crate::base::go::time::format_timestamp;
use crate::oci::image::{Descriptor, ManifestFormat};

/// Marks the entries of an image's history that are for our layers.
const BUILDER: &str = "olm-bundle";

/// Each media type of OCI, with Docker's for the same thing.
const MEDIA_TYPES: [(&str, &str); 5] = [
    (
        oci::OCI_IMAGE_INDEX_MEDIA_TYPE,
        oci::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    ),
    (oci::OCI_IMAGE_MEDIA_TYPE, oci::IMAGE_MANIFEST_MEDIA_TYPE),
    (
        oci::IMAGE_CONFIG_MEDIA_TYPE,
        oci::IMAGE_DOCKER_CONFIG_MEDIA_TYPE,
    ),
    (
        oci::IMAGE_LAYER_GZIP_MEDIA_TYPE,
        oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE,
    ),
    (
        oci::IMAGE_LAYER_MEDIA_TYPE,
        oci::IMAGE_DOCKER_LAYER_TAR_MEDIA_TYPE,
    ),
];

pub(super) struct ImageDraft {
    pub(super) media_type: String,
    pub(super) manifest: Value,
    pub(super) config: Value,
}

impl ImageDraft {
    /// An image with no layer yet. `created` is in seconds since 1970.
    pub(super) fn from_scratch(created: u32) -> Self {
        Self {
            media_type: oci::OCI_IMAGE_MEDIA_TYPE.to_owned(),
            manifest: json!({
                "schemaVersion": 2,
                "mediaType": oci::OCI_IMAGE_MEDIA_TYPE,
                "config": {"mediaType": oci::IMAGE_CONFIG_MEDIA_TYPE},
            }),
            config: json!({
                "architecture": "amd64",
                "os": "linux",
                "created": format_timestamp(created),
                "config": {},
                "history": [],
                "rootfs": {"type": "layers"},
            }),
        }
    }

    pub(super) fn has_layers(&self) -> bool {
        self.manifest["layers"].get(0).is_some()
    }

    pub(super) fn add_layer(&mut self, layer: &NewLayer, created: u32) {
        let media_type = if self.media_type == oci::OCI_IMAGE_MEDIA_TYPE {
            oci::IMAGE_LAYER_GZIP_MEDIA_TYPE
        } else {
            oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE
        };
        let descriptor = Descriptor {
            media_type: media_type.to_owned(),
            digest: layer.digest.clone(),
            size: layer.compressed.len(),
        };
        push(&mut self.manifest["layers"], descriptor.to_json());
        push(
            &mut self.config["rootfs"]["diff_ids"],
            layer.diff_id.to_string(),
        );

        // Registries want either a history entry for each layer, or none.
        if let Some(Value::Array(history)) = self.config.get_mut("history") {
            history.push(json!({"created": format_timestamp(created), "created_by": BUILDER}));
        }
    }

    /// Takes off the layers that an earlier run put on top, or an image would grow with each one.
    pub(super) fn drop_own_layers(&mut self) {
        while let Some(Value::Array(history)) = self.config.get_mut("history")
            && history
                .pop_if(|step| step["created_by"] == BUILDER)
                .is_some()
        {
            pop(&mut self.manifest["layers"]);
            pop(&mut self.config["rootfs"]["diff_ids"]);
        }
    }

    /// Fails for a layer that the format has no name for.
    pub(super) fn convert_to(&mut self, format: ManifestFormat) -> Result<()> {
        self.media_type = media_type_in(format, &self.media_type)?;
        self.manifest["mediaType"] = self.media_type.as_str().into();

        convert_descriptor(&mut self.manifest["config"], format)?;
        let layers = self.manifest["layers"].as_array_mut().into_iter();
        layers
            .flatten()
            .try_for_each(|layer| convert_descriptor(layer, format))
    }
}

fn convert_descriptor(descriptor: &mut Value, format: ManifestFormat) -> Result<()> {
    let converted = media_type_in(format, descriptor["mediaType"].as_str().unwrap_or_default())?;
    set(descriptor, "mediaType", converted);
    Ok(())
}

pub(super) fn media_type_in(format: ManifestFormat, media_type: &str) -> Result<String> {
    let mut known = MEDIA_TYPES.into_iter();
    let pair = known.find(|(oci, docker)| [*oci, *docker].contains(&media_type));

    match (format, pair) {
        (ManifestFormat::Oci, Some((oci, _))) => Ok(oci.to_owned()),
        (ManifestFormat::Docker, Some((_, docker))) => Ok(docker.to_owned()),
        (ManifestFormat::Oci, None) => Ok(media_type.to_owned()),
        (ManifestFormat::Docker, None) => {
            let message = format!(
                "the base has a part of the type {media_type}, which Docker's format lacks"
            );
            Err(Error::invalid(message).with_help("build it in the OCI format"))
        }
    }
}

fn pop(list: &mut Value) {
    list.as_array_mut().and_then(Vec::pop);
}

/// Appends to a list. Anything else, such as Go's null, counts as an empty one.
fn push(list: &mut Value, item: impl Into<Value>) {
    match list {
        Value::Array(items) => items.push(item.into()),
        other => *other = Value::Array(vec![item.into()]),
    }
}

/// Sets a key of an object. Anything else, such as Go's null, counts as an empty one.
pub(super) fn set(object: &mut Value, key: &str, value: impl Into<Value>) {
    if !object.is_object() {
        *object = json!({});
    }
    object[key] = value.into();
}

/// Makes a descriptor point to other content. Its platform and annotations stay.
pub(super) fn point_to(descriptor: &mut Value, content: &Descriptor) {
    if let Some(fields) = descriptor.as_object_mut() {
        // These hold the old content, or say where it is.
        fields.retain(|key, _| key != "data" && key != "urls");
    }
    set(descriptor, "digest", content.digest.to_string());
    set(descriptor, "size", content.size);
}

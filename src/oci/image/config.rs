//! An image's config: the JSON that holds its labels and platform, and lists its layers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::go::json::check_record;
use crate::base::go::time::format_timestamp;
use crate::base::reference::Digest;

/// The config of an image with one layer, whose uncompressed archive has the digest `layer`.
///
/// Some registries refuse a config without a platform, or without a history entry for each layer.
pub(super) fn write(
    labels: &BTreeMap<String, String>,
    user: Option<&str>,
    layer: &Digest,
    created: u32,
) -> Vec<u8> {
    let created = format_timestamp(created);
    let mut settings = json!({"Labels": labels});
    if let Some(user) = user {
        settings["User"] = user.into();
    }

    // Keys are in sorted order, so the bytes do not depend on how `serde_json` is built.
    let config = json!({
        "architecture": "amd64",
        "config": settings,
        "created": created,
        "history": [{"created": created, "created_by": "olm-bundle"}],
        "os": "linux",
        "rootfs": {"diff_ids": [layer.to_string()], "type": "layers"},
    });
    config.to_string().into_bytes()
}

/// The config as untyped JSON, so that no field is lost if it is written again.
pub(crate) fn parse_config(config: &[u8]) -> Result<Value> {
    check_record(config, "the image's config")?;
    serde_json::from_slice(config).map_err(|cause| malformed("is not JSON").with_source(cause))
}

pub(crate) fn read_labels(config: &[u8]) -> Result<BTreeMap<String, String>> {
    labels_of(&parse_config(config)?)
}

pub(crate) fn labels_of(config: &Value) -> Result<BTreeMap<String, String>> {
    let mut labels = BTreeMap::new();
    let Some(written) = config["config"]["Labels"].as_object() else {
        return Ok(labels);
    };

    for (key, value) in written {
        let text = match value {
            Value::String(text) => text.clone(),
            // Go reads null as an empty string.
            Value::Null => String::new(),
            _ => return Err(malformed("has a label that is not a string")),
        };
        labels.insert(key.clone(), text);
    }
    Ok(labels)
}

/// The platform as `os/architecture`; `None` if the config does not tell it.
pub(crate) fn read_platform(config: &[u8]) -> Option<String> {
    let config = parse_config(config).ok()?;
    let os = config["os"].as_str()?;
    let architecture = config["architecture"].as_str()?;
    Some(format!("{os}/{architecture}"))
}

fn malformed(fault: &str) -> Error {
    Error::corrupt(format!("the image's config {fault}")).with_help("build the image again")
}

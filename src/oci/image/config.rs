//! An image's config.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::go::time::format_timestamp;
use crate::base::reference::Digest;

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

pub(crate) fn read_labels(config: &[u8]) -> Result<BTreeMap<String, String>> {
    let malformed = |cause: &str| {
        Error::corrupt(format!("the image's config {cause}")).with_help("build the image again")
    };
    let config: Value = serde_json::from_slice(config).map_err(|_| malformed("is not JSON"))?;
    let labels = config["config"]["Labels"].as_object().into_iter().flatten();
    labels
        .map(|(key, value)| match value {
            Value::String(_) | Value::Null => {
                Ok((key.clone(), value.as_str().unwrap_or_default().to_owned()))
            }
            _ => Err(malformed("has a label that is not a string")),
        })
        .collect()
}

/// As `os/architecture`.
pub(crate) fn read_platform(config: &[u8]) -> Option<String> {
    let config: Value = serde_json::from_slice(config).ok()?;
    Some(format!(
        "{}/{}",
        config["os"].as_str()?,
        config["architecture"].as_str()?
    ))
}

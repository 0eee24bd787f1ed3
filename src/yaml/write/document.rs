//! YAML that Kubernetes reads back as the same value.

use crate::base::error::{Error, Result};

/// A document with sorted keys, from JSON.
pub(crate) fn document(json: &str) -> Result<String> {
    let failed = |cause: String| {
        Error::invalid(format!("an object cannot be written as YAML: {cause}"))
            .with_help("use `-o json`")
    };
    let value: serde_json::Value =
        serde_json::from_str(json).map_err(|cause| failed(cause.to_string()))?;
    Ok(format!(
        "---\n{}",
        serde_saphyr::to_string(&value).map_err(|cause| failed(cause.to_string()))?
    ))
}

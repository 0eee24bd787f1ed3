//! Writes YAML that Kubernetes reads back as the same value.

use serde::Serialize;

use crate::base::error::{Error, Result};

/// A value as YAML in block style, ending in a line break.
///
/// A struct's fields keep their order, and a `serde_json::Value` has its keys sorted.
pub(crate) fn to_yaml(value: &impl Serialize) -> Result<String> {
    serde_saphyr::to_string(value).map_err(unwritable)
}

/// As [`to_yaml`], after a `---` line, so that documents can follow each other in one file.
pub(crate) fn to_document(value: &impl Serialize) -> Result<String> {
    Ok(format!("---\n{}", to_yaml(value)?))
}

fn unwritable(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::invalid(format!("an object cannot be written as YAML: {cause}")).with_source(cause)
}

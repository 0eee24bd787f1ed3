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

#[deprecated(note = "use to_document with a value; its error has no help, so add your own hint")]
pub(crate) fn document(json: &str) -> Result<String> {
    serde_json::from_str::<serde_json::Value>(json)
        .map_err(unwritable)
        .and_then(|value| to_document(&value))
        .map_err(|error| error.with_help("use `-o json`"))
}

fn unwritable(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::invalid(format!("an object cannot be written as YAML: {cause}")).with_source(cause)
}

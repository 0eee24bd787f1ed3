//! Reads the JSON objects that a cluster sends.

use serde_json::Value;

/// The items of a list. Kubernetes leaves an empty one out.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// A string field. Kubernetes leaves an empty one out.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string field that may be unset, which to Kubernetes is the same as empty.
pub(super) fn optional_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// `None` for an object that belongs to the whole cluster.
pub(crate) fn namespace_of(object: &Value) -> Option<&str> {
    optional_text(&object["metadata"]["namespace"])
}

/// The names of the versions that a CRD serves.
pub(crate) fn served_versions(crd: &Value) -> Vec<&str> {
    items(&crd["spec"]["versions"])
        .iter()
        .filter(|version| version["served"] == true)
        .map(|version| text(&version["name"]))
        .collect()
}

/// Empty until a controller has seen the object.
pub(crate) fn phase_of(object: &Value) -> &str {
    text(&object["status"]["phase"])
}

/// A condition in the object's status, or null.
pub(crate) fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    items(&object["status"]["conditions"])
        .iter()
        .find(|condition| condition["type"] == name)
        .unwrap_or(&Value::Null)
}

/// Whether a condition in the object's status is true.
pub(super) fn has_condition(object: &Value, name: &str) -> bool {
    condition(object, name)["status"] == "True"
}

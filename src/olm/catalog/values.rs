//! The values inside a catalog's objects, as opm decodes them.

use serde_json::Value;

use crate::base::go::version;
use crate::base::wording::{has_stray_space, quote};
use crate::kube::decode::decode_base64;
use crate::olm::bundle::Rank;

/// Keys match in any case, as in Go.
pub(super) fn field<'a>(owner: &'a Value, name: &str) -> &'a Value {
    let other_case = || {
        owner
            .as_object()?
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    };
    owner.get(name).or_else(other_case).unwrap_or(&Value::Null)
}

pub(super) fn rank(value: &Value, package: &str) -> Result<Rank, String> {
    let text = |key| field(value, key).as_str().unwrap_or_default();
    if text("packageName") != package && !package.is_empty() {
        return Err(format!(
            "names the package {}, not {}",
            quote(text("packageName")),
            quote(package)
        ));
    }
    let version = version::strict(text("version")).ok_or_else(|| {
        format!(
            "has the version {}, which is not of the form 1.2.0",
            field(value, "version")
        )
    })?;
    let release = semver::Prerelease::new(text("release"))
        .map_err(|_| format!("has the malformed release {}", quote(text("release"))))?;
    Ok((version, Some(release).filter(|release| !release.is_empty())))
}

pub(super) fn is_base64(value: &Value) -> bool {
    value.is_null() || value.as_str().and_then(decode_base64).is_some()
}

/// Holds the fields of `olm.csv.metadata` to their types, one level deep.
pub(super) fn check_metadata(value: &Value) -> Result<(), String> {
    let is_text = |value: &Value| value.is_string() || value.is_null();
    for (key, value) in value
        .as_object()
        .ok_or("is not a mapping")?
        .iter()
        .filter(|(_, value)| !value.is_null())
    {
        let (fits, expected) = match key.as_str() {
            "annotations" | "labels" => (
                value
                    .as_object()
                    .is_some_and(|map| map.values().all(is_text)),
                "a mapping of strings",
            ),
            "keywords" => (
                value
                    .as_array()
                    .is_some_and(|list| list.iter().all(is_text)),
                "a list of strings",
            ),
            "installModes" | "links" | "maintainers" | "nativeAPIs" => (value.is_array(), "a list"),
            "apiServiceDefinitions" | "crdDescriptions" | "provider" => {
                (value.is_object(), "a mapping")
            }
            "description" | "displayName" | "maturity" | "minKubeVersion" => {
                (value.is_string(), "a string")
            }
            _ => continue,
        };
        if !fits {
            return Err(format!("needs {expected} as its `{key}`"));
        }
    }
    Ok(())
}

/// Each key and word with a no-break or zero-width space.
pub(super) fn with_stray_spaces(root: &Value) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(value) = pending.pop() {
        let keys = value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys().map(String::as_str));
        found.extend(
            keys.chain(value.as_str())
                .filter(|text| has_stray_space(text)),
        );
        pending.extend(
            value.as_array().into_iter().flatten().chain(
                value
                    .as_object()
                    .into_iter()
                    .flat_map(|fields| fields.values()),
            ),
        );
    }
    found
}

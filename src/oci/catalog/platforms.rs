//! Chooses among the platforms that an index lists.

use serde_json::Value;

/// BuildKit lists attestations under this platform. They speak of the images as they were.
const ATTESTATION_PLATFORM: &str = "unknown/unknown";

/// The platform of an index's entry or of a config, as `OS/ARCHITECTURE[/VARIANT]`.
pub(super) fn name_of(platform: &Value) -> String {
    let parts = ["os", "architecture", "variant"].map(|key| platform[key].as_str());
    parts.into_iter().flatten().collect::<Vec<_>>().join("/")
}

/// Whether an entry of an index is built on. With no `wanted` platforms, all are.
pub(super) fn is_chosen(entry: &Value, wanted: &[String]) -> bool {
    let name = name_of(&entry["platform"]);

    // An entry with no platform is another index, or an image whose config tells.
    name != ATTESTATION_PLATFORM
        && (wanted.is_empty() || name.is_empty() || wanted.iter().any(|one| means(one, &name)))
}

/// `linux/arm64` means `linux/arm64/v8` too.
pub(super) fn means(wanted: &str, platform: &str) -> bool {
    platform
        .strip_prefix(wanted)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

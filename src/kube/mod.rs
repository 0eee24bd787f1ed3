//! What the Kubernetes API server knows: its types, its name forms and its removed APIs.

pub(crate) mod cel;
pub(crate) mod decode;
pub(crate) mod metadata;
pub(crate) mod names;
pub(crate) mod pod_security;
pub(crate) mod quantity;
pub(crate) mod rbac;
pub(crate) mod removed;
pub(crate) mod schema;
pub(crate) mod selector;
pub(crate) mod types;

use crate::yaml::Node;

/// The group and version of an `apiVersion`. The core group is `""`.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    match api_version.split_once('/') {
        Some((_, version)) if version.contains('/') => ("", ""),
        Some(parts) => parts,
        None => ("", api_version),
    }
}

/// A pod's containers, then its init containers.
pub(crate) fn containers_of(pod: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    pod.field("containers")
        .items()
        .chain(pod.field("initContainers").items())
}

//! What the Kubernetes API server does with an object, worked out without a server.

pub(crate) mod addresses;
pub(crate) mod built_in;
pub(crate) mod cel;
pub(crate) mod data;
pub(crate) mod decode;
pub(crate) mod encode;
pub(crate) mod formats;
pub(crate) mod metadata;
pub(crate) mod names;
pub(crate) mod pod_security;
pub(crate) mod quantity;
pub(crate) mod rbac;
pub(crate) mod removed;
pub(crate) mod schema;
pub(crate) mod selector;
pub(crate) mod types;
pub(crate) mod update;

use crate::yaml::Node;

/// The most that etcd stores of one object, unless it is told otherwise.
pub(crate) const MOST_OBJECT_BYTES: usize = 1_572_864;

/// The group and version of an `apiVersion`. The core group's name is `""`. As in Go, a text with
/// two slashes has neither.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    match api_version.split_once('/') {
        Some((_, version)) if version.contains('/') => ("", ""),
        Some(parts) => parts,
        None => ("", api_version),
    }
}

/// A pod's containers, then its init containers.
pub(crate) fn containers_of(pod: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let containers = pod.field("containers").items();
    containers.chain(pod.field("initContainers").items())
}

/// Whether an init container keeps running beside the others.
pub(crate) fn is_sidecar(init_container: Node<'_>) -> bool {
    init_container.field("restartPolicy").str() == "Always"
}

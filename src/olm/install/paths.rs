//! Where a Kubernetes API server keeps things. An `api` is written as in `apiVersion`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

/// The API of CSVs, Subscriptions and InstallPlans.
pub(crate) const OLM: &str = "operators.coreos.com/v1alpha1";
/// The API of OperatorGroups and Operators.
pub(super) const OLM_V1: &str = "operators.coreos.com/v1";
/// The API of OperatorConditions.
pub(super) const OLM_V2: &str = "operators.coreos.com/v2";
pub(crate) const CRDS: &str = "apiextensions.k8s.io/v1";
pub(crate) const RBAC: &str = "rbac.authorization.k8s.io/v1";
pub(super) const API_SERVICES: &str = "apiregistration.k8s.io/v1";

const ESCAPED_WITH_DOTS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
const ESCAPED: &AsciiSet = &ESCAPED_WITH_DOTS.remove(b'.');

/// The path at which discovery lists an API's resources.
pub(super) fn api_path(api: &str) -> String {
    match api.split_once('/') {
        Some((group, version)) if !group.is_empty() => {
            format!("/apis/{}/{}", escaped(group), escaped(version))
        }
        _ => format!("/api/{}", escaped(api.trim_start_matches('/'))),
    }
}

/// The path of a resource's objects: those of one namespace, or all.
pub(crate) fn list_path(api: &str, namespace: Option<&str>, plural: &str) -> String {
    let api = api_path(api);
    let plural = escaped(plural);
    match namespace {
        Some(namespace) => format!("{api}/namespaces/{}/{plural}", escaped(namespace)),
        None => format!("{api}/{plural}"),
    }
}

/// One segment of a path, or one value of a query. A bundle's text must not choose what is asked
/// for.
pub(super) fn escaped(text: &str) -> PercentEncode<'_> {
    // `.` and `..` would lead to another path.
    if text.starts_with('.') {
        utf8_percent_encode(text, ESCAPED_WITH_DOTS)
    } else {
        utf8_percent_encode(text, ESCAPED)
    }
}

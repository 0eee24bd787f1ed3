//! Checks that Kubernetes has an API which a bundle takes for granted.

use super::prelude::*;
use crate::kube::built_in::{self, Availability, KNOWN_MINOR};
use crate::kube::removed::removed_in;
use crate::kube::split_api_version;

/// Reports an API that looks like one of Kubernetes' own, and that a cluster does not serve.
/// It is an error unless some cluster may.
pub(crate) fn check_built_in(place: Node<'_>, api_version: &str, kind: &str, cx: &mut Context<'_>) {
    let shown = quote(&format!("{api_version} {kind}"));
    let meant = built_in::stable_api(kind);
    let (group, _) = split_api_version(api_version);

    let mut message = format!("Kubernetes has no {shown}");
    let is_certain = match built_in::availability(api_version, kind) {
        Availability::Stable => return,
        Availability::Prerelease => {
            message = format!("current releases of Kubernetes do not serve {shown} by default");
            false
        }
        Availability::NotYet => cx
            .options
            .target_version()
            .is_some_and(|target| target.minor <= KNOWN_MINOR),
        Availability::Never => true,
        // Such as `rbac.k8s.io`.
        Availability::Extension if group.ends_with(".k8s.io") && meant.is_some() => false,
        Availability::Extension => return,
    };

    let finding = cx.report(place, message).error_if(is_certain);
    if let Some((api_version, kind)) = meant {
        finding.help(format!("did you mean `{api_version} {kind}`?"));
    }
}

/// The versions that there are of the other groups whose kinds OLM installs.
const EXTENSION_VERSIONS: [(&str, &[&str]); 3] = [
    ("autoscaling.k8s.io", &["v1", "v1beta2", "v1beta1"]),
    ("console.openshift.io", &["v1", "v1alpha1"]),
    ("monitoring.coreos.com", &["v1"]),
];

/// Reports a manifest whose `apiVersion` no cluster serves its kind under.
pub(crate) fn check_api_version(object: &Manifest, cx: &mut Context<'_>) {
    let place = object.root().get("apiVersion");
    let kind = object.kind();
    let api_version = object.api_version();
    let (group, version) = split_api_version(api_version);
    if version.is_empty() {
        cx.report(place, format!("the {kind} has no `apiVersion`"));
        return;
    }

    // The rules `removed-api/*` begin with Kubernetes 1.22.
    if let Some(minor) = removed_in(api_version, kind) {
        if minor < 22 {
            let message = format!("`{api_version} {kind}` is gone from Kubernetes 1.{minor} on");
            cx.report(place, message);
        }
        return;
    }

    if let Some((_, versions)) = EXTENSION_VERSIONS.iter().find(|(name, _)| *name == group) {
        if !versions.contains(&version) {
            let message = format!("no known release serves {}", quote(api_version));
            cx.report(place, message).error_if(false);
        }
    } else if built_in::availability(api_version, kind) == Availability::NotYet {
        // The kinds that OLM installs are old, and none of them will join Kubernetes.
        let message = format!("Kubernetes has no {kind} in {}", quote(api_version));
        cx.report(place, message);
    } else {
        check_built_in(place, api_version, kind, cx);
    }
}

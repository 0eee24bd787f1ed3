//! Checks that Kubernetes has an API which a bundle takes for granted.

use super::prelude::*;
use crate::kube::built_in::{self, Availability, KNOWN_MINOR};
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

//! Which of a bundle's manifests use APIs that Kubernetes has removed, and whether that matters.

use crate::base::go::version::{self, Version};
use crate::kube::removed::removed_in;
use crate::lint::rule::{Context, Optional};
use crate::olm::bundle::{Bundle, CRD_KIND, Manifest};

/// The optional validators of operator-sdk that look for removed APIs.
pub(crate) const REMOVED_API_VALIDATORS: &[Optional] =
    &[Optional::HubV2, Optional::Hub, Optional::DeprecatedApis];

/// A manifest of an API that Kubernetes has removed.
pub(crate) struct RemovedManifest<'a> {
    pub(crate) manifest: &'a Manifest,
    /// The first minor version of Kubernetes 1 that lacks the API.
    pub(crate) minor: u64,
}

impl RemovedManifest<'_> {
    /// OLM sends these kinds as written, and converts the others that it installs.
    pub(crate) fn fails_to_install(&self) -> bool {
        matches!(
            self.manifest.kind(),
            CRD_KIND | "PodDisruptionBudget" | "PriorityClass"
        )
    }
}

/// Each manifest of an API that Kubernetes 1.22 or a later version removed.
pub(crate) fn removed_manifests(bundle: &Bundle) -> impl Iterator<Item = RemovedManifest<'_>> {
    bundle.manifests().filter_map(|manifest| {
        let minor = removed_in(manifest.api_version(), manifest.kind())?;
        (minor >= 22).then_some(RemovedManifest { manifest, minor })
    })
}

/// Whether the target cluster, or the oldest that the CSV allows, has this minor version or a
/// later one.
pub(crate) fn is_reached(bundle: &Bundle, minor: u64, cx: &Context<'_>) -> bool {
    let oldest_allowed = bundle
        .csv()
        .and_then(|csv| version::lenient(&csv.spec("minKubeVersion").text()));

    [target_version(cx), oldest_allowed]
        .iter()
        .flatten()
        .any(|version| version::reaches(version, 1, minor))
}

fn target_version(cx: &Context<'_>) -> Option<Version> {
    let target = cx.options.target_version()?;

    // A cluster's pre-release is its vendor's name, which operator-sdk takes for a step below
    // the release.
    if cx.as_operator_sdk() {
        Some(target)
    } else {
        Some(Version::new(target.major, target.minor, 0))
    }
}

//! `openshift/*`: the OpenShift versions that a bundle claims, against what it needs.

use std::fmt;

use super::shared::metadata::annotation;
use super::shared::prelude::*;
use super::shared::properties::{DeclaredProperties, MAX_OPENSHIFT_VERSION};
use super::shared::removed_apis::{RemovedManifest, removed_manifests};
use super::shared::samples::BETA_CRD;
use crate::base::go::version;
use crate::olm::bundle::annotations::{OPENSHIFT_VERSIONS, as_typed};

pub(super) const RULES: &[Rule] = &[VERSIONS_INVALID, MIN_KUBE_VERSION, REMOVED_API, MAX_VERSION];

/// A release of OpenShift, such as 4.14.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OpenShiftRelease {
    major: u64,
    minor: u64,
}

impl OpenShiftRelease {
    /// How far the minor version of Kubernetes is ahead, from OpenShift 4.3 on.
    const KUBERNETES_LEAD: u64 = 13;

    fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.trim().trim_start_matches('v').split_once('.')?;
        Some(Self {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        })
    }

    /// The release that has this minor version of Kubernetes, which must be 16 or later.
    fn with_kubernetes(minor: u64) -> Self {
        Self {
            major: 4,
            minor: minor - Self::KUBERNETES_LEAD,
        }
    }

    /// The minor version of Kubernetes in a release of OpenShift 4, which skipped 1.15.
    fn kubernetes_minor(self) -> Option<u64> {
        if self.major != 4 {
            None
        } else if self.minor < 3 {
            Some(self.minor + Self::KUBERNETES_LEAD - 1)
        } else {
            self.minor.checked_add(Self::KUBERNETES_LEAD)
        }
    }
}

impl fmt::Display for OpenShiftRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// The releases whose catalogs should offer the bundle, by `com.redhat.openshift.versions`.
struct OfferedReleases<'a> {
    annotation: Node<'a>,
    first: OpenShiftRelease,
    /// `None` if the range is open.
    last: Option<OpenShiftRelease>,
}

impl<'a> OfferedReleases<'a> {
    /// `None` if the annotation is absent or malformed.
    fn of(bundle: &'a Bundle) -> Option<Self> {
        Self::parse(annotation(bundle, OPENSHIFT_VERSIONS)?)
    }

    fn parse(annotation: Node<'a>) -> Option<Self> {
        let text = as_typed(annotation);
        if let Some(only) = text.trim().strip_prefix('=') {
            return Self::between(annotation, only, only);
        }
        if let Some((first, last)) = text.split_once('-') {
            return Self::between(annotation, first, last);
        }

        // A list is an older way to write its lowest release and all later ones.
        let listed: Option<Vec<_>> = text.split(',').map(OpenShiftRelease::parse).collect();
        let first = listed?.into_iter().min()?;
        Some(Self {
            annotation,
            first,
            last: None,
        })
    }

    fn between(annotation: Node<'a>, first: &str, last: &str) -> Option<Self> {
        let first = OpenShiftRelease::parse(first)?;
        let last = OpenShiftRelease::parse(last)?;
        if first > last {
            return None;
        }
        Some(Self {
            annotation,
            first,
            last: Some(last),
        })
    }
}

const VERSIONS_INVALID: Rule = Rule {
    id: "openshift/versions-invalid",
    summary: "`com.redhat.openshift.versions` is malformed",
    reason: "Red Hat's pipelines choose a bundle's catalogs by it.",
    help: "write `v4.14` for that release and later ones, `v4.14-v4.18` for a range, or `=v4.14` \
           for one release",
    check: Check::Layout(versions_invalid),
    fails: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "'>=v4.14'")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.18-v4.14")],
    ],
    passes: &[
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14-v4.18")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "=v4.14")],
        &[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "'v4.8,v4.9'")],
    ],
    ..Rule::OWN_WARNING
};

fn versions_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(node) = annotation(bundle, OPENSHIFT_VERSIONS)
        && OfferedReleases::parse(node).is_none()
    {
        let text = quote(as_typed(node));
        cx.report(node, format!("{text} is not a range of OpenShift versions"));
    }
}

const MIN_KUBE_VERSION: Rule = Rule {
    id: "openshift/min-kube-version",
    summary: "The bundle is offered on an OpenShift whose Kubernetes is below `minKubeVersion`",
    reason: "Users of that release see the bundle in their catalog, and its CSV stays Pending.",
    help: "start the range at a later release, or lower `minKubeVersion`",
    check: Check::Content(min_kube_version),
    fails: &[&[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.7")]],
    passes: &[&[ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8")]],
    ..Rule::OWN_WARNING
};

fn min_kube_version(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    let needed = csv.spec("minKubeVersion");
    if let Some(least) = version::lenient(&needed.text())
        && let Some(minor) = offered.first.kubernetes_minor()
        && (1, minor) < (least.major, least.minor)
    {
        let message = format!(
            "OpenShift {} has Kubernetes 1.{minor}, but the CSV needs {least}",
            offered.first
        );
        cx.report(offered.annotation, message)
            .related(needed, "needed here");
    }
}

const REMOVED_API: Rule = Rule {
    id: "openshift/removed-api",
    summary: "The bundle is offered on an OpenShift that has removed one of its APIs",
    reason: "Users of that release see the bundle in their catalog, and its install plan fails.",
    help: "move to the API's current version, or end the range before that release",
    check: Check::Layout(removed_api),
    fails: &[
        &[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8")],
        &[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.8-v4.9")],
    ],
    passes: &[&[BETA_CRD, ANNOTATIONS.set(OPENSHIFT_VERSIONS, "=v4.8")]],
    ..Rule::OWN_WARNING
};

fn removed_api(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };
    let earliest = removed_manifests(bundle)
        .filter(RemovedManifest::fails_to_install)
        .min_by_key(|removed| removed.minor);
    let Some(RemovedManifest { manifest, minor }) = earliest else {
        return;
    };

    let removal = OpenShiftRelease::with_kubernetes(minor);
    if offered.last.is_none_or(|last| last >= removal) {
        let message = format!(
            "the range reaches OpenShift {removal} or later, where `{} {}` is gone",
            manifest.api_version(),
            manifest.kind()
        );
        cx.report(offered.annotation, message)
            .related(manifest.root().get("apiVersion"), "used here");
    }
}

const MAX_VERSION: Rule = Rule {
    id: "openshift/max-version",
    summary: "The bundle is offered only on OpenShift releases above its own \
              `olm.maxOpenShiftVersion`",
    reason: "Wherever it is installed, it blocks the cluster's upgrades.",
    help: "raise the property, or remove it",
    check: Check::Layout(max_version),
    fails: &[&[
        ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14"),
        PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: '4.8'}\n"),
    ]],
    passes: &[&[
        ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.14"),
        PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: '4.14'}\n"),
    ]],
    ..Rule::OWN_WARNING
};

fn max_version(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    for property in DeclaredProperties::of(bundle).entries() {
        if let Some(cap) = release_capped_at(property)
            && cap < offered.first
        {
            let message = format!(
                "the bundle is capped at OpenShift {cap}, but offered from {} on",
                offered.first
            );
            cx.report(property.field("value"), message)
                .related(offered.annotation, "offered here");
        }
    }
}

/// The release that a property names, if it is a valid `olm.maxOpenShiftVersion`.
fn release_capped_at(property: Node<'_>) -> Option<OpenShiftRelease> {
    if property.field("type").str() != MAX_OPENSHIFT_VERSION {
        return None;
    }

    let cap = version::lenient(property.field("value").as_written()?)?;
    Some(OpenShiftRelease {
        major: cap.major,
        minor: cap.minor,
    })
}

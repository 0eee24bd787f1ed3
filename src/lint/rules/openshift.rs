//! The OpenShift versions that a bundle claims, against what it needs.

use super::properties::{self, MAX_OPENSHIFT_VERSION};
use super::removed_api::{fails_to_install, removed_manifests};
use super::shared::prelude::*;
use crate::base::go::version;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::annotations::{OPENSHIFT_VERSIONS, as_typed};

pub(super) const RULES: &[Rule] = &[VERSIONS_INVALID, MIN_KUBE_VERSION, REMOVED_API, MAX_VERSION];

/// Major and minor.
type Release = (u64, u64);

/// The first release, and the last unless the range is open.
fn parse_range(text: &str) -> Option<(Release, Option<Release>)> {
    let release = |text: &str| {
        let (major, minor) = text.trim().trim_start_matches('v').split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    if let Some(only) = text.trim().strip_prefix('=') {
        return release(only).map(|only| (only, Some(only)));
    }
    match text.split_once('-') {
        Some((first, last)) => release(first)
            .zip(release(last))
            .filter(|(first, last)| first <= last)
            .map(|(first, last)| (first, Some(last))),
        // A list is an older way to write its lowest release and all later ones.
        None => Some((
            text.split(',')
                .map(release)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .min()?,
            None,
        )),
    }
}

fn claim(bundle: &Bundle) -> Option<(Node<'_>, Release, Option<Release>)> {
    let node = bundle.annotations()?.get(OPENSHIFT_VERSIONS);
    parse_range(as_typed(node)).map(|(first, last)| (node, first, last))
}

/// The minor version of Kubernetes in a release of OpenShift 4, which skipped 1.15.
fn kubernetes_minor(release: Release) -> Option<u64> {
    match release {
        (4, minor) => minor.checked_add(if minor < 3 { 12 } else { 13 }),
        _ => None,
    }
}

const VERSIONS_INVALID: Rule = Rule {
    id: "openshift/versions-invalid",
    summary: "`com.redhat.openshift.versions` is malformed",
    reason: "Red Hat's pipelines choose a bundle's catalogs by it.",
    help: "write `v4.14` for that release and later ones, `v4.14-v4.18` for a range, or `=v4.14` for one release",
    check: Check::Layout(|bundle, cx| {
        if let Some(node) = bundle
            .annotations()
            .map(|found| found.get(OPENSHIFT_VERSIONS))
            .filter(|node| node.is_present() && claim(bundle).is_none())
        {
            cx.report(
                node,
                format!(
                    "{} is not a range of OpenShift versions",
                    quote(as_typed(node))
                ),
            );
        }
    }),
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
    let (Some((node, first, _)), Some(least)) = (
        claim(bundle),
        version::lenient(&csv.spec("minKubeVersion").text()),
    ) else {
        return;
    };
    if let Some(minor) =
        kubernetes_minor(first).filter(|&minor| (1, minor) < (least.major, least.minor))
    {
        cx.report(
            node,
            format!(
                "OpenShift 4.{} has Kubernetes 1.{minor}, but the CSV needs {least}",
                first.1
            ),
        )
        .related(csv.spec("minKubeVersion"), "needed here");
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
    let Some((node, _, last)) = claim(bundle) else {
        return;
    };
    let earliest = removed_manifests(bundle)
        .filter(|(manifest, _)| fails_to_install(manifest.kind()))
        .min_by_key(|(_, minor)| *minor);
    if let Some((manifest, minor)) =
        earliest.filter(|(_, minor)| last.is_none_or(|last| last >= (4, minor - 13)))
    {
        let message = format!(
            "the range reaches OpenShift 4.{} or later, where `{} {}` is gone",
            minor - 13,
            manifest.api_version(),
            manifest.kind()
        );
        cx.report(node, message)
            .related(manifest.root().get("apiVersion"), "used here");
    }
}

const MAX_VERSION: Rule = Rule {
    id: "openshift/max-version",
    summary: "The bundle is offered only on OpenShift releases above its own `olm.maxOpenShiftVersion`",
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
    let Some((node, first, _)) = claim(bundle) else {
        return;
    };
    properties::for_each(bundle, |kind, value| {
        let cap = value
            .as_written()
            .and_then(version::lenient)
            .filter(|_| kind.str() == MAX_OPENSHIFT_VERSION);
        if let Some(cap) = cap.filter(|cap| (cap.major, cap.minor) < first) {
            cx.report(
                value,
                format!(
                    "the bundle is capped at OpenShift {}.{}, but offered from {}.{} on",
                    cap.major, cap.minor, first.0, first.1
                ),
            )
            .related(node, "offered here");
        }
    });
}

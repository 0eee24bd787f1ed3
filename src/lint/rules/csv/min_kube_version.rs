//! `spec.minKubeVersion`, the oldest Kubernetes on which OLM installs the CSV.

use crate::base::go::version::{self, Version};
use crate::lint::rules::shared::bases::{ERROR_UNLESS_CHART, WARNING_UNLESS_CHART};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::removed_apis::REMOVED_API_VALIDATORS;

pub(super) const MIN_KUBE_VERSION_MISSING: Rule = Rule {
    id: "csv/min-kube-version-missing",
    when: When::OperatorSdkOrSelected(&[Optional::GoodPractices, Optional::HubV2, Optional::Hub]),
    summary: "The CSV does not say which Kubernetes it needs",
    reason: "OLM will try to install it on a cluster of any age.",
    help: "set `spec.minKubeVersion` to the oldest version that you test, such as `1.30.0`",
    check: Check::Csv(min_kube_version_missing),
    fails: &[&[CSV.remove("/spec/minKubeVersion")]],
    passes: &[&[CSV.set("/spec/minKubeVersion", "1.30.0")]],
    ..WARNING_UNLESS_CHART
};

fn min_kube_version_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("minKubeVersion");
    let text = node.text();

    // operator-sdk takes blank for absent, and OLM takes it for a malformed version.
    if text.is_empty() || (text.trim().is_empty() && cx.as_operator_sdk()) {
        cx.report(node, "the CSV has no `spec.minKubeVersion`");
    }
}

pub(super) const MIN_KUBE_VERSION_INVALID: Rule = Rule {
    id: "csv/min-kube-version-invalid",
    summary: "`spec.minKubeVersion` is not a full semantic version",
    reason: "With fewer than three parts the CSV would stay Pending. With a leading `v` it \
             installs, but operator-sdk refuses it.",
    help: "write three numbers, such as `1.30.0`",
    fix: Some("Safe: the same version is written as three numbers."),
    check: Check::Csv(min_kube_version_invalid),
    fails: &[
        &[CSV.set("/spec/minKubeVersion", "'1.30'")],
        &[CSV.set("/spec/minKubeVersion", "v1.30.0")],
        &[CSV.set("/spec/minKubeVersion", "' '")],
    ],
    passes: &[
        &[CSV.set("/spec/minKubeVersion", "1.30.0")],
        &[CSV.set("/spec/minKubeVersion", "1.30.0-0")],
    ],
    ..ERROR_UNLESS_CHART
};

fn min_kube_version_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("minKubeVersion");
    let text = node.text();

    // operator-sdk takes blank for absent, except in the validators that look for removed APIs.
    let blank_is_absent = cx.as_operator_sdk() && !cx.options.selects_any(REMOVED_API_VALIDATORS);
    let is_absent = text.is_empty() || (text.trim().is_empty() && blank_is_absent);
    if is_absent || version::strict(&text).is_some() {
        return;
    }

    let written = node.as_written().unwrap_or_default();
    let subject = format!("`minKubeVersion` {}", quote(written));
    let finding = if text.strip_prefix('v').and_then(version::strict).is_some() {
        let message =
            format!("{subject} has a leading `v`; that installs, but operator-sdk refuses it");
        cx.report(node, message)
    } else {
        let message = format!("{subject} is not a version of three parts");
        cx.report(node, message).ends_in(Fate::RequirementsNotMet)
    };

    if let Some(meant) = version::lenient(written) {
        finding
            .help(format!("write `{meant}`"))
            .fix(Safety::Safe, Fix::writing(node, &meant.to_string()));
    }
}

pub(super) const MIN_KUBE_VERSION_ABOVE_TARGET: Rule = Rule {
    id: "csv/min-kube-version-above-target",
    summary: "`spec.minKubeVersion` is above the version given as `--k8s-version`",
    reason: "On that cluster the CSV would stay Pending. A target with no patch number stands \
             for the release's newest patch.",
    fate: Some(Fate::RequirementsNotMet),
    help: "lower `minKubeVersion`, or validate for a newer cluster",
    check: Check::Csv(min_kube_version_above_target),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::K8sVersion("1.20")],
        &[
            Edit::K8sVersion("1.21.0"),
            CSV.set("/spec/minKubeVersion", "1.21.1"),
        ],
    ],
    passes: &[
        &[Edit::K8sVersion("1.21")],
        &[Edit::K8sVersion("v1.21.0-eks-1")],
        &[
            Edit::K8sVersion("1.21"),
            CSV.set("/spec/minKubeVersion", "1.21.1"),
        ],
    ],
    ..Rule::OWN_ERROR
};

fn min_kube_version_above_target(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("minKubeVersion");
    if let Some(given) = &cx.options.k8s_version
        && let Some(cluster) = newest_version_meant_by(given)
        && let Some(least) = version::lenient(&node.text())
        && least.cmp_precedence(&cluster).is_gt()
    {
        let message = format!("the CSV needs Kubernetes {least}, and the cluster has {given}");
        cx.report(node, message);
    }
}

/// A target with no patch number stands for the release's newest patch.
fn newest_version_meant_by(given: &str) -> Option<Version> {
    let target = version::lenient(given)?;
    let has_patch = given.matches('.').count() >= 2;
    let patch = if has_patch { target.patch } else { u64::MAX };

    // OLM drops the cluster's pre-release, where vendors put their name.
    Some(Version::new(target.major, target.minor, patch))
}

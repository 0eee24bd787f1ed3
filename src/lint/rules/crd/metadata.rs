//! A CRD's own `metadata`.

use super::CRD_REFUSED;
use crate::base::go::url::Url;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::workloads::report_faults;

pub(super) const NAME_INVALID: Rule = Rule {
    id: "crd/name-invalid",
    summary: "A CRD is not named `<plural>.<group>`",
    reason: "The API server keeps resources unique by this name, and refuses any other.",
    help: "make `metadata.name` the plural, a dot and the group",
    yields_to: &[
        "crd/names-missing",
        "crd/names-invalid",
        "crd/group-invalid",
    ],
    check: Check::Crd(name_invalid),
    fails: &[
        &[CRD.set("/metadata/name", "widget.acme.example")],
        &[CRD.remove("/metadata/name")],
        &[CRD.set("/metadata/generateName", "widgets-")],
    ],
    passes: &[&[CRD.set("/metadata/name", "widgets.acme.example")]],
    ..CRD_REFUSED
};

fn name_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let expected = format!("{}.{}", crd.name_of("plural"), crd.group());
    check_crd_name(crd.name(), &expected, cx);

    // The API server holds a prefix for generated names to the same demand.
    let prefix = crd.manifest.metadata().get("generateName");
    if !prefix.text().is_empty() {
        check_crd_name(prefix, &expected, cx);
    }
}

fn check_crd_name(name: Node<'_>, expected: &str, cx: &mut Context<'_>) {
    if name.text() == expected {
        check_name(cx, name, "the CRD's name", Form::Subdomain);
        return;
    }

    let found = quote(&name.text());
    let expected = quote(expected);
    let message = format!("the CRD is named {found}, but its plural and group make {expected}");
    cx.report(name, message);
}

pub(super) const METADATA_INVALID: Rule = Rule {
    id: "crd/metadata-invalid",
    for_v1: ForV1::OnLoadedObjects,
    summary: "A CRD has a namespace, or a malformed label, annotation, owner or finalizer",
    reason: "operator-sdk refuses the bundle and, but for the namespace, so does the API server.",
    help: "fix or remove the field; a CRD belongs to no namespace",
    check: Check::Crd(metadata_invalid),
    fails: &[
        &[CRD.set("/metadata/namespace", "widgets")],
        &[CRD.set("/metadata/labels", "{team: a b}")],
    ],
    passes: &[&[CRD.set("/metadata/labels", "{team: a}")]],
    ..ERROR_UNLESS_CHART
};

fn metadata_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let metadata = crd.manifest.metadata();
    report_faults(metadata.namespace_fault(), cx);
    report_faults(metadata.label_faults(), cx);
    report_faults(metadata.annotation_faults(), cx);
    report_faults(metadata.other_faults(), cx);
}

/// Adds a CRD in a group under `k8s.io`.
const IN_PROTECTED_GROUP: Edit = EXTRA.write(
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  \
     name: gears.acme.k8s.io\nspec:\n  group: acme.k8s.io\n  scope: Cluster\n  \
     names: {kind: Gear, plural: gears}\n  versions:\n  \
     - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}\n",
);

pub(super) const API_APPROVAL: Rule = Rule {
    id: "crd/api-approval",
    summary: "A CRD is in a group of the Kubernetes project without its approval",
    reason: "The API server keeps `k8s.io` and `kubernetes.io` for reviewed APIs. It lets a \
             v1beta1 CRD through, but operator-sdk does not.",
    help: "use a group of your own, or set the annotation `api-approved.kubernetes.io` to the \
           review's URL",
    check: Check::Crd(api_approval),
    fails: &[
        &[IN_PROTECTED_GROUP],
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: soon}",
            ),
        ],
    ],
    passes: &[
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: unapproved}",
            ),
        ],
        &[
            IN_PROTECTED_GROUP,
            EXTRA.set(
                "/metadata/annotations",
                "{api-approved.kubernetes.io: 'https://acme.example/1'}",
            ),
        ],
    ],
    ..ERROR_UNLESS_CHART
};

fn api_approval(crd: Crd<'_>, cx: &mut Context<'_>) {
    let annotations = crd.manifest.metadata().get("annotations");
    let approval = annotations.get("api-approved.kubernetes.io");
    if !is_protected(&crd.group()) || is_approval(&approval.text()) {
        return;
    }

    let place = if approval.is_present() {
        approval
    } else {
        crd.spec("group")
    };
    let group = quote(&crd.group());
    let message =
        format!("the group {group} is the Kubernetes project's, and the CRD shows no approval");
    cx.report(place, message);
}

fn is_protected(group: &str) -> bool {
    matches!(group, "k8s.io" | "kubernetes.io")
        || group.ends_with(".k8s.io")
        || group.ends_with(".kubernetes.io")
}

/// The API server takes the URL of a review, or an admission that there was none.
fn is_approval(text: &str) -> bool {
    let url = Url::parse_request_target(text);
    text.starts_with("unapproved")
        || url.is_some_and(|url| !url.scheme.is_empty() && !url.host.is_empty())
}

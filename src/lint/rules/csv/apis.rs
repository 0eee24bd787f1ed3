//! The APIs that a CSV owns or requires: CRDs, and Kubernetes' own.

use crate::kube::removed::removed_in;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::built_in::check_built_in;
use crate::lint::rules::shared::fates::STAYS_PENDING;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::removed_apis::is_reached;
use crate::olm::bundle::Api;

pub(super) const OWNED_NAME_INVALID: Rule = Rule {
    id: "csv/owned-name-invalid",
    summary: "An owned CRD's name has no group",
    reason: "`opm render` fails, and on a cluster the CSV would never get a status.",
    help: "give the CRD's full name, `<plural>.<group>`",
    check: Check::Content(owned_name_invalid),
    fails: &[&[OWNED.set("name", "widgets")]],
    passes: &[&[OWNED.set("name", "widgets.acme.example")]],
    ..ERROR_UNLESS_CHART
};

fn owned_name_invalid(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // operator-sdk notices only while it matches examples.
    if cx.as_operator_sdk() && bundle.examples().objects().is_none() {
        return;
    }

    for entry in csv.owned_crds() {
        check_has_group(entry.field("name"), "the owned CRD's name", cx);
    }
}

pub(super) const CRD_REFERENCE: Rule = Rule {
    id: "csv/crd-reference",
    summary: "A required CRD's name has no group",
    reason: "`opm render` fails, and OLM cannot work out what the CSV requires.",
    fate: Some(Fate::NoPhase),
    help: "give the CRD's full name, `<plural>.<group>`",
    check: Check::Csv(crd_reference),
    fails: &[&[CSV.set(
        "/spec/customresourcedefinitions/required",
        "[{name: gears, version: v1, kind: Gear}]",
    )]],
    passes: &[&[CSV.set(
        "/spec/customresourcedefinitions/required",
        "[{name: gears.acme.example, version: v1, kind: Gear}]",
    )]],
    ..Rule::OWN_ERROR
};

fn crd_reference(csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.required_crds() {
        check_has_group(entry.field("name"), "the required CRD's name", cx);
    }
}

fn check_has_group(node: Node<'_>, role: &str, cx: &mut Context<'_>) {
    let name = node.text();
    if !name.contains('.') {
        cx.report(node, format!("{role} {} has no group", quote(&name)));
    }
}

pub(super) const OWNED_VERSION_SERVED: Rule = Rule {
    id: "csv/owned-version-served",
    summary: "The version in the last owned entry for a CRD is not served",
    reason: "OLM goes by the last entry for each CRD, and waits until the cluster serves that \
             version. The install plan may still say Complete.",
    help: "serve that version, or list a served one last",
    check: Check::Content(owned_version_served),
    for_v1: ForV1::Silent,
    fails: &[&[CRD_VERSION.set("served", "false")]],
    passes: &[&[CRD_VERSION.set("served", "true")]],
    ..STAYS_PENDING
};

fn owned_version_served(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for crd in bundle.crds() {
        let entries = csv.owned_entries_of(&crd.name().text());
        let Some(last_entry) = entries.last() else {
            continue;
        };

        let wanted = last_entry.field("version");
        let unserved = crd
            .versions()
            .filter(|version| version.field("name").text() == wanted.text())
            .map(|version| version.field("served"))
            .find(|flag| !flag.is_set() || flag.as_bool() == Some(false));
        if let Some(flag) = unserved {
            let message = format!("the CRD does not serve {}", quote(&wanted.text()));
            cx.report(wanted, message).related(flag, "not served");
        }
    }
}

pub(super) const NATIVE_API: Rule = Rule {
    id: "csv/native-api",
    summary: "An entry of `nativeAPIs` is an API that Kubernetes has removed, or never had",
    reason: "OLM waits for the API. It is an error if no cluster can serve it, or once \
             `--k8s-version` or `minKubeVersion` reaches its removal.",
    fate: Some(Fate::RequirementsNotMet),
    help: "name the API's current version; the core group is `\"\"`",
    check: Check::Content(native_api),
    for_v1: ForV1::Silent,
    fails: &[
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: batch, version: v1beta1, kind: CronJob}]",
        )],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: apps, version: v1, kind: Pod}]",
        )],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: core, version: v1, kind: Pod}]",
        )],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: apps, version: v1, kind: Fleet}]",
        )],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: rbac.k8s.io, version: v1, kind: Role}]",
        )],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: route.openshift.io, kind: Route}]",
        )],
    ],
    passes: &[
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: batch, version: v1, kind: CronJob}]",
        )],
        &[CSV.set("/spec/nativeAPIs", "[{group: '', version: v1, kind: Pod}]")],
        &[CSV.set(
            "/spec/nativeAPIs",
            "[{group: route.openshift.io, version: v1, kind: Route}]",
        )],
    ],
    ..Rule::OWN_WARNING
};

fn native_api(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.spec("nativeAPIs").items() {
        let api = Api::of_fields(entry);
        let api_version = api.api_version();
        if api.version.is_empty() || api.kind.is_empty() {
            cx.report(entry, "the API needs both a `version` and a `kind`")
                .error_if(true);
        } else if let Some(minor) = removed_in(&api_version, &api.kind) {
            let is_gone = is_reached(bundle, minor, cx);
            let message = format!("`{api}` is gone from Kubernetes 1.{minor} on");
            cx.report(entry.field("version"), message).error_if(is_gone);
        } else if !bundle.crds_for(&api).any(|crd| crd.defines(&api)) {
            check_built_in(entry.field("kind"), &api_version, &api.kind, cx);
        }
    }
}

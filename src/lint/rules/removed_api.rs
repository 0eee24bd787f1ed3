//! `removed-api/*`: APIs that newer versions of Kubernetes no longer serve.

use super::shared::prelude::*;
use super::shared::removed_apis::{REMOVED_API_VALIDATORS, is_reached, removed_manifests};
use super::shared::samples::BETA_CRD;
use crate::kube::removed::removed_in;

pub(super) const RULES: &[Rule] = &[
    K8S_VERSION_INVALID,
    V1_22,
    V1_25,
    RBAC_POD_SECURITY_POLICIES,
    V1_26,
];

/// The base of the rules for single releases.
const REMOVED: Rule = Rule {
    when: When::DefaultOrSelected(REMOVED_API_VALIDATORS),
    reason: "It is an error once `--k8s-version` or `minKubeVersion` reaches that release, where \
             the install plan would fail. In the default profile, a kind that OLM converts \
             (RBAC) or never creates stays a warning.",
    help: "move to the API's current version",
    ..Rule::WARNING
};

const K8S_VERSION_INVALID: Rule = Rule {
    id: "removed-api/k8s-version-invalid",
    summary: "The optional value `k8s-version` is not a version",
    reason: "Removed APIs cannot be judged against it.",
    help: "write `k8s-version=1.34`",
    when: When::DefaultOrSelected(REMOVED_API_VALIDATORS),
    check: Check::Bundle(k8s_version_invalid),
    fails: &[&[Edit::K8sVersion("latest")]],
    passes: &[&[Edit::K8sVersion("v1.34")]],
    ..Rule::ERROR
};

fn k8s_version_invalid(_: &Bundle, cx: &mut Context<'_>) {
    if let Some(given) = &cx.options.k8s_version
        && cx.options.target_version().is_none()
    {
        let message = format!("the Kubernetes version {} is not a version", quote(given));
        cx.report(None, message);
    }
}

const V1_22: Rule = Rule {
    id: "removed-api/v1-22",
    summary: "A manifest uses an API that Kubernetes 1.22 removed",
    check: Check::Bundle(|bundle, cx| check_release(bundle, 22, cx)),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[EXTRA.write(
            "apiVersion: scheduling.k8s.io/v1beta1\n\
             kind: PriorityClass\n\
             metadata: {name: widgets}\n\
             value: 10\n",
        )],
        &[BETA_CRD],
        &[Edit::OlmV1, BETA_CRD],
    ],
    passes: &[&[EXTRA.write(
        "apiVersion: scheduling.k8s.io/v1\n\
         kind: PriorityClass\n\
         metadata: {name: widgets}\n\
         value: 10\n",
    )]],
    ..REMOVED
};

/// Reports each manifest of an API that this minor version of Kubernetes removed.
fn check_release(bundle: &Bundle, minor: u64, cx: &mut Context<'_>) {
    // OLM v1 came after all of these removals.
    let is_for_v1 = cx.is_for_v1() && !cx.as_operator_sdk();
    let is_gone = is_reached(bundle, minor, cx) || (is_for_v1 && cx.options.k8s_version.is_none());
    for removed in removed_manifests(bundle).filter(|removed| removed.minor == minor) {
        let manifest = removed.manifest;
        let api_version = manifest.api_version();
        let kind = manifest.kind();
        let mut message = format!("`{api_version} {kind}` is gone from Kubernetes 1.{minor} on");
        if api_version.starts_with("rbac.") && is_for_v1 {
            // OLM v1 does not convert it, which `extension/api-version` reports.
            continue;
        }
        if api_version.starts_with("rbac.") && !cx.is_for_v1() {
            message.push_str("; OLM converts it, so it still installs");
        }

        // operator-sdk refuses a removed API even where OLM would cope.
        let is_refused = cx.as_operator_sdk() || removed.fails_to_install();
        let finding = cx
            .report(manifest.root().get("apiVersion"), message)
            .error_if(is_gone && is_refused);
        if removed.fails_to_install() {
            finding.ends_in(Fate::PlanFails);
        }
    }
}

const V1_25: Rule = Rule {
    id: "removed-api/v1-25",
    summary: "A manifest, or a resource that the CSV describes, uses an API that Kubernetes 1.25 \
              removed",
    check: Check::Bundle(v1_25),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[EXTRA.write(
            "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: widgets}\n",
        )],
        &[OWNED.set("resources", "[{kind: CronJob, version: batch/v1beta1}]")],
    ],
    passes: &[&[EXTRA
        .write("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: widgets}\n")]],
    ..REMOVED
};

fn v1_25(bundle: &Bundle, cx: &mut Context<'_>) {
    check_release(bundle, 25, cx);
    check_described_resources(bundle, 25, cx);
}

/// As [`check_release`], for the resources that the CSV lists under each of its CRDs.
fn check_described_resources(bundle: &Bundle, minor: u64, cx: &mut Context<'_>) {
    let Some(csv) = inspected_csv(bundle, cx) else {
        return;
    };

    // OLM never creates these resources, so only operator-sdk refuses them.
    let is_error = cx.as_operator_sdk() && is_reached(bundle, minor, cx);
    for description in csv.owned_crds().chain(csv.required_crds()) {
        for resource in description.field("resources").items() {
            let api_version = resource.field("version").str();
            let kind = resource.field("kind").str();
            if removed_in(api_version, kind) == Some(minor) {
                let message = format!(
                    "the CSV describes `{api_version} {kind}`, which is gone from Kubernetes \
                     1.{minor} on"
                );
                cx.report(resource.field("version"), message)
                    .error_if(is_error);
            }
        }
    }
}

/// operator-sdk looks into a CSV for removed APIs only under this exact `apiVersion`.
fn inspected_csv<'a>(bundle: &'a Bundle, cx: &Context<'_>) -> Option<Csv<'a>> {
    let csv = bundle.csv()?;
    if cx.as_operator_sdk() && csv.manifest.api_version() != "operators.coreos.com/v1alpha1" {
        return None;
    }
    Some(csv)
}

const RBAC_POD_SECURITY_POLICIES: Rule = Rule {
    id: "removed-api/rbac-pod-security-policies",
    summary: "The CSV asks for rights over PodSecurityPolicies",
    reason: "Kubernetes 1.25 removed them. The rule is harmless, but an operator that uses it \
             will fail there.",
    help: "move to Pod Security admission, and remove the rule",
    fix: Some("Unsafe: the resource is removed, and with it the rule if that has no other."),
    check: Check::Bundle(rbac_pod_security_policies),
    fails: &[&[
        POLICY_RULE.set("apiGroups", "[policy]"),
        POLICY_RULE.set("resources", "[podsecuritypolicies]"),
    ]],
    passes: &[&[
        POLICY_RULE.set("apiGroups", "[policy]"),
        POLICY_RULE.set("resources", "[poddisruptionbudgets]"),
    ]],
    ..REMOVED
};

fn rbac_pod_security_policies(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(csv) = inspected_csv(bundle, cx) else {
        return;
    };

    for rule in csv.policy_rules() {
        let resources = rule.field("resources");
        if rule.field("apiGroups").lists("policy") && resources.lists("podsecuritypolicies") {
            let message = "PodSecurityPolicies are gone from Kubernetes 1.25 on";
            let unneeded = match resources.items().len() {
                1 => Some(rule),
                _ => resources
                    .items()
                    .find(|one| one.str() == "podsecuritypolicies"),
            };
            cx.report(resources, message)
                .fix(Safety::Unsafe, unneeded.and_then(Fix::removing));
        }
    }
}

const V1_26: Rule = Rule {
    id: "removed-api/v1-26",
    summary: "A manifest uses an API that Kubernetes 1.26 removed",
    check: Check::Bundle(|bundle, cx| check_release(bundle, 26, cx)),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[EXTRA.write(
        "apiVersion: autoscaling/v2beta2\n\
         kind: HorizontalPodAutoscaler\n\
         metadata: {name: widgets}\n",
    )]],
    passes: &[&[EXTRA.write(
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: widgets}\n",
    )]],
    ..REMOVED
};

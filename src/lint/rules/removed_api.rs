//! APIs that newer versions of Kubernetes no longer serve.

use super::shared::prelude::*;
use crate::base::go::version;
use crate::kube::removed::removed_in;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::CRD_KIND;

pub(super) const RULES: &[Rule] = &[
    K8S_VERSION_INVALID,
    V1_22,
    V1_25,
    RBAC_POD_SECURITY_POLICIES,
    V1_26,
];

pub(super) const VALIDATORS: &[Optional] =
    &[Optional::HubV2, Optional::Hub, Optional::DeprecatedApis];
const REMOVED: Rule = Rule {
    when: When::DefaultOrSelected(VALIDATORS),
    reason: "It is an error once `--k8s-version` or `minKubeVersion` reaches that release, where the install plan would fail. In the default \
             profile, a kind that OLM converts (RBAC) or never creates stays a warning.",
    help: "move to the API's current version",
    ..Rule::WARNING
};

/// Each manifest of a removed API, with the minor version that removed it.
pub(super) fn removed_manifests(bundle: &Bundle) -> impl Iterator<Item = (&Manifest, u64)> {
    bundle.manifests().filter_map(|manifest| {
        Some((
            manifest,
            removed_in(manifest.api_version(), manifest.kind()).filter(|minor| *minor >= 22)?,
        ))
    })
}

/// OLM sends these as written, and converts the other kinds that it installs.
pub(super) fn fails_to_install(kind: &str) -> bool {
    matches!(kind, CRD_KIND | "PodDisruptionBudget" | "PriorityClass")
}

/// Whether the target cluster, or the oldest that the CSV allows, has this minor version or a later one.
pub(super) fn is_reached(bundle: &Bundle, minor: u64, cx: &Context<'_>) -> bool {
    let least = bundle
        .csv()
        .and_then(|csv| version::lenient(&csv.spec("minKubeVersion").text()));
    // A cluster's pre-release is its vendor's name, which operator-sdk takes for a step below the release.
    let target = cx.options.target_version().map(|target| {
        if cx.as_operator_sdk() {
            target
        } else {
            version::Version::new(target.major, target.minor, 0)
        }
    });
    [target, least]
        .iter()
        .flatten()
        .any(|version| version::reaches(version, 1, minor))
}

fn check_release(bundle: &Bundle, minor: u64, cx: &mut Context<'_>) {
    let is_reached = is_reached(bundle, minor, cx);
    for (manifest, _) in removed_manifests(bundle).filter(|(_, removed)| *removed == minor) {
        let (api_version, kind) = (manifest.api_version(), manifest.kind());
        let relief = if api_version.starts_with("rbac.") {
            "; OLM converts it, so it still installs"
        } else {
            ""
        };
        let is_error = is_reached && (cx.as_operator_sdk() || fails_to_install(kind));
        cx.report(
            manifest.root().get("apiVersion"),
            format!("`{api_version} {kind}` is gone from Kubernetes 1.{minor} on{relief}"),
        )
        .error_if(is_error)
        .ends_in(fails_to_install(kind).then_some(Fate::PlanFails));
    }
    for resource in described_resources(bundle, cx).filter(|_| minor == 25) {
        let (api_version, kind) = (
            resource.field("version").str(),
            resource.field("kind").str(),
        );
        if removed_in(api_version, kind) == Some(minor) {
            let is_error = is_reached && cx.as_operator_sdk();
            cx.report(
                resource.field("version"),
                format!("the CSV describes `{api_version} {kind}`, which is gone from Kubernetes 1.{minor} on"),
            )
            .error_if(is_error);
        }
    }
}

/// operator-sdk looks into a CSV for removed APIs only under this exact `apiVersion`.
fn inspected_csv<'a>(bundle: &'a Bundle, cx: &Context<'_>) -> Option<Csv<'a>> {
    bundle.csv().filter(|csv| {
        !cx.as_operator_sdk() || csv.manifest.api_version() == "operators.coreos.com/v1alpha1"
    })
}

fn described_resources<'a>(
    bundle: &'a Bundle,
    cx: &Context<'_>,
) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let descriptions = inspected_csv(bundle, cx)
        .into_iter()
        .flat_map(|csv| csv.owned_crds().chain(csv.required_crds()));
    descriptions.flat_map(|description| description.field("resources").items())
}

const K8S_VERSION_INVALID: Rule = Rule {
    id: "removed-api/k8s-version-invalid",
    summary: "The optional value `k8s-version` is not a version",
    reason: "Removed APIs cannot be judged against it.",
    help: "write `k8s-version=1.34`",
    when: When::DefaultOrSelected(VALIDATORS),
    check: Check::Bundle(|_, cx| {
        if let Some(given) = cx
            .options
            .k8s_version
            .as_ref()
            .filter(|_| cx.options.target_version().is_none())
        {
            cx.report(
                None,
                format!("the Kubernetes version {} is not a version", quote(given)),
            );
        }
    }),
    fails: &[&[Edit::K8sVersion("latest")]],
    passes: &[&[Edit::K8sVersion("v1.34")]],
    ..Rule::ERROR
};

const V1_22: Rule = Rule {
    id: "removed-api/v1-22",
    summary: "A manifest uses an API that Kubernetes 1.22 removed",
    check: Check::Bundle(|bundle, cx| check_release(bundle, 22, cx)),
    fails: &[
        &[EXTRA.write(
            "apiVersion: scheduling.k8s.io/v1beta1\nkind: PriorityClass\nmetadata: {name: widgets}\nvalue: 10\n",
        )],
        &[BETA_CRD],
    ],
    passes: &[&[
        EXTRA.write("apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: widgets}\nvalue: 10\n")
    ]],
    ..REMOVED
};

const V1_25: Rule = Rule {
    id: "removed-api/v1-25",
    summary: "A manifest, or a resource that the CSV describes, uses an API that Kubernetes 1.25 removed",
    check: Check::Bundle(|bundle, cx| check_release(bundle, 25, cx)),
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

const RBAC_POD_SECURITY_POLICIES: Rule = Rule {
    id: "removed-api/rbac-pod-security-policies",
    summary: "The CSV asks for rights over PodSecurityPolicies",
    reason: "Kubernetes 1.25 removed them. The rule is harmless, but an operator that uses it will fail there.",
    help: "move to Pod Security admission, and remove the rule",
    check: Check::Bundle(|bundle, cx| {
        for rule in inspected_csv(bundle, cx)
            .into_iter()
            .flat_map(Csv::policy_rules)
        {
            if rule.field("apiGroups").lists("policy")
                && rule.field("resources").lists("podsecuritypolicies")
            {
                cx.report(
                    rule.field("resources"),
                    "PodSecurityPolicies are gone from Kubernetes 1.25 on",
                );
            }
        }
    }),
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

const V1_26: Rule = Rule {
    id: "removed-api/v1-26",
    summary: "A manifest uses an API that Kubernetes 1.26 removed",
    check: Check::Bundle(|bundle, cx| check_release(bundle, 26, cx)),
    fails: &[&[
        EXTRA.write("apiVersion: autoscaling/v2beta2\nkind: HorizontalPodAutoscaler\nmetadata: {name: widgets}\n")
    ]],
    passes: &[&[EXTRA.write("apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: widgets}\n")]],
    ..REMOVED
};

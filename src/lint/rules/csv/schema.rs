//! What the API server demands of a CSV, by the schema in OLM's own CRD for that kind.
//!
//! OLM decodes the CSV into its Go type and encodes it again. That fills in most required fields
//! with empty values, so only lists, pointers and fields that Go omits when empty can be missing.

use crate::kube::decode::decode_base64;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::list_keys::require_unique;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{WEBHOOK, webhook};

pub(super) const CSV_SCHEMA: Rule = Rule {
    id: "csv/schema",
    summary: "The CSV lacks a field that OLM's own CRD requires, has a value that it refuses, or \
              repeats a key of a list",
    reason: "A CSV is itself a custom resource, and the API server holds it to the schema of OLM's \
             CRD. operator-sdk does not.",
    help: "correct the field; on a cluster with OLM, `kubectl explain csv.spec` describes what \
           each one takes",
    yields_to: &["csv/required-field-missing"],
    check: Check::Csv(csv_schema),
    for_v1: ForV1::Silent,
    fails: &[
        &[CONTAINER.set("env", "[{name: A, value: b}, {name: A, value: c}]")],
        &[CONTAINER.set("/ports/-", "{containerPort: 8443, protocol: TCP}")],
        &[POD.set("imagePullSecrets", "[{name: a}, {name: a}]")],
        &[DEPLOYMENT.remove("/spec/selector")],
        &[POLICY_RULE.remove("verbs")],
        &[CSV.remove("/spec/install/spec/clusterPermissions/0/rules")],
        &[CSV.remove("/spec/install/spec")],
        &[WEBHOOK, webhook("sideEffects", "null")],
        &[WEBHOOK, webhook("type", "Validating")],
        &[WEBHOOK, webhook("containerPort", "70000")],
        &[OWNED.set("specDescriptors", "[{path: teeth, value: 12}]")],
        &[OWNED.set("statusDescriptors", "[{path: turning, value: all day}]")],
        &[
            CSV.set("/spec/release", "a-release-with-a-long-name"),
            CSV.set(
                "/metadata/name",
                "widget-operator-v1.2.0-a-release-with-a-long-name",
            ),
        ],
        &[CONTAINER.set("restartPolicyRules", "[{exitCodes: {values: [1, 1]}}]")],
        &[POD.set(
            "volumes",
            "[{name: a, projected: {sources: [{podCertificate: {keyType: ED25519}}]}}]",
        )],
    ],
    passes: &[
        &[CONTAINER.set("env", "[{name: A, value: b}, {name: B, value: c}]")],
        &[CONTAINER.set("/ports/-", "{containerPort: 8443, protocol: UDP}")],
        &[OWNED.set(
            "specDescriptors",
            "[{path: teeth, value: MTI=}, {path: finish, value: null}]",
        )],
    ],
    ..PLAN_FAILS
};

const MOST_RELEASE_CHARACTERS: usize = 20;

const WEBHOOK_TYPES: &[&str] = &[
    "ValidatingAdmissionWebhook",
    "MutatingAdmissionWebhook",
    "ConversionWebhook",
];

fn csv_schema(csv: Csv<'_>, cx: &mut Context<'_>) {
    for webhook in csv.webhooks() {
        let kind = webhook.field("type");
        check_choice(cx, kind, "the webhook's type", WEBHOOK_TYPES);
        check_bounds(cx, webhook.field("containerPort"), 0..=65535);
    }

    let release = csv.spec("release");
    if release.str().len() > MOST_RELEASE_CHARACTERS {
        let message = format!("the release is longer than {MOST_RELEASE_CHARACTERS} characters");
        cx.report(release, message);
    }

    check_descriptor_values(csv, cx);
    check_required_fields(csv, cx);
    for pod in csv.pods() {
        check_required_pod_fields(pod, cx);
    }
    check_list_keys(csv, cx);
}

/// OLM passes any JSON on as a descriptor's `value`, but its schema takes that for bytes.
fn check_descriptor_values(csv: Csv<'_>, cx: &mut Context<'_>) {
    let crds = csv.owned_crds().chain(csv.required_crds());
    let services = csv.owned_api_services().chain(csv.required_api_services());

    for api in crds.chain(services) {
        for field in ["specDescriptors", "statusDescriptors", "actionDescriptors"] {
            for descriptor in api.field(field).items() {
                let value = descriptor.field("value");
                if value.is_set() && !is_base64(value.str()) {
                    cx.report(value, "a descriptor's `value` must be a string in base64")
                        .help("remove `value`; a default belongs in the CRD's schema");
                }
            }
        }
    }
}

/// Unlike Go's decoder, a schema's format `byte` takes no empty text and no line breaks.
fn is_base64(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\r', '\n']) && decode_base64(text).is_some()
}

fn check_required_fields(csv: Csv<'_>, cx: &mut Context<'_>) {
    check_set(cx, csv.spec("install.spec"), "deployments");
    for deployment in csv.deployments() {
        check_set(cx, deployment.field("spec"), "selector");
    }
    for permission in csv.permission_entries() {
        check_set(cx, permission.node, "rules");
    }
    for rule in csv.policy_rules() {
        check_set(cx, rule, "verbs");
    }
    for webhook in csv.webhooks() {
        check_set(cx, webhook, "sideEffects");
        check_set(cx, webhook, "admissionReviewVersions");
    }
}

/// The fields that a Deployment does without, or that a cluster drops from one unless a feature
/// is turned on. The rules `pod/*` have the rest.
fn check_required_pod_fields(pod: Node<'_>, cx: &mut Context<'_>) {
    for volume in pod.field("volumes").items() {
        if let Some(scale_io) = volume.field("scaleIO").set() {
            check_set(cx, scale_io, "secretRef");
        }
        for source in volume.fields("projected.sources").items() {
            if let Some(certificate) = source.field("podCertificate").set() {
                check_given(cx, certificate, "keyType");
                check_given(cx, certificate, "signerName");
            }
        }
    }

    for container in containers_of(pod) {
        for rule in container.field("restartPolicyRules").items() {
            check_given(cx, rule, "action");
            if let Some(codes) = rule.field("exitCodes").set() {
                check_given(cx, codes, "operator");
            }
        }
    }
}

/// The schema makes some lists maps, whose items must differ in certain fields.
fn check_list_keys(csv: Csv<'_>, cx: &mut Context<'_>) {
    for pod in csv.pods() {
        require_unique(pod, "containers", &["name"], cx);
        require_unique(pod, "initContainers", &["name"], cx);
        require_unique(pod, "volumes", &["name"], cx);
        require_unique(pod, "imagePullSecrets", &["name"], cx);
        require_unique(pod, "hostAliases", &["ip"], cx);
        require_unique(pod, "resourceClaims", &["name"], cx);
        require_unique(pod, "schedulingGates", &["name"], cx);
        require_unique(pod.field("resources"), "claims", &["name"], cx);
        let spread_keys = ["topologyKey", "whenUnsatisfiable"];
        require_unique(pod, "topologySpreadConstraints", &spread_keys, cx);
    }
    for container in csv.containers() {
        require_unique(container, "env", &["name"], cx);
        require_unique(container, "ports", &["containerPort", "protocol"], cx);
        require_unique(container, "volumeMounts", &["mountPath"], cx);
        require_unique(container, "volumeDevices", &["devicePath"], cx);
        require_unique(container.field("resources"), "claims", &["name"], cx);

        for rule in container.field("restartPolicyRules").items() {
            let codes = rule.fields("exitCodes.values").items();
            for Duplicate { again, .. } in duplicates(codes, Node::as_i64) {
                cx.report(again, "the exit code is listed twice");
            }
        }
    }
}

//! What the API server demands of a CSV, by the schema in OLM's own CRD for that kind.

use std::borrow::Cow;

use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{WEBHOOK, webhook};

pub(super) const CSV_SCHEMA: Rule = Rule {
    id: "csv/schema",
    summary: "The CSV lacks a field that OLM's own CRD requires, or repeats a key of a list",
    help: "add the field, or remove the repeat",
    yields_to: &["csv/required-field-missing"],
    check: Check::Csv(csv_schema),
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
    ],
    passes: &[
        &[CONTAINER.set("env", "[{name: A, value: b}, {name: B, value: c}]")],
        &[CONTAINER.set("/ports/-", "{containerPort: 8443, protocol: UDP}")],
    ],
    ..PLAN_FAILS
};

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

    check_required_fields(csv, cx);
    check_list_keys(csv, cx);
}

fn check_required_fields(csv: Csv<'_>, cx: &mut Context<'_>) {
    require(csv.spec("install.spec"), "deployments", cx);
    for deployment in csv.deployments() {
        require(deployment.field("spec"), "selector", cx);
    }
    for permission in csv.permission_entries() {
        require(permission.node, "rules", cx);
    }
    for rule in csv.policy_rules() {
        require(rule, "verbs", cx);
    }
    for webhook in csv.webhooks() {
        require(webhook, "sideEffects", cx);
        require(webhook, "admissionReviewVersions", cx);
    }
}

fn require(owner: Node<'_>, field: &str, cx: &mut Context<'_>) {
    let value = owner.field(field);
    if !value.is_set() {
        cx.report(value, format!("`{field}` is missing"));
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
        let spread_keys = ["topologyKey", "whenUnsatisfiable"];
        require_unique(pod, "topologySpreadConstraints", &spread_keys, cx);
    }
    for container in csv.containers() {
        require_unique(container, "env", &["name"], cx);
        require_unique(container, "ports", &["containerPort", "protocol"], cx);
        require_unique(container, "volumeMounts", &["mountPath"], cx);
    }
}

/// Reports each item of a list that agrees with an earlier one in all of `keys`.
fn require_unique(owner: Node<'_>, field: &str, keys: &[&str], cx: &mut Context<'_>) {
    let items = owner.field(field).items();
    for Duplicate { first, again } in duplicates(items, |item| key_values(item, keys)) {
        let identity = quote(&key_values(again, keys).join("/"));
        let message = format!("{identity} is in `{field}` twice");
        cx.report(again.field(keys[0]), message)
            .related(first.field(keys[0]), "first listed here");
    }
}

/// An item's values for these keys, after the one default that the schema has among them.
fn key_values<'a>(item: Node<'a>, keys: &[&str]) -> Vec<Cow<'a, str>> {
    let mut values = Vec::new();
    for &key in keys {
        let value = item.field(key).text();
        if key == "protocol" && value.is_empty() {
            values.push("TCP".into());
        } else {
            values.push(value);
        }
    }
    values
}

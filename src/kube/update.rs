//! The changes that the API server refuses to make to an object that exists.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::data::stored_data;
use super::metadata::Fault;
use crate::base::wording::quote;
use crate::yaml::Node;

/// A field that never changes once its object exists.
struct FixedField {
    kind: &'static str,
    path: &'static str,
    /// What the API server puts there if it is left empty.
    default: &'static str,
}

const fn fixed(kind: &'static str, path: &'static str, default: &'static str) -> FixedField {
    FixedField {
        kind,
        path,
        default,
    }
}

const FIXED_FIELDS: [FixedField; 7] = [
    fixed("ClusterRoleBinding", "roleRef.kind", ""),
    fixed("ClusterRoleBinding", "roleRef.name", ""),
    fixed("PriorityClass", "preemptionPolicy", "PreemptLowerPriority"),
    fixed("PriorityClass", "value", "0"),
    fixed("RoleBinding", "roleRef.kind", ""),
    fixed("RoleBinding", "roleRef.name", ""),
    fixed("Secret", "type", "Opaque"),
];

/// What the API server refuses in `new`, as an update of `old`. Both are whole objects of a kind
/// that a bundle ships, or Deployments. `old` may be a manifest or a live object.
pub(crate) fn refused_changes<'a>(kind: &str, old: Node<'_>, new: Node<'a>) -> Vec<Fault<'a>> {
    let mut faults = Vec::new();
    for field in FIXED_FIELDS.iter().filter(|field| field.kind == kind) {
        let was = text_or(old.fields(field.path), field.default);
        if was != text_or(new.fields(field.path), field.default) {
            faults.push(changed(new, field.path, &was));
        }
    }

    match kind {
        "ConfigMap" | "Secret" => faults.extend(change_of_frozen_data(kind, old, new)),
        "Deployment" => faults.extend(change_of_selector(old, new)),
        "Service" => faults.extend(changes_of_service(old.field("spec"), new.field("spec"))),
        _ => {}
    }
    faults
}

fn text_or<'a>(node: Node<'a>, default: &'static str) -> Cow<'a, str> {
    let given = node.text();
    if given.is_empty() {
        default.into()
    } else {
        given
    }
}

fn changed<'a>(new: Node<'a>, path: &str, was: &str) -> Fault<'a> {
    let was = if was.is_empty() {
        "left to the cluster".to_owned()
    } else {
        quote(was)
    };
    let message = format!("`{path}` was {was}, and cannot change");
    Fault::new(new.fields(path), message)
}

fn change_of_frozen_data<'a>(kind: &str, old: Node<'_>, new: Node<'a>) -> Option<Fault<'a>> {
    if !old.field("immutable").is_true() {
        return None;
    }
    if !new.field("immutable").is_true() {
        return Some(changed(new, "immutable", "true"));
    }
    if stored_data(kind, old) == stored_data(kind, new) {
        return None;
    }

    let message = format!("the {kind} was made immutable, so its data cannot change");
    Some(Fault::new(new.field("immutable"), message))
}

fn change_of_selector<'a>(old: Node<'_>, new: Node<'a>) -> Option<Fault<'a>> {
    let was = old.fields("spec.selector");
    let selector = new.fields("spec.selector");
    if !was.is_map() || same_selector(was, selector) {
        return None;
    }

    let was = serde_json::to_string(&was).unwrap_or_default();
    let message = format!("the selector was {was}, and cannot change");
    Some(Fault::new(selector, message))
}

/// What the cluster has allotted to a Service stays. Where the new one is silent, it is kept.
fn changes_of_service<'a>(old: Node<'_>, new: Node<'a>) -> Vec<Fault<'a>> {
    let old_type = text_or(old.field("type"), "ClusterIP");
    let new_type = text_or(new.field("type"), "ClusterIP");
    if old_type == "ExternalName" || new_type == "ExternalName" {
        return Vec::new();
    }

    let mut faults = Vec::new();
    let old_address = old.field("clusterIP").text();
    let new_address = new.field("clusterIP").text();
    if !new_address.is_empty() && new_address != old_address {
        faults.push(changed(new, "clusterIP", &old_address));
    } else if old_address == "None" && new_type != "ClusterIP" {
        let message = format!("the Service was headless, so it cannot become a {new_type}");
        faults.push(Fault::new(new.field("type"), message));
    }

    if old_type == "LoadBalancer" && new_type == "LoadBalancer" {
        let old_class = old.field("loadBalancerClass").text();
        if old_class != new.field("loadBalancerClass").text() {
            faults.push(changed(new, "loadBalancerClass", &old_class));
        }
        faults.extend(change_of_health_check(old, new));
    }
    faults
}

/// Only a load balancer that keeps traffic on its node has a port for health checks.
fn change_of_health_check<'a>(old: Node<'_>, new: Node<'a>) -> Option<Fault<'a>> {
    let policy = "externalTrafficPolicy";
    if old.field(policy).str() != "Local" || new.field(policy).str() != "Local" {
        return None;
    }

    let port = "healthCheckNodePort";
    let asked = new.field(port).as_i64().unwrap_or(0);
    if asked == 0 || old.field(port).as_i64() == Some(asked) {
        return None;
    }
    Some(changed(new, port, &old.field(port).text()))
}

/// One of a selector's `matchExpressions`.
#[derive(PartialEq)]
struct MatchExpression<'a> {
    key: Cow<'a, str>,
    operator: Cow<'a, str>,
    values: Vec<Cow<'a, str>>,
}

/// As the API server compares them: empty and absent are alike, and the order of expressions
/// counts.
pub(crate) fn same_selector(old: Node<'_>, new: Node<'_>) -> bool {
    labels(old) == labels(new) && expressions(old) == expressions(new)
}

fn labels(selector: Node<'_>) -> BTreeMap<&str, Cow<'_, str>> {
    let entries = selector.field("matchLabels").entries();
    entries.map(|(key, value)| (key, value.text())).collect()
}

fn expressions(selector: Node<'_>) -> Vec<MatchExpression<'_>> {
    let terms = selector.field("matchExpressions").items();
    terms
        .map(|term| MatchExpression {
            key: term.field("key").text(),
            operator: term.field("operator").text(),
            values: term.field("values").items().map(Node::text).collect(),
        })
        .collect()
}

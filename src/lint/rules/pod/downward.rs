//! What a pod can learn about itself, through a variable or a file: the "downward API".

use super::resources::is_standard_resource;
use crate::kube::quantity::Quantity;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

/// A variable's `fieldRef`.
pub(super) const FIELD_FOR_VARIABLE: &[Demand] = &[
    Optional("apiVersion", OneOf(&["v1"])),
    Required(
        "fieldPath",
        Text(is_for_variables, "a field that a variable can take"),
    ),
];

/// A file's `fieldRef`.
pub(super) const FIELD_FOR_FILE: &[Demand] = &[
    Optional("apiVersion", OneOf(&["v1"])),
    Required(
        "fieldPath",
        Text(is_for_files, "a part of `metadata` that a file can take"),
    ),
];

/// A `resourceFieldRef`.
pub(super) const RESOURCE_FIELD: &[Demand] = &[
    Required(
        "resource",
        Text(
            is_exposed_resource,
            "such as `limits.cpu` or `requests.memory`",
        ),
    ),
    Relation(check_divisor),
];

const FIELDS_FOR_BOTH: [&str; 3] = ["metadata.name", "metadata.namespace", "metadata.uid"];

const FIELDS_FOR_VARIABLES: [&str; 7] = [
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

const CPU_UNITS: [&str; 2] = ["1m", "1"];
const DECIMAL_UNITS: [&str; 7] = ["1", "1k", "1M", "1G", "1T", "1P", "1E"];
const BINARY_UNITS: [&str; 6] = ["1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

fn is_for_variables(path: &str) -> bool {
    is_for_both(path) || FIELDS_FOR_VARIABLES.contains(&path)
}

fn is_for_files(path: &str) -> bool {
    is_for_both(path) || matches!(path, "metadata.labels" | "metadata.annotations")
}

/// That includes one label or annotation, as in `metadata.labels['app']`.
fn is_for_both(path: &str) -> bool {
    let map_and_key = path
        .strip_suffix("']")
        .and_then(|path| path.split_once("['"));
    match map_and_key {
        Some(("metadata.labels", key)) => Form::QualifiedName.accepts(key),
        Some(("metadata.annotations", key)) => Form::QualifiedName.accepts(&key.to_lowercase()),
        _ => FIELDS_FOR_BOTH.contains(&path),
    }
}

fn is_exposed_resource(path: &str) -> bool {
    match path.split_once('.') {
        Some(("limits" | "requests", resource)) => is_standard_resource(resource),
        _ => false,
    }
}

/// A divisor must be one unit, in the notation that it is written in: `1024Ki` is, and `1024` is not.
fn check_divisor(reference: Node<'_>, cx: &mut Context<'_>) {
    let divisor = reference.field("divisor");
    let Some(amount) = Quantity::of(divisor).filter(|amount| !amount.is_zero()) else {
        return;
    };

    let is_cpu = reference.field("resource").str().ends_with(".cpu");
    let units: &[&str] = if is_cpu {
        &CPU_UNITS
    } else if divisor.str().ends_with('i') {
        &BINARY_UNITS
    } else {
        &DECIMAL_UNITS
    };
    if units
        .iter()
        .all(|unit| Quantity::parse(unit) != Some(amount))
    {
        let wanted = if is_cpu {
            "`1m` or `1`"
        } else {
            "one unit, such as `1`, `1M` or `1Mi`"
        };
        let shown = quote(&divisor.text());
        cx.report(
            divisor,
            format!("the divisor is {shown}, but must be {wanted}"),
        );
    }
}

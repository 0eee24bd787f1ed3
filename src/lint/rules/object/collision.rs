//! Objects of other groups that OLM takes for built-in ones.

use super::{contents, metadata, service};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::workloads::{
    check_aggregation, check_binding, report_faults, role_faults,
};

pub(super) const KIND_COLLISION: Rule = Rule {
    id: "object/kind-collision",
    summary: "A manifest of another group has the kind of a built-in object",
    reason: "OLM goes by the kind alone, and creates the built-in object. It is an error if that \
             one is invalid.",
    help: "remove the file; a sample resource belongs in `alm-examples`",
    check: Check::Object(kind_collision),
    for_v1: ForV1::Silent,
    fails: &[
        &[EXTRA.write("apiVersion: acme.example/v1\nkind: Service\nmetadata: {name: sample}\n")],
        &[EXTRA.write("apiVersion: acme.example/v1\nkind: Role\nmetadata: {name: sample}\n")],
    ],
    passes: &[&[SERVICE.remove("apiVersion")]],
    ..Rule::OWN_WARNING
};

fn kind_collision(object: &Manifest, cx: &mut Context<'_>) {
    if !object.is_namesake() {
        return;
    }

    let place = object.root().get("apiVersion");
    let message = format!("OLM would submit this as a built-in {}", object.kind());
    if let Some(fault) = cx.first_finding_of(|cx| check_as_built_in(object, cx)) {
        cx.report(place, format!("{message}, which is invalid: {fault}"))
            .error_if(true)
            .ends_in(Fate::PlanFails);
    } else {
        cx.report(place, message);
    }
}

/// The checks of the rules that yield to `object/kind-collision`.
fn check_as_built_in(object: &Manifest, cx: &mut Context<'_>) {
    contents::decode(object, cx);
    metadata::name(object, cx);
    service::service(object, cx);
    contents::spec(object, cx);
    report_faults(role_faults(object), cx);
    check_aggregation(object, cx);
    check_binding(object, cx);
}

//! Pruning: the API server drops the fields that a CRD's schema lacks, unless the CRD sets
//! `spec.preserveUnknownFields`. Several features work only with pruning.

use super::CRD_REFUSED;
use crate::kube::schema::first_default;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(super) const PRESERVE_UNKNOWN_FIELDS: Rule = Rule {
    id: "crd/preserve-unknown-fields",
    summary: "A CRD sets `spec.preserveUnknownFields`",
    reason: "The v1 API refuses it. It was v1beta1's default, and legal there, so the default \
             profile lets a v1beta1 CRD pass; operator-sdk does not.",
    help: "set it to `false`, and put `x-kubernetes-preserve-unknown-fields: true` where the \
           schema needs it",
    check: Check::Crd(preserve_unknown_fields),
    fails: &[
        &[CRD.set("/spec/preserveUnknownFields", "true")],
        &[Edit::OperatorSdkProfile, BETA_CRD],
    ],
    passes: &[
        &[CRD.set("/spec/preserveUnknownFields", "false")],
        &[BETA_CRD],
    ],
    ..ERROR_UNLESS_CHART
};

fn preserve_unknown_fields(crd: Crd<'_>, cx: &mut Context<'_>) {
    // It is legal in v1beta1, but operator-sdk holds every CRD to the demands of v1.
    let is_legal = crd.is_beta && !cx.as_operator_sdk();
    if is_legal || !crd.preserves_unknown_fields() {
        return;
    }

    let flag = crd.spec("preserveUnknownFields");
    let message = if flag.is_set() {
        "the CRD preserves unknown fields"
    } else {
        "the CRD preserves unknown fields, as v1beta1 does by default"
    };
    cx.report(flag, message);
}

pub(super) const DEFAULTS_NEED_PRUNING: Rule = Rule {
    id: "crd/defaults-need-pruning",
    summary: "A CRD that preserves unknown fields has a default in its schema",
    reason: "The API server applies defaults only to objects that it also prunes, so it refuses \
             this combination.",
    help: "set `spec.preserveUnknownFields: false`",
    yields_to: &["crd/preserve-unknown-fields"],
    check: Check::Crd(defaults_need_pruning),
    fails: &[&[
        BETA_CRD,
        CRD.set(
            "/spec/validation",
            "{openAPIV3Schema: {properties: {teeth: {type: integer, default: 12}}}}",
        ),
    ]],
    passes: &[&[SCHEMA.set("/properties/teeth/default", "12")]],
    ..CRD_REFUSED
};

fn defaults_need_pruning(crd: Crd<'_>, cx: &mut Context<'_>) {
    if crd.preserves_unknown_fields()
        && let Some(default) = crd.schemas().find_map(first_default)
    {
        cx.report(
            default,
            "a default needs `spec.preserveUnknownFields: false`",
        );
    }
}

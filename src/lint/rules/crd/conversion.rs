//! Whether a CRD converts between its versions by webhook, and what goes with that choice.

use super::CRD_REFUSED;
use super::conversion_webhook::{BETA_BY_WEBHOOK, BY_WEBHOOK};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(super) const NEEDS_PRUNING: Rule = Rule {
    id: "crd/conversion-needs-pruning",
    summary: "A CRD that preserves unknown fields converts by webhook",
    help: "set `spec.preserveUnknownFields: false`",
    yields_to: &[
        "crd/preserve-unknown-fields",
        "crd/conversion-strategy-invalid",
    ],
    check: Check::Crd(needs_pruning),
    fails: &[&[BETA_CRD, BETA_BY_WEBHOOK]],
    passes: &[&[BY_WEBHOOK]],
    ..CRD_REFUSED
};

fn needs_pruning(crd: Crd<'_>, cx: &mut Context<'_>) {
    if crd.preserves_unknown_fields() && crd.conversion().strategy != "None" {
        let message = "conversion needs `spec.preserveUnknownFields: false`";
        cx.report(crd.spec("conversion.strategy"), message);
    }
}

pub(super) const STRATEGY_INVALID: Rule = Rule {
    id: "crd/conversion-strategy-invalid",
    summary: "A CRD's conversion strategy is neither `None` nor `Webhook`",
    help: "set the strategy, or remove `spec.conversion`",
    check: Check::Crd(strategy_invalid),
    fails: &[
        &[CRD.set("/spec/conversion", "{}")],
        &[CRD.set("/spec/conversion", "{strategy: none}")],
    ],
    passes: &[&[CRD.set("/spec/conversion", "{strategy: None}")]],
    ..CRD_REFUSED
};

fn strategy_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    if let Some(conversion) = crd.conversion().node.set() {
        let strategy = conversion.field("strategy");
        check_choice(
            cx,
            strategy,
            "the conversion strategy",
            &["None", "Webhook"],
        );
    }
}

pub(super) const UNEXPECTED_WEBHOOK: Rule = Rule {
    id: "crd/conversion-unexpected-webhook",
    summary: "A CRD has webhook settings, but does not convert by webhook",
    help: "set `strategy: Webhook`, or remove the settings",
    yields_to: &["crd/conversion-strategy-invalid"],
    check: Check::Crd(unexpected_webhook),
    fails: &[&[CRD.set(
        "/spec/conversion",
        "{strategy: None, webhook: {conversionReviewVersions: [v1]}}",
    )]],
    passes: &[&[CRD.set("/spec/conversion", "{strategy: None}")]],
    ..CRD_REFUSED
};

fn unexpected_webhook(crd: Crd<'_>, cx: &mut Context<'_>) {
    let conversion = crd.conversion();
    if conversion.strategy == "Webhook" {
        return;
    }

    let message = "webhook settings are allowed only under the strategy `Webhook`";
    if conversion.client.is_set() {
        cx.report(conversion.client, message);
    } else if !conversion.review_versions.is_empty() {
        cx.report(conversion.review_versions, message);
    }
}

//! Whether a CRD converts between its versions by webhook, and what goes with that choice.

use std::collections::BTreeSet;

use super::CRD_REFUSED;
use super::conversion_webhook::{BETA_BY_WEBHOOK, BY_WEBHOOK};
use crate::lint::rules::shared::olm_services::Services;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{BETA_CRD, CONVERTING_WEBHOOK};

pub(super) const NEEDS_PRUNING: Rule = Rule {
    id: "crd/conversion-needs-pruning",
    summary: "A CRD that preserves unknown fields converts by webhook",
    reason: "The API server refuses conversion by webhook together with \
             `spec.preserveUnknownFields`. `x-kubernetes-preserve-unknown-fields` in the schema is \
             allowed.",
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
    reason: "The API server knows these two strategies, in this spelling, and no other.",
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
    reason: "The webhook would never be called, and the API server takes that for a mistake.",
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

const SECOND_VERSION: Edit = CRD.set(
    "/spec/versions/-",
    "{name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}",
);

pub(super) const UNSERVED: Rule = Rule {
    id: "crd/conversion-unserved",
    since: "0.1.1",
    summary: "A CRD converts between its versions through a Service that nothing creates",
    reason: "The bundle installs, but requests for all versions save the stored one fail. So does \
             each later upgrade, in which OLM lists the objects.",
    help: "add a `ConversionWebhook` to the CSV's `webhookdefinitions`, with this CRD in its \
           `conversionCRDs`; if the versions have one schema, remove `spec.conversion`",
    yields_to: &[
        "crd/conversion-service-invalid",
        "load/manifest-undecodable",
        "webhook/conversion",
    ],
    check: Check::Content(unserved),
    fails: &[&[BY_WEBHOOK, SECOND_VERSION]],
    passes: &[
        &[BY_WEBHOOK, SECOND_VERSION, CONVERTING_WEBHOOK],
        &[
            BY_WEBHOOK,
            SECOND_VERSION,
            SERVICE.set("/metadata/name", "widgets"),
        ],
        &[BY_WEBHOOK],
    ],
    ..Rule::OWN_WARNING
};

fn unserved(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let services = Services::of(bundle, csv);
    let converted: BTreeSet<_> = csv
        .webhooks()
        .filter(|webhook| webhook.field("type").str() == "ConversionWebhook")
        .flat_map(|webhook| webhook.field("conversionCRDs").items().map(Node::text))
        .collect();

    for crd in bundle.crds() {
        let conversion = crd.conversion();
        let service = conversion.client.fields("service.name");
        if conversion.strategy != "Webhook" || !service.is_set() || !needs_conversion(crd) {
            continue;
        }

        // OLM then puts its own Service into the CRD.
        let is_defined = converted.contains(&crd.name().text());
        if !is_defined && !services.include(&service.text()) {
            let message = format!(
                "nothing in the bundle creates the Service {}, and no webhook of the CSV converts \
                 this CRD",
                quote(&service.text())
            );
            cx.report(service, message);
        }
    }
}

/// Whether it serves a version other than the one that it stores.
fn needs_conversion(crd: Crd<'_>) -> bool {
    crd.versions()
        .any(|version| version.field("served").is_true() && !version.field("storage").is_true())
}

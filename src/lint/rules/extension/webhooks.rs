//! What OLM v1 needs of a webhook's definition, beyond the rules `webhook/*`.

use crate::lint::report::Severity;
use crate::lint::rules::shared::fates::{APPLY_FAILS, REFUSED_BY_V1};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{CONVERTING_WEBHOOK, WEBHOOK, WEBHOOK_PORT, webhook};
use crate::olm::install::v1::render::{common_name, is_admission, is_conversion};

pub(super) const RULES: &[Rule] = &[PORT, TYPE, CERTIFICATE_NAME];

const PORT: Rule = Rule {
    id: "extension/webhook-port",
    summary: "A webhook has no `containerPort`, or one that is out of range",
    reason: "OLM v0 takes 443 for a port that is not given. OLM v1 does so for the Service, but \
             tells the API server to call port 0.",
    help: "set `containerPort: 443`, and `targetPort` to the port that the operator listens on",
    check: Check::Extension(port),
    fails: &[
        &[WEBHOOK],
        &[CONVERTING_WEBHOOK],
        &[WEBHOOK, webhook("containerPort", "70000")],
    ],
    passes: &[&[WEBHOOK, WEBHOOK_PORT]],
    ..APPLY_FAILS
};

fn port(extension: &Extension<'_>, cx: &mut Context<'_>) {
    for hook in extension.loaded.csv().into_iter().flat_map(Csv::webhooks) {
        let converts = is_conversion(hook) && !hook.field("conversionCRDs").is_empty();
        let port = hook.field("containerPort");
        if port.is_set() && (is_admission(hook) || converts || port.as_i64() > Some(0)) {
            check_bounds(cx, port, 1..=65535);
        } else if is_admission(hook) || converts {
            cx.report(
                hook.field("generateName"),
                "the webhook has no `containerPort`",
            );
        }
    }
}

const TYPE: Rule = Rule {
    id: "extension/webhook-type",
    severity: Severity::Warning,
    summary: "A webhook's `type` is none of the three",
    reason: "OLM v1 passes over it without a word, so the webhook is never called.",
    fate: None,
    help: "write `ValidatingAdmissionWebhook`, `MutatingAdmissionWebhook` or `ConversionWebhook`",
    check: Check::Extension(unknown_type),
    fails: &[&[WEBHOOK, WEBHOOK_PORT, webhook("type", "ValidatingWebhook")]],
    passes: &[&[WEBHOOK, WEBHOOK_PORT]],
    ..REFUSED_BY_V1
};

fn unknown_type(extension: &Extension<'_>, cx: &mut Context<'_>) {
    for hook in extension.loaded.csv().into_iter().flat_map(Csv::webhooks) {
        if !is_admission(hook) && !is_conversion(hook) {
            let kind = hook.field("type");
            let message = format!("OLM v1 knows no webhook of type {}", quote(&kind.text()));
            cx.report(kind, message);
        }
    }
}

/// The most that X.509 allows.
const LONGEST_COMMON_NAME: usize = 64;

const CERTIFICATE_NAME: Rule = Rule {
    id: "extension/certificate-name",
    severity: Severity::Warning,
    summary: "The name of a webhook's Service leaves little room for the namespace in its \
              certificate",
    reason: "OLM v1 asks cert-manager for the common name `SERVICE.NAMESPACE`, which it refuses \
             above 64 bytes. It is an error once the namespace is known. OpenShift has no such \
             limit.",
    fate: None,
    help: "shorten the deployment's name, or install into a namespace with a short name",
    yields_to: &["webhook/service", "deployment/name"],
    check: Check::Extension(certificate_name),
    fails: &[&[
        WEBHOOK,
        WEBHOOK_PORT,
        DEPLOYMENT.set("name", "widget-operator-controller-manager-with-webhooks"),
        webhook(
            "deploymentName",
            "widget-operator-controller-manager-with-webhooks",
        ),
    ]],
    passes: &[&[WEBHOOK, WEBHOOK_PORT]],
    ..REFUSED_BY_V1
};

fn certificate_name(extension: &Extension<'_>, cx: &mut Context<'_>) {
    // Most people name the namespace after the package.
    let known_namespace = extension.settings.namespace.as_deref();
    let namespace = known_namespace.unwrap_or(extension.usual_name());

    for certificate in extension.objects_of_kind("Certificate") {
        let name = common_name(&certificate.origin.text(), namespace);
        if certificate.is_shipped || name.len() <= LONGEST_COMMON_NAME {
            continue;
        }

        let room = LONGEST_COMMON_NAME.saturating_sub(name.len() - namespace.len());
        let message = format!(
            "cert-manager issues this deployment's certificate only in a namespace of at most \
             {room} characters, and {} has more",
            quote(namespace)
        );
        let finding = cx.report(certificate.origin, message);
        if known_namespace.is_some() {
            finding.error_if(true).ends_in(Fate::InstallComponentFailed);
        }
    }
}

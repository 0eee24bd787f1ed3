//! The CSV's webhook definitions, and what OLM makes of them.

use super::crd::conversion::{check_review_versions, check_service_path};
use super::pod::container::check_port;
use super::shared::fates::INSTALL_FAILS;
use super::shared::prelude::*;
use crate::lint::rules::shared::samples::{CONVERTING_WEBHOOK, WEBHOOK, webhook};
use crate::lint::rules::shared::workloads::check_deployment_name;

#[deprecated(note = "use `shared::workloads::check_deployment_name`")]
pub(crate) fn check_deployment(csv: Csv<'_>, owner: Node<'_>, cx: &mut Context<'_>) {
    check_deployment_name(csv, owner, cx);
}

pub(crate) const RULES: &[Rule] = &[
    NAME,
    DUPLICATE_NAME,
    FORBIDDEN_TARGET,
    FIELDS,
    RULE,
    SERVICE_RULE,
    DEPLOYMENT_RULE,
    CONVERSION,
];

const SECOND_WEBHOOK: Edit = CSV.set(
    "/spec/webhookdefinitions/-",
    "{type: MutatingAdmissionWebhook, generateName: fill.acme.example, deploymentName: widget-operator, sideEffects: None, admissionReviewVersions: [v1]}",
);

const DESCRIPTION_INVALID: Rule = Rule {
    reason: "OLM refuses the definition.",
    fate: Some(Fate::InvalidWebhookDescription),
    passes: &[&[WEBHOOK]],
    ..Rule::OWN_ERROR
};
const REFUSED: Rule = Rule {
    passes: &[&[WEBHOOK]],
    ..INSTALL_FAILS
};

fn admission_webhooks(csv: Csv<'_>) -> impl Iterator<Item = Node<'_>> {
    csv.webhooks()
        .filter(|hook| hook.field("type").str().ends_with("AdmissionWebhook"))
}

const NAME: Rule = Rule {
    id: "webhook/name",
    summary: "An admission webhook's `generateName` is not a domain name of three parts, or is longer than 63 characters",
    help: "write a name such as `check.acme.example`",
    check: Check::Csv(|csv, cx| {
        for name in admission_webhooks(csv).map(|hook| hook.field("generateName")) {
            if !Form::Subdomain.accepts(name.str())
                || name.str().matches('.').count() < 2
                || name.str().len() > 63
            {
                cx.report(
                    name,
                    format!(
                        "{} is not a lower-case domain name with three parts and at most 63 characters",
                        quote(&name.text())
                    ),
                );
            }
        }
    }),
    fails: &[&[WEBHOOK, webhook("generateName", "check.widgets")]],
    ..REFUSED
};

const DUPLICATE_NAME: Rule = Rule {
    id: "webhook/duplicate-name",
    summary: "Two webhook definitions have the same `generateName`",
    help: "give each its own name, whatever its type",
    check: Check::Csv(|csv, cx| {
        for (name, first) in repeats(
            csv.webhooks().map(|hook| hook.field("generateName")),
            Node::text,
        ) {
            cx.report(
                name,
                format!("two webhooks are named {}", quote(&name.text())),
            )
            .related(first, "the other one");
        }
    }),
    fails: &[&[
        WEBHOOK,
        SECOND_WEBHOOK,
        webhook("generateName", "fill.acme.example"),
    ]],
    ..DESCRIPTION_INVALID
};

const FORBIDDEN_TARGET: Rule = Rule {
    id: "webhook/forbidden-target",
    summary: "A webhook would intercept all groups, OLM's own, or webhook configurations",
    help: "name only the groups that the operator needs",
    check: Check::Csv(forbidden_target),
    fails: &[
        &[WEBHOOK, webhook("/rules/0/apiGroups", "['*']")],
        &[
            WEBHOOK,
            webhook("/rules/0/apiGroups", "[operators.coreos.com]"),
        ],
        &[
            WEBHOOK,
            webhook("/rules/0/apiGroups", "[admissionregistration.k8s.io]"),
            webhook("/rules/0/resources", "['*']"),
        ],
    ],
    ..DESCRIPTION_INVALID
};

fn forbidden_target(csv: Csv<'_>, cx: &mut Context<'_>) {
    for rule in csv.webhooks().flat_map(|hook| hook.field("rules").items()) {
        let on_webhooks = [
            "*",
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ]
        .iter()
        .any(|name| rule.field("resources").lists(name));
        let is_forbidden = |group: &Node<'_>| {
            matches!(
                (group.str(), on_webhooks),
                ("*" | "operators.coreos.com", _) | ("admissionregistration.k8s.io", true)
            )
        };
        cx.report_all(
            rule.field("apiGroups")
                .items()
                .filter(is_forbidden)
                .map(|group| {
                    (
                        group,
                        format!("OLM lets no webhook intercept {}", quote(group.str())),
                    )
                }),
        );
    }
}

const FIELDS: Rule = Rule {
    id: "webhook/fields",
    summary: "A webhook's side effects, time-out, policy, review versions or path are not allowed",
    help: "mend the field",
    check: Check::Csv(|csv, cx| admission_webhooks(csv).for_each(|hook| fields(hook, cx))),
    fails: &[
        &[WEBHOOK, webhook("sideEffects", "Some")],
        &[WEBHOOK, webhook("timeoutSeconds", "31")],
        &[WEBHOOK, webhook("failurePolicy", "fail")],
        &[WEBHOOK, webhook("admissionReviewVersions", "[v2]")],
        &[WEBHOOK, webhook("webhookPath", "/Check_Widgets")],
    ],
    ..REFUSED
};

fn fields(hook: Node<'_>, cx: &mut Context<'_>) {
    check_optional_choice(cx, hook.field("sideEffects"), &["None", "NoneOnDryRun"]);
    check_optional_choice(cx, hook.field("failurePolicy"), &["Fail", "Ignore"]);
    check_optional_choice(cx, hook.field("matchPolicy"), &["Exact", "Equivalent"]);
    check_bounds(cx, hook.field("timeoutSeconds"), 1..=30);
    hook.field("admissionReviewVersions")
        .set()
        .into_iter()
        .for_each(|versions| check_review_versions(versions, cx));
    check_service_path(hook.field("webhookPath"), cx);
    hook.fields("objectSelector.matchExpressions")
        .items()
        .for_each(|term| check_term(term, false, cx));
}

const RULE: Rule = Rule {
    id: "webhook/rule",
    summary: "A webhook's rule has an empty list, an unknown operation or scope, or `*` beside other entries",
    help: "fill in all four lists, and let `*` stand alone",
    check: Check::Csv(|csv, cx| {
        admission_webhooks(csv)
            .flat_map(|hook| hook.field("rules").items())
            .for_each(|rule| check_rule(rule, cx))
    }),
    fails: &[
        &[WEBHOOK, webhook("/rules/0/operations", "['*', CREATE]")],
        &[WEBHOOK, webhook("/rules/0/operations", "[PATCH]")],
        &[WEBHOOK, webhook("/rules/0/apiVersions", "[]")],
        &[WEBHOOK, webhook("/rules/0/resources", "['*', widgets]")],
        &[WEBHOOK, webhook("/rules/0/scope", "Namespace")],
    ],
    passes: &[
        &[WEBHOOK],
        &[
            WEBHOOK,
            webhook("/rules/0/resources", "['*', widgets/status]"),
        ],
    ],
    ..REFUSED
};

fn check_rule(rule: Node<'_>, cx: &mut Context<'_>) {
    for field in ["operations", "apiGroups", "apiVersions", "resources"] {
        let entries = rule.field(field);
        let is_covered = |entry: Node<'_>| field != "resources" || !entry.str().contains('/');
        if entries.is_empty() {
            cx.report(entries, format!("the rule has no `{field}`"));
        } else if (entries.lists("*")
            && entries.items().filter(|entry| is_covered(*entry)).count() > 1)
            || (entries.lists("*/*") && entries.items().len() > 1)
        {
            cx.report(
                entries,
                format!("in `{field}`, a wildcard stands beside what it covers"),
            );
        }
    }
    rule.field("operations").items().for_each(|operation| {
        check_choice(
            cx,
            operation,
            "the operation",
            &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"],
        )
    });
    check_optional_choice(cx, rule.field("scope"), &["Cluster", "Namespaced", "*"]);
}

const SERVICE_RULE: Rule = Rule {
    id: "webhook/service",
    summary: "The Service that OLM makes for a webhook would have a bad name or clashing ports",
    help: "keep the deployment's name to 55 letters, digits and `-`, and give each `containerPort` one `targetPort`",
    check: Check::Csv(service),
    fails: &[
        &[
            WEBHOOK,
            DEPLOYMENT.set("name", "widget.operator"),
            webhook("deploymentName", "widget.operator"),
        ],
        &[WEBHOOK, SECOND_WEBHOOK, webhook("targetPort", "9443")],
        &[WEBHOOK, webhook("targetPort", "'9443'")],
    ],
    passes: &[
        &[WEBHOOK, webhook("targetPort", "9443")],
        &[WEBHOOK, SECOND_WEBHOOK],
    ],
    ..REFUSED
};

fn service(csv: Csv<'_>, cx: &mut Context<'_>) {
    let port = |hook: Node<'_>| {
        hook.field("containerPort")
            .as_i64()
            .filter(|port| *port > 0)
            .unwrap_or(443)
    };
    let target = |hook: Node<'_>| {
        hook.field("targetPort").set().map_or_else(
            || port(hook).to_string(),
            |target| target.text().into_owned(),
        )
    };
    for hook in csv.webhooks() {
        let name = format!("{}-service", hook.field("deploymentName").text());
        if let Some(fault) = Form::LetterLabel
            .fault(&name)
            .filter(|_| !name.starts_with('-'))
        {
            cx.report(
                hook.field("deploymentName"),
                format!("the Service's name {} {fault}", quote(&name)),
            );
        }
        if hook.field("targetPort").is_set() && target(hook) != "0" {
            check_port(hook, "targetPort", cx);
        }
    }
    for (hook, first) in repeats(csv.webhooks(), |hook| {
        (hook.field("deploymentName").text(), port(hook))
    })
    .into_iter()
    .filter(|&(a, b)| target(a) != target(b))
    {
        cx.report(
            hook.field("targetPort"),
            format!("port {} of this deployment has two targets", port(hook)),
        )
        .related(first.field("targetPort"), "the other one");
    }
}

const DEPLOYMENT_RULE: Rule = Rule {
    id: "webhook/deployment",
    summary: "A webhook names no deployment of the CSV",
    reason: "OLM never sets the webhook up, finds it missing, and starts again.",
    fate: Some(Fate::NeedsReinstall),
    help: "set `deploymentName` to the deployment that serves the webhook",
    check: Check::Csv(|csv, cx| {
        csv.webhooks()
            .for_each(|hook| check_deployment(csv, hook, cx))
    }),
    fails: &[&[WEBHOOK, webhook("deploymentName", "widget-webhooks")]],
    ..REFUSED
};

const CONVERSION: Rule = Rule {
    id: "webhook/conversion",
    summary: "A conversion webhook names no CRD, or one that the CSV does not own, or AllNamespaces is not supported",
    reason: "OLM refuses to set the webhook up.",
    help: "list owned CRDs in `conversionCRDs`, and support AllNamespaces alone",
    yields_to: &["csv/conversion-install-modes"],
    check: Check::Csv(conversion),
    fails: &[
        &[
            CONVERTING_WEBHOOK,
            webhook("conversionCRDs", "[gears.acme.example]"),
        ],
        &[CONVERTING_WEBHOOK, webhook("conversionCRDs", "[]")],
    ],
    passes: &[&[CONVERTING_WEBHOOK]],
    ..REFUSED
};

fn conversion(csv: Csv<'_>, cx: &mut Context<'_>) {
    for converted in csv
        .webhooks()
        .filter(|hook| hook.field("type").str() == "ConversionWebhook")
        .map(|hook| hook.field("conversionCRDs"))
    {
        let mut modes = csv.spec("installModes").items();
        if !modes.any(|mode| {
            mode.field("type").str() == "AllNamespaces" && mode.field("supported").is_true()
        }) {
            cx.report(
                converted,
                "a conversion webhook needs the install mode AllNamespaces",
            );
        }
        if converted.is_empty() {
            cx.report(converted, "the conversion webhook names no CRD");
        }
        for name in converted.items().filter(|name| {
            !csv.owned_crds()
                .any(|owned| owned.field("name").text() == name.text())
        }) {
            cx.report(
                name,
                format!("the CSV does not own {}", quote(&name.text())),
            );
        }
    }
}

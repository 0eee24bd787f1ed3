//! How a CRD converts between its versions.

use crate::base::go::url::Url;
use crate::lint::rules::shared::fates::REFUSED_BY_BOTH;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(crate) const RULES: &[Rule] = &[
    NEEDS_PRUNING,
    STRATEGY_INVALID,
    CLIENT_MISSING,
    URL_INVALID,
    SERVICE_INVALID,
    REVIEW_VERSIONS,
    UNEXPECTED_WEBHOOK,
];

/// A valid conversion webhook, for examples to build on.
pub(crate) const BY_WEBHOOK: Edit = CRD.set(
    "/spec/conversion",
    "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: widgets, namespace: acme}}}}",
);
const BETA_BY_WEBHOOK: Edit = CRD.set(
    "/spec/conversion",
    "{strategy: Webhook, webhookClientConfig: {url: 'https://acme.example'}}",
);

const fn client(yaml: &'static str) -> Edit {
    CRD.set("/spec/conversion/webhook/clientConfig", yaml)
}

const fn review_versions(yaml: &'static str) -> Edit {
    CRD.set("/spec/conversion/webhook/conversionReviewVersions", yaml)
}

/// The webhook's `url` or `service`, if it has that one and not the other.
fn sole_endpoint<'a>(crd: Crd<'a>, wanted: &str) -> Option<Node<'a>> {
    let conversion = crd.conversion();
    let count = ["url", "service"]
        .iter()
        .filter(|field| conversion.client.field(field).is_set())
        .count();
    conversion
        .client
        .field(wanted)
        .set()
        .filter(|_| conversion.strategy == "Webhook" && count == 1)
}

const NEEDS_PRUNING: Rule = Rule {
    id: "crd/conversion-needs-pruning",
    summary: "A CRD that preserves unknown fields converts by webhook",
    help: "set `spec.preserveUnknownFields: false`",
    yields_to: &[
        "crd/preserve-unknown-fields",
        "crd/conversion-strategy-invalid",
    ],
    check: Check::Crd(|crd, cx| {
        if crd.preserves_unknown_fields() && crd.conversion().strategy != "None" {
            cx.report(
                crd.spec("conversion.strategy"),
                "conversion needs `spec.preserveUnknownFields: false`",
            );
        }
    }),
    fails: &[&[BETA_CRD, BETA_BY_WEBHOOK]],
    passes: &[&[BY_WEBHOOK]],
    ..REFUSED_BY_BOTH
};

const STRATEGY_INVALID: Rule = Rule {
    id: "crd/conversion-strategy-invalid",
    summary: "A CRD's conversion strategy is neither `None` nor `Webhook`",
    help: "set the strategy, or remove `spec.conversion`",
    check: Check::Crd(|crd, cx| {
        if let Some(conversion) = crd.conversion().node.set() {
            check_choice(
                cx,
                conversion.field("strategy"),
                "the conversion strategy",
                &["None", "Webhook"],
            );
        }
    }),
    fails: &[
        &[CRD.set("/spec/conversion", "{}")],
        &[CRD.set("/spec/conversion", "{strategy: none}")],
    ],
    passes: &[&[CRD.set("/spec/conversion", "{strategy: None}")]],
    ..REFUSED_BY_BOTH
};

const CLIENT_MISSING: Rule = Rule {
    id: "crd/conversion-client-missing",
    summary: "A conversion webhook does not have exactly one of `url` and `service`",
    reason: "The API server refuses the CRD. OLM fills in the real service only after it has created the CRD.",
    help: "give the client configuration a `service` with a name and a namespace",
    check: Check::Crd(|crd, cx| {
        let conversion = crd.conversion();
        if conversion.strategy == "Webhook"
            && sole_endpoint(crd, "url")
                .or(sole_endpoint(crd, "service"))
                .is_none()
        {
            cx.report(
                conversion.client,
                "the conversion webhook needs exactly one of `url` and `service`",
            );
        }
    }),
    fails: &[
        &[BY_WEBHOOK, client("null")],
        &[
            BY_WEBHOOK,
            client("{url: 'https://acme.example', service: {name: a, namespace: b}}"),
        ],
    ],
    passes: &[&[BY_WEBHOOK]],
    ..Rule::ERROR
};

const URL_INVALID: Rule = Rule {
    id: "crd/conversion-url-invalid",
    summary: "A conversion webhook's URL is not a plain HTTPS address",
    help: "write `https://HOST[:PORT][/PATH]`",
    check: Check::Crd(url_invalid),
    fails: &[
        &[BY_WEBHOOK, client("{url: 'http://acme.example'}")],
        &[BY_WEBHOOK, client("{url: 'https:///convert'}")],
        &[BY_WEBHOOK, client("{url: 'https://me@acme.example'}")],
        &[BY_WEBHOOK, client("{url: 'https://acme.example?a'}")],
        &[BY_WEBHOOK, client("{url: 'https://acme.example#a'}")],
        &[BY_WEBHOOK, client("{url: 'https://acme example'}")],
    ],
    passes: &[&[
        BY_WEBHOOK,
        client("{url: 'https://acme.example:8443/convert'}"),
    ]],
    ..REFUSED_BY_BOTH
};

fn url_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let Some(node) = sole_endpoint(crd, "url") else {
        return;
    };
    let text = node.text();
    let fault = match Url::parse(&text) {
        None => "does not parse",
        Some(url) if !url.scheme.eq_ignore_ascii_case("https") => "is not `https`",
        Some(url) if url.host.is_empty() => "has no host",
        Some(url) if url.user.is_some() => "has a user name",
        Some(url) if !url.query.is_empty() => "has a query",
        Some(url) if !url.fragment.is_empty() => "has a fragment",
        Some(_) => return,
    };
    cx.report(node, format!("the conversion webhook's URL {fault}"));
}

const SERVICE_INVALID: Rule = Rule {
    id: "crd/conversion-service-invalid",
    summary: "A conversion webhook's service is incomplete, or has a bad port or path",
    reason: "The API server refuses the CRD. OLM fills in the real service only after it has created the CRD.",
    help: "give a `name` and a `namespace` (any will do, if OLM manages the webhook), and a path such as `/convert`",
    check: Check::Crd(service_invalid),
    fails: &[
        &[BY_WEBHOOK, client("{service: {name: widgets}}")],
        &[
            BY_WEBHOOK,
            client("{service: {name: widgets, namespace: acme, port: 0}}"),
        ],
        &[
            BY_WEBHOOK,
            client("{service: {name: widgets, namespace: acme, path: convert}}"),
        ],
        &[
            BY_WEBHOOK,
            client("{service: {name: widgets, namespace: acme, path: /Convert}}"),
        ],
    ],
    passes: &[&[
        BY_WEBHOOK,
        client("{service: {name: widgets, namespace: acme, port: 8443, path: /convert/}}"),
    ]],
    ..Rule::ERROR
};

fn service_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let Some(service) = sole_endpoint(crd, "service") else {
        return;
    };
    for field in ["name", "namespace"]
        .into_iter()
        .filter(|field| service.field(field).text().is_empty())
    {
        cx.report(
            service.field(field),
            format!("the conversion webhook's service has no `{field}`"),
        );
    }
    if let Some(port) = service
        .field("port")
        .as_i64()
        .filter(|port| !(1..=65535).contains(port))
    {
        cx.report(
            service.field("port"),
            format!("the port {port} is outside 1 to 65535"),
        );
    }
    check_service_path(service.field("path"), cx);
}

pub(crate) fn check_service_path(node: Node<'_>, cx: &mut Context<'_>) {
    let path = node.text();
    let fault = match path.strip_prefix('/') {
        _ if path.is_empty() || path == "/" => None,
        None => Some("must start with `/`".into()),
        Some(rest) => {
            let mut segments = rest.strip_suffix('/').unwrap_or(rest).split('/');
            segments
                .find_map(|segment| Form::Subdomain.fault(segment))
                .map(|fault| format!("has a segment that {fault}"))
        }
    };
    cx.report_all(fault.map(|fault| (node, format!("the path {} {fault}", quote(&path)))));
}

const REVIEW_VERSIONS: Rule = Rule {
    id: "crd/conversion-review-versions",
    summary: "A conversion webhook lists no review version that the API server speaks",
    help: "write `conversionReviewVersions: [v1]`",
    check: Check::Crd(|crd, cx| {
        let conversion = crd.conversion();
        if conversion.strategy == "Webhook"
            && !(crd.is_beta && conversion.review_versions.is_empty())
        {
            check_review_versions(conversion.review_versions, cx);
        }
    }),
    fails: &[
        &[BY_WEBHOOK, review_versions("[v2]")],
        &[BY_WEBHOOK, review_versions("[]")],
        &[BY_WEBHOOK, review_versions("[v1, v1]")],
        &[BY_WEBHOOK, review_versions("[v1, V2]")],
    ],
    passes: &[
        &[BY_WEBHOOK, review_versions("[v2, v1]")],
        &[BETA_CRD, BETA_BY_WEBHOOK],
    ],
    ..REFUSED_BY_BOTH
};

pub(crate) fn check_review_versions(versions: Node<'_>, cx: &mut Context<'_>) {
    if !versions.lists("v1") && !versions.lists("v1beta1") {
        cx.report(
            versions,
            "the review versions include neither `v1` nor `v1beta1`",
        );
    }
    for (version, _) in repeats(versions.items(), Node::text) {
        cx.report(
            version,
            format!(
                "the review version {} is listed twice",
                quote(&version.text())
            ),
        );
    }
    versions
        .items()
        .for_each(|version| check_name(cx, version, "the review version", Form::LetterLabel));
}

const UNEXPECTED_WEBHOOK: Rule = Rule {
    id: "crd/conversion-unexpected-webhook",
    summary: "A CRD has webhook settings, but does not convert by webhook",
    help: "set `strategy: Webhook`, or remove the settings",
    yields_to: &["crd/conversion-strategy-invalid"],
    check: Check::Crd(|crd, cx| {
        let conversion = crd.conversion();
        let setting = conversion.client.set().or(conversion
            .review_versions
            .set()
            .filter(|list| !list.is_empty()));
        if let Some(setting) = setting.filter(|_| conversion.strategy != "Webhook") {
            cx.report(
                setting,
                "webhook settings are allowed only under the strategy `Webhook`",
            );
        }
    }),
    fails: &[&[CRD.set(
        "/spec/conversion",
        "{strategy: None, webhook: {conversionReviewVersions: [v1]}}",
    )]],
    passes: &[&[CRD.set("/spec/conversion", "{strategy: None}")]],
    ..REFUSED_BY_BOTH
};

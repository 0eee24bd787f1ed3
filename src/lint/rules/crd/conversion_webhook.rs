//! How the API server reaches the webhook that converts between a CRD's versions.

use std::collections::BTreeSet;

use super::CRD_REFUSED;
use crate::base::go::url::Url;
use crate::kube::decode::decode_base64;
use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::fates::STAYS_PENDING;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::lint::rules::shared::workloads::{check_review_versions, check_service_path};
use crate::olm::install::v1::render::converted_crd_names;

/// A valid conversion webhook, for examples to build on.
pub(super) const BY_WEBHOOK: Edit = CRD.set(
    "/spec/conversion",
    "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: \
     widgets, namespace: acme}}}}",
);

/// The same for a v1beta1 CRD.
pub(super) const BETA_BY_WEBHOOK: Edit = CRD.set(
    "/spec/conversion",
    "{strategy: Webhook, webhookClientConfig: {url: 'https://acme.example'}}",
);

const fn client(yaml: &'static str) -> Edit {
    CRD.set("/spec/conversion/webhook/clientConfig", yaml)
}

const fn review_versions(yaml: &'static str) -> Edit {
    CRD.set("/spec/conversion/webhook/conversionReviewVersions", yaml)
}

/// Where a conversion webhook is.
enum WebhookAddress<'a> {
    Url(Node<'a>),
    Service(Node<'a>),
}

/// `None` unless the CRD converts by webhook, and gives exactly one address.
fn address_of(crd: Crd<'_>) -> Option<WebhookAddress<'_>> {
    let conversion = crd.conversion();
    if conversion.strategy != "Webhook" {
        return None;
    }

    let client = conversion.client;
    match (client.field("url").set(), client.field("service").set()) {
        (Some(url), None) => Some(WebhookAddress::Url(url)),
        (None, Some(service)) => Some(WebhookAddress::Service(service)),
        _ => None,
    }
}

pub(super) const CLIENT_MISSING: Rule = Rule {
    id: "crd/conversion-client-missing",
    summary: "A conversion webhook does not have exactly one of `url` and `service`",
    reason: "The API server refuses the CRD. OLM fills in the real service only after it has \
             created the CRD.",
    help: "give the client configuration a `service` with a name and a namespace",
    check: Check::Crd(client_missing),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[BY_WEBHOOK, client("null")],
        &[
            BY_WEBHOOK,
            client("{url: 'https://acme.example', service: {name: a, namespace: b}}"),
        ],
    ],
    passes: &[&[BY_WEBHOOK]],
    ..ERROR_UNLESS_CHART
};

fn client_missing(crd: Crd<'_>, cx: &mut Context<'_>) {
    let conversion = crd.conversion();
    if conversion.strategy == "Webhook" && address_of(crd).is_none() {
        let message = "the conversion webhook needs exactly one of `url` and `service`";
        cx.report(conversion.client, message);
    }
}

pub(super) const URL_INVALID: Rule = Rule {
    id: "crd/conversion-url-invalid",
    summary: "A conversion webhook's URL is not a plain HTTPS address",
    reason: "The API server calls webhooks only over HTTPS, and allows no user name, query or \
             fragment in their address.",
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
    ..CRD_REFUSED
};

fn url_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let Some(WebhookAddress::Url(node)) = address_of(crd) else {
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

pub(super) const SERVICE_INVALID: Rule = Rule {
    id: "crd/conversion-service-invalid",
    summary: "A conversion webhook's service is incomplete, or has a bad port or path",
    reason: "The API server refuses the CRD. OLM fills in the real service only after it has \
             created the CRD.",
    help: "give a `name` and a `namespace` (any will do, if OLM manages the webhook), and a path \
           such as `/convert`",
    check: Check::Crd(service_invalid),
    for_v1: ForV1::OnLoadedObjects,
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
    ..ERROR_UNLESS_CHART
};

fn service_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let Some(WebhookAddress::Service(service)) = address_of(crd) else {
        return;
    };

    for field in ["name", "namespace"] {
        if service.field(field).text().is_empty() {
            let message = format!("the conversion webhook's service has no `{field}`");
            cx.report(service.field(field), message);
        }
    }

    let port = service.field("port");
    if let Some(number) = port.as_i64()
        && !(1..=65535).contains(&number)
    {
        cx.report(port, format!("the port {number} is outside 1 to 65535"));
    }

    check_service_path(service.field("path"), cx);
}

pub(super) const REVIEW_VERSIONS: Rule = Rule {
    id: "crd/conversion-review-versions",
    summary: "A conversion webhook lists no review version that the API server speaks",
    reason: "The API server calls the webhook with the first listed version of ConversionReview \
             that it knows, and it knows `v1` and `v1beta1`.",
    help: "write `conversionReviewVersions: [v1]`",
    check: Check::Crd(conversion_review_versions),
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
    ..CRD_REFUSED
};

fn conversion_review_versions(crd: Crd<'_>, cx: &mut Context<'_>) {
    let conversion = crd.conversion();
    let is_defaulted = crd.is_beta && conversion.review_versions.is_empty();
    if conversion.strategy == "Webhook" && !is_defaulted {
        check_review_versions(conversion.review_versions, cx);
    }
}

pub(super) const CA_BUNDLE: Rule = Rule {
    id: "crd/conversion-ca-bundle",
    summary: "A conversion webhook's `caBundle` is a placeholder",
    reason: "From Kubernetes 1.31 on, the CRD is stored but never established, so OLM never gets \
             to put in the real certificate.",
    help: "remove `caBundle`",
    check: Check::Crd(ca_bundle),
    for_v1: ForV1::Instead(Check::Extension(ca_bundle_for_v1)),
    fails: &[&[
        BY_WEBHOOK,
        CRD.set("/spec/conversion/webhook/clientConfig/caBundle", "Cg=="),
    ]],
    passes: &[&[BY_WEBHOOK]],
    ..STAYS_PENDING
};

/// OLM v1 replaces the whole conversion of a CRD that one of the CSV's webhooks names.
fn ca_bundle_for_v1(extension: &Extension<'_>, cx: &mut Context<'_>) {
    let names = extension
        .loaded
        .csv()
        .into_iter()
        .flat_map(converted_crd_names);
    let converted: BTreeSet<_> = names.map(Node::text).collect();
    for crd in extension.loaded.bundle().crds() {
        if !converted.contains(&crd.name().text()) {
            ca_bundle(crd, cx);
        }
    }
}

fn ca_bundle(crd: Crd<'_>, cx: &mut Context<'_>) {
    let targets_older = cx
        .options
        .target_version()
        .is_some_and(|version| version.minor < 31);
    if crd.is_beta || targets_older {
        return;
    }

    let node = crd.conversion().client.field("caBundle");
    if let Some(bytes) = decode_base64(node.str())
        && !bytes.is_empty()
        && memchr::memmem::find(&bytes, b"-----BEGIN CERTIFICATE-----").is_none()
    {
        cx.report(node, "the `caBundle` holds no certificate");
    }
}

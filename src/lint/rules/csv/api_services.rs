//! The API services of a CSV, which OLM registers with the API server as `<version>.<group>`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::kube::built_in;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{API_SERVICE, WEBHOOK, api_service};
use crate::lint::rules::shared::serving::Serving;
use crate::lint::rules::shared::workloads::check_deployment_name;
use crate::olm::bundle::Api;

pub(super) const DEPLOYMENT_RULE: Rule = Rule {
    id: "csv/api-service",
    summary: "An owned API service names no deployment of the CSV, or another than the rest of \
              its group and version",
    reason: "OLM does not start the install until each owned API service names a deployment of the \
             CSV. It makes a certificate only for the last entry of a group and version.",
    help: "set `deploymentName` to the deployment that serves the API",
    check: Check::Csv(deployment),
    for_v1: ForV1::Silent,
    fails: &[
        &[API_SERVICE, api_service("deploymentName", "gears")],
        &[
            API_SERVICE,
            CSV.set(
                "/spec/install/spec/deployments/-",
                "{name: cogs, spec: {selector: {matchLabels: &labels {app: cogs}}, template: \
                 {metadata: {labels: *labels}, spec: {containers: [{name: cogs, image: cogs}]}}}}",
            ),
            CSV.set(
                "/spec/apiservicedefinitions/owned/-",
                "{name: cogs, group: gears.acme.example, version: v1, kind: Cog, \
                 deploymentName: cogs}",
            ),
        ],
    ],
    passes: &[&[API_SERVICE]],
    ..STAYS_PENDING
};

fn deployment(csv: Csv<'_>, cx: &mut Context<'_>) {
    let serving = Serving::of(csv);
    for service in csv.owned_api_services() {
        check_deployment_name(csv, service, cx);

        // OLM looks for a certificate for each entry's deployment, but makes one for the last's.
        let name = service.field("deploymentName");
        let exists = csv.deployment(&name.text()).is_some();
        let gets_certificate = serving.is_done_by(&name.text());
        if exists && !gets_certificate {
            let message = "a later entry gives this group and version another deployment";
            cx.report(name, message).ends_in(Fate::NeedsReinstall);
        }
    }
}

pub(super) const FIELDS: Rule = Rule {
    id: "csv/api-service-invalid",
    since: "0.1.1",
    summary: "An owned API service has a malformed group, version or port, or no kind",
    reason: "OLM makes an APIService and a Service of these fields, and the API server refuses \
             them at every try. With no `kind`, OLM never finds the API served.",
    help: "give a lower-case `group` and `version`, a `kind`, and a `containerPort` from 1 to \
           65535",
    check: Check::Csv(fields),
    for_v1: ForV1::Silent,
    fails: &[
        &[API_SERVICE, api_service("version", "'1.0'")],
        &[API_SERVICE, api_service("group", "Gears.acme.example")],
        &[API_SERVICE, api_service("containerPort", "70000")],
        &[API_SERVICE, api_service("kind", "''")],
    ],
    passes: &[&[API_SERVICE, api_service("containerPort", "8443")]],
    ..INSTALL_FAILS
};

fn fields(csv: Csv<'_>, cx: &mut Context<'_>) {
    for service in csv.registered_api_services() {
        check_name(cx, service.field("group"), "the group", Form::Subdomain);
        check_name(
            cx,
            service.field("version"),
            "the version",
            Form::LetterLabel,
        );
        // OLM takes 443 for a port below 1.
        check_bounds(cx, service.field("containerPort"), i64::MIN..=65535);
    }

    for service in csv.owned_api_services() {
        let kind = service.field("kind");
        if kind.text().is_empty() {
            let message = "the API service has no `kind`, so OLM never finds it served";
            cx.report(kind, message).ends_in(None);
        }
    }
}

pub(super) const TAKEN: Rule = Rule {
    id: "csv/api-service-taken",
    since: "0.1.1",
    summary: "An owned API service has the group and version of a CRD, or of Kubernetes or OLM",
    reason: "The cluster has an APIService of that name already, and OLM does not take it over.",
    help: "give the API service a group of its own",
    check: Check::Content(taken),
    for_v1: ForV1::Silent,
    fails: &[
        &[API_SERVICE, api_service("group", "acme.example")],
        &[API_SERVICE, api_service("group", "apps")],
        &[API_SERVICE, api_service("group", "operators.coreos.com")],
    ],
    passes: &[
        &[API_SERVICE],
        &[
            API_SERVICE,
            api_service("group", "acme.example"),
            api_service("version", "v2"),
        ],
    ],
    ..INSTALL_FAILS
};

/// What OLM's own CRDs and its package server serve.
const OLM_API_VERSIONS: [&str; 5] = [
    "operators.coreos.com/v1",
    "operators.coreos.com/v1alpha1",
    "operators.coreos.com/v1alpha2",
    "operators.coreos.com/v2",
    "packages.operators.coreos.com/v1",
];

fn taken(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let crds = LazyCell::new(|| crds_by_api_version(bundle, csv));
    for service in csv.registered_api_services() {
        let api = Api::of_fields(service);
        if let Some(holder) = holder_of(&api, &crds) {
            let api_version = quote(&api.api_version());
            let message = format!("{api_version} is served by {holder} already");
            cx.report(service.field("group"), message);
        }
    }
}

/// What else serves an API's group and version.
fn holder_of(api: &Api, crds: &BTreeMap<String, Node<'_>>) -> Option<String> {
    let api_version = api.api_version();
    if !api.group.is_empty() && built_in::is_stable(&api_version) {
        return Some("Kubernetes".into());
    }
    if OLM_API_VERSIONS.contains(&api_version.as_str()) {
        return Some("OLM".into());
    }

    let name = crds.get(&api_version)?;
    Some(format!("the CRD {}", quote(&name.text())))
}

/// The name of the first shipped or required CRD that serves each group and version.
fn crds_by_api_version<'a>(bundle: &'a Bundle, csv: Csv<'a>) -> BTreeMap<String, Node<'a>> {
    let mut names = BTreeMap::new();
    for crd in bundle.crds() {
        for api in crd.served_apis() {
            names.entry(api.api_version()).or_insert(crd.name());
        }
    }
    for entry in csv.required_crds() {
        let api_version = Api::of_described_crd(entry).api_version();
        names.entry(api_version).or_insert(entry.field("name"));
    }
    names
}

const NO_API_SERVICES: Edit = CSV.set("/spec/apiservicedefinitions", "{}");
const REQUIRES_GEARS: Edit = CSV.set(
    "/spec/apiservicedefinitions/required",
    "[{name: gears, group: gears.acme.example, version: v1, kind: Gear}]",
);

pub(super) const REQUIRED: Rule = Rule {
    id: "csv/api-service-required",
    since: "0.1.1",
    summary: "The CSV requires an API service, and has a webhook or several deployments",
    reason: "After the first deployment, OLM tries to register the required API services as if \
             they were owned. That fails, so it never installs the rest.",
    help: "list the API under `nativeAPIs`, and ask for its operator with an `olm.gvk` dependency",
    check: Check::Csv(required),
    for_v1: ForV1::Silent,
    fails: &[&[NO_API_SERVICES, REQUIRES_GEARS, WEBHOOK]],
    passes: &[
        &[NO_API_SERVICES, REQUIRES_GEARS],
        &[API_SERVICE, REQUIRES_GEARS, WEBHOOK],
    ],
    ..INSTALL_FAILS
};

fn required(csv: Csv<'_>, cx: &mut Context<'_>) {
    let is_more_to_install = csv.deployments().count() > 1 || csv.webhooks().next().is_some();
    if !is_more_to_install {
        return;
    }

    let owned: BTreeSet<String> = csv
        .owned_api_services()
        .map(|owned| Api::of_fields(owned).api_version())
        .collect();
    for service in csv.required_api_services() {
        let api_version = Api::of_fields(service).api_version();
        if !owned.contains(&api_version) {
            let message = format!("OLM would try to take over {}", quote(&api_version));
            cx.report(service.field("group"), message);
        }
    }
}

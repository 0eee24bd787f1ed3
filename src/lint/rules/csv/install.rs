//! What OLM and its own CRD demand of a CSV.

use crate::kube::removed::removed_in;
use crate::lint::rules::shared::fates::{PLAN_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{WEBHOOK, webhook};
use crate::olm::bundle::Api;

pub(crate) const RULES: &[Rule] = &[
    CSV_SCHEMA,
    INSTALL_STRATEGY,
    CRD_REFERENCE,
    OWNED_VERSION_SERVED,
    NATIVE_API,
    API_SERVICE,
];

const CSV_SCHEMA: Rule = Rule {
    id: "csv/schema",
    summary: "The CSV lacks a field that OLM's own CRD requires, or repeats a key of a list",
    help: "add the field, or remove the repeat",
    yields_to: &["csv/required-field-missing"],
    check: Check::Csv(csv_schema),
    fails: &[
        &[CONTAINER.set("env", "[{name: A, value: b}, {name: A, value: c}]")],
        &[CONTAINER.set("/ports/-", "{containerPort: 8443, protocol: TCP}")],
        &[POD.set("imagePullSecrets", "[{name: a}, {name: a}]")],
        &[DEPLOYMENT.remove("/spec/selector")],
        &[POLICY_RULE.remove("verbs")],
        &[CSV.remove("/spec/install/spec/clusterPermissions/0/rules")],
        &[CSV.remove("/spec/install/spec")],
        &[WEBHOOK, webhook("sideEffects", "null")],
        &[WEBHOOK, webhook("type", "Validating")],
        &[WEBHOOK, webhook("containerPort", "70000")],
    ],
    passes: &[
        &[CONTAINER.set("env", "[{name: A, value: b}, {name: B, value: c}]")],
        &[CONTAINER.set("/ports/-", "{containerPort: 8443, protocol: UDP}")],
    ],
    ..PLAN_FAILS
};

fn csv_schema(csv: Csv<'_>, cx: &mut Context<'_>) {
    let mut required = vec![(csv.spec("install.spec"), "deployments")];
    required.extend(
        csv.deployments()
            .map(|deployment| (deployment.field("spec"), "selector")),
    );
    required.extend(
        csv.permissions()
            .map(|(permission, _)| (permission, "rules"))
            .chain(csv.policy_rules().map(|rule| (rule, "verbs"))),
    );
    for hook in csv.webhooks() {
        required.extend([(hook, "sideEffects"), (hook, "admissionReviewVersions")]);
        check_choice(
            cx,
            hook.field("type"),
            "the webhook's type",
            &[
                "ValidatingAdmissionWebhook",
                "MutatingAdmissionWebhook",
                "ConversionWebhook",
            ],
        );
        check_bounds(cx, hook.field("containerPort"), 0..=65535);
    }
    for (owner, field) in required
        .into_iter()
        .filter(|(owner, field)| !owner.field(field).is_set())
    {
        cx.report(owner.field(field), format!("`{field}` is missing"));
    }
    let of_pod: [(&str, &[&str]); 6] = [
        ("containers", &["name"]),
        ("initContainers", &["name"]),
        ("volumes", &["name"]),
        ("imagePullSecrets", &["name"]),
        ("hostAliases", &["ip"]),
        (
            "topologySpreadConstraints",
            &["topologyKey", "whenUnsatisfiable"],
        ),
    ];
    let of_container: [(&str, &[&str]); 3] = [
        ("env", &["name"]),
        ("ports", &["containerPort", "protocol"]),
        ("volumeMounts", &["mountPath"]),
    ];
    let lists = csv
        .pods()
        .flat_map(|pod| of_pod.map(|list| (pod, list)))
        .chain(
            csv.containers()
                .flat_map(|container| of_container.map(|list| (container, list))),
        );
    for (owner, (field, keys)) in lists {
        let key = |item: Node<'_>| {
            Vec::from_iter(keys.iter().map(|key| {
                Some(item.field(key).text())
                    .filter(|text| !text.is_empty() || *key != "protocol")
                    .map_or("TCP".into(), String::from)
            }))
        };
        for (item, first) in repeats(owner.field(field).items(), key) {
            cx.report(
                item.field(keys[0]),
                format!("{} is in `{field}` twice", quote(&key(item).join("/"))),
            )
            .related(first.field(keys[0]), "first listed here");
        }
    }
}

const INSTALL_STRATEGY: Rule = Rule {
    id: "csv/install-strategy",
    summary: "The install strategy is not `deployment`",
    reason: "OLM knows no other.",
    fate: Some(Fate::NoPlan),
    help: "write `deployment`",
    check: Check::Csv(|csv, cx| {
        check_optional_choice(cx, csv.spec("install.strategy"), &["deployment"])
    }),
    fails: &[&[CSV.set("/spec/install/strategy", "Deployment")]],
    passes: &[&[CSV.set("/spec/install/strategy", "deployment")]],
    ..Rule::OWN_ERROR
};

const CRD_REFERENCE: Rule = Rule {
    id: "csv/crd-reference",
    summary: "A required CRD's name has no group",
    reason: "`opm render` fails, and OLM cannot work out what the CSV requires.",
    fate: Some(Fate::NoPhase),
    help: "give the CRD's full name, `<plural>.<group>`",
    check: Check::Csv(|csv, cx| {
        for name in csv
            .required_crds()
            .map(|entry| entry.field("name"))
            .filter(|name| !name.text().contains('.'))
        {
            cx.report(
                name,
                format!(
                    "the required CRD's name {} has no group",
                    quote(&name.text())
                ),
            );
        }
    }),
    fails: &[&[CSV.set(
        "/spec/customresourcedefinitions/required",
        "[{name: gears, version: v1, kind: Gear}]",
    )]],
    passes: &[&[CSV.set(
        "/spec/customresourcedefinitions/required",
        "[{name: gears.acme.example, version: v1, kind: Gear}]",
    )]],
    ..Rule::OWN_ERROR
};

const OWNED_VERSION_SERVED: Rule = Rule {
    id: "csv/owned-version-served",
    summary: "The version in the last owned entry for a CRD is not served",
    help: "serve that version, or list a served one last",
    check: Check::Content(owned_version_served),
    fails: &[&[CRD_VERSION.set("served", "false")]],
    passes: &[&[CRD_VERSION.set("served", "true")]],
    ..STAYS_PENDING
};

fn owned_version_served(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for crd in bundle.crds() {
        let Some(wanted) = csv
            .owned_crds()
            .filter(|entry| entry.field("name").text() == crd.name().text())
            .last()
            .map(|entry| entry.field("version"))
        else {
            continue;
        };
        let mut served = crd
            .versions()
            .filter(|version| version.field("name").text() == wanted.text())
            .map(|version| version.field("served"));
        if let Some(flag) = served.find(|flag| !flag.is_set() || flag.as_bool() == Some(false)) {
            cx.report(
                wanted,
                format!("the CRD does not serve {}", quote(&wanted.text())),
            )
            .related(flag, "not served");
        }
    }
}

const NATIVE_API: Rule = Rule {
    id: "csv/native-api",
    summary: "An entry of `nativeAPIs` is an API that Kubernetes has removed",
    reason: "OLM waits for the API. It is an error once `--k8s-version` or `minKubeVersion` reaches its removal.",
    fate: Some(Fate::RequirementsNotMet),
    help: "name the API's current version",
    check: Check::Content(|bundle, csv, cx| {
        for (api, entry) in csv
            .spec("nativeAPIs")
            .items()
            .map(|entry| (Api::of_fields(entry), entry))
        {
            if let Some(minor) = removed_in(&format!("{}/{}", api.group, api.version), &api.kind) {
                let is_reached = crate::lint::rules::removed_api::is_reached(bundle, minor, cx);
                let message = format!("`{api}` is gone from Kubernetes 1.{minor} on");
                cx.report(entry.field("version"), message)
                    .error_if(is_reached);
            }
        }
    }),
    fails: &[&[CSV.set(
        "/spec/nativeAPIs",
        "[{group: batch, version: v1beta1, kind: CronJob}]",
    )]],
    passes: &[&[CSV.set(
        "/spec/nativeAPIs",
        "[{group: batch, version: v1, kind: CronJob}]",
    )]],
    ..Rule::OWN_WARNING
};

const API_SERVICE: Rule = Rule {
    id: "csv/api-service",
    summary: "An owned API service names no deployment of the CSV",
    help: "set `deploymentName` to the deployment that serves the API",
    check: Check::Csv(|csv, cx| {
        csv.spec("apiservicedefinitions.owned")
            .items()
            .for_each(|service| crate::lint::rules::webhook::check_deployment(csv, service, cx))
    }),
    fails: &[&[CSV.set(
        "/spec/apiservicedefinitions",
        "{owned: [{name: gears, group: gears.acme.example, version: v1, kind: Gear, deploymentName: gears}]}",
    )]],
    passes: &[&[CSV.set(
        "/spec/apiservicedefinitions",
        "{owned: [{name: gears, group: gears.acme.example, version: v1, kind: Gear, deploymentName: widget-operator}]}",
    )]],
    ..STAYS_PENDING
};

//! What OLM v1 cannot read, or does not support. `olm/install/v1` finds these faults.

use crate::lint::rules::shared::fates::REFUSED_BY_V1;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{API_SERVICE, SECOND_DEPLOYMENT};

pub(super) const RULES: &[Rule] = &[
    UNREADABLE,
    DEPENDENCY,
    API_SERVICE_OWNED,
    INSTALL_MODE,
    DEPLOYMENT_DUPLICATE,
];

const UNREADABLE: Rule = Rule {
    id: "extension/unreadable",
    summary: "OLM v1 cannot read one of the bundle's files",
    reason: "It reads every document of every file in `manifests/`, converts no number to a \
             string, and stops at the first thing that it cannot decode.",
    help: "correct the file, or delete it",
    fix: Some("Safe: a number or a boolean that should be a string is put in quotes."),
    yields_to: &[
        "format/annotations-file-missing",
        "format/manifests-dir-missing",
        "format/manifests-misplaced",
        "load/annotations-not-found",
        "load/annotations-unparsable",
        "load/crd-type-mismatch",
        "load/csv-missing",
        "load/csv-type-mismatch",
        "load/manifest-undecodable",
        "load/manifest-unreadable",
        "load/manifests-empty",
        "load/subdirectory",
    ],
    check: Check::Refusals(RefusalKind::Unreadable),
    fails: &[
        &[EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\nnotes: none\n")],
        &[CONTAINER.set("env", "[{name: PORT, value: 8080}]")],
        &[SERVICE.set("/metadata/labels", "{tier: 1}")],
        &[CSV_ANNOTATIONS.set("olm.properties", "''")],
        &[PROPERTIES.write("properties: none\n")],
        &[Edit::Move(ANNOTATIONS.file, "metadata/bundle.yaml")],
    ],
    passes: &[
        &[EXTRA.write(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n\
             apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n",
        )],
        &[CONTAINER.set("Env", "[{name: PORT, value: 8080}]")],
    ],
    ..REFUSED_BY_V1
};

const DEPENDENCY: Rule = Rule {
    id: "extension/dependency",
    summary: "The bundle depends on a package, an API or a constraint",
    reason: "OLM v1 resolves no dependencies. It refuses a bundle that declares one, even if the \
             cluster meets it.",
    help: "remove the dependency, and tell users what to install first",
    check: Check::Refusals(RefusalKind::Dependency),
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\n- {type: olm.package, value: {packageName: gear, version: 1.0.0}}\n",
        )],
        &[CSV.set(
            "/spec/customresourcedefinitions/required",
            "[{name: gears.acme.example, version: v1, kind: Gear}]",
        )],
        &[PROPERTIES.write(
            "properties:\n- {type: olm.gvk.required, value: {group: acme.example, version: v1, \
             kind: Gear}}\n",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.package.required, value: {packageName: gear, versionRange: 1.0.0}}",
        )],
    ],
    passes: &[
        &[DEPENDENCIES.write("dependencies:\n- {type: olm.label, value: {label: gears}}\n")],
        &[Edit::Catalog("")],
    ],
    ..REFUSED_BY_V1
};

const API_SERVICE_OWNED: Rule = Rule {
    id: "extension/api-service",
    summary: "The CSV owns an API service",
    reason: "OLM v1 does not install aggregated API servers.",
    help: "have the operator create the APIService and its certificate",
    check: Check::Refusals(RefusalKind::ApiService),
    fails: &[
        &[API_SERVICE],
        &[Edit::CatalogProperty(
            "{type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: \
             true}], apiServiceDefinitions: {owned: [{name: gears}]}}}",
        )],
    ],
    ..REFUSED_BY_V1
};

const ONLY_OWN_NAMESPACE: Edit = CSV.set(
    "/spec/installModes",
    "[{type: OwnNamespace, supported: true}]",
);

const INSTALL_MODE: Rule = Rule {
    id: "extension/install-mode",
    summary: "The CSV supports no install mode that OLM v1 would use",
    reason: "OLM v1 has an operator watch all namespaces. Behind a feature gate it can watch one, \
             and it never watches several.",
    help: "support AllNamespaces, or check with `--watch-namespace` for clusters that allow one",
    check: Check::Refusals(RefusalKind::InstallMode),
    fails: &[
        &[ONLY_OWN_NAMESPACE],
        &[
            CSV.set(
                "/spec/installModes",
                "[{type: AllNamespaces, supported: true}]",
            ),
            Edit::WatchNamespace("apps"),
        ],
        &[Edit::CatalogProperty(
            "{type: olm.csv.metadata, value: {installModes: [{type: MultiNamespace, supported: \
             true}]}}",
        )],
    ],
    passes: &[&[ONLY_OWN_NAMESPACE, Edit::WatchNamespace("apps")]],
    ..REFUSED_BY_V1
};

const DEPLOYMENT_DUPLICATE: Rule = Rule {
    id: "extension/deployment-duplicate",
    summary: "Two deployments have one name",
    reason: "OLM v1 refuses the bundle, even if the two are the same.",
    help: "rename one, or remove it",
    check: Check::Refusals(RefusalKind::DeploymentDuplicate),
    fails: &[&[SECOND_DEPLOYMENT]],
    ..REFUSED_BY_V1
};

//! The CRDs that a bundle holds, against those that its CSV says it owns.

use std::collections::{BTreeMap, BTreeSet};

use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::Api;

/// With these, what a CRD or an owned entry stands for is in doubt.
const IDENTITY_IN_DOUBT: &[&str] = &[
    "load/csv-multiple",
    "load/manifest-unreadable",
    "csv/owned-name-invalid",
];

/// One version of one of the bundle's CRDs.
struct DefinedApi<'a> {
    api: Api,
    version_name: Node<'a>,
}

fn defined_apis(bundle: &Bundle) -> Vec<DefinedApi<'_>> {
    bundle
        .crds()
        .flat_map(Crd::apis)
        .map(|(api, version_name)| DefinedApi { api, version_name })
        .collect()
}

pub(super) const CRD_DUPLICATE: Rule = Rule {
    id: "bundle/crd-duplicate",
    summary: "Two CRDs define the same group, version and kind",
    reason: "operator-sdk refuses the bundle; on a cluster one would overwrite the other.",
    help: "delete one of the two files",
    check: Check::Bundle(crd_duplicate),
    for_v1: ForV1::Instead(Check::Refusals(RefusalKind::CrdDuplicate)),
    fails: &[&[Edit::Copy(CRD.file, "manifests/widgets.crd.yaml")]],
    passes: &[&[Edit::Move(CRD.file, "manifests/widgets.crd.yaml")]],
    ..ERROR_UNLESS_CHART
};

fn crd_duplicate(bundle: &Bundle, cx: &mut Context<'_>) {
    let defined = defined_apis(bundle);
    for Duplicate { first, again } in duplicates(&defined, |defined| &defined.api) {
        let message = format!("`{}` is defined twice", again.api);
        let finding = cx
            .report(again.version_name, message)
            .related(first.version_name, "first defined here");
        if again.version_name.document().path() == first.version_name.document().path() {
            finding.yields_to(&["crd/version-duplicate"]);
        }
    }
}

pub(super) const OWNED_CRD_MISSING: Rule = Rule {
    id: "bundle/owned-crd-missing",
    summary: "The CSV owns a CRD version that the bundle does not define",
    reason: "The CSV would stay Pending, waiting for it. operator-sdk also refuses an entry that \
             is listed twice.",
    help: "add the CRD to the manifests, or list it under `required` if another operator \
           provides it",
    yields_to: IDENTITY_IN_DOUBT,
    check: Check::Content(owned_crd_missing),
    for_v1: ForV1::Instead(Check::Refusals(RefusalKind::OwnedCrdMissing)),
    fails: &[
        &[CRD.delete()],
        &[CRD_VERSION.set("name", "v2")],
        &[CSV.set(
            "/spec/customresourcedefinitions/owned/-",
            "{name: widgets.acme.example, version: v1, kind: Widget}",
        )],
    ],
    passes: &[
        &[OWNED.set("version", "v1")],
        &[CRD.write("name: widgets.acme.example\n kind: Widget")],
    ],
    ..ERROR_UNLESS_CHART
};

/// The rules that report a CRD's file as broken or misplaced.
const FILE_NOT_READ: &[&str] = &[
    "load/manifest-undecodable",
    "load/crd-api-version",
    "load/subdirectory",
    "object/kind-unsupported",
];

fn owned_crd_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let defined = defined_apis(bundle);
    let mut by_kind = BTreeMap::new();
    for one in &defined {
        by_kind
            .entry(one.api.kind.to_ascii_lowercase())
            .or_insert(one);
    }

    for entry in csv.owned_crds() {
        check_owned_entry(bundle, entry, &by_kind, cx);
    }

    for Duplicate { first, again } in duplicates(csv.owned_crds(), Api::of_described_crd) {
        let api = Api::of_described_crd(again);
        let message =
            format!("`{api}` is owned twice, which installs, but operator-sdk refuses it");
        cx.report(again.field("name"), message)
            .related(first.field("name"), "first listed here")
            .help("remove one of the entries");
    }
}

fn check_owned_entry(
    bundle: &Bundle,
    entry: Node<'_>,
    by_kind: &BTreeMap<String, &DefinedApi<'_>>,
    cx: &mut Context<'_>,
) {
    let owned = Api::of_described_crd(entry);
    if bundle.crds_for(&owned).any(|crd| crd.defines(&owned)) {
        return;
    }

    let name = entry.field("name");
    let message = format!("the CSV owns `{owned}`, but no CRD in the bundle defines it");
    if bundle.broken_file_mentions(&name.text()) {
        // operator-sdk stops at such a file, and never compares the two.
        if !cx.as_operator_sdk() {
            cx.report(name, message).yields_to(FILE_NOT_READ);
        }
        return;
    }

    let other_version = bundle
        .crds_for(&owned)
        .flat_map(Crd::apis)
        .map(|(api, version_name)| DefinedApi { api, version_name })
        .next();
    let same_kind = by_kind.get(&owned.kind.to_ascii_lowercase()).copied();
    let Some(nearest) = other_version.as_ref().or(same_kind) else {
        cx.report(name, message);
        return;
    };

    let differing = if other_version.is_some() {
        entry.field("version")
    } else {
        name
    };
    let note = format!("this defines `{}`", nearest.api);
    cx.report(differing, message)
        .related(nearest.version_name, &note)
        .help("make the two agree");
}

pub(super) const CRD_NOT_OWNED: Rule = Rule {
    id: "bundle/crd-not-owned",
    summary: "The bundle holds a CRD that the CSV does not own",
    reason: "It installs, but OLM would not tie it to the operator. operator-sdk refuses the \
             bundle.",
    help: "list it under `spec.customresourcedefinitions.owned` in the CSV, or remove it",
    yields_to: IDENTITY_IN_DOUBT,
    check: Check::Content(crd_not_owned),
    fails: &[&[
        CSV.set("/spec/customresourcedefinitions/owned", "[]"),
        CSV_ANNOTATIONS.set("alm-examples", "'[]'"),
    ]],
    passes: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v2, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    ..ERROR_UNLESS_CHART
};

fn crd_not_owned(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // operator-sdk stops at a list that it cannot decode.
    let is_list_mistyped = has_mistyped_owned_list(csv);
    if is_list_mistyped && cx.as_operator_sdk() {
        return;
    }

    let owned: BTreeSet<Api> = csv.owned_crds().map(Api::of_described_crd).collect();
    let defined: BTreeSet<Api> = bundle
        .crds()
        .flat_map(Crd::apis)
        .map(|(api, _)| api)
        .collect();

    let owned_kinds: BTreeSet<(&str, &str)> = owned
        .intersection(&defined)
        .map(|api| (&*api.group, &*api.kind))
        .collect();
    let undefined_kinds: BTreeSet<String> = owned
        .difference(&defined)
        .map(|api| api.kind.to_ascii_lowercase())
        .collect();

    for crd in bundle.crds() {
        let has_versions = crd.version_names().next().is_some();
        let is_owned = owned_kinds.contains(&(&*crd.group(), &*crd.kind()));
        if is_owned || !has_versions {
            continue;
        }

        let name = quote(&crd.name().text());
        let message = format!("the CSV does not own the CRD {name}; operator-sdk refuses that");
        let finding = cx.report(crd.name(), message);

        // An entry that nearly matches is reported from the CSV's side.
        let is_nearly_owned = undefined_kinds.contains(&crd.kind().to_ascii_lowercase());
        if is_list_mistyped {
            finding.yields_to(&["load/csv-type-mismatch"]);
        } else if is_nearly_owned {
            finding.yields_to(&["bundle/owned-crd-missing"]);
        }
    }
}

/// Whether the list of owned CRDs, or a mapping around it, has the wrong type.
fn has_mistyped_owned_list(csv: Csv<'_>) -> bool {
    csv.manifest.differences().any(|(node, difference)| {
        difference.is_mismatch() && "spec.customresourcedefinitions.owned".starts_with(&node.path())
    })
}

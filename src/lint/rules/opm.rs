//! `opm/*`: what opm, the tool that builds catalogs, refuses and operator-sdk lets through.

use super::shared::decoding::{described, subject};
use super::shared::prelude::*;
use crate::base::go::version;
use crate::kube::decode::{self, Discrepancy};
use crate::olm::bundle::{Api, CRD_KIND, CSV_KIND};

pub(super) const RULES: &[Rule] = &[
    STRICT_TYPES,
    OWNED_CRD_MISSING,
    VERSION_INEXACT,
    RELEASE_WITH_SUBSTITUTES_FOR,
];

const STRICT_TYPES: Rule = Rule {
    id: "opm/strict-types",
    summary: "A boolean or a number stands where a string belongs",
    reason: "operator-sdk converts it, but `opm render` fails with only a byte offset, and OLM \
             makes no install plan. In a label of a kind that OLM sends as written it is only a \
             warning: the object is installed without its labels.",
    help: "put the value in quotes",
    fix: Some(
        "Safe: the value is put in quotes. Unsafe in labels that OLM has been dropping, since \
         the object then gets them.",
    ),
    yields_to: &["extension/unreadable"],
    check: Check::File(strict_types),
    fails: &[
        &[CSV_ANNOTATIONS.set("certified", "false")],
        &[CONTAINER.set("env", "[{name: PORT, value: 8443}]")],
        &[SCHEMA.set("description", "12")],
        &[SERVICE.set("/metadata/labels", "{version: 1.2}")],
        &[EXTRA.write(
            "apiVersion: policy/v1\nkind: PodDisruptionBudget\n\
             metadata: {name: widgets, labels: {tier: 1}}\n",
        )],
        &[EXTRA.write(
            "apiVersion: policy/v1\nkind: PodDisruptionBudget\n\
             metadata: {name: widgets, labels: [tier]}\n",
        )],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("certified", "'false'")]],
    ..Rule::OWN_ERROR
};

const LABELS_DROPPED: &str = "so OLM drops all of the object's labels";

fn strict_types(manifest: &Manifest, cx: &mut Context<'_>) {
    let differences: Vec<_> = match manifest.kind() {
        "" => return,
        CSV_KIND | CRD_KIND => manifest.differences().collect(),
        _ => decode::differences(manifest.root().get("metadata"), "ObjectMeta").collect(),
    };

    for (node, difference) in differences {
        if difference == Discrepancy::Converted {
            report_non_string(manifest, node, cx);
        } else if difference.is_mismatch() && manifest.drops_if_mistyped(node) {
            let message = format!("{} is {}, {LABELS_DROPPED}", subject(node), described(node));
            cx.report(node, message)
                .help("make the labels a mapping of strings")
                .error_if(false);
        }
    }
}

fn report_non_string(manifest: &Manifest, node: Node<'_>, cx: &mut Context<'_>) {
    let drops_labels = manifest.drops_if_mistyped(node);
    let outcome = if drops_labels {
        LABELS_DROPPED
    } else {
        "where opm and OLM take only a string"
    };

    let message = format!("{} is {}, {outcome}", subject(node), described(node));
    let written = node.as_written().unwrap_or_default();
    let finding = cx
        .report(node, message)
        .help(format!("put it in quotes: \"{written}\""))
        .fix(Safety::safe_if(!drops_labels), Fix::quoting(node))
        .error_if(!drops_labels);

    // A version that is a number, and a missing name, are explained better by their own rules.
    let path = node.path();
    if path == "spec.minKubeVersion" {
        finding.yields_to(&["csv/min-kube-version-invalid"]);
    } else if path == "metadata.name" && manifest.metadata().name().is_empty() {
        finding.yields_to(&["object/name-missing"]);
    }
}

const OWNED_CRD_MISSING: Rule = Rule {
    id: "opm/owned-crd-missing",
    summary: "An owned CRD's name is not that of the CRD in the bundle",
    reason: "operator-sdk never compares the plural. `opm render` fails, and the CSV would stay \
             Pending, waiting for a CRD of that name.",
    help: "give the CRD's `metadata.name`",
    yields_to: &[
        "crd/name-invalid",
        "crd/names-missing",
        "csv/owned-name-invalid",
        "load/csv-multiple",
    ],
    check: Check::Content(owned_crd_missing),
    for_v1: ForV1::Silent,
    fails: &[&[OWNED.set("name", "widget.acme.example")]],
    passes: &[&[OWNED.set("name", "widgets.acme.example")]],
    ..Rule::OWN_ERROR
};

fn owned_crd_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for entry in csv.owned_crds() {
        let owned = Api::of_described_crd(entry);
        let name = entry.field("name");
        let defining: Vec<Crd<'_>> = bundle
            .crds_for(&owned)
            .filter(|crd| crd.defines(&owned))
            .collect();
        if defining.iter().any(|crd| crd.name().text() == name.text()) {
            continue;
        }

        if let Some(meant) = defining.first() {
            let message = format!("the bundle has no CRD named {}", quote(&name.text()));
            cx.report(name, message)
                .help(format!("write {}", quote(&meant.name().text())));
        }
    }
}

const VERSION_INEXACT: Rule = Rule {
    id: "opm/version-inexact",
    summary: "`spec.version` has a leading `v`, a leading zero, or fewer than three numbers",
    reason: "operator-sdk takes it. `opm render` copies it as written, and opm then serves no \
             catalog that has the entry.",
    help: "write three numbers, such as `1.2.0`",
    fix: Some("Safe: the same version is written as three numbers."),
    check: Check::Csv(version_inexact),
    fails: &[
        &[CSV.set("/spec/version", "v1.2.0")],
        &[CSV.set("/spec/version", "'1.2'")],
    ],
    passes: &[&[CSV.set("/spec/version", "1.2.0-rc.1+build")]],
    ..Rule::OWN_ERROR
};

fn version_inexact(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("version");
    if let Some(meant) = csv.version()
        && version::strict(node.str()).is_none()
    {
        let message = format!("no catalog takes the version {}", quote(node.str()));
        cx.report(node, message)
            .help(format!("write `{meant}`"))
            .fix(Safety::Safe, Fix::writing(node, &meant.to_string()));
    }
}

const RELEASE_WITH_SUBSTITUTES_FOR: Rule = Rule {
    id: "opm/release-with-substitutes-for",
    summary: "A CSV has both `spec.release` and the annotation `olm.substitutesFor`",
    reason: "They are two ways to order rebuilds of one version, and opm refuses the pair.",
    help: "remove the annotation",
    check: Check::Csv(release_with_substitutes_for),
    fails: &[&[
        CSV.set("/spec/release", "'2'"),
        CSV_ANNOTATIONS.set("olm.substitutesFor", "widget-operator.v1.2.0"),
    ]],
    passes: &[&[CSV_ANNOTATIONS.set("olm.substitutesFor", "widget-operator.v1.2.0")]],
    ..Rule::OWN_ERROR
};

fn release_with_substitutes_for(csv: Csv<'_>, cx: &mut Context<'_>) {
    let release = csv.spec("release");
    let substitutes_for = csv.annotations().get("olm.substitutesFor");
    if release.is_set() && !substitutes_for.text().is_empty() {
        let message = "`olm.substitutesFor` cannot be combined with a release";
        cx.report(substitutes_for.key(), message)
            .related(release, "the release");
    }
}

//! Manifests that do not parse, or do not decode into the Go type of their kind.

use crate::lint::rules::shared::decoding::{
    HIDDEN_BY_MARKER, UNHIDE, quoting_range, report_mismatches,
};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::CRD_KIND;

pub(super) const MANIFEST_UNDECODABLE: Rule = Rule {
    id: "load/manifest-undecodable",
    summary: "A manifest is not valid YAML, or not a Kubernetes object",
    reason: "operator-sdk refuses the bundle; opm and OLM leave the file out without a word.",
    help: "each file among the manifests must be one YAML or JSON object with a `kind`",
    fix: Some(
        "Safe: a range such as `>=1.0.0`, which is not YAML without quotes, is put in quotes.",
    ),
    check: Check::File(manifest_undecodable),
    fails: &[
        &[EXTRA.write("kind: ConfigMap\nmetadata:\n  name: notes\n labels: {}\n")],
        &[Edit::Write(
            "manifests/README.md",
            "The manifests of this bundle.",
        )],
        &[SERVICE.remove("kind")],
        &[SERVICE.set("apiVersion", "a/b/c")],
        &[EXTRA.write("# Generated.\n---\nkind: ConfigMap\n")],
        &[EXTRA.write(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\n\
             data:\n  range: >=1.0.0 <1.2.0 # all\n",
        )],
    ],
    passes: &[&[EXTRA
        .write("---\n# Generated.\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n")]],
    ..Rule::ERROR
};

fn manifest_undecodable(manifest: &Manifest, cx: &mut Context<'_>) {
    let document = manifest.document();
    if let Some((location, message)) = manifest.decode_fault() {
        let finding = cx.report(location, message);
        if document.syntax_error().is_some() {
            finding
                .help("fix this first; the rest of the file cannot be checked until then")
                .fix(Safety::Safe, quoting_range(document));
        }
        return;
    }

    // operator-sdk loads the empty first document without complaint.
    if !cx.as_operator_sdk()
        && let Some(marker) = document.marker_hiding_content()
    {
        cx.report(marker, HIDDEN_BY_MARKER).help(UNHIDE);
    }
}

pub(super) const CSV_TYPE_MISMATCH: Rule = Rule {
    id: "load/csv-type-mismatch",
    finds_wrong_type: true,
    summary: "A field of the CSV has the wrong type",
    reason: "No tool can decode the CSV, so OLM makes no install plan.",
    help: "give the field a value of the right type",
    fix: Some(
        "Safe: a version that is a number is written as three numbers, and any other number \
         or boolean that should be a string is put in quotes.",
    ),
    check: Check::Csv(|csv, cx| report_mismatches(csv.manifest.differences(), cx)),
    fails: &[
        &[CSV.set("/spec/version", "1.2")],
        &[CSV.set("/spec/installModes/3/supported", "'true'")],
        &[CSV.set("/spec/installModes", "AllNamespaces")],
        &[CONTAINER.set("/resources/requests/memory", "64MB")],
    ],
    passes: &[&[CSV.set("/spec/version", "'1.2.0'")]],
    ..Rule::ERROR
};

pub(super) const CRD_TYPE_MISMATCH: Rule = Rule {
    id: "load/crd-type-mismatch",
    finds_wrong_type: true,
    summary: "A field of a CRD has the wrong type",
    reason: "No tool can decode the CRD, so OLM makes no install plan.",
    help: "give the field a value of the right type",
    check: Check::Crd(|crd, cx| report_mismatches(crd.manifest.differences(), cx)),
    fails: &[
        &[SCHEMA.set("/properties/teeth/minimum", "'1'")],
        &[SCHEMA.set("required", "true")],
    ],
    passes: &[
        &[SCHEMA.set("/properties/teeth/minimum", "1")],
        &[SCHEMA.set("maxProperties", "2.0")],
    ],
    ..Rule::ERROR
};

pub(super) const CRD_API_VERSION: Rule = Rule {
    id: "load/crd-api-version",
    summary: "A CRD has an unknown `apiVersion`",
    reason: "No tool can decode the CRD.",
    help: "write `apiVersion: apiextensions.k8s.io/v1`",
    check: Check::File(crd_api_version),
    fails: &[
        &[CRD.set("apiVersion", "apiextensions.k8s.io/v2")],
        &[CRD.remove("apiVersion")],
    ],
    passes: &[&[CRD.set("apiVersion", "apiextensions.k8s.io/v1")]],
    ..Rule::ERROR
};

fn crd_api_version(manifest: &Manifest, cx: &mut Context<'_>) {
    if manifest.kind() != CRD_KIND || Crd::new(manifest).is_some() {
        return;
    }

    let message = match manifest.api_version() {
        "" => "the CRD has no `apiVersion`".to_owned(),
        other => format!("{} is not an API version of CRDs", quote(other)),
    };
    cx.report(manifest.root().get("apiVersion"), message);
}

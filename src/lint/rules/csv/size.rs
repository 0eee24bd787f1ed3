//! The limits that a bundle passes only with what OLM adds to it.

use std::collections::BTreeMap;

use crate::kube::MOST_OBJECT_BYTES;
use crate::kube::metadata::MOST_ANNOTATION_BYTES;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;

const PROPERTIES_KEY: &str = "operatorframework.io/properties";

/// The annotations that tie a CSV to its OperatorGroup, with the shortest values they can have.
const GROUP_ANNOTATIONS: [(&str, &str); 3] = [
    ("olm.operatorGroup", "a"),
    ("olm.operatorNamespace", "a"),
    ("olm.targetNamespaces", ""),
];

pub(super) const ANNOTATIONS_SIZE: Rule = Rule {
    id: "csv/annotations-size",
    since: "0.1.1",
    summary: "With those that OLM adds, the annotations of the CSV or of its pods exceed 256 KiB",
    reason: "The API server limits the annotations of any object. OLM adds the bundle's properties \
             to the CSV's, and copies them to the pods.",
    help: "shorten the annotations or the properties, which OLM copies into one; `alm-examples` \
           is usually the largest",
    yields_to: &["object/labels"],
    check: Check::Content(annotations_size),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::Padding(CSV_ANNOTATIONS, "notes", 261_700)],
        &[
            Edit::Padding(CSV_ANNOTATIONS, "notes", 200_000),
            DEPLOYMENT.set("/spec/template/metadata/annotations", "{}"),
            Edit::Padding(DEPLOYMENT, "/spec/template/metadata/annotations/a", 61_700),
        ],
    ],
    passes: &[&[Edit::Padding(CSV_ANNOTATIONS, "notes", 261_000)]],
    ..PLAN_FAILS
};

fn annotations_size(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let mut of_csv = value_lengths(csv.annotations());
    of_csv.insert(PROPERTIES_KEY, bundle.installed_properties(csv).len());
    for (key, value) in GROUP_ANNOTATIONS {
        of_csv.insert(key, value.len());
    }
    let copied = bytes_of(&of_csv);
    if let Some(message) = excess(copied) {
        cx.report(csv.annotations(), message);
        return;
    }

    // OLM copies all of them to the pods.
    for deployment in csv.deployments() {
        let annotations = deployment.fields("spec.template.metadata.annotations");
        let mut of_pod = value_lengths(annotations);
        of_pod.retain(|key, _| !of_csv.contains_key(key));
        if let Some(message) = excess(copied + bytes_of(&of_pod)) {
            cx.report(annotations, message)
                .ends_in(Fate::InstallComponentFailed);
        }
    }
}

fn value_lengths(annotations: Node<'_>) -> BTreeMap<&str, usize> {
    annotations
        .entries()
        .map(|(key, value)| (key, value.text().len()))
        .collect()
}

fn bytes_of(lengths: &BTreeMap<&str, usize>) -> usize {
    lengths.iter().map(|(key, length)| key.len() + length).sum()
}

fn excess(bytes: usize) -> Option<String> {
    if bytes <= MOST_ANNOTATION_BYTES {
        return None;
    }
    Some(format!(
        "with those that OLM adds, the annotations hold {bytes} bytes, but the maximum is \
         {MOST_ANNOTATION_BYTES}"
    ))
}

const LONG_PROPERTY: Edit = Edit::Padding(PROPERTIES, "/properties/0/value", 240_000);
const ONE_PROPERTY: Edit = PROPERTIES.write("properties:\n- {type: acme.notes, value: ''}\n");

pub(super) const PLAN_SIZE: Rule = Rule {
    id: "csv/plan-size",
    since: "0.1.1",
    summary: "The install plan would exceed the 1.5 MiB that a cluster stores of one object",
    reason: "OLM repeats all of the bundle's properties, one for each version of each CRD, in the \
             step for each object. The plan cannot be stored.",
    fate: Some(Fate::NoPlan),
    help: "ship fewer objects or CRD versions, or shorter properties",
    yields_to: &["csv/annotations-size"],
    check: Check::Content(plan_size),
    for_v1: ForV1::Silent,
    fails: &[&[
        ONE_PROPERTY,
        LONG_PROPERTY,
        EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: widgets}\n"),
    ]],
    passes: &[&[ONE_PROPERTY, LONG_PROPERTY]],
    ..Rule::OWN_ERROR
};

fn plan_size(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // The JSON is quoted twice on its way, so each of these characters gains three backslashes.
    let properties = bundle.installed_properties(csv);
    let step_bytes = properties.len() + 3 * properties.matches(['"', '\\']).count();

    let steps = count_steps(bundle, csv);
    let bytes = steps * step_bytes;
    if bytes > MOST_OBJECT_BYTES {
        let message = format!(
            "the install plan would have {steps} steps and over {bytes} bytes, where a cluster \
             stores {MOST_OBJECT_BYTES}"
        );
        cx.report(csv.name(), message);
    }
}

/// One for each manifest and service account, and a role and a binding for each permission.
fn count_steps(bundle: &Bundle, csv: Csv<'_>) -> usize {
    let mut accounts: Vec<_> = csv
        .permission_entries()
        .map(|entry| entry.account().text())
        .filter(|account| account != "default")
        .collect();
    accounts.sort();
    accounts.dedup();

    bundle.manifests().count() + accounts.len() + 2 * csv.permission_entries().count()
}

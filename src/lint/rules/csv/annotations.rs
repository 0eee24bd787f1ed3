//! The CSV's annotations, as far as OLM reads them.

use std::collections::HashSet;

use serde_json::json;

use crate::kube::decode;
use crate::kube::encode::untyped;
use crate::lint::rules::shared::bases::{ERROR_UNLESS_CHART, WARNING_UNLESS_CHART};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::CSV_KIND;
use crate::olm::bundle::json_fault;
use crate::yaml::write::to_yaml;

pub(super) const ANNOTATIONS_MISSING: Rule = Rule {
    id: "csv/annotations-missing",
    summary: "The CSV has no annotations",
    reason: "Consoles and OperatorHub take its examples, categories and capability level from \
             them.",
    help: "add `metadata.annotations`, with `alm-examples` at least",
    check: Check::Csv(annotations_missing),
    fails: &[&[CSV.remove("/metadata/annotations")]],
    passes: &[&[CSV.set("/metadata/annotations", "{capabilities: Basic Install}")]],
    ..WARNING_UNLESS_CHART
};

fn annotations_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    if csv.annotations().entries().len() == 0 {
        cx.report(csv.annotations(), "the CSV has no annotations");
    }
}

pub(super) const ANNOTATION_CASE: Rule = Rule {
    id: "csv/annotation-case",
    summary: "One of OLM's annotations is spelt in the wrong case",
    reason: "OLM ignores it. operator-sdk refuses the bundle.",
    help: "spell the key exactly as OLM does",
    fix: Some("Safe: the key is spelt as OLM spells it."),
    check: Check::File(annotation_case),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skiprange", "'<1.2.0'")],
        &[EXTRA.write("kind: OperatorGroup\nmetadata: {annotations: {olm.providedapis: ''}}")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")]],
    ..ERROR_UNLESS_CHART
};

const CASE_SENSITIVE_KEYS: [&str; 5] = [
    "olm.operatorGroup",
    "olm.operatorNamespace",
    "olm.targetNamespaces",
    "olm.providedAPIs",
    "olm.skipRange",
];

fn annotation_case(manifest: &Manifest, cx: &mut Context<'_>) {
    let Some(annotations) = olm_annotations(manifest, cx) else {
        return;
    };

    for (key, value) in annotations.entries() {
        for right in CASE_SENSITIVE_KEYS {
            if key != right && key.eq_ignore_ascii_case(right) {
                let key = quote(key);
                let message = format!("OLM ignores the annotation {key}, because of its case");
                cx.report(value.key(), message)
                    .help(format!("write `{right}`"))
                    .fix(Safety::Safe, Fix::renaming(value, right));
            }
        }
    }
}

/// An object's annotations, if OLM reads them.
fn olm_annotations<'a>(manifest: &'a Manifest, cx: &Context<'_>) -> Option<Node<'a>> {
    let is_read = match manifest.kind() {
        CSV_KIND => true,
        // operator-sdk's command looks only at the CSV's.
        "OperatorGroup" => !cx.as_operator_sdk(),
        _ => false,
    };
    is_read.then(|| manifest.metadata().get("annotations"))
}

pub(super) const PROPERTIES_ANNOTATION: Rule = Rule {
    id: "csv/properties-annotation",
    summary: "The CSV declares properties in an annotation",
    reason: "It works, but `metadata/properties.yaml` is their proper place.",
    help: "move the list to `metadata/properties.yaml`, under `properties:`",
    fix: Some("Safe: the properties are moved to that file."),
    check: Check::Bundle(properties_annotation),
    fails: &[&[CSV_ANNOTATIONS.set(
        "olm.properties",
        r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.20"}]'"#,
    )]],
    passes: &[&[Edit::Write(
        "metadata/properties.yaml",
        "properties:\n- {type: olm.maxOpenShiftVersion, value: '4.20'}\n",
    )]],
    ..WARNING_UNLESS_CHART
};

fn properties_annotation(bundle: &Bundle, cx: &mut Context<'_>) {
    for manifest in bundle.manifests() {
        if let Some(annotations) = olm_annotations(manifest, cx)
            && let properties = annotations.get("olm.properties")
            && properties.is_present()
        {
            let message = "properties are declared in the annotation `olm.properties`";
            cx.report(properties.key(), message)
                .fix(Safety::Safe, moving_properties(bundle, properties));
        }
    }
}

fn moving_properties(bundle: &Bundle, annotation: Node<'_>) -> Option<Fix> {
    const FILE: &str = "metadata/properties.yaml";

    let of_bundle = bundle.properties_annotation()?;
    let list = bundle.annotated_properties()?.root();
    let is_json = json_fault(annotation.str(), list.document()).is_none();
    if bundle.is_flat() || of_bundle.location() != annotation.location() || !is_json {
        return None;
    }
    if !list.is_list() || !decode::fits(list, "[TypedValue]") || has_number_that_changes(list) {
        return None;
    }

    let description = format!("move the properties to `{FILE}`");
    let fix = Fix::editing(description, annotation.document(), |editor| {
        editor.remove(annotation)
    })?;

    match bundle.metadata().properties() {
        _ if list.is_empty() => Some(fix),
        Some(declared) => {
            let known: HashSet<String> = declared.items().map(Node::fingerprint).collect();
            let mut new: Vec<Node<'_>> = list.items().collect();
            new.retain(|property| !known.contains(&property.fingerprint()));

            let document = declared.document();
            fix.and_editing(document, |editor| {
                editor.append(document.root(), "properties", &new)
            })
        }
        None if bundle.files().get(FILE).is_some() => None,
        None => {
            let text = to_yaml(&json!({"properties": untyped(list)})).ok()?;
            Some(fix.and_creating(FILE, text))
        }
    }
}

/// The annotation is JSON, in which `4.10` stays as it is written. From YAML, it would come as `4.1`.
fn has_number_that_changes(node: Node<'_>) -> bool {
    let changes = node.as_f64().is_some() && node.as_written() != Some(&node.text());
    changes || node.children().any(has_number_that_changes)
}

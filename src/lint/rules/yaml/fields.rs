//! Fields that their Go type lacks, or has in another case.

use std::collections::HashSet;

use super::edges::{EDGE_IS_LOST, UpgradeEdge};
use crate::base::wording::{has_stray_space, pasting_advice};
use crate::kube::decode::{self, Discrepancy};
use crate::lint::rules::shared::decoding::subject;
use crate::lint::rules::shared::metadata::MetadataList;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::Annotations;
use crate::olm::bundle::{Api, CSV_KIND};
use crate::yaml::NodeId;

pub(super) const UNKNOWN_FIELD: Rule = Rule {
    id: "yaml/unknown-field",
    summary: "A field is not part of its object's type",
    reason: "OLM decodes the object and drops the field without a word. It is usually misspelt, \
             or indented wrongly.",
    help: "check its spelling and its indentation, or remove it",
    fix: Some(
        "Unsafe: an upgrade edge is moved to where OLM reads it, a misspelt field is renamed, \
         and any other field is removed.",
    ),
    check: Check::Bundle(unknown_field),
    fails: &[
        &[CSV.set("/spec/relatedImage", "[]")],
        &[CONTAINER.set("serviceAccountName", "widget-operator")],
        &[SCHEMA.set("requried", "[teeth]")],
        &[SERVICE.set("/spec/port", "8443")],
        &[CSV.set("/spec/skipRange", "'<1.2.0'")],
        &[CSV.set("/metadata/replaces", "widget-operator.v1.0.0")],
        &[CSV.set("/spec/skip", "[widget-operator.v1.0.0]")],
        &[OWNED.set("group", "gears.example")],
    ],
    passes: &[
        &[CSV.set("/spec/relatedImages", "[]")],
        &[OWNED.set("group", "acme.example")],
    ],
    ..Rule::OWN_WARNING
};

fn unknown_field(bundle: &Bundle, cx: &mut Context<'_>) {
    for manifest in bundle.manifests() {
        // An object that only shares its kind with a built-in one has fields of its own.
        if manifest.is_namesake() {
            continue;
        }
        if manifest.kind() == CSV_KIND {
            report_unknown_in_csv(Csv::new(manifest), cx);
            continue;
        }
        for (value, difference) in manifest.differences() {
            report_if_unknown(value, difference, cx);
        }
    }

    let sections = metadata_sections(bundle);
    for section in &sections {
        let root = section.node.document().root();
        for (value, difference) in decode::differences(root, section.file_type) {
            // One file may hold several sections, and the type for each knows no other.
            let is_section = sections
                .iter()
                .any(|other| other.node.location() == value.location());
            if !is_section {
                report_if_unknown(value, difference, cx);
            }
        }
    }
}

/// The annotations, the dependencies or the properties that the tools read from `metadata/`.
struct MetadataSection<'a> {
    node: Node<'a>,
    /// The Go type that its whole file is decoded into.
    file_type: &'static str,
}

fn metadata_sections(bundle: &Bundle) -> Vec<MetadataSection<'_>> {
    let mut sections = Vec::new();
    if let Some(node) = bundle.metadata().annotations().map(Annotations::node) {
        let file_type = "AnnotationsFile";
        sections.push(MetadataSection { node, file_type });
    }
    for list in MetadataList::ALL {
        if let Some(node) = list.read_from(bundle) {
            let file_type = list.file_type();
            sections.push(MetadataSection { node, file_type });
        }
    }
    sections
}

/// Tells the fields that cost an upgrade, and those that cost nothing, from the rest.
fn report_unknown_in_csv(csv: Csv<'_>, cx: &mut Context<'_>) {
    let harmless = repeated_groups(csv);
    for (value, difference) in csv.manifest.differences() {
        if matches!(difference, Discrepancy::Unknown { .. }) && !harmless.contains(&value.id()) {
            report_unknown_key(csv, value, difference, cx);
        }
    }
}

fn report_unknown_key(
    csv: Csv<'_>,
    value: Node<'_>,
    difference: Discrepancy,
    cx: &mut Context<'_>,
) {
    let key = value.key();
    match UpgradeEdge::meant_by(key.str(), value) {
        Some(edge) if !edge.is_declared_as(value, csv) && !has_stray_space(key.str()) => {
            let message = format!("OLM does not read {}, so {EDGE_IS_LOST}", subject(value));
            cx.report(key, message)
                .help(edge.help())
                .fix(Safety::Unsafe, edge.moving(value, csv));
        }
        _ => report_if_unknown(value, difference, cx),
    }
}

/// The `group` of each CRD's entry whose `name` says the same.
fn repeated_groups(csv: Csv<'_>) -> HashSet<NodeId> {
    let mut groups = HashSet::new();
    for entry in csv.owned_crds().chain(csv.required_crds()) {
        let group = entry.get("group");
        if group.is_present() && Api::of_described_crd(entry).group == group.str() {
            groups.insert(group.id());
        }
    }
    groups
}

fn report_if_unknown(value: Node<'_>, difference: Discrepancy, cx: &mut Context<'_>) {
    let Discrepancy::Unknown { closest } = difference else {
        return;
    };

    // An empty value loses nothing, unless its key is a misspelling.
    if !value.is_set() && closest.is_none() {
        return;
    }

    // Such a key is a matter for `yaml/stray-space`.
    let key = value.key();
    if has_stray_space(key.str()) {
        return;
    }

    let message = format!("{} is not a known field, so it is dropped", subject(value));
    let finding = cx.report(key, message);
    if let Some(advice) = pasting_advice(key.str()) {
        finding.help(advice);
    } else if let Some(meant) = closest {
        let fix = Fix::renaming(value, meant).or_else(|| Fix::removing(value));
        finding
            .help(format!("did you mean `{meant}`?"))
            .fix(Safety::Unsafe, fix);
    } else {
        finding.fix(Safety::Unsafe, Fix::removing(value));
    }
}

pub(super) const FIELD_CASE: Rule = Rule {
    id: "yaml/field-case",
    summary: "A field's name is spelt in the wrong case",
    reason: "OLM reads it all the same, but kubectl and `opm alpha bundle validate` take the \
             field for absent.",
    help: "spell it as the type does",
    fix: Some("Safe: the field is renamed. Unsafe where it has been dropped, as it is by OLM v1."),
    check: Check::File(field_case),
    fails: &[&[CSV.set("/spec/Keywords", "[widgets]")]],
    passes: &[&[CSV.set("/spec/keywords", "[widgets]")]],
    ..Rule::OWN_WARNING
};

fn field_case(manifest: &Manifest, cx: &mut Context<'_>) {
    for (value, difference) in manifest.differences() {
        if let Discrepancy::Miscased { field } = difference {
            let subject = subject(value);
            let mut message = format!("{subject} differs in case from the field `{field}`");
            if cx.is_for_v1() {
                message.push_str(", so with OLM v1 it is dropped");
            }
            let is_read = !cx.is_for_v1() && !manifest.is_sent_as_written();
            cx.report(value.key(), message)
                .help(format!("write `{field}`"))
                .fix(Safety::safe_if(is_read), Fix::renaming(value, field));
        }
    }
}

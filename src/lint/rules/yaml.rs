//! `yaml/*`: text that every tool reads without complaint, and loses.

use super::shared::decoding::subject;
use super::shared::metadata::{MetadataList, all_documents};
use super::shared::prelude::*;
use crate::base::wording::{has_stray_space, pasting_advice, stray_space_in};
use crate::kube::decode::{self, Discrepancy};
use crate::olm::bundle::annotations::{self, Annotations};
use crate::yaml::Document;

pub(super) const RULES: &[Rule] = &[
    DUPLICATE_KEY,
    KEY_RESPELT,
    STRAY_SPACE,
    UNKNOWN_FIELD,
    FIELD_CASE,
    ANNOTATION_MISSPELT,
];

const DUPLICATE_KEY: Rule = Rule {
    id: "yaml/duplicate-key",
    summary: "A mapping has the same key twice",
    reason: "The last one wins whole, and the earlier value is lost.",
    help: "keep one of the two, and merge their values by hand",
    check: Check::Bundle(duplicate_key),
    fails: &[&[EXTRA.write(
        "apiVersion: v1\n\
         kind: ConfigMap\n\
         metadata: {name: a}\n\
         data: {size: small}\n\
         data: {colour: red}\n",
    )]],
    passes: &[&[EXTRA.write(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {size: small, colour: red}\n",
    )]],
    ..Rule::OWN_WARNING
};

fn duplicate_key(bundle: &Bundle, cx: &mut Context<'_>) {
    for (lost, kept) in all_documents(bundle).flat_map(Document::repeated_keys) {
        let key = quote(lost.str());
        let message = format!("the key {key} comes again below, so this value is lost");
        cx.report(lost, message).related(kept, "this one counts");
    }
}

const KEY_RESPELT: Rule = Rule {
    id: "yaml/key-respelt",
    summary: "An unquoted key is read as a boolean or a number, and so changes",
    reason: "Kubernetes reads YAML 1.1, in which a property named `y` or `on` becomes one named \
             `true`.",
    help: "put the key in quotes",
    check: Check::Bundle(key_respelt),
    fails: &[&[SCHEMA.set("properties", "{x: {type: integer}, y: {type: integer}}")]],
    passes: &[&[SCHEMA.set("properties", "{x: {type: integer}, 'y': {type: integer}}")]],
    ..Rule::OWN_WARNING
};

fn key_respelt(bundle: &Bundle, cx: &mut Context<'_>) {
    for key in all_documents(bundle).flat_map(Document::respelt_keys) {
        cx.report(key, format!("this key is read as {}", quote(key.str())));
    }
}

const STRAY_SPACE: Rule = Rule {
    id: "yaml/stray-space",
    summary: "A key or a word has a no-break or zero-width space",
    reason: "It comes with text that is copied from a page. YAML takes it for a letter, so the \
             key is ignored, or the name matches nothing.",
    help: "type the line again",
    check: Check::Bundle(stray_space),
    fails: &[
        &[CSV.set("/spec/replaces", r#""widget-operator.v1.1.0\u00a0""#)],
        &[DEPENDENCIES.write("dependencies:\n\u{a0}\u{a0}- type: olm.label\n")],
    ],
    passes: &[&[CSV.set("/spec/description", r#""It turns 12\u00a0gears.""#)]],
    ..Rule::OWN_WARNING
};

fn stray_space(bundle: &Bundle, cx: &mut Context<'_>) {
    for word in all_documents(bundle).flat_map(Document::stray_spaces) {
        cx.report(word, stray_space_in(word.str()));
    }
}

const UNKNOWN_FIELD: Rule = Rule {
    id: "yaml/unknown-field",
    summary: "A field is not part of its object's type",
    reason: "OLM decodes the object and drops the field without a word. It is usually misspelt, \
             or indented wrongly.",
    help: "check its spelling and its indentation, or remove it",
    check: Check::Bundle(unknown_field),
    fails: &[
        &[CSV.set("/spec/relatedImage", "[]")],
        &[CONTAINER.set("serviceAccountName", "widget-operator")],
        &[SCHEMA.set("requried", "[teeth]")],
        &[SERVICE.set("/spec/port", "8443")],
    ],
    passes: &[&[CSV.set("/spec/relatedImages", "[]")]],
    ..Rule::OWN_WARNING
};

fn unknown_field(bundle: &Bundle, cx: &mut Context<'_>) {
    for manifest in bundle.manifests() {
        // An object that only shares its kind with a built-in one has fields of its own.
        if manifest.is_namesake() {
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
        finding.help(format!("did you mean `{meant}`?"));
    }
}

const FIELD_CASE: Rule = Rule {
    id: "yaml/field-case",
    summary: "A field's name is spelt in the wrong case",
    reason: "OLM reads it all the same, but kubectl and `opm alpha bundle validate` take the \
             field for absent.",
    help: "spell it as the type does",
    check: Check::File(field_case),
    fails: &[&[CSV.set("/spec/Keywords", "[widgets]")]],
    passes: &[&[CSV.set("/spec/keywords", "[widgets]")]],
    ..Rule::OWN_WARNING
};

fn field_case(manifest: &Manifest, cx: &mut Context<'_>) {
    for (value, difference) in manifest.differences() {
        if let Discrepancy::Miscased { field } = difference {
            let subject = subject(value);
            let message = format!("{subject} differs in case from the field `{field}`");
            cx.report(value.key(), message)
                .help(format!("write `{field}`"));
        }
    }
}

const ANNOTATION_MISSPELT: Rule = Rule {
    id: "yaml/annotation-misspelt",
    summary: "An annotation's key is nearly one that OLM or its catalogs read",
    reason: "Any key is allowed, so the misspelt one is kept and has no effect.",
    help: "correct the key",
    yields_to: &["format/annotation-missing"],
    check: Check::Bundle(annotation_misspelt),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skipRanges", "'<1.2.0'")],
        &[ANNOTATIONS.set("com.redhat.openshift.version", "v4.14")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")]],
    ..Rule::OWN_WARNING
};

/// The annotations of a CSV that OLM or its catalogs read.
const CSV_KEYS: &[&str] = &[
    "alm-examples",
    "olm.examples",
    "olm.skipRange",
    "olm.properties",
    "olm.substitutesFor",
    "containerImage",
    "capabilities",
    "categories",
];

/// The same, in `metadata/annotations.yaml`.
const BUNDLE_KEYS: &[&str] = &[
    annotations::MEDIA_TYPE,
    annotations::MANIFESTS,
    annotations::METADATA,
    annotations::PACKAGE,
    annotations::CHANNELS,
    annotations::DEFAULT_CHANNEL,
    annotations::SCORECARD,
    annotations::OPENSHIFT_VERSIONS,
];

fn annotation_misspelt(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(csv) = bundle.csv() {
        report_near_misses(csv.annotations(), CSV_KEYS, cx);
    }
    if let Some(found) = bundle.annotations() {
        report_near_misses(found.node(), BUNDLE_KEYS, cx);
    }
}

/// Reports each key that is nearly a known one, if the mapping lacks that one.
fn report_near_misses(mapping: Node<'_>, known: &[&str], cx: &mut Context<'_>) {
    for (key, value) in mapping.entries() {
        if !known.contains(&key)
            && let Some(meant) = closest(key, known.iter().copied())
            && !mapping.get(meant).is_present()
        {
            let message = format!("nothing reads the annotation {}", quote(key));
            let finding = cx
                .report(value.key(), message)
                .help(format!("did you mean `{meant}`?"));
            if key.eq_ignore_ascii_case("olm.skipRange") {
                finding.yields_to(&["csv/annotation-case"]);
            }
        }
    }
}

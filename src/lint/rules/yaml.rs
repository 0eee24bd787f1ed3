//! `yaml/*`: text that every tool reads without complaint, and loses.

use std::collections::HashSet;

use super::shared::decoding::subject;
use super::shared::metadata::{MetadataList, all_documents};
use super::shared::prelude::*;
use crate::base::go::range::Range;
use crate::base::wording::{has_stray_space, pasting_advice, stray_space_in};
use crate::kube::decode::{self, Discrepancy};
use crate::olm::bundle::annotations::{self, Annotations};
use crate::olm::bundle::{Api, CSV_KIND};
use crate::yaml::Document;
use crate::yaml::NodeId;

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
            cx.report(key, message).help(edge.help());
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

const EDGE_IS_LOST: &str = "this upgrade edge is lost, and users of those versions stay on them";

/// The ways in which a CSV names the versions that upgrade to it.
#[derive(Clone, Copy)]
enum UpgradeEdge {
    Replaces,
    Skips,
    SkipRange,
}

impl UpgradeEdge {
    /// The edge that a key which nothing reads was meant to declare.
    fn meant_by(key: &str, value: Node<'_>) -> Option<Self> {
        let key = key.to_lowercase();
        let word = key.rsplit(['.', '/']).next()?;
        let text = value.str().trim();
        let has_value = !value.is_empty() || !text.is_empty();
        if !has_value || matches!(text, "true" | "false") {
            return None;
        }

        let is_range = Range::parse(text).is_ok();
        let is_comparison = text.starts_with(['<', '>']);
        let is_about_skipping = word.starts_with("skip") || key.starts_with("olm.skip");
        match closest(word, ["replaces", "skips", "skiprange"]) {
            Some("replaces") if !is_comparison => Some(Self::Replaces),
            Some("skips") if !is_range => Some(Self::Skips),
            Some(_) => Some(Self::SkipRange),
            None if is_about_skipping && is_range => Some(Self::SkipRange),
            None => None,
        }
    }

    /// Whether the CSV has this value where OLM reads it too.
    fn is_declared_as(self, value: Node<'_>, csv: Csv<'_>) -> bool {
        let declared = match self {
            Self::Replaces => csv.spec("replaces"),
            Self::Skips => csv.spec("skips"),
            Self::SkipRange => csv.annotations().get("olm.skipRange"),
        };
        declared.same_value(value)
    }

    fn help(self) -> &'static str {
        match self {
            Self::Replaces => "move it to the CSV's `spec.replaces`",
            Self::Skips => "move it to the CSV's `spec.skips`, a list of names",
            Self::SkipRange => "move it to the CSV's `metadata.annotations`, as `olm.skipRange`",
        }
    }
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
            let mut message = format!("{subject} differs in case from the field `{field}`");
            if cx.is_for_v1() {
                message.push_str(", so with OLM v1 it is dropped");
            }
            cx.report(value.key(), message)
                .help(format!("write `{field}`"));
        }
    }
}

const ANNOTATION_MISSPELT: Rule = Rule {
    id: "yaml/annotation-misspelt",
    summary: "An annotation's key is nearly one that OLM or its catalogs read, or holds an upgrade \
              edge where nothing reads it",
    reason: "Any key is allowed, so the misspelt one is kept and has no effect.",
    help: "correct the key",
    yields_to: &["format/annotation-missing"],
    check: Check::Bundle(annotation_misspelt),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skipRanges", "'<1.2.0'")],
        &[ANNOTATIONS.set("com.redhat.openshift.version", "v4.14")],
        &[CSV_ANNOTATIONS.set("olm.skipVersions", "'>=1.0.0 <1.2.0'")],
        &[CSV_ANNOTATIONS.set("olm.skips", "widget-operator.v1.0.0")],
        &[ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")],
    ],
    passes: &[
        &[CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")],
        &[CSV_ANNOTATIONS.set("replaces", "widget-operator.v1.1.0")],
        &[CSV_ANNOTATIONS.set("acme.example~1skip", "'true'")],
        &[CSV_ANNOTATIONS.set("acme.example~1skip", "nightly-tests")],
    ],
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
    let csv = bundle.csv();
    if let Some(csv) = csv {
        report_unread_keys(csv.annotations(), CSV_KEYS, Some(csv), cx);
    }
    if let Some(found) = bundle.annotations() {
        report_unread_keys(found.node(), BUNDLE_KEYS, csv, cx);
    }
}

/// Reports each key that is nearly a known one which the mapping lacks, or that holds an edge
/// which the CSV lacks.
fn report_unread_keys(
    mapping: Node<'_>,
    known: &[&str],
    csv: Option<Csv<'_>>,
    cx: &mut Context<'_>,
) {
    for (key, value) in mapping.entries() {
        if known.contains(&key) {
            continue;
        }

        let unread = format!("nothing reads the annotation {}", quote(key));
        if let Some(meant) = closest(key, known.iter().copied())
            && !mapping.get(meant).is_present()
        {
            let finding = cx
                .report(value.key(), unread)
                .help(format!("did you mean `{meant}`?"));
            if key.eq_ignore_ascii_case("olm.skipRange") {
                finding.yields_to(&["csv/annotation-case"]);
            }
        } else if let Some(edge) = UpgradeEdge::meant_by(key, value)
            && names_versions(value)
            && csv.is_some_and(|csv| !edge.is_declared_as(value, csv))
        {
            cx.report(value.key(), format!("{unread} here, so {EDGE_IS_LOST}"))
                .help(edge.help())
                .yields_to(&["csv/annotation-case"]);
        }
    }
}

/// Anyone may have an annotation about skipping, but theirs has no version in it.
fn names_versions(value: Node<'_>) -> bool {
    let text = value.str();
    text.contains('.') && text.contains(|character: char| character.is_ascii_digit())
}

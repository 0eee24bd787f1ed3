//! Annotations that were meant to be read, and are not.

use super::edges::{EDGE_IS_LOST, UpgradeEdge};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations;

pub(super) const ANNOTATION_MISSPELT: Rule = Rule {
    id: "yaml/annotation-misspelt",
    summary: "An annotation's key is nearly one that OLM or its catalogs read, or holds an upgrade \
              edge where nothing reads it",
    reason: "Any key is allowed, so the misspelt one is kept and has no effect.",
    help: "correct the key",
    fix: Some("Unsafe: the key is renamed, or the upgrade edge is moved to where OLM reads it."),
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
                .help(format!("did you mean `{meant}`?"))
                .fix(Safety::Unsafe, Fix::renaming(value, meant));
            if key.eq_ignore_ascii_case("olm.skipRange") {
                finding.yields_to(&["csv/annotation-case"]);
            }
        } else if let Some(edge) = UpgradeEdge::meant_by(key, value)
            && names_versions(value)
            && let Some(csv) = csv
            && !edge.is_declared_as(value, csv)
        {
            cx.report(value.key(), format!("{unread} here, so {EDGE_IS_LOST}"))
                .help(edge.help())
                .fix(Safety::Unsafe, edge.moving(value, csv))
                .yields_to(&["csv/annotation-case"]);
        }
    }
}

/// Anyone may have an annotation about skipping, but theirs has no version in it.
fn names_versions(value: Node<'_>) -> bool {
    let text = value.str();
    text.contains('.') && text.contains(|character: char| character.is_ascii_digit())
}

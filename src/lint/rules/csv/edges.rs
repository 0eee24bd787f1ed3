//! The edges of the upgrade graph that one CSV declares.

use crate::base::go::range::Range;
use crate::base::go::version;
use crate::lint::rules::dependencies::{RANGE_HELP, check_range, check_range_reading};
use crate::lint::rules::shared::prelude::*;

pub(crate) const RULES: &[Rule] = &[
    REPLACES_VERSION,
    SKIPS_INVALID,
    SKIP_RANGE_INVALID,
    SELF_EDGE,
];

const REPLACES_VERSION: Rule = Rule {
    id: "csv/replaces-version",
    summary: "`spec.replaces` is a version, and not a CSV's name",
    reason: "It matches no installed version, so users of the one that was meant are not upgraded.",
    help: "give the full name, such as `widget-operator.v1.1.0`",
    check: Check::Csv(|csv, cx| cx.report_all(version_for_name(csv.spec("replaces")))),
    fails: &[&[CSV.set("/spec/replaces", "1.1.0")]],
    passes: &[&[CSV.set("/spec/replaces", "widget-operator.v1.1.0")]],
    ..Rule::OWN_WARNING
};

fn version_for_name(edge: Node<'_>) -> Option<(Node<'_>, String)> {
    version::lenient(&edge.text()).map(|_| {
        (
            edge,
            format!(
                "{} is a version, where a CSV's name belongs",
                quote(&edge.text())
            ),
        )
    })
}

const SKIPS_INVALID: Rule = Rule {
    id: "csv/skips-invalid",
    summary: "An entry of `spec.skips` cannot be the name of a CSV, or is repeated",
    reason: "It matches no installed version, so users of the one that was meant are not upgraded.",
    help: "list full CSV names, such as `widget-operator.v1.1.0`; for a range, use the annotation `olm.skipRange`",
    check: Check::Csv(skips_invalid),
    fails: &[
        &[CSV.set("/spec/skips", "['>=1.0.0']")],
        &[CSV.set("/spec/skips", "[1.0.0]")],
        &[CSV.set(
            "/spec/skips",
            "[widget-operator.v1.0.0, widget-operator.v1.0.0]",
        )],
    ],
    passes: &[&[CSV.set("/spec/skips", "[widget-operator.v1.0.0]")]],
    ..Rule::OWN_WARNING
};

fn skips_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    for skipped in csv.spec("skips").items() {
        match version_for_name(skipped) {
            None => check_name(cx, skipped, "the skipped CSV's name", Form::Subdomain),
            fault => cx.report_all(fault),
        }
    }
    for (skipped, _) in repeats(csv.spec("skips").items(), Node::text) {
        cx.report(
            skipped,
            format!("{} is skipped twice", quote(&skipped.text())),
        )
        .help("remove one of the entries");
    }
}

const SKIP_RANGE_INVALID: Rule = Rule {
    id: "csv/skip-range-invalid",
    summary: "`olm.skipRange` is not a range that OLM reads as it looks",
    reason: "The bundle installs, but the versions that it should replace are not upgraded, and `opm validate` refuses a catalog with a malformed range.",
    help: RANGE_HELP,
    check: Check::Csv(|csv, cx| {
        check_range(csv.annotations().get("olm.skipRange"), cx);
        check_range_reading(csv.annotations().get("olm.skipRange"), cx);
    }),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0 <1.2'")],
        &[CSV_ANNOTATIONS.set("olm.skipRange", "1.0.0 - 1.1.0")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0 <1.2.0'")]],
    ..Rule::OWN_WARNING
};

const SELF_EDGE: Rule = Rule {
    id: "csv/replaces-itself",
    summary: "A CSV replaces or skips itself, or has its own version in `olm.skipRange`",
    reason: "The upgrade graph gets a cycle, or an edge down from newer versions. The edge was likely not bumped with the version.",
    help: "name earlier versions only",
    check: Check::Csv(self_edge),
    fails: &[
        &[CSV.set("/spec/replaces", "widget-operator.v1.2.0")],
        &[CSV.set("/spec/skips", "[widget-operator.v1.2.0]")],
        &[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0'")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0 <1.2.0'")]],
    ..Rule::OWN_WARNING
};

fn self_edge(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    for edge in csv
        .spec("skips")
        .items()
        .chain([csv.spec("replaces")])
        .filter(|edge| !name.is_empty() && edge.text() == name)
    {
        cx.report(edge, "this is the CSV's own name");
    }
    let range = csv.annotations().get("olm.skipRange");
    if let Some(version) = csv
        .version()
        .filter(|version| Range::parse(&range.text()).is_ok_and(|range| range.contains(version)))
    {
        cx.report(
            range,
            format!("the range includes the CSV's own version, {version}"),
        )
        .help(format!("end it with `<{version}`"));
    }
}

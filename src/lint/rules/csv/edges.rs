//! The edges of the upgrade graph that one CSV declares: what it replaces and what it skips.

use crate::base::go::range::Range;
use crate::base::go::version;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::ranges::{RANGE_HELP, check_range, check_range_reading};

pub(super) const REPLACES_VERSION: Rule = Rule {
    id: "csv/replaces-version",
    summary: "`spec.replaces` is a version, and not a CSV's name",
    reason: "It matches no installed version, so users of the one that was meant are not upgraded.",
    help: "give the full name, such as `widget-operator.v1.1.0`",
    check: Check::Csv(replaces_version),
    fails: &[&[CSV.set("/spec/replaces", "1.1.0")]],
    passes: &[&[CSV.set("/spec/replaces", "widget-operator.v1.1.0")]],
    ..Rule::OWN_WARNING
};

fn replaces_version(csv: Csv<'_>, cx: &mut Context<'_>) {
    let replaces = csv.spec("replaces");
    if is_version(replaces) {
        report_version_for_name(replaces, cx);
    }
}

fn is_version(edge: Node<'_>) -> bool {
    version::lenient(&edge.text()).is_some()
}

fn report_version_for_name(edge: Node<'_>, cx: &mut Context<'_>) {
    let version = quote(&edge.text());
    let message = format!("{version} is a version, where a CSV's name belongs");
    cx.report(edge, message);
}

pub(super) const SKIPS_INVALID: Rule = Rule {
    id: "csv/skips-invalid",
    summary: "An entry of `spec.skips` cannot be the name of a CSV, or is repeated",
    reason: "It matches no installed version, so users of the one that was meant are not upgraded.",
    help: "list full CSV names, such as `widget-operator.v1.1.0`; for a range, use the \
           annotation `olm.skipRange`",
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
    let skips = csv.spec("skips");
    for skipped in skips.items() {
        if is_version(skipped) {
            report_version_for_name(skipped, cx);
        } else {
            check_name(cx, skipped, "the skipped CSV's name", Form::Subdomain);
        }
    }

    for Duplicate { again, .. } in duplicates(skips.items(), Node::text) {
        let message = format!("{} is skipped twice", quote(&again.text()));
        cx.report(again, message).help("remove one of the entries");
    }
}

pub(super) const SKIP_RANGE_INVALID: Rule = Rule {
    id: "csv/skip-range-invalid",
    summary: "`olm.skipRange` is not a range that OLM reads as it looks",
    reason: "The bundle installs, but the versions that it should replace are not upgraded, and \
             `opm validate` refuses a catalog with a malformed range.",
    help: RANGE_HELP,
    check: Check::Csv(skip_range_invalid),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0 <1.2'")],
        &[CSV_ANNOTATIONS.set("olm.skipRange", "1.0.0 - 1.1.0")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0 <1.2.0'")]],
    ..Rule::OWN_WARNING
};

fn skip_range_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    let range = csv.annotations().get("olm.skipRange");
    check_range(range, cx);
    check_range_reading(range, cx);
}

pub(super) const REPLACES_ITSELF: Rule = Rule {
    id: "csv/replaces-itself",
    summary: "A CSV replaces or skips itself, or has its own version in `olm.skipRange`",
    reason: "The upgrade graph gets a cycle, or an edge down from newer versions. The edge was \
             likely not bumped with the version.",
    help: "name earlier versions only",
    fix: Some("Safe: the CSV's own name is removed from `replaces` and `skips`."),
    check: Check::Csv(replaces_itself),
    fails: &[
        &[CSV.set("/spec/replaces", "widget-operator.v1.2.0")],
        &[CSV.set("/spec/skips", "[widget-operator.v1.2.0]")],
        &[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0'")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'>=1.0.0 <1.2.0'")]],
    ..Rule::OWN_WARNING
};

fn replaces_itself(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    for edge in csv.spec("skips").items().chain([csv.spec("replaces")]) {
        if !name.is_empty() && edge.text() == name {
            cx.report(edge, "this is the CSV's own name")
                .fix(Safety::Safe, Fix::removing(edge));
        }
    }

    let skip_range = csv.annotations().get("olm.skipRange");
    if let Some(version) = csv.version()
        && let Ok(range) = Range::parse(&skip_range.text())
        && range.contains(&version)
    {
        let message = format!("the range includes the CSV's own version, {version}");
        cx.report(skip_range, message)
            .help(format!("end it with `<{version}`"));
    }
}

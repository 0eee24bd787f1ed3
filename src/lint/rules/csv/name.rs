//! The CSV's name, and the name of the CSV that it replaces.

use crate::lint::rules::shared::bases::ERROR_UNLESS_CHART;
use crate::lint::rules::shared::csv_names::version_ending;
use crate::lint::rules::shared::prelude::*;

pub(super) const NAME_INVALID: Rule = Rule {
    id: "csv/name-invalid",
    summary: "The CSV's name is malformed, or longer than 63 characters",
    reason: "The name is both an object's name and the value of the label `olm.owner`, so the \
             install plan would fail.",
    help: "name it `<package>.v<version>`, in lower case, with `-` for any `+`",
    check: Check::Csv(|csv, cx| check_csv_name(csv.name(), "the CSV's name", cx)),
    fails: &[
        &[CSV.set("/metadata/name", "widget-operator.v1.2.0+build")],
        &[CSV.set(
            "/metadata/name",
            "a-widget-operator-whose-name-goes-on-for-rather-too-long-x.v1.2.0",
        )],
        &[CSV.remove("/metadata/name")],
    ],
    passes: &[&[CSV.set("/metadata/name", "widget-operator.v1.2.0-build")]],
    ..ERROR_UNLESS_CHART
};

pub(super) const REPLACES_INVALID: Rule = Rule {
    id: "csv/replaces-invalid",
    summary: "`spec.replaces` cannot be the name of a CSV",
    reason: "No installed version could match it. operator-sdk refuses the bundle.",
    help: "give the `metadata.name` of the previous version's CSV",
    check: Check::Csv(replaces_invalid),
    fails: &[&[CSV.set("/spec/replaces", "Widget-Operator.v1.1.0")]],
    passes: &[
        &[CSV.set("/spec/replaces", "widget-operator.v1.1.0")],
        &[CSV.set("/spec/replaces", "''")],
    ],
    ..ERROR_UNLESS_CHART
};

fn replaces_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    let replaces = csv.spec("replaces");
    if !replaces.text().is_empty() {
        check_csv_name(replaces, "the replaced CSV's name", cx);
    }
}

/// A CSV's name must be both an object's name and a label's value. This reports the first fault.
fn check_csv_name(node: Node<'_>, role: &str, cx: &mut Context<'_>) {
    if Form::Subdomain.accepts(&node.text()) {
        check_name(cx, node, role, Form::LabelValue);
    } else {
        check_name(cx, node, role, Form::Subdomain);
    }
}

pub(super) const NAME_VERSION_MISMATCH: Rule = Rule {
    id: "csv/name-version-mismatch",
    summary: "The CSV's name has another version in it than `spec.version`",
    reason: "Upgrade edges go by the name and version ranges by `spec.version`. One of the two \
             was likely not bumped.",
    help: "name the CSV `<package>.v<version>`",
    check: Check::Csv(name_version_mismatch),
    fails: &[
        &[CSV.set("/spec/version", "1.3.0")],
        &[CSV.remove("/spec/version")],
    ],
    passes: &[
        &[CSV.set("/spec/version", "1.2.0+build.1")],
        &[CSV.set("/metadata/name", "widget-operator")],
    ],
    ..Rule::OWN_WARNING
};

fn name_version_mismatch(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.name().text();
    if version_ending(&name).is_none() {
        return;
    }

    let stated = csv.spec("version");
    if !stated.is_present() {
        let message = "the CSV has no `spec.version`, so it counts as 0.0.0";
        cx.report(stated, message).help("set `spec.version`");
        return;
    }
    let Some(version) = csv.version() else {
        return;
    };

    let numbers = format!("{}.{}.{}", version.major, version.minor, version.patch);
    if !name.contains(&numbers) {
        let name = quote(&name);
        let message = format!("the version is {version}, but the CSV is named {name}");
        cx.report(stated, message).related(csv.name(), "the name");
    }
}

//! The entries of `metadata/dependencies.yaml`.

use super::load::report_mismatches;
use super::prelude::*;
use crate::cel;
use crate::kube::decode;
use crate::syntax::range::Range;

pub(super) const RULES: &[Rule] =
    &[UNPARSABLE, GVK_INCOMPLETE, PACKAGE_INCOMPLETE, RANGE_INVALID, LABEL_MISSING, CEL_MISSING, CEL_INVALID];

/// Each type of dependency, and the Go type of its value.
const TYPES: [(&str, &str); 4] = [
    ("olm.gvk", "GvkValue"),
    ("olm.package", "PackageValue"),
    ("olm.label", "LabelValue"),
    ("olm.constraint", "Constraint"),
];
pub(super) const CONSTRAINT_FORMS: [&str; 6] = ["cel", "package", "gvk", "all", "any", "not"];

fn entries(bundle: &Bundle) -> impl Iterator<Item = Node<'_>> {
    bundle.metadata().dependencies().into_iter().flat_map(Node::items)
}

/// The values of one type that decode.
pub(super) fn values<'a>(bundle: &'a Bundle, wanted: &'a str) -> impl Iterator<Item = Node<'a>> {
    let decodes =
        move |value: &Node<'_>| TYPES.iter().any(|&(name, shape)| name == wanted && decode::fits(*value, shape));
    let of_type = entries(bundle).filter(move |entry| entry.field("type").text() == wanted);
    of_type.map(|entry| entry.field("value")).filter(|value| value.is_present()).filter(decodes)
}

fn require_fields(bundle: &Bundle, kind: &str, fields: &[&str], cx: &mut Context<'_>) {
    for value in values(bundle, kind) {
        let missing: Vec<_> = fields.iter().filter(|field| value.field(field).str().is_empty()).collect();
        if let Some(first) = missing.first() {
            cx.report(
                value.field(first),
                format!("the `{kind}` dependency has no {}", list(missing.iter().map(|field| quote(field)), "or")),
            );
        }
    }
}

const UNPARSABLE: Rule = Rule {
    id: "dependencies/unparsable",
    summary: "A dependency has an unknown type, or a value of the wrong shape",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "give each dependency a known `type`, and a `value` mapping of strings",
    check: Check::Layout(unparsable),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.pakage\n  value: {packageName: gears, version: 1.0.0}\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.package\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: 1.0}\n")],
    ],
    passes: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: 1.0.0}\n")
    ]],
    ..Rule::ERROR
};

fn unparsable(bundle: &Bundle, cx: &mut Context<'_>) {
    for entry in entries(bundle) {
        let value = entry.field("value");
        match TYPES.iter().find(|(name, _)| entry.field("type").text() == *name) {
            None => check_choice(cx, entry.field("type"), "the dependency's type", &TYPES.map(|(name, _)| name)),
            Some(_) if !value.is_present() => _ = cx.report(entry, "the dependency has no `value`"),
            Some((_, shape)) => report_mismatches(
                decode::decode(value, shape).into_iter().map(|(id, found)| (value.with_id(id), found)),
                cx,
            ),
        }
    }
}

const GVK_INCOMPLETE: Rule = Rule {
    id: "dependencies/gvk-incomplete",
    summary: "An `olm.gvk` dependency lacks its group, version or kind",
    reason: "operator-sdk and opm refuse the bundle. No operator provides the core group, so it cannot be named here.",
    help: "give `group`, `version` and `kind`; list a built-in API under the CSV's `nativeAPIs`",
    check: Check::Layout(|bundle, cx| require_fields(bundle, "olm.gvk", &["group", "version", "kind"], cx)),
    fails: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.gvk\n  value: {version: v1, kind: Gear}\n")]],
    passes: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.gvk\n  value: {group: acme.example, version: v1, kind: Gear}\n")
    ]],
    ..Rule::ERROR
};

const PACKAGE_INCOMPLETE: Rule = Rule {
    id: "dependencies/package-incomplete",
    summary: "An `olm.package` dependency lacks its name or version",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "give `packageName`, and a range as `version`",
    check: Check::Layout(|bundle, cx| require_fields(bundle, "olm.package", &["packageName", "version"], cx)),
    fails: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears}\n")]],
    passes: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: '>=0.0.0'}\n")
    ]],
    ..Rule::ERROR
};

pub(super) const RANGE_HELP: &str = "write full versions, with spaces between the terms: `>=1.2.0 <2.0.0`, or `1.2.x`";

pub(super) fn check_range(node: Node<'_>, cx: &mut Context<'_>) {
    let text = node.text();
    if !text.is_empty()
        && let Err(cause) = Range::parse(&text)
    {
        cx.report(node, format!("{} is not a version range: {cause}", quote(&text)));
    }
}

const RANGE_INVALID: Rule = Rule {
    id: "dependencies/range-invalid",
    summary: "A dependency's version is not a range that OLM reads",
    reason: "operator-sdk and opm refuse the bundle. OLM knows no `^`, `~`, `*`, commas or two-part versions.",
    help: RANGE_HELP,
    check: Check::Layout(|bundle, cx| {
        values(bundle, "olm.package").for_each(|value| check_range(value.field("version"), cx))
    }),
    fails: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: ^1.2.0}\n")
    ]],
    passes: &[&[DEPENDENCIES
        .write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: '>=1.2.0 <2.0.0'}\n")]],
    ..Rule::ERROR
};

const LABEL_MISSING: Rule = Rule {
    id: "dependencies/label-missing",
    summary: "An `olm.label` dependency has no label",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "give `label`",
    check: Check::Layout(|bundle, cx| require_fields(bundle, "olm.label", &["label"], cx)),
    fails: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.label\n  value: {}\n")]],
    passes: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.label\n  value: {label: gears}\n")]],
    ..Rule::ERROR
};

const CEL_MISSING: Rule = Rule {
    id: "dependencies/cel-missing",
    summary: "An `olm.constraint` dependency states no condition",
    reason: "OLM cannot resolve the bundle. operator-sdk also refuses the legal forms that have no CEL rule; they pass here.",
    help: "give one of `cel.rule`, `package`, `gvk`, `all`, `any` or `not`",
    check: Check::Layout(cel_missing),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value: {failureMessage: needs gears}\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value: {cel: {rule: ''}}\n")],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.constraint\n  value:\n    package: {packageName: gears, versionRange: '>=1.0.0'}\n",
    )]],
    ..Rule::ERROR
};

fn cel_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    for value in values(bundle, "olm.constraint") {
        if !CONSTRAINT_FORMS.iter().any(|form| value.field(form).is_set()) {
            cx.report(value, "the constraint states no condition");
        } else if value.field("cel").is_set() && value.fields("cel.rule").str().is_empty() {
            cx.report(value.fields("cel.rule"), "the constraint's CEL rule is empty");
        }
    }
}

const CEL_INVALID: Rule = Rule {
    id: "dependencies/cel-invalid",
    summary: "A constraint's CEL rule does not compile to a boolean",
    reason: "operator-sdk and opm refuse the bundle, and OLM could not resolve it.",
    help: "write a boolean expression over `properties`, a list of maps with `type` and `value`",
    check: Check::Layout(|bundle, cx| values(bundle, "olm.constraint").for_each(|value| check_cel(value.fields("cel.rule"), cx))),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    cel:\n      rule: property.exists(p, p.type == 'a')\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    cel:\n      rule: size(properties)\n")],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.constraint\n  value:\n    cel:\n      rule: properties.exists(p, p.type == 'a')\n",
    )]],
    ..Rule::ERROR
};

pub(super) fn check_cel(rule: Node<'_>, cx: &mut Context<'_>) {
    match Some(rule.str()).filter(|source| !source.is_empty()).map(cel::constraint_type) {
        None | Some(Ok(cel::Type::Bool)) => {}
        Some(Ok(other)) => _ = cx.report(rule, format!("the rule gives {other}, where a constraint needs bool")),
        Some(Err(cause)) => _ = cx.report(rule, format!("the rule does not compile: {cause}")),
    }
}

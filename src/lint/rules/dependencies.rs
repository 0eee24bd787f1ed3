//! The entries of `metadata/dependencies.yaml`.

use super::shared::decoding::{report_malformed, report_mismatches};
use super::shared::prelude::*;
use crate::base::files;
use crate::base::go::range::Range;
use crate::kube::cel;
use crate::kube::decode;

pub(super) const RULES: &[Rule] = &[
    UNPARSABLE,
    GVK_INCOMPLETE,
    PACKAGE_INCOMPLETE,
    RANGE_INVALID,
    LABEL_MISSING,
    CEL_MISSING,
    CEL_INVALID,
    CONSTRAINT_INVALID,
    RANGE_MISREAD,
    FILE_IGNORED,
];

/// Each type of dependency, and the Go type of its value.
const TYPES: [(&str, &str); 4] = [
    ("olm.gvk", "GvkValue"),
    ("olm.package", "PackageValue"),
    ("olm.label", "LabelValue"),
    ("olm.constraint", "Constraint"),
];
const CONSTRAINT_FORMS: [&str; 6] = ["cel", "package", "gvk", "all", "any", "not"];

fn entries(bundle: &Bundle) -> impl Iterator<Item = Node<'_>> {
    bundle
        .metadata()
        .dependencies()
        .into_iter()
        .flat_map(Node::items)
}

/// The values of one type that decode.
fn values<'a>(bundle: &'a Bundle, wanted: &'a str) -> impl Iterator<Item = Node<'a>> {
    let decodes = move |value: &Node<'_>| {
        TYPES
            .iter()
            .any(|&(name, shape)| name == wanted && decode::fits(*value, shape))
    };
    let of_type = entries(bundle).filter(move |entry| entry.field("type").text() == wanted);
    of_type
        .map(|entry| entry.field("value"))
        .filter(|value| value.is_present())
        .filter(decodes)
}

fn require_fields(bundle: &Bundle, kind: &str, fields: &[&str], cx: &mut Context<'_>) {
    for value in values(bundle, kind) {
        let missing: Vec<_> = fields
            .iter()
            .filter(|field| value.field(field).str().is_empty())
            .collect();
        if let Some(first) = missing.first() {
            cx.report(
                value.field(first),
                format!(
                    "the `{kind}` dependency has no {}",
                    list(missing.iter().map(|field| quote(field)), "or")
                ),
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
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.pakage\n  value: {packageName: gears, version: 1.0.0}\n",
        )],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.package\n")],
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.package\n  value: {packageName: gears, version: 1.0}\n",
        )],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.package\n  value: {packageName: gears, version: 1.0.0}\n",
    )]],
    ..Rule::ERROR
};

fn unparsable(bundle: &Bundle, cx: &mut Context<'_>) {
    for entry in entries(bundle) {
        let value = entry.field("value");
        match TYPES
            .iter()
            .find(|(name, _)| entry.field("type").text() == *name)
        {
            None => check_choice(
                cx,
                entry.field("type"),
                "the dependency's type",
                &TYPES.map(|(name, _)| name),
            ),
            Some(_) if !value.is_present() => _ = cx.report(entry, "the dependency has no `value`"),
            Some((_, shape)) => report_mismatches(decode::differences(value, shape), cx),
        }
    }
}

const GVK_INCOMPLETE: Rule = Rule {
    id: "dependencies/gvk-incomplete",
    summary: "An `olm.gvk` dependency lacks its group, version or kind",
    reason: "operator-sdk and opm refuse the bundle. No operator provides the core group, so it cannot be named here.",
    help: "give `group`, `version` and `kind`; list a built-in API under the CSV's `nativeAPIs`",
    check: Check::Layout(|bundle, cx| {
        require_fields(bundle, "olm.gvk", &["group", "version", "kind"], cx)
    }),
    fails: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.gvk\n  value: {version: v1, kind: Gear}\n")
    ]],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.gvk\n  value: {group: acme.example, version: v1, kind: Gear}\n",
    )]],
    ..Rule::ERROR
};

const PACKAGE_INCOMPLETE: Rule = Rule {
    id: "dependencies/package-incomplete",
    summary: "An `olm.package` dependency lacks its name or version",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "give `packageName`, and a range as `version`",
    check: Check::Layout(|bundle, cx| {
        require_fields(bundle, "olm.package", &["packageName", "version"], cx)
    }),
    fails: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears}\n")
    ]],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.package\n  value: {packageName: gears, version: '>=0.0.0'}\n",
    )]],
    ..Rule::ERROR
};

pub(super) const RANGE_HELP: &str =
    "write full versions, with spaces between the terms: `>=1.2.0 <2.0.0`, or `1.2.x`";

pub(super) fn check_range(node: Node<'_>, cx: &mut Context<'_>) {
    let text = node.text();
    if !text.is_empty()
        && let Err(cause) = Range::parse(&text)
    {
        cx.report(
            node,
            format!("{} is not a version range: {cause}", quote(&text)),
        );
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
        if !CONSTRAINT_FORMS
            .iter()
            .any(|form| value.field(form).is_set())
        {
            cx.report(value, "the constraint states no condition");
        } else if value.field("cel").is_set() && value.fields("cel.rule").str().is_empty() {
            cx.report(
                value.fields("cel.rule"),
                "the constraint's CEL rule is empty",
            );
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

fn check_cel(rule: Node<'_>, cx: &mut Context<'_>) {
    match Some(rule.str())
        .filter(|source| !source.is_empty())
        .map(cel::constraint_type)
    {
        None | Some(Ok(cel::Type::Bool)) => {}
        Some(Ok(other)) => {
            _ = cx.report(
                rule,
                format!("the rule gives {other}, where a constraint needs bool"),
            )
        }
        Some(Err(cel::Refusal::Undecided(why))) => cx.not_run(rule, &why),
        Some(Err(cause)) => _ = cx.report(rule, format!("the rule does not compile: {cause}")),
    }
}

const CONSTRAINT_INVALID: Rule = Rule {
    id: "dependencies/constraint-invalid",
    summary: "A constraint without a CEL rule is incomplete, or has several conditions",
    reason: "OLM cannot resolve the bundle, so no Subscription installs it.",
    help: "give each constraint one complete condition, and combine several with `all` or `any`",
    check: Check::Layout(constraint_invalid),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    package: {packageName: gears}\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    any: {constraints: [{cel: {rule: '1 +'}}]}\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    not: {constraints: [{}]}\n")],
        &[DEPENDENCIES.write("dependencies:\n- type: olm.constraint\n  value:\n    package: {packageName: gears, versionRange: ^1.0.0}\n")],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.constraint\n  value:\n    any:\n      constraints:\n      - gvk: {group: acme.example, version: v1, kind: Gear}\n",
    )]],
    ..Rule::OWN_ERROR
};

fn constraint_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    // A lone CEL rule, and no condition at all, have their own rules.
    let has_other_form = |value: &Node<'_>| {
        CONSTRAINT_FORMS[1..]
            .iter()
            .any(|form| value.field(form).is_set())
    };
    values(bundle, "olm.constraint")
        .filter(has_other_form)
        .for_each(|value| check_constraint(value, cx));
}

pub(super) fn check_constraint(constraint: Node<'_>, cx: &mut Context<'_>) {
    let forms: Vec<&str> = CONSTRAINT_FORMS
        .into_iter()
        .filter(|form| constraint.field(form).is_set())
        .collect();
    let [form] = forms[..] else {
        cx.report(
            constraint,
            format!(
                "the constraint has {} conditions, where it needs one",
                forms.len()
            ),
        );
        return;
    };
    let condition = constraint.field(form);
    let required: &[&str] = match form {
        "cel" => &["rule"],
        "package" => &["packageName", "versionRange"],
        "gvk" => &["version", "kind"],
        _ => &[],
    };
    for field in required
        .iter()
        .filter(|field| condition.field(field).str().is_empty())
    {
        cx.report(
            condition.field(field),
            format!("the `{form}` condition has no `{field}`"),
        );
    }
    check_cel(condition.field("rule"), cx);
    check_range(condition.field("versionRange"), cx);
    condition
        .field("constraints")
        .items()
        .for_each(|inner| check_constraint(inner, cx));
}

const RANGE_MISREAD: Rule = Rule {
    id: "dependencies/range-misread",
    summary: "OLM accepts a dependency's range, but reads it otherwise than it looks",
    reason: "OLM drops terms of one character, and takes any sign before an `x` form for equality.",
    help: RANGE_HELP,
    check: Check::Layout(|bundle, cx| {
        values(bundle, "olm.package").for_each(|value| check_range_reading(value.field("version"), cx))
    }),
    fails: &[&[DEPENDENCIES
        .write("dependencies:\n- type: olm.package\n  value: {packageName: gears, version: 1.0.0 - 2.0.0}\n")]],
    passes: RANGE_INVALID.passes,
    ..Rule::OWN_WARNING
};

pub(super) fn check_range_reading(node: Node<'_>, cx: &mut Context<'_>) {
    if let Some(misread) = Range::parse(&node.text())
        .ok()
        .and_then(|range| range.misread)
    {
        cx.report(
            node,
            format!("in the range {}, {misread}", quote(&node.text())),
        );
    }
}

const FILE_IGNORED: Rule = Rule {
    id: "dependencies/file-ignored",
    summary: "A file of dependencies is malformed, or is not the first",
    reason: "Every tool skips it without a word, so the operator installs without what it depends on.",
    help: "keep one `dependencies:` list of `type` and `value` mappings; as it is, every tool skips this file",
    check: Check::Layout(|bundle, cx| {
        check_ignored_files(
            bundle,
            ("dependencies", "DependenciesFile"),
            bundle.metadata().dependencies(),
            cx,
        )
    }),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.label\n value: {label: gears}\n")],
        &[DEPENDENCIES.write("dependencies:\n  type: olm.label\n  value: {label: gears}\n")],
        &[DEPENDENCIES.write("dependency:\n- {type: olm.label, value: {label: gears}}\n")],
        &[
            DEPENDENCIES.write("dependencies:\n- {type: olm.label, value: {label: a}}\n"),
            Edit::Copy(DEPENDENCIES.file, "metadata/more.yaml"),
        ],
        &[file("metadata/annotations.yaml")
            .set("dependencies", "[{type: olm.label, value: {label: gears}}]")],
    ],
    passes: &[
        &[DEPENDENCIES.write("dependencies:\n- {type: olm.label, value: {label: gears}}\n")],
        &[DEPENDENCIES.write("dependencies: []\n")],
    ],
    ..Rule::OWN_WARNING
};

/// Whether a file's name says that it is meant to hold this list.
pub(super) fn is_named_for(path: &str, list: &str) -> bool {
    files::file_name(path).starts_with(list.trim_end_matches("ies"))
}

/// Reports each metadata file that has this list, or is named for it, and is not the one that the tools read.
pub(super) fn check_ignored_files(
    bundle: &Bundle,
    (key, type_name): (&str, &'static str),
    read: Option<Node<'_>>,
    cx: &mut Context<'_>,
) {
    for document in bundle
        .metadata()
        .documents()
        .filter(|document| read.is_none_or(|read| read.document().path() != document.path()))
    {
        let (root, is_meant) = (document.root(), is_named_for(document.path(), key));
        let has_other_list = ["dependencies", "properties"]
            .iter()
            .any(|other| root.field(other).is_present());
        if !is_meant && !root.field(key).is_set() {
            continue;
        }
        if document.syntax_error().is_some() || !decode::fits(root, type_name) {
            report_malformed(document, type_name, cx);
        } else if root.field(key).items().len() > 0 {
            cx.report(
                root.field(key),
                format!("these {key} are ignored: they count only in the first file that is kept for them"),
            );
        } else if let Some((_, value)) = root.entries().next().filter(|_| !has_other_list) {
            cx.report(value.key(), format!("the file has no `{key}:` list"));
        }
    }
}

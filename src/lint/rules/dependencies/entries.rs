//! The types of dependency, and the fields that each must have.

use crate::kube::decode;
use crate::lint::rules::shared::decoding::report_mismatches;
use crate::lint::rules::shared::prelude::*;

/// What an entry's `type` can say.
#[derive(Clone, Copy)]
pub(super) enum DependencyType {
    /// An API, by its group, version and kind.
    Gvk,
    Package,
    Label,
    Constraint,
}

impl DependencyType {
    const ALL: [Self; 4] = [Self::Gvk, Self::Package, Self::Label, Self::Constraint];

    fn name(self) -> &'static str {
        match self {
            Self::Gvk => "olm.gvk",
            Self::Package => "olm.package",
            Self::Label => "olm.label",
            Self::Constraint => "olm.constraint",
        }
    }

    /// The Go type of the entry's `value`.
    fn value_type(self) -> &'static str {
        match self {
            Self::Gvk => "GvkValue",
            Self::Package => "PackageValue",
            Self::Label => "LabelValue",
            Self::Constraint => "Constraint",
        }
    }

    fn is_type_of(self, entry: Node<'_>) -> bool {
        entry.field("type").text() == self.name()
    }
}

fn entries(bundle: &Bundle) -> impl Iterator<Item = Node<'_>> {
    let list = bundle.metadata().dependencies();
    list.into_iter().flat_map(Node::items)
}

/// The values of the dependencies of one type, but for those that do not decode.
pub(super) fn values(bundle: &Bundle, wanted: DependencyType) -> impl Iterator<Item = Node<'_>> {
    entries(bundle)
        .filter(move |entry| wanted.is_type_of(*entry))
        .map(|entry| entry.field("value"))
        .filter(move |value| value.is_present() && decode::fits(*value, wanted.value_type()))
}

pub(super) const UNPARSABLE: Rule = Rule {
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
    let types = DependencyType::ALL;
    for entry in entries(bundle) {
        let Some(known) = types.iter().find(|known| known.is_type_of(entry)) else {
            let names = types.map(DependencyType::name);
            check_choice(cx, entry.field("type"), "the dependency's type", &names);
            continue;
        };

        let value = entry.field("value");
        if value.is_present() {
            report_mismatches(decode::differences(value, known.value_type()), cx);
        } else {
            cx.report(entry, "the dependency has no `value`");
        }
    }
}

pub(super) const GVK_INCOMPLETE: Rule = Rule {
    id: "dependencies/gvk-incomplete",
    summary: "An `olm.gvk` dependency lacks its group, version or kind",
    reason: "operator-sdk and opm refuse the bundle. No operator provides the core group, so it \
             cannot be named here.",
    help: "give `group`, `version` and `kind`; list a built-in API under the CSV's `nativeAPIs`",
    check: Check::Layout(gvk_incomplete),
    fails: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.gvk\n  value: {version: v1, kind: Gear}\n")
    ]],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.gvk\n  value: {group: acme.example, version: v1, kind: Gear}\n",
    )]],
    ..Rule::ERROR
};

fn gvk_incomplete(bundle: &Bundle, cx: &mut Context<'_>) {
    let fields = ["group", "version", "kind"];
    require_fields(bundle, DependencyType::Gvk, &fields, cx);
}

pub(super) const PACKAGE_INCOMPLETE: Rule = Rule {
    id: "dependencies/package-incomplete",
    summary: "An `olm.package` dependency lacks its name or version",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "give `packageName`, and a range as `version`",
    check: Check::Layout(package_incomplete),
    fails: &[&[
        DEPENDENCIES.write("dependencies:\n- type: olm.package\n  value: {packageName: gears}\n")
    ]],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.package\n  value: {packageName: gears, version: '>=0.0.0'}\n",
    )]],
    ..Rule::ERROR
};

fn package_incomplete(bundle: &Bundle, cx: &mut Context<'_>) {
    let fields = ["packageName", "version"];
    require_fields(bundle, DependencyType::Package, &fields, cx);
}

pub(super) const LABEL_MISSING: Rule = Rule {
    id: "dependencies/label-missing",
    summary: "An `olm.label` dependency has no label",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "set `value.label` to the label that another bundle declares",
    check: Check::Layout(label_missing),
    fails: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.label\n  value: {}\n")]],
    passes: &[&[DEPENDENCIES.write("dependencies:\n- type: olm.label\n  value: {label: gears}\n")]],
    ..Rule::ERROR
};

fn label_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    require_fields(bundle, DependencyType::Label, &["label"], cx);
}

/// Reports each dependency of a type once, with all the fields that it lacks.
fn require_fields(bundle: &Bundle, wanted: DependencyType, fields: &[&str], cx: &mut Context<'_>) {
    for value in values(bundle, wanted) {
        let missing: Vec<_> = fields
            .iter()
            .filter(|field| value.field(field).str().is_empty())
            .collect();
        let Some(first) = missing.first() else {
            continue;
        };

        let names = list(missing.iter().map(|field| quote(field)), "or");
        let message = format!("the `{}` dependency has no {names}", wanted.name());
        cx.report(value.field(first), message);
    }
}

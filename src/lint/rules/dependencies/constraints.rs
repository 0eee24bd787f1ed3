//! Dependencies of the type `olm.constraint`, which state a condition on another bundle.

use super::entries::{DependencyType, values};
use crate::lint::rules::shared::constraints::{
    check_cel, check_constraint, check_constraint_keys, stated_forms,
};
use crate::lint::rules::shared::prelude::*;

pub(super) const CEL_MISSING: Rule = Rule {
    id: "dependencies/cel-missing",
    summary: "An `olm.constraint` dependency states no condition",
    reason: "OLM cannot resolve the bundle. operator-sdk also refuses the legal forms that have \
             no CEL rule; they pass here.",
    help: "give one of `cel.rule`, `package`, `gvk`, `all`, `any` or `not`",
    check: Check::Layout(cel_missing),
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.constraint\n  value: {failureMessage: needs gears}\n",
        )],
        &[DEPENDENCIES
            .write("dependencies:\n- type: olm.constraint\n  value: {cel: {rule: ''}}\n")],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\
         \n- type: olm.constraint\
         \n  value:\
         \n    package: {packageName: gears, versionRange: '>=1.0.0'}\n",
    )]],
    ..Rule::ERROR
};

fn cel_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    for constraint in values(bundle, DependencyType::Constraint) {
        let forms = stated_forms(constraint);
        let rule = constraint.fields("cel.rule");
        if forms.is_empty() {
            cx.report(constraint, "the constraint states no condition");
        } else if forms.contains(&"cel") && rule.str().is_empty() {
            cx.report(rule, "the constraint's CEL rule is empty");
        }
    }
}

pub(super) const CEL_INVALID: Rule = Rule {
    id: "dependencies/cel-invalid",
    summary: "A constraint's CEL rule does not compile to a boolean",
    reason: "operator-sdk and opm refuse the bundle, and OLM could not resolve it.",
    help: "write a boolean expression over `properties`, a list of maps with `type` and `value`",
    check: Check::Layout(cel_invalid),
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    cel:\
             \n      rule: property.exists(p, p.type == 'a')\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    cel:\
             \n      rule: size(properties)\n",
        )],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\
         \n- type: olm.constraint\
         \n  value:\
         \n    cel:\
         \n      rule: properties.exists(p, p.type == 'a')\n",
    )]],
    ..Rule::ERROR
};

fn cel_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    for constraint in values(bundle, DependencyType::Constraint) {
        check_cel(constraint.fields("cel.rule"), cx);
    }
}

pub(super) const CONSTRAINT_INVALID: Rule = Rule {
    id: "dependencies/constraint-invalid",
    summary: "A constraint is incomplete, or has an unknown key or several conditions",
    reason: "OLM cannot resolve the bundle, so no Subscription installs it. Several conditions \
             are only a warning: OLM reads one of them.",
    help: "give each constraint one complete condition, and combine several with `all` or `any`",
    check: Check::Layout(constraint_invalid),
    for_v1: ForV1::Silent,
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.constraint\n  value:\n    package: {packageName: gears}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    any: {constraints: [{cel: {rule: '1 +'}}]}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.constraint\n  value:\n    not: {constraints: [{}]}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    package: {packageName: gears, versionRange: ^1.0.0}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.constraint\n  value: {message: a, cel: {rule: 'true'}}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.constraint\n  value: {all: {}, cel: {rule: 'true'}}\n",
        )],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\
         \n- type: olm.constraint\
         \n  value:\
         \n    any:\
         \n      constraints:\
         \n      - gvk: {group: acme.example, version: v1, kind: Gear}\n",
    )]],
    ..Rule::OWN_ERROR
};

fn constraint_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    for constraint in values(bundle, DependencyType::Constraint) {
        // No condition at all, and a lone CEL rule, are the subjects of the two rules above.
        let forms = stated_forms(constraint);
        if forms.is_empty() {
            continue;
        }

        let has_known_keys = check_constraint_keys(constraint, cx);
        if has_known_keys && forms != ["cel"] {
            check_constraint(constraint, cx);
        }
    }
}

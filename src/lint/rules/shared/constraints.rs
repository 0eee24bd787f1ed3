//! Checks on the value of an `olm.constraint`, which may be a dependency or a property.

use super::ranges::check_range;
use crate::base::wording::quote;
use crate::kube::cel;
use crate::kube::decode::{self, Discrepancy};
use crate::lint::rule::Context;
use crate::yaml::Node;

/// The keys under which a constraint can state its condition. Of several, OLM reads the first here.
const FORMS: [&str; 6] = ["gvk", "package", "all", "any", "not", "cel"];

/// The keys under which this constraint states a condition. A valid one has exactly one.
pub(crate) fn stated_forms(constraint: Node<'_>) -> Vec<&'static str> {
    FORMS
        .into_iter()
        .filter(|form| constraint.field(form).is_set())
        .collect()
}

/// Checks that a constraint, and each one nested in it, has one complete condition.
pub(crate) fn check_constraint(constraint: Node<'_>, cx: &mut Context<'_>) {
    check_condition(constraint, ConditionRole::Needed, cx);
}

/// Whether a condition must be met for the whole constraint to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ConditionRole {
    Needed,
    /// It stands under `any` or `not`.
    Dispensable,
}

fn check_condition(constraint: Node<'_>, role: ConditionRole, cx: &mut Context<'_>) {
    let forms = stated_forms(constraint);
    let Some(&form) = forms.first() else {
        cx.report(constraint, "the constraint states no condition");
        return;
    };
    if forms.len() > 1 {
        let count = forms.len();
        let message = format!("the constraint has {count} conditions, and OLM reads only `{form}`");
        cx.report(constraint, message).error_if(false).ends_in(None);
    }

    let condition = constraint.field(form);
    let required: &[&str] = match form {
        "cel" => &["rule"],
        "package" => &["packageName", "versionRange"],
        "gvk" => &["version", "kind"],
        _ => &[],
    };
    for field in required {
        let value = condition.field(field);
        if value.str().is_empty() {
            let finding = cx.report(value, format!("the `{form}` condition has no `{field}`"));
            // OLM takes an incomplete API for one that no bundle provides.
            if form == "gvk" && role == ConditionRole::Dispensable {
                finding.error_if(false).ends_in(None);
            }
        }
    }

    check_cel(condition.field("rule"), cx);
    check_range(condition.field("versionRange"), cx);

    let inner_role = if form == "all" {
        role
    } else {
        ConditionRole::Dispensable
    };
    for inner in condition.field("constraints").items() {
        check_condition(inner, inner_role, cx);
    }
}

/// Reports each key that a constraint has no field for, since OLM decodes one strictly. Returns
/// whether there is none.
pub(crate) fn check_constraint_keys(constraint: Node<'_>, cx: &mut Context<'_>) -> bool {
    let mut are_known = true;
    for (value, difference) in decode::differences(constraint, "Constraint") {
        let Discrepancy::Unknown { closest } = difference else {
            continue;
        };
        are_known = false;

        let key = value.key();
        let message = format!("a constraint cannot have the key {}", quote(&key.text()));
        let help = match closest {
            Some(meant) => format!("write `{meant}`"),
            None => "remove it".to_owned(),
        };
        cx.report(key, message).help(help);
    }
    are_known
}

/// Reports a rule in the Common Expression Language (CEL) that does not compile to a boolean.
/// An empty one passes.
pub(crate) fn check_cel(rule: Node<'_>, cx: &mut Context<'_>) {
    let source = rule.str();
    if source.is_empty() {
        return;
    }

    match cel::constraint_type(source) {
        Ok(cel::Type::Bool) => {}
        Ok(other) => {
            let message = format!("the rule gives {other}, where a constraint needs bool");
            cx.report(rule, message);
        }
        Err(cel::CelRefusal::Undecided(why)) => cx.not_run(rule, &why),
        Err(cause) => {
            cx.report(rule, format!("the rule does not compile: {cause}"));
        }
    }
}

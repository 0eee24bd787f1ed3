//! What every topic needs: the types, and checks on single fields.

use std::ops::RangeInclusive;

pub(crate) use crate::base::wording::{closest, list, quote};
pub(crate) use crate::kube::containers_of;
pub(crate) use crate::kube::names::Form;
pub(crate) use crate::lint::rule::example::*;
pub(crate) use crate::lint::rule::{Check, Context, Optional, Rule, When};
pub(crate) use crate::olm::bundle::{Bundle, Crd, Csv, Manifest};
pub(crate) use crate::olm::install::prediction::Fate;
pub(crate) use crate::yaml::Node;

/// Reports a name that does not have the form; `role` says what it names.
pub(crate) fn check_name(cx: &mut Context<'_>, node: Node<'_>, role: &str, form: Form) {
    let name = node.text();
    if let Some(fault) = form.fault(&name) {
        let shown = if name.is_empty() {
            String::new()
        } else {
            format!(" {}", quote(&name))
        };
        cx.report(node, format!("{role}{shown} {fault}"));
    }
}

/// Reports a value that is not among `choices`, and suggests the nearest.
pub(crate) fn check_choice(cx: &mut Context<'_>, node: Node<'_>, role: &str, choices: &[&str]) {
    let value = node.text();
    if choices.contains(&&*value) {
        return;
    }
    let found = if value.is_empty() {
        "is missing".to_owned()
    } else {
        format!("is {}", quote(&value))
    };
    let finding = cx.report(
        node,
        format!(
            "{role} {found}, but must be {}",
            list(choices.iter().map(|choice| quote(choice)), "or")
        ),
    );
    if let Some(choice) = closest(&value, choices.iter().copied()) {
        finding.help(format!("write `{choice}`"));
    }
}

/// Each item whose key an earlier one has, with that earlier one.
pub(crate) fn repeats<T: Copy, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<(T, T)> {
    let mut seen = std::collections::BTreeMap::new();
    let earlier = |item| match seen.entry(key(item)) {
        std::collections::btree_map::Entry::Occupied(first) => Some((item, *first.get())),
        vacant => {
            vacant.or_insert(item);
            None
        }
    };
    items.into_iter().filter_map(earlier).collect()
}

/// The field's name, for a message about its value.
fn role_of(node: Node<'_>) -> String {
    if node.key().id() == node.id() {
        "the value".into()
    } else {
        format!("`{}`", node.key().str())
    }
}

/// As `check_name`, for a field that may be empty.
pub(crate) fn check_optional_name(cx: &mut Context<'_>, node: Node<'_>, form: Form) {
    if !node.text().is_empty() && !form.accepts(&node.text()) {
        check_name(cx, node, &format!("the {}", node.key().str()), form);
    }
}

/// As `check_choice`, for a field that may be empty.
pub(crate) fn check_optional_choice(cx: &mut Context<'_>, node: Node<'_>, choices: &[&str]) {
    if !node.text().is_empty() && !choices.contains(&node.str()) {
        check_choice(cx, node, &role_of(node), choices);
    }
}

pub(crate) fn check_given(cx: &mut Context<'_>, owner: Node<'_>, field: &str) {
    if owner.field(field).text().is_empty() {
        cx.report(owner.field(field), format!("`{field}` is missing"));
    }
}

/// Reports a whole number outside the bounds. An absent one passes.
pub(crate) fn check_bounds(cx: &mut Context<'_>, node: Node<'_>, bounds: RangeInclusive<i64>) {
    if let Some(number) = node.as_i64().filter(|number| !bounds.contains(number)) {
        let (end, bound) = if number < *bounds.start() {
            ("least", bounds.start())
        } else {
            ("most", bounds.end())
        };
        cx.report(
            node,
            format!("{} is {number}, where the {end} is {bound}", role_of(node)),
        );
    }
}

pub(crate) fn check_required_bounds(
    cx: &mut Context<'_>,
    owner: Node<'_>,
    field: &str,
    bounds: RangeInclusive<i64>,
) {
    check_given(cx, owner, field);
    check_bounds(cx, owner.field(field), bounds);
}

/// One of a selector's `matchExpressions`. Only those about nodes can compare numbers.
pub(crate) fn check_term(term: Node<'_>, is_about_nodes: bool, cx: &mut Context<'_>) {
    let operators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];
    check_choice(
        cx,
        term.field("operator"),
        "the operator",
        &operators[..if is_about_nodes { 6 } else { 4 }],
    );
    check_name(cx, term.field("key"), "the key", Form::QualifiedName);
    let (operator, count) = (
        term.field("operator").str(),
        term.field("values").items().len(),
    );
    if matches!(
        (operator, count),
        ("In" | "NotIn", 0) | ("Exists" | "DoesNotExist", 1..) | ("Gt" | "Lt", 0 | 2..)
    ) {
        cx.report(
            term.field("values"),
            format!("`{operator}` cannot have {count} values"),
        );
    }
}

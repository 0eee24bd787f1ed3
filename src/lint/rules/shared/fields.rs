//! Checks on single fields, as the API server makes them: names, choices and bounds.

use std::ops::RangeInclusive;

use crate::base::wording::{closest, list, quote};
use crate::kube::names::Form;
use crate::lint::rule::Context;
use crate::yaml::Node;

/// Reports a name that does not have the form; `role` says what it names.
pub(crate) fn check_name(cx: &mut Context<'_>, node: Node<'_>, role: &str, form: Form) {
    let name = node.text();
    let Some(fault) = form.fault(&name) else {
        return;
    };

    if name.is_empty() {
        cx.report(node, format!("{role} {fault}"));
    } else {
        cx.report(node, format!("{role} {} {fault}", quote(&name)));
    }
}

/// As [`check_name`], for a field that may be empty.
pub(crate) fn check_optional_name(cx: &mut Context<'_>, node: Node<'_>, form: Form) {
    let name = node.text();
    if !name.is_empty() && !form.accepts(&name) {
        check_name(cx, node, &format!("the {}", node.key().str()), form);
    }
}

/// Reports a string that cannot name a port. It is usually a number in quotes.
pub(crate) fn check_port_name(cx: &mut Context<'_>, value: Node<'_>) {
    let name = value.str();
    if name.parse::<u16>().is_ok() {
        let message = format!("in quotes, {name} is taken for a port's name, and not its number");
        cx.report(value, message)
            .help(format!("write {name} without quotes"));
    } else {
        check_name(cx, value, "the port's name", Form::PortName);
    }
}

/// Reports a value that is not among `choices`, and suggests the nearest.
pub(crate) fn check_choice(cx: &mut Context<'_>, node: Node<'_>, role: &str, choices: &[&str]) {
    let value = node.text();
    if choices.contains(&&*value) {
        return;
    }

    let found = if value.is_empty() {
        "missing".to_owned()
    } else {
        quote(&value)
    };
    let allowed = list(choices.iter().map(|choice| quote(choice)), "or");
    let help = match closest(&value, choices.iter().copied()) {
        Some(choice) => format!("write `{choice}`"),
        None if choices.len() == 1 => format!("write {allowed}"),
        None => "write one of those values".to_owned(),
    };
    cx.report(node, format!("{role} is {found}, but must be {allowed}"))
        .help(help);
}

/// As [`check_choice`], for a field that may be empty.
pub(crate) fn check_optional_choice(cx: &mut Context<'_>, node: Node<'_>, choices: &[&str]) {
    if !node.text().is_empty() && !choices.contains(&node.str()) {
        check_choice(cx, node, &role_of(node), choices);
    }
}

/// Reports a field that is absent or empty.
pub(crate) fn check_given(cx: &mut Context<'_>, owner: Node<'_>, field: &str) {
    let node = owner.field(field);
    if node.text().is_empty() {
        cx.report(node, format!("`{field}` is missing"))
            .help(format!("set `{field}`"));
    }
}

/// Reports a field that is absent or null.
pub(crate) fn check_set(cx: &mut Context<'_>, owner: Node<'_>, field: &str) {
    let value = owner.field(field);
    if !value.is_set() {
        cx.report(value, format!("`{field}` is missing"))
            .help(format!("set `{field}`"));
    }
}

/// Reports a whole number outside the bounds. An absent one passes.
pub(crate) fn check_bounds(cx: &mut Context<'_>, node: Node<'_>, bounds: RangeInclusive<i64>) {
    let Some(number) = node.as_i64() else {
        return;
    };

    let least = *bounds.start();
    let most = *bounds.end();
    let limit = if number < least {
        format!("the minimum is {least}")
    } else if number > most {
        format!("the maximum is {most}")
    } else {
        return;
    };

    // A bound that only the field's type sets is not worth naming.
    let help = if least == most {
        format!("write {least}")
    } else if number < least && most >= i32::MAX.into() {
        format!("use a number of at least {least}")
    } else if number > most && least <= i32::MIN.into() {
        format!("use a number of at most {most}")
    } else {
        format!("use a number from {least} to {most}")
    };
    let role = role_of(node);
    cx.report(node, format!("{role} is {number}, but {limit}"))
        .help(help);
}

/// As [`check_bounds`], for a field that must be there.
pub(crate) fn check_required_bounds(
    cx: &mut Context<'_>,
    owner: Node<'_>,
    field: &str,
    bounds: RangeInclusive<i64>,
) {
    check_given(cx, owner, field);
    check_bounds(cx, owner.field(field), bounds);
}

/// What to call a value in a message: by its field, or by the list that it is in.
pub(super) fn role_of(node: Node<'_>) -> String {
    if !is_item(node) {
        return format!("`{}`", node.key().str());
    }

    let path = node.path();
    let to_list = path.rsplit_once('[').map_or("", |(to_list, _)| to_list);
    let list = to_list.rsplit('.').next().unwrap_or_default();
    format!("an entry of `{list}`")
}

/// Whether a value stands under no key.
pub(super) fn is_item(node: Node<'_>) -> bool {
    node.key().id() == node.id()
}

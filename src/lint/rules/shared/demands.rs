//! Tables of what the API server demands of the fields of an object, and the walk that applies them.
//!
//! A table is a list of [`Demand`]s on one mapping. It names the tables of the mappings inside it:
//!
//! ```text
//! const HOST_ALIAS: &[Demand] = &[
//!     Required("ip", Address),
//!     Optional("hostnames", Each(&Name(Form::Subdomain))),
//! ];
//! const POD: &[Demand] = &[Optional("hostAliases", Items(HOST_ALIAS))];
//!
//! check_demands(pod, POD, cx);
//! ```
//!
//! A table says nothing of types, which `kube::decode` checks. What no table can say, such as how
//! two fields must relate, is a function in it.

use super::fields::{check_bounds, check_choice, check_name, check_port_name, is_item, role_of};
use crate::base::duplicates::{Duplicate, duplicates};
use crate::base::wording::{list, quote};
use crate::kube::addresses::{AddressRange, parse_address};
use crate::kube::metadata::{View, label_faults};
use crate::kube::names::Form;
use crate::lint::rule::Context;
use crate::yaml::Node;

/// What a file of tables imports.
pub(crate) mod words {
    pub(crate) use super::Allowed::{self, *};
    pub(crate) use super::Demand::{self, *};
    pub(crate) use super::{PORT_NUMBER, PROTOCOL, check_demands};
}

/// One line of a table.
pub(crate) enum Demand {
    /// The field must be there, and not be an empty string or list.
    Required(&'static str, Allowed),
    /// The field may be absent. `""` and 0 count as absent.
    Optional(&'static str, Allowed),
    /// The field may be absent, but `""` and 0 are values like any other. Go has a pointer here.
    IfSet(&'static str, Allowed),
    /// The field must be absent or empty, for this reason.
    Forbidden(&'static str, &'static str),
    /// Exactly one of these fields must be there.
    ExactlyOne(&'static [&'static str]),
    /// At most one of these fields may be there, and not be empty.
    AtMostOne(&'static [&'static str]),
    /// The items of the list in the first field must differ in the second.
    UniqueBy(&'static str, &'static str),
    /// All that another table demands.
    Also(&'static [Demand]),
    /// A check of the whole mapping.
    Relation(fn(Node<'_>, &mut Context<'_>)),
}

/// The values that a field may have.
pub(crate) enum Allowed {
    Anything,
    OneOf(&'static [&'static str]),
    Name(Form),
    Between(i64, i64),
    AtLeast(i64),
    /// A port's number, or the name of a container's port.
    Port,
    /// An IP address.
    Address,
    /// A range of IP addresses.
    Cidr,
    /// A mapping with the keys and values of labels.
    Labels,
    /// A text that the function accepts. The words follow "must be".
    Text(fn(&str) -> bool, &'static str),
    /// A mapping that meets a table.
    Fields(&'static [Demand]),
    /// A list of such mappings.
    Items(&'static [Demand]),
    /// A list of values.
    Each(&'static Allowed),
    /// A list of at most so many items.
    AtMostItems(usize),
    /// A list with no value twice.
    Distinct,
    /// A value that the function has no finding for.
    Checked(fn(Node<'_>, &mut Context<'_>)),
}

pub(crate) const PORT_NUMBER: Allowed = Allowed::Between(1, 65535);
pub(crate) const PROTOCOL: Allowed = Allowed::OneOf(&["TCP", "UDP", "SCTP"]);

/// Reports all that a mapping does not meet of a table.
pub(crate) fn check_demands(owner: Node<'_>, table: &[Demand], cx: &mut Context<'_>) {
    check_table(owner, table, View::Typed, cx);
}

/// As [`check_demands`], for a kind that OLM sends as written, where the case of a key counts.
pub(crate) fn check_demands_as_written(owner: Node<'_>, table: &[Demand], cx: &mut Context<'_>) {
    check_table(owner, table, View::Untyped, cx);
}

fn check_table(owner: Node<'_>, table: &[Demand], view: View, cx: &mut Context<'_>) {
    for demand in table {
        demand.check(owner, view, cx);
    }
}

impl Demand {
    fn check(&self, owner: Node<'_>, view: View, cx: &mut Context<'_>) {
        match self {
            Self::Required(field, allowed) => {
                let value = view.child(owner, field);
                if is_blank(value) {
                    let state = if value.is_set() { "empty" } else { "missing" };
                    cx.report(value, format!("`{field}` is {state}"))
                        .help(format!("give `{field}` a value"));
                } else {
                    allowed.check(value, view, cx);
                }
            }
            Self::Optional(field, allowed) => {
                let value = view.child(owner, field);
                if !is_blank(value) && value.as_i64() != Some(0) {
                    allowed.check(value, view, cx);
                }
            }
            Self::IfSet(field, allowed) => {
                if let Some(value) = view.child(owner, field).set() {
                    allowed.check(value, view, cx);
                }
            }
            Self::Forbidden(field, reason) => {
                let value = view.child(owner, field);
                if !is_blank(value) {
                    cx.report(value.key(), format!("`{field}` cannot be set {reason}"))
                        .help(format!("remove `{field}`"));
                }
            }
            Self::ExactlyOne(fields) => {
                let given = fields.iter().filter(|key| view.child(owner, key).is_set());
                if given.count() != 1 {
                    let message = format!("this needs exactly one of {}", all_of(fields));
                    cx.report(owner, message)
                        .help("set one of them, and remove the others");
                }
            }
            Self::AtMostOne(fields) => {
                let values = fields.iter().map(|field| view.child(owner, field));
                if let Some(second) = values.filter(|value| !is_blank(*value)).nth(1) {
                    cx.report(second, format!("only one of {} can be set", all_of(fields)))
                        .help("keep one of them, and remove the others");
                }
            }
            Self::UniqueBy(field, key) => {
                let items = view.child(owner, field).items();
                let keys = items.map(|item| view.child(item, key));
                report_repeats(keys.filter(|key| !is_blank(*key)), cx);
            }
            Self::Also(table) => check_table(owner, table, view, cx),
            Self::Relation(check) => check(owner, cx),
        }
    }
}

impl Allowed {
    fn check(&self, value: Node<'_>, view: View, cx: &mut Context<'_>) {
        match self {
            Self::Anything => {}
            Self::OneOf(choices) => check_choice(cx, value, &role_of(value), choices),
            Self::Name(form) => check_form(value, *form, cx),
            Self::Between(least, most) => check_bounds(cx, value, *least..=*most),
            Self::AtLeast(least) => check_bounds(cx, value, *least..=i64::MAX),
            Self::Port if value.as_str().is_some() => check_port_name(cx, value),
            Self::Port => PORT_NUMBER.check(value, view, cx),
            Self::Address => check_text(value, is_address, "an IP address", cx),
            Self::Cidr => check_text(value, is_range, "a range such as `10.0.0.0/8`", cx),
            Self::Labels => {
                for fault in label_faults(value) {
                    cx.report(fault.node, fault.message);
                }
            }
            Self::Text(accepts, described) => check_text(value, *accepts, described, cx),
            Self::Fields(table) => {
                // Any other value is of the wrong type, and so has no fields to speak of.
                if value.is_map() || value.is_null() {
                    check_table(value, table, view, cx);
                }
            }
            Self::Items(table) => {
                for item in value.items() {
                    Self::Fields(table).check(item, view, cx);
                }
            }
            Self::Each(allowed) => {
                for item in value.items() {
                    allowed.check(item, view, cx);
                }
            }
            Self::AtMostItems(most) => {
                let count = value.items().len();
                if count > *most {
                    let role = role_of(value);
                    let message = format!("{role} has {count} items, but the maximum is {most}");
                    cx.report(value, message).help("remove some of the items");
                }
            }
            Self::Distinct => report_repeats(value.items(), cx),
            Self::Checked(check) => check(value, cx),
        }
    }
}

/// Whether a value is absent, null, an empty string or an empty list.
pub(crate) fn is_blank(value: Node<'_>) -> bool {
    !value.is_set() || value.as_str() == Some("") || (value.is_list() && value.is_empty())
}

fn all_of(fields: &[&str]) -> String {
    list(fields.iter().map(|field| quote(field)), "and")
}

fn check_form(value: Node<'_>, form: Form, cx: &mut Context<'_>) {
    if form.accepts(&value.text()) {
        return;
    }
    let noun = if is_item(value) {
        "entry"
    } else {
        value.key().str()
    };
    check_name(cx, value, &format!("the {noun}"), form);
}

fn check_text(value: Node<'_>, accepts: fn(&str) -> bool, described: &str, cx: &mut Context<'_>) {
    let text = value.text();
    if accepts(&text) {
        return;
    }

    let found = if text.is_empty() {
        "empty".to_owned()
    } else {
        quote(&text)
    };
    let role = role_of(value);
    cx.report(value, format!("{role} is {found}, but must be {described}"))
        .help(format!("correct {role}"));
}

fn report_repeats<'a>(values: impl Iterator<Item = Node<'a>>, cx: &mut Context<'_>) {
    for Duplicate { first, again } in duplicates(values, Node::text) {
        cx.report(again, format!("{} is listed twice", quote(&again.text())))
            .related(first, "first listed here")
            .help("remove one of the two, or change it");
    }
}

fn is_address(text: &str) -> bool {
    parse_address(text).is_some()
}

fn is_range(text: &str) -> bool {
    AddressRange::parse(text).is_some()
}

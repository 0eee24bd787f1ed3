//! Runs a schema's `x-kubernetes-validations` on a value.

use std::cell::LazyCell;
use std::collections::HashMap;

use ::cel::Value;

use super::cel_rules::old_self_of;
use super::cel_types;
use super::instance::Instance;
use super::keywords::{Schema, items_of};
use crate::base::wording::quote;
use crate::kube::cel::{self, RuleVerdict, Type};
use crate::kube::decode::decode_base64;
use crate::kube::metadata::Fault;
use crate::yaml::{Node, NodeKind};

/// The rules that did not simply hold.
#[derive(Default)]
pub(crate) struct RuleResults<'a> {
    /// Each points at the value that breaks a rule.
    pub(crate) broken: Vec<Fault<'a>>,
    pub(crate) undecided: Vec<UndecidedRule<'a>>,
}

/// A CEL rule that could not be run.
pub(crate) struct UndecidedRule<'a> {
    pub(crate) rule: Node<'a>,
    pub(crate) why: String,
}

/// Runs the rules that apply when the value is created, at every depth.
pub(super) fn run_rules<'a>(instance: &Instance<'a>, schema: Node<'a>) -> RuleResults<'a> {
    let mut results = RuleResults::default();
    results.walk(instance, schema);
    results
}

impl<'a> RuleResults<'a> {
    fn walk(&mut self, instance: &Instance<'a>, schema: Node<'a>) {
        let schema = Schema::of(schema);
        if instance.value.is_set() {
            self.run_own_rules(instance, &schema);
        }

        if let Some(item_schema) = schema.item_schema() {
            for item in &instance.items {
                self.walk(item, item_schema);
            }
        }
        for field in &instance.fields {
            if let Some(declared) = schema.field_schema(field.name) {
                self.walk(&field.instance, declared);
            }
        }
    }

    fn run_own_rules(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        // Most values have no rule that runs. The clones below share their contents.
        let own = LazyCell::new(|| to_cel(instance, Some(schema.node)));

        for entry in items_of(schema.validations) {
            let rule = entry.get("rule");
            match cel::run_on_create(rule.str(), || Value::clone(&own), old_self_of(entry)) {
                RuleVerdict::Holds => {}
                RuleVerdict::Broken => {
                    let shown = entry.get("message").as_str().unwrap_or(rule.str());
                    let message = format!("it breaks the rule {}", quote(shown));
                    self.broken.push(Fault::new(instance.place, message));
                }
                RuleVerdict::Undecided(why) => self.undecided.push(UndecidedRule { rule, why }),
            }
        }
    }
}

/// The value as the interpreter takes it. The schema decides between kinds that JSON writes alike.
fn to_cel(instance: &Instance<'_>, schema: Option<Node<'_>>) -> Value {
    let node = instance.value;
    let schema = schema.map(Schema::of);
    let schema = schema.as_ref();

    match node.kind() {
        None | Some(NodeKind::Null) => Value::Null,
        Some(NodeKind::Bool) => Value::Bool(node.is_true()),
        Some(NodeKind::Integer | NodeKind::Float) => number_to_cel(node, schema),
        Some(NodeKind::String) => string_to_cel(node.str(), schema),
        Some(NodeKind::List) => {
            let item_schema = schema.and_then(Schema::item_schema);
            let items = instance.items.iter().map(|item| to_cel(item, item_schema));
            items.collect::<Vec<_>>().into()
        }
        Some(NodeKind::Map) => match schema.and_then(Schema::value_schema) {
            Some(value_schema) => map_to_cel(instance, value_schema),
            None => object_to_cel(instance, schema),
        },
    }
}

fn number_to_cel(number: Node<'_>, schema: Option<&Schema<'_>>) -> Value {
    let is_double = schema.is_some_and(|schema| schema.has_type("number"));
    match number.as_i64() {
        Some(whole) if !is_double => Value::Int(whole),
        _ => number
            .as_f64()
            .map_or_else(cel::unsupported_value, Value::Float),
    }
}

fn string_to_cel(text: &str, schema: Option<&Schema<'_>>) -> Value {
    match schema.and_then(|schema| cel_types::type_of(schema.node)) {
        Some(Type::Bytes) => decode_base64(text).map_or_else(cel::unsupported_value, Value::from),
        // A time or a duration.
        Some(Type::Named(..)) => cel::unsupported_value(),
        _ => text.into(),
    }
}

fn map_to_cel(map: &Instance<'_>, value_schema: Node<'_>) -> Value {
    let mut entries = HashMap::new();
    for field in &map.fields {
        entries.insert(
            field.name.to_owned(),
            to_cel(&field.instance, Some(value_schema)),
        );
    }
    entries.into()
}

fn object_to_cel(object: &Instance<'_>, schema: Option<&Schema<'_>>) -> Value {
    let mut fields = HashMap::new();
    for field in &object.fields {
        // A null field of an object counts as absent.
        if field.instance.value.is_null() {
            continue;
        }
        let property = schema.and_then(|schema| schema.property(field.name));
        for spelling in cel_types::spellings(field.name) {
            fields.insert(spelling, to_cel(&field.instance, property));
        }
    }
    fields.into()
}

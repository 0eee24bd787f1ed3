//! Runs a schema's `x-kubernetes-validations` on a value.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::cel_rules::{self, old_self_of};
use super::cel_types::{self, SchemaDeclarations};
use super::instance::Instance;
use super::keywords::{Schema, items_of};
use crate::base::wording::quote;
use crate::kube::cel::{
    self, CelList, CelMap, CelValue, Compiled, ItemIdentity, Moment, OldSelf, RuleInput,
    RuleVerdict, RunBudget, Type,
};
use crate::kube::decode::decode_base64;
use crate::kube::metadata::Fault;
use crate::yaml::{Node, NodeId, NodeKind};

/// What it takes to start a rule on a value, and to keep its result.
const PRICE_OF_A_RUN: usize = 100;

const UNREADABLE: CelValue =
    CelValue::Unknown("it reads a value that is written in an unusual way");

/// What came of running the rules on a value.
#[derive(Default)]
pub(crate) struct RuleResults<'a> {
    /// Each points at the value that breaks a rule.
    pub(crate) broken: Vec<Fault<'a>>,
    pub(crate) undecided: Vec<UndecidedRule<'a>>,
    /// Only such a rule can hold for an unchanged value and not for a new one.
    pub(super) has_met_optional_old_self: bool,
}

/// A CEL rule that could not be run.
pub(crate) struct UndecidedRule<'a> {
    pub(crate) rule: Node<'a>,
    pub(crate) why: &'static str,
}

/// What is being done with a value, which decides what `oldSelf` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RuleOccasion {
    Creation,
    /// An update that leaves the value as it was.
    NoChange,
}

/// Runs the rules at every depth of a value whose schema is `root`, or lies under it.
pub(super) struct RuleRunner<'a, 'b> {
    declarations: SchemaDeclarations<'a>,
    occasion: RuleOccasion,
    budget: &'b mut RunBudget,
    /// By their entries. `None` for a rule that does not compile, which is reported as that.
    compiled: HashMap<NodeId, Option<Compiled>>,
    results: RuleResults<'a>,
}

impl<'a, 'b> RuleRunner<'a, 'b> {
    pub(super) fn new(root: Node<'a>, occasion: RuleOccasion, budget: &'b mut RunBudget) -> Self {
        Self {
            declarations: SchemaDeclarations::of(root),
            occasion,
            budget,
            compiled: HashMap::new(),
            results: RuleResults::default(),
        }
    }

    pub(super) fn run(mut self, instance: &Instance<'a>, schema: Node<'a>) -> RuleResults<'a> {
        self.walk(instance, schema);
        self.results
    }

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
        // Most values have no rule that runs.
        let own = LazyCell::new(|| to_cel(instance, Some(schema.node)));

        for entry in items_of(schema.validations) {
            let rule = entry.get("rule");
            if self.budget.is_spent() {
                // One such report speaks for the rest of the value.
                if self.results.undecided.is_empty() {
                    let why = "the rules before it took all the time that there is";
                    self.results.undecided.push(UndecidedRule { rule, why });
                }
                return;
            }

            let shown = entry.get("message").as_str().unwrap_or(rule.str());
            let message = match self.verdict(entry, schema.node, || CelValue::clone(&own)) {
                RuleVerdict::Holds => continue,
                RuleVerdict::Broken => format!("this value breaks the rule {}", quote(shown)),
                RuleVerdict::Fails(cause) => {
                    format!("the rule {} fails, since {cause}", quote(shown))
                }
                RuleVerdict::Undecided(why) => {
                    self.results.undecided.push(UndecidedRule { rule, why });
                    continue;
                }
            };
            self.results
                .broken
                .push(Fault::new(instance.place, message));
        }
    }

    fn verdict(
        &mut self,
        entry: Node<'a>,
        holder: Node<'a>,
        own: impl Fn() -> CelValue,
    ) -> RuleVerdict {
        self.budget.deduct(PRICE_OF_A_RUN);
        let compiled = self.compiled.entry(entry.id()).or_insert_with(|| {
            self.budget.deduct(entry.get("rule").str().len() * 5);
            let compiled = cel_rules::compile(entry, "rule", holder, &self.declarations).ok()?;
            (*compiled.result() == Type::Bool).then_some(compiled)
        });
        let Some(compiled) = compiled else {
            return RuleVerdict::Holds;
        };

        let old = match (self.occasion, old_self_of(entry)) {
            // A rule about changes holds on creation, unless it asks to run then too.
            (RuleOccasion::Creation, OldSelf::Required) if compiled.uses_old_self => {
                return RuleVerdict::Holds;
            }
            (RuleOccasion::Creation, _) => CelValue::Optional(None),
            (RuleOccasion::NoChange, OldSelf::Required) => own(),
            (RuleOccasion::NoChange, OldSelf::Optional) => {
                self.results.has_met_optional_old_self = true;
                CelValue::Optional(Some(Rc::new(own())))
            }
        };
        compiled.run(RuleInput { own: own(), old }, self.budget)
    }
}

/// The value as a rule sees it. The schema decides between kinds that JSON writes alike.
fn to_cel(instance: &Instance<'_>, schema: Option<Node<'_>>) -> CelValue {
    let node = instance.value;
    let schema = schema.map(Schema::of);
    let schema = schema.as_ref();

    match node.kind() {
        None | Some(NodeKind::Null) => CelValue::Null,
        Some(NodeKind::Bool) => CelValue::Bool(node.is_true()),
        Some(NodeKind::Integer | NodeKind::Float) => number_to_cel(node, schema),
        Some(NodeKind::String) => string_to_cel(node.str(), schema).unwrap_or(UNREADABLE),
        Some(NodeKind::List) => list_to_cel(instance, schema),
        Some(NodeKind::Map) => {
            let mut map = match schema.and_then(Schema::value_schema) {
                Some(value_schema) => map_to_cel(instance, value_schema),
                None => object_to_cel(instance, schema),
            };
            map.is_from_resource = true;
            map.into()
        }
    }
}

fn number_to_cel(number: Node<'_>, schema: Option<&Schema<'_>>) -> CelValue {
    let is_double = schema.is_some_and(|schema| schema.has_type("number"));
    match number.as_i64() {
        Some(whole) if !is_double => CelValue::Int(whole),
        _ => number.as_f64().map_or(UNREADABLE, CelValue::Double),
    }
}

fn string_to_cel(text: &str, schema: Option<&Schema<'_>>) -> Option<CelValue> {
    let schema = schema.filter(|schema| schema.has_type("string"));
    match schema.and_then(Schema::format) {
        // The server checks for one alphabet of base64, and then decodes with the other.
        Some("byte") if text.contains(['+', '/']) => None,
        Some("byte") => Some(CelValue::Bytes(decode_base64(text)?.into())),
        Some("duration") => cel::parse_schema_duration(text).map(CelValue::Duration),
        Some("date") => Moment::parse_date(text).map(CelValue::Timestamp),
        Some("date-time") => Moment::parse(text).map(CelValue::Timestamp),
        _ => Some(text.into()),
    }
}

fn list_to_cel(list: &Instance<'_>, schema: Option<&Schema<'_>>) -> CelValue {
    let item_schema = schema.and_then(Schema::item_schema);
    let items = list.items.iter().map(|item| to_cel(item, item_schema));

    let identity = match schema.and_then(Schema::list_type_name) {
        Some("set") => ItemIdentity::Value,
        Some("map") => {
            let keys = items_of(schema.and_then(|schema| schema.list_map_keys));
            ItemIdentity::Fields(keys.map(|key| cel_types::escaped(key.str())).collect())
        }
        _ => ItemIdentity::Position,
    };
    let has_converted_items = match item_schema.and_then(cel_types::type_of) {
        Some(Type::Bytes | Type::Named("duration" | "timestamp", _)) => true,
        Some(Type::Double) if identity == ItemIdentity::Value => {
            list.items.iter().any(|item| item.value.as_i64().is_some())
        }
        _ => false,
    };

    CelValue::List(Rc::new(CelList {
        has_converted_items,
        items: items.collect(),
        identity,
        is_from_resource: true,
    }))
}

fn map_to_cel(map: &Instance<'_>, value_schema: Node<'_>) -> CelMap {
    let mut entries = CelMap::default();
    for field in &map.fields {
        entries.set_field(field.name, to_cel(&field.instance, Some(value_schema)));
    }
    entries
}

fn object_to_cel(object: &Instance<'_>, schema: Option<&Schema<'_>>) -> CelMap {
    let mut fields = CelMap::default();
    for field in &object.fields {
        // A null field of an object counts as absent.
        if field.instance.value.is_null() {
            continue;
        }

        let property = schema.and_then(|schema| schema.property(field.name));
        let value = to_cel(&field.instance, property);
        if cel_types::is_reserved(field.name) {
            fields.set_field(field.name, value.clone());
        }
        fields.set_field(&cel_types::escaped(field.name), value);
    }
    fields
}

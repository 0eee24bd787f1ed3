//! Holds a value to a schema's keywords, CEL aside.

use std::collections::{BTreeMap, BTreeSet};

use super::effort::{Effort, STEPS_TO_KEEP};
use super::instance::Instance;
use super::keywords::{Schema, items_of};
use crate::base::wording::{list, quote};
use crate::kube::formats;
use crate::kube::metadata::Fault;
use crate::yaml::{Node, NodeKind};

/// A message is cut short before it has shown more of an `enum` than this.
const MOST_CHOICES_SHOWN: usize = 100;

const INT_OR_STRING: &str = "integer or string";

/// What a value is checked as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueRole {
    Resource,
    /// Less is asked of a default than of a resource: neither unique list items, nor the type of an
    /// int-or-string that has no CEL rule.
    Default,
}

pub(super) fn faults<'a>(
    instance: &Instance<'a>,
    schema: Node<'a>,
    role: ValueRole,
    effort: &mut Effort,
) -> Vec<Fault<'a>> {
    let mut conformance = Conformance {
        role,
        effort,
        faults: Vec::new(),
    };
    conformance.value(instance, schema);
    conformance.faults
}

/// One walk over a value and its schema, side by side.
struct Conformance<'a, 'e> {
    role: ValueRole,
    effort: &'e mut Effort,
    faults: Vec<Fault<'a>>,
}

/// The keywords that bound a count, and what is counted.
struct CountKeywords {
    least: &'static str,
    most: &'static str,
    unit: &'static str,
}

const LENGTH: CountKeywords = CountKeywords {
    least: "minLength",
    most: "maxLength",
    unit: "characters",
};
const ITEMS: CountKeywords = CountKeywords {
    least: "minItems",
    most: "maxItems",
    unit: "items",
};
const FIELDS: CountKeywords = CountKeywords {
    least: "minProperties",
    most: "maxProperties",
    unit: "fields",
};

impl<'a> Conformance<'a, '_> {
    /// `what` follows the value's path in a sentence.
    fn fault(&mut self, instance: &Instance<'a>, what: &str) {
        let path = instance.place.path();
        if !self.effort.pay(STEPS_TO_KEEP + path.len() / 10) {
            return;
        }

        let message = match path_in_value(&path) {
            Some(path) => format!("`{path}` {what}"),
            None => format!("it {what}"),
        };
        self.faults.push(Fault::new(instance.place, message));
    }

    fn value(&mut self, instance: &Instance<'a>, schema: Node<'a>) {
        if !self
            .effort
            .pay(1 + schema.entries().len() + instance.value.str().len() / 10)
        {
            return;
        }

        let schema = Schema::of(schema);
        let kind = instance.value.kind();

        if let Some(wanted) = self.wanted_type(&schema)
            && !has_type(instance.value, wanted, &schema)
        {
            let found = kind.map_or("null", NodeKind::described);
            self.fault(
                instance,
                &format!("is {found}, but must be of type {wanted}"),
            );
            return;
        }

        self.choice(instance, &schema);
        match kind {
            None | Some(NodeKind::Null) => return,
            Some(NodeKind::Bool) => {}
            Some(NodeKind::Integer | NodeKind::Float) => self.number(instance, schema.node),
            Some(NodeKind::String) => self.string(instance, &schema),
            Some(NodeKind::List) => self.list(instance, &schema),
            Some(NodeKind::Map) => self.object(instance, &schema),
        }
        self.junctors(instance, &schema);
    }

    fn wanted_type(&self, schema: &Schema<'a>) -> Option<&'a str> {
        let is_enforced = self.role == ValueRole::Resource || schema.validations.is_some();
        if schema.is_int_or_string() && is_enforced {
            return Some(INT_OR_STRING);
        }
        schema.type_name()
    }

    /// The keyword `enum`. A null is never among the choices.
    fn choice(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        let value = instance.value;
        let choices = schema.node.get("enum");
        if choices.items().len() == 0 || self.is_among(value, choices) {
            return;
        }

        let shown = choices.items().take(MOST_CHOICES_SHOWN);
        let mut names: Vec<String> = shown.filter_map(Node::as_written).map(quote).collect();
        if names.len() < choices.items().len() {
            names.push("another value of its `enum`".to_owned());
        }
        self.fault(instance, &format!("must be {}", list(names, "or")));
    }

    fn is_among(&mut self, value: Node<'a>, choices: Node<'a>) -> bool {
        // Only a string can read as a word, so for most values one look-up settles it.
        if let Some(text) = value.as_str()
            && !matches!(text, "" | "true" | "false")
            && text.parse::<f64>().is_err()
        {
            return choices.lists(text);
        }

        value.is_set()
            && self.effort.pay(choices.items().len())
            && choices.items().any(|choice| choice.same_value(value))
    }

    fn number(&mut self, instance: &Instance<'a>, schema: Node<'a>) {
        let Some(number) = instance.value.as_f64() else {
            return;
        };

        if let Some(bound) = schema.get("minimum").as_f64() {
            if number <= bound && schema.get("exclusiveMinimum").is_true() {
                self.fault(instance, &format!("must be above {bound}"));
            } else if number < bound {
                self.fault(instance, &format!("must be at least {bound}"));
            }
        }

        if let Some(bound) = schema.get("maximum").as_f64() {
            if number >= bound && schema.get("exclusiveMaximum").is_true() {
                self.fault(instance, &format!("must be below {bound}"));
            } else if number > bound {
                self.fault(instance, &format!("must be at most {bound}"));
            }
        }

        if let Some(factor) = schema.get("multipleOf").as_f64()
            && !is_multiple(number, factor)
        {
            self.fault(instance, &format!("is not a multiple of {factor}"));
        }
    }

    fn count(
        &mut self,
        instance: &Instance<'a>,
        schema: &Schema<'a>,
        count: usize,
        keywords: &CountKeywords,
    ) {
        let CountKeywords { least, most, unit } = keywords;
        let count = i64::try_from(count).unwrap_or(i64::MAX);

        if let Some(bound) = schema.node.get(least).as_i64()
            && count < bound
        {
            self.fault(
                instance,
                &format!("has {count} {unit}, and its `{least}` is {bound}"),
            );
        } else if let Some(bound) = schema.node.get(most).as_i64()
            && count > bound
        {
            self.fault(
                instance,
                &format!("has {count} {unit}, and its `{most}` is {bound}"),
            );
        }
    }

    fn string(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        let text = instance.value.str();
        self.count(instance, schema, text.chars().count(), &LENGTH);

        if let Some(written) = schema.pattern.map(Node::str)
            && self.effort.rules_out(written, text)
        {
            self.fault(instance, &format!("does not match {}", quote(written)));
        }

        if let Some(format) = schema.format()
            && self.effort.pay(STEPS_TO_KEEP)
            && !formats::accepts(format, text)
        {
            self.fault(instance, &format!("is not of the format `{format}`"));
        }
    }

    fn list(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        self.count(instance, schema, instance.items.len(), &ITEMS);

        if let Some(item_schema) = schema.item_schema() {
            for item in &instance.items {
                self.value(item, item_schema);
            }
        }

        if self.role == ValueRole::Resource
            && matches!(schema.list_type_name(), Some("set" | "map"))
            && let Some(repeat) = first_repeat(&instance.items, schema.list_map_keys)
        {
            self.fault(repeat, "repeats an earlier item");
        }
    }

    fn object(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        self.count(instance, schema, instance.fields.len(), &FIELDS);

        let mut required: Vec<&str> = items_of(schema.required).map(Node::str).collect();
        if schema.is_embedded_resource() {
            required.extend(["apiVersion", "kind"]);
        }
        if self.effort.pay(required.len() + instance.fields.len()) {
            self.require(instance, &required);
        }

        let is_closed = schema.additional_properties.and_then(Node::as_bool) == Some(false);
        for field in &instance.fields {
            if let Some(declared) = schema.field_schema(field.name) {
                self.value(&field.instance, declared);
            } else if is_closed {
                self.fault(&field.instance, "is not allowed");
            }
        }
    }

    fn require(&mut self, object: &Instance<'a>, names: &[&str]) {
        let fields = object.by_name();
        for name in names.iter().filter(|name| !fields.contains_key(**name)) {
            self.fault(object, &format!("lacks the required field {}", quote(name)));
        }
    }

    fn junctors(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        for inner in items_of(schema.all_of) {
            if !self.effort.pay(1) {
                return;
            }
            self.value(instance, inner);
        }

        if count_fitting(instance, schema.any_of, self.effort) == Some(0) {
            self.fault(instance, "fits none of the schemas in `anyOf`");
        }

        if let Some(count) = count_fitting(instance, schema.one_of, self.effort)
            && count != 1
        {
            self.fault(instance, &format!("fits {count} of the schemas in `oneOf`"));
        }

        if schema
            .not
            .is_some_and(|inner| fits_junctor(instance, inner, self.effort))
        {
            self.fault(instance, "fits the schema in `not`");
        }
    }
}

/// How many of a junctor's schemas a value fits. `None` if there are no schemas.
fn count_fitting<'a>(
    instance: &Instance<'a>,
    schemas: Option<Node<'a>>,
    effort: &mut Effort,
) -> Option<usize> {
    let schemas = schemas.filter(|schemas| !schemas.is_empty())?;
    if !effort.pay(schemas.items().len()) {
        return None;
    }

    let fitting = schemas
        .items()
        .filter(|inner| fits_junctor(instance, *inner, effort));
    Some(fitting.count())
}

/// What a resource is held to beyond a default cannot be stated inside a junctor.
fn fits_junctor<'a>(instance: &Instance<'a>, junctor: Node<'a>, effort: &mut Effort) -> bool {
    faults(instance, junctor, ValueRole::Default, effort).is_empty()
}

fn has_type(value: Node<'_>, wanted: &str, schema: &Schema<'_>) -> bool {
    let is_hidden = || {
        schema
            .format()
            .is_some_and(|format| formats::hides_type(format, wanted))
    };
    match value.kind() {
        None | Some(NodeKind::Null) => schema.is_nullable(),
        Some(NodeKind::Bool) => wanted == "boolean",
        Some(NodeKind::Integer | NodeKind::Float) => match wanted {
            "number" => true,
            "integer" | INT_OR_STRING => value.as_i64().is_some(),
            _ => false,
        },
        Some(NodeKind::String) => matches!(wanted, "string" | INT_OR_STRING) || is_hidden(),
        Some(NodeKind::List) => wanted == "array" || is_hidden(),
        Some(NodeKind::Map) => wanted == "object",
    }
}

/// With some room for rounding, as on the server.
fn is_multiple(number: f64, factor: f64) -> bool {
    let quotient = number / factor;
    factor > 0.0 && (quotient - quotient.round()).abs() <= 1e-9 * quotient.abs()
}

/// The first item that equals an earlier one: in the fields named by `keys`, or else as a whole.
fn first_repeat<'i, 'a>(
    items: &'i [Instance<'a>],
    keys: Option<Node<'_>>,
) -> Option<&'i Instance<'a>> {
    let mut seen = BTreeSet::new();
    items
        .iter()
        .find(|item| !seen.insert(identity_of(item, keys)))
}

/// What tells an item from the others: its keys in a `map` list, and all of it in a `set`.
fn identity_of(item: &Instance<'_>, keys: Option<Node<'_>>) -> BTreeMap<String, String> {
    let Some(keys) = keys else {
        return BTreeMap::from([(String::new(), item.fingerprint())]);
    };

    let key_fields = item.fields.iter().filter(|field| keys.lists(field.name));
    key_fields
        .map(|field| (field.name.to_owned(), field.instance.fingerprint()))
        .collect()
}

/// The part of a node's path that lies within the example or the default. `None` for the whole.
fn path_in_value(path: &str) -> Option<&str> {
    let inner = if path.starts_with('[') {
        // An example's path starts with its position in the list.
        path.split_once("].")?.1
    } else if let Some((_, in_default)) = path.rsplit_once(".default") {
        in_default.trim_start_matches('.')
    } else {
        path
    };
    (!inner.is_empty()).then_some(inner)
}

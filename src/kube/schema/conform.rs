//! Holds a value to a schema, CEL aside.

use super::formats;
use super::instance::Instance;
use super::keywords::{Schema, is_on};
use crate::base::go::pattern;
use crate::base::wording::quote;
use crate::kube::metadata::FaultPair;
use crate::yaml::{Node, NodeKind};

/// Less is asked of a default than of a resource: neither unique list items, nor the type of an int-or-string
/// that has no CEL rule.
pub(crate) fn faults<'a>(
    instance: &Instance<'a>,
    schema: Node<'a>,
    is_resource: bool,
) -> Vec<FaultPair<'a>> {
    let mut check = Check {
        faults: Vec::new(),
        is_resource,
    };
    check.value(instance, schema);
    check.faults
}

struct Check<'a> {
    faults: Vec<FaultPair<'a>>,
    is_resource: bool,
}

fn same(a: &Instance<'_>, b: &Instance<'_>) -> bool {
    if a.value.is_map() && b.value.is_map() {
        a.fields.len() == b.fields.len()
            && a.fields
                .iter()
                .all(|(name, field)| b.field(name).is_some_and(|other| same(field, other)))
    } else {
        a.value.same_value(b.value)
    }
}

impl<'a> Check<'a> {
    fn fault(&mut self, instance: &Instance<'a>, what: &str) {
        let path = instance.place.path();
        // An example's path starts with its position in the list.
        let path = if path.starts_with('[') {
            path.split_once("].").map_or("", |(_, rest)| rest)
        } else {
            path.rsplit_once(".default")
                .map_or(&*path, |(_, rest)| rest.trim_start_matches('.'))
        };
        self.faults.push((
            instance.place,
            if path.is_empty() {
                format!("it {what}")
            } else {
                format!("`{path}` {what}")
            },
        ));
    }

    fn value(&mut self, instance: &Instance<'a>, node: Node<'a>) {
        let (schema, value) = (Schema::of(node), instance.value);
        let wanted =
            if is_on(schema.int_or_string) && (self.is_resource || schema.validations.is_some()) {
                "integer or string"
            } else {
                schema.type_name()
            };
        let fits = match value.kind() {
            None | Some(NodeKind::Null) => is_on(schema.nullable),
            Some(NodeKind::String | NodeKind::List)
                if formats::hides_type(node.get("format").str(), wanted) =>
            {
                true
            }
            Some(NodeKind::Bool) => wanted == "boolean",
            Some(NodeKind::Integer | NodeKind::Float) => {
                wanted == "number" || (wanted.starts_with("integer") && value.as_i64().is_some())
            }
            Some(NodeKind::String) => wanted.ends_with("string"),
            Some(NodeKind::List) => wanted == "array",
            Some(NodeKind::Map) => wanted == "object",
        };
        if !fits && !wanted.is_empty() {
            return self.fault(
                instance,
                &format!(
                    "is {}, but must be of type {wanted}",
                    value.kind().map_or("null", NodeKind::described)
                ),
            );
        }
        let choices = node.get("enum").items();
        if choices.len() > 0
            && !choices
                .clone()
                .any(|choice| value.is_set() && choice.same_value(value))
        {
            let names: Vec<&str> = choices.filter_map(Node::as_written).collect();
            self.fault(
                instance,
                &format!("must be one of {}", quote(&names.join(", "))),
            );
        }
        match value.kind() {
            None | Some(NodeKind::Null) => return,
            Some(NodeKind::Bool) => {}
            Some(NodeKind::Integer | NodeKind::Float) => self.number(instance, node),
            Some(NodeKind::String) => self.string(instance, &schema),
            Some(NodeKind::List) => self.list(instance, &schema),
            Some(NodeKind::Map) => self.object(instance, &schema),
        }
        self.junctors(instance, &schema);
    }

    fn number(&mut self, instance: &Instance<'a>, schema: Node<'a>) {
        let number = instance.value.as_f64().unwrap_or_default();
        for (keyword, exclusive, sign) in [
            ("minimum", "exclusiveMinimum", 1.0),
            ("maximum", "exclusiveMaximum", -1.0),
        ] {
            if let Some(bound) = schema.get(keyword).as_f64().filter(|&bound| {
                sign * number < sign * bound || (number == bound && schema.get(exclusive).is_true())
            }) {
                self.fault(instance, &format!("is beyond its {keyword}, {bound}"));
            }
        }
        let is_whole = |quotient: f64| (quotient - quotient.round()).abs() <= 1e-9 * quotient.abs();
        if let Some(factor) = schema
            .get("multipleOf")
            .as_f64()
            .filter(|&factor| factor <= 0.0 || !is_whole(number / factor))
        {
            self.fault(instance, &format!("is not a multiple of {factor}"));
        }
    }

    fn count(
        &mut self,
        instance: &Instance<'a>,
        schema: Node<'a>,
        count: usize,
        [least, most, unit]: [&str; 3],
    ) {
        let broken = [(least, 1), (most, -1)]
            .into_iter()
            .find_map(|(keyword, sign)| {
                schema
                    .get(keyword)
                    .as_i64()
                    .filter(|&bound| sign * (count as i128) < sign * i128::from(bound))
                    .map(|bound| (keyword, bound))
            });
        if let Some((keyword, bound)) = broken {
            self.fault(
                instance,
                &format!("has {count} {unit}, and its `{keyword}` is {bound}"),
            );
        }
    }

    fn string(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        let (text, format) = (instance.value.str(), schema.node.get("format").str());
        self.count(
            instance,
            schema.node,
            text.chars().count(),
            ["minLength", "maxLength", "characters"],
        );
        if let Some(written) = schema
            .pattern
            .map(Node::str)
            .filter(|written| pattern::is_match(written, text) == Some(false))
        {
            self.fault(instance, &format!("does not match {}", quote(written)));
        }
        if !formats::accepts(format, text) {
            self.fault(instance, &format!("is not of the format `{format}`"));
        }
    }

    fn list(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        self.count(
            instance,
            schema.node,
            instance.items.len(),
            ["minItems", "maxItems", "items"],
        );
        schema.item_schema().into_iter().for_each(|items| {
            instance
                .items
                .iter()
                .for_each(|item| self.value(item, items))
        });
        let same_key = |a: &Instance<'_>, b: &Instance<'_>, key: Node<'_>| match (
            a.field(key.str()),
            b.field(key.str()),
        ) {
            (Some(a), Some(b)) => same(a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        let is_repeat = |a: &Instance<'_>, b: &Instance<'_>| match schema.map_keys {
            Some(keys) => keys.items().all(|key| same_key(a, b, key)),
            None => same(a, b),
        };
        // Comparing each pair is quadratic, and no example has so long a list.
        let unique = instance
            .items
            .iter()
            .enumerate()
            .take(2000)
            .filter(|_| matches!(schema.list_type.map(Node::str), Some("set" | "map")));
        if let Some((_, repeat)) = unique
            .filter(|_| self.is_resource)
            .find(|(position, item)| {
                instance.items[..*position]
                    .iter()
                    .any(|earlier| is_repeat(earlier, item))
            })
        {
            self.fault(repeat, "repeats an earlier item");
        }
    }

    fn object(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        self.count(
            instance,
            schema.node,
            instance.fields.len(),
            ["minProperties", "maxProperties", "fields"],
        );
        let of_resource = ["apiVersion", "kind"]
            .into_iter()
            .filter(|_| is_on(schema.embedded));
        for name in schema
            .required
            .into_iter()
            .flat_map(Node::items)
            .map(Node::str)
            .chain(of_resource)
            .filter(|name| instance.field(name).is_none())
        {
            self.fault(
                instance,
                &format!("lacks the required field {}", quote(name)),
            );
        }
        for (name, field) in &instance.fields {
            match schema.property(name).or(schema.value_schema()) {
                Some(declared) => self.value(field, declared),
                None if schema.additional.and_then(Node::as_bool) == Some(false) => {
                    self.fault(field, "is not allowed")
                }
                None => {}
            }
        }
    }

    fn junctors(&mut self, instance: &Instance<'a>, schema: &Schema<'a>) {
        schema
            .all_of
            .into_iter()
            .flat_map(Node::items)
            .for_each(|inner| self.value(instance, inner));
        let holds = |inner: &Node<'a>| faults(instance, *inner, false).is_empty();
        let matches = |list: Option<Node<'a>>| {
            list.filter(|list| !list.is_empty())
                .map(|list| list.items().filter(holds).count())
        };
        if matches(schema.any_of) == Some(0) {
            self.fault(instance, "fits none of the schemas in `anyOf`");
        }
        if let Some(count) = matches(schema.one_of).filter(|&count| count != 1) {
            self.fault(instance, &format!("fits {count} of the schemas in `oneOf`"));
        }
        if schema.not.as_ref().is_some_and(holds) {
            self.fault(instance, "fits the schema in `not`");
        }
    }
}

//! Makes up values for a field: some that are right elsewhere, and some that are nearly right.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::super::client::ApiClient;
use super::super::mutations::{pick, seeded};
use super::samples::{self, Samples};
use super::sites::{self, FieldName};
use crate::kube::types::{Shape, Struct};

/// The parts of the API server's OpenAPI document that have the choices of a bundle's fields.
const OPEN_API_GROUPS: [&str; 6] = [
    "api/v1",
    "apis/admissionregistration.k8s.io/v1",
    "apis/apps/v1",
    "apis/networking.k8s.io/v1",
    "apis/policy/v1",
    "apis/scheduling.k8s.io/v1",
];

pub(super) struct ValueMaker {
    random: Rng,
    /// For `Type.field`: its values in the samples, and the choices that OpenAPI lists for it.
    known: BTreeMap<String, Vec<Value>>,
    pools: Samples,
}

impl ValueMaker {
    pub(super) async fn new(samples: &Samples, client: &ApiClient) -> Self {
        let mut maker = Self {
            random: seeded().fork(),
            known: BTreeMap::new(),
            pools: Samples::read(),
        };
        maker.learn_from_samples(samples);
        for group in OPEN_API_GROUPS {
            maker.learn_choices(&client.get(&format!("/openapi/v3/{group}")).await);
        }
        maker
    }

    fn learn_from_samples(&mut self, samples: &Samples) {
        for sample in &samples.kinds {
            for part in &sample.parts {
                let mut object = sample.base.clone();
                samples::merge(&mut object, &part.places[0], &part.value);

                for site in sites::of(&object, &sample.shape(), &samples.untouched) {
                    for field in site.fields(&samples.untouched) {
                        if let Some(value) = object.pointer(&site.pointer).unwrap().get(field.name)
                        {
                            self.learn(site.name_of(field).owner, field.name, value);
                        }
                    }
                }
            }
        }
    }

    fn learn_choices(&mut self, document: &Value) {
        for (full_name, schema) in document["components"]["schemas"].as_object().unwrap() {
            let owner = full_name.rsplit('.').next().unwrap();
            for (field, property) in schema["properties"].as_object().into_iter().flatten() {
                for choice in property["enum"].as_array().into_iter().flatten() {
                    self.learn(owner, field, choice);
                }
                for choice in property["items"]["enum"].as_array().into_iter().flatten() {
                    self.learn(owner, field, &json!([choice]));
                }
            }
        }
    }

    fn learn(&mut self, owner: &str, field: &str, value: &Value) {
        let known = self.known.entry(format!("{owner}.{field}")).or_default();
        if !known.contains(value) {
            known.push(value.clone());
        }
    }

    /// What to put in place of a field's value. `None` removes it.
    pub(super) fn replacement(
        &mut self,
        name: FieldName,
        shape: &Shape,
        old: Option<&Value>,
        object: &Value,
    ) -> Option<Value> {
        let chance = self.random.u8(..100);
        if chance < 15 && old.is_some() {
            return None;
        }
        if chance == 99 {
            return Some(self.of_wrong_type(shape));
        }
        if chance >= 90 && matches!(shape, Shape::String) {
            // A text from elsewhere in the object makes names clash, or refer to each other.
            let mut texts = Vec::new();
            add_texts(object, &mut texts);
            return Some(json!(pick(&mut self.random, &texts)));
        }

        let known = self.known_value(name);
        match (old, known) {
            (_, Some(known)) if chance < 40 && old != Some(&known) => Some(known),
            (Some(old), _) => Some(self.varied(shape, old)),
            (None, Some(known)) => Some(self.varied(shape, &known)),
            (None, None) => Some(self.made_up(shape)),
        }
    }

    fn known_value(&mut self, name: FieldName) -> Option<Value> {
        let known = self.known.get(&format!("{}.{}", name.owner, name.field))?;
        Some(pick(&mut self.random, known).clone())
    }

    fn of_wrong_type(&mut self, shape: &Shape) -> Value {
        match shape {
            Shape::List(_) => json!({}),
            Shape::Map(_) | Shape::Struct(_) => json!([]),
            Shape::Int32 | Shape::Int64 | Shape::Bool => json!("1"),
            _ => json!(["a"]),
        }
    }

    /// A value near to this one.
    fn varied(&mut self, shape: &Shape, value: &Value) -> Value {
        match (shape, value) {
            (Shape::String | Shape::IntOrString, Value::String(text)) if self.random.bool() => {
                json!(self.varied_text(text))
            }
            (Shape::Int32 | Shape::Int64, Value::Number(number)) if self.random.u8(..4) == 0 => {
                json!(number.as_i64().unwrap() + self.random.i64(-1..=1))
            }
            (Shape::List(item), Value::Array(items)) => self.varied_list(item, items.clone()),
            (Shape::Map(inner), Value::Object(entries)) => self.varied_map(inner, entries.clone()),
            _ => self.made_up(shape),
        }
    }

    fn varied_text(&mut self, text: &str) -> String {
        match self.random.u8(..10) {
            0 => text.to_lowercase(),
            1 => text.to_uppercase(),
            2 => text.chars().skip(1).collect(),
            3 | 4 => format!(
                "{}{text}",
                pick(&mut self.random, &["/", ".", "..", "../", " ", "0", "_"])
            ),
            5 | 6 => format!(
                "{text}{}",
                pick(
                    &mut self.random,
                    &["-", ".", "/", " ", "x", "/..", "_a", "0"]
                )
            ),
            _ => {
                let length = *pick(&mut self.random, &[15, 16, 63, 64, 253, 254]);
                format!("{text:a<length$}")
            }
        }
    }

    fn varied_list(&mut self, item: &Shape, mut items: Vec<Value>) -> Value {
        if items.is_empty() {
            return json!([self.made_up(item)]);
        }

        let position = self.random.usize(..items.len());
        match self.random.u8(..8) {
            0 => items.clear(),
            1 => drop(items.remove(position)),
            2 => items.push(items[position].clone()),
            3 => items.reverse(),
            4 | 5 => items.push(self.varied(item, &items[position])),
            _ => items[position] = self.varied(item, &items[position]),
        }
        items.into()
    }

    fn varied_map(&mut self, inner: &Shape, mut entries: Map<String, Value>) -> Value {
        let Some(key) = self
            .random
            .choice(entries.keys().cloned().collect::<Vec<_>>())
        else {
            return self.made_up_map(inner);
        };

        let value = entries.remove(&key).unwrap();
        match self.random.u8(..6) {
            0 => {}
            1 => drop(entries.insert(self.varied_text(&key), value)),
            2 | 3 => drop(entries.insert(key, self.varied(inner, &value))),
            _ => {
                entries.insert(key, value);
                entries.insert(
                    pick(&mut self.random, &self.pools.keys).clone(),
                    self.made_up(inner),
                );
            }
        }
        entries.into()
    }

    fn made_up(&mut self, shape: &Shape) -> Value {
        let random = &mut self.random;
        match shape {
            Shape::Bool => json!(random.bool()),
            Shape::Int32 | Shape::Int64 | Shape::Float => json!(pick(random, &self.pools.numbers)),
            Shape::IntOrString if random.bool() => self.made_up(&Shape::Int32),
            Shape::Quantity => pick(random, &self.pools.quantities).clone(),
            Shape::Base64 => json!(pick(random, &["", "YQ==", "e30=", "W10=", "YQ", "a b"])),
            Shape::Time => json!(pick(random, &["2024-05-01T12:00:00Z", "2024-05-01"])),
            Shape::List(item) => json!([self.made_up(item)]),
            Shape::Map(inner) => self.made_up_map(inner),
            Shape::Struct(owner) => self.made_up_struct(owner),
            _ => json!(pick(random, &self.pools.strings)),
        }
    }

    fn made_up_map(&mut self, inner: &Shape) -> Value {
        let key = pick(&mut self.random, &self.pools.keys).clone();
        json!({key: self.made_up(inner)})
    }

    /// Up to three fields, with values that are right in some sample.
    fn made_up_struct(&mut self, owner: &'static Struct) -> Value {
        let fields = sites::changeable_fields(owner, &self.pools.untouched);
        let count = self.random.usize(..=3);

        let mut entries = Map::new();
        for field in self.random.choose_multiple(fields, count) {
            let name = FieldName {
                owner: owner.name(),
                field: field.name,
            };
            let value = self
                .known_value(name)
                .unwrap_or_else(|| self.made_up(&field.shape));
            entries.insert(field.name.to_owned(), value);
        }
        entries.into()
    }
}

fn add_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => {
            for item in items {
                add_texts(item, texts);
            }
        }
        Value::Object(entries) => {
            for inner in entries.values() {
                add_texts(inner, texts);
            }
        }
        _ => {}
    }
}

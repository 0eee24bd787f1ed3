//! Reads `samples.yaml`: a valid object of each kind, and its optional parts.

use fastrand::Rng;
use serde::Deserialize;
use serde_json::Value;

use crate::kube::types::{Shape, Struct};
use crate::lint::testing::pointer;

#[derive(Deserialize)]
pub(super) struct Samples {
    pub(super) kinds: Vec<Sample>,
    /// Fields that are never changed, as `Type.field` or `*.field`.
    pub(super) untouched: Vec<String>,
    pub(super) strings: Vec<String>,
    pub(super) keys: Vec<String>,
    pub(super) numbers: Vec<i64>,
    pub(super) quantities: Vec<Value>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Sample {
    #[serde(rename = "type")]
    type_name: String,
    /// Its share of the trials.
    weight: usize,
    #[serde(flatten)]
    pub(super) home: Home,
    /// Whether an upgrade is tried on it.
    #[serde(default)]
    replaceable: bool,
    pub(super) base: Value,
    groups: Vec<PartGroup>,
    #[serde(skip)]
    pub(super) parts: Vec<OptionalPart>,
}

/// Where in the fixture an object goes.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Home {
    /// At this pointer in the CSV.
    Csv(String),
    File(String),
}

/// Parts that can go to the same places.
#[derive(Clone, Deserialize)]
struct PartGroup {
    at: Vec<String>,
    parts: Vec<Value>,
}

#[derive(Clone)]
pub(super) struct OptionalPart {
    /// Pointers into the base. At the first, the part is valid.
    pub(super) places: Vec<String>,
    pub(super) value: Value,
}

impl Samples {
    pub(super) fn read() -> Self {
        let written = pointer::parse(include_str!("samples.yaml"));
        let mut samples: Self = serde_json::from_value(written).unwrap();

        for sample in &mut samples.kinds {
            for group in std::mem::take(&mut sample.groups) {
                for value in group.parts {
                    let places = group.at.clone();
                    sample.parts.push(OptionalPart { places, value });
                }
            }
        }
        samples
    }

    pub(super) fn draw(&self, random: &mut Rng) -> &Sample {
        let by_weight: Vec<&Sample> = self
            .kinds
            .iter()
            .flat_map(|sample| std::iter::repeat_n(sample, sample.weight))
            .collect();
        random.choice(by_weight).unwrap()
    }

    pub(super) fn draw_replaceable(&self, random: &mut Rng) -> &Sample {
        let replaceable: Vec<&Sample> = self.kinds.iter().filter(|kind| kind.replaceable).collect();
        random.choice(replaceable).unwrap()
    }
}

impl Sample {
    pub(super) fn shape(&self) -> Shape {
        Shape::Struct(Struct::named(&self.type_name))
    }
}

/// Puts a part into an object. Mappings are merged, and lists of mappings are joined.
pub(super) fn merge(object: &mut Value, place: &str, part: &Value) {
    merge_values(object.pointer_mut(place).unwrap(), part);
}

fn merge_values(value: &mut Value, part: &Value) {
    match (value, part) {
        (Value::Object(fields), Value::Object(added)) => {
            for (name, inner) in added {
                merge_values(fields.entry(name).or_insert(Value::Null), inner);
            }
        }
        (Value::Array(items), Value::Array(added)) if added.iter().any(Value::is_object) => {
            for item in added {
                if !items.contains(item) {
                    items.push(item.clone());
                }
            }
        }
        (value, _) => *value = part.clone(),
    }
}

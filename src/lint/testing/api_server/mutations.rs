//! Seeded changes to a valid schema. `MUTATION_SEED` draws others.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Trial, schema_trial};
use crate::lint::testing::pointer;

/// Where a schema is changed: at its top, twice as often as at each place one level down.
const PLACES_IN_SCHEMA: [&str; 5] = [
    "",
    "",
    "/items",
    "/properties/name",
    "/additionalProperties",
];

pub(super) fn seeded() -> Rng {
    let seed = match std::env::var("MUTATION_SEED") {
        Ok(text) => text.parse().unwrap(),
        Err(_) => 1,
    };
    Rng::with_seed(seed)
}

pub(super) fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn pick_from<'a>(random: &mut Rng, list: &'a Value) -> &'a Value {
    pick(random, list.as_array().unwrap())
}

/// Valid schemas, each with one or two keywords put in or taken out.
pub(super) fn schemas(count: usize) -> Vec<Trial> {
    let parts = pointer::parse(include_str!("schemas.yaml"));
    let mut random = seeded();

    let mut trials = Vec::new();
    for _ in 0..count {
        let mut schema = pick_from(&mut random, &parts["bases"]).clone();
        for _ in 0..random.usize(1..=2) {
            mutate_schema(&mut schema, &parts, &mut random);
        }
        trials.push(schema_trial(schema.to_string()));
    }
    trials
}

fn mutate_schema(schema: &mut Value, parts: &Value, random: &mut Rng) {
    let mut place = *pick(random, &PLACES_IN_SCHEMA);
    if !schema.pointer(place).is_some_and(Value::is_object) {
        place = "";
    }
    let keywords = schema.pointer_mut(place).unwrap().as_object_mut().unwrap();

    match random.u8(..8) {
        0 if !keywords.is_empty() => {
            let keyword = random.choice(keywords.keys()).unwrap().clone();
            keywords.remove(&keyword);
        }
        1 | 2 => {
            let rule = pick_from(random, &parts["rules"]);
            keywords.insert("x-kubernetes-validations".into(), json!([{"rule": rule}]));
        }
        _ => {
            let added = pick_from(random, &parts["keywords"]);
            keywords.extend(added.as_object().unwrap().clone());
        }
    }
}

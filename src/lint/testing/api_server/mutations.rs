//! Seeded changes to a valid schema and a valid deployment.

use fastrand::Rng;
use serde_json::Value;

use crate::lint::rule::example::{DEPLOYMENT, SCHEMA};
use crate::lint::testing::case::{Case, pointers};
use crate::yaml::Document;

fn parse(yaml: &str) -> Value {
    serde_json::to_value(Document::of(yaml).root()).unwrap()
}

fn seeded() -> Rng {
    Rng::with_seed(std::env::var("MUTATION_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

/// Valid schemas, each with one or two keywords put in or taken out, at its top or one level down.
pub(crate) fn schemas(count: usize) -> Vec<(String, Case)> {
    let (parts, mut random) = (parse(include_str!("schemas.yaml")), seeded());
    let [bases, keywords, rules] =
        ["bases", "keywords", "rules"].map(|name| parts[name].as_array().unwrap());
    let mutate = |_| {
        let mut schema = pick(&mut random, bases).clone();
        for _ in 0..random.usize(1..=2) {
            let place = *pick(
                &mut random,
                &[
                    "",
                    "",
                    "/items",
                    "/properties/name",
                    "/additionalProperties",
                ],
            );
            let place = if schema.pointer(place).is_some_and(Value::is_object) {
                place
            } else {
                ""
            };
            let target = schema.pointer_mut(place).unwrap().as_object_mut().unwrap();
            match random.u8(..8) {
                0 if !target.is_empty() => {
                    _ = target.remove(&random.choice(target.keys()).unwrap().clone())
                }
                1 | 2 => {
                    let rule = serde_json::json!([{"rule": pick(&mut random, rules)}]);
                    target.insert("x-kubernetes-validations".into(), rule);
                }
                _ => target.extend(pick(&mut random, keywords).as_object().unwrap().clone()),
            }
        }
        let mut case = Case::new(&[]);
        case.edit_value(SCHEMA, "/properties/gear", Some(&schema.to_string()));
        (schema.to_string(), case)
    };
    (0..count).map(mutate).collect()
}

/// A deployment that uses the fields that operators use, each time with one value removed or replaced.
pub(crate) fn pod_templates(count: usize) -> Vec<(String, Case)> {
    let (text, mut random) = (include_str!("deployment.yaml"), seeded());
    let (base, mut places) = (parse(text), Vec::new());
    pointers(&base, "", &mut places);
    let mutate = |_| {
        let place = pick(&mut random, &places);
        let values: &[&str] = match base.pointer(place).unwrap() {
            Value::String(_) => &[
                "''",
                "Not Valid",
                "a/../b",
                "/a",
                "cache",
                "'-1'",
                "'1'",
                "Never",
                "7",
            ],
            Value::Number(_) => &["0", "-1", "2", "70000", "4294967296", "'1'"],
            Value::Bool(_) => &["true", "false", "'true'"],
            Value::Array(_) => &["[]", "{}"],
            _ => &["{}", "[]"],
        };
        let is_item = place.rsplit('/').next().unwrap().parse::<usize>().is_ok();
        let value = (is_item || random.u8(..4) > 0).then(|| *pick(&mut random, values));
        let mut case = Case::new(&[]);
        case.edit_value(DEPLOYMENT, "spec", Some(&base.to_string()));
        case.edit_value(DEPLOYMENT, &format!("/spec{place}"), value);
        (format!("{place} = {value:?}"), case)
    };
    (0..count).map(mutate).collect()
}

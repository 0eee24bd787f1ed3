//! Puts generated CEL expressions to both us and the API server.
//!
//! `CEL_SEEDS=FIRST..END` chooses other expressions, or more of them.

use std::collections::BTreeMap;
use std::ops::Range;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::cel_grammar::{self, CelGenerator};
use super::client::{ApiClient, Reply};
use crate::kube::cel::CelRefusal;
use crate::kube::schema::{Analysis, Topic};

const SEEDS: Range<u64> = 0..300;
const EXPRESSIONS_AT_ONCE: usize = 8;
const BUDGET_FOR_A_RULE: u64 = 10_000_000;

/// What comes of a CRD. The server stops at the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum CelOutcome {
    DoesNotCompile,
    /// The rule is false for the default.
    DefaultRefused,
    /// The rule ends in an error.
    DefaultFails,
    TooDear,
    /// Only we say this.
    Undecided,
    Accepted,
}

/// The schema of a whole resource, with one generated expression in it.
fn generated_schema(seed: u64) -> Value {
    let mut generator = CelGenerator::new(seed);
    if generator.random.u8(..5) == 0 {
        generator.mistyping = 0.25;
    }
    let depth = generator.random.usize(2..=4);

    match seed % 10 {
        0 => {
            let message = generator.text("string", depth);
            let entry = json!({"rule": "true", "messageExpression": message});
            resource(holder(&mut generator, entry, &message))
        }
        1 => resource(rule_holder(&mut generator, depth)),
        2..=4 => at_the_limit(rule_holder(&mut generator, depth), &mut generator),
        _ => resource(with_default(
            rule_holder(&mut generator, depth),
            &mut generator,
        )),
    }
}

fn resource(spec: Value) -> Value {
    json!({"type": "object", "properties": {"spec": spec}})
}

fn rule_holder(generator: &mut CelGenerator, depth: usize) -> Value {
    // Most calls of any function on any values have no type, so they are made only at the top.
    let start = if generator.random.u8(..6) == 0 {
        "oddity"
    } else {
        "bool"
    };
    let rule = generator.text(start, depth);
    let mut entry = json!({"rule": rule});
    if rule.contains("oldSelf.?") && generator.random.u8(..4) > 0 {
        entry["optionalOldSelf"] = true.into();
    }
    holder(generator, entry, &rule)
}

/// An object with the fields that an expression reads. Its `title` says which field it is, if it is
/// the only one and has taken the object's place.
fn holder(generator: &mut CelGenerator, entry: Value, expression: &str) -> Value {
    let mut properties = serde_json::Map::new();
    for field in cel_grammar::fields().filter(|field| expression.contains(field)) {
        let schema = generated_json(generator, &format!("Schema_{field}"));
        properties.insert(field.replace("__dash__", "-"), schema);
    }

    if let [(name, schema)] = properties.iter().collect::<Vec<_>>()[..]
        && generator.random.bool()
    {
        let selection = format!("elf.{name}");
        if expression.matches("elf").count() == expression.matches(&selection).count() {
            let entry = entry.to_string().replace(&selection, "elf");
            let mut schema = schema.clone();
            schema["title"] = name.as_str().into();
            schema["x-kubernetes-validations"] = json!([entry.parse::<Value>().unwrap()]);
            return schema;
        }
    }
    json!({"type": "object", "properties": properties, "x-kubernetes-validations": [entry]})
}

fn generated_json(generator: &mut CelGenerator, name: &str) -> Value {
    generator.text(name, 0).parse().unwrap()
}

/// The server runs the rules on a default, so a default shows whether they hold for a value.
fn with_default(mut schema: Value, generator: &mut CelGenerator) -> Value {
    if let Some(field) = schema["title"].as_str() {
        schema["default"] = generated_json(generator, &format!("Value_{field}"));
        return schema;
    }

    let mut default = json!({});
    for field in schema["properties"].as_object().unwrap().keys() {
        if generator.random.u8(..12) > 0 {
            let name = format!("Value_{}", field.replace('-', "__dash__"));
            default[field] = generated_json(generator, &name);
        }
    }
    schema["default"] = default;
    schema
}

/// Repeats a schema as often as its rule's cost allows by our estimate, or once more. So any error
/// in that estimate changes a verdict.
fn at_the_limit(schema: Value, generator: &mut CelGenerator) -> Value {
    let repeated = |times: u64| {
        resource(json!({"type": "object", "maxProperties": times, "additionalProperties": schema}))
    };

    let cost = Analysis::of_json(&repeated(1)).total_cost;
    let most = BUDGET_FOR_A_RULE / cost.max(1);
    repeated(most + generator.random.u64(..2))
}

fn our_outcome(analysis: &Analysis, minor: u64) -> CelOutcome {
    let mut outcomes = vec![CelOutcome::Accepted];
    for refused in &analysis.refusals {
        outcomes.push(match refused.refusal {
            CelRefusal::Undecided(_) => CelOutcome::Undecided,
            _ => CelOutcome::DoesNotCompile,
        });
    }
    for fault in &analysis.faults {
        outcomes.push(match fault.topic {
            Topic::Default if fault.message.contains("fails, since") => CelOutcome::DefaultFails,
            Topic::Default => CelOutcome::DefaultRefused,
            Topic::CelCost => CelOutcome::TooDear,
            _ => CelOutcome::DoesNotCompile,
        });
    }
    let first = outcomes.into_iter().min().unwrap();

    // The server runs a default with functions that are too new for it to take in a CRD.
    let is_too_new = analysis
        .needs
        .iter()
        .any(|need| need.function.since > minor);
    match first {
        _ if !analysis.undecided_defaults.is_empty() => CelOutcome::Undecided,
        _ if first < CelOutcome::TooDear => first,
        _ if is_too_new => CelOutcome::DoesNotCompile,
        _ => first,
    }
}

fn their_outcome(verdict: &Reply) -> CelOutcome {
    match verdict {
        Ok(_) => CelOutcome::Accepted,
        Err(refusal) if refusal.contains("rule compile error") => CelOutcome::DoesNotCompile,
        Err(refusal) if refusal.contains("failed rule: ") => CelOutcome::DefaultRefused,
        Err(refusal) if refusal.contains("].default") => CelOutcome::DefaultFails,
        Err(refusal) if refusal.contains("exceeds budget") => CelOutcome::TooDear,
        Err(_) => CelOutcome::DoesNotCompile,
    }
}

fn crd_with(schema: &Value) -> Value {
    let version = json!({
        "name": "v1",
        "served": true,
        "storage": true,
        "schema": {"openAPIV3Schema": schema},
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gears.cel.example"},
        "spec": {
            "group": "cel.example",
            "scope": "Cluster",
            "names": {"kind": "Gear", "plural": "gears"},
            "versions": [version],
        },
    })
}

fn seeds() -> Range<u64> {
    let Ok(chosen) = std::env::var("CEL_SEEDS") else {
        return SEEDS;
    };
    let (first, end) = chosen.split_once("..").expect("CEL_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// 35 if the server takes what only that version does, and else 34.
async fn minor_version(server: &ApiClient) -> u64 {
    let entry = json!({"rule": "lists.range(1) == [0]"});
    let probe = resource(json!({"type": "string", "x-kubernetes-validations": [entry]}));
    match server.try_to_create_anew(&crd_with(&probe)).await {
        Ok(_) => 35,
        Err(_) => 34,
    }
}

#[test]
#[ignore = "needs an API server: run `make conformance`"]
fn generated_expressions() {
    let server = &ApiClient::from_environment();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let minor = runtime.block_on(minor_version(server));

    let asking = stream::iter(seeds()).map(|seed| async move {
        let schema = generated_schema(seed);
        let verdict = server.try_to_create_anew(&crd_with(&schema)).await;
        // Only a refusal is kept whole.
        let verdict = verdict.and(Ok(Value::Null));
        (seed, schema, verdict)
    });
    let answers: Vec<_> = runtime.block_on(asking.buffered(EXPRESSIONS_AT_ONCE).collect());

    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    let mut disagreements = Vec::new();
    for (seed, schema, verdict) in &answers {
        let analysis = Analysis::of_json(schema);
        let ours = our_outcome(&analysis, minor);
        let theirs = their_outcome(verdict);
        *counts.entry((theirs, ours)).or_default() += 1;

        if ours != theirs && ours != CelOutcome::Undecided {
            let refusal = verdict.as_ref().err();
            let spec = &schema["properties"]["spec"];
            let Analysis {
                faults, refusals, ..
            } = &analysis;
            disagreements.push(format!(
                "seed {seed}: {spec}\n    ours: {ours:?} {faults:?} {refusals:?}\n  \
                 theirs: {refusal:?}"
            ));
        }
    }

    let mut undecided = 0;
    for ((theirs, ours), count) in &counts {
        println!(
            "generated CEL on 1.{minor}: {count} are {theirs:?} for the server, and {ours:?} for us"
        );
        if *ours == CelOutcome::Undecided {
            undecided += count;
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(undecided * 50 <= answers.len(), "over 2% are undecided");
    assert!(counts.len() >= 4, "some outcome is never reached");
}

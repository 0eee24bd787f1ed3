//! Verdicts on CEL rules that need no API server. Generated ones are compared with a real server in
//! `lint/testing/api_server/cel.rs`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Analysis, StatusSubresource, Topic};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::kube::cel::CelRefusal;
use crate::yaml::Document;

impl Analysis {
    pub(crate) fn of_json(schema: &Value) -> Self {
        let source = Arc::new(Source::new("schema.json", schema.to_string().into()));
        let document = Document::parse(source, &Limits::default()).unwrap();

        let mut analysis = Self::default();
        analysis.add_schema(document.root(), StatusSubresource::Disabled);
        analysis
    }

    fn has_fault(&self, topic: Topic) -> bool {
        self.faults.iter().any(|fault| fault.topic == topic)
    }
}

fn analysis_of(mut schema: Value, entry: Value) -> Analysis {
    schema["x-kubernetes-validations"] = json!([entry]);
    Analysis::of_json(&json!({"type": "object", "properties": {"spec": schema}}))
}

/// A rule on a short string whose default is `a,b`.
fn on_default(rule: &str) -> Analysis {
    let schema = json!({"type": "string", "maxLength": 8, "default": "a,b"});
    analysis_of(schema, json!({"rule": rule}))
}

#[test]
fn rules_are_run_as_on_the_server() {
    for rule in [
        "self.split(',').transformMap(i, v, v + v) == {0: 'aa', 1: 'bb'}",
        "self.split(',').sortBy(v, v == 'a' ? 1 : 0) == ['b', 'a']",
        "[3, 1, 3].distinct().sort().reverse().slice(0, 1) == [[3]].flatten()",
        "self.split(',').first().optMap(v, v.upperAscii()).orValue('') == 'A'",
        "[0, 1].exists(n, 1 / n == 1) && (1 / 0 == 0 || true)",
        "'%s %.1f %x'.format([[self], 1234.56, 255]) == '[\"a,b\"] 1,234.6 ff'",
        "string(1e6) == '1e+06' && string(duration('1.5m')) == '90s'",
        "timestamp('2024-12-31T23:00:00Z').getDayOfYear('+02:00') == 0",
        "quantity('1.5k').isInteger() && !quantity('1000m').isInteger()",
        "cidr('10.1.0.0/8').containsIP('10.2.3.4') && !isIP('::ffff:1.2.3.4')",
        "url('https://[::1]:8/a b').getEscapedPath() == '/a%20b'",
        "semver('v1.2', true).isGreaterThan(semver('1.2.0-rc.1'))",
        "format.dns1123Label().validate(self).hasValue()",
        "self == oldSelf && [,] == [] && {,} == {}",
    ] {
        let holding = on_default(rule);
        assert!(holding.refusals.is_empty(), "{rule}: {holding:?}");
        assert!(holding.undecided_defaults.is_empty(), "{rule}: {holding:?}");
        assert!(!holding.has_fault(Topic::Default), "{rule}: {holding:?}");

        let negated = on_default(&format!("!({rule})"));
        assert!(negated.has_fault(Topic::Default), "{rule}");
    }
}

#[test]
fn a_default_is_also_tried_as_a_new_value() {
    let schema = json!({"type": "integer", "default": 1});
    for rule in ["oldSelf.hasValue()", "!oldSelf.hasValue()"] {
        let entry = json!({"rule": rule, "optionalOldSelf": true});
        assert!(analysis_of(schema.clone(), entry).has_fault(Topic::Default));
    }
}

#[test]
fn a_loop_is_priced_by_the_last_field_that_its_body_reads() {
    let ports = json!({"type": "array", "maxItems": 4, "items": {"type": "integer"}});
    let item =
        json!({"type": "object", "properties": {"name": {"type": "string"}, "ports": ports}});
    let list = json!({"type": "array", "maxItems": 10, "items": item});
    let schema = json!({"type": "object", "properties": {"list": list}});

    let is_too_dear =
        |rule: &str| analysis_of(schema.clone(), json!({"rule": rule})).has_fault(Topic::CelCost);
    assert!(is_too_dear(
        "self.list.all(x, x.ports.all(p, p > size(x.name)))"
    ));
    assert!(!is_too_dear(
        "self.list.all(x, size(x.name) > 0 && x.ports.all(p, p > 0))"
    ));
}

#[test]
fn a_run_that_would_take_too_much_is_undecided() {
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    for rule in [
        format!(
            "{}true{}",
            format!("{digits}.all(x, ").repeat(12),
            ")".repeat(12)
        ),
        format!("[self]{}[0] != ''", ".map(x, x + x)".repeat(60)),
        format!("[self]{}[0] != ''", ".map(x, x.replace('', x))".repeat(9)),
        format!("[[1]]{}[0] != []", ".map(x, x + x)".repeat(60)),
        format!(
            "[dyn(1)]{}.all(x, x == x)",
            ".map(x, dyn([x, x]))".repeat(60)
        ),
        format!(
            "[dyn(1)]{}.flatten(99) == []",
            ".map(x, dyn([x, x]))".repeat(60)
        ),
        "lists.range(9223372036854775807) == []".to_owned(),
    ] {
        let analysis = on_default(&rule);
        assert_eq!(analysis.undecided_defaults.len(), 1, "{rule}: {analysis:?}");
    }
}

#[test]
fn a_type_that_doubles_again_and_again_is_undecided() {
    let analysis = on_default(&format!("[1]{} == []", ".map(x, {x: x})".repeat(60)));

    let refusal = &analysis.refusals[0].refusal;
    assert!(matches!(refusal, CelRefusal::Undecided(_)), "{refusal:?}");
}

#[test]
fn the_deepest_rules_fit_on_the_stack() {
    for rule in [
        format!("self{} != ''", ".trim()".repeat(245)),
        format!("[1]{} != []", ".map(x, x)".repeat(240)),
        format!("optional.of(1){}.hasValue()", ".optMap(x, x)".repeat(240)),
    ] {
        let analysis = on_default(&rule);
        assert!(analysis.refusals.is_empty(), "{analysis:?}");
        assert!(!analysis.has_fault(Topic::Default), "{analysis:?}");
    }
}

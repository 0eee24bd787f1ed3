//! Small input that stands for much. It is refused, or its check is reported as not run, by the name
//! of a limit and within a cap on memory and processor time.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::hostile::{capped, meets_limit};
use crate::support::catalogs::{as_text, objects};
use crate::support::images::{Layer, Shelf};
use crate::support::{CRD, CSV, Run, User};

const FIXED_LIMIT: &str = "(a fixed limit)";

fn nested_lists(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn user_with_property(value: &str) -> User {
    let user = User::new();
    let annotation = format!(r#"olm.properties: '[{{"type": "acme.tier", "value": {value}}}]'"#);
    user.edit(
        CSV,
        "capabilities:",
        &format!("{annotation}\n    capabilities:"),
    );
    user
}

/// Validates a bundle whose example has this `gear`, or has none if that is null.
fn validate_gear(schema: &Value, gear: &Value) -> Run {
    let user = User::new();
    user.edit(
        CRD,
        "finish:",
        &format!("gear: {schema}\n                finish:"),
    );
    if !gear.is_null() {
        user.edit(
            CSV,
            r#""teeth": 12"#,
            &format!(r#""teeth": 12, "gear": {gear}"#),
        );
    }
    capped(&user, "validate bundle")
}

#[test]
fn deep_json_in_an_annotation_stops_every_command() {
    // YAML has no escape `\/`, so the second is read by JSON's readers alone.
    for value in [
        nested_lists(10_000),
        format!(r#"["\/", {}]"#, nested_lists(10_000)),
    ] {
        let user = user_with_property(&value);

        for command in ["validate", "render", "inspect", "diff bundle"] {
            meets_limit(&user, &format!("{command} bundle"), "yaml-depth");
        }
    }
}

#[test]
fn indentation_does_not_multiply_an_annotation() {
    let value = format!("[{}]", vec![nested_lists(250); 40].join(","));

    let rendered = capped(&user_with_property(&value), "render bundle").ok();

    assert!(rendered.stdout.len() < 20 * value.len());
    assert_eq!(rendered.stdout.matches("[]").count(), 40);
}

#[test]
fn a_rule_that_doubles_a_text_is_not_run() {
    let rule = format!("['aaaaaaaa']{}.size() > 0", ".map(x, x + x)".repeat(30));
    let schema = json!({"type": "object", "x-kubernetes-validations": [{"rule": rule}]});

    validate_gear(&schema, &json!({}))
        .ok()
        .prints("not run[example/cel]");
}

#[test]
fn defaults_that_hold_defaults_are_not_filled_in_for_ever() {
    let mut schema = json!({"type": "object"});
    for _ in 0..12 {
        let list = json!({"type": "array", "default": vec![json!({}); 8], "items": schema});
        schema = json!({"type": "object", "properties": {"parts": list}});
    }

    validate_gear(&schema, &json!({}))
        .ok()
        .prints("not run[example/schema]")
        .prints(FIXED_LIMIT);
}

#[test]
fn a_pattern_that_is_too_large_does_not_pass_quietly() {
    let schema = json!({"type": "string", "pattern": r"\pL".repeat(2500), "default": "1"});

    validate_gear(&schema, &Value::Null)
        .ok()
        .prints("the default cannot be held to its schema")
        .prints("example `sample` cannot be held to its schema")
        .prints(FIXED_LIMIT);
}

#[test]
fn a_repeat_is_found_at_the_end_of_a_long_set() {
    let schema =
        json!({"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "integer"}});
    let numbers: Vec<u32> = (0..3000).chain([2999]).collect();

    validate_gear(&schema, &json!(numbers)).prints("`spec.gear[3000]` repeats an earlier item");
}

#[test]
fn deep_deployments_of_one_name_are_compared_once() {
    let user = User::new();
    let deep = "{a: ".repeat(60) + "1" + &"}".repeat(60);
    let twin = format!("        - {{name: twin, spec: {deep}}}\n");
    user.edit(
        CSV,
        "deployments:\n",
        &format!("deployments:\n{twin}{twin}"),
    );

    capped(&user, "validate bundle")
        .exits(1)
        .prints("two deployments are named `twin`");
}

#[test]
fn a_rule_of_millions_of_rights_is_refused_and_the_limit_can_rise() {
    let user = User::new();
    let words: Vec<String> = (0..1000).map(|number| format!("w{number}")).collect();
    user.edit(CSV, "[acme.example]", &json!(words).to_string());
    user.edit(CSV, "[widgets, widgets/status]", &json!(words).to_string());

    meets_limit(&user, "inspect bundle", "rbac-rights");
    meets_limit(&user, "diff bundle bundle", "rbac-rights");
    capped(&user, "validate bundle --limit rbac-rights=4M").ok();
}

#[test]
fn a_dockerfiles_variables_cannot_double_for_ever() {
    let user = User::new();
    let doubling = "ARG a=$a$a\n".repeat(60);
    user.write("Dockerfile", format!("FROM scratch\nARG a=a\n{doubling}"));

    capped(&user, "build -f Dockerfile --to oci:out").fails("the variables expand to more than");
}

/// The directory `catalog/` has the usual objects, and this property in one of its bundles.
fn user_with_catalog(property: Value) -> User {
    let mut all = objects("registry.example");
    let bundle = all
        .iter_mut()
        .find(|object| object["schema"] == "olm.bundle")
        .unwrap();
    bundle["properties"].as_array_mut().unwrap().push(property);

    let user = User::new();
    user.write("catalog/catalog.json", as_text(&all));
    user
}

#[test]
fn a_constraint_that_multiplies_is_not_followed() {
    let api = json!({"gvk": {"group": "acme.example", "version": "v1", "kind": "Gear"}});
    let mut constraint = api.clone();
    for _ in 0..15 {
        let mut members = vec![api.clone(); 5];
        members.push(json!({"not": {"constraints": [constraint]}}));
        constraint = json!({"all": {"constraints": members}});
    }
    let user = user_with_catalog(json!({"type": "olm.constraint", "value": constraint}));

    capped(&user, "validate catalog")
        .ok()
        .prints("a constraint of more than 1000 conditions");
}

#[test]
fn a_catalogs_json_meets_the_limits_on_values_and_depth() {
    let wide = user_with_catalog(json!({"type": "acme.tier", "value": vec![0; 2000]}));
    meets_limit(
        &wide,
        "validate catalog --limit yaml-nodes=1000",
        "yaml-nodes",
    );

    let deep = user_with_catalog(json!({"type": "acme.tier", "value": "DEEP"}));
    deep.edit("catalog/catalog.json", r#""DEEP""#, &nested_lists(200));
    capped(&deep, "validate catalog").fails("more than 127 levels of nesting");
}

#[test]
fn a_long_ignore_file_is_not_cut_short() {
    let user = user_with_catalog(json!({"type": "acme.tier", "value": "gold"}));
    user.write("catalog/.indexignore", "# Nothing\n".repeat(200_000));

    capped(&user, "validate catalog").fails(".indexignore: more than 1048576 bytes");
}

#[test]
fn a_config_of_very_many_values_is_not_parsed() {
    let user = User::new();
    let config = json!({"padding": vec![0; 300_000]});
    Shelf::Layout(&user).image_with(&config, &[Layer::whole_fixture().bytes()]);

    capped(&user, "validate oci:made").fails("config has more than 200000 JSON values");
}

#[test]
fn a_validators_answer_of_very_many_values_is_not_parsed() {
    let user = User::new();
    user.write(
        "answer",
        json!({"warnings": vec![json!({}); 300_000]}).to_string(),
    );
    user.install("talks", "cat answer");

    capped(&user, "validate bundle --alpha-select-external talks")
        .exits(1)
        .prints("more than 200000 JSON values");
}

#[test]
fn a_catalog_under_indexes_that_repeat_it_is_rebuilt_once() {
    let user = User::new();
    let shelf = Shelf::Layout(&user);
    let labels = json!({"operators.operatorframework.io.index.configs.v1": "/configs"});
    let layer = Layer::new().file("configs/catalog.json", &as_text(&objects("127.0.0.1:1")));
    let mut top = shelf.image(&labels, &[layer.bytes()]);
    for _ in 0..5 {
        top = shelf.index(&[(&top, "linux/amd64"); 40]);
    }

    // The new catalog is excluded too, so the run ends once that is made.
    let arguments = "mirror oci:made --package db --exclude=127.0.0.1:1 --exclude=localhost";
    capped(&user, &format!("{arguments} --to oci:out"))
        .fails("every image is excluded")
        .tells("in a new image");
}

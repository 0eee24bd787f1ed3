//! Rendering the three kinds of template.

use serde_json::{Value, json};

use crate::support::User;
use crate::support::catalogs::parse;
use crate::support::proxy::Server;
use crate::support::registry::Registry;

fn semver(host: &str, settings: &str, tiers: &[(&str, &[&str])]) -> String {
    let mut text = format!("schema: olm.semver\n{settings}");
    for (tier, versions) in tiers {
        text += &format!("{tier}:\n  bundles:\n");
        for version in *versions {
            text += &format!("  - image: {host}/widget:v{version}\n");
        }
    }
    text
}

/// The channels by name, each with its entries. The package's name is left out of the bundles'.
fn channels(rendered: &str) -> Value {
    let objects = parse(&rendered.replace("widget-operator.v", ""));
    let channels = objects.iter().filter(|one| one["schema"] == "olm.channel");
    channels
        .map(|one| (one["name"].as_str().unwrap(), one["entries"].clone()))
        .collect()
}

#[test]
fn a_semver_template_has_edges_within_each_tier_and_major_version() {
    let user = User::new();
    let registry = Registry::plain();
    let versions = ["1.0.0", "1.0.1", "1.1.0", "2.0.0"];
    user.publish_versions(&registry.host, &versions);
    let tiers = [("fast", &versions[..]), ("stable", &versions[..2])];
    let template = semver(&registry.host, "generateMajorChannels: true\n", &tiers);

    let rendered = user.run_with_input("render -", &template).ok().stdout;

    let first = json!({"name": "1.0.0"});
    let patch = json!({"name": "1.0.1", "skips": ["1.0.0"]});
    let minor = json!({"name": "1.1.0", "replaces": "1.0.1", "skips": ["1.0.0"]});
    assert_eq!(
        channels(&rendered),
        json!({
            "fast-v1": [first, patch, minor],
            "fast-v2": [{"name": "2.0.0"}],
            "stable-v1": [first, patch],
        })
    );
    assert_eq!(parse(&rendered)[0]["defaultChannel"], "stable-v1");

    user.write("catalog/all.json", rendered);
    user.run("validate catalog --strict").ok();
}

#[test]
fn an_image_in_several_tiers_is_pulled_once() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish_versions(&registry.host, &["1.0.0"]);
    let watcher = Server::watching(&registry);
    let tiers = ["candidate", "fast", "stable"].map(|tier| (tier, &["1.0.0"][..]));

    user.run_with_input("render -", &semver(&watcher.host, "", &tiers))
        .ok();

    let requests = watcher.take();
    let pulls = requests.iter().filter(|one| one.is("GET", "/manifests/"));
    assert_eq!(pulls.count(), 1);
}

#[test]
fn every_image_that_cannot_be_had_is_named_and_nothing_is_printed() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish_versions(&registry.host, &["1.0.0"]);
    let tiers = [("stable", &["1.0.0", "1.1.0", "1.2.0"][..])];

    let run = user.run_with_input("render -", &semver(&registry.host, "", &tiers));

    assert_eq!(run.stdout, "");
    run.fails("widget:v1.1.0").tells("widget:v1.2.0");
}

#[test]
fn a_substitute_takes_the_place_of_its_base() {
    let user = User::new();
    let registry = Registry::plain();
    let host = &registry.host;
    user.publish_versions(host, &["1.0.0", "1.1.0", "1.1.1", "1.2.0"]);
    user.run(&format!(
        "add catalog {host}/widget:v1.0.0 {host}/widget:v1.1.0 {host}/widget:v1.2.0"
    ))
    .ok();
    let template = json!({
        "schema": "olm.template.substitutes",
        "entries": parse(&user.run("render catalog").ok().stdout),
        "substitutions": [{"name": format!("{host}/widget:v1.1.1"), "base": "widget-operator.v1.1.0"}],
    });
    user.write("template.json", template.to_string());

    let rendered = user.run("render template.json").ok().stdout;

    assert_eq!(
        channels(&rendered)["stable"],
        json!([
            {"name": "1.0.0"},
            {"name": "1.1.0"},
            {"name": "1.2.0", "replaces": "1.1.1", "skips": ["1.1.0"]},
            {"name": "1.1.1", "replaces": "1.0.0", "skips": ["1.1.0"]},
        ])
    );
}

#[test]
fn validate_judges_a_template_and_pulls_nothing() {
    let user = User::new();
    let registry = Registry::plain();
    let watcher = Server::watching(&registry);
    let template = semver(&watcher.host, "", &[("stable", &["1.0.0"])]);

    user.write("template.yaml", &template);
    user.run("validate template.yaml --strict").ok();

    user.write("template.yaml", template.replace("stable", "stabel"));
    user.run("validate template.yaml")
        .exits(1)
        .prints("template.yaml:2")
        .prints("catalog/template-invalid");
    assert!(watcher.take().is_empty());
}

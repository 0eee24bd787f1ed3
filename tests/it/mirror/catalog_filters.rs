//! Which bundles of a catalog a mirror keeps, and what it says of them.

use serde_json::{Value, json};

use crate::support::catalogs::{as_text, objects, publish};
use crate::support::operator::FIXTURE_IMAGE;
use crate::support::registry::Registry;
use crate::support::{CSV, Run, User};

/// Plans a mirror of the sample catalog.
fn plan(flags: &str) -> Run {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));

    user.run(&format!(
        "mirror {catalog} --to {} --dry-run --no-attachments -o json {flags}",
        target.host
    ))
}

/// The bundles that these flags keep, in the order of their names.
#[track_caller]
fn kept(flags: &str) -> String {
    let report = plan(flags).ok().json();

    let bundles = report["catalogs"][0]["bundles"].as_array().unwrap();
    let mut names: Vec<&str> = bundles.iter().map(|name| name.as_str().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn a_package_filter_keeps_those_packages() {
    assert_eq!(kept("--package other,certs"), "certs.v1 other.v1");
}

#[test]
fn a_channel_filter_keeps_that_channels_bundles() {
    assert_eq!(
        kept("--package app --channel stable"),
        "app.v1 app.v2 app.v3"
    );
    assert_eq!(
        kept("--channel fast --default-channel fast --no-dependencies"),
        "app.v3 app.v4"
    );
}

#[test]
fn heads_are_kept_with_what_they_need() {
    assert_eq!(
        kept("--package app --heads-only"),
        "app.v3 app.v4 certs.v1 db.v1"
    );
    assert_eq!(
        kept("--heads-only"),
        "app.v3 app.v4 certs.v1 db.v1 db.v2 other.v1"
    );
}

#[test]
fn a_range_keeps_the_versions_within_it() {
    assert_eq!(
        kept("--package app --min-version 2 --max-version 2"),
        "app.v2"
    );
    assert_eq!(
        kept("--package db --max-version 1 --no-dependencies"),
        "db.v1"
    );
}

#[test]
fn a_head_that_is_kept_beyond_the_range_is_named() {
    plan("--package app --max-version 2.0.0")
        .ok()
        .tells("app.v3 is kept too")
        .tells("it is the head");
}

#[test]
fn a_dependency_is_named_whether_or_not_it_is_added() {
    plan("--package app")
        .ok()
        .tells("Adding db.v1 of db, since app.v4 needs the package db <2.0.0")
        .tells("db.v1 needs the API certs.example/v1");

    plan("--package app --no-dependencies")
        .ok()
        .tells("which db.v1 would meet");
}

#[test]
fn a_filter_that_empties_a_default_channel_or_a_package_is_refused() {
    plan("--package app --min-version 4.0.0").fails("nothing of its default channel, `stable`");
    plan("--package db --min-version 9").fails("no bundle of the package db");
}

#[test]
fn a_misspelt_package_or_channel_suggests_the_nearest() {
    plan("--package ap").fails("did you mean `app`?");
    plan("--package app --channel fest").fails("did you mean `fast`?");
}

#[test]
fn a_filter_needs_a_catalog() {
    User::new()
        .run("mirror bundle --package app --to oci:out --exclude registry.example")
        .fails("no SOURCE is a catalog");
}

fn add_property(objects: &mut [Value], bundle_name: &str, property: Value) {
    let bundle = objects
        .iter_mut()
        .find(|object| object["name"] == bundle_name)
        .unwrap();
    bundle["properties"].as_array_mut().unwrap().push(property);
}

#[test]
fn a_fault_in_a_description_stops_only_the_filters_that_keep_it() {
    let user = User::new();
    let mut all = objects("registry.example");
    let description = json!({
        "type": "olm.csv.metadata",
        "value": {"displayName": "Other", "keywords": ["a"]},
    });
    add_property(&mut all, "other.v1", description);
    user.write("json/all", as_text(&all));
    user.write("yaml/all", user.run("render json -o yaml").ok().stdout);
    let command = "mirror yaml --exclude registry.example --to oci:out";

    user.run(&format!("{command} --package other")).ok();
    user.run("render oci:out")
        .ok()
        .prints(r#""displayName": "Other""#);

    user.edit("yaml/all", "displayName: Other", "displayName: Ot: her");
    user.run(&format!("{command} --package certs")).ok();
    user.run(&format!("{command} --package other"))
        .fails("fix the catalog");
}

fn database_in(range: &str) -> Value {
    json!({"package": {"packageName": "db", "versionRange": range}})
}

#[test]
fn a_constraint_does_not_bring_what_it_rules_out() {
    let user = User::new();
    let source = Registry::plain();
    let not_two = json!({"not": {"constraints": [database_in(">=2.0.0")]}});
    let constraint = json!({
        "type": "olm.constraint",
        "value": {"all": {"constraints": [database_in(">=1.0.0"), not_two]}},
    });
    let mut all = objects(&source.host);
    add_property(&mut all, "other.v1", constraint);
    let catalog = publish(&source.host, &all);

    user.run(&format!(
        "mirror {catalog} --package other --to oci:out --dry-run"
    ))
    .ok()
    .tells("Adding db.v1")
    .never_shows("db.v2");
}

const CONTAINER: &str = r"- name: manager
                    image:";

const CONTAINER_WITH_DATABASE: &str = r"- name: manager
                    env: [{name: RELATED_IMAGE_DB, value: 'registry.example/db:v1'}]
                    image:";

#[test]
fn an_image_that_a_bundle_runs_and_its_entry_lacks_is_named() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    let bundle = format!("{}/other/bundle:v1", source.host);
    let listed = format!("{}/other/operator:v1", source.host);
    user.write(CSV, user.read(CSV).replace(FIXTURE_IMAGE, &listed));
    user.edit(CSV, CONTAINER, CONTAINER_WITH_DATABASE);
    user.publish(&bundle);
    let command = format!("mirror {catalog} --package other --to {}", target.host);

    user.run(&format!("{command}/a"))
        .ok()
        .tells(&format!("{bundle} runs registry.example/db:v1, which"));
    user.run(&format!("{command}/b --exclude registry.example"))
        .ok()
        .never_shows(" runs ");
}

#[test]
fn a_second_selection_in_a_directory_says_that_it_replaces_the_first() {
    let user = User::new();
    let source = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    user.run(&format!("mirror {catalog} --package other --to oci:usb"))
        .ok();

    user.run(&format!("mirror {catalog} --package certs --to oci:usb"))
        .ok()
        .tells("only this selection will be offered");
}

//! `bundle inspect`.

use serde_json::json;

use crate::support::catalogs::{as_text, objects, publish};
use crate::support::images::fixture_labels;
use crate::support::registry::Registry;
use crate::support::{CSV, User};

/// The container names a second image in its environment.
fn user_with_related_image() -> User {
    let user = User::new();
    let variables = "env: [{name: RELATED_IMAGE_GEAR, value: registry.example/gear:v1}]";
    user.edit(
        CSV,
        "ports:",
        &format!("{variables}\n                    ports:"),
    );
    user
}

#[test]
fn an_image_is_described_as_its_directory_with_its_digest_and_labels() {
    let user = user_with_related_image();
    let digest = user.run("build --to oci:out").digest();

    let directory = user.run("inspect bundle -o json").ok().json();
    let mut image = user.run("inspect oci:out -o json").ok().json();

    let details = image["image"].take();
    assert_eq!(directory, image);
    assert_eq!(details["digest"], digest);
    assert_eq!(details["labels"], fixture_labels());
}

#[test]
fn json_has_the_apis_images_permissions_and_size() {
    let user = user_with_related_image();

    let description = user.run("inspect bundle -o json").ok().json();

    assert_eq!(
        description["provided_apis"],
        json!([{"group": "acme.example", "version": "v1", "kind": "Widget"}])
    );
    assert_eq!(
        description["images"][1],
        json!({"image": "registry.example/gear:v1", "roles": ["environment"]})
    );
    assert_eq!(description["permissions"][0]["scope"], "cluster");
    assert_eq!(description["size"]["limit_bytes"], 1 << 20);
}

#[test]
fn text_has_the_version_permissions_and_digest() {
    let user = user_with_related_image();
    let digest = user.run("build --to oci:out").digest();

    user.run("inspect oci:out")
        .ok()
        .prints("Version         1.2.0")
        .prints("get, list, watch, update on acme.example/widgets")
        .prints(&digest);
}

#[test]
fn a_broken_bundle_points_to_validate() {
    let user = User::new();
    user.write(CSV, "kind: [");

    user.run("inspect bundle")
        .fails("`bundle validate` says why");
}

#[test]
fn a_catalog_image_is_listed_as_its_directory_with_its_digest() {
    let user = User::new();
    let registry = Registry::plain();
    let all = objects(&registry.host);
    let catalog = publish(&registry.host, &all);
    user.write("index/all.json", as_text(&all));

    let directory = user.run("inspect index -o json").ok().json();
    let mut image = user.run(&format!("inspect {catalog} -o json")).ok().json();

    assert_eq!(
        image["digest"].take(),
        registry.tags("")["acme/index:v4.19"]
    );
    assert_eq!(image, directory);
    assert_eq!(directory["packages"].as_array().unwrap().len(), 4);
    assert_eq!(
        directory["packages"][0],
        json!({"name": "app", "default_channel": "stable", "channels": [
            {"name": "fast", "heads": [{"name": "app.v4", "version": "4.0.0"}]},
            {"name": "stable", "heads": [{"name": "app.v3", "version": "3.0.0"}]},
        ]})
    );
}

#[test]
fn a_named_package_is_listed_with_its_versions_in_order() {
    let user = User::new();
    let text = as_text(&objects("registry.example"));
    user.write("index/all.json", text.replace("\"1.0.0\"", "\"10.0.0\""));

    user.run("inspect index --package db")
        .ok()
        .never_shows("app")
        .prints(
            "db       stable (default)  2.0.0    db.v2 (head)\n\
         db       stable (default)  10.0.0   db.v1\n",
        );
    user.run("inspect index --package certz")
        .fails("did you mean `certs`?");
    user.run("inspect bundle --package db")
        .fails("is not a catalog");
}

#[test]
fn a_flawed_catalog_is_listed_unless_a_part_cannot_be_read() {
    let user = User::new();
    let circle = json!([{"name": "x", "replaces": "y"}, {"name": "y", "replaces": "x"}]);
    let flawed = [
        json!({"schema": "olm.package", "name": "empty\u{1b}[2J"}),
        json!({"schema": "olm.channel", "package": "a", "name": "circle", "entries": circle}),
        json!({"schema": "olm.channel", "package": "a", "name": "b", "entries": [{"name": "x"}]}),
    ];
    user.write("index/all.json", as_text(&flawed));

    user.run("inspect index")
        .ok()
        .prints("(no head)")
        .prints("x (head)")
        .prints("empty")
        .never_shows("\u{1b}");

    user.write("index/more.json", "{\"schema\": ");
    user.run("inspect index").fails("more.json");
}

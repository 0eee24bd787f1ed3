//! `bundle inspect`.

use serde_json::json;

use crate::support::images::fixture_labels;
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

//! `validate --check-images`, and what the checks of images cannot cover.

use serde_json::json;

use crate::support::images::Shelf;
use crate::support::operator::{FIXTURE_IMAGE, Operator};
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;
use crate::support::{CSV, User};

/// An annotation that no check reads names an image.
fn user_with_stray_image() -> User {
    let user = User::new();
    user.edit(
        CSV,
        "capabilities:",
        "helper: registry.example/helper:v1\n    capabilities:",
    );
    user
}

#[test]
fn the_disconnected_validator_asks_no_registry() {
    let user = User::new();
    let registry = Registry::plain();
    let watched = Server::watching(&registry);
    Operator::publish(&user, &watched.host);
    watched.take();

    user.run("validate bundle --select-optional name=disconnected")
        .ok();

    assert!(watched.take().is_empty());
}

#[test]
fn an_image_that_two_bundles_name_is_asked_for_once() {
    let user = User::new();
    let registry = Registry::plain();
    let watched = Server::watching(&registry);
    Operator::publish(&user, &watched.host);
    user.copy_fixture("same");
    user.write(CSV.replace("bundle/", "same/"), user.read(CSV));
    watched.take();

    let run = user.run("validate bundle same --check-images -o json").ok();

    assert_eq!(run.findings(), ["warning multiarch/arch-label-missing"]);
    let mut requests = watched.take();
    requests.retain(|request| request.is("GET", "/manifests/"));
    assert_eq!(requests.len(), 4);
}

#[test]
fn missing_images_are_told_apart_from_those_that_cannot_be_checked() {
    let user = User::new();
    let registry = Registry::plain();
    let private = Registry::with_password();
    let broken = Server::start(|_| reply(503));
    let operator = Operator::publish(&user, &registry.host);
    user.edit(CSV, &operator.proxy, &registry.image("gone"));
    user.edit(CSV, &operator.setup, &private.image("v1"));
    user.edit(CSV, &operator.database, &broken.image("v1"));

    let mut findings = user
        .run("validate bundle --check-images --retries 0 --allow multiarch/* -o json")
        .exits(1)
        .findings();
    findings.sort();
    assert_eq!(
        findings,
        [
            "error registry/image-missing",
            "warning registry/image-denied",
            "warning registry/image-unreachable"
        ]
    );

    // operator-sdk has one warning for all three.
    let flags = "--profile operator-sdk --select-optional name=multiarch --retries 0";
    let mut findings = user
        .run(&format!("validate bundle {flags} -o json"))
        .ok()
        .findings();
    findings.retain(|finding| finding.ends_with("inspect-failed"));
    assert_eq!(findings.len(), 3);
}

#[test]
fn an_image_that_is_no_index_has_the_platform_of_its_config() {
    let user = User::new();
    let registry = Registry::plain();
    let shelf = Shelf::Registry(&registry.host);
    let image = registry.image("v1");
    let check =
        format!("validate bundle --check-images --override {FIXTURE_IMAGE}={image} -o json");

    shelf.image_on("linux/amd64", &json!({}), &[]);
    assert!(user.run(&check).ok().findings().is_empty());

    shelf.image_on("linux/s390x", &json!({}), &[]);
    user.run(&check)
        .exits(1)
        .prints("is not built for linux/amd64, but for linux/s390x");
}

#[test]
fn an_image_in_an_unknown_place_is_named() {
    user_with_stray_image()
        .run("pin bundle --check")
        .exits(1)
        .tells("registry.example/helper:v1 looks like an image");
}

#[test]
fn an_override_that_matches_no_image_is_named() {
    let user = user_with_stray_image();
    let registry = Registry::plain();
    let host = &registry.host;
    let overrides = format!("--override registry.example={host} --override typo.example={host}");

    user.run(&format!("validate bundle --check-images {overrides}"))
        .exits(1)
        .tells("`typo.example` matches no image");
}

#[test]
fn the_disconnected_validator_says_that_it_skips_a_catalog() {
    let user = User::new();
    user.write("catalog/index.yaml", "schema: olm.package\nname: gadget\n");

    user.run("validate catalog --select-optional name=disconnected")
        .exits(1)
        .prints("not run[disconnected]");
}

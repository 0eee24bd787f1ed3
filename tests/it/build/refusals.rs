//! What is not built, and what the user is told.

use serde_json::Value;

use super::GOLDEN_OCI;
use crate::support::{CSV, User};

const CATALOG_DOCKERFILE: &str = r"FROM scratch
COPY catalog /configs
LABEL operators.operatorframework.io.index.configs.v1=/configs
";

fn user_with_invalid_bundle() -> User {
    let user = User::new();
    user.edit(CSV, "supported: true", "supported: false");
    user
}

fn user_with_catalog() -> User {
    let user = User::new();
    user.write(
        "catalog/gears/index.yaml",
        "schema: olm.package\nname: gears\n",
    );
    user
}

#[test]
fn an_invalid_bundle_is_not_built() {
    let user = user_with_invalid_bundle();

    let refused = user
        .run("build -t a.example/b:v1")
        .exits(1)
        .tells("csv/install-modes-none-supported");
    assert_eq!(refused.stdout, "");

    let report = user.run("build -t a.example/b:v1 -o json").exits(1).json();
    assert_eq!(report["digest"], Value::Null);
    assert_eq!(report["validation"]["passed"], false);

    user.run("validate local:a.example/b:v1")
        .fails("not in the local store");
}

#[test]
fn an_invalid_bundle_is_built_on_request() {
    let user = user_with_invalid_bundle();

    user.run("build -t a.example/b:v1 --no-validate").digest();

    user.run("validate local:a.example/b:v1").exits(1);
}

#[test]
fn push_advises_no_flag_that_it_lacks() {
    user_with_invalid_bundle()
        .run("push bundle oci:out")
        .exits(1)
        .tells("Nothing was pushed")
        .never_shows("--no-validate");
}

#[test]
fn findings_are_told_even_if_storing_fails() {
    let user = User::new();
    user.edit(CSV, "replaces: widget-operator.v", "replaces: ");

    user.run("build --to nowhere")
        .fails("names no place for an image")
        .tells("csv/replaces-version");
}

#[test]
fn a_label_may_not_contradict_an_annotation() {
    User::new()
        .run("build -t a.example/b --label operators.operatorframework.io.bundle.package.v1=gears")
        .exits(1)
        .tells("image/label-mismatch");
}

#[test]
fn bad_names_are_refused_before_any_work() {
    let user = User::new();

    user.run("build -t a.example/b:1.0.0+b1")
        .fails("the tag `1.0.0+b1` must be");
    user.run(&format!("build -t a.example/b@{GOLDEN_OCI}"))
        .fails("has a digest");
    user.run("build --to out").fails("oci:DIR");
}

#[test]
fn a_missing_directory_is_an_error_in_json_too() {
    let user = User::new();

    let run = user
        .run("build nowhere -t a.example/b -o json")
        .fails("nowhere");

    assert!(run.json()["error"].is_string());
}

#[test]
fn a_build_never_writes_into_its_source() {
    let user = User::new();

    for destination in ["oci:bundle", "oci-archive:bundle/manifests/new.tar"] {
        user.run(&format!("build bundle --channels other --to {destination}"))
            .fails("which is being built");
    }

    // A new directory in the bundle is no part of the source.
    user.run("build bundle --channels other --to oci:bundle/image")
        .ok();
    user.run("unpack oci:bundle/image -o bundle")
        .ok()
        .tells("annotations.yaml had other content");
}

#[test]
fn a_catalog_is_not_taken_for_a_broken_bundle() {
    let user = user_with_catalog();

    for command in ["push catalog oci:out", "create -g -d catalog"] {
        user.run(command)
            .fails("catalog is a catalog, and a bundle is needed here")
            .never_shows("annotations.yaml");
    }
}

#[test]
fn a_catalogs_image_is_built_only_on_request_and_is_not_taken_for_a_bundle() {
    let user = user_with_catalog();
    user.write("catalog.Dockerfile", CATALOG_DOCKERFILE);

    user.run("build -f catalog.Dockerfile --to oci:out")
        .fails("catalog.Dockerfile makes a catalog");
    user.run("build -f catalog.Dockerfile --to oci:out --no-validate")
        .ok();

    user.run("inspect oci:out").ok().prints("gears");
    for command in ["diff bundle oci:out", "unpack oci:out -o files"] {
        user.run(command)
            .fails("oci:out is a catalog, and a bundle is needed here");
    }
}

//! An image is held to its labels, its files' modes and its form.

use serde_json::{Value, json};

use crate::support::User;
use crate::support::images::{Layer, MANIFEST, Shelf, fixture_labels};

/// Writes an image of one layer into the layout `made/`, and gives its descriptor.
fn make_image(user: &User, labels: &Value, layer: Layer) -> Value {
    Shelf::Layout(user).image(labels, &[layer.bytes()])
}

/// Writes an OCI artifact into the layout `made/`.
fn make_artifact(user: &User, content: &[u8]) {
    let shelf = Shelf::Layout(user);
    shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": shelf.blob("application/vnd.oci.empty.v1+json", b"{}"),
        "layers": [shelf.blob("text/plain", content)],
    }));
}

fn findings(user: &User) -> Vec<String> {
    user.run("validate oci:made -o json").findings()
}

#[test]
fn another_builders_image_has_no_findings() {
    let user = User::new();
    make_image(&user, &fixture_labels(), Layer::whole_fixture());

    let found = findings(&user);

    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn an_index_is_an_error() {
    let user = User::new();
    let image = make_image(&user, &fixture_labels(), Layer::whole_fixture());
    Shelf::Layout(&user).index(&[(&image, "linux/arm64")]);

    assert_eq!(findings(&user), ["error image/index"]);
}

#[test]
fn a_file_that_only_its_owner_can_read_is_an_error() {
    let user = User::new();
    let layer = Layer::new()
        .fixture("manifests", 0o644)
        .fixture("metadata", 0o600)
        .fixture("tests", 0o644);
    make_image(&user, &fixture_labels(), layer);

    assert_eq!(findings(&user), ["error image/file-unreadable"]);
}

#[test]
fn an_image_without_labels_passes_only_as_with_operator_sdk() {
    let user = User::new();
    make_image(&user, &Value::Null, Layer::whole_fixture());

    assert_eq!(findings(&user), ["error image/label-missing"]);
    user.run("validate oci:made --profile operator-sdk").ok();
}

#[test]
fn labels_are_compared_with_the_annotations() {
    let user = User::new();
    let mut labels = fixture_labels();
    labels["operators.operatorframework.io.bundle.package.v1"] = json!("gear-operator");
    let scorecard = "operators.operatorframework.io.test.config.v1";
    labels.as_object_mut().unwrap().remove(scorecard);
    make_image(&user, &labels, Layer::whole_fixture());

    assert_eq!(
        findings(&user),
        ["error image/label-mismatch", "warning image/label-missing"]
    );
}

#[test]
fn an_operators_own_image_is_not_a_bundle() {
    let user = User::new();
    let layer = Layer::new().file("manager", "ELF");
    make_image(&user, &json!({"vendor": "acme"}), layer);

    assert_eq!(findings(&user), ["error image/not-a-bundle"]);
    user.run("unpack oci:made -o out").fails("is not a bundle");
}

#[test]
fn a_bundle_stored_as_an_artifact_is_an_error() {
    let user = User::new();
    make_artifact(&user, &Layer::whole_fixture().bytes());

    assert_eq!(findings(&user), ["error image/artifact"]);
}

#[test]
fn another_artifact_is_not_a_bundle() {
    let user = User::new();
    make_artifact(&user, b"no archive");

    assert_eq!(findings(&user), ["error image/not-a-bundle"]);
}

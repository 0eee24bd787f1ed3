use serde_json::json;

use crate::support::images::fixture_labels;
use crate::support::{CSV, User};

#[test]
fn describes_a_directory_and_its_image_alike() {
    let user = User::new();
    user.edit(CSV, "                    ports:", "                    env: [{name: RELATED_IMAGE_GEAR, value: registry.example/gear:v1}]\n                    ports:");
    let digest = user.run("build --to oci:out").digest();
    let (directory, mut image) = (
        user.run("inspect bundle -o json").ok().json(),
        user.run("inspect oci:out -o json").ok().json(),
    );
    let details = image["image"].take();
    assert_eq!(directory, image);
    assert_eq!(
        (&details["digest"], &details["labels"]),
        (&json!(digest), &fixture_labels())
    );
    assert_eq!(
        directory["provided_apis"],
        json!([{"group": "acme.example", "version": "v1", "kind": "Widget"}])
    );
    assert_eq!(
        directory["images"][1],
        json!({"image": "registry.example/gear:v1", "roles": ["environment"]})
    );
    assert_eq!(
        (
            &directory["permissions"][0]["scope"],
            &directory["size"]["limit_bytes"]
        ),
        (&json!("cluster"), &json!(1 << 20))
    );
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

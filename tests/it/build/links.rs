//! Nothing from outside a bundle gets into its image.

use std::fs;
use std::os::unix::fs::symlink;

use super::{GOLDEN_OCI, file_count};
use crate::support::{ANNOTATIONS, SERVICE, User};

#[test]
fn a_link_never_pulls_an_outside_file_into_an_image() {
    let user = User::new();
    user.write("secret.yaml", "kind: Secret");

    for directory in ["manifests", "metadata", "tests/scorecard"] {
        let link = user.path(format!("bundle/{directory}/link.yaml"));
        symlink(user.path("secret.yaml"), &link).unwrap();

        user.run("build --to oci:out --no-validate")
            .fails("link.yaml is a link that leads out of the bundle");

        fs::remove_file(link).unwrap();
    }
}

#[test]
fn a_link_within_the_bundle_is_built_as_its_file() {
    let user = User::new();
    fs::rename(user.path(SERVICE), user.path("bundle/shared.yaml")).unwrap();
    symlink("../shared.yaml", user.path(SERVICE)).unwrap();

    assert_eq!(user.run("build --to oci:out").digest(), GOLDEN_OCI);
}

#[test]
fn a_link_above_the_scorecard_directory_stops_the_build() {
    let user = User::new();
    fs::rename(user.path("bundle/tests"), user.path("elsewhere")).unwrap();
    symlink("../elsewhere", user.path("bundle/tests")).unwrap();

    user.run("build bundle -t a.example/b --no-validate")
        .fails("tests is a link that leads out of the bundle");
}

#[test]
fn a_scorecard_directory_outside_the_bundle_is_left_out() {
    let user = User::new();
    user.edit(ANNOTATIONS, "tests/scorecard/", "../.config/");

    user.run("build --to oci:out").ok();

    assert_eq!(file_count(&user, "oci:out"), 4);
}

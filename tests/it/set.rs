//! `bundle set`, and `diff --exit-code`, which tells whether a committed bundle is fresh.

use crate::support::operator::FIXTURE_IMAGE;
use crate::support::{CRD, CSV, User, tree};

const ANNOTATIONS: &str = "bundle/metadata/annotations.yaml";
const BUNDLE_KEY: &str = "operators.operatorframework.io.bundle";

fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_release_changes_its_values_and_no_other_byte() {
    let user = User::new();
    user.edit(CSV, "version: 1.2.0", "version: '1.2.0'  # ours");
    let csv = user.read(CSV);
    user.write(CSV, as_saved_on_windows(&csv));

    let release = "set --version 1.3.0 --replaces widget-operator.v1.2.0 --skip-range <1.3.0 \
                   --image registry.example/new:v1.3.0 --annotation certified=false";
    user.run(release).ok();

    let expected = csv
        .replace(FIXTURE_IMAGE, "registry.example/new:v1.3.0")
        .replace("1.2.0", "1.3.0")
        .replace("v1.1.0", "v1.2.0")
        .replace(
            "    containerImage",
            "    certified: \"false\"\n    containerImage",
        )
        .replace("\nspec:", "\n    olm.skipRange: <1.3.0\nspec:");
    assert_eq!(user.read(CSV), as_saved_on_windows(&expected));
    user.run(release).ok().tells("already");
}

#[test]
fn a_bundles_dockerfile_follows_its_annotations_and_no_other_does() {
    let user = User::new();
    let dockerfile = format!(
        "FROM scratch\nLABEL {BUNDLE_KEY}.package.v1=widget-operator\n\
         LABEL {BUNDLE_KEY}.channels.v1=\"stable\"\n\nCOPY bundle /\n"
    );
    user.write("bundle.Dockerfile", as_saved_on_windows(&dockerfile));
    user.write("bundle/Dockerfile", "FROM golang\nLABEL a=b\n");

    user.run("set --channels stable,4.10 --openshift-versions =v4.20")
        .ok();

    let expected = dockerfile.replace(
        "stable\"\n",
        "stable,4.10\"\nLABEL com.redhat.openshift.versions=\"=v4.20\"\n",
    );
    assert_eq!(
        user.read("bundle.Dockerfile"),
        as_saved_on_windows(&expected)
    );
    assert_eq!(user.read("bundle/Dockerfile"), "FROM golang\nLABEL a=b\n");
    assert!(
        user.read(ANNOTATIONS)
            .contains("channels.v1: stable,4.10\n")
    );
}

#[test]
fn an_unset_variable_is_refused_whichever_value_it_was_for() {
    let user = User::new();
    for (flag, value) in [
        ("--version", ""),
        ("--image", ""),
        ("--image", "manager="),
        ("--image", "registry.example/a:"),
        ("--env", "A="),
        ("--replaces", ""),
        ("--replaces", "widget-operator.v"),
        ("--skip-range", ""),
        ("--skip-range", ">=1.0.0 <"),
        ("--channels", "stable,"),
        ("--default-channel", ""),
        ("--openshift-versions", " "),
        ("--annotation", "a="),
    ] {
        user.run_words(&["set", flag, value]).fails(flag);
    }
}

#[test]
fn one_value_that_cannot_be_set_leaves_every_file_as_it_was() {
    let user = User::new();
    let broken = format!("FROM scratch\nLABEL {BUNDLE_KEY}.package.v1=a\nCOPY\n");
    user.write("bundle.Dockerfile", broken);
    let before = tree(&user.path(""));

    user.run("set --version 1.3.0 --channels fast")
        .fails("bundle.Dockerfile");
    user.run(&format!("set --version 1.3.0-{}", "a".repeat(60)))
        .exits(1)
        .tells("csv/name-invalid");

    assert_eq!(tree(&user.path("")), before);
}

#[test]
fn a_diff_fails_for_any_value_but_the_time_of_creation() {
    for (file, old, new, status) in [
        (
            CSV,
            "    capab",
            "    createdAt: '2026-01-01'\n    capab",
            0,
        ),
        (CSV, "version: 1.2.0", "version: '1.2.0' # ours", 0),
        (CSV, "Acme Widgets", "Widgets", 1),
        (
            CRD,
            "type: object",
            "type: object\n          description: A wheel.",
            1,
        ),
        (
            ANNOTATIONS,
            "annotations:\n",
            "annotations:\n  team: gears\n",
            1,
        ),
    ] {
        let user = User::new();
        user.run("build -t localhost/old:v1").ok();
        user.edit(file, old, new);

        user.run("diff local:localhost/old:v1 bundle").ok();
        user.run("diff local:localhost/old:v1 bundle --exit-code")
            .exits(status);
    }
}

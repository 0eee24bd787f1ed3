//! Package-manifest directories, and the versions in them.

use std::fs;

use super::verdicts;
use crate::create::user_with_package;

#[test]
fn a_package_is_validated_whole() {
    let user = user_with_package();
    user.write("widgets/docs/notes.txt", "Not a version.");

    let report = user.run("validate widgets -o json").ok().json();

    assert_eq!(
        verdicts(&report),
        ["widgets true", "widgets/1.2.0 true", "widgets/1.3.0 true"]
    );
}

#[test]
fn a_package_and_each_version_answer_for_their_own_faults() {
    let user = user_with_package();
    user.write("widgets/docs/notes.txt", "Not a version.");
    user.edit("widgets/widgets.package.yaml", "v1.3.0", "v1.4.0");
    user.edit("widgets/1.2.0/crd.yaml", "storage: true", "storage: false");
    user.edit(
        "widgets/1.3.0/v1.3.0.csv.yaml",
        "replaces: widget-operator.v1.2.0",
        "replaces: widget-operator.v1.1.0",
    );

    let run = user.run("validate widgets -o json").exits(1);

    assert_eq!(
        verdicts(&run.json()),
        ["widgets false", "widgets/1.2.0 false", "widgets/1.3.0 true"]
    );
    assert_eq!(
        run.findings(),
        [
            "warning package/replaces-unknown",
            "error package/current-csv-unknown"
        ]
    );
    user.run("validate widgets")
        .prints("--> widgets/1.3.0/v1.3.0.csv.yaml:22:13");
}

#[test]
fn a_flat_version_is_judged_as_in_its_package() {
    let user = user_with_package();
    user.run("validate widgets/1.2.0").ok();
    user.run("validate -r widgets/1.2.0").ok();
    user.shell("cd widgets/1.2.0 && $BUNDLE validate .").ok();

    user.edit("widgets/1.2.0/crd.yaml", "storage: true", "storage: false");
    user.run("validate widgets/1.2.0")
        .exits(1)
        .prints("crd/storage-version-count")
        .never_shows("annotations.yaml");

    fs::remove_file(user.path("widgets/widgets.package.yaml")).unwrap();
    user.run("validate widgets/1.2.0")
        .exits(1)
        .prints("load/annotations-not-found");
}

#[test]
fn a_package_is_refused_with_its_versions_where_one_bundle_is_needed() {
    let user = user_with_package();

    for command in [
        "inspect widgets",
        "footprint widgets",
        "diff bundle widgets",
        "validate bundle --previous widgets",
    ] {
        user.run(command)
            .fails("widgets is a package-manifest directory")
            .tells("widgets/1.2.0, widgets/1.3.0");
    }
}

#[test]
fn building_a_package_points_to_create() {
    let user = user_with_package();

    for command in [
        "build widgets --to oci:out",
        "push widgets oci:out",
        "create -g -d widgets",
    ] {
        user.run(command)
            .fails("widgets is a package-manifest directory")
            .tells("bundle create -d DIR");
    }
}

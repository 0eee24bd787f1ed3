//! What makes a finding an error, a warning or nothing: flags, and the cluster's version.

use super::{findings, user_with_faults};
use crate::support::{CSV, User};

const REMOVED_IN_1_25: &str = r"
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: a}
";

const REMOVED_IN_1_22: &str = r"
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata: {name: b}
";

fn user_with_removed_apis() -> User {
    let user = User::new();
    user.write("bundle/manifests/a.yaml", REMOVED_IN_1_25);
    user.write("bundle/manifests/b.yaml", REMOVED_IN_1_22);
    user
}

#[test]
fn levels_change_verdicts() {
    let user = user_with_faults();

    for (flags, expected) in [
        ("--strict", vec!["error csv/replaces-version"]),
        ("--allow csv/replaces-version --deny csv/*", vec![]),
        ("--deny csv/*", vec!["error csv/replaces-version"]),
        (
            "--allow csv/* --warn capabilities/unknown",
            vec!["warning capabilities/unknown"],
        ),
    ] {
        assert_eq!(findings(&user, flags), expected, "{flags}");
    }
}

#[test]
fn advice_is_given_only_when_it_is_asked_for() {
    let user = User::new();
    user.edit(CSV, "  minKubeVersion: 1.21.0\n", "");
    user.write("bundle/tests/scorecard/config.yaml", "stages: [");

    let of_operator_sdk = "warning csv/min-kube-version-missing";
    let our_own = "warning format/scorecard-config";
    for (flags, expected) in [
        ("--strict", vec![]),
        ("--warn hub/min-kube-version-missing", vec![of_operator_sdk]),
        ("--warn format/scorecard-config", vec![our_own]),
        (
            "--select-optional name=good-practices",
            vec![of_operator_sdk, our_own],
        ),
        ("--profile operator-sdk", vec![of_operator_sdk]),
        (
            "--profile operator-sdk --select-optional name=good-practices",
            vec![of_operator_sdk],
        ),
    ] {
        assert_eq!(findings(&user, flags), expected, "{flags}");
    }
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    user_with_faults()
        .run("validate bundle --allow csv/name-invalud")
        .fails("did you mean `csv/name-invalid`?");
}

#[test]
fn a_warning_stops_a_strict_build() {
    user_with_faults()
        .run("build --to oci:out --strict")
        .exits(1);
}

#[test]
fn a_removed_api_is_an_error_only_where_the_install_fails() {
    let user = user_with_removed_apis();

    assert_eq!(
        findings(&user, "--k8s-version 1.24"),
        ["warning removed-api/v1-25", "warning removed-api/v1-22"]
    );
    for flags in [
        "--k8s-version v1.25.0-eks-1",
        "--optional-values k8s-version=1.25",
    ] {
        assert_eq!(
            findings(&user, flags),
            ["error removed-api/v1-25", "warning removed-api/v1-22"]
        );
    }
}

#[test]
fn the_operator_sdk_profile_finds_removed_apis_only_with_its_suite() {
    let user = user_with_removed_apis();
    let profile = "--profile operator-sdk --k8s-version 1.25";

    let alone = findings(&user, profile);
    let with_suite = findings(&user, &format!("{profile} --select-optional suite"));

    assert!(alone.is_empty(), "{alone:?}");
    assert_eq!(
        with_suite,
        ["error removed-api/v1-25", "error removed-api/v1-22"]
    );
}

#[test]
fn an_api_that_is_gone_by_min_kube_version_is_an_error() {
    let user = user_with_removed_apis();
    user.edit(CSV, "1.21.0", "1.25.0");

    assert_eq!(findings(&user, "")[0], "error removed-api/v1-25");
}

#[test]
fn the_clusters_version_must_be_a_version() {
    User::new()
        .run("validate bundle --k8s-version soon")
        .fails("`soon` is not a version");
}

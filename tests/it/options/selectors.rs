//! Choosing optional validators.

use super::{findings, user_with_faults};
use crate::support::User;

#[test]
fn selectors_choose_validators_and_the_summary_names_the_rest() {
    let user = user_with_faults();

    user.run("validate bundle -b none").ok().prints(
        "not run (see --select-optional): \
         operatorhubv2, capabilities, categories, community, good-practices",
    );
    user.run("validate bundle --select-optional suite=operatorframework")
        .exits(1)
        .prints("capabilities/unknown")
        .prints("): community, multiarch, images, disconnected, upgrade-graph\n");
}

#[test]
fn a_selector_can_leave_validators_out() {
    let user = user_with_faults();
    let all_but_three = "name!=multiarch,name!=capabilities,name!=operatorhub";

    user.run(&format!(
        "validate bundle --select-optional {all_but_three}"
    ))
    .ok()
    .prints("images, disconnected");
    user.run("validate bundle --select-optional suite,name!=capabilities")
        .ok();
}

#[test]
fn every_selector_counts() {
    let user = user_with_faults();

    for flags in [
        "--select-optional name=capabilities --select-optional name=disconnected",
        "--select-optional name=disconnected --select-optional name=capabilities",
    ] {
        user.run(&format!("validate bundle {flags}"))
            .exits(1)
            .prints("capabilities/unknown")
            .prints("disconnected/");
        user.run(&format!("build --to oci:out {flags}"))
            .exits(1)
            .tells("capabilities/unknown");
    }
}

#[test]
fn a_selector_that_matches_nothing_is_refused_even_beside_another() {
    let user = user_with_faults();

    for flags in [
        "--select-optional name=nothing",
        "--select-optional name=nothing --select-optional name=disconnected",
    ] {
        user.run(&format!("validate bundle {flags}"))
            .fails("`name=nothing` matches no optional validator");
    }
}

#[test]
fn a_malformed_selector_or_value_is_refused() {
    let user = user_with_faults();

    user.run("validate bundle --select-optional =")
        .fails("is malformed");
    user.run("validate bundle --optional-values k8s-version")
        .fails("has no `=`");
}

#[test]
fn a_deprecated_validator_says_so() {
    user_with_faults()
        .run("validate bundle --select-optional name=community")
        .ok()
        .tells("deprecated");
}

#[test]
fn a_denied_rule_that_did_not_run_is_reported() {
    let user = user_with_faults();

    let report = user
        .run("validate bundle --deny registry/image-missing -o json")
        .json();

    let not_run = &report["bundles"][0]["not_run"];
    assert_eq!(not_run[0]["rule"], "registry/image-missing");
}

#[test]
fn optional_validators_are_listed_with_their_labels() {
    User::new()
        .run("validate --list-optional")
        .ok()
        .prints("NAME ")
        .prints("name=good-practices")
        .prints("\n                         suite=operatorframework\n");
}

#[test]
fn categories_can_come_from_a_file() {
    let user = User::new().with("OPERATOR_BUNDLE_CATEGORIES", "categories.json");

    for (content, expected) in [
        (
            "\u{feff}{\"categories\": [\"Gears\"]}",
            "error categories/unknown",
        ),
        ("[]", "error categories/file-unreadable"),
    ] {
        user.write("categories.json", content);
        assert_eq!(
            findings(&user, "--select-optional name=categories"),
            [expected]
        );
    }
}

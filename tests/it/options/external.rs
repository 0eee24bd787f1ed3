//! Validators that are other programs.

use std::fs;

use super::user_with_faults;
use crate::support::User;

/// Warns with the path of the metadata below the root that it is given.
const LISTS_METADATA: &str = r#"
echo note >&2
printf '{"name": "house", "warnings": [{"detail": "%s"}]}' "$(ls "$1"/metadata/*)"
"#;

#[test]
fn an_external_validator_gets_the_bundles_root() {
    let user = user_with_faults();
    user.install("lists", LISTS_METADATA);

    user.run("validate bundle --alpha-select-external lists")
        .ok()
        .tells("note")
        .prints("house: bundle/metadata/annotations.yaml");
}

#[test]
fn an_external_validator_gets_a_copy_of_an_image_that_is_then_removed() {
    let user = user_with_faults();
    let temporary = user.path("tmp");
    fs::create_dir(&temporary).unwrap();
    let user = user.with("TMPDIR", &temporary);
    user.install("lists", LISTS_METADATA);
    user.run("build --to oci:out").ok();

    user.run("validate oci:out --alpha-select-external lists")
        .ok()
        .prints("house: metadata/annotations.yaml");

    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn an_external_validator_that_hangs_crashes_or_is_absent_hides_no_other_finding() {
    let user = user_with_faults();
    user.install("hangs", "sleep 20; true");
    user.install("crashes", "exit 3");

    user.run("validate bundle --alpha-select-external hangs:crashes:absent --external-timeout 0.5")
        .exits(1)
        .prints("`hangs` did not finish")
        .prints("`crashes` failed")
        .prints("`absent` cannot be started")
        .prints("csv/replaces-version");
}

#[test]
fn an_external_validator_runs_for_each_of_many_bundles() {
    let user = User::new();
    for number in 0..8 {
        user.copy_fixture(&format!("tree/{number}"));
    }
    user.install("names", r#"printf '{"warnings": [{"detail": "%s"}]}' "$1""#);

    let run = user
        .run("validate -r tree --alpha-select-external names -o json")
        .ok();

    assert_eq!(run.findings(), ["warning external/finding"]);
}

#[test]
fn an_external_validator_cannot_flood() {
    let user = User::new();
    user.install("floods", "exec yes");

    user.run("validate bundle --alpha-select-external floods")
        .exits(1)
        .prints("`floods` printed more than");
}

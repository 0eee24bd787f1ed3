//! `validate --previous`, and `diff` where it reads the same two versions.

use super::write_release;
use crate::support::registry::Registry;
use crate::support::{CRD, CSV, User};

fn user_with_previous_version() -> User {
    let user = User::new();
    write_release(&user, "1.1.0", None);
    user
}

#[test]
fn an_upgrade_that_changes_only_the_version_has_no_findings() {
    let user = user_with_previous_version();

    let run = user.run("validate bundle --previous 1.1.0 -o json").ok();

    assert!(run.findings().is_empty());
}

#[test]
fn either_side_of_an_upgrade_may_be_an_image() {
    let user = user_with_previous_version();
    let registry = Registry::plain();
    let old = registry.image("old");
    user.run(&format!("build 1.1.0 --push -t {old}")).ok();

    let new = registry.image("new");
    user.edit(CRD, "Namespaced", "Cluster");
    user.edit(CSV, "update]", "update, delete]");
    user.publish(&new);

    for (target, previous) in [("bundle", old.as_str()), (new.as_str(), "1.1.0")] {
        let run = user
            .run(&format!("validate {target} --previous {previous} -o json"))
            .exits(1);
        assert_eq!(
            run.findings(),
            [
                "error upgrade/scope-changed",
                "warning upgrade/permissions-grown"
            ]
        );

        user.run(&format!("diff {previous} {target}"))
            .ok()
            .prints("! ~ scope of widgets.acme.example: Namespaced -> Cluster");
    }
}

#[test]
fn the_previous_version_must_be_a_bundle() {
    User::new()
        .run("validate bundle --previous bundle/tests")
        .fails("--previous bundle/tests: it has no ClusterServiceVersion");
}

#[test]
fn a_comparison_never_passes_over_an_unreadable_file_in_silence() {
    let user = user_with_previous_version();
    user.write(CRD.replace("bundle/", "1.1.0/"), "a: [");

    user.run("validate bundle --previous 1.1.0")
        .ok()
        .prints("widgets.yaml of the previous version cannot be read");
    user.run("diff 1.1.0 bundle -o markdown")
        .fails("widgets.yaml cannot be read");
}

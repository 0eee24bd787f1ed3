//! `bundle diff`.

use std::fs;

use serde_json::json;

use crate::support::{ANNOTATIONS, CRD, CSV, SERVICE, User};

/// The diff of `user_with_changes`, with `IMAGE` for the operator's repository.
const CHANGES: &str = r"widget-operator.v1.2.0 -> widget-operator.v1.3.0

Release
  ~ name: widget-operator.v1.2.0 -> widget-operator.v1.3.0
  ~ version: 1.2.0 -> 1.3.0

Channels
  + fast

Install modes
! - AllNamespaces

Schema fields
! - Widget v1 spec.teeth is removed
  + Widget v1 spec.cogs is added, of type integer

Permissions
! + delete on acme.example/widgets, cluster-wide
! + delete on acme.example/widgets/status, cluster-wide
  - update on acme.example/widgets, cluster-wide
  - update on acme.example/widgets/status, cluster-wide

Images
  ~ container manager: IMAGE:v1.2.0 -> IMAGE:v1.3.0
  ~ related image manager: IMAGE:v1.2.0 -> IMAGE:v1.3.0

Deployments
  ~ widget-operator containers[manager].resources.requests.cpu: 10m -> 20m

Other objects
  - Service widget-metrics

Listing
  ~ spec.displayName: Acme Widgets -> <b>`x`\u{1b}[2J

15 changes, 4 to review (!)
";

/// `bundle/` differs from `old/` only in a date, order, quotes and white space.
fn user_with_churn() -> User {
    let user = User::new();
    user.copy_fixture("old");

    user.edit(
        CSV,
        "    capabilities: Seamless Upgrades\n",
        "    createdAt: today\n",
    );
    user.edit(
        CSV,
        "    containerImage:",
        "    capabilities: \"Seamless Upgrades\"\n    containerImage:",
    );
    user.edit(CSV, r#"{"teeth": 12}"#, r#"{ "teeth":12 }"#);
    user.edit(
        CSV,
        "[get, list, watch, update]",
        "[update, watch, list, get]",
    );
    user
}

/// `bundle/` has changes of many kinds, on top of the churn.
fn user_with_changes() -> User {
    let user = user_with_churn();

    user.write(CSV, user.read(CSV).replace("1.2.0", "1.3.0"));
    user.edit(CSV, "[update, watch,", "[delete, watch,");
    user.edit(
        CSV,
        "AllNamespaces, supported: true",
        "AllNamespaces, supported: false",
    );
    user.edit(CSV, "cpu: 10m", "cpu: 20m");
    user.edit(CSV, "Acme Widgets", r#""<b>`x`\e[2J""#);
    user.edit(CRD, "teeth:", "cogs:");
    user.edit(
        ANNOTATIONS,
        "channels.v1: stable",
        "channels.v1: stable,fast",
    );
    fs::remove_file(user.path(SERVICE)).unwrap();
    user
}

#[test]
fn a_diff_ignores_churn() {
    user_with_churn()
        .run("diff old bundle")
        .ok()
        .prints("No changes");
}

#[test]
fn a_diff_shows_what_changes() {
    let run = user_with_changes().run("diff old bundle").ok();

    let image = "registry.example/acme/widget-operator";
    assert_eq!(run.stdout.replace(image, "IMAGE"), CHANGES);
}

#[test]
fn a_diff_in_markdown_marks_risks_and_keeps_values_as_code() {
    user_with_changes()
        .run("diff old bundle -o markdown")
        .ok()
        .prints("- **(!) Removed** `AllNamespaces`\n")
        .prints(r"`` <b>`x`\u{1b}[2J ``");
}

#[test]
fn a_diff_in_json_has_the_fields_of_each_change() {
    let report = user_with_changes()
        .run("diff old bundle -o json")
        .ok()
        .json();

    let expected = json!({
        "section": "release",
        "kind": "changed",
        "subject": "version",
        "old": "1.2.0",
        "new": "1.3.0",
        "detail": null,
        "risky": false,
    });
    assert_eq!(report["changes"][1], expected);
}

#[test]
fn a_diff_marks_lost_subresources_a_newer_cluster_and_access_to_the_node() {
    let user = User::new();
    user.copy_fixture("old");
    user.edit(CRD, "      subresources:\n        status: {}\n", "");
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: 1.100.0");
    user.edit(CSV, "cpu: 10m", "cpu: 20m");
    user.edit(
        CSV,
        "containers:",
        "hostPID: true\n                containers:",
    );

    user.run("diff old bundle")
        .ok()
        .prints("! ~ subresources of widgets.acme.example v1: status -> none")
        .prints("! ~ minKubeVersion")
        .prints("! + widget-operator hostPID")
        .prints("4 changes, 3 to review");
    user.run("diff bundle old")
        .ok()
        .prints("4 changes, 1 to review");
}

#[test]
fn a_missing_side_is_an_error_in_json_too() {
    let run = User::new()
        .run("diff bundle nowhere -o json")
        .fails("does not exist");

    assert!(run.json()["error"].is_string());
}

#[test]
fn a_catalog_is_not_compared() {
    let user = User::new();
    user.write("catalog/index.yaml", "schema: olm.package\nname: gadget\n");

    user.run("diff catalog bundle")
        .fails("catalog is a catalog");
}

#[test]
fn a_diff_marks_an_unserved_version_that_is_dropped() {
    let user = User::new();
    user.copy_fixture("new");
    let unserved = "  versions:\n    - {name: v1beta1, served: false, storage: false}\n";
    user.edit(CRD, "  versions:\n", unserved);

    user.run("diff bundle new")
        .ok()
        .prints("! - unserved version v1beta1 of widgets.acme.example");
}

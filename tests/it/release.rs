//! `validate --check-images`, `--previous` and whole packages, and `bundle diff`.

use serde_json::json;

use crate::support::images::Shelf;
use crate::support::operator::{FIXTURE_IMAGE, Operator};
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;
use crate::support::{ANNOTATIONS, CRD, CSV, SERVICE, User};

#[test]
fn missing_images_are_told_apart_from_those_that_cannot_be_checked() {
    let (user, registry, private) = (User::new(), Registry::plain(), Registry::with_password());
    let (watched, broken) = (Server::watching(&registry), Server::start(|_| reply(503)));
    let operator = Operator::publish(&user, &watched.host);
    user.copy_fixture("same");
    user.write(CSV.replace("bundle/", "same/"), user.read(CSV));
    watched.take();
    user.run("validate bundle --select-optional name=disconnected")
        .ok();
    assert!(watched.take().is_empty());
    assert_eq!(
        user.run("validate bundle same --check-images -o json")
            .ok()
            .findings(),
        ["warning multiarch/arch-label-missing"]
    );
    assert_eq!(
        watched
            .take()
            .iter()
            .filter(|seen| seen.is("GET", "/manifests/"))
            .count(),
        4
    );

    user.edit(CSV, &operator.proxy, &watched.image("gone"));
    user.edit(CSV, &operator.setup, &private.image("v1"));
    user.edit(CSV, &operator.database, &broken.image("v1"));
    let mut found = user
        .run("validate bundle --check-images --retries 0 --allow multiarch/* -o json")
        .exits(1)
        .findings();
    found.sort();
    assert_eq!(
        found,
        [
            "error registry/image-missing",
            "warning registry/image-denied",
            "warning registry/image-unreachable"
        ]
    );
    let as_operator_sdk = "validate bundle --profile operator-sdk --select-optional name=multiarch --retries 0 -o json";
    assert_eq!(
        user.run(as_operator_sdk)
            .ok()
            .findings()
            .iter()
            .filter(|found| found.ends_with("inspect-failed"))
            .count(),
        3
    );
}

#[test]
fn an_image_that_is_no_index_has_the_platform_of_its_config() {
    let (user, registry) = (User::new(), Registry::plain());
    let command = format!(
        "validate bundle --check-images --override {FIXTURE_IMAGE}={} -o json",
        registry.image("v1")
    );
    Shelf::Registry(&registry.host).image_on("linux/amd64", &json!({}), &[]);
    assert!(user.run(&command).ok().findings().is_empty());
    Shelf::Registry(&registry.host).image_on("linux/s390x", &json!({}), &[]);
    user.run(&command)
        .exits(1)
        .prints("is not built for linux/amd64, but for linux/s390x");
}

/// Writes the fixture as another version into a directory of that name.
fn release(user: &User, version: &str, replaces: &str) {
    user.copy_fixture(version);
    let path = CSV.replace("bundle/", &format!("{version}/"));
    let edge = if replaces.is_empty() {
        String::new()
    } else {
        format!("replaces: widget-operator.v{replaces}")
    };
    user.write(
        &path,
        user.read(&path)
            .replace("1.2.0", version)
            .replace("replaces: widget-operator.v1.1.0", &edge),
    );
}

#[test]
fn either_side_of_an_upgrade_may_be_an_image() {
    let (user, registry) = (User::new(), Registry::plain());
    release(&user, "1.1.0", "");
    let (old, new) = (registry.image("old"), registry.image("new"));
    user.run(&format!("build 1.1.0 --push -t {old}")).ok();
    assert!(
        user.run("validate bundle --previous 1.1.0 -o json")
            .ok()
            .findings()
            .is_empty()
    );
    user.edit(CRD, "Namespaced", "Cluster");
    user.edit(CSV, "update]", "update, delete]");
    user.publish(&new);
    for (target, previous) in [("bundle", &*old), (&new, "1.1.0")] {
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
    user.run("validate bundle --previous bundle/tests")
        .fails("--previous bundle/tests: it has no ClusterServiceVersion");
    assert!(
        user.run("diff bundle nowhere -o json")
            .fails("does not exist")
            .json()["error"]
            .is_string()
    );
}

#[test]
fn a_package_is_judged_only_where_it_links_by_hand() {
    let user = User::new();
    let judge = |edges: [&str; 4]| {
        ["1.0.0", "1.1.0", "1.2.0", "1.10.0"]
            .iter()
            .zip(edges)
            .for_each(|(version, edge)| release(&user, version, edge));
        let report = user
            .run("validate 1.10.0 1.0.0 1.1.0 1.2.0 --select-optional name=upgrade-graph -o json")
            .json();
        let bundles = report["bundles"].as_array().unwrap().iter();
        let found = bundles.flat_map(|bundle| {
            bundle["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|found| format!("{} {}", bundle["target"], found["rule"]))
        });
        Vec::from_iter(found).join(", ").replace('"', "")
    };
    assert_eq!(judge(["0.9.0", "1.0.0", "1.1.0", "1.2.0"]), "");
    assert_eq!(judge(["", "", "", ""]), "");
    assert_eq!(judge(["", "1.0.0", "", ""]), "");
    assert_eq!(
        judge(["", "1.0.0", "1.1.0", ""]),
        "1.2.0 graph/several-heads"
    );
    assert_eq!(
        judge(["", "1.0.0", "1.1.0", "1.1.0"]),
        "1.2.0 graph/several-heads"
    );
    assert_eq!(
        judge(["", "1.0.0", "1.1.0", "1.3.0"]),
        "1.10.0 graph/replaces-unknown"
    );
    user.write(
        "ci.yaml",
        "# How it is published\n---\nupdateGraph: semver-mode\n",
    );
    assert_eq!(judge(["", "1.0.0", "1.1.0", ""]), "");
    assert_eq!(
        judge(["1.10.0", "1.0.0", "1.1.0", "1.2.0"]),
        "1.10.0 graph/cycle"
    );
    user.run("validate 1.0.0 1.1.0 1.2.0 1.10.0")
        .ok()
        .never_shows("graph/");
}

#[test]
fn a_diff_shows_what_changes_and_ignores_churn() {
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
    user.edit(CSV, "{\"teeth\": 12}", "{ \"teeth\":12 }");
    user.edit(
        CSV,
        "[get, list, watch, update]",
        "[update, watch, list, get]",
    );
    user.run("diff old bundle").ok().prints("No changes");

    user.write(CSV, user.read(CSV).replace("1.2.0", "1.3.0"));
    user.edit(CSV, "[update, watch,", "[delete, watch,");
    user.edit(
        CSV,
        "AllNamespaces, supported: true",
        "AllNamespaces, supported: false",
    );
    user.edit(CSV, "cpu: 10m", "cpu: 20m");
    user.edit(CSV, "Acme Widgets", "\"<b>`x`\\e[2J\"");
    user.edit(CRD, "teeth:", "cogs:");
    user.edit(
        ANNOTATIONS,
        "channels.v1: stable",
        "channels.v1: stable,fast",
    );
    std::fs::remove_file(user.path(SERVICE)).unwrap();
    let image = "registry.example/acme/widget-operator";
    assert_eq!(
        user.run("diff old bundle")
            .ok()
            .stdout
            .replace(image, "IMAGE"),
        "widget-operator.v1.2.0 -> widget-operator.v1.3.0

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
  ~ spec.displayName: Acme Widgets -> <b>`x`\\u{1b}[2J

15 changes, 4 to review (!)
"
    );
    user.run("diff old bundle -o markdown")
        .ok()
        .prints("- **(!) Removed** `AllNamespaces`\n")
        .prints("`` <b>`x`\\u{1b}[2J ``");
    let expected = json!({"section": "release", "kind": "changed", "subject": "version", "old": "1.2.0", "new": "1.3.0", "detail": null, "risky": false});
    assert_eq!(
        user.run("diff old bundle -o json").ok().json()["changes"][1],
        expected
    );
}

#[test]
fn a_diff_marks_lost_subresources_a_newer_cluster_and_access_to_the_node() {
    let user = User::new();
    user.copy_fixture("old");
    user.edit(CRD, "      subresources:\n        status: {}\n", "");
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: 1.100.0");
    user.edit(CSV, "cpu: 10m", "cpu: 20m");
    let csv = user.read(CSV);
    let account = csv
        .lines()
        .rfind(|line| line.trim_start().starts_with("serviceAccountName:"))
        .unwrap();
    let indent = &account[..account.len() - account.trim_start().len()];
    user.edit(
        CSV,
        &format!("\n{indent}containers:"),
        &format!("\n{indent}hostPID: true\n{indent}containers:"),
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
fn a_comparison_never_passes_over_an_unreadable_file_in_silence() {
    let user = User::new();
    release(&user, "1.1.0", "");
    user.write(CRD.replace("bundle/", "1.1.0/"), "a: [");
    user.run("validate bundle --previous 1.1.0")
        .ok()
        .prints("widgets.yaml of the previous version cannot be read");
    user.run("diff 1.1.0 bundle -o markdown")
        .fails("widgets.yaml cannot be read");
}

#[test]
fn what_a_release_check_cannot_cover_is_named() {
    let (user, registry) = (User::new(), Registry::plain());
    user.edit(
        CSV,
        "capabilities:",
        "helper: registry.example/helper:v1\n    capabilities:",
    );
    user.run("pin bundle --check")
        .exits(1)
        .tells("registry.example/helper:v1 looks like an image");
    let overrides = format!(
        "--override registry.example={0} --override typo.example={0}",
        registry.host
    );
    user.run(&format!("validate bundle --check-images {overrides}"))
        .exits(1)
        .tells("`typo.example` matches no image");

    user.write("catalog/index.yaml", "schema: olm.package\nname: gadget\n");
    user.run("diff catalog bundle")
        .fails("catalog is a catalog");
    user.run("validate catalog --select-optional name=disconnected")
        .exits(1)
        .prints("not run[disconnected]");
}

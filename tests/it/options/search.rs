//! `validate --recursive`, which finds the bundles and catalogs in a tree.

use serde_json::json;

use super::verdicts;
use crate::create::user_with_package;
use crate::support::{CSV, User};

const TREE_SIZE: usize = 12;

/// Neighbours share parsed files, so a difference in one must not be lost.
const BROKEN: [usize; 2] = [3, 7];

const TEMPLATE: &str = r"schema: olm.template.basic
entries:
- {schema: olm.bundle, image: localhost/bundle:v1}
";

/// Numbered bundles in `tree/`, among directories that a search passes over.
fn user_with_tree() -> User {
    let user = user_with_package();
    for number in 0..TREE_SIZE {
        user.copy_fixture(&format!("tree/{number:02}/bundle"));
    }
    for number in BROKEN {
        let csv = format!("tree/{number:02}/{CSV}");
        user.edit(&csv, "supported: true", "supported: fals");
    }

    user.copy_fixture("tree/.git/bundle");
    user.write("tree/config/manifests/kustomization.yaml", "resources: []");
    user
}

/// The valid catalog of one package, with sorted keys and a large icon.
fn catalog_of(package: &str) -> String {
    let name = format!("{package}.v1.0.0");
    let version = json!({"packageName": package, "version": "1.0.0"});

    let objects = [
        json!({
            "schema": "olm.package",
            "name": package,
            "defaultChannel": "stable",
            "icon": {"base64data": "AAAA".repeat(50_000), "mediatype": "image/png"},
        }),
        json!({
            "schema": "olm.channel",
            "package": package,
            "name": "stable",
            "entries": [{"name": name}],
        }),
        json!({
            "schema": "olm.bundle",
            "package": package,
            "name": name,
            "image": "localhost/bundle:v1",
            "properties": [{"type": "olm.package", "value": version}],
        }),
    ];
    objects.map(|object| format!("{object}\n")).concat()
}

fn searched(user: &User, directory: &str) -> Vec<String> {
    verdicts(&user.run(&format!("validate -r {directory} -o json")).json())
}

#[test]
fn a_tree_is_searched_in_stable_order() {
    let user = user_with_tree();

    let report = user.run("validate -r tree -o json").exits(1).json();

    let mut expected = Vec::new();
    for number in 0..TREE_SIZE {
        let passed = !BROKEN.contains(&number);
        expected.push(format!("tree/{number:02}/bundle {passed}"));
    }
    assert_eq!(verdicts(&report), expected);
}

#[test]
fn a_search_is_counted_by_rule_unless_it_is_quiet() {
    let user = user_with_tree();

    user.run("validate --recursive .")
        .exits(1)
        .prints("      2  error    load/csv-type-mismatch\n16 targets: 14 passed, 2 failed");
    user.run("validate -r tree -q")
        .exits(1)
        .never_shows("passed");
}

#[test]
fn a_search_that_finds_nothing_fails() {
    user_with_tree()
        .run("validate -r tree/config")
        .fails("there is no bundle under tree/config");
}

#[test]
fn a_search_finds_catalogs_beside_bundles_and_inside_repositories() {
    let user = User::new();
    user.write("repo/Makefile", "all:\n");
    user.write("repo/catalog/index.json", catalog_of("gears"));
    user.write("repo/templates/basic.yaml", TEMPLATE);
    assert_eq!(searched(&user, "repo"), ["repo/catalog true"]);

    user.copy_fixture("repo/bundle");
    user.edit(
        "repo/catalog/index.json",
        r#""defaultChannel":"stable""#,
        r#""defaultChannel":"x""#,
    );
    assert_eq!(
        searched(&user, "repo"),
        ["repo/bundle true", "repo/catalog false"]
    );

    user.write("repo/rendered.json", catalog_of("gears"));
    user.run("validate -r repo")
        .tells("the catalog files in repo are passed over");
}

#[test]
fn a_directory_for_each_release_is_a_catalog_of_its_own() {
    let user = User::new();
    user.write("whole/v4.18/catalog.json", catalog_of("gears"));
    user.write("whole/v4.19/catalog.json", catalog_of("gears"));

    assert_eq!(
        searched(&user, "whole"),
        ["whole/v4.18 true", "whole/v4.19 true"]
    );
}

#[test]
fn a_directory_for_each_package_is_one_catalog() {
    let user = User::new();
    for release in ["v4.18", "v4.19"] {
        for package in ["gears", "levers"] {
            let path = format!("split/{release}/{package}/catalog.json");
            user.write(path, catalog_of(package));
        }
    }
    assert_eq!(
        searched(&user, "split"),
        ["split/v4.18 true", "split/v4.19 true"]
    );

    user.write("split/v4.18/springs/catalog.json", "{\"truncated");
    user.write("split/v4.19/copy/catalog.json", catalog_of("gears"));
    assert_eq!(
        searched(&user, "split"),
        ["split/v4.18 false", "split/v4.19 false"]
    );
}

#[test]
fn a_packages_directory_need_not_have_its_name() {
    let user = User::new();
    user.write("unnamed/a/catalog.json", catalog_of("gears"));
    user.write("unnamed/b/catalog.json", catalog_of("levers"));

    assert_eq!(searched(&user, "unnamed"), ["unnamed true"]);
}

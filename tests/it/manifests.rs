//! `bundle manifests`, where a transcript would not show the point.

use serde_json::Value;

use crate::support::{CRD, CSV, Run, User};

fn items(run: &Run) -> Vec<Value> {
    run.json()["items"].as_array().unwrap().clone()
}

fn of_kind(run: &Run, kind: &str) -> Vec<Value> {
    let mut items = items(run);
    items.retain(|item| item["kind"] == kind);
    items
}

#[test]
fn every_document_and_item_is_printed_in_the_namespace() {
    let user = User::new();
    user.write(
        "bundle/manifests/more.yaml",
        "# Settings.\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: x}}\n\
         ---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, \
         metadata: {name: b}}]}\n",
    );

    let run = user.run("manifests bundle -n widgets -o json").ok();
    let maps = of_kind(&run, "ConfigMap");
    let places = Vec::from_iter(maps.iter().map(|map| map["metadata"].to_string()));
    assert_eq!(
        places,
        [
            r#"{"name":"a","namespace":"widgets"}"#,
            r#"{"name":"b","namespace":"widgets"}"#
        ]
    );
}

#[test]
fn a_bundle_with_a_dependency_is_printed_with_its_finding() {
    let user = User::new();
    user.write(
        "bundle/metadata/dependencies.yaml",
        "dependencies: [{type: olm.package, value: {packageName: gear, version: 1.0.0}}]",
    );

    let run = user.run("manifests bundle -n widgets -o json").ok();
    assert_eq!(of_kind(&run, "Deployment").len(), 1);
    run.tells("extension/dependency").tells("would not install");
}

#[test]
fn the_install_namespace_decides_which_mode_a_watch_namespace_needs() {
    let user = User::new();
    user.edit(CSV, "AllNamespaces", "SingleNamespace");

    user.run("manifests bundle -n widgets --watch-namespace apps")
        .ok();
    let refused = user
        .run("manifests bundle -n apps --watch-namespace apps")
        .exits(1);
    assert_eq!(refused.stdout, "");
    refused.tells("does not support OwnNamespace");
}

#[test]
fn the_installer_is_none_of_the_bundles_accounts() {
    let user = User::new();
    user.write(
        "bundle/manifests/account.yaml",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: widget-operator-installer}}",
    );

    let run = user
        .run("manifests bundle -n widgets --installer --extension -o json")
        .ok();
    let name = "widget-operator-installer-2";
    assert_eq!(of_kind(&run, "ServiceAccount")[0]["metadata"]["name"], name);
    assert_eq!(
        of_kind(&run, "ClusterExtension")[0]["spec"]["serviceAccount"]["name"],
        name
    );
}

#[test]
fn an_installer_that_could_escalate_is_warned_of() {
    let user = User::new();
    user.write(
        "bundle/manifests/role.yaml",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, \
         aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}",
    );
    user.run("manifests bundle -n widgets --installer")
        .ok()
        .prints("- escalate")
        .tells("administrator of the cluster");
}

#[test]
fn a_crd_too_large_for_a_plain_apply_is_warned_of() {
    let user = User::new();
    let description = format!(
        "description: {}\n          properties:\n",
        "a".repeat(300_000)
    );
    user.edit(CRD, "properties:\n", &description);

    user.run("manifests bundle -n widgets")
        .ok()
        .tells("--server-side");
}

#[test]
fn a_later_document_beyond_a_limit_is_no_verdict() {
    let user = User::new();
    let deep = "[".repeat(300) + &"]".repeat(300);
    user.write(
        "bundle/manifests/deep.yaml",
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n---\n{deep}"),
    );

    user.run("manifests bundle -n widgets").fails("yaml-depth");
    user.run("validate bundle --olm v1")
        .exits(1)
        .prints("yaml-depth");
}

//! `bundle footprint` with no cluster. `scripts/preflight.py` has the tests that need one.

use crate::support::{CSV, User};

#[test]
fn each_object_is_listed_under_the_step_that_removes_it() {
    let user = User::new();
    let webhook =
        "webhookdefinitions: [{type: ValidatingAdmissionWebhook, deploymentName: widget-operator}]";
    user.edit(CSV, "  install:", &format!("  {webhook}\n  install:"));
    user.write(
        "bundle/manifests/role.yaml",
        "{kind: ClusterRole, metadata: {name: widget-viewer}}",
    );
    let report = user.run("footprint bundle -o json").ok().json();
    let step = |kind: &str, name: &str| {
        let mut objects = report["objects"].as_array().unwrap().iter();
        objects
            .find(|item| item["kind"] == kind && item["name"].as_str().unwrap_or_default() == name)
            .unwrap()["removed_with"]
            .clone()
    };
    for (kind, name, removed_with) in [
        ("InstallPlan", "", "subscription"),
        ("Deployment", "widget-operator", "csv"),
        ("Service", "widget-metrics", "csv"),
        ("Secret", "widget-operator-service-cert", "csv"),
        ("ValidatingWebhookConfiguration", "", "csv"),
        ("Widget", "", "crd"),
        ("ClusterRole", "widgets.acme.example-v1-crdview", "crd"),
        ("ClusterRole", "widget-viewer", "nothing"),
        (
            "RoleBinding",
            "widget-operator-service-auth-reader",
            "nothing",
        ),
    ] {
        assert_eq!(step(kind, name), removed_with, "{kind} {name}");
    }
}

#[test]
fn the_commands_are_in_the_safe_order_and_a_name_is_only_a_name() {
    let user = User::new();
    user.write(
        "bundle/manifests/role.yaml",
        "{kind: Role, metadata: {name: \"--all '$(touch hit)'\"}}",
    );
    user.install("kubectl", "for word; do printf '%s|' \"$word\"; done; echo");
    let text = user.run("footprint bundle").ok().stdout;
    assert_eq!(text.matches("# THIS DESTROYS").count(), 2);
    user.write(
        "uninstall.sh",
        &text[text.find("# To uninstall").unwrap()..],
    );
    let ran = user
        .shell("NAMESPACE=ops sh uninstall.sh")
        .ok()
        .stdout
        .replace("delete|--ignore-not-found|", "");
    assert_eq!(
        Vec::from_iter(ran.lines()),
        [
            "delete|--all|--all-namespaces|--|widgets.acme.example|",
            "-n|ops|--|subscription.operators.coreos.com|widget-operator|",
            "-n|ops|--|clusterserviceversion.operators.coreos.com|widget-operator.v1.2.0|",
            "-n|ops|--|role.rbac.authorization.k8s.io|--all '$(touch hit)'|",
            "--|customresourcedefinition.apiextensions.k8s.io|widgets.acme.example|",
            "--|operator.operators.coreos.com|widget-operator.ops|",
        ]
    );
    // With no namespace, not even the first command runs. A prompt goes on after an error, so all are one command.
    assert!(user.shell("sh uninstall.sh").stdout.is_empty() && !user.path("hit").exists());
    assert!(text.contains(":\n(\n: \"${NAMESPACE:?") && text.ends_with("\n)\n"));
}

#[test]
fn no_name_is_made_up_for_a_bundle_that_names_no_package() {
    let user = User::new();
    user.write("bundle/metadata/annotations.yaml", "annotations: {}");

    let text = user.run("footprint bundle").ok().stdout;
    assert!(text.contains("Subscription ${NAMESPACE}/(named on the cluster)"));
    assert!(text.contains("Operator (named on the cluster)"));
    assert!(!text.contains("-- subscription.") && !text.contains("-- operator."));
}

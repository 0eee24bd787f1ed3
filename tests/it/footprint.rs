//! `bundle footprint` with no cluster. `tests/conformance/preflight.py` has the tests with one.

use serde_json::Value;

use crate::support::{ANNOTATIONS, CSV, User};

/// The step of an uninstall that removes an object. The name is empty if the report has none.
#[track_caller]
fn step<'a>(report: &'a Value, kind: &str, name: &str) -> &'a str {
    for object in report["objects"].as_array().unwrap() {
        if object["kind"] == kind && object["name"].as_str().unwrap_or_default() == name {
            return object["removed_with"].as_str().unwrap();
        }
    }
    panic!("the report has no {kind} {name}")
}

/// `uninstall.sh` holds the printed commands, for a bundle with a Role whose name looks like
/// a flag and a command. The user's `kubectl` answers a `get` as `$ON_GET` does. Otherwise it only
/// prints its arguments, each before a `|`.
fn user_with_uninstall_script() -> User {
    let user = User::new();
    user.write(
        "bundle/manifests/role.yaml",
        r#"{kind: Role, metadata: {name: "--all '$(touch hit)'"}}"#,
    );
    user.install(
        "kubectl",
        r#"if [ "$1" = get ]; then eval "$ON_GET"; else printf '%s|' "$@"; echo; fi"#,
    );

    let text = user.run("footprint bundle").ok().stdout;
    let start = text.find("# To uninstall").unwrap();
    user.write("uninstall.sh", &text[start..]);
    user
}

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

    assert_eq!(step(&report, "InstallPlan", ""), "subscription");
    for (kind, name) in [
        ("Deployment", "widget-operator"),
        ("Service", "widget-metrics"),
        ("Secret", "widget-operator-service-cert"),
        ("ValidatingWebhookConfiguration", ""),
    ] {
        assert_eq!(step(&report, kind, name), "csv", "{kind} {name}");
    }
    for (kind, name) in [
        ("Widget", ""),
        ("ClusterRole", "widgets.acme.example-v1-crdview"),
    ] {
        assert_eq!(step(&report, kind, name), "crd", "{kind} {name}");
    }
    for (kind, name) in [
        ("ClusterRole", "widget-viewer"),
        ("RoleBinding", "widget-operator-service-auth-reader"),
    ] {
        assert_eq!(step(&report, kind, name), "nothing", "{kind} {name}");
    }
}

#[test]
fn the_commands_are_in_the_safe_order_and_a_name_is_only_a_name() {
    let user = user_with_uninstall_script();

    let run = user.shell("NAMESPACE=ops sh uninstall.sh").ok();

    let calls = run.stdout.replace("delete|--ignore-not-found|", "");
    assert_eq!(
        calls.lines().collect::<Vec<_>>(),
        [
            "delete|--all|--all-namespaces|--|widgets.acme.example|",
            "-n|ops|--|subscription.operators.coreos.com|widget-operator|",
            "-n|ops|--|clusterserviceversion.operators.coreos.com|widget-operator.v1.2.0|",
            "-n|ops|--|role.rbac.authorization.k8s.io|--all '$(touch hit)'|",
            "--|customresourcedefinition.apiextensions.k8s.io|widgets.acme.example|",
            "--|operator.operators.coreos.com|widget-operator.ops|",
        ]
    );
    assert!(!user.path("hit").exists());
}

#[test]
fn the_csv_is_not_deleted_while_the_one_that_it_replaces_may_be_there() {
    let user = user_with_uninstall_script();

    for on_get in ["echo widget-operator.v1.1.0", "false"] {
        let run = user.shell(&format!("NAMESPACE=ops ON_GET='{on_get}' sh uninstall.sh"));

        let last_call = run.stdout.lines().last().unwrap();
        assert!(last_call.contains("|subscription."), "{}", run.stdout);
        assert!(run.stderr.contains("must go first"), "{}", run.stderr);
    }
}

#[test]
fn the_roles_that_olm_adds_go_with_the_csv() {
    let user = User::new();
    user.edit(CSV, "clusterPermissions:", "permissions:");
    user.edit(
        CSV,
        "SingleNamespace, supported: false",
        "SingleNamespace, supported: true",
    );

    let report = user.run("footprint bundle -o json").ok().json();

    let objects = report["objects"].as_array().unwrap();
    for kind in ["Role", "RoleBinding"] {
        assert_eq!(step(&report, kind, "widget-operator.v1.2.0"), "csv");

        let mut copies = objects.iter().filter(|object| object["is_copy"] == true);
        assert!(copies.any(|copy| copy["kind"] == kind), "{kind}");
    }
}

#[test]
fn the_commands_that_destroy_data_are_marked() {
    let user = user_with_uninstall_script();

    let text = user.run("footprint bundle").ok().stdout;

    assert_eq!(text.matches("# THIS DESTROYS").count(), 2);
}

#[test]
fn with_no_namespace_not_even_the_first_command_runs() {
    let user = user_with_uninstall_script();

    assert_eq!(user.shell("sh uninstall.sh").stdout, "");
    assert!(!user.path("hit").exists());

    // A prompt goes on after an error, so all the commands are one subshell.
    let script = user.read("uninstall.sh");
    assert!(script.contains(":\n(\n: \"${NAMESPACE:?"), "{script}");
    assert!(script.ends_with("\n)\n"), "{script}");
}

#[test]
fn no_name_is_made_up_for_a_bundle_that_names_no_package() {
    let user = User::new();
    user.write(ANNOTATIONS, "annotations: {}");

    user.run("footprint bundle")
        .ok()
        .prints("Subscription ${NAMESPACE}/(named on the cluster)")
        .prints("Operator (named on the cluster)")
        .never_shows("-- subscription.")
        .never_shows("-- operator.");
}

//! How findings are printed, and the exit status.

use serde_json::json;

use crate::support::{CRD, CSV, SERVICE, User};

const LEADING_V: &str = concat!(
    "error[csv/min-kube-version-invalid]: `minKubeVersion` `v1.21.0` has a leading `v`; ",
    "that installs, but operator-sdk refuses it",
    r"
  --> bundle/manifests/widget-operator.clusterserviceversion.yaml:23:19
   |
23 |   minKubeVersion: v1.21.0
   |                   ^^^^^^^
   |
   = fix: write `1.21.0`

1 finding can be fixed with --fix.
"
);

/// `bundle/` has one error, and `good/` has none.
fn user_with_bad_and_good_bundle() -> User {
    let user = User::new();
    user.copy_fixture("good");
    user.edit(CRD, "scope: Namespaced", "scope: Namespace");
    user
}

#[test]
fn a_finding_looks_like_a_compilers() {
    let user = User::new();
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: v1.21.0");

    let text = user.run("validate bundle").exits(1).stdout;

    assert!(text.starts_with(LEADING_V), "{text}");
    assert!(text.ends_with("\nbundle: failed with 1 error\n"), "{text}");
}

#[test]
fn a_column_is_the_files_even_when_the_excerpt_is_shortened() {
    let user = User::new();
    let line = r#"{"kind": "Service", "note": "…", "metadata": {"name": "a", "namespace": "b"}}"#;
    user.write(SERVICE, line.replace('…', &"é".repeat(500)));

    user.run("validate bundle")
        .exits(1)
        .prints("widget-metrics.service.yaml:1:572\n");
}

#[test]
fn json_has_the_promised_shape() {
    let report = user_with_bad_and_good_bundle()
        .run("validate ./bundle/ nowhere good -o json")
        .fails("nowhere does not exist")
        .json();

    assert_eq!(report["passed"], false);

    let bundles = &report["bundles"];
    let finding = json!({
        "rule": "crd/scope-invalid",
        "severity": "error",
        "file": "manifests/acme.example_widgets.yaml",
        "line": 7,
        "column": 10,
        "message": "the scope is `Namespace`, but must be `Namespaced` or `Cluster`; \
                    the install plan would fail: InstallComponentFailed",
        "help": "write `Namespaced`",
    });
    assert_eq!(
        bundles[0],
        json!({"target": "./bundle/", "passed": false, "findings": [finding]})
    );
    assert_eq!(bundles[1]["passed"], false);
    assert!(bundles[1]["error"].is_string());
    assert_eq!(
        bundles[2],
        json!({"target": "good", "passed": true, "findings": []})
    );
}

#[test]
fn the_highest_status_wins() {
    let user = user_with_bad_and_good_bundle();

    user.run("validate bundle good").exits(1);
    user.run("validate bundle nowhere good").exits(2);
}

#[test]
fn an_unknown_flag_fails_in_json_too() {
    let run = User::new().run("validate --no-such-flag -o json").exits(2);

    assert_eq!(run.json()["passed"], false);
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let user = User::new();

    user.run("validate bundle").ok().never_shows("\x1b");
    user.run("validate bundle --color always")
        .ok()
        .prints("\x1b[");
}

#[test]
fn no_color_wins_over_clicolor_force() {
    User::new()
        .with("CLICOLOR_FORCE", "1")
        .with("NO_COLOR", "1")
        .run("validate bundle")
        .never_shows("\x1b");
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_ends_quietly() {
    use crate::support::{BINARY, Run};

    let user = User::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let mut command = user.command(BINARY);
    command
        .args(["validate", "bundle", "-o", "json"])
        .stdout(writer);
    let run = Run::of(&mut command).ok();

    assert_eq!(run.stderr, "");
}

#[cfg(unix)]
#[test]
fn help_and_completions_follow_the_name_of_the_binary() {
    User::new()
        .shell("ln -s $BUNDLE olmb; ./olmb --help; ./olmb completions bash")
        .ok()
        .prints("Usage: olmb ")
        .prints("_olmb()");
}

//! The formats of `--output`, for findings and for failures.

use serde_json::json;

use super::user_with_faults;
use crate::support::User;

const ALPHA1_PASSED: &str = r#"{
    "passed": true,
    "outputs": null
}
"#;

#[test]
fn json_alpha1_has_operator_sdks_shape_for_a_pass() {
    let run = User::new().run("validate bundle -o json-alpha1").ok();

    assert_eq!(run.stdout, ALPHA1_PASSED);
}

#[test]
fn json_alpha1_has_operator_sdks_shape_for_findings() {
    let report = user_with_faults()
        .run("validate bundle -o json-alpha1 --select-optional name=capabilities")
        .exits(1)
        .json();

    let outputs = &report["outputs"];
    assert_eq!(outputs[0]["type"], "warning");
    assert_eq!(outputs[1]["type"], "error");
    let message = outputs[1]["message"].as_str().unwrap();
    assert!(message.starts_with("Error: "), "{message}");
}

#[test]
fn json_alpha1_has_operator_sdks_shape_for_a_failure() {
    let user = user_with_faults();

    for command in [
        "validate nowhere -o json-alpha1",
        "validate bundle --select-optional name=nothing -o json-alpha1",
    ] {
        let report = user.run(command).exits(2).json();
        assert_eq!(report["passed"], false, "{command}");
        assert_eq!(report["outputs"][0]["type"], "error", "{command}");
    }
}

/// Its directories could be mistaken for the command, when the arguments do not parse.
fn user_with_bundles_named_as_commands() -> User {
    let user = User::new();
    for name in ["create", "unpack", "validate"] {
        user.copy_fixture(name);
    }
    user
}

#[test]
fn a_failure_of_validate_is_a_report_whatever_the_arguments_are_called() {
    let user = user_with_bundles_named_as_commands();

    for arguments in [
        "validate create --k8s-version x -o json",
        "validate unpack --no-such-flag -qo json",
        "validate -o text create --strict=1 --no-such-flag=1 -xyz --output json",
        "--no-such-flag --root-ca create validate bundle --k8s-version -o json",
    ] {
        let report = user.run(arguments).exits(2).json();
        assert_eq!(report["bundles"], json!([]), "{arguments}");
    }
}

#[test]
fn a_failure_of_another_command_is_an_error_whatever_the_arguments_are_called() {
    let user = user_with_bundles_named_as_commands();

    for arguments in [
        "diff validate nowhere -o json",
        "diff validate create unpack bundle -o json",
        "store no-such-command -o json",
    ] {
        let report = user.run(arguments).exits(2).json();
        assert!(report["error"].is_string(), "{arguments}");
        assert!(report.get("bundles").is_none(), "{arguments}");
    }
}

#[test]
fn a_failure_prints_nothing_where_a_format_only_seems_to_be_asked_for() {
    let user = user_with_bundles_named_as_commands();

    for arguments in [
        "inspect -- -ojson",
        "diff validate nowhere -o sarif",
        "validate nowhere --allow x -o json -o text",
        "create -ojson -d nowhere -g",
    ] {
        assert_eq!(user.run(arguments).exits(2).stdout, "", "{arguments}");
    }
}

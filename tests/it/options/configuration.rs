//! `olm-bundle.toml`.

use serde_json::json;

use super::{findings, user_with_faults};
use crate::support::{SERVICE, User};

/// The second exception names a file that the bundle lacks.
const CONFIGURATION: &str = r"
select-optional = 'name=capabilities'
warn = ['capabilities/*']

[[exception]]
rule = 'object/*'
object = 'Service/widget-*'
reason = 'Ours.'
[[exception]]
rule = 'csv/replaces-version'
file = 'manifests/*.csv.yaml'
";

/// The bundle has one more error, which the first exception covers.
fn user_with_configuration() -> User {
    let user = user_with_faults();
    user.edit(
        SERVICE,
        "  name: widget-metrics",
        "  name: widget-metrics\n  namespace: widgets",
    );

    // As saved on Windows.
    let text = CONFIGURATION.trim_start().replace('\n', "\r\n");
    user.write("olm-bundle.toml", format!("\u{feff}{text}"));
    user
}

#[test]
fn the_configuration_is_found_above_and_its_unused_exception_is_named() {
    let user = user_with_configuration();

    let run = user
        .shell("cd bundle/metadata && $BUNDLE validate .. -o json")
        .ok()
        .tells("../../olm-bundle.toml:9: this exception matches no finding");

    assert_eq!(
        run.findings(),
        [
            "warning capabilities/unknown",
            "warning csv/replaces-version"
        ]
    );
    assert_eq!(
        run.json()["unused_exceptions"],
        json!(["../../olm-bundle.toml:9"])
    );
}

#[test]
fn flags_override_the_configuration() {
    let user = user_with_configuration();

    let denied = findings(&user, "--deny capabilities/*");
    let unconfigured = findings(&user, "--no-config");

    assert_eq!(denied[0], "error capabilities/unknown");
    assert_eq!(unconfigured[0], "error object/namespace-set");
}

#[test]
fn a_build_follows_the_configuration() {
    user_with_configuration().run("build --to oci:out").ok();
}

#[test]
fn a_misspelt_key_is_told_at_its_line() {
    let user = user_with_configuration();
    user.write("other.toml", "\nstrcit = true\n");

    user.run("validate bundle --config other.toml")
        .fails("other.toml:2: ")
        .tells("did you mean `strict`?");
}

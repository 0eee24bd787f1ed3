//! Where `bundle validate` points in a catalog.

use serde_json::Value;

use crate::support::User;
use crate::support::catalogs::{as_text, objects};

/// The second line has a key with no value.
const MALFORMED_JSON: &str = r#"{"schema": "olm.package", "name": "a",
 "defaultChannel" }"#;

/// The property on line 8 has no kind.
const TWO_APIS: &str = r"schema: olm.bundle
package: widget
name: widget.v1
image: localhost/widget:v1
properties:
- type: olm.gvk
  value: {group: a.example, kind: Good, version: v1}
- type: olm.gvk
  value: {group: a.example, version: v1}
- type: olm.package
  value: {packageName: widget, version: 1.0.0}";

/// The line of `text` that a finding points at.
fn line_of<'a>(finding: &Value, text: &'a str) -> &'a str {
    let number = finding["line"].as_u64().unwrap() as usize;
    text.lines().nth(number - 1).unwrap()
}

#[test]
fn a_catalogs_findings_point_at_their_lines() {
    let user = User::new();
    user.write("source/all.json", as_text(&objects("registry.example")));

    for format in ["json", "yaml"] {
        let rendered = user.run(&format!("render source -o {format}")).ok().stdout;
        let broken = rendered
            .replacen("db.v2", "db.v3", 1)
            .replace("<2.0.0", "9.0.0");
        user.write(format!("{format}/all"), &broken);

        let run = user.run(&format!("validate {format} -o json")).exits(1);

        assert_eq!(
            run.findings(),
            [
                "error catalog/dependency-unmet",
                "error catalog/entry-without-bundle",
                "error catalog/bundle-without-channel"
            ]
        );
        let report = run.json();
        let findings = report["bundles"][0]["findings"].as_array().unwrap();
        let words = ["olm.package.required", "db.v3", "db.v2"];
        for (finding, word) in findings.iter().zip(words) {
            assert!(line_of(finding, &broken).contains(word), "{finding}");
        }
    }
}

#[test]
fn a_syntax_error_is_told_at_its_line() {
    let user = User::new();
    user.write("json/all", MALFORMED_JSON);

    user.run("validate json")
        .exits(1)
        .prints("json/all:2:")
        .prints("this is not JSON");
}

#[test]
fn a_finding_points_at_its_property_and_not_at_the_first_of_that_type() {
    let user = User::new();
    user.write("catalog/all.yaml", TWO_APIS);

    user.run("validate catalog")
        .exits(1)
        .prints("has no `kind`")
        .prints("all.yaml:8:");
}

//! The commands that describe a bundle or a rule: `inspect`, `footprint`, `rules` and `explain`.

use super::samples::add_catalog;
use super::transcript::Transcript;
use crate::support::CSV;

#[test]
fn inspect() {
    let mut transcript = Transcript::new();
    transcript.run("inspect bundle");
    transcript.run("inspect bundle -o json");
    transcript.prepare("build --to oci:layout");
    transcript.run("inspect oci:layout");
    transcript.run("inspect oci:layout -o json");

    transcript.run("inspect nowhere");
    transcript.run("inspect bundle/tests -o json");
    add_catalog(&mut transcript);
    transcript.run("inspect catalog");
    transcript.run("inspect catalog --package app");
    transcript.run("inspect catalog --package db -o json");
    transcript.edit(CSV, "  version: 1.2.0", "   version: 1.2.0");
    transcript.run("inspect bundle");

    transcript.check("inspect");
}

#[test]
fn footprint() {
    let mut transcript = Transcript::new();
    transcript.run("footprint bundle");
    transcript.run("footprint bundle -o json");

    let webhooks = "  webhookdefinitions:\n    - type: ValidatingAdmissionWebhook\n      \
                    deploymentName: widget-operator\n  install:";
    transcript.edit(CSV, "  install:", webhooks);
    transcript.write(
        "bundle/manifests/role.yaml",
        "kind: ClusterRole\nmetadata: {name: viewer}\n",
    );
    transcript.run("footprint bundle");

    transcript.run("footprint nowhere");
    transcript.run("footprint bundle/tests -o json");

    transcript.check("footprint");
}

#[test]
fn rules_and_explain() {
    let mut transcript = Transcript::new();
    transcript.run_head("rules", 5);
    transcript.run_head("rules -o json", 20);
    transcript.run_head("rules -o markdown", 3);
    transcript.run("validate --list-optional");
    transcript.run("validate --list-optional -o json");

    transcript.run("explain csv/name-invalid");
    transcript.run("explain csv/name-invalid -o json");
    transcript.run("explain disconnected/image-not-pinned");
    transcript.run("explain catalog/entry-without-bundle");
    transcript.run("explain name-invalid");
    transcript.run("explain nothing/like-it -o json");

    transcript.check("rules");
}

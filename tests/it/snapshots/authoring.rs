//! `generate`, `set` and `validate --fix`.

use super::transcript::Transcript;
use crate::support::{CSV, SERVICE, User};

const BASE: &str = "config/manifests/bases/widget-operator.clusterserviceversion.yaml";

#[test]
fn generate() {
    let user = User::new().with_project();
    let mut transcript = Transcript::of(user.with("SOURCE_DATE_EPOCH", "1700000000"));
    transcript.mask(env!("CARGO_PKG_VERSION"), "[version]");
    transcript.run("generate");
    transcript.run_with_input("generate", "");
    transcript.run("generate --input-dir config --version v1");

    transcript.run("generate --input-dir config -v 1.0.0 --channels stable");
    transcript.show(CSV);
    transcript.show("bundle/metadata/annotations.yaml");
    transcript.show("bundle.Dockerfile");

    transcript.write(
        "config/job.yaml",
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: move}",
    );
    transcript.write("bundle/manifests/old.yaml", "kind: ConfigMap");
    transcript.edit(BASE, "provider", "providers");
    transcript.run("generate --input-dir config -v 1.0.0 --manifests");

    transcript.edit(BASE, "1.28.0", "v1.28.0");
    transcript.run("generate --input-dir config");
    transcript.check("generate");
}

#[test]
fn set() {
    let mut transcript = Transcript::new();
    transcript.user.copy_fixture("old");
    transcript.run("set");
    transcript.run("set --image proxy=registry.example/proxy:v1");
    transcript.run("set --replaces 1.2.0");
    transcript.run("set --version 1.3.0 --skip-range <2.0.0 --env DEBUG=1 --channels stable,fast");
    transcript.run("diff old bundle --exit-code");
    transcript.check("set");
}

#[test]
fn fix() {
    let mut transcript = Transcript::new();
    transcript.edit(SERVICE, "metadata:\n", "metadata:\n  namespace: ours\n");
    transcript.run("validate bundle -o json");
    transcript.run("validate bundle -o sarif");

    transcript.edit(CSV, "  provider:", "  skipRange: <1.2.0\n  provider:");
    transcript.run("validate bundle");
    transcript.run("validate bundle --diff --unsafe-fixes");
    transcript.run("validate bundle --fix");
    transcript.run("explain object/namespace-set");
    transcript.mask(env!("CARGO_PKG_VERSION"), "[version]");
    transcript.check("fix");
}

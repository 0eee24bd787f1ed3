//! `pin` and `diff`, which prepare a release.

use super::samples::{add_catalog, add_previous_version};
use super::transcript::Transcript;
use crate::support::{CRD, CSV, SERVICE};

#[test]
fn diff() {
    let mut transcript = Transcript::new();
    transcript.run("diff bundle bundle");
    add_previous_version(&mut transcript);
    transcript.edit(CRD, "enum: [brass, steel]", "enum: [brass]");
    transcript.edit(
        CSV,
        "verbs: [get, list, watch, update]",
        "verbs: [get, list, watch, delete]",
    );
    transcript.edit(
        CSV,
        "OwnNamespace, supported: false",
        "OwnNamespace, supported: true",
    );
    transcript.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: 1.25.0");
    transcript.edit(SERVICE, "name: widget-metrics", "name: widget-numbers");
    transcript.run("diff old bundle");
    transcript.run("diff old bundle -o markdown");
    transcript.run("diff old bundle -o json");

    transcript.run("diff old nowhere -o json");
    add_catalog(&mut transcript);
    transcript.run("diff catalog bundle");
    transcript.edit(CRD, "  group:", "   group:");
    transcript.run("diff old bundle");

    transcript.check("diff");
}

#[test]
fn pin_without_resolving() {
    let mut transcript = Transcript::new();
    transcript.run("pin bundle --check");
    transcript.run("pin bundle --check -o json");
    transcript.run("pin nowhere --check");
    transcript.run("pin bundle/tests --check");

    let variable = "env: [{name: HELPER, value: 'registry.example/helper:v1'}]";
    transcript.edit(
        CSV,
        "ports:",
        &format!("{variable}\n                    ports:"),
    );
    transcript.run("pin bundle --check");
    transcript.edit(CSV, "widget-operator:v1.2.0", "widget-operator:v 1");
    transcript.run("pin bundle --check");

    transcript.check("pin_check");
}

mod with_registry {
    use super::*;
    use crate::snapshots::samples::publish_image;
    use crate::support::operator::FIXTURE_IMAGE;
    use crate::support::registry::Registry;

    #[test]
    fn pin() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        transcript.run("pin bundle");
        transcript.run("pin bundle -o json");

        publish_image(&registry, FIXTURE_IMAGE);
        publish_image(&registry, "registry.example/acme/db:v1");
        transcript.note("The images are pushed.");
        let variable = "env: [{name: RELATED_IMAGE_DB, value: 'registry.example/acme/db:v1'}]";
        transcript.edit(
            CSV,
            "ports:",
            &format!("{variable}\n                    ports:"),
        );
        transcript.user.copy_fixture("second");
        transcript.run("pin bundle");
        transcript.show(CSV);
        transcript.run("pin bundle");
        transcript.run("pin bundle --check");
        transcript.run("pin second --override typo.example=[registry] -o json");

        transcript.check("pin");
    }
}

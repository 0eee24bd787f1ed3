//! `--olm v1` on each command that takes it, and `manifests`.

use super::samples::add_catalog;
use super::transcript::Transcript;
use crate::support::{CRD, CSV};

const WEBHOOK: &str = "\nspec:\n  webhookdefinitions: [{type: MutatingAdmissionWebhook, \
                       generateName: fill.acme.example, deploymentName: widget-operator, \
                       containerPort: 443, targetPort: 9443, sideEffects: None, \
                       admissionReviewVersions: [v1]}]\n";

#[test]
fn validate_for_olm_v1() {
    let mut transcript = Transcript::new();
    transcript.user.copy_fixture("old");
    transcript.edit(CRD, "teeth:", "cogs:");
    transcript.run("validate bundle --olm v1 --previous old --allow upgrade/*,example/* -q");

    transcript.edit(CSV, "supported: true", "supported: false");
    transcript.edit(CSV, "supported: false", "supported: true");
    transcript.run("build --olm v1 -t localhost/a:v1 --allow example/*");
    transcript.run("validate bundle --watch-namespace apps");
    transcript.write(
        "olm-bundle.toml",
        "olm = 'v1'\nwatch-namespace = 'apps'\nallow = ['example/*']",
    );
    transcript.run("validate bundle -q");
    transcript.write("olm-bundle.toml", "olm = 'V1'");
    transcript.run("validate bundle");
    transcript.check("validate_for_olm_v1");
}

#[test]
fn a_catalog_for_olm_v1() {
    let mut transcript = Transcript::new();
    add_catalog(&mut transcript);
    transcript.run("validate catalog --olm v1");
    transcript.run("validate catalog --olm v1 -o json");
    transcript.check("catalog_for_olm_v1");
}

#[test]
fn manifests() {
    let mut transcript = Transcript::new();
    transcript.edit(CSV, "\nspec:\n", WEBHOOK);
    transcript.run("manifests bundle -n widgets");
    transcript.edit(CSV, "supported: false", "supported: true");
    transcript.run("manifests bundle -n widgets --watch-namespace widgets --installer --extension");
    transcript.run("manifests bundle -n widgets --extension --name ours -o json");
    transcript.run("footprint bundle --olm v1");

    transcript.edit(
        CSV,
        "deploymentName: widget-operator",
        "deploymentName: gears",
    );
    transcript.run("manifests bundle -n widgets -o json");
    transcript.check("manifests");
}

//! The inputs that several transcripts share.

use serde_json::json;

use super::transcript::Transcript;
use crate::support::catalogs::{LABEL, as_text, objects};
use crate::support::images::{Layer, Shelf, sha256};
use crate::support::operator::FIXTURE_IMAGE;
use crate::support::registry::Registry;
use crate::support::{CRD, CSV, SERVICE};

/// Gives `bundle/` an error in each of two files, and a warning.
pub(super) fn add_faults(transcript: &mut Transcript) {
    transcript.edit(CRD, "scope: Namespaced", "scope: Namespace");
    transcript.edit(
        SERVICE,
        "name: widget-metrics",
        "name: widget-metrics\n  namespace: widgets",
    );
    transcript.edit(CSV, "\"teeth\": 12", "\"teeth\": 0");
}

/// Writes the version before the fixture's to `old/`.
pub(super) fn add_previous_version(transcript: &mut Transcript) {
    let user = &transcript.user;
    let csv = user
        .read(CSV)
        .replace("1.1.0", "1.0.0")
        .replace("1.2.0", "1.1.0");
    user.copy_fixture("old");
    user.write(CSV.replacen("bundle", "old", 1), csv);
    transcript.note("old/ holds version 1.1.0.");
}

/// Writes a catalog of four packages to `catalog/`.
pub(super) fn add_catalog(transcript: &mut Transcript) {
    transcript
        .user
        .write("catalog/all.json", as_text(&objects("registry.example")));
    transcript.note("catalog/ holds the packages app, certs, db and other.");
}

/// Pushes a small image in place of one of `registry.example`.
pub(super) fn publish_image(registry: &Registry, image: &str) {
    let reference = image.replace("registry.example", &registry.host);
    let layer = Layer::new().file("name", image).bytes();
    Shelf::At(&reference).image_on("linux/amd64", &json!({"name": image}), &[layer]);
}

/// Pushes the fixture's operator, and its bundle as `registry.example/acme/bundle:v1.2.0`.
pub(super) fn publish_operator(transcript: &mut Transcript, registry: &Registry) {
    publish_image(registry, FIXTURE_IMAGE);
    transcript.prepare("build --push -t [registry]/acme/bundle:v1.2.0");
}

/// Pushes the catalog of `add_catalog` as `registry.example/acme/index:v1`, with its images.
pub(super) fn publish_catalog(registry: &Registry) {
    let objects = objects("registry.example");
    for related in objects
        .iter()
        .filter_map(|object| object["relatedImages"].as_array())
        .flatten()
    {
        publish_image(registry, related["image"].as_str().unwrap());
    }

    let layer = Layer::new()
        .file("configs/all.json", &as_text(&objects))
        .bytes();
    let config = json!({
        "os": "linux",
        "architecture": "amd64",
        "config": {
            "Labels": {LABEL: "/configs"},
            "Entrypoint": ["/bin/opm"],
            "Cmd": ["serve", "/configs"],
        },
        "rootfs": {"type": "layers", "diff_ids": [sha256(&layer)]},
    });
    Shelf::At(&format!("{}/acme/index:v1", registry.host)).image_with(&config, &[layer]);
}

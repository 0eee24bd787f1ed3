//! `render`, of bundles and of catalogs.

use super::samples::add_catalog;
use super::transcript::Transcript;
use crate::support::CSV;

#[test]
fn a_bundle() {
    let mut transcript = Transcript::new();
    transcript.prepare("build -t registry.example/acme/bundle:v1.2.0");
    transcript.run("render local:registry.example/acme/bundle:v1.2.0");
    transcript.run("render local:registry.example/acme/bundle:v1.2.0 --migrate --pin");
    transcript.run(
        "render bundle -o yaml \
         --alpha-image-ref-template localhost/{{.Package}}:v{{.Version}}",
    );
    transcript.run("render bundle -o yaml --migrate");

    transcript.run("render bundle --alpha-image-ref-template {{.Tag}}");
    transcript.run("render nowhere");
    transcript.edit(CSV, "  version: 1.2.0", "   version: 1.2.0");
    transcript.run("render bundle");
    transcript.run("render bundle -o json");

    transcript.check("render_bundle");
}

#[test]
fn a_catalog() {
    let mut transcript = Transcript::new();
    add_catalog(&mut transcript);
    transcript.run("render catalog");
    transcript.run("render catalog -o yaml");

    transcript.write("catalog/README.md", "# Our catalog\nRead this first.\n");
    transcript.run("render catalog");

    transcript.check("render_catalog");
}

//! Making a catalog: `add`, `build` and the graph.

use super::transcript::Transcript;

const IMAGE: &str = "local:registry.example/widget";

#[test]
fn add_and_build() {
    let mut transcript = Transcript::new();
    let versions = ["1.0.0", "1.0.1", "1.1.0", "2.0.0"];
    transcript.user.build_versions(&versions);

    transcript.run("add catalog bundle");
    transcript.run(&format!("add catalog {IMAGE}:v1.0.0 {IMAGE}:v1.0.1"));
    transcript.run(&format!("add catalog {IMAGE}:v1.0.1"));
    transcript.run(&format!(
        "add catalog {IMAGE}:v1.1.0 --replaces widget-operator.v1.0.0"
    ));
    transcript.run(&format!(
        "add catalog {IMAGE}:v1.1.0 --replaces widget-operator.v1.0.0 \
         --skips widget-operator.v1.0.1"
    ));
    transcript.run(&format!(
        "add catalog {IMAGE}:v2.0.0 --channel stable,fast --skip-range <2.0.0"
    ));

    transcript.run("inspect catalog --package widget-operator");
    transcript.run("inspect catalog --package widget-operator -o mermaid");
    transcript.run("inspect bundle -o mermaid");

    transcript.run("build catalog -t registry.example/index:v1 --channels fast");
    transcript.run("build catalog -t registry.example/index:v1 --manifests-dir out");
    transcript.show("out/catalog-source.yaml");
    transcript.show("out/cluster-catalog.yaml");
    transcript.check("add_and_build");
}

#[test]
fn templates() {
    let mut transcript = Transcript::new();
    transcript.write(
        "templates/basic.yaml",
        "schema: olm.template.basic
entries:
- {schema: olm.package, name: widget, defaultChannel: fast}
- {schema: olm.channel, package: widget, name: stable, entries: [{name: widget.v1}]}
- {schema: olm.bundle, package: widget, image: registry.example/widget:v1}
",
    );
    transcript.run("validate templates/basic.yaml");
    transcript.run("render templates/basic.yaml");

    transcript.edit("templates/basic.yaml", "package: widget, image", "image");
    transcript.run("validate templates");
    transcript.run("build templates -t registry.example/index:v1");
    transcript.run_with_input("render -", "schema: olm.template.composite");
    transcript.check("templates");
}

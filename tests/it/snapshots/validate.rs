//! `validate`, for each kind of input and in each format.

use super::samples::{add_catalog, add_faults, add_previous_version};
use super::transcript::Transcript;
use crate::create::user_with_package;
use crate::support::images::{Layer, Shelf, fixture_labels};
use crate::support::{CRD, CSV};

const FORMATS: [&str; 6] = ["text", "json", "json-alpha1", "sarif", "github", "junit"];

/// The second exception matches nothing.
const CONFIGURATION: &str = "\
warn = ['crd/scope-invalid']

[[exception]]
rule = 'object/namespace-set'
object = 'Service/widget-*'
reason = 'The namespace is fixed.'

[[exception]]
rule = 'csv/name-invalid'
";

#[test]
fn each_format() {
    let mut transcript = Transcript::new();
    transcript.mask(
        concat!('"', env!("CARGO_PKG_VERSION"), '"'),
        "\"[version]\"",
    );
    transcript.user.copy_fixture("good");
    for format in FORMATS {
        transcript.run(&format!("validate good -o {format}"));
    }

    add_faults(&mut transcript);
    for format in FORMATS {
        transcript.run(&format!("validate bundle -o {format}"));
        transcript.run(&format!("validate good nowhere -o {format}"));
    }
    transcript.run("validate bundle --color always");

    transcript.check("validate_formats");
}

#[test]
fn a_bundle() {
    let mut transcript = Transcript::new();
    transcript.run("validate bundle --select-optional suite=operatorframework");
    transcript.run("validate bundle --select-optional name=disconnected");
    transcript.run("validate bundle --select-optional name=community");
    transcript.run("validate bundle --deny registry/image-missing");
    transcript.run("validate bundle --select-optional name=nothing");
    transcript.run("validate bundle --select-optional =");
    transcript.run("validate bundle --optional-values k8s-version");
    transcript.run("validate bundle --k8s-version soon");
    transcript.run("validate bundle --allow csv/name-invalud");
    transcript.run("validate bundle --limit files=2");
    transcript.run("validate bundle/manifests");
    transcript.run("validate bundle/metadata/annotations.yaml");

    transcript.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: v1.21.0");
    transcript.run("validate bundle -q");
    transcript.run("validate bundle --warn csv/*");
    transcript.run("validate bundle --warn csv/* --strict");
    transcript.run("validate bundle --allow csv/min-kube-version-invalid");

    add_faults(&mut transcript);
    transcript.run("validate bundle --profile operator-sdk");
    transcript.edit(CSV, "  version: 1.2.0", "   version: 1.2.0");
    transcript.run("validate bundle");

    transcript.check("validate_bundle");
}

#[test]
fn an_image() {
    let mut transcript = Transcript::new();
    transcript.prepare("build -t localhost/bundle:v1");
    transcript.prepare("build --to oci-archive:bundle.tar");
    transcript.run("validate local:localhost/bundle:v1 oci-archive:bundle.tar");
    transcript.run("validate local:localhost/bundle:v2");
    transcript.run("validate oci:bundle");

    let mut labels = fixture_labels();
    labels["operators.operatorframework.io.bundle.package.v1"] = "gears".into();
    let shelf = Shelf::Layout(&transcript.user);
    let image = shelf.image(&labels, &[Layer::whole_fixture().bytes()]);
    shelf.index(&[(&image, "linux/arm64")]);
    transcript.note("made/ holds an index, whose image is labelled with another package.");
    transcript.run("validate oci:made");
    transcript.run("validate oci:made -o json");

    let layer = Layer::new().file("manager", "ELF").bytes();
    Shelf::Layout(&transcript.user).image(&serde_json::json!({}), &[layer]);
    transcript.note("made/ holds an image that is no bundle.");
    transcript.run("validate oci:made");

    transcript.check("validate_image");
}

#[test]
fn a_package_directory() {
    let mut transcript = Transcript::of(user_with_package());
    transcript.note("widgets/ is a package directory with the versions 1.2.0 and 1.3.0.");
    transcript.run("validate widgets");
    transcript.run("validate widgets/1.2.0");

    transcript.edit(
        "widgets/widgets.package.yaml",
        "defaultChannel: stable",
        "defaultChannel: slow",
    );
    transcript.edit(
        "widgets/1.3.0/crd.yaml",
        "scope: Namespaced",
        "scope: Namespace",
    );
    transcript.run("validate widgets");
    transcript.run("validate widgets -o json");

    transcript.check("validate_package");
}

#[test]
fn a_catalog() {
    let mut transcript = Transcript::new();
    add_catalog(&mut transcript);
    transcript.run("validate catalog");
    transcript.run("validate catalog --select-optional name=disconnected");

    transcript.edit("catalog/all.json", "\"app.v2\"", "\"app.v9\"");
    transcript.run("validate catalog");
    transcript.run("validate catalog -o json");
    transcript.write("catalog/README.md", "# Our catalog\nRead this first.\n");
    transcript.run("validate catalog");

    transcript.check("validate_catalog");
}

#[test]
fn a_tree() {
    let mut transcript = Transcript::new();
    add_previous_version(&mut transcript);
    add_catalog(&mut transcript);
    transcript.run("validate -r .");
    transcript.run("validate -r bundle/tests");

    transcript.edit(CRD, "scope: Namespaced", "scope: Namespace");
    transcript.run("validate -r .");
    transcript.run("validate -r . -q");
    transcript.run("validate -r . -o json");

    transcript.check("validate_recursive");
}

#[test]
fn an_upgrade() {
    let mut transcript = Transcript::new();
    add_previous_version(&mut transcript);
    transcript.run("validate bundle --previous old");
    transcript.run("validate old --previous bundle");
    transcript.run("validate bundle --previous bundle/tests");
    transcript.run("validate bundle --previous nowhere");

    transcript.edit(CRD, "enum: [brass, steel]", "enum: [brass]");
    transcript.edit(
        CSV,
        "replaces: widget-operator.v1.1.0",
        "replaces: widget-operator.v1.0.5",
    );
    transcript.run("validate bundle --previous old");
    transcript.run("validate bundle --previous old -o json");
    transcript.run("validate old bundle --select-optional name=upgrade-graph");

    transcript.check("validate_previous");
}

#[test]
fn with_a_configuration() {
    let mut transcript = Transcript::new();
    add_faults(&mut transcript);
    transcript.write("olm-bundle.toml", CONFIGURATION);
    transcript.run("validate bundle");
    transcript.run("validate bundle -o json");
    transcript.run("validate bundle --deny crd/scope-invalid -o github");
    transcript.run("validate bundle --no-config -o github");

    transcript.run("validate bundle --config absent.toml");
    transcript.write("key.toml", "# Ours.\nstrikt = true\n");
    transcript.run("validate bundle --config key.toml");
    transcript.write("rule.toml", "[[exception]]\nrule = 'crd/scope-invalud'\n");
    transcript.run("validate bundle --config rule.toml");
    transcript.write("syntax.toml", "allow = [\n");
    transcript.run("validate bundle --config syntax.toml");

    transcript.check("validate_config");
}

#[test]
fn with_external_validators() {
    let mut transcript = Transcript::new();
    let answer = r#"{"name": "house", "warnings": [{"detail": "no owner is named"}]}"#;
    transcript
        .user
        .install("warns", &format!("echo '{answer}'"));
    transcript.user.install("crashes", "exit 3");
    transcript.note("The program `warns` reports one warning, and `crashes` exits with 3.");
    transcript.run("validate bundle --alpha-select-external warns");
    transcript.run("validate bundle --alpha-select-external crashes:absent");

    transcript.check("validate_external");
}

mod with_registry {
    use super::*;
    use crate::snapshots::samples::publish_operator;
    use crate::support::registry::Registry;

    #[test]
    fn images_in_a_registry() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        transcript.run("validate bundle --check-images");
        publish_operator(&mut transcript, &registry);
        transcript.run("validate registry.example/acme/bundle:v1.2.0 --check-images");
        transcript.run("validate registry.example/acme/bundle:1.2.0");
        transcript.run("validate bundle --check-images --override typo.example=[registry]");
        transcript.run("inspect registry.example/acme/bundle:v1.2.0");

        transcript.check("validate_registry");
    }
}

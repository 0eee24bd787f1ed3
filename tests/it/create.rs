//! `bundle create`, which makes a bundle from one version of a package-manifest directory.

use std::fs;
use std::path::PathBuf;

use crate::support::registry::Registry;
use crate::support::{CRD, CSV, SERVICE, User, tree};

const PACKAGE: &str = r"packageName: widgets
defaultChannel: stable
channels:
- {name: stable, currentCSV: widget-operator.v1.2.0}
- {name: fast, currentCSV: widget-operator.v1.3.0}
";

const BETA_CRD: &str = r"
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  version: v1
  names: {kind: Widget, plural: widgets}
  validation:
    openAPIV3Schema:
      properties: {spec: {properties: {teeth: {type: integer, minimum: 1}}}}
";

const OWN_DEPENDENCIES: &str = r"
dependencies:
- {type: olm.label, value: {label: gears}}
";

const OWN_MANIFEST: &str = r"
apiVersion: v1
kind: ConfigMap
metadata: {name: own}
";

const GENERATED_ANNOTATIONS: &str = "widgets/metadata/annotations.yaml";

/// A package-manifest directory `widgets/`. Only the older version has the Service.
pub(crate) fn user_with_package() -> User {
    let user = User::new();
    let csv = user.read(CSV);
    user.write("widgets/widgets.package.yaml", PACKAGE);

    let older = csv.replace("  replaces: widget-operator.v1.1.0\n", "");
    user.write("widgets/1.2.0/v1.2.0.csv.yaml", older);
    user.write("widgets/1.2.0/crd.yaml", user.read(CRD));
    user.write("widgets/1.2.0/service.yaml", user.read(SERVICE));

    let newer = csv.replace("1.2.0", "1.3.0").replace("1.1.0", "1.2.0");
    user.write("widgets/1.3.0/v1.3.0.csv.yaml", newer);
    user.write("widgets/1.3.0/crd.yaml", user.read(CRD));
    user
}

/// Where a bundle is published, as `PACKAGE [CHANNELS] DEFAULT_CHANNEL`.
fn placement(user: &User, target: &str) -> String {
    let description = user.run(&format!("inspect {target} -o json")).ok().json();

    let package = &description["package"];
    let channels = &description["channels"];
    let default_channel = &description["default_channel"];
    format!("{package} {channels} {default_channel}").replace('"', "")
}

#[test]
fn the_old_script_works_and_leaves_nothing_behind() {
    let user = user_with_package();
    user.write("widgets/1.2.0/crd.yaml", BETA_CRD);
    let before = tree(&user.path("widgets"));
    let registry = Registry::plain();
    let image = registry.image("v1");

    let flags = "--package widget-operator --channels alpha --overwrite -b podman";
    let created = user
        .run(&format!("create {image} -d widgets/1.2.0 {flags}"))
        .digest();
    let pushed = user.run(&format!("push {image}")).digest();
    let validated = user.run(&format!("validate {image} -o json")).ok();

    assert_eq!(pushed, created);
    assert_eq!(validated.findings(), ["warning removed-api/v1-22"]);
    assert_eq!(placement(&user, &image), "widget-operator [alpha] alpha");
    assert_eq!(tree(&user.path("widgets")), before);
    assert!(!user.path("bundle.Dockerfile").exists());
}

#[test]
fn package_and_channels_come_from_the_package_manifest() {
    let user = user_with_package();

    for (version, expected) in [
        ("1.2.0", "widgets [fast,stable] stable"),
        ("1.3.0", "widgets [fast] stable"),
    ] {
        user.run(&format!("create a.example/b -d widgets/{version}"))
            .ok();
        assert_eq!(placement(&user, "local:a.example/b"), expected);
    }
}

#[test]
fn a_version_that_no_channel_leads_to_is_refused() {
    let user = user_with_package();
    user.edit(
        "widgets/1.3.0/v1.3.0.csv.yaml",
        "name: widget-operator.v1.3.0",
        "name: widget-operator.v1.4.0",
    );

    user.run("create a.example/b -d widgets/1.3.0")
        .fails("no channel of widgets/widgets.package.yaml leads to `widget-operator.v1.4.0`");
}

#[test]
fn the_default_channel_is_checked_unless_opm_spells_it() {
    let user = user_with_package();

    user.run("create a.example/b -d widgets/1.2.0 -c a,b -e c")
        .fails("not among the channels");

    user.run("create a.example/b -d widgets/1.2.0 -c a,b --default c")
        .ok();
    assert_eq!(placement(&user, "local:a.example/b"), "widgets [a,b] c");
}

#[test]
fn generating_copies_the_versions_manifests() {
    let user = user_with_package();

    user.run("create -g -d widgets/1.2.0").ok();

    assert_eq!(
        tree(&user.path("widgets/manifests")),
        tree(&user.path("widgets/1.2.0"))
    );
}

/// The older version is generated, and its author has added an annotation and two files.
fn user_with_edited_output() -> User {
    let user = user_with_package();
    user.run("create -g -d widgets/1.2.0").ok();

    let annotations = user.read(GENERATED_ANNOTATIONS) + "  team: two words # ours\n";
    user.write(GENERATED_ANNOTATIONS, annotations);
    user.write("widgets/metadata/dependencies.yaml", OWN_DEPENDENCIES);
    user.write("widgets/manifests/own.yaml", OWN_MANIFEST);
    user
}

#[test]
fn generating_a_second_version_keeps_what_is_the_authors_and_drops_what_is_stale() {
    let user = user_with_edited_output();

    user.run("create a.example/b -d widgets/1.3.0")
        .fails("--overwrite");
    user.run("create -g -d widgets/1.3.0")
        .ok()
        .tells("own.yaml is not from any version");

    let manifests: Vec<_> = tree(&user.path("widgets/manifests")).into_keys().collect();
    assert_eq!(
        manifests,
        ["crd.yaml", "own.yaml", "v1.3.0.csv.yaml"].map(PathBuf::from)
    );
    let annotations = user.read(GENERATED_ANNOTATIONS);
    assert!(annotations.contains("team: two words # ours"));
}

#[test]
fn the_generated_dockerfile_builds_the_image_that_create_does() {
    let user = user_with_edited_output();
    user.run("create -g -d widgets/1.3.0").ok();

    let built = user.run("build -f bundle.Dockerfile --to oci:out").digest();
    let created = user
        .run("create a.example/b -d widgets/1.3.0 --overwrite")
        .digest();

    assert_eq!(created, built);
    assert_eq!(placement(&user, "oci:out"), "widgets [fast] stable");
    user.run("unpack oci:out -o out2 --output json")
        .prints("metadata/dependencies.yaml");
}

#[test]
fn a_source_that_is_the_output_is_not_truncated() {
    let user = User::new();
    let source = "deploy/olm-catalog/widget-operator";
    user.copy_fixture(source);

    user.run("create --generate-only --package widget-operator")
        .ok();

    assert_eq!(tree(&user.path(source)), tree(&user.path("bundle")));
    let copy = format!("COPY {source}/tests/scorecard /tests/scorecard/");
    assert!(user.read("bundle.Dockerfile").contains(&copy));
}

#[test]
fn two_csvs_are_both_named_and_nothing_is_written() {
    let user = user_with_package();
    let newer = user.read("widgets/1.3.0/v1.3.0.csv.yaml");
    user.write("widgets/1.2.0/v1.3.0.csv.yaml", newer);

    user.run("create -g -d widgets/1.2.0")
        .exits(1)
        .tells("widgets/1.2.0/v1.2.0.csv.yaml")
        .tells("widgets/1.2.0/v1.3.0.csv.yaml");

    assert!(!user.path("widgets/manifests").exists());
}

#[test]
fn the_output_may_not_be_inside_the_version() {
    user_with_package()
        .run("create -g -d widgets/1.2.0 -o widgets/1.2.0/out")
        .fails("only to be read");
}

#[test]
fn the_users_label_stays_in_the_dockerfile() {
    let user = user_with_package();
    let label = "LABEL com.acme.team=gears\n";
    user.write("bundle.Dockerfile", format!("FROM scratch\n{label}"));

    user.run("create -g -d widgets/1.2.0").ok();

    assert!(user.read("bundle.Dockerfile").contains(label));
}

#[test]
fn the_users_crd_stays_among_the_manifests() {
    let user = user_with_package();
    user.run("create -g -d widgets/1.2.0").ok();
    let crd = user
        .read(CRD)
        .replace("widget", "gear")
        .replace("Widget", "Gear");
    user.write("widgets/manifests/gears.yaml", crd);

    user.run("create -g -d widgets/1.3.0 --no-validate")
        .ok()
        .tells("gears.yaml is not from any version");

    assert!(user.path("widgets/manifests/gears.yaml").exists());
}

#[test]
fn a_dockerfile_that_could_not_reach_its_files_is_pointed_out() {
    let user = user_with_package();

    user.shell(r#"cd widgets && "$BUNDLE" create -g -d 1.2.0 -o ../out"#)
        .ok()
        .tells("../out is outside the working directory");
    user.shell(r#"cd widgets && "$BUNDLE" create -g -d 1.2.0 -o out"#)
        .ok()
        .never_shows("outside");
}

#[test]
fn a_version_directory_can_be_inspected() {
    let user = user_with_package();

    let description = user.run("inspect widgets/1.3.0 -o json").ok().json();

    assert_eq!(description["version"], "1.3.0");
}

#[test]
fn a_dockerfile_that_cannot_be_read_is_not_replaced() {
    let user = User::new();
    let latin_1 = b"FROM scratch\nLABEL team=g\xe9ars\n";
    user.write("bundle.Dockerfile", latin_1);

    user.run("create -g -d bundle/manifests")
        .fails("bundle.Dockerfile is not UTF-8 text");

    assert_eq!(fs::read(user.path("bundle.Dockerfile")).unwrap(), latin_1);
}

use crate::support::registry::Registry;
use crate::support::{BINARY, CRD, CSV, SERVICE, User, tree};

const PACKAGE: &str = "packageName: widgets\ndefaultChannel: stable\nchannels:\n- {name: stable, currentCSV: widget-operator.v1.2.0}\n\
                       - {name: fast, currentCSV: widget-operator.v1.3.0}\n";

/// A package-manifest directory `widgets/`. Only the older version has the Service.
pub(crate) fn user_with_package() -> User {
    let user = User::new();
    let csv = user.read(CSV);
    user.write("widgets/widgets.package.yaml", PACKAGE);
    user.write(
        "widgets/1.2.0/v1.2.0.csv.yaml",
        csv.replace("  replaces: widget-operator.v1.1.0\n", ""),
    );
    user.write("widgets/1.2.0/service.yaml", user.read(SERVICE));
    user.write(
        "widgets/1.3.0/v1.3.0.csv.yaml",
        csv.replace("1.2.0", "1.3.0").replace("1.1.0", "1.2.0"),
    );
    ["1.2.0", "1.3.0"]
        .iter()
        .for_each(|version| user.write(format!("widgets/{version}/crd.yaml"), user.read(CRD)));
    user
}

fn placement(user: &User, target: &str) -> String {
    let description = user.run(&format!("inspect {target} -o json")).ok().json();
    format!(
        "{} {} {}",
        description["package"], description["channels"], description["default_channel"]
    )
    .replace('"', "")
}

#[test]
fn the_old_script_works_and_leaves_nothing_behind() {
    let (user, registry) = (user_with_package(), Registry::plain());
    let beta_crd = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.acme.example}\nspec:\n  \
                    group: acme.example\n  version: v1\n  names: {kind: Widget, plural: widgets}\n  validation:\n    openAPIV3Schema:\n      \
                    properties: {spec: {properties: {teeth: {type: integer, minimum: 1}}}}\n";
    user.write("widgets/1.2.0/crd.yaml", beta_crd);
    let (image, before) = (registry.image("v1"), tree(&user.path("widgets")));
    let digest = user
        .run(&format!(
            "create {image} -d widgets/1.2.0 --package widget-operator --channels alpha --overwrite -b podman"
        ))
        .digest();
    assert_eq!(user.run(&format!("push {image}")).digest(), digest);
    assert_eq!(
        user.run(&format!("validate {image} -o json"))
            .ok()
            .findings(),
        ["warning removed-api/v1-22"]
    );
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
fn generating_a_second_version_keeps_what_is_the_authors_and_drops_what_is_stale() {
    let user = user_with_package();
    user.run("create -g -d widgets/1.2.0").ok();
    assert_eq!(
        tree(&user.path("widgets/manifests")),
        tree(&user.path("widgets/1.2.0"))
    );
    user.write(
        "widgets/metadata/annotations.yaml",
        user.read("widgets/metadata/annotations.yaml") + "  team: two words # ours\n",
    );
    user.write(
        "widgets/metadata/dependencies.yaml",
        "dependencies:\n- {type: olm.label, value: {label: gears}}\n",
    );
    user.write(
        "widgets/manifests/own.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\n",
    );

    user.run("create a.example/b -d widgets/1.3.0")
        .fails("--overwrite");
    user.run("create -g -d widgets/1.3.0")
        .ok()
        .tells("own.yaml is not from any version");
    assert_eq!(
        Vec::from_iter(tree(&user.path("widgets/manifests")).into_keys()),
        ["crd.yaml", "own.yaml", "v1.3.0.csv.yaml"].map(std::path::PathBuf::from)
    );
    assert!(
        user.read("widgets/metadata/annotations.yaml")
            .contains("team: two words # ours")
    );

    let from_dockerfile = user.run("build -f bundle.Dockerfile --to oci:out").digest();
    assert_eq!(
        user.run("create a.example/b -d widgets/1.3.0 --overwrite")
            .digest(),
        from_dockerfile
    );
    assert_eq!(placement(&user, "oci:out"), "widgets [fast] stable");
    assert!(
        user.run("unpack oci:out -o out2 --output json")
            .stdout
            .contains("metadata/dependencies.yaml")
    );
}

#[test]
fn a_source_that_is_the_output_is_not_truncated() {
    let user = User::new();
    user.copy_fixture("deploy/olm-catalog/widget-operator");
    user.run("create --generate-only --package widget-operator")
        .ok();
    assert_eq!(
        tree(&user.path("deploy/olm-catalog/widget-operator")),
        tree(&user.path("bundle"))
    );
    assert!(
        user.read("bundle.Dockerfile")
            .contains("COPY deploy/olm-catalog/widget-operator/tests/scorecard /tests/scorecard/")
    );
}

#[test]
fn two_csvs_are_both_named_and_nothing_is_written() {
    let user = user_with_package();
    user.write(
        "widgets/1.2.0/v1.3.0.csv.yaml",
        user.read("widgets/1.3.0/v1.3.0.csv.yaml"),
    );
    user.run("create -g -d widgets/1.2.0")
        .exits(1)
        .tells("widgets/1.2.0/v1.2.0.csv.yaml")
        .tells("widgets/1.2.0/v1.3.0.csv.yaml");
    assert!(!user.path("widgets/manifests").exists());
}

#[test]
fn nothing_that_the_user_wrote_is_lost() {
    let user = user_with_package();
    user.run("create -g -d widgets/1.2.0 -o widgets/1.2.0/out")
        .fails("only to be read");
    user.write(
        "bundle.Dockerfile",
        "FROM scratch\nLABEL com.acme.team=gears\n",
    );
    user.run("create -g -d widgets/1.2.0").ok();
    assert!(
        user.read("bundle.Dockerfile")
            .contains("LABEL com.acme.team=gears\n")
    );
    user.write(
        "widgets/manifests/gears.yaml",
        user.read(CRD)
            .replace("widget", "gear")
            .replace("Widget", "Gear"),
    );
    user.run("create -g -d widgets/1.3.0 --no-validate")
        .ok()
        .tells("gears.yaml is not from any version");
    assert!(user.path("widgets/manifests/gears.yaml").exists());
}

#[test]
fn a_dockerfile_that_could_not_reach_its_files_is_pointed_out() {
    let user = user_with_package();
    let create = |output| {
        user.shell(&format!(
            "cd widgets && '{BINARY}' create -g -d 1.2.0 -o {output}"
        ))
        .ok()
    };
    create("../out").tells("../out is outside the working directory");
    create("out").never_shows("outside");
}

#[test]
fn a_version_directory_can_be_inspected() {
    assert_eq!(
        user_with_package()
            .run("inspect widgets/1.3.0 -o json")
            .ok()
            .json()["version"],
        "1.3.0"
    );
}

#[test]
fn a_dockerfile_that_cannot_be_read_is_not_replaced() {
    let user = User::new();
    let latin_1 = b"FROM scratch\nLABEL team=g\xe9ars\n";
    user.write("bundle.Dockerfile", latin_1);

    user.run("create -g -d bundle/manifests")
        .fails("bundle.Dockerfile is not UTF-8 text");
    assert_eq!(
        std::fs::read(user.path("bundle.Dockerfile")).unwrap(),
        latin_1
    );
}

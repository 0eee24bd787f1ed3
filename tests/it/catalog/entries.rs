//! `bundle render` on a bundle, which makes its catalog entry.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use olm_bundle::{Bundle, Validator};
use serde_json::{Value, json};

use crate::support::catalogs::parse;
use crate::support::operator::FIXTURE_IMAGE;
use crate::support::{ANNOTATIONS, CSV, SERVICE, User};

const IMAGE: &str = "registry.example/acme/widget-bundle:v1.2.0";

const PACKAGE: &str = r"
packageName: widget-operator
channels: [{name: stable, currentCSV: widget-operator.v1.2.0}]
";

/// One edit of the fixture that leaves it with no entry.
struct Fault {
    file: &'static str,
    old: &'static str,
    new: &'static str,
}

const UNPARSABLE_MANIFEST: Fault = Fault {
    file: SERVICE,
    old: "kind: Service",
    new: "kind: [Service",
};
const SECOND_CSV: Fault = Fault {
    file: SERVICE,
    old: "kind: Service",
    new: "kind: ClusterServiceVersion",
};
const NO_PACKAGE: Fault = Fault {
    file: ANNOTATIONS,
    old: "v1: widget-operator",
    new: "v1: ''",
};
const BOOLEAN_ANNOTATION: Fault = Fault {
    file: CSV,
    old: "    categories:",
    new: "    certified: false\n    categories:",
};
const OWNED_CRD_WITHOUT_GROUP: Fault = Fault {
    file: CSV,
    old: "name: widgets.acme.example",
    new: "name: widgets",
};
const OWNED_CRD_MISSING: Fault = Fault {
    file: CSV,
    old: "name: widgets.acme",
    new: "name: gadgets.acme",
};

fn annotate_csv(user: &User, line: &str) {
    user.edit(
        CSV,
        "    categories:",
        &format!("    {line}\n    categories:"),
    );
}

/// The bundle declares a property and a dependency, and has text beyond ASCII.
fn user_with_properties() -> User {
    let user = User::new();
    annotate_csv(
        &user,
        r#"olm.properties: '[{"type": "olm.maxOpenShiftVersion", "value": 4.10}]'"#,
    );
    user.write(
        "bundle/metadata/dependencies.yaml",
        "dependencies: [{type: olm.package, value: {packageName: db, version: '>1.0.0'}}]",
    );
    user.edit(CSV, "Acme Widgets", "Acmé Widgets");
    user
}

/// Builds `IMAGE` into the local store, and gives its digest.
fn build_locally(user: &User) -> String {
    user.run(&format!("build --no-validate -t {IMAGE}"))
        .digest()
}

fn property_types(entry: &Value) -> Vec<&str> {
    let properties = entry["properties"].as_array().unwrap();
    properties
        .iter()
        .map(|property| property["type"].as_str().unwrap())
        .collect()
}

#[test]
fn a_local_build_is_rendered_before_any_push() {
    let user = user_with_properties();
    build_locally(&user);

    let entry = user
        .run(&format!("render local:{IMAGE}"))
        .ok()
        .prints("{\n    \"schema\": \"olm.bundle\",\n    \"name\"")
        .prints("\"value\": 4.10\n")
        .json();

    assert_eq!(
        property_types(&entry),
        [
            "olm.gvk",
            "olm.maxOpenShiftVersion",
            "olm.package",
            "olm.package.required",
            "olm.bundle.object",
            "olm.bundle.object",
            "olm.bundle.object",
        ]
    );
    assert_eq!(
        entry["relatedImages"],
        json!([{"name": "", "image": IMAGE}, {"name": "manager", "image": FIXTURE_IMAGE}])
    );

    let encoded = entry["properties"][4]["value"]["data"].as_str().unwrap();
    let object = BASE64_STANDARD.decode(encoded).unwrap();
    assert!(object.starts_with(br#"{"apiVersion":"#));
}

#[test]
fn a_directory_with_a_template_is_rendered_as_its_image() {
    let user = user_with_properties();
    build_locally(&user);
    let template = "--alpha-image-ref-template registry.example/acme/widget-bundle:v{{.Version}}";

    let from_image = user.run(&format!("render local:{IMAGE}")).ok();
    let from_directory = user.run(&format!("render bundle {template}")).ok();

    assert_eq!(from_directory.stdout, from_image.stdout);
}

#[test]
fn a_template_with_an_unknown_field_is_refused() {
    User::new()
        .run("render bundle --alpha-image-ref-template {{.Tag}}")
        .fails("is not .Package");
}

#[test]
fn a_bundle_and_its_rendered_entry_migrate_alike() {
    let user = user_with_properties();
    build_locally(&user);
    let entry = user.run(&format!("render local:{IMAGE}")).ok().stdout;
    user.write("catalog/entry.json", entry);

    let from_image = user.run(&format!("render local:{IMAGE} --migrate")).ok();
    let from_catalog = user.run("render catalog --migrate").ok();

    let migrated = from_image.json();
    assert!(property_types(&migrated).ends_with(&["olm.package.required", "olm.csv.metadata"]));
    assert_eq!(from_catalog.stdout, from_image.stdout);
}

#[test]
fn a_pinned_entry_names_its_image_by_digest() {
    let user = user_with_properties();
    let digest = build_locally(&user);

    let entry = user.run(&format!("render local:{IMAGE} --pin")).ok().json();

    assert_eq!(
        entry["image"],
        IMAGE.replace(":v1.2.0", &format!("@{digest}"))
    );
}

#[test]
fn a_directory_without_a_template_is_told_to_have_no_image() {
    user_with_properties()
        .run("render bundle -o yaml --migrate")
        .ok()
        .prints("---\nimage: \"\"\nname: widget-operator.v1.2.0\n")
        .tells("it has no image");
}

/// The bundle has four things that its entry will lack.
fn user_with_losses() -> User {
    let user = User::new();
    let service = user.read(SERVICE);
    user.write("bundle/manifests/more/service.yaml", &service);
    user.write(SERVICE, format!("{service}---\n{service}"));

    annotate_csv(&user, "olm.properties: nonsense");
    let variables = "env: [{name: RELATED_IMAGE_DB, value: 'registry.example/db:v1'}]";
    user.edit(
        CSV,
        "ports:",
        &format!("{variables}\n                    ports:"),
    );
    user
}

#[test]
fn nothing_of_a_bundle_is_lost_without_a_word() {
    user_with_losses()
        .run("render bundle")
        .ok()
        .tells("more/service.yaml")
        .tells("first document")
        .tells("`olm.properties`")
        .tells("db:v1");
}

#[test]
fn a_bundle_with_no_entry_is_explained_and_the_next_is_still_rendered() {
    for (fault, cause) in [
        (UNPARSABLE_MANIFEST, "widget-metrics.service.yaml:"),
        (NO_PACKAGE, "names no package"),
        (BOOLEAN_ANNOTATION, "must be a string"),
        (OWNED_CRD_MISSING, "has no CRD"),
    ] {
        let user = user_with_losses();
        user.copy_fixture("broken");
        let file = fault.file.replace("bundle/", "broken/");
        user.edit(&file, fault.old, fault.new);

        let run = user.run("render broken bundle").exits(1).tells(cause);

        assert_eq!(parse(&run.stdout).len(), 1, "{cause}");
    }
}

#[test]
fn a_bundle_with_no_entry_is_an_error_in_json_too() {
    let user = User::new();
    let fault = OWNED_CRD_MISSING;
    user.edit(fault.file, fault.old, fault.new);

    let report = user.run("render bundle -o json").exits(1).json();

    assert!(report["error"].is_string());
}

#[test]
fn validation_explains_each_bundle_that_has_no_entry() {
    for fault in [
        UNPARSABLE_MANIFEST,
        SECOND_CSV,
        NO_PACKAGE,
        BOOLEAN_ANNOTATION,
        OWNED_CRD_WITHOUT_GROUP,
        OWNED_CRD_MISSING,
    ] {
        let user = User::new();
        user.edit(fault.file, fault.old, fault.new);
        let bundle = Bundle::from_dir(user.path("bundle")).unwrap();

        let entry = bundle.catalog_entry("localhost/a:v1");
        let report = Validator::new().validate(&bundle);

        assert!(entry.is_err(), "{}", fault.new);
        assert!(!report.passed(), "{}", fault.new);
    }
}

#[test]
fn a_package_manifest_directory_is_named_as_one() {
    let user = User::new();
    user.write("package/1.2.0/widget.csv.yaml", user.read(CSV));
    user.write("package/widget.package.yaml", PACKAGE);

    user.run("render package")
        .fails("is a package-manifest directory")
        .tells("package/1.2.0")
        .never_shows("no ClusterServiceVersion");
}

//! The library's catalogs, as a program uses them.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use olm_bundle::{Bundle, Catalog, CatalogFilter, Client, Error, ErrorKind, Reference, Validator};
use serde_json::json;

use crate::support::catalogs::{as_text, objects, parse, publish};
use crate::support::images::{CONFIG, MANIFEST, Shelf};
use crate::support::registry::Registry;
use crate::support::{BINARY, Run, User};

/// Writes the small catalog into the directory `catalog`, and loads it.
fn load_catalog(user: &User) -> Catalog {
    user.write("catalog/all.json", as_text(&objects("registry.example")));
    Catalog::from_dir(user.path("catalog")).unwrap()
}

/// Pulls from a spawned task, which takes a future that is `Send`.
fn pull_catalog(user: &User, reference: &str) -> Result<Catalog, Error> {
    let reference: Reference = reference.parse().unwrap();
    let client = Client::new().auth_file(user.path("auth.json"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();

    let task = runtime.spawn(async move { client.pull_catalog(&reference).await });
    runtime.block_on(task).unwrap()
}

fn json_of(catalog: &Catalog) -> String {
    let mut bytes = Vec::new();
    catalog.write_json(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn bundle_names(rendered: &str) -> Vec<String> {
    parse(rendered)
        .iter()
        .filter(|object| object["schema"] == "olm.bundle")
        .map(|bundle| bundle["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_catalog_lists_its_packages_and_can_be_validated() {
    let user = User::new();

    let catalog = load_catalog(&user);

    assert!(catalog.packages().eq(["app", "certs", "db", "other"]));
    assert!(Validator::new().validate_catalog(&catalog).passed());
}

#[test]
fn a_catalog_writes_what_render_prints() {
    let user = User::new();
    let catalog = load_catalog(&user);

    assert_eq!(json_of(&catalog), user.run("render catalog").ok().stdout);
}

#[test]
fn a_bundles_entry_is_what_render_prints() {
    let user = User::new();
    let image = "registry.example/acme/widget-bundle:v1.2.0";
    let bundle = Bundle::from_dir(user.path("bundle")).unwrap();

    let rendered = user.run(&format!("render bundle --alpha-image-ref-template {image}"));

    assert_eq!(bundle.catalog_entry(image).unwrap(), rendered.ok().stdout);
    assert!(bundle.catalog_entry("no reference").is_err());
}

#[test]
fn a_filtered_catalog_is_valid_and_can_be_filtered_again() {
    let user = User::new();
    let catalog = load_catalog(&user);

    let from_v2 = CatalogFilter::new()
        .package("app")
        .min_version("2")
        .unwrap();
    let recent = catalog.filter(&from_v2).unwrap();

    assert!(Validator::new().validate_catalog(&recent).passed());
    assert_eq!(
        bundle_names(&json_of(&recent)),
        ["app.v2", "app.v3", "app.v4", "certs.v1", "db.v1"]
    );

    let fast_to_v3 = CatalogFilter::new()
        .package("app")
        .channel("fast")
        .default_channel("fast")
        .max_version("3")
        .unwrap();
    let written = json_of(&recent.filter(&fast_to_v3).unwrap());

    let objects = parse(&written);
    assert_eq!(bundle_names(&written), ["app.v3"]);
    assert_eq!(objects[0]["defaultChannel"], "fast");
    assert_eq!(objects[1]["entries"], json!([{"name": "app.v3"}]));
    // A deprecation stays only with the channel or bundle that it is about.
    assert!(written.contains("Ends soon"));
    assert!(!written.contains("Old"));

    user.write("filtered/all.json", written);
    user.run("validate filtered").ok();
}

#[test]
fn a_filters_errors_name_no_flag() {
    let catalog = load_catalog(&User::new());
    let app = CatalogFilter::new().package("app");

    for (filter, expected) in [
        (
            CatalogFilter::new().package("cert"),
            "it has no package `cert`; did you mean `certs`?",
        ),
        (
            app.clone().channel("fast"),
            "the package app: the filter leaves nothing of its default channel, `stable`; \
             keep that channel, or make `fast` the default",
        ),
        (
            app.min_version("9").unwrap(),
            "no bundle of the package app is in those channels and versions",
        ),
    ] {
        let error = catalog.filter(&filter).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert_eq!(error.to_string(), expected);
    }
}

#[test]
fn a_filters_bound_must_be_a_version() {
    assert!(CatalogFilter::new().max_version("soon").is_err());
}

#[test]
fn a_broken_catalog_loads_but_is_not_written() {
    let user = User::new();
    user.write("catalog/README.md", "# Our catalog\nRead this first.\n");
    let catalog = load_catalog(&user);

    let report = Validator::new().validate_catalog(&catalog);
    let finding = &report.findings()[0];
    assert_eq!(finding.rule(), "catalog/unparsable");
    assert_eq!(finding.location().unwrap().to_string(), "README.md:2:1");

    let mut written = Vec::new();
    assert!(catalog.write_json(&mut written).is_err());
    assert!(written.is_empty());
}

#[test]
fn only_a_directory_is_loaded() {
    let user = User::new();
    load_catalog(&user);

    let missing = Catalog::from_dir(user.path("nowhere")).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);

    assert!(Catalog::from_dir(user.path("catalog/all.json")).is_err());
}

#[test]
fn a_client_pulls_a_catalog() {
    let user = User::new();
    let registry = Registry::plain();
    let reference = publish(&registry.host, &objects(&registry.host));

    let catalog = pull_catalog(&user, &reference).unwrap();

    let rendered = user.run(&format!("render {reference}")).ok();
    assert_eq!(json_of(&catalog), rendered.stdout);
}

#[test]
fn a_client_does_not_take_a_bundle_for_a_catalog() {
    let user = User::new();
    let registry = Registry::plain();
    let bundle = registry.image("v1");
    user.publish(&bundle);

    let error = pull_catalog(&user, &bundle).unwrap_err();

    assert!(error.to_string().contains("it is not a catalog's image"));
}

#[test]
fn an_image_with_a_truncated_config_is_corrupt() {
    let user = User::new();
    let registry = Registry::plain();
    let shelf = Shelf::Registry(&registry.host);
    shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": shelf.blob(CONFIG, b"{"),
        "layers": [],
    }));

    let error = pull_catalog(&user, &registry.image("v1")).unwrap_err();

    assert_eq!(error.kind(), ErrorKind::Corrupt);
}

#[test]
fn the_example_prints_the_heads_of_a_package() {
    let user = User::new();
    load_catalog(&user);

    // `cargo test` builds the examples beside the binary.
    let example = Path::new(BINARY).with_file_name(format!("examples/catalog{EXE_SUFFIX}"));
    let run = Run::of(user.command(example).arg("catalog")).ok();

    assert_eq!(
        bundle_names(&run.stdout),
        ["app.v3", "app.v4", "certs.v1", "db.v1"]
    );
}

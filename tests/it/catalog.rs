//! `bundle render`, `bundle validate` on catalogs, and the library's catalogs.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use olm_bundle::{Bundle, Catalog, CatalogFilter, Client, ErrorKind, Reference, Validator};
use serde_json::{Value, json};

use crate::support::catalogs::{as_text, objects, parse, publish};
use crate::support::images::Shelf;
use crate::support::operator::FIXTURE_IMAGE;
use crate::support::registry::Registry;
use crate::support::{ANNOTATIONS, CSV, Run, SERVICE, User};

fn types(entry: &Value) -> String {
    Vec::from_iter(
        entry["properties"]
            .as_array()
            .unwrap()
            .iter()
            .map(|property| property["type"].as_str().unwrap()),
    )
    .join(" ")
}

#[test]
fn a_local_build_is_rendered_in_both_forms_before_any_push() {
    let (user, image) = (User::new(), "registry.example/acme/widget-bundle:v1.2.0");
    user.edit(
        CSV,
        "    categories:",
        "    olm.properties: '[{\"type\": \"olm.maxOpenShiftVersion\", \"value\": 4.10}]'\n    categories:",
    );
    user.write(
        "bundle/metadata/dependencies.yaml",
        "dependencies: [{type: olm.package, value: {packageName: db, version: '>1.0.0'}}]",
    );
    user.edit(CSV, "Acme Widgets", "Acmé Widgets");
    let digest = user
        .run(&format!("build --no-validate -t {image}"))
        .digest();
    let run = user
        .run(&format!("render local:{image}"))
        .ok()
        .prints("{\n    \"schema\": \"olm.bundle\",\n    \"name\"")
        .prints("\"value\": 4.10\n");
    let entry = run.json();
    assert_eq!(
        types(&entry),
        format!(
            "olm.gvk olm.maxOpenShiftVersion olm.package olm.package.required{}",
            " olm.bundle.object".repeat(3)
        )
    );
    assert_eq!(
        entry["relatedImages"],
        json!([{"name": "", "image": image}, {"name": "manager", "image": FIXTURE_IMAGE}])
    );
    assert!(
        BASE64_STANDARD
            .decode(entry["properties"][4]["value"]["data"].as_str().unwrap())
            .unwrap()
            .starts_with(b"{\"apiVersion\":")
    );
    let template = "--alpha-image-ref-template registry.example/acme/widget-bundle:v{{.Version}}";
    assert_eq!(
        user.run(&format!("render bundle {template}")).ok().stdout,
        run.stdout
    );

    let migrated = user.run(&format!("render local:{image} --migrate")).ok();
    assert!(types(&migrated.json()).ends_with("olm.package.required olm.csv.metadata"));
    user.write("catalog/entry.json", &run.stdout);
    assert_eq!(
        user.run("render catalog --migrate").ok().stdout,
        migrated.stdout
    );
    assert_eq!(
        user.run(&format!("render local:{image} --pin")).ok().json()["image"],
        image.replace(":v1.2.0", &format!("@{digest}"))
    );
    user.run("render bundle -o yaml --migrate")
        .ok()
        .prints("---\nimage: \"\"\nname: widget-operator.v1.2.0\n")
        .tells("it has no image");
    user.run("render bundle --alpha-image-ref-template {{.Tag}}")
        .fails("is not .Package");
}

#[test]
fn nothing_of_a_bundle_is_lost_without_a_word() {
    let user = User::new();
    user.write("bundle/manifests/more/service.yaml", user.read(SERVICE));
    user.write(SERVICE, format!("{0}---\n{0}", user.read(SERVICE)));
    user.edit(
        CSV,
        "    categories:",
        "    olm.properties: nonsense\n    categories:",
    );
    user.edit(
        CSV,
        "ports:",
        "env: [{name: RELATED_IMAGE_DB, value: 'registry.example/db:v1'}]\n                    ports:",
    );
    user.run("render bundle")
        .ok()
        .tells("more/service.yaml")
        .tells("first document")
        .tells("`olm.properties`")
        .tells("db:v1");
    for (path, old, new, words) in [
        (
            SERVICE,
            "kind: Service",
            "kind: [Service",
            "widget-metrics.service.yaml:",
        ),
        (
            ANNOTATIONS,
            "v1: widget-operator",
            "v1: ''",
            "names no package",
        ),
        (
            CSV,
            "    categories:",
            "    certified: false\n    categories:",
            "must be a string",
        ),
        (
            CSV,
            "name: widgets.acme",
            "name: gadgets.acme",
            "has no CRD",
        ),
    ] {
        user.copy_fixture("broken");
        user.edit(&path.replace("bundle/", "broken/"), old, new);
        assert_eq!(
            parse(
                &user
                    .run("render broken bundle")
                    .exits(1)
                    .tells(words)
                    .stdout
            )
            .len(),
            1
        );
    }
    assert!(user.run("render broken -o json").exits(1).json()["error"].is_string());
}

#[test]
fn a_catalog_reads_the_same_from_json_yaml_and_an_image() {
    let (user, registry) = (User::new(), Registry::plain());
    let all = objects(&registry.host);
    user.write(
        "json/a/b/anything",
        format!("\u{feff}{}", as_text(&all).replace('\n', "\r\n")),
    );
    user.write("json/a/README.md", "# Our catalog\nIt has: a: b");
    user.run("render json").exits(1).tells("a/README.md:2");
    user.write("json/.indexignore", "*.md\r\n");
    let rendered = user.run("render json").ok().stdout;
    let names = Vec::from_iter(
        parse(&rendered)
            .iter()
            .map(|object| object["name"].as_str().unwrap_or("-").to_owned()),
    )
    .join(" ");
    assert_eq!(
        names,
        "app fast stable app.v1 app.v2 app.v3 app.v4 - certs stable certs.v1 db stable db.v1 db.v2 other stable other.v1 - -"
    );
    user.write(
        "yaml/catalog.yaml",
        user.run("render json -o yaml").ok().stdout,
    );
    for target in ["yaml".to_owned(), publish(&registry.host, &all)] {
        assert_eq!(
            parse(&user.run(&format!("render {target}")).ok().stdout),
            parse(&rendered)
        );
        assert_eq!(
            user.run(&format!("validate {target}")).ok().stdout,
            format!("{target}: passed\n")
        );
    }
    Shelf::Registry(&registry.host).image(
        &json!({"operators.operatorframework.io.index.database.v1": "/index.db"}),
        &[],
    );
    for command in ["render", "validate", "mirror --to oci:out"] {
        user.run(&format!("{command} {}", registry.image("v1")))
            .fails("old SQLite index");
    }
}

#[test]
fn a_catalogs_findings_point_at_their_lines() {
    let user = User::new();
    user.write("source/all.json", as_text(&objects("registry.example")));
    for format in ["json", "yaml"] {
        let path = format!("{format}/all");
        user.write(
            &path,
            user.run(&format!("render source -o {format}"))
                .ok()
                .stdout
                .replacen("db.v2", "db.v3", 1)
                .replace("<2.0.0", "9.0.0"),
        );
        let run = user.run(&format!("validate {format} -o json")).exits(1);
        assert_eq!(
            run.findings(),
            [
                "error catalog/dependency-unmet",
                "error catalog/entry-without-bundle",
                "error catalog/bundle-without-channel"
            ]
        );
        for (finding, word) in run.json()["bundles"][0]["findings"]
            .as_array()
            .unwrap()
            .iter()
            .zip(["olm.package.required", "db.v3", "db.v2"])
        {
            assert!(
                user.read(&path)
                    .lines()
                    .nth(finding["line"].as_u64().unwrap() as usize - 1)
                    .unwrap()
                    .contains(word),
                "{finding}"
            );
        }
    }
    user.write(
        "json/all",
        "{\"schema\": \"olm.package\", \"name\": \"a\",\n \"defaultChannel\" }",
    );
    user.run("validate json")
        .exits(1)
        .prints("json/all:2:")
        .prints("this is not JSON");
}

#[test]
fn a_finding_points_at_its_property_and_not_at_the_first_of_that_type() {
    let user = User::new();
    let lines = [
        "schema: olm.bundle",
        "package: widget",
        "name: widget.v1",
        "image: localhost/widget:v1",
        "properties:",
        "- type: olm.gvk",
        "  value: {group: a.example, kind: Good, version: v1}",
        "- type: olm.gvk",
        "  value: {group: a.example, version: v1}",
        "- type: olm.package",
        "  value: {packageName: widget, version: 1.0.0}",
    ];
    user.write("catalog/all.yaml", lines.join("\n"));

    user.run("validate catalog")
        .exits(1)
        .prints("has no `kind`")
        .prints("all.yaml:8:");
}

#[test]
fn a_package_manifest_directory_is_named_as_one() {
    let user = User::new();
    user.write("package/1.2.0/widget.csv.yaml", user.read(CSV));
    user.write(
        "package/widget.package.yaml",
        "packageName: widget-operator\n\
         channels: [{name: stable, currentCSV: widget-operator.v1.2.0}]\n",
    );

    user.run("render package")
        .fails("is a package-manifest directory")
        .tells("package/1.2.0")
        .never_shows("no ClusterServiceVersion");
}

#[test]
fn validation_explains_each_bundle_that_has_no_entry() {
    for (path, old, new) in [
        (SERVICE, "kind: Service", "kind: [Service"),
        (SERVICE, "kind: Service", "kind: ClusterServiceVersion"),
        (ANNOTATIONS, "v1: widget-operator", "v1: ''"),
        (
            CSV,
            "    categories:",
            "    certified: false\n    categories:",
        ),
        (CSV, "name: widgets.acme.example", "name: widgets"),
        (CSV, "name: widgets.acme", "name: gadgets.acme"),
    ] {
        let user = User::new();
        user.edit(path, old, new);
        let bundle = Bundle::from_dir(user.path("bundle")).unwrap();

        assert!(bundle.catalog_entry("localhost/a:v1").is_err(), "{new}");
        assert!(!Validator::new().validate(&bundle).passed(), "{new}");
    }
}

/// Writes the small catalog into the directory `catalog`, and loads it.
fn load_catalog(user: &User) -> Catalog {
    user.write("catalog/all.json", as_text(&objects("registry.example")));
    Catalog::from_dir(user.path("catalog")).unwrap()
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
fn the_library_writes_what_render_prints() {
    let user = User::new();
    let catalog = load_catalog(&user);
    assert!(catalog.packages().eq(["app", "certs", "db", "other"]));
    assert!(Validator::new().validate_catalog(&catalog).passed());
    assert_eq!(json_of(&catalog), user.run("render catalog").ok().stdout);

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

    let recent = CatalogFilter::new()
        .package("app")
        .min_version("2")
        .unwrap();
    let recent = catalog.filter(&recent).unwrap();
    assert!(Validator::new().validate_catalog(&recent).passed());
    assert_eq!(
        bundle_names(&json_of(&recent)),
        ["app.v2", "app.v3", "app.v4", "certs.v1", "db.v1"]
    );

    let fast = CatalogFilter::new()
        .package("app")
        .channel("fast")
        .default_channel("fast")
        .max_version("3")
        .unwrap();
    let written = json_of(&recent.filter(&fast).unwrap());
    let objects = parse(&written);
    assert_eq!(bundle_names(&written), ["app.v3"]);
    assert_eq!(objects[0]["defaultChannel"], "fast");
    assert_eq!(objects[1]["entries"], json!([{"name": "app.v3"}]));
    assert!(written.contains("Ends soon") && !written.contains("Old"));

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

    let missing = Catalog::from_dir(user.path("nowhere")).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    assert!(Catalog::from_dir(user.path("catalog/all.json")).is_err());
}

/// Pulls from a spawned task, which takes a future that is `Send`.
fn pull_catalog(user: &User, reference: &str) -> Result<Catalog, olm_bundle::Error> {
    let reference: Reference = reference.parse().unwrap();
    let client = Client::new().auth_file(user.path("auth.json"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();

    let task = runtime.spawn(async move { client.pull_catalog(&reference).await });
    runtime.block_on(task).unwrap()
}

#[test]
fn a_client_pulls_a_catalog_and_takes_nothing_else_for_one() {
    let user = User::new();
    let registry = Registry::plain();
    let reference = publish(&registry.host, &objects(&registry.host));

    let catalog = pull_catalog(&user, &reference).unwrap();
    let rendered = user.run(&format!("render {reference}")).ok();
    assert_eq!(json_of(&catalog), rendered.stdout);

    let other = registry.image("v1");
    user.publish(&other);
    let error = pull_catalog(&user, &other).unwrap_err();
    assert!(error.to_string().contains("it is not a catalog's image"));

    let shelf = Shelf::Registry(&registry.host);
    shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": shelf.blob("application/vnd.oci.image.config.v1+json", b"{"),
        "layers": [],
    }));
    let error = pull_catalog(&user, &other).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
}

#[test]
fn the_example_prints_the_heads_of_a_package() {
    let user = User::new();
    load_catalog(&user);

    // `cargo test` builds the examples beside the binary.
    let name = format!("examples/catalog{}", std::env::consts::EXE_SUFFIX);
    let example = Path::new(env!("CARGO_BIN_EXE_bundle")).with_file_name(name);
    let run = Run::of(user.command(example).arg("catalog")).ok();

    assert_eq!(
        bundle_names(&run.stdout),
        ["app.v3", "app.v4", "certs.v1", "db.v1"]
    );
}

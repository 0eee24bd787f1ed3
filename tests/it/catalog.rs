//! `bundle render`, and `bundle validate` on catalogs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::catalogs::{as_text, objects, parse, publish};
use crate::support::images::Shelf;
use crate::support::operator::FIXTURE_IMAGE;
use crate::support::registry::Registry;
use crate::support::{ANNOTATIONS, CSV, SERVICE, User};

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

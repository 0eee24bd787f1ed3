//! Reading a catalog from its files or its image.

use serde_json::json;

use crate::support::User;
use crate::support::catalogs::{as_text, objects, parse, publish};
use crate::support::images::Shelf;
use crate::support::registry::Registry;

/// The small catalog is in `json/`, saved on Windows, deep down and with no extension.
fn user_with_catalog(host: &str) -> User {
    let user = User::new();
    let text = as_text(&objects(host)).replace('\n', "\r\n");
    user.write("json/a/b/anything", format!("\u{feff}{text}"));
    user
}

#[test]
fn every_file_is_read_unless_indexignore_names_it() {
    let user = user_with_catalog("registry.example");
    let without_readme = user.run("render json").ok().stdout;

    user.write("json/a/README.md", "# Our catalog\nIt has: a: b");
    user.run("render json").exits(1).tells("a/README.md:2");

    user.write("json/.indexignore", "*.md\r\n");
    assert_eq!(user.run("render json").ok().stdout, without_readme);
}

#[test]
fn objects_are_rendered_package_by_package() {
    let user = user_with_catalog("registry.example");

    let rendered = parse(&user.run("render json").ok().stdout);

    let names: Vec<&str> = rendered
        .iter()
        .map(|object| object["name"].as_str().unwrap_or("-"))
        .collect();
    assert_eq!(
        names.join(" "),
        "app fast stable app.v1 app.v2 app.v3 app.v4 - \
         certs stable certs.v1 \
         db stable db.v1 db.v2 \
         other stable other.v1 - -"
    );
}

#[test]
fn a_catalog_reads_the_same_from_json_yaml_and_an_image() {
    let registry = Registry::plain();
    let image = publish(&registry.host, &objects(&registry.host));
    let user = user_with_catalog(&registry.host);
    let from_json = user.run("render json").ok().stdout;
    let yaml = user.run("render json -o yaml").ok().stdout;
    user.write("yaml/catalog.yaml", yaml);

    for target in ["yaml", &image] {
        let rendered = user.run(&format!("render {target}")).ok();
        assert_eq!(parse(&rendered.stdout), parse(&from_json));

        let validated = user.run(&format!("validate {target}")).ok();
        assert_eq!(validated.stdout, format!("{target}: passed\n"));
    }
}

#[test]
fn an_sqlite_index_is_named_as_one() {
    let user = User::new();
    let registry = Registry::plain();
    let labels = json!({"operators.operatorframework.io.index.database.v1": "/index.db"});
    Shelf::Registry(&registry.host).image(&labels, &[]);
    let image = registry.image("v1");

    for command in ["render", "validate", "mirror --to oci:out"] {
        user.run(&format!("{command} {image}"))
            .fails("old SQLite index");
    }
}

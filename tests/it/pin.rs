//! `bundle pin`.

use serde_json::{Value, json};

use crate::support::operator::{FIXTURE_IMAGE, Operator, digest_of, image_at};
use crate::support::proxy::Server;
use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

const COMMENT: &str = "\n  # How it runs.\n";

const MIRROR_ONLY: &str = r"
[[registry]]
location = 'registry.example/acme'
blocked = true

[[registry.mirror]]
location = 'HOST/staged'
";

const PACKAGE: &str = r"
packageName: a
channels: [{name: stable, currentCSV: a.v1}]
";

/// Publishes an operator whose CSV has comments after its related images.
fn publish_with_comments(user: &User, registry: &Registry) -> Operator {
    let operator = Operator::publish(user, &registry.host);
    user.edit(
        CSV,
        "  install:\n",
        &format!("{COMMENT}  install:   # keep\n"),
    );
    operator
}

fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The image by the digest that its tag has in the registry.
fn by_digest(registry: &Registry, image: &str) -> String {
    let (repository, _tag) = image.rsplit_once(':').unwrap();
    let (_host, path_and_tag) = image.split_once('/').unwrap();
    format!("{repository}@{}", registry.tags("")[path_and_tag])
}

/// What pinning should make of an operator's CSV.
fn pinned_csv(csv: &str, operator: &Operator, registry: &Registry) -> String {
    let mut added = String::new();
    for (name, image) in [("db", &operator.database), ("setup", &operator.setup)] {
        added += &format!("    - name: {name}\n      image: {image}\n");
    }

    csv.replace(&operator.manager, &by_digest(registry, &operator.manager))
        .replace(&operator.proxy, &by_digest(registry, &operator.proxy))
        .replace(COMMENT, &format!("{added}{COMMENT}"))
}

/// Pushes the fixture's image below `staged/`, and gives its public name by digest.
fn stage_fixture_image(registry: &Registry) -> String {
    let staged = format!("{}/staged/widget-operator:v1.2.0", registry.host);
    let digest = digest_of(&image_at(&staged, "a"));
    format!("registry.example/acme/widget-operator@{digest}")
}

#[test]
fn a_check_names_what_is_left_to_pin_and_writes_nothing() {
    let user = User::new();
    let registry = Registry::plain();
    let operator = publish_with_comments(&user, &registry);
    user.write(CSV, as_saved_on_windows(&user.read(CSV)));
    let before = tree(&user.path("bundle"));

    user.run("pin bundle --check")
        .exits(1)
        .prints(&format!("{} is not pinned", operator.proxy))
        .prints("relatedImages lacks db");

    assert_eq!(tree(&user.path("bundle")), before);
}

#[test]
fn only_the_images_change_and_a_second_run_changes_nothing() {
    let user = User::new();
    let registry = Registry::plain();
    let operator = publish_with_comments(&user, &registry);
    let csv = user.read(CSV);
    user.write(CSV, as_saved_on_windows(&csv));
    user.shell(&format!("chmod 640 {CSV}")).ok();

    let first = user.run("pin bundle -o json").ok().json();

    let expected = pinned_csv(&csv, &operator, &registry);
    assert_eq!(user.read(CSV), as_saved_on_windows(&expected));
    assert_eq!(first["changed"], true);
    assert_eq!(first["images"][0]["places"].as_array().unwrap().len(), 3);
    user.shell(&format!("stat -c %a {CSV}")).ok().prints("640");

    // A pinned bundle needs no registry.
    drop(registry);
    let second = user.run("pin bundle -o json").ok().json();

    assert_eq!(second["changed"], false);
    user.run("pin bundle --check").ok();
    user.run("validate bundle --select-optional name=disconnected --strict")
        .ok();
}

#[test]
fn one_image_that_cannot_be_resolved_leaves_the_file_alone() {
    let user = User::new();
    let registry = Registry::plain();
    let operator = Operator::publish(&user, &registry.host);
    user.edit(CSV, &operator.proxy, &operator.proxy.replace(":v2", ":v3"));
    let before = tree(&user.path("bundle"));

    let run = user
        .run("pin bundle -o json")
        .fails("the nearest tags there are: v2")
        .tells("nothing was written");

    assert!(run.json()["error"].is_string());
    assert_eq!(tree(&user.path("bundle")), before);
}

#[test]
fn a_malformed_image_is_told_with_its_place() {
    let user = User::new();
    let registry = Registry::plain();
    let operator = Operator::publish(&user, &registry.host);
    user.edit(CSV, &operator.proxy, &operator.proxy.replace(":v2", ":v 3"));

    user.run("pin bundle --check")
        .fails("clusterserviceversion.yaml:");
}

#[test]
fn an_override_is_asked_and_the_public_name_stays() {
    let user = User::new();
    let registry = Registry::plain();
    let staging = Server::watching(&registry);
    let pinned = stage_fixture_image(&registry);
    let expected = user.read(CSV).replace(FIXTURE_IMAGE, &pinned);

    let staged = format!("{}/staged", staging.host);
    user.run(&format!(
        "pin bundle --override registry.example/acme={staged}"
    ))
    .ok();

    assert_eq!(staging.take().len(), 1);
    assert_eq!(user.read(CSV), expected);
}

#[test]
fn a_mirror_is_asked_and_the_public_name_stays() {
    let user = User::new();
    let registry = Registry::plain();
    let pinned = stage_fixture_image(&registry);
    let expected = user.read(CSV).replace(FIXTURE_IMAGE, &pinned);
    user.write(
        ".config/containers/registries.conf",
        MIRROR_ONLY.replace("HOST", &registry.host),
    );

    user.run("pin bundle").ok();

    assert_eq!(user.read(CSV), expected);
}

#[test]
fn an_override_that_matches_no_image_is_named_even_if_all_are_pinned() {
    let user = User::new();
    let registry = Registry::plain();
    let pinned = user
        .read(CSV)
        .replace(FIXTURE_IMAGE, &stage_fixture_image(&registry));
    user.write(CSV, &pinned);

    let host = &registry.host;
    let flags = format!("--override registry.example/acme={host} --override typo.example={host}");
    user.run(&format!("pin bundle {flags}"))
        .ok()
        .tells("the override of `typo.example` matches no image")
        .never_shows("`registry.example/acme`");

    assert_eq!(user.read(CSV), pinned);
}

#[test]
fn a_csv_in_json_stays_json() {
    let user = User::new();
    let image = format!("registry.example/a@sha256:{}", "0".repeat(64));
    let pod = json!({"containers": [{"name": "a", "image": image}]});
    let csv = json!({
        "kind": "ClusterServiceVersion",
        "spec": {"install": {"spec": {"deployments": [{"spec": {"template": {"spec": pod}}}]}}},
    });
    user.write(CSV, format!("{csv:#}"));

    user.run("pin bundle").ok();

    let pinned: Value = serde_json::from_str(&user.read(CSV)).unwrap();
    assert_eq!(
        pinned["spec"]["relatedImages"],
        json!([{"name": "a", "image": image}])
    );
}

#[test]
fn a_catalog_is_called_what_it_is() {
    let user = User::new();
    user.write("catalog/index.yaml", "schema: olm.package\nname: a\n");

    user.run("pin catalog --check")
        .fails("catalog is a catalog");
}

#[test]
fn a_package_and_its_version_are_called_what_they_are() {
    let user = User::new();
    user.write("package/a.package.yaml", PACKAGE);
    user.write("package/1.2.0/csv.yaml", user.read(CSV));

    user.run("pin package --check")
        .fails("package is a package-manifest directory");
    user.run("pin package/1.2.0 --check")
        .fails("package/1.2.0 holds loose manifests");
}

/// The fixture's image is at the registry, under the tags `v1.2.0` and `old`.
fn user_with_image_at(registry: &Registry) -> (User, String) {
    let user = User::new();
    let repository = format!("{}/acme/widget-operator", registry.host);
    image_at(&format!("{repository}:v1.2.0"), "new");
    image_at(&format!("{repository}:old"), "old");

    let csv = user.read(CSV);
    user.write(CSV, csv.replace("registry.example", &registry.host));
    (user, repository)
}

#[test]
fn a_plain_variable_with_a_containers_image_is_pinned_with_it_and_an_argument_is_told() {
    let registry = Registry::plain();
    let (user, repository) = user_with_image_at(&registry);
    let image = format!("{repository}:v1.2.0");
    let margin = " ".repeat(20);
    let uses = format!(
        "env: [{{name: WORKER, value: '{image}'}}]\n{margin}args: ['--worker={image}']\n\
         {margin}ports:"
    );
    user.edit(CSV, "ports:", &uses);

    user.run("pin bundle")
        .ok()
        .tells(&format!("{image} looks like an image, and is not pinned"));

    let pinned = by_digest(&registry, &image);
    assert!(user.read(CSV).contains(&format!("value: '{pinned}'")));
}

#[test]
fn the_shown_image_neither_stops_pinning_nor_becomes_a_related_image() {
    let registry = Registry::plain();
    for (ending, is_pinned) in [("", false), (":absent", false), (":old", true)] {
        let (user, repository) = user_with_image_at(&registry);
        let shown = format!("containerImage: {repository}");
        user.edit(CSV, &format!("{shown}:v1.2.0"), &format!("{shown}{ending}"));

        user.run("pin bundle")
            .ok()
            .never_shows("looks like an image");

        let csv = user.read(CSV);
        assert_eq!(csv.contains(&format!("{shown}@sha256:")), is_pinned);
        assert_eq!(csv.matches(" image: ").count(), 2, "{csv}");
        assert!(!csv.contains("widget-operator:v1.2.0"), "{csv}");
    }
}

//! What a mirror takes as a source, and which images it then selects.

use super::{statuses, tag_names};
use crate::support::operator::{Operator, image_at};
use crate::support::registry::Registry;
use crate::support::{CSV, User};

/// The tags of the images that the operator's bundle needs.
const RELATED: &str =
    "acme/db:keep acme/manager:v1 acme/setup:keep acme/setup:v1 other/deep/proxy:v2";

/// Mirrors to a new registry, and gives the names that arrive.
#[track_caller]
fn mirrored(user: &User, arguments: &str) -> String {
    let target = Registry::plain();
    user.run(&format!("mirror {arguments} --to {}/m", target.host))
        .ok();
    tag_names(&target, "m")
}

#[test]
fn a_bundle_directory_brings_only_its_images() {
    let user = User::new();
    let source = Registry::plain();
    Operator::publish(&user, &source.host);

    assert_eq!(mirrored(&user, "bundle"), RELATED);
}

#[test]
fn a_bundle_in_a_layout_is_named_after_the_directory() {
    let user = User::new();
    let source = Registry::plain();
    Operator::publish(&user, &source.host);
    user.run("build -t localhost/any:v3 --to oci:A_Bundle").ok();

    let names = mirrored(&user, "oci:A_Bundle");

    assert_eq!(names, format!("a-bundle:v3 {RELATED}"));
}

#[test]
fn a_bundle_in_the_store_keeps_its_name() {
    let user = User::new();
    let source = Registry::plain();
    let operator = Operator::publish(&user, &source.host);

    let names = mirrored(&user, &format!("local:{}", operator.bundle));

    assert_eq!(names, format!("acme/bundle:v1.2.0 {RELATED}"));
}

#[test]
fn a_bundle_can_go_without_its_images() {
    let user = User::new();
    let source = Registry::plain();
    let operator = Operator::publish(&user, &source.host);

    let names = mirrored(&user, &format!("{} --no-related", operator.bundle));

    assert_eq!(names, "acme/bundle:v1.2.0");
}

#[test]
fn a_list_may_have_comments_and_blank_lines_and_be_saved_on_windows() {
    let user = User::new();
    let source = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let lines = ["# wanted", &operator.proxy, "", &operator.database];
    user.write("list.txt", format!("\u{feff}{}\r\n", lines.join("\r\n")));

    let names = mirrored(&user, "list.txt");

    assert_eq!(names, "acme/db:keep other/deep/proxy:v2");
}

#[test]
fn an_empty_list_is_an_error_in_the_json_too() {
    let run = User::new()
        .run_with_input("mirror - --to oci:out -o json", "# none\n")
        .fails("empty");

    assert!(run.json()["error"].is_string());
}

/// Publishes three versions, a nightly build and a signature, and gives their repository.
fn publish_many(source: &Registry) -> String {
    let repository = format!("{}/many", source.host);
    let signature = format!("sha256-{}.sig", "0".repeat(64));

    for tag in ["v1.0.0", "v1.5.0", "v2.0.0", "nightly", &signature] {
        image_at(&format!("{repository}:{tag}"), tag);
    }
    repository
}

#[test]
fn tags_are_selected_by_a_range_of_versions() {
    let source = Registry::plain();
    let many = publish_many(&source);

    let names = mirrored(&User::new(), &format!("{many} --tags-semver 1.x"));

    assert_eq!(names, "many:v1.0.0 many:v1.5.0");
}

#[test]
fn tags_are_selected_by_a_pattern_that_passes_over_signatures() {
    let user = User::new();
    let source = Registry::plain();
    let many = publish_many(&source);

    let names = mirrored(&user, &format!("{many} --tags * --exclude *:v1.*"));
    assert_eq!(names, "many:nightly many:v2.0.0");

    user.run(&format!("mirror {many} --tags v9* --to oci:out"))
        .fails("no tag matches");
}

#[test]
fn a_source_that_is_also_excluded_is_named() {
    let source = Registry::plain();
    let many = publish_many(&source);
    let sources = format!("{many}:v1.0.0 {many}:v2.0.0");

    User::new()
        .run(&format!("mirror {sources} --exclude *:v1.* --to oci:out"))
        .ok()
        .tells(&format!(
            "with any image that only they need: {many}:v1.0.0\n"
        ));
}

#[test]
fn a_source_needs_a_registry_or_a_layout_to_go_to() {
    let user = User::new();
    let source = Registry::plain();
    Operator::publish(&user, &source.host);

    user.run("mirror bundle").fails("add `--to");
    user.run("mirror bundle --to out").fails("or oci:DIR");
}

#[test]
fn lookalikes_overrides_and_exclusions_are_reported() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let lookalike = "registry.example/helper:v1";
    let variable = format!("{{name: HELPER, value: '{lookalike}'}}");
    user.edit(CSV, "env: [", &format!("env: [{variable}, "));
    user.edit(CSV, &operator.proxy, "moved.example/proxy:v2");

    let command = format!(
        "mirror bundle --to {} --override moved.example={}/other/deep \
         --exclude */db --exclude typo -o json",
        target.host, source.host
    );
    let run = user
        .run(&command)
        .ok()
        .tells("so widget-operator.v1.2.0 cannot pull it")
        .tells("`typo` matches no image")
        .tells("helper:v1 looks like an image");

    let report = run.json();
    assert_eq!(statuses(&run), "manager=copied setup=copied proxy=copied");
    assert_eq!(report["lookalikes"][0]["source"], lookalike);
    assert_eq!(report["excluded"][0]["source"], operator.database);
    assert_eq!(
        target.tags("")["proxy:v2"],
        source.tags("")["other/deep/proxy:v2"]
    );
}

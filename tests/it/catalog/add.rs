//! `bundle add`, to each kind of catalog.

use serde_json::{Value, json};

use crate::support::catalogs::parse;
use crate::support::registry::Registry;
use crate::support::versions::publish_base;
use crate::support::{CSV, User, tree};

const FILE: &str = "catalog/widget-operator/catalog.yaml";

fn local(version: &str) -> String {
    format!("local:registry.example/widget:v{version}")
}

/// The entries of a channel, as `render` gives them.
#[track_caller]
fn entries(user: &User, catalog: &str, channel: &str) -> Value {
    let objects = parse(&user.run(&format!("render {catalog}")).ok().stdout);
    let mut channels = objects.iter().filter(|one| one["schema"] == "olm.channel");
    channels.find(|one| one["name"] == channel).unwrap()["entries"].clone()
}

fn two_in_a_row() -> Value {
    json!([
        {"name": "widget-operator.v1.0.0"},
        {"name": "widget-operator.v1.1.0", "replaces": "widget-operator.v1.0.0"},
    ])
}

/// A user whose `catalog/` has 1.0.0, and whose store has 1.1.0 too.
fn user_with_catalog() -> User {
    let user = User::new();
    user.build_versions(&["1.0.0", "1.1.0"]);
    user.run(&format!("add catalog {}", local("1.0.0"))).ok();
    user
}

/// Whether `new` has all lines of `old`, in their order.
fn only_gains_lines(old: &str, new: &str) -> bool {
    let mut lines = new.split_inclusive('\n');
    old.split_inclusive('\n')
        .all(|line| lines.any(|other| other == line))
}

#[test]
fn bundles_that_were_never_pushed_make_a_valid_catalog_in_any_order() {
    let user = User::new();
    user.build_versions(&["1.0.0", "1.1.0"]);

    user.run(&format!(
        "add catalog {} {}",
        local("1.1.0"),
        local("1.0.0")
    ))
    .ok();

    user.run("validate catalog --strict").ok();
    assert_eq!(entries(&user, "catalog", "stable"), two_in_a_row());
    assert!(
        user.read(FILE)
            .contains("\nimage: registry.example/widget:v1.1.0\n")
    );
}

#[test]
fn the_second_time_changes_nothing() {
    let user = user_with_catalog();
    let before = tree(&user.path("catalog"));

    user.run(&format!("add catalog {}", local("1.0.0")))
        .ok()
        .tells("already");

    assert_eq!(tree(&user.path("catalog")), before);
}

#[test]
fn a_file_keeps_every_line_in_each_form_that_catalogs_have() {
    let user = user_with_catalog();
    let yaml = user.read(FILE);
    let json = user.run("render catalog").ok().stdout;
    let commented = format!(
        "# Ours\n{}",
        yaml.replace("entries:", "entries: # In order")
    );

    for (name, old) in [
        ("plain.yaml", yaml.clone()),
        ("commented.yaml", commented),
        ("windows.yaml", yaml.replace('\n', "\r\n")),
    ] {
        let path = format!("{name}.d/{name}");
        user.write(&path, &old);
        user.run(&format!("add {name}.d {}", local("1.1.0"))).ok();

        assert!(only_gains_lines(&old, &user.read(&path)), "{name}");
        assert_eq!(
            entries(&user, &format!("{name}.d"), "stable"),
            two_in_a_row()
        );
    }

    user.write("json/all.json", &json);
    user.run(&format!("add json {}", local("1.1.0"))).ok();
    assert_eq!(
        user.read("json/all.json"),
        user.run("render plain.yaml.d").ok().stdout
    );
}

#[test]
fn a_file_with_one_object_in_each_line_stays_so() {
    let user = user_with_catalog();
    let objects = parse(&user.run("render catalog").ok().stdout);
    let lines: String = objects.iter().map(|one| format!("{one}\n")).collect();
    user.write("lines/all.json", lines);

    user.run(&format!("add lines {}", local("1.1.0"))).ok();

    assert_eq!(user.read("lines/all.json").lines().count(), 4);
    assert_eq!(entries(&user, "lines", "stable"), two_in_a_row());
}

#[test]
fn a_new_entry_has_the_form_of_the_others() {
    let user = User::new();
    user.build_versions(&["1.0.0", "1.1.0"]);
    user.run(&format!("add catalog {} --migrate", local("1.0.0")))
        .ok();

    user.run(&format!("add catalog {}", local("1.1.0"))).ok();

    assert_eq!(user.read(FILE).matches("olm.csv.metadata").count(), 2);
    assert!(!user.read(FILE).contains("olm.bundle.object"));
}

#[test]
fn flags_give_the_channels_and_the_edges() {
    let user = user_with_catalog();

    user.run(&format!(
        "add catalog {} --channel fast --default-channel fast --skip-range <1.1.0",
        local("1.1.0")
    ))
    .ok();

    assert_eq!(
        entries(&user, "catalog", "fast"),
        json!([{"name": "widget-operator.v1.1.0", "skipRange": "<1.1.0"}])
    );
    assert!(user.read(FILE).contains("defaultChannel: fast\n"));
}

#[test]
fn a_version_with_other_content_is_refused_unless_it_may_be_overwritten() {
    let user = user_with_catalog();
    let before = user.read(FILE);
    user.write_version("1.0.0");
    user.edit(CSV, "displayName: ", "displayName: New ");
    user.run("build -t registry.example/widget:v1.0.0 -t registry.example/widget:again")
        .ok();

    user.run(&format!("add catalog {}", local("1.0.0")))
        .exits(1)
        .tells("with other content");
    user.run("add catalog local:registry.example/widget:again")
        .exits(1)
        .tells("from another image");
    assert_eq!(user.read(FILE), before);

    user.run("add catalog local:registry.example/widget:again --overwrite")
        .ok();
    user.run("validate catalog --strict").ok();
    assert!(!user.read(FILE).contains("widget:v1.0.0"));
}

#[test]
fn the_comments_around_an_entry_outlast_it() {
    let user = user_with_catalog();
    user.edit(FILE, "---\nimage:", "# Above\n---\n# Ours\nimage:");
    user.write(FILE, user.read(FILE) + "\n# Below\n");
    user.write_version("1.0.0");
    user.run("build -t registry.example/widget:again").ok();
    let before = user.read(FILE);

    user.run("add catalog local:registry.example/widget:again --overwrite")
        .ok();

    assert_eq!(
        user.read(FILE)
            .replace("widget:again", "widget:v1.0.0")
            .len(),
        before.len()
    );
    assert!(
        user.read(FILE)
            .contains("# Above\n---\n# Ours\nimage: registry.example/widget:again\n")
    );
    assert!(user.read(FILE).ends_with("\n\n# Below\n"));
}

#[test]
fn a_new_package_is_not_written_where_it_would_be_ignored() {
    let user = User::new();
    user.build_versions(&["1.0.0"]);
    user.write("catalog/.indexignore", "**/*\n!*.json\n");

    user.run(&format!("add catalog {}", local("1.0.0")))
        .fails(".indexignore");

    assert!(!user.path(FILE).exists());
}

#[test]
fn a_template_with_no_entries_is_not_built() {
    let user = User::new();
    user.write("basic.yaml", "schema: olm.template.basic\nentries: []\n");

    user.run("build basic.yaml -t registry.example/index:v1")
        .fails("is empty");
}

#[test]
fn an_edge_that_strands_a_version_changes_nothing() {
    let user = user_with_catalog();
    user.run(&format!("add catalog {}", local("1.1.0"))).ok();
    user.build_versions(&["1.2.0", "0.9.0"]);
    let before = user.read(FILE);

    user.run(&format!(
        "add catalog {} --replaces widget-operator.v1.0.0",
        local("1.2.0")
    ))
    .exits(1)
    .tells("widget-operator.v1.1.0")
    .tells("Nothing was changed");
    user.run(&format!("add catalog {}", local("0.9.0")))
        .exits(1)
        .tells("is not older");
    user.run(&format!(
        "add catalog {} --replaces widget.v1.1.0",
        local("1.2.0")
    ))
    .exits(1)
    .tells("`widget.v1.1.0` is replaced, but is not in the channel");

    assert_eq!(user.read(FILE), before);
}

#[test]
fn one_bundle_that_cannot_be_had_keeps_all_out() {
    let user = user_with_catalog();
    let before = user.read(FILE);

    user.run(&format!(
        "add catalog {} {}",
        local("1.1.0"),
        local("7.0.0")
    ))
    .fails("v7.0.0");

    assert_eq!(user.read(FILE), before);
}

#[test]
fn a_basic_template_gains_a_bare_image_and_an_edge() {
    let user = User::new();
    let registry = Registry::plain();
    let host = &registry.host;
    user.publish_versions(host, &["1.0.0", "1.1.0"]);
    user.write(
        "basic.yaml",
        "# Ours\nschema: olm.template.basic\nentries: []\n",
    );

    user.run(&format!("add basic.yaml {host}/widget:v1.0.0"))
        .ok();
    let old = user.read("basic.yaml");
    user.run(&format!("add basic.yaml {host}/widget:v1.1.0"))
        .ok();
    let new = user.read("basic.yaml");
    user.run(&format!("add basic.yaml {host}/widget:v1.1.0"))
        .ok();

    assert!(only_gains_lines(&old, &new), "{new}");
    assert!(!new.contains("properties"), "{new}");
    assert_eq!(user.read("basic.yaml"), new);
    assert_eq!(entries(&user, "basic.yaml", "stable"), two_in_a_row());
}

#[test]
fn a_semver_template_gains_the_image_in_its_tiers() {
    let user = User::new();
    user.build_versions(&["1.0.0", "1.1.0"]);
    let old =
        "Schema: olm.semver\nStable:\n  Bundles:\n  - Image: registry.example/widget:v1.0.0\n";
    user.write("semver.yaml", old);

    user.run(&format!(
        "add semver.yaml {} --channel beta",
        local("1.1.0")
    ))
    .exits(1)
    .tells("not a tier");
    user.run(&format!("add semver.yaml {}", local("1.1.0")))
        .ok();

    assert_eq!(
        user.read("semver.yaml"),
        format!("{old}  - Image: registry.example/widget:v1.1.0\n")
    );
}

#[test]
fn an_image_is_rebuilt_for_each_platform_under_a_new_name() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    let base = publish_base(&registry.host, &["opm", "grpc_health_probe"]);
    let (old, new) = (registry.image("old"), registry.image("new"));
    user.run(&format!("build catalog --base {base} -t {old} --push"))
        .ok();

    user.run(&format!("add {old} {}", local("1.1.0")))
        .fails("needs a name");
    let digest = user
        .run(&format!("add {old} {} -t {new} --push", local("1.1.0")))
        .digest();

    assert_eq!(entries(&user, &new, "stable"), two_in_a_row());
    let index = user.skopeo(&format!("inspect --raw --tls-verify=false docker://{new}"));
    assert_eq!(index.json()["manifests"].as_array().unwrap().len(), 2);

    let again = user.run(&format!("add {new} {} -t {new} --push", local("1.1.0")));
    assert_eq!(again.digest(), digest);
}

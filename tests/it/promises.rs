//! What a release has promised: names that scripts use, and the data that users have stored.
//!
//! `public_items` has the library's promises, and `src/cli` those of the flags.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::catalogs::{Releases, objects, publish};
use crate::support::operator::{Operator, image_at};
use crate::support::promise::keep;
use crate::support::registry::Registry;
use crate::support::{CRD, CSV, SERVICE, User, repository, tree};

/// The words after a command's name that give its output another shape.
const MODES: [&str; 5] = ["ls", "rm", "prune", "--verify", "--list-optional"];

#[test]
fn no_rule_goes_away() {
    let ids = olm_bundle::rules().map(|rule| rule.id().to_owned());
    keep("rules", ids);
}

#[test]
fn no_json_field_goes_away() {
    let user = User::new();
    let registry = Registry::plain();
    let host = &registry.host;

    user.copy_fixture("old");
    user.copy_fixture("flat");
    let catalog = publish(host, &objects(host));
    let Operator { bundle, proxy, .. } = Operator::publish(&user, host);
    let signed = registry.tags("")["acme/bundle:v1.2.0"].replace(':', "-");
    image_at(&format!("{host}/acme/bundle:{signed}.sig"), "signature");
    give_every_list_an_entry(&user);

    let commands = [
        "build old -t localhost/a:v1 -o json",
        "create localhost/b:v1 -d flat/manifests --output json",
        &format!("push localhost/a:v1 {host}/a:v1 -o json"),
        &format!("pull {bundle} -o json"),
        &format!("unpack {bundle} -o unpacked --output json"),
        &format!("inspect {bundle} -o json"),
        &format!("inspect {catalog} --package app -o json"),
        "validate bundle absent --deny registry/image-missing -o json",
        "validate --list-optional -o json",
        &format!("validate {catalog} --olm v1 -o json"),
        "rules -o json",
        "explain csv/name-invalid -o json",
        "diff old bundle -o json",
        "footprint bundle -o json",
        &format!(
            "mirror {bundle} {catalog} bundle absent --package app --exclude {proxy} \
             --to {host}/m --dry-run --manifests-dir out -o json"
        ),
        "mirror --verify out -o json",
        &format!("mirror {catalog} --to oci:usb -o json"),
        &format!("mirror {proxy} --to oci:usb -o json"),
        "prune oci:usb -o json",
        "pin bundle -o json",
        "store ls -o json",
        "store rm localhost/a:v1 -o json",
        "store prune -o json",
        "pull absent -o json",
        &format!("login {host} -u name -p password -o json"),
        &format!("logout {host} -o json"),
    ];

    let mut fields = BTreeSet::new();
    for command in commands {
        let output = user.run(command).json();
        collect_fields(&output, &format!("{} ", name_of(command)), &mut fields);
    }
    collect_fields(
        &read_json(&user, "out/record.json"),
        "record.json ",
        &mut fields,
    );
    collect_fields_of_refresh(&user, host, &mut fields);
    keep("fields", fields);
}

/// Only a second mirror of a catalog has paths to keep, and something to lose.
fn collect_fields_of_refresh(user: &User, host: &str, fields: &mut BTreeSet<String>) {
    let first = ["app", "db", "gone"].map(|package| Releases::chain(package, [1]));
    let second = [
        Releases::chain("app", 1..=3).with_entry(3, "skipRange", ">=2.0.0 <3.0.0"),
        Releases::chain("db", [3]),
    ];

    for packages in [&first[..], &second[..]] {
        let objects: Vec<Value> = packages.iter().flat_map(|it| it.objects(host)).collect();
        let catalog = publish(host, &objects);
        let run = user.run(&format!(
            "mirror {catalog} --heads-only --to {host}/monthly --manifests-dir monthly -o json"
        ));
        collect_fields(&run.json()["catalogs"], "mirror .catalogs", fields);
    }
}

/// An empty list shows no fields, so the bundle gets something for each command to report.
fn give_every_list_an_entry(user: &User) {
    let lookalike = "env: [{name: HELPER, value: 'registry.example/helper:v1'}, ";
    user.edit(CSV, "env: [", lookalike);
    user.edit(CRD, "teeth:", "cogs:");
    user.edit(CSV, "minKubeVersion: ", "minKubeVersion: v");
    user.edit(SERVICE, "kind: Service\n", "kind: Service\nkind: Service\n");

    let role = json!({"kind": "Role", "apiVersion": "v1", "metadata": {"name": "a"}});
    user.write("bundle/manifests/role.json", role.to_string());
    user.write("olm-bundle.toml", "[[exception]]\nrule = 'hub/*'");
}

fn name_of(command: &str) -> String {
    let mut words = command.split(' ');
    let mut name = vec![words.next().unwrap()];
    name.extend(words.filter(|word| MODES.contains(word)));
    name.join(" ")
}

/// Adds `PATH: TYPE` for each value below this one.
fn collect_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    let json_type = match value {
        Value::Array(items) => {
            for item in items {
                collect_fields(item, &format!("{path}[]"), fields);
            }
            return;
        }
        // The keys of labels are the user's, and no promise.
        Value::Object(_) if path.ends_with("labels") => "map",
        Value::Object(map) => {
            for (key, child) in map {
                collect_fields(child, &format!("{path}.{key}"), fields);
            }
            return;
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    fields.insert(format!("{path}: {json_type}"));
}

fn read_json(user: &User, path: &str) -> Value {
    serde_json::from_str(&user.read(path)).unwrap()
}

/// Each directory of `tests/released` was written by that release, and is never changed.
#[test]
fn what_each_release_stored_opens_whole() {
    let mut releases = 0;
    for entry in std::fs::read_dir(repository("tests/released")).unwrap() {
        assert_opens_whole(&entry.unwrap().path());
        releases += 1;
    }
    assert!(releases > 0);
}

/// `now` may have further fields.
#[track_caller]
fn assert_has_all_of(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => {
            for (key, value) in fields {
                assert_has_all_of(&now[key], value);
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{then}");
            for (position, item) in items.iter().enumerate() {
                assert_has_all_of(&now[position], item);
            }
        }
        _ => assert_eq!(now, then),
    }
}

fn assert_opens_whole(release: &Path) {
    let user = User::new().with("OLM_BUNDLE_STORE", "store");
    let registry = Registry::plain();
    let image = "local:registry.example/acme/widget-bundle:v1.2.0";
    for (path, bytes) in tree(release) {
        user.write(path, bytes);
    }

    // The store, and the configuration, which is found in the working directory.
    user.run("store prune").ok();
    let report = user.run(&format!("validate {image} -o json")).ok();
    assert!(report.findings().is_empty());
    assert_eq!(report.json()["unused_exceptions"], json!([]));

    // The mirror directory, and the record of its import.
    user.run("mirror --verify oci:mirror").ok();
    let record = user
        .read("record.json")
        .replace("mirror.example", &registry.host);
    user.write("record.json", record);
    let import = format!(
        "mirror oci:mirror --to {} --manifests-dir out",
        registry.host
    );
    user.run(&import).ok();
    user.run("mirror --verify record.json").ok();

    let then = read_json(&user, "record.json");
    let now = read_json(&user, "out/record.json");
    assert_has_all_of(&now, &then);

    // The directory has no note of what its catalog offers, so that is read from the image.
    let head = &now["images"][0]["channels"][0]["entries"][0];
    assert_eq!(head["name"], "widget-operator.v1.2.0");
    assert!(
        user.read("out/catalog-source.yaml")
            .contains("extractContent")
    );

    // The directory can still be added to.
    let export = format!("mirror {image} --no-related --to oci:mirror");
    user.run(&export).ok().prints("1 unchanged");

    // Both serve for a later round.
    user.run("mirror oci:mirror --to oci-archive:next.tar --since record.json")
        .ok();
    user.run("prune oci:mirror --yes")
        .ok()
        .prints("deleted  registry.example/acme/db");
    user.run(&format!(
        "mirror oci:mirror --to {} --manifests-dir next",
        registry.host
    ))
    .ok();
    user.run("prune record.json --keep next --yes")
        .ok()
        .prints("2 images deleted");
    user.run("mirror --verify next").ok();
}

//! What a release has promised: names that scripts and programs use, and the data that users have stored.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::catalogs::{objects, publish};
use crate::support::operator::{Operator, image_at};
use crate::support::promise::keep;
use crate::support::registry::Registry;
use crate::support::{CRD, CSV, SERVICE, User, repository, tree};

#[test]
fn no_rule_goes_away() {
    keep(
        "rules",
        olm_bundle::rules().map(|rule| rule.id().to_owned()),
    );
}

fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Array(items) => {
            return items
                .iter()
                .for_each(|item| fields(item, &format!("{path}[]"), found));
        }
        Value::Object(map) if !path.ends_with("labels") => {
            return map
                .iter()
                .for_each(|(key, value)| fields(value, &format!("{path}.{key}"), found));
        }
        Value::Object(_) => "map",
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path}: {kind}"));
}

#[test]
fn no_json_field_goes_away() {
    let (user, registry) = (User::new(), Registry::plain());
    let (host, catalog) = (
        &registry.host,
        publish(&registry.host, &objects(&registry.host)),
    );
    user.copy_fixture("old");
    user.copy_fixture("flat");
    let Operator { bundle, proxy, .. } = Operator::publish(&user, host);
    image_at(
        &format!(
            "{host}/acme/bundle:{}.sig",
            registry.tags("")["acme/bundle:v1.2.0"].replace(':', "-")
        ),
        "signature",
    );
    user.edit(
        CSV,
        "env: [",
        "env: [{name: HELPER, value: 'registry.example/helper:v1'}, ",
    );
    user.edit(CRD, "teeth:", "cogs:");
    user.edit(SERVICE, "kind: Service\n", "kind: Service\nkind: Service\n");
    user.write(
        "bundle/manifests/role.json",
        json!({"kind": "Role", "apiVersion": "v1", "metadata": {"name": "a"}}).to_string(),
    );
    user.write("olm-bundle.toml", "[[exception]]\nrule = 'hub/*'");
    let mut found = BTreeSet::new();
    for command in [
        "build old -t localhost/a:v1 -o json".to_owned(),
        "create localhost/b:v1 -d flat/manifests --output json".into(),
        format!("push localhost/a:v1 {host}/a:v1 -o json"),
        format!("pull {bundle} -o json"),
        format!("unpack {bundle} -o unpacked --output json"),
        format!("inspect {bundle} -o json"),
        "validate bundle absent --deny registry/image-missing -o json".into(),
        "validate --list-optional -o json".into(),
        "rules -o json".into(),
        "explain csv/name-invalid -o json".into(),
        "diff old bundle -o json".into(),
        "footprint bundle -o json".into(),
        format!(
            "mirror {bundle} {catalog} bundle absent --package app --exclude {proxy} --to {host}/m --dry-run --manifests-dir out -o json"
        ),
        "mirror --verify out -o json".into(),
        "pin bundle -o json".into(),
        "store ls -o json".into(),
        "store rm localhost/a:v1 -o json".into(),
        "store prune -o json".into(),
        "pull absent -o json".into(),
        format!("login {host} -u name -p password -o json"),
        format!("logout {host} -o json"),
    ] {
        let name =
            Vec::from_iter(command.split(' ').filter(|word| {
                ["ls", "rm", "prune", "--verify", "--list-optional"].contains(word)
            }));
        let name = [&[command.split(' ').next().unwrap()], &name[..]]
            .concat()
            .join(" ");
        fields(&user.run(&command).json(), &format!("{name} "), &mut found);
    }
    fields(
        &serde_json::from_str(&user.read("out/record.json")).unwrap(),
        "record.json ",
        &mut found,
    );
    keep("fields", found);
}

/// Each directory of `tests/released` was written by that release, and is never changed.
#[test]
fn what_each_release_stored_opens_whole() {
    let releases = Vec::from_iter(
        std::fs::read_dir(repository("tests/released"))
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    assert!(!releases.is_empty());
    for release in releases {
        let (user, registry) = (
            User::new().with("OLM_BUNDLE_STORE", "store"),
            Registry::plain(),
        );
        tree(&release)
            .iter()
            .for_each(|(path, bytes)| user.write(path, bytes));
        let image = "registry.example/acme/widget-bundle:v1.2.0";
        user.run("store prune").ok();
        // The configuration is found in the working directory.
        let report = user.run(&format!("validate local:{image} -o json")).ok();
        assert!(report.findings().is_empty() && report.json()["unused_exceptions"] == json!([]));

        user.run("mirror --verify oci:mirror").ok();
        user.write(
            "record.json",
            user.read("record.json")
                .replace("mirror.example", &registry.host),
        );
        user.run(&format!(
            "mirror oci:mirror --to {} --manifests-dir out",
            registry.host
        ))
        .ok();
        user.run("mirror --verify record.json").ok();
        let [then, now] = ["record.json", "out/record.json"]
            .map(|path| serde_json::from_str::<Value>(&user.read(path)).unwrap());
        for (position, image) in then["images"].as_array().unwrap().iter().enumerate() {
            assert!(
                image
                    .as_object()
                    .unwrap()
                    .iter()
                    .all(|(key, value)| now["images"][position][key] == *value),
                "{image}"
            );
        }
        assert!(
            user.read("out/catalog-source.yaml")
                .contains("extractContent")
        );
        user.run(
            "mirror local:registry.example/acme/widget-bundle:v1.2.0 --no-related --to oci:mirror",
        )
        .ok()
        .prints("1 unchanged");
    }
}

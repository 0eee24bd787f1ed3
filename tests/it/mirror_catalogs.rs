//! `bundle mirror` with a catalog as its source.

use serde_json::{Value, json};

use crate::support::catalogs::{as_text, objects, parse, publish};
use crate::support::operator::image_at;
use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

fn published() -> (User, Registry, Registry, String) {
    let source = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    (User::new(), source, Registry::plain(), catalog)
}

#[test]
fn each_filter_keeps_its_bundles_and_what_they_need() {
    let (user, _source, target, catalog) = published();
    let plan = |flags: &str| {
        user.run(&format!(
            "mirror {catalog} --to {} --dry-run --no-attachments -o json {flags}",
            target.host
        ))
    };
    let kept = |flags: &str| {
        let mut names = Vec::from_iter(
            plan(flags).ok().json()["catalogs"][0]["bundles"]
                .as_array()
                .unwrap()
                .iter()
                .map(Value::to_string),
        );
        names.sort();
        names.join(" ").replace('"', "")
    };
    assert_eq!(kept("--package other,certs"), "certs.v1 other.v1");
    assert_eq!(
        kept("--package app --channel stable"),
        "app.v1 app.v2 app.v3"
    );
    assert_eq!(
        kept("--package app --heads-only"),
        "app.v3 app.v4 certs.v1 db.v1"
    );
    assert_eq!(
        kept("--heads-only"),
        "app.v3 app.v4 certs.v1 db.v1 db.v2 other.v1"
    );
    assert_eq!(
        kept("--channel fast --default-channel fast --no-dependencies"),
        "app.v3 app.v4"
    );
    assert_eq!(
        kept("--package app --min-version 2 --max-version 2"),
        "app.v2"
    );
    plan("--package app --max-version 2.0.0")
        .ok()
        .tells("app.v3 is kept too")
        .tells("it is the head");
    assert_eq!(
        kept("--package db --max-version 1 --no-dependencies"),
        "db.v1"
    );
    plan("--package app")
        .ok()
        .tells("Adding db.v1 of db, since app.v4 needs the package db <2.0.0")
        .tells("db.v1 needs the API certs.example/v1");
    plan("--package app --no-dependencies")
        .ok()
        .tells("which db.v1 would meet");
    plan("--package app --min-version 4.0.0").fails("nothing of its default channel, `stable`");
    plan("--package ap").fails("did you mean `app`?");
    plan("--package app --channel fest").fails("did you mean `fast`?");
    plan("--package db --min-version 9").fails("no bundle of the package db");
    user.run("mirror bundle --package app --to oci:out --exclude registry.example")
        .fails("no SOURCE is a catalog");
}

#[test]
fn a_filtered_catalog_is_rebuilt_for_each_platform_without_its_cache() {
    let (user, source, target, catalog) = published();
    let flags = "--package app --channel fast --default-channel fast --heads-only";
    user.run(&format!(
        "mirror {catalog} {flags} --to {}/m --manifests-dir out",
        target.host
    ))
    .ok()
    .prints("7 copied");
    let copy = format!("{}/m/acme/index:v4.19", target.host);
    assert!(
        user.run(&format!("validate {copy} -o json"))
            .ok()
            .findings()
            .is_empty()
    );
    let served = parse(&user.run(&format!("render {copy}")).ok().stdout);
    assert_eq!(
        (served.len(), &served[0]["defaultChannel"]),
        (11, &json!("fast"))
    );
    assert_eq!(
        (
            &served[1]["entries"],
            served[3]["entries"].as_array().unwrap().len()
        ),
        (&json!([{"name": "app.v4", "replaces": "app.v3"}]), 1)
    );
    for architecture in ["amd64", "arm64"] {
        user.skopeo(&format!(
            "--override-arch {architecture} copy --src-tls-verify=false docker://{copy} dir:{architecture}"
        ))
        .ok();
        let read = |name: &str| {
            serde_json::from_str::<Value>(&user.read(&format!("{architecture}/{name}"))).unwrap()
        };
        let (manifest, file) = (read("manifest.json"), |part: &Value| {
            part["digest"].as_str().unwrap().replace("sha256:", "")
        });
        let config = read(&file(&manifest["config"]));
        assert_eq!(
            (&config["architecture"], &config["config"]["Cmd"]),
            (&json!(architecture), &json!(["serve", "/configs"]))
        );
        let [hiding, content] =
            [2, 3].map(|layer| format!("{architecture}/{}", file(&manifest["layers"][layer])));
        user.shell(&format!("tar tvf {hiding}"))
            .ok()
            .prints(" .wh.configs\n")
            .prints("drwxrwxrwt 0/0")
            .prints(" tmp/.wh.cache\n");
        user.shell(&format!("tar tvf {content}"))
            .ok()
            .prints("-rw-r--r-- 0/0")
            .prints("1970-01-01 00:00 configs/db/catalog.json");
        user.shell(&format!("gzip -dc {content} | sha256sum"))
            .prints(&config["rootfs"]["diff_ids"][3].as_str().unwrap()[7..]);
    }
    assert!(user.read("out/catalog-source.yaml").ends_with(&format!("name: index-v4-19\n  namespace: openshift-marketplace\nspec:\n  sourceType: grpc\n  image: {copy}\n")));
    assert!(
        user.read("out/cluster-catalog.yaml").contains(&copy)
            && !user.read("out/mapping.txt").contains("index")
    );

    // Through disk and in shards, the bytes are the same.
    user.run(&format!("mirror {catalog} {flags} --to oci:usb"))
        .ok();
    for index in 0..3 {
        user.run(&format!(
            "mirror {catalog} {flags} --to {}/shards --shard {index}/3",
            target.host
        ))
        .ok();
        let there = target.tags("shards");
        assert_eq!(
            there.contains_key("acme/index:v4.19"),
            there == target.tags("m")
        );
    }
    assert_eq!(target.tags("shards"), target.tags("m"));
    drop(source);
    let direct = tree(&user.path("out"));
    user.run(&format!(
        "mirror oci:usb --to {}/m --manifests-dir out",
        target.host
    ))
    .ok()
    .prints("7 unchanged");
    assert_eq!(tree(&user.path("out")), direct);
}

#[test]
fn a_whole_catalog_keeps_its_digest_and_signature_and_a_broken_one_stops_the_run() {
    let (user, source, target, catalog) = published();
    let signature = format!(
        "acme/index:{}.sig",
        source.tags("")["acme/index:v4.19"].replace(':', "-")
    );
    image_at(&format!("{}/{signature}", source.host), "signature");
    user.run(&format!("mirror {catalog} --to {}/whole", target.host))
        .ok()
        .tells("keeps its digest");
    assert_eq!(target.tags("whole"), source.tags(""));

    let mut broken = objects(&source.host);
    broken.retain(|object| object["name"] != "db.v2");
    user.write("our-catalog/all.json", as_text(&broken));
    let command = format!(
        "mirror our-catalog {}/db/operator:v2 --to {}/part --manifests-dir out",
        source.host, target.host
    );
    user.run(&command).fails("catalog/entry-without-bundle");
    assert!(target.tags("part").is_empty());
    user.run(&format!("{command} --package other")).ok();
    user.run(&format!("validate {}/part/our-catalog:latest", target.host))
        .ok();
    assert!(
        user.read("out/catalog-source.yaml")
            .ends_with("extractContent:\n      catalogDir: /configs\n")
    );
}

#[test]
fn a_fault_in_a_description_stops_only_the_filters_that_keep_it() {
    let user = User::new();
    let mut all = objects("registry.example");
    let metadata =
        json!({"type": "olm.csv.metadata", "value": {"displayName": "Other", "keywords": ["a"]}});
    all.last_mut().unwrap()["properties"]
        .as_array_mut()
        .unwrap()
        .push(metadata);
    user.write("json/all", as_text(&all));
    user.write("yaml/all", user.run("render json -o yaml").ok().stdout);
    let mirror = |package| {
        user.run(&format!(
            "mirror yaml --package {package} --exclude registry.example --to oci:out"
        ))
    };
    mirror("other").ok();
    user.run("render oci:out")
        .ok()
        .prints("\"displayName\": \"Other\"");
    user.edit("yaml/all", "displayName: Other", "displayName: Ot: her");
    mirror("certs").ok();
    mirror("other").fails("mend the catalog");
}

#[test]
fn an_image_set_configuration_is_read_or_refused_by_name() {
    let (user, source, target, catalog) = published();
    let config = |operators: &str, rest: &str| {
        let images = format!(
            "  additionalImages: [{{name: '{}/db/operator:v2'}}]",
            source.host
        );
        let head = "# For the lab\n---\nkind: ImageSetConfiguration\napiVersion: mirror.openshift.io/v2alpha1\nmirror:";
        user.write(
            "set.yaml",
            format!(
                "{head}\n  operators:\n{}\n{images}\n{rest}",
                operators.replace("CATALOG", &format!("  - catalog: {catalog}\n   "))
            ),
        );
        user.run(&format!(
            "mirror -c set.yaml --to {} --no-attachments",
            target.host
        ))
    };
    let (heads, range) = (
        "CATALOG packages: [{name: app, channels: [{name: stable}]}]",
        "CATALOG packages: [{name: db, minVersion: 2.0.0}]",
    );
    config(heads, "  platform: {channels: [{name: stable-4.19}]}")
        .fails("set.yaml:10:3: `mirror.platform` is not supported");
    config(heads, "archiveSize: 4").fails("`archiveSize` is not supported");
    config(&heads.replace("channels", "channel"), "").fails("did you mean `channels`?");
    config(&format!("{range}\n    full: true"), "").fails("but `full` is set");
    config(&format!("{heads}\n{range}"), "").fails("give one a `targetCatalog`");
    assert!(target.tags("").is_empty());
    config(
        &format!("{heads}\n{range}\n    targetCatalog: lab/db\n    targetTag: v2"),
        "  helm: {}",
    )
    .ok();
    let expected =
        "acme/index:v4.19 app/bundle:v3 app/operator:v3 db/bundle:v2 db/operator:v2 lab/db:v2";
    assert_eq!(
        Vec::from_iter(target.tags("").into_keys()).join(" "),
        expected
    );
    user.run("mirror set.yaml --to oci:out")
        .fails("with `--config`");
}

#[test]
fn a_constraint_does_not_bring_what_it_rules_out() {
    let (user, registry) = (User::new(), Registry::plain());
    let mut all = objects(&registry.host);
    let db = |range| json!({"package": {"packageName": "db", "versionRange": range}});
    let constraint =
        json!({"all": {"constraints": [db(">=1.0.0"), {"not": {"constraints": [db(">=2.0.0")]}}]}});
    let other = all
        .iter_mut()
        .find(|object| object["name"] == "other.v1")
        .unwrap();
    other["properties"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "olm.constraint", "value": constraint}));
    let catalog = publish(&registry.host, &all);
    user.run(&format!(
        "mirror {catalog} --package other --to oci:out --dry-run"
    ))
    .ok()
    .tells("Adding db.v1")
    .never_shows("db.v2");
}

#[test]
fn an_image_that_a_bundle_runs_and_its_entry_lacks_is_named() {
    let (user, source, target, catalog) = published();
    let (bundle, listed) = (
        format!("{}/other/bundle:v1", source.host),
        format!("{}/other/operator:v1", source.host),
    );
    user.write(
        CSV,
        user.read(CSV)
            .replace("registry.example/acme/widget-operator:v1.2.0", &listed),
    );
    user.edit(CSV, "- name: manager\n                    image:", "- name: manager\n                    env: [{name: RELATED_IMAGE_DB, value: 'registry.example/db:v1'}]\n                    image:");
    user.publish(&bundle);
    let command = format!("mirror {catalog} --package other --to {}", target.host);
    user.run(&format!("{command}/a"))
        .ok()
        .tells(&format!("{bundle} runs registry.example/db:v1, which"));
    user.run(&format!("{command}/b --exclude registry.example"))
        .ok()
        .never_shows(" runs ");
}

#[test]
fn a_second_selection_in_a_directory_says_that_it_replaces_the_first() {
    let (user, _source, _target, catalog) = published();
    user.run(&format!("mirror {catalog} --package other --to oci:usb"))
        .ok();
    user.run(&format!("mirror {catalog} --package certs --to oci:usb"))
        .ok()
        .tells("only this selection will be offered");
}

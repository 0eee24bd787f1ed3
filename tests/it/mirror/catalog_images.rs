//! The catalog image that a mirror writes: rebuilt when it is filtered, and untouched when whole.

use serde_json::{Value, json};

use super::read_json;
use crate::support::catalogs::{as_text, objects, parse, publish, publish_without_cache};
use crate::support::operator::{digest_of, image_at};
use crate::support::registry::Registry;
use crate::support::{User, tree};

/// Keeps `app.v4` and the two bundles that it needs.
const FILTER: &str = "--package app --channel fast --default-channel fast --heads-only";

const SERVED_SOURCE_END: &str = r"name: index-v4-19
  namespace: openshift-marketplace
spec:
  sourceType: grpc
  image: $IMAGE
  updateStrategy:
    registryPoll:
      interval: 10m
";

const EXTRACTED_SOURCE_END: &str = r"extractContent:
      catalogDir: /configs
";

/// Mirrors below `m/`, with the cluster's files in `out/`. Gives the new catalog's reference.
#[track_caller]
fn mirror_filtered(user: &User, catalog: &str, target: &Registry) -> String {
    let to = format!("{}/m", target.host);
    user.run(&format!(
        "mirror {catalog} {FILTER} --to {to} --manifests-dir out"
    ))
    .ok()
    .prints("7 copied");
    format!("{to}/acme/index:v4.19")
}

#[test]
fn a_filtered_catalog_is_valid_and_serves_only_the_selection() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));

    let copy = mirror_filtered(&user, &catalog, &target);

    let report = user.run(&format!("validate {copy} -o json")).ok();
    assert!(report.findings().is_empty(), "{report:?}");

    let served = parse(&user.run(&format!("render {copy}")).ok().stdout);
    assert_eq!(served.len(), 11);

    let package = &served[0];
    let channel = &served[1];
    let deprecations = &served[3];
    assert_eq!(package["defaultChannel"], "fast");
    assert_eq!(
        channel["entries"],
        json!([{"name": "app.v4", "replaces": "app.v3"}])
    );
    assert_eq!(deprecations["entries"].as_array().unwrap().len(), 1);
}

/// Where skopeo's `dir:` keeps a blob.
fn blob_path(directory: &str, descriptor: &Value) -> String {
    let hex = digest_of(descriptor).replace("sha256:", "");
    format!("{directory}/{hex}")
}

#[test]
fn a_filtered_catalog_is_rebuilt_for_each_platform_without_its_cache() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));

    let copy = mirror_filtered(&user, &catalog, &target);

    for architecture in ["amd64", "arm64"] {
        user.skopeo(&format!(
            "--override-arch {architecture} copy --src-tls-verify=false \
             docker://{copy} dir:{architecture}"
        ))
        .ok();
        let manifest = read_json(&user, &format!("{architecture}/manifest.json"));

        let config = read_json(&user, &blob_path(architecture, &manifest["config"]));
        assert_eq!(config["architecture"], architecture);
        assert_eq!(config["config"]["Cmd"], json!(["serve", "/configs"]));

        // Above the original's two layers, one hides its catalog and cache.
        let hiding = blob_path(architecture, &manifest["layers"][2]);
        user.shell(&format!("tar tvf {hiding}"))
            .ok()
            .prints(" .wh.configs\n")
            .prints("drwxrwxrwt 0/0")
            .prints(" tmp/.wh.cache\n");

        let content = blob_path(architecture, &manifest["layers"][3]);
        user.shell(&format!("tar tvf {content}"))
            .ok()
            .prints("-rw-r--r-- 0/0")
            .prints("1970-01-01 00:00 configs/db/catalog.json");

        let diff_id = config["rootfs"]["diff_ids"][3].as_str().unwrap();
        user.shell(&format!("gzip -dc {content} | sha256sum"))
            .prints(diff_id.strip_prefix("sha256:").unwrap());
    }
}

#[test]
fn the_cluster_is_pointed_at_a_filtered_catalog_and_the_mapping_leaves_it_out() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));

    let copy = mirror_filtered(&user, &catalog, &target);

    let catalog_source = user.read("out/catalog-source.yaml");
    let end = SERVED_SOURCE_END.replace("$IMAGE", &copy);
    assert!(catalog_source.ends_with(&end), "{catalog_source}");
    assert!(user.read("out/cluster-catalog.yaml").contains(&copy));
    assert!(!user.read("out/mapping.txt").contains("index"));
}

#[test]
fn shards_build_the_same_catalog_and_the_last_writes_it() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    mirror_filtered(&user, &catalog, &target);
    let whole = target.tags("m");
    let command = format!("mirror {catalog} {FILTER} --to {}/shards", target.host);

    for index in 0..3 {
        user.run(&format!("{command} --shard {index}/3")).ok();

        let there = target.tags("shards");
        let has_catalog = there.contains_key("acme/index:v4.19");
        let is_complete = there == whole;
        assert_eq!(has_catalog, is_complete, "after shard {index}");
    }

    assert_eq!(target.tags("shards"), whole);
}

#[test]
fn a_filtered_catalog_is_the_same_through_a_directory() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    mirror_filtered(&user, &catalog, &target);
    let direct = tree(&user.path("out"));

    user.run(&format!("mirror {catalog} {FILTER} --to oci:usb"))
        .ok();
    drop(source);
    let import = format!("mirror oci:usb --to {}/m --manifests-dir out", target.host);
    user.run(&import).ok().prints("7 unchanged");

    assert_eq!(tree(&user.path("out")), direct);
}

#[test]
fn a_whole_catalog_keeps_its_digest_and_signature() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = publish(&source.host, &objects(&source.host));
    let signed = source.tags("")["acme/index:v4.19"].replace(':', "-");
    image_at(
        &format!("{}/acme/index:{signed}.sig", source.host),
        "signature",
    );

    user.run(&format!("mirror {catalog} --to {}/whole", target.host))
        .ok()
        .tells("keeps its digest");

    assert_eq!(target.tags("whole"), source.tags(""));
}

#[test]
fn a_broken_catalog_stops_the_run_until_a_filter_leaves_out_the_fault() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let mut all = objects(&source.host);
    publish(&source.host, &all);
    all.retain(|object| object["name"] != "db.v2");
    user.write("our-catalog/all.json", as_text(&all));
    let image = format!("{}/db/operator:v2", source.host);
    let to = format!("{}/part", target.host);
    let command = format!("mirror our-catalog {image} --to {to} --manifests-dir out");

    user.run(&command).fails("catalog/entry-without-bundle");
    assert!(target.tags("part").is_empty());

    user.run(&format!("{command} --package other")).ok();
    user.run(&format!("validate {to}/our-catalog:latest")).ok();

    // An image that is built from a directory has no server, so the cluster must extract it.
    let catalog_source = user.read("out/catalog-source.yaml");
    assert!(
        catalog_source.ends_with(EXTRACTED_SOURCE_END),
        "{catalog_source}"
    );
}

#[test]
fn a_catalog_that_only_some_clusters_refuse_is_invalid_but_is_mirrored() {
    let user = User::new();
    let registry = Registry::plain();
    let host = &registry.host;

    let mut objects = objects(host);
    let stable = objects.iter_mut().find(|object| object["name"] == "stable");
    stable.unwrap()["entries"] = json!([
        {"name": "app.v1"},
        {"name": "app.v2", "replaces": "app.v1"},
        {"name": "app.v3", "replaces": "app.v2", "skips": ["app.v2"]},
    ]);
    publish(host, &objects);
    let catalog = publish_without_cache(host, &objects);

    user.run(&format!("validate {catalog}"))
        .exits(1)
        .prints("catalog/cache-missing")
        .prints("app.v2 is skipped, so no upgrade leads from app.v1 to app.v3");
    user.run(&format!(
        "mirror {catalog} --to {host}/m --manifests-dir out"
    ))
    .ok()
    .tells("catalog/cache-missing")
    .tells("catalog/entry-behind-skipped");
}

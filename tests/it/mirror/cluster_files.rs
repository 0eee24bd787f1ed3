//! The files in `--manifests-dir`, which lead a cluster to the mirror.

use serde_json::json;

use super::{published, read_json};
use crate::support::images::sha256;
use crate::support::operator::{Operator, keeper};
use crate::support::registry::Registry;
use crate::support::{Run, User, tree};

const DIGEST_SET_HEAD: &str = r"apiVersion: config.openshift.io/v1
kind: ImageDigestMirrorSet
metadata:
  name: acme-0
spec:
  imageDigestMirrors:
";

const SET_ENTRY: &str = r"  - source: $SOURCE
    mirrors:
    - $MIRROR
    mirrorSourcePolicy: NeverContactSource
";

#[test]
fn skopeo_pulls_every_image_by_its_original_name_with_the_source_stopped() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let bundle = &operator.bundle;
    let to = &target.host;

    user.run(&format!("mirror {bundle} --to {to}/m --manifests-dir out"))
        .ok()
        .prints("5 copied");

    // The bundle names `db` by digest alone, and `setup` by tag and digest.
    let mut expected = source.tags("");
    let database = expected.remove("acme/db:v1").unwrap();
    expected.insert(format!("acme/db:{}", keeper(&database)), database);
    let setup = expected["acme/setup:v1"].clone();
    expected.insert(format!("acme/setup:{}", keeper(&setup)), setup);
    assert_eq!(target.tags("m"), expected);

    let setup_by_digest = operator.setup.replace(":v1@", "@");
    let setup_by_tag = format!("{}/acme/setup:v1", source.host);
    drop(source);
    let conf = user.read("out/registries.conf");
    user.write(".config/containers/registries.conf", conf);

    let images = [
        &operator.bundle,
        &operator.manager,
        &setup_by_digest,
        &setup_by_tag,
        &operator.database,
        &operator.proxy,
    ];
    for (number, image) in images.into_iter().enumerate() {
        let copy = format!("copy --all --preserve-digests docker://{image} dir:pulled{number}");
        user.skopeo(&copy).ok();

        let manifest = user.read(&format!("pulled{number}/manifest.json"));
        let pulled = sha256(manifest.as_bytes());
        assert!(expected.values().any(|digest| *digest == pulled), "{image}");
    }

    user.run("mirror --verify out")
        .ok()
        .prints("5 images verified");
}

/// Mirrors the operator with each flag that shapes the files, and writes them to `directory`.
#[track_caller]
fn write_files(
    user: &User,
    operator: &Operator,
    target: &Registry,
    directory: &str,
    flags: &str,
) -> Run {
    user.run(&format!(
        "mirror {} --to {} --name acme --never-contact-source \
         --manifests-dir {directory} {flags}",
        operator.bundle, target.host
    ))
    .ok()
}

fn set_entry(source: &Registry, target: &Registry, name: &str) -> String {
    SET_ENTRY
        .replace("$SOURCE", &format!("{}/acme/{name}", source.host))
        .replace("$MIRROR", &format!("{}/acme/{name}", target.host))
}

#[test]
fn a_dry_run_a_run_a_repeat_and_a_shard_write_the_same_files() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    write_files(&user, &operator, &target, "planned", "--dry-run");
    let planned = tree(&user.path("planned"));

    for (directory, flags) in [("first", ""), ("again", ""), ("shard", "--shard 1/3")] {
        write_files(&user, &operator, &target, directory, flags);

        assert_eq!(tree(&user.path(directory)), planned, "{directory}");
    }
}

#[test]
fn each_image_is_in_the_mirror_set_for_the_way_it_is_named() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);

    write_files(&user, &operator, &target, "out", "");

    let database = set_entry(&source, &target, "db");
    let setup = set_entry(&source, &target, "setup");
    let by_digest = user.read("out/idms.yaml");
    assert_eq!(by_digest, format!("{DIGEST_SET_HEAD}{database}{setup}"));

    let by_tag = user.read("out/itms.yaml");
    for name in ["bundle", "manager", "setup"] {
        let entry = set_entry(&source, &target, name);
        assert!(by_tag.contains(&entry), "{name}:\n{by_tag}");
    }
    assert!(!by_tag.contains("/db"), "{by_tag}");
}

#[test]
fn beside_the_older_policy_no_set_forbids_the_source() {
    let site = published();

    write_files(&site.user, &site.operator, &site.target, "out", "--icsp")
        .tells("fall back to the source");

    for file in ["out/icsp.yaml", "out/idms.yaml", "out/itms.yaml"] {
        let text = site.user.read(file);
        assert!(text.contains("/acme/setup"), "{text}");
        assert!(!text.contains("Never"), "{text}");
    }
}

#[test]
fn forbidding_the_source_empties_the_older_policy_of_an_earlier_run() {
    let site = published();
    write_files(&site.user, &site.operator, &site.target, "out", "--icsp");

    write_files(&site.user, &site.operator, &site.target, "out", "").never_shows("another policy");

    assert!(
        site.user
            .read("out/idms.yaml")
            .contains("NeverContactSource")
    );
    let policy = site.user.read("out/icsp.yaml");
    assert!(policy.contains("name: acme-0"), "{policy}");
    assert!(!policy.contains("source:"), "{policy}");
}

#[test]
fn an_earlier_set_that_would_stay_with_another_policy_is_named() {
    let site = published();
    let command = format!(
        "mirror --dry-run --to {} --manifests-dir out",
        site.target.host
    );
    let Operator {
        bundle,
        database,
        setup,
        ..
    } = &site.operator;
    site.user.run(&format!("{command} {database}")).ok();
    site.user
        .run(&format!("{command} {database} {setup}"))
        .ok()
        .never_shows("another policy");
    let earlier = site.user.read("out/idms.yaml");
    let name = earlier
        .lines()
        .find_map(|line| line.strip_prefix("  name: "))
        .unwrap();

    site.user
        .run(&format!("{command} {bundle} --never-contact-source"))
        .ok()
        .tells(&format!("had the ImageDigestMirrorSet {name}, which gives"))
        .tells(&format!("had the ImageTagMirrorSet {name}, which gives"));
}

#[test]
fn the_record_says_where_an_image_was_found() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);

    write_files(&user, &operator, &target, "out", "");

    let record = read_json(&user, "out/record.json");
    assert_eq!(
        record["images"][1]["found_in"],
        json!([{"bundle": operator.bundle, "place": "variable RELATED_IMAGE_DB"}])
    );
}

#[test]
fn the_mapping_repeats_the_run_from_stdin_or_from_a_file() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    write_files(&user, &operator, &target, "out", "");
    let to = &target.host;
    let mapping = user
        .read("out/mapping.txt")
        .replace(&format!("={to}"), &format!("={to}/second"));
    user.write("mapping.txt", &mapping);

    user.run_with_input("mirror -", &mapping).ok();
    user.run("mirror mapping.txt").ok().prints("5 unchanged");

    assert_eq!(target.tags("second/acme"), target.tags("acme"));
}

#[test]
fn a_later_run_leaves_no_stale_file() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let command = format!("mirror {} --dry-run --manifests-dir out", operator.bundle);
    let to = &target.host;
    user.run(&format!("{command} --to {to}/earlier --icsp"))
        .ok();
    user.write("out/catalog-source.yaml", "kind: CatalogSource\n");

    user.run(&format!("{command} --to {to}/later"))
        .ok()
        .tells("catalog-source.yaml is emptied");

    let policy = user.read("out/icsp.yaml");
    assert!(policy.contains("/later/"), "{policy}");
    assert!(!policy.contains("/earlier/"), "{policy}");
}

#[test]
fn a_run_that_excludes_every_image_leaves_the_files_as_they_were() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let command = format!("mirror {} --dry-run --manifests-dir out", operator.bundle);
    let to = &target.host;
    user.run(&format!("{command} --to {to}/earlier --icsp"))
        .ok();
    let before = tree(&user.path("out"));

    user.run(&format!("{command} --to {to} --exclude {}", source.host))
        .fails("every image is excluded");

    assert_eq!(tree(&user.path("out")), before);
}

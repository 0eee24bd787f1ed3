//! What a built image holds, and what its digest depends on.

use std::fs::{self, File};

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::{GOLDEN_DOCKER, GOLDEN_OCI, config_of};
use crate::support::images::fixture_labels;
use crate::support::{ANNOTATIONS, User, tree};

const BUILD_FROM_AN_ODD_COPY: &str = r"
umask 077
cp -r bundle 'other é'
chmod -R go-rwx,u+x 'other é'
find 'other é' -exec touch -t 200102030405 {} +
echo notes > 'other é/README.md'
$BUNDLE build 'other é' -t c.example/d:v2
";

/// Values that a YAML reader would take for a number, a boolean, a string and a null.
const MORE_ANNOTATIONS: &str = r"
  a: 4.10
  b: yes
  c: two words
  d:
";

fn manifest_of(user: &User, image: &str) -> Value {
    user.skopeo(&format!("inspect --raw {image}")).json()
}

fn layer_headers(user: &User, layout: &str) -> Vec<tar::Header> {
    let manifest = manifest_of(user, &format!("oci:{layout}"));
    let digest = manifest["layers"][0]["digest"].as_str().unwrap();
    let blob = user
        .path(layout)
        .join("blobs")
        .join(digest.replace(':', "/"));
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(blob).unwrap()));

    let entries = archive.entries().unwrap();
    entries
        .map(|entry| entry.unwrap().header().clone())
        .collect()
}

#[test]
fn the_digest_is_pinned() {
    let user = User::new();

    let oci = user.run("build -t a.example/b:v1").digest();
    let docker = user.run("build -t a.example/b:v1 --format docker").digest();

    assert_eq!(oci, GOLDEN_OCI);
    assert_eq!(docker, GOLDEN_DOCKER);
}

#[test]
fn path_umask_file_times_and_time_zone_leave_the_digest_alone() {
    let user = User::new().with("TZ", "Pacific/Auckland");

    assert_eq!(user.shell(BUILD_FROM_AN_ODD_COPY).digest(), GOLDEN_OCI);
}

#[test]
fn source_date_epoch_dates_the_config_and_the_files() {
    let user = User::new().with("SOURCE_DATE_EPOCH", "1700000000");

    user.run("build --to oci:out").ok();

    let config = config_of(&user, "oci:out");
    assert_eq!(config["created"], "2023-11-14T22:13:20Z");
    assert_eq!(config["history"][0]["created"], config["created"]);

    for header in layer_headers(&user, "out") {
        let is_directory = header.entry_type().is_dir();
        let mode = if is_directory { 0o755 } else { 0o644 };

        assert_eq!(header.mtime().unwrap(), 1_700_000_000);
        assert_eq!(header.uid().unwrap(), 0);
        assert_eq!(header.mode().unwrap(), mode);
    }
}

#[test]
fn source_date_epoch_must_be_a_number() {
    let user = User::new().with("SOURCE_DATE_EPOCH", "yesterday");

    user.run("build --to oci:out")
        .fails("SOURCE_DATE_EPOCH is `yesterday`");
}

#[test]
fn every_annotation_becomes_a_label_as_typed() {
    let user = User::new();
    user.write(ANNOTATIONS, user.read(ANNOTATIONS) + MORE_ANNOTATIONS);

    user.run("build --to oci:out --label e=f=g --annotation h=i")
        .ok();

    let mut labels = fixture_labels();
    labels["a"] = json!("4.10");
    labels["b"] = json!("yes");
    labels["c"] = json!("two words");
    labels["d"] = json!("");
    labels["e"] = json!("f=g");
    assert_eq!(config_of(&user, "oci:out")["config"]["Labels"], labels);
    assert_eq!(
        manifest_of(&user, "oci:out")["annotations"],
        json!({"h": "i"})
    );
    user.run("validate oci:out").ok();
}

#[test]
fn an_image_is_for_linux_on_amd64_and_has_one_step_of_history() {
    let user = User::new();

    user.run("build --to oci:out --label e=f=g --annotation h=i")
        .ok();

    let config = config_of(&user, "oci:out");
    assert_eq!(config["os"], "linux");
    assert_eq!(config["architecture"], "amd64");
    assert_eq!(config["history"].as_array().unwrap().len(), 1);
}

#[test]
fn flags_change_the_annotations_in_the_image_and_never_in_the_directory() {
    let user = User::new();
    let before = tree(&user.path("bundle"));

    user.run("build --to oci:out --channels fast,stable --default-channel fast")
        .ok();

    assert_eq!(tree(&user.path("bundle")), before);
    let findings = user.run("validate oci:out -o json").ok().findings();
    assert!(findings.is_empty(), "{findings:?}");

    user.run("unpack oci:out -o unpacked").ok();
    let unpacked = user.read("unpacked/metadata/annotations.yaml");
    let expected = user
        .read(ANNOTATIONS)
        .replace("channels.v1: stable", "channels.v1: fast,stable")
        .replace("default.v1: stable", "default.v1: fast");
    assert_eq!(unpacked.replace('"', ""), expected);
}

#[test]
fn flags_can_stand_in_for_missing_annotations() {
    let user = User::new();
    fs::remove_dir_all(user.path("bundle/metadata")).unwrap();

    user.run("build --to oci:out")
        .exits(1)
        .tells("load/annotations-not-found");
    user.run("build --to oci:out --package widget-operator --channels stable")
        .ok();
}

#[test]
fn a_layout_or_archive_gets_every_name() {
    let user = User::new();
    let names = "-t a.example/b:v1 -t a.example/b:stable";
    let places = "--to oci:out --to oci-archive:o.tar --to docker-archive:d.tar";

    user.run(&format!("build {names} {places}")).ok();

    for image in [
        "oci:out:v1",
        "oci:out:stable",
        "oci-archive:o.tar:v1",
        "oci-archive:o.tar:stable",
        "docker-archive:d.tar:a.example/b:v1",
        "docker-archive:d.tar:a.example/b:stable",
    ] {
        user.skopeo(&format!("copy {image} dir:copy")).ok();
        let digest = user.run(&format!("pull {image} oci:other")).digest();
        assert_eq!(digest, GOLDEN_OCI, "{image}");
    }
}

//! Mirroring to a directory, and from it to a registry that the source cannot reach.

use serde_json::json;

use super::Broken;
use crate::support::images::{Shelf, sha256};
use crate::support::operator::{Operator, base_layer, image_at};
use crate::support::registry::Registry;
use crate::support::{User, tree};

/// Mirrors an operator to `oci:usb`. Its registry is stopped afterwards.
fn export_operator(user: &User) -> Operator {
    let source = Registry::plain();
    let operator = Operator::publish(user, &source.host);

    user.run(&format!("mirror {} --to oci:usb", operator.bundle))
        .ok();
    operator
}

#[test]
fn a_directory_is_written_by_neither_a_dry_run_nor_a_repeat() {
    let user = User::new();
    let source = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let export = format!("mirror {} --to oci:usb", operator.bundle);

    user.run(&format!("{export} --dry-run"))
        .ok()
        .prints("5 planned");
    assert!(!user.path("usb").exists());

    user.run(&export).ok().prints("5 copied");
    let written = tree(&user.path("usb"));

    user.run(&export).ok().prints("5 unchanged; 0 B");
    assert_eq!(tree(&user.path("usb")), written);
}

#[test]
fn a_directory_verifies_and_skopeo_reads_it() {
    let user = User::new();
    let operator = export_operator(&user);

    user.run("mirror --verify oci:usb").ok();
    user.skopeo(&format!("inspect --raw oci:usb:{}", operator.manager))
        .ok()
        .prints("arm64");
}

#[test]
fn a_run_through_a_directory_equals_the_direct_one() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let far = Registry::plain();
    let bundle = &operator.bundle;
    let direct = format!("--to {}/m --manifests-dir direct", target.host);
    user.run(&format!("mirror {bundle} {direct}")).ok();

    user.run(&format!("mirror {bundle} --to oci:usb")).ok();
    drop(source);
    let imported = format!("--to {}/m --manifests-dir imported", far.host);
    user.run(&format!("mirror oci:usb {imported}")).ok();

    assert_eq!(far.tags(""), target.tags(""));
    for file in ["record.json", "mapping.txt", "registries.conf"] {
        let text = user.read(&format!("imported/{file}"));
        assert_eq!(
            text.replace(&far.host, &target.host),
            user.read(&format!("direct/{file}"))
        );
    }
}

#[test]
fn one_image_of_a_directory_is_a_source() {
    let user = User::new();
    let target = Registry::plain();
    let operator = export_operator(&user);

    let image = format!("oci:usb:{}", operator.proxy);
    user.run(&format!("mirror {image} --to {}/one", target.host))
        .ok()
        .prints("1 copied");
}

#[test]
fn a_bundle_in_a_directory_brings_its_images_from_there() {
    let user = User::new();
    let operator = export_operator(&user);
    let written = tree(&user.path("usb"));

    user.run(&format!("mirror oci:usb:{} --to oci:copy", operator.bundle))
        .ok();

    assert_eq!(tree(&user.path("copy")), written);
}

#[test]
fn a_damaged_blob_fails_each_image_that_has_it() {
    let user = User::new();
    export_operator(&user);
    let base = format!("usb/blobs/{}", sha256(&base_layer()).replace(':', "/"));
    user.edit(&base, "shared", "shaved");

    user.run("mirror --verify oci:usb")
        .fails("does not match its digest")
        .prints("1 image verified, 4 failed");
}

#[test]
fn a_directory_of_a_newer_format_is_refused() {
    let user = User::new();
    let target = Registry::plain();
    export_operator(&user);
    user.write("usb/olm-bundle-mirror.json", r#"{"version": 2}"#);

    user.run(&format!("mirror oci:usb --to {}", target.host))
        .fails("format version 2");
}

#[test]
fn a_directory_to_verify_is_named_as_a_layout() {
    let user = User::new();
    export_operator(&user);

    user.run("mirror --verify usb").fails("write oci:DIR");
}

#[test]
fn a_bundle_directory_is_no_destination() {
    let user = User::new();
    let source = Registry::plain();
    Operator::publish(&user, &source.host);

    user.run("mirror bundle --to oci:bundle")
        .fails("it is a bundle directory");
}

#[test]
fn a_directory_that_lacks_a_selected_image_neither_verifies_nor_imports_as_whole() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let Broken { bundle, missing } = Broken::publish(&user, &source.host, &operator);
    let export = format!("mirror {bundle} --to oci:usb");
    let import = format!("mirror oci:usb --to {}", target.host);

    user.run(&export).exits(2);
    user.run("mirror --verify oci:usb")
        .fails(&format!("{bundle}: it was selected"))
        .prints("3 images verified, 2 failed");
    user.run(&import)
        .fails(&format!("{missing}: it was selected"))
        .prints("3 copied, 2 failed");

    user.run(&format!("{export} --exclude {missing}")).ok();
    user.run("mirror --verify oci:usb").ok();
    user.run(&import).ok();
}

#[test]
fn a_tag_that_the_last_export_failed_to_move_neither_verifies_nor_imports() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = source.image("v1");
    let export = format!("mirror {image} --to oci:usb");
    image_at(&image, "first");
    user.run(&export).ok();

    let layer = b"second".to_vec();
    let layer_file = source.blob_file(&sha256(&layer));
    Shelf::At(&image).image(&json!({}), std::slice::from_ref(&layer));
    std::fs::write(&layer_file, "broken").unwrap();
    user.run(&export).exits(2);

    user.run("mirror --verify oci:usb")
        .fails("the last export did not finish it");
    user.run(&format!("mirror oci:usb --to {}", target.host))
        .fails("the last export did not finish it");
    assert!(target.tags("").is_empty());

    std::fs::write(layer_file, layer).unwrap();
    user.run(&export).ok();
    user.run("mirror --verify oci:usb").ok();
}

#[test]
fn a_source_that_the_last_export_could_not_read_is_not_forgotten() {
    let user = User::new();
    let source = Registry::plain();
    let image = source.image("v1");
    image_at(&image, "first");

    user.run(&format!("mirror {image} no-such-path --to oci:usb"))
        .exits(2);
    user.run("mirror --verify oci:usb").fails("no-such-path");

    user.run(&format!("mirror {image} --to oci:usb")).ok();
    user.run("mirror --verify oci:usb").ok();
}

#[test]
fn media_with_no_index_or_no_image_do_not_verify() {
    let user = User::new();
    export_operator(&user);
    user.write("record.json", r#"{"version": 1, "images": []}"#);
    user.write("empty.tar", "");

    user.write("usb/index.json", r#"{"schemaVersion": 2, "manifests": []}"#);
    user.run("mirror --verify oci:usb")
        .fails("it holds no image");
    std::fs::remove_file(user.path("usb/index.json")).unwrap();
    user.run("mirror --verify oci:usb")
        .fails("it has no index.json");

    user.run("mirror --verify oci:absent")
        .fails("does not exist");
    user.run("mirror --verify oci-archive:empty.tar")
        .fails("not the archive of a mirror");
    user.run("mirror --verify record.json")
        .fails("lists no image");
}

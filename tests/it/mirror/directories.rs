//! Mirroring to a directory, and from it to a registry that the source cannot reach.

use super::Broken;
use crate::support::images::sha256;
use crate::support::operator::{Operator, base_layer};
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

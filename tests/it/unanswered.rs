//! A path that the system cannot look at is never taken for one where nothing is.
//!
//! A link to itself stands for them all, since root may enter every directory.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::User;

fn user_with_loop_at(path: &str) -> User {
    let user = User::new();
    let link = user.path(path);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(link.file_name().unwrap(), &link).unwrap();
    user
}

#[test]
fn a_store_that_cannot_be_looked_at_is_not_empty() {
    let user = user_with_loop_at("store").with("OLM_BUNDLE_STORE", "store");

    for command in [
        "store ls",
        "store prune",
        "inspect local:localhost/widget:v1",
    ] {
        user.run(command).fails("cannot look at store/");
    }
}

#[test]
fn a_format_file_that_cannot_be_looked_at_does_not_pass_for_another_tools_layout() {
    let user = user_with_loop_at("usb/olm-bundle-mirror.json");
    user.run("build --to oci:usb:v1").ok();

    user.run("mirror --verify oci:usb")
        .fails("cannot look at usb/olm-bundle-mirror.json");
}

#[test]
fn a_search_names_the_directory_that_may_be_a_bundle() {
    let user = user_with_loop_at("all/hidden/metadata");
    user.copy_fixture("all/good");

    user.run("validate --recursive all")
        .fails("cannot look at all/hidden/metadata");
}

#[test]
fn settings_behind_a_broken_link_are_not_dropped() {
    let user = User::new();
    symlink("moved.toml", user.path("olm-bundle.toml")).unwrap();

    user.run("validate bundle").fails("olm-bundle.toml");
}

#[test]
fn a_build_does_not_copy_another_directory_for_one_that_cannot_be_looked_at() {
    let user = user_with_loop_at("project");
    user.write(
        "Dockerfile",
        "FROM scratch\nCOPY project/bundle/manifests /manifests/\n",
    );

    user.run("build -f Dockerfile --to oci:out")
        .fails("cannot look at");
}

//! A mirror in a tar file, whole or in parts.

use std::fs;

use serde_json::json;

use super::{Broken, Published, published};
use crate::support::images::{Shelf, sha256};
use crate::support::operator::base_layer;
use crate::support::registry::Registry;
use crate::support::{User, tree};

const PART_SIZE: usize = 100_000;

/// The operator is in `usb/m.tar.000` and the parts after it.
fn exported_in_parts() -> Published {
    let scene = published();
    let bundle = &scene.operator.bundle;
    let export = format!("mirror {bundle} --to oci-archive:usb/m.tar --split {PART_SIZE}");
    scene
        .user
        .run(&export)
        .ok()
        .prints("wrote     usb/m.tar.003");
    scene
}

fn part_names(user: &User) -> Vec<String> {
    let files = tree(&user.path("usb")).into_keys();
    files
        .map(|path| format!("usb/{}", path.display()))
        .collect()
}

/// Neither checking nor importing passes, and the bundle does not arrive.
#[track_caller]
fn assert_refused(scene: &Published, words: &str) {
    scene
        .user
        .run("mirror --verify oci-archive:usb/m.tar")
        .fails(words);

    let import = format!("mirror oci-archive:usb/m.tar --to {}", scene.target.host);
    scene.user.run(&import).fails(words);
    assert!(scene.target.tags("acme/bundle").is_empty());
}

#[test]
fn parts_import_as_the_direct_run_does() {
    let scene = exported_in_parts();
    let Published { user, target, .. } = &scene;
    user.run(&format!(
        "mirror {} --to {}/direct",
        scene.operator.bundle, target.host
    ))
    .ok();

    user.run("mirror --verify oci-archive:usb/m.tar")
        .ok()
        .prints("5 images verified");
    user.run(&format!(
        "mirror oci-archive:usb/m.tar --to {}/carried",
        target.host
    ))
    .ok();

    assert_eq!(target.tags("carried"), target.tags("direct"));
    assert!(
        tree(&user.path("usb"))
            .values()
            .all(|part| part.len() <= PART_SIZE)
    );
}

#[test]
fn the_parts_joined_are_a_tar_file_of_the_directory_and_skopeo_reads_it() {
    let scene = exported_in_parts();
    let user = &scene.user;
    user.run(&format!("mirror {} --to oci:plain", scene.operator.bundle))
        .ok();

    user.shell("cat usb/m.tar.* > m.tar && mkdir unpacked && tar -xf m.tar -C unpacked")
        .ok();

    assert_eq!(
        tree(&user.path("unpacked/blobs")),
        tree(&user.path("plain/blobs"))
    );
    assert_eq!(
        user.read("unpacked/index.json"),
        user.read("plain/index.json")
    );
    user.run("mirror --verify oci-archive:m.tar").ok();
    user.skopeo(&format!(
        "inspect --raw oci-archive:m.tar:{}",
        scene.operator.manager
    ))
    .ok()
    .prints("arm64");
}

#[test]
fn a_directory_that_was_packed_by_hand_is_read_whole() {
    let scene = published();
    let user = &scene.user;
    user.run(&format!("mirror {} --to oci:plain", scene.operator.bundle))
        .ok();
    user.shell("tar -C plain -cf m.tar .").ok();

    user.run(&format!(
        "mirror oci-archive:m.tar --to {}",
        scene.target.host
    ))
    .ok()
    .prints("5 copied");
}

#[test]
fn each_part_that_is_missing_or_cut_short_is_named() {
    let scene = exported_in_parts();

    for name in part_names(&scene.user) {
        let path = scene.user.path(&name);
        let whole = fs::read(&path).unwrap();

        fs::remove_file(&path).unwrap();
        assert_refused(&scene, &format!("the part {name} is missing"));
        fs::write(&path, &whole[..whole.len() / 3]).unwrap();
        assert_refused(&scene, &name);
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_changed_byte_is_traced_to_its_part() {
    let scene = exported_in_parts();
    let user = &scene.user;
    let header = format!("blobs/{}", sha256(&base_layer()).replace(':', "/"));

    // In a layer, in a header, and in the index.
    for text in [
        "shared by all",
        &header,
        "\"mediaType\":\"application/vnd.oci.image.index.v1+json\",\"schemaVersion\":2}",
    ] {
        let (name, position) = part_names(user)
            .into_iter()
            .rev()
            .find_map(|name| {
                let part = fs::read(user.path(&name)).unwrap();
                Some((name, memchr::memmem::rfind(&part, text.as_bytes())?))
            })
            .unwrap();
        let whole = fs::read(user.path(&name)).unwrap();
        let mut changed = whole.clone();
        changed[position + 8] ^= 1;

        user.write(&name, changed);
        assert_refused(&scene, &name);
        user.write(&name, whole);
    }
}

#[test]
fn a_part_is_not_taken_for_the_whole() {
    let scene = exported_in_parts();

    scene
        .user
        .run("mirror --verify oci-archive:usb/m.tar.000")
        .fails("name it without a part's number");
}

#[test]
fn a_new_archive_replaces_every_part_of_an_earlier_one() {
    let scene = exported_in_parts();
    let user = &scene.user;
    user.write("usb/m.tar.2026", "not a part");
    let export = format!(
        "mirror {} --to oci-archive:usb/m.tar",
        scene.operator.bundle
    );

    user.run(&export).ok();
    assert_eq!(part_names(user), ["usb/m.tar", "usb/m.tar.2026"]);

    user.run(&format!("{export} --split 1G")).ok();
    assert_eq!(part_names(user), ["usb/m.tar.000", "usb/m.tar.2026"]);
    user.run("mirror --verify oci-archive:usb/m.tar").ok();
}

#[test]
fn an_archive_of_a_failed_run_says_what_it_lacks() {
    let scene = published();
    let Published { user, source, .. } = &scene;
    let broken = Broken::publish(user, &source.host, &scene.operator);
    let layer = vec![1; 300_000];
    let damaged = source.image("damaged");
    Shelf::At(&damaged).image(&json!({}), std::slice::from_ref(&layer));
    fs::write(source.blob_file(&sha256(&layer)), vec![2; layer.len()]).unwrap();

    user.run(&format!(
        "mirror {} {damaged} --to oci-archive:m.tar",
        broken.bundle
    ))
    .exits(2);

    user.shell("tar -tf m.tar").ok();
    user.run("mirror --verify oci-archive:m.tar")
        .fails(&broken.missing)
        .tells(&damaged)
        .prints("3 images verified, 3 failed");
}

#[test]
fn a_dry_run_writes_no_archive_and_only_an_archive_is_split() {
    let scene = published();
    let user = &scene.user;
    let mirror = format!("mirror {}", scene.operator.bundle);

    user.run(&format!("{mirror} --to oci-archive:usb/m.tar --dry-run"))
        .ok();
    assert!(!user.path("usb").exists());

    user.run(&format!("{mirror} --to oci:usb --split 1G"))
        .fails("only an archive");
    user.run(&format!("{mirror} --to oci-archive:m.tar --split 4"))
        .fails("at least 4K");
    user.run(&format!("{mirror} --to oci-archive:bundle"))
        .fails("not a regular file");
}

#[test]
fn an_archive_of_one_image_is_still_a_source() {
    let user = User::new();
    let target = Registry::plain();
    user.run("build --to oci-archive:one.tar").ok();

    user.run(&format!(
        "mirror oci-archive:one.tar --no-related --to {}",
        target.host
    ))
    .ok()
    .prints("1 copied");
}

#[test]
fn the_remains_of_an_earlier_export_are_not_taken_for_the_new_one() {
    let scene = exported_in_parts();
    let Published { user, source, .. } = &scene;
    let small = source.image("small");
    Shelf::At(&small).image(&json!({}), &[b"small".to_vec()]);
    user.run(&format!(
        "mirror {small} --to oci-archive:new/m.tar --split {PART_SIZE}"
    ))
    .ok();
    let verify = "mirror --verify oci-archive:usb/m.tar";

    user.shell("cat usb/m.tar.* > usb/m.tar").ok();
    user.run(verify).ok().prints("5 images verified");

    user.shell("cp new/m.tar.* usb/").ok();
    user.run(verify).fails("not of one export");

    user.shell("rm usb/m.tar").ok();
    user.run(verify).ok().prints("1 image verified");
}

//! The repositories and tags that images get in the target.

use std::fs;

use super::tag_names;
use crate::support::User;
use crate::support::images::sha256;
use crate::support::operator::{Operator, base_layer, digest_of, image_at};
use crate::support::registry::Registry;

#[test]
fn names_follow_the_scheme() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let command = format!("mirror {} --to {}", operator.proxy, target.host);

    user.run(&format!("{command}/a --max-components 3")).ok();
    user.run(&format!("{command}/b --keep-host")).ok();
    user.run(&format!("{command}/c --single-repository")).ok();

    let host = source.host.replace(':', "-");
    assert_eq!(
        tag_names(&target, ""),
        format!("a/other/deep-proxy:v2 b/{host}/other/deep/proxy:v2 c:v2")
    );
}

#[test]
fn one_path_on_two_hosts_collides_unless_the_host_is_kept() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let other_source = Registry::plain();
    let rival = format!("{}/other/deep/proxy:v2", other_source.host);
    image_at(&rival, "rival");
    let command = format!("mirror {} {rival} --to {}/m", operator.proxy, target.host);

    user.run(&format!("{command} {}", operator.bundle))
        .fails("different images claim one tag");
    assert!(target.tags("").is_empty());

    user.run(&format!("{command} --keep-host"))
        .ok()
        .prints("2 copied");
}

#[test]
fn tags_collide_in_a_single_repository_unless_pinned_images_drop_theirs() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let sources = format!("{} {}", operator.proxy, operator.bundle);
    let command = format!(
        "mirror {sources} --to {}/m --single-repository",
        target.host
    );

    user.run(&command).fails("would all become");
    assert!(target.tags("").is_empty());

    user.run(&format!("{command} --drop-pinned-tags")).ok();
}

#[test]
fn a_name_that_grows_too_long_writes_nothing() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let to = format!("{}/m/{}", target.host, "x".repeat(225));

    user.run(&format!("mirror {} --to {to}", operator.proxy))
        .fails("longer than 255");

    assert!(target.tags("").is_empty());
}

#[test]
fn garbage_collection_spares_pinned_images_and_those_whose_tag_moved() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let pinned = digest_of(&image_at(&source.image("v0"), "pinned"));
    let moving = source.image("v1");
    let command = format!(
        "mirror {moving} {}/acme/widget@{pinned} --to {} --manifests-dir out",
        source.host, target.host
    );

    let old = digest_of(&image_at(&moving, "old"));
    user.run(&command).ok();
    let new = digest_of(&image_at(&moving, "new"));
    user.run(&command)
        .ok()
        .tells(&format!("v1 moves away from {old}"));

    target.collect_garbage();
    for digest in [pinned, old, new] {
        user.run(&format!("pull {}/acme/widget@{digest}", target.host))
            .ok();
    }

    // Had the collection taken a blob, the record would show it.
    fs::remove_file(target.blob_file(&sha256(&base_layer()))).unwrap();
    user.run("mirror --verify out/record.json")
        .fails("is missing");
}

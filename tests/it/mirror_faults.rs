//! A mirror that meets missing images, damage and `kill -9`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use serde_json::json;

use crate::mirror::{published, statuses};
use crate::support::images::{Layer, Shelf, sha256};
use crate::support::operator::{Operator, base_layer, image_at};
use crate::support::proxy::{Ending, Server, reply, request};
use crate::support::registry::Registry;
use crate::support::{BINARY, CSV, User, tree};

/// An image that does not exist, and a published bundle that needs it.
fn publish_broken(user: &User, host: &str, operator: &Operator) -> (String, String) {
    let (gone, broken) = (format!("{host}/gone:v1"), format!("{host}/acme/broken:v1"));
    user.edit(CSV, &operator.proxy, &gone);
    user.publish(&broken);
    (gone, broken)
}

#[test]
fn a_failed_image_holds_back_only_its_bundle_and_a_second_run_converges() {
    let (user, source, target, operator) = published();
    let (gone, broken) = publish_broken(&user, &source.host, &operator);
    let command = format!(
        "mirror {} {broken} --to {} --manifests-dir out -o json",
        operator.bundle, target.host
    );
    let run = user
        .run(&command)
        .fails(&format!("{gone}, needed by {broken}: "))
        .tells("it is held back");
    assert_eq!(
        statuses(&run),
        "broken=failed bundle=copied db=copied manager=copied setup=copied gone=failed proxy=copied"
    );
    assert!(run.json()["passed"] == false && user.read("out/itms.yaml").contains("/gone"));
    assert!(target.tags("acme/broken").is_empty());
    user.run("mirror --verify out")
        .fails("the tag v1 is missing");

    image_at(&gone, "back");
    assert_eq!(
        statuses(&user.run(&command).ok()).matches("copied").count(),
        2
    );
    user.run("mirror --verify out").ok();

    // Files that lack a bundle's images would take them from the cluster.
    let complete = tree(&user.path("out"));
    let run = user
        .run(&command.replace("broken:v1", "broken:v2 no-such-path"))
        .fails("stay as they were");
    assert_eq!(
        (
            run.json()["unreadable"].as_array().unwrap().len(),
            tree(&user.path("out"))
        ),
        (2, complete)
    );
}

#[test]
fn a_name_that_is_no_reference_fails_until_it_is_excluded() {
    let (user, _source, target, operator) = published();
    user.edit(CSV, &operator.proxy, "${IMG}");
    user.run(&format!(
        "build --no-validate --push -t {}",
        operator.bundle
    ))
    .ok();
    let command = format!("mirror {} --to {}", operator.bundle, target.host);
    user.run(&command)
        .fails(&format!(
            "{}: `${{IMG}}` is not an image reference",
            operator.bundle
        ))
        .prints("3 copied, 2 failed");
    user.run(&format!("{command} --exclude ${{IMG}}"))
        .ok()
        .prints("1 copied, 3 unchanged, 1 excluded");
}

#[test]
fn damaged_content_is_not_passed_on_and_an_expiring_image_is_named() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let layer = Layer::new().file("a", "whole").bytes();
    Shelf::At(&source.image("v1")).image(
        &json!({"quay.expires-after": "2w"}),
        std::slice::from_ref(&layer),
    );
    std::fs::write(source.blob_file(&sha256(&layer)), vec![0; layer.len()]).unwrap();
    user.run(&format!(
        "mirror {} --to {}",
        source.image("v1"),
        target.host
    ))
    .fails("does not match")
    .tells("quay.expires-after=2w");
    assert!(target.tags("").is_empty());
}

/// This asks the registry and does not read its files, since those still move while it finishes
/// the uploads of a client that was killed.
fn has_bundle_tag(registry: &Registry, prefix: &str) -> bool {
    let question = request(&format!("GET /v2/{prefix}/acme/bundle/tags/list"));
    let answer = question.send_to(&registry.host);
    String::from_utf8_lossy(&answer.body).contains("\"v1.2.0\"")
}

#[test]
fn a_killed_run_leaves_no_broken_name_and_the_next_finishes_it() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (allowed, (reached, wait)) = (Arc::new(AtomicUsize::new(usize::MAX)), mpsc::channel());
    let budget = allowed.clone();
    let from = Server::before(&source, move |asked, forward| {
        let is_spent = asked.is("GET", "/blobs/")
            && budget
                .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| {
                    left.checked_sub(1)
                })
                .is_err();
        if is_spent {
            (
                reached.send(()),
                forward(asked).ending(Ending::StallAfter(10)),
            )
                .1
        } else {
            forward(asked)
        }
    });
    let Operator { bundle, .. } = Operator::publish(&user, &from.host);
    user.run(&format!("mirror {bundle} --to {}/whole", target.host))
        .ok();
    for (blobs, to) in [
        (3, format!("{}/cut3", target.host)),
        (9, format!("{}/cut9", target.host)),
        (9, "oci:usb".into()),
    ] {
        allowed.store(blobs, Ordering::SeqCst);
        let mut child = user
            .command(BINARY)
            .args(["mirror", &bundle, "--to", &to])
            .spawn()
            .unwrap();
        wait.recv().unwrap();
        child.kill().and_then(|()| child.wait()).unwrap();
        if to == "oci:usb" {
            user.run("mirror --verify oci:usb")
                .fails("but never written");
        } else {
            assert!(!has_bundle_tag(&target, &format!("cut{blobs}")));
        }
        allowed.store(usize::MAX, Ordering::SeqCst);
        user.run(&format!("mirror {bundle} --to {to}")).ok();
        assert!(has_bundle_tag(&target, &format!("cut{blobs}")));
        wait.try_iter().for_each(drop);
    }
    user.run(&format!("mirror oci:usb --to {}/carried", target.host))
        .ok();
    assert!(
        ["cut3", "cut9", "carried"]
            .iter()
            .all(|prefix| target.tags(prefix) == target.tags("whole"))
    );
}

#[test]
fn a_registry_that_refuses_mounts_or_lags_still_gets_everything() {
    let (user, _source, target, operator) = published();
    let lagging = AtomicUsize::new(0);
    let to = Server::before(&target, move |asked, forward| match () {
        () if asked.is("POST", "mount=") => reply(400),
        () if asked.is("PUT", "/manifests/") => {
            match ["MANIFEST_BLOB_UNKNOWN", "DIGEST_INVALID"]
                .get(lagging.fetch_add(1, Ordering::SeqCst))
            {
                Some(code) => reply(400).with_body(json!({"errors": [{"code": code}]}).to_string()),
                None => forward(asked),
            }
        }
        () => forward(asked),
    });
    user.run(&format!(
        "mirror {} --to {} --manifests-dir out",
        operator.bundle, to.host
    ))
    .ok();
    user.run("mirror --verify out").ok();
}

#[test]
fn a_directory_that_lacks_a_selected_image_neither_verifies_nor_imports_as_whole() {
    let (user, source, target, operator) = published();
    let (gone, bundle) = publish_broken(&user, &source.host, &operator);
    let (export, import) = (
        format!("mirror {bundle} --to oci:usb"),
        format!("mirror oci:usb --to {}", target.host),
    );
    user.run(&export).exits(2);
    user.run("mirror --verify oci:usb")
        .fails(&format!("{bundle}: it was selected"))
        .prints("3 images verified, 2 failed");
    user.run(&import)
        .fails(&format!("{gone}: it was selected"))
        .prints("3 copied, 2 failed");

    user.run(&format!("{export} --exclude {gone}")).ok();
    user.run("mirror --verify oci:usb").ok();
    user.run(&import).ok();
    user.run("mirror --verify usb").fails("write oci:DIR");
}

#[test]
fn rechecking_brings_back_a_blob_that_the_target_has_lost() {
    let (user, _source, target, operator) = published();
    let command = format!(
        "mirror {} --to {} --manifests-dir out",
        operator.bundle, target.host
    );
    user.run(&command).ok();
    let tags = target.tags("");
    user.run(&format!("{command} --recheck"))
        .ok()
        .prints("5 unchanged");
    std::fs::remove_file(target.blob_file(&sha256(&base_layer()))).unwrap();
    user.run("mirror --verify out").fails("with `--recheck`");
    user.run(&format!("{command} --recheck"))
        .ok()
        .prints("copied");
    user.run("mirror --verify out").ok();
    assert_eq!(target.tags(""), tags);
}

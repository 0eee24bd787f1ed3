//! A mirror that meets missing images, damage and `kill -9`.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::json;

use super::{Broken, count_copied, statuses};
use crate::support::images::{Layer, Shelf, sha256};
use crate::support::operator::{Operator, base_layer, digest_of, image_at};
use crate::support::proxy::{Ending, Server, reply, request};
use crate::support::registry::Registry;
use crate::support::{BINARY, CSV, User, tree};

#[test]
fn a_failed_image_holds_back_only_its_bundle_and_a_second_run_converges() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let broken = Broken::publish(&user, &source.host, &operator);
    let command = format!(
        "mirror {} {} --to {} --manifests-dir out -o json",
        operator.bundle, broken.bundle, target.host
    );

    let first = user
        .run(&command)
        .fails(&format!(
            "{}, needed by {}: ",
            broken.missing, broken.bundle
        ))
        .tells("it is held back");
    assert_eq!(
        statuses(&first),
        "broken=failed bundle=copied db=copied manager=copied setup=copied gone=failed proxy=copied"
    );
    assert_eq!(first.json()["passed"], false);
    assert!(user.read("out/itms.yaml").contains("/gone"));
    assert!(target.tags("acme/broken").is_empty());
    user.run("mirror --verify out")
        .fails("the tag v1 is missing");

    image_at(&broken.missing, "back");
    let second = user.run(&command).ok();
    assert_eq!(count_copied(&second), 2);
    user.run("mirror --verify out").ok();
}

/// Files that lack a bundle's images would take them from the cluster.
#[test]
fn a_source_that_cannot_be_read_leaves_the_cluster_files_as_they_were() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let broken = Broken::publish(&user, &source.host, &operator);
    image_at(&broken.missing, "back");
    let command = format!(
        "mirror {} --to {} --manifests-dir out -o json",
        operator.bundle, target.host
    );
    user.run(&format!("{command} {}", broken.bundle)).ok();
    let complete = tree(&user.path("out"));

    let no_such_tag = format!("{}/acme/broken:v2", source.host);
    let run = user
        .run(&format!("{command} {no_such_tag} no-such-path"))
        .fails("stay as they were");

    assert_eq!(run.json()["unreadable"].as_array().unwrap().len(), 2);
    assert_eq!(tree(&user.path("out")), complete);
}

#[test]
fn a_name_that_is_no_reference_fails_until_it_is_excluded() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let bundle = &operator.bundle;
    let placeholder = "${IMG}";
    user.edit(CSV, &operator.proxy, placeholder);
    user.run(&format!("build --no-validate --push -t {bundle}"))
        .ok();
    let command = format!("mirror {bundle} --to {}", target.host);

    user.run(&command)
        .fails(&format!(
            "{bundle}: `{placeholder}` is not an image reference"
        ))
        .prints("3 copied, 2 failed");

    user.run(&format!("{command} --exclude {placeholder}"))
        .ok()
        .prints("1 copied, 3 unchanged, 1 excluded");
}

#[test]
fn damaged_content_is_not_passed_on_and_an_expiring_image_is_named() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = source.image("v1");
    let layer = Layer::new().file("a", "whole").bytes();
    let layer_file = source.blob_file(&sha256(&layer));
    let zeros = vec![0; layer.len()];
    Shelf::At(&image).image(&json!({"quay.expires-after": "2w"}), &[layer]);
    fs::write(layer_file, zeros).unwrap();

    user.run(&format!("mirror {image} --to {}", target.host))
        .fails("does not match")
        .tells("quay.expires-after=2w");

    assert!(target.tags("").is_empty());
}

/// A proxy that can hold a run at a known point, so that a kill finds it there.
struct StallingSource {
    proxy: Server,
    /// How many more blobs are served before each download stalls.
    blobs_left: Arc<Mutex<usize>>,
    stalls: mpsc::Receiver<()>,
}

impl StallingSource {
    fn before(registry: &Registry) -> Self {
        let blobs_left = Arc::new(Mutex::new(usize::MAX));
        let (report_stall, stalls) = mpsc::channel();

        let budget = blobs_left.clone();
        let proxy = Server::before(registry, move |request, forward| {
            if !request.is("GET", "/blobs/") || take_one(&budget) {
                return forward(request);
            }

            // An error means that the test is over.
            let _ = report_stall.send(());
            forward(request).ending(Ending::StallAfter(10))
        });
        Self {
            proxy,
            blobs_left,
            stalls,
        }
    }

    /// Runs the binary, and kills it once it wants more than this many blobs.
    fn kill_after(&self, blobs: usize, user: &User, arguments: &str) {
        *self.blobs_left.lock().unwrap() = blobs;
        let mut command = user.command(BINARY);
        let mut child = command.args(arguments.split(' ')).spawn().unwrap();

        self.stalls.recv().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();

        *self.blobs_left.lock().unwrap() = usize::MAX;
    }
}

/// Whether any of the budget was left to take.
fn take_one(budget: &Mutex<usize>) -> bool {
    let mut left = budget.lock().unwrap();
    if *left == 0 {
        return false;
    }
    *left -= 1;
    true
}

/// This asks the registry and does not read its files, since those still move while it finishes
/// the uploads of a client that was killed.
fn has_bundle_tag(registry: &Registry, prefix: &str) -> bool {
    let question = request(&format!("GET /v2/{prefix}/acme/bundle/tags/list"));
    let answer = question.send_to(&registry.host);
    String::from_utf8_lossy(&answer.body).contains("\"v1.2.0\"")
}

#[test]
fn a_killed_run_leaves_no_broken_name_in_a_registry_and_the_next_finishes_it() {
    for blobs in [3, 9] {
        let user = User::new();
        let source = Registry::plain();
        let target = Registry::plain();
        let stalling = StallingSource::before(&source);
        let bundle = Operator::publish(&user, &stalling.proxy.host).bundle;
        user.run(&format!("mirror {bundle} --to {}/whole", target.host))
            .ok();
        let command = format!("mirror {bundle} --to {}/cut", target.host);

        stalling.kill_after(blobs, &user, &command);
        assert!(!has_bundle_tag(&target, "cut"), "{blobs}");

        user.run(&command).ok();
        assert!(has_bundle_tag(&target, "cut"), "{blobs}");
        assert_eq!(target.tags("cut"), target.tags("whole"), "{blobs}");
    }
}

#[test]
fn a_killed_run_leaves_a_directory_that_does_not_verify_and_the_next_finishes_it() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let stalling = StallingSource::before(&source);
    let bundle = Operator::publish(&user, &stalling.proxy.host).bundle;
    user.run(&format!("mirror {bundle} --to {}/whole", target.host))
        .ok();
    let export = format!("mirror {bundle} --to oci:usb");

    stalling.kill_after(9, &user, &export);
    user.run("mirror --verify oci:usb")
        .fails("but never written");

    user.run(&export).ok();
    user.run(&format!("mirror oci:usb --to {}/carried", target.host))
        .ok();
    assert!(has_bundle_tag(&target, "carried"));
    assert_eq!(target.tags("carried"), target.tags("whole"));
}

#[cfg(unix)]
#[test]
fn an_export_that_is_told_to_stop_leaves_no_partial_file() {
    for (destination, signal, status) in [
        ("oci:usb", "INT", 130),
        ("oci-archive:usb/m.tar", "TERM", 143),
    ] {
        let user = User::new();
        let source = Registry::plain();
        let stalling = StallingSource::before(&source);
        let image = stalling.proxy.image("v1");
        image_at(&image, "content");
        *stalling.blobs_left.lock().unwrap() = 0;

        let mut command = user.command(BINARY);
        command.args(["mirror", &image, "--no-related", "--to", destination]);
        let mut child = command.spawn().unwrap();
        stalling.stalls.recv().unwrap();
        user.shell(&format!("kill -s {signal} {}", child.id())).ok();

        assert_eq!(child.wait().unwrap().code(), Some(status));
        let files: Vec<_> = tree(&user.path("usb")).into_keys().collect();
        let is_temporary = |path: &PathBuf| path.to_string_lossy().starts_with('.');
        assert!(!files.iter().any(is_temporary), "{files:?}");
    }
}

#[test]
fn a_platform_that_the_source_lacks_is_named() {
    let user = User::new();
    let source = Registry::plain();
    let image = source.image("v1");
    let amd64 = image_at(&image, "amd64");
    let s390x = image_at(&image, "s390x");
    Shelf::At(&image).index(&[(&amd64, "linux/amd64"), (&s390x, "linux/s390x")]);
    request(&format!(
        "DELETE /v2/acme/widget/manifests/{}",
        digest_of(&s390x)
    ))
    .send_to(&source.host);

    user.run(&format!("mirror {image} --to oci:usb"))
        .fails(&format!(
            "its manifest {} for linux/s390x",
            digest_of(&s390x)
        ))
        .never_shows("check the name");
}

/// What a registry says of a manifest whose blobs it has taken but does not see yet.
const LAGGING_CODES: [&str; 2] = ["MANIFEST_BLOB_UNKNOWN", "DIGEST_INVALID"];

#[test]
fn a_registry_that_refuses_mounts_or_lags_still_gets_everything() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let manifests_put = AtomicUsize::new(0);
    let proxy = Server::before(&target, move |request, forward| {
        if request.is("POST", "mount=") {
            return reply(400);
        }
        if request.is("PUT", "/manifests/") {
            let number = manifests_put.fetch_add(1, Ordering::SeqCst);
            if let Some(code) = LAGGING_CODES.get(number) {
                return reply(400).with_body(json!({"errors": [{"code": code}]}).to_string());
            }
        }
        forward(request)
    });

    let command = format!("mirror {} --to {}", operator.bundle, proxy.host);
    user.run(&format!("{command} --manifests-dir out")).ok();

    user.run("mirror --verify out").ok();
}

#[test]
fn rechecking_brings_back_a_blob_that_the_target_has_lost() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let bundle = &operator.bundle;
    let command = format!("mirror {bundle} --to {} --manifests-dir out", target.host);
    let recheck = format!("{command} --recheck");
    user.run(&command).ok();
    let tags = target.tags("");
    user.run(&recheck).ok().prints("5 unchanged");

    fs::remove_file(target.blob_file(&sha256(&base_layer()))).unwrap();
    user.run("mirror --verify out").fails("with `--recheck`");

    user.run(&recheck).ok().prints("copied");
    user.run("mirror --verify out").ok();
    assert_eq!(target.tags(""), tags);
}

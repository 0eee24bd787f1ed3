//! `--since`: an export of only what the far side lacks.

use serde_json::{Value, json};

use super::read_json;
use crate::support::images::{Shelf, sha256};
use crate::support::operator::{Operator, base_layer, image_at};
use crate::support::proxy::{Server, reply, request};
use crate::support::registry::Registry;
use crate::support::{User, tree};

/// An operator that has crossed the gap once. The far side's record is in `first/`.
struct SecondMonth {
    user: User,
    source: Registry,
    target: Registry,
    /// The operator's bundle, and a new image on the same base in another repository.
    sources: String,
}

impl SecondMonth {
    fn new() -> Self {
        let user = User::new();
        let source = Registry::plain();
        let target = Registry::plain();
        let bundle = Operator::publish(&user, &source.host).bundle;
        user.run(&format!("mirror {bundle} --to oci:usb1")).ok();
        user.run(&format!(
            "mirror oci:usb1 --to {} --manifests-dir first",
            target.host
        ))
        .ok();

        let new = format!("{}/acme/new:v1", source.host);
        image_at(&new, "new");
        Self {
            user,
            source,
            target,
            sources: format!("{bundle} {new}"),
        }
    }

    fn export(&self, flags: &str) -> Value {
        let command = format!("mirror {} {flags} -o json", self.sources);
        self.user.run(&command).ok().json()
    }

    fn holds_base(&self, directory: &str) -> bool {
        let blob = sha256(&base_layer()).replace(':', "/");
        self.user.path(format!("{directory}/blobs/{blob}")).exists()
    }

    #[track_caller]
    fn import_and_verify(&self, medium: &str, host: &str) {
        self.user
            .run(&format!(
                "mirror {medium} --to {host} --manifests-dir second"
            ))
            .ok()
            .prints("1 copied, 5 unchanged");
        self.user.run("mirror --verify second").ok();
    }
}

#[test]
fn a_layer_that_the_far_side_has_in_any_repository_does_not_cross() {
    let month = SecondMonth::new();

    let report = month.export("--to oci:usb2 --since first/record.json");

    assert!(!month.holds_base("usb2"));
    assert!(report["bytes"].as_u64().unwrap() < 4096);
    assert!(report["bytes_left_out"].as_u64().unwrap() > base_layer().len() as u64);
    month.user.run("mirror --verify oci:usb2").ok();
    month.import_and_verify("oci:usb2", &month.target.host);
}

#[test]
fn the_export_is_within_a_twentieth_of_the_new_bytes() {
    let month = SecondMonth::new();
    let layer = vec![7; 1 << 20];
    Shelf::At(&format!("{}/acme/new:v1", month.source.host))
        .image(&json!({}), &[base_layer(), layer.clone()]);

    month.export("--to oci-archive:usb2.tar --since first");

    let size = month.user.path("usb2.tar").metadata().unwrap().len() as usize;
    assert!(
        (layer.len()..layer.len() * 105 / 100).contains(&size),
        "{size}"
    );
    month.import_and_verify("oci-archive:usb2.tar", &month.target.host);
}

#[test]
fn a_target_that_cannot_mount_is_sent_the_layer_from_its_own_copy() {
    let month = SecondMonth::new();
    month.export("--to oci:usb2 --since first");
    let to = Server::before(&month.target, |request, forward| {
        if request.is("POST", "mount=") {
            reply(405)
        } else {
            forward(request)
        }
    });

    month.import_and_verify("oci:usb2", &to.host);
}

#[test]
fn a_record_without_lists_of_blobs_is_completed_from_the_sources() {
    let month = SecondMonth::new();
    let mut record = read_json(&month.user, "first/record.json");
    for image in record["images"].as_array_mut().unwrap() {
        image.as_object_mut().unwrap().remove("blobs").unwrap();
    }
    month.user.write("old.json", record.to_string());

    month.export("--to oci:usb2 --since old.json");

    assert!(!month.holds_base("usb2"));
    month.import_and_verify("oci:usb2", &month.target.host);
}

#[test]
fn what_the_far_side_lacks_after_all_is_named_and_the_advice_brings_it() {
    let month = SecondMonth::new();
    let user = &month.user;
    let behind = Registry::plain();
    month.export("--to oci:usb2 --since first");

    user.run(&format!(
        "mirror oci:usb2 --to {} --manifests-dir failed",
        behind.host
    ))
    .fails("is neither in the export nor in")
    .tells("if an earlier export was skipped, import that first");
    assert!(behind.tags("").is_empty());

    month.export("--to oci:usb2 --since failed");
    assert!(month.holds_base("usb2"));
    assert!(!user.read("usb2/index.json").contains("left-out"));
    user.run(&format!(
        "mirror oci:usb2 --to {} --manifests-dir out",
        behind.host
    ))
    .ok();
    user.run("mirror --verify out").ok();
}

#[test]
fn a_blob_that_is_lost_does_not_pass_for_one_that_was_left_out() {
    let month = SecondMonth::new();
    month.export("--to oci:usb2 --since first");
    let manifest = request("GET /v2/acme/new/manifests/v1")
        .with("accept", crate::support::images::MANIFEST)
        .send_to(&month.source.host);
    let manifest: Value = serde_json::from_slice(&manifest.body).unwrap();
    let own_layer = manifest["layers"][1]["digest"].as_str().unwrap();
    let file = format!("usb2/blobs/{}", own_layer.replace(':', "/"));
    std::fs::remove_file(month.user.path(file)).unwrap();

    month.user.run("mirror --verify oci:usb2").fails(own_layer);
}

#[test]
fn a_directory_that_was_stripped_of_what_has_crossed_imports() {
    let month = SecondMonth::new();
    let user = &month.user;
    let crossed = tree(&user.path("usb1/blobs"));
    month.export("--to oci:usb1");
    for path in crossed.keys() {
        std::fs::remove_file(user.path("usb1/blobs").join(path)).unwrap();
    }

    month.import_and_verify("oci:usb1", &month.target.host);
}

#[test]
fn a_registry_needs_no_record() {
    let user = User::new();

    user.run("mirror bundle --to 127.0.0.1:1 --since record.json")
        .fails("`--since` is for an export");
    user.run("mirror bundle --to oci:usb --since bundle")
        .fails("bundle has no record.json");
}

#[test]
fn a_layer_that_the_far_side_has_lost_comes_with_the_next_export() {
    let month = SecondMonth::new();
    let user = &month.user;
    let import = format!("mirror oci:usb2 --to {}", month.target.host);
    std::fs::remove_file(month.target.blob_file(&sha256(&base_layer()))).unwrap();
    month.export("--to oci:usb2 --since first");

    user.run(&format!("{import} --manifests-dir failed"))
        .fails("the target has lost its blob")
        .tells("import that with `--recheck`");

    month.export("--to oci:usb2 --since failed");
    user.run(&format!("{import} --manifests-dir out --recheck"))
        .ok();
    user.run("mirror --verify out").ok();
}

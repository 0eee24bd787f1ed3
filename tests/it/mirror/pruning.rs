//! `bundle prune`, of a registry by its records and of a mirror directory.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::attachments::{as_tag, list_by_tag, referrer};
use crate::support::catalogs::{objects, publish};
use crate::support::images::{INDEX, MANIFEST, Shelf};
use crate::support::operator::{digest_of, image_at, keeper};
use crate::support::proxy::{Ending, Message, Server, reply, request};
use crate::support::registry::Registry;
use crate::support::{User, tree};

/// Two versions of an image with two platforms, of which they share one. Each has a signature and
/// an SBOM. `old/` and `new/` have the records of mirroring one and then the other.
struct Versions {
    user: User,
    source: Registry,
    target: Registry,
    old: Version,
    new: Version,
}

struct Version {
    index: Value,
    own_child: Value,
    /// The digests of all its manifests that the other does not have.
    own: Vec<String>,
}

fn publish_version(source: &Registry, content: &str) -> Version {
    let repository = format!("{}/acme/widget", source.host);
    let reference = source.image("v1");
    let shared_child = image_at(&reference, "shared");
    let own_child = image_at(&reference, content);
    let children = [(&shared_child, "linux/arm64"), (&own_child, "linux/amd64")];
    let index = Shelf::At(&reference).index(&children);

    let signature = image_at(
        &source.image(&format!("{}.sig", as_tag(&index))),
        &digest_of(&index),
    );
    let sbom = referrer(&repository, &own_child, content);
    list_by_tag(&repository, &own_child, &[&sbom]);

    let own = [&index, &own_child, &signature, &sbom]
        .map(digest_of)
        .to_vec();
    Version {
        index,
        own_child,
        own,
    }
}

impl Versions {
    /// `front` gives the host at which the target is reached.
    fn mirrored_through(front: impl FnOnce(&Registry) -> String) -> Self {
        let user = User::new();
        let source = Registry::plain();
        let target = Registry::plain();
        let command = format!("mirror {} --to {}", source.image("v1"), front(&target));

        let old = publish_version(&source, "old");
        user.run(&format!("{command} --manifests-dir old")).ok();
        let new = publish_version(&source, "new");
        user.run(&format!("{command} --manifests-dir new")).ok();
        Self {
            user,
            source,
            target,
            old,
            new,
        }
    }

    fn mirrored() -> Self {
        Self::mirrored_through(|target| target.host.clone())
    }

    fn through(script: impl Fn(&Message) -> Option<Message> + Send + Sync + 'static) -> Self {
        Self::mirrored_through(|target| {
            let proxy = Server::before(target, move |request, forward| {
                script(&request).unwrap_or_else(|| forward(request))
            });
            proxy.host
        })
    }

    fn has(&self, digest: &str) -> bool {
        let question = request(&format!("HEAD /v2/acme/widget/manifests/{digest}"));
        let accept = format!("{INDEX}, {MANIFEST}");
        question
            .with("accept", accept)
            .send_to(&self.target.host)
            .line
            == "200"
    }

    fn left_of_old(&self) -> usize {
        self.old
            .own
            .iter()
            .filter(|digest| self.has(digest))
            .count()
    }

    #[track_caller]
    fn assert_only_new_is_left(&self) {
        assert_eq!(self.left_of_old(), 0);
        let tags: Vec<String> = self.target.tags("").into_keys().collect();
        let mut expected = [
            format!("acme/widget:{}.sig", as_tag(&self.new.index)),
            format!("acme/widget:{}", as_tag(&self.new.own_child)),
            "acme/widget:v1".to_owned(),
        ];
        expected.sort();
        assert_eq!(tags, expected);
        self.user.run("mirror --verify new").ok();
    }
}

#[test]
fn it_lists_by_default_and_deletes_with_yes() {
    let versions = Versions::mirrored();
    let user = &versions.user;
    let before = versions.target.tags("");

    user.run("prune old --keep new")
        .ok()
        .prints(&format!("unneeded {}", versions.source.image("v1")))
        .prints("1 image no longer needed; `--yes` deletes");
    assert_eq!(versions.target.tags(""), before);

    user.run("prune old --keep new --yes")
        .ok()
        .prints("1 image deleted");
    versions.assert_only_new_is_left();
    user.run("prune old --keep new --yes")
        .ok()
        .prints("nothing to delete");
}

#[test]
fn a_record_that_lists_no_children_does_as_well() {
    let versions = Versions::mirrored();
    for path in ["old/record.json", "new/record.json"] {
        let mut record = super::read_json(&versions.user, path);
        let image = record["images"][0].as_object_mut().unwrap();
        image.retain(|key, _| key != "manifests" && key != "blobs");
        versions.user.write(path, record.to_string());
    }

    versions.user.run("prune old --keep new --yes").ok();

    versions.assert_only_new_is_left();
}

#[test]
fn what_any_kept_record_has_stays() {
    let versions = Versions::mirrored();

    versions
        .user
        .run("prune old --keep new old --yes")
        .ok()
        .prints("nothing to delete");
    assert_eq!(versions.left_of_old(), 4);
}

#[test]
fn what_someone_elses_tag_leads_to_stays() {
    let versions = Versions::mirrored();
    let theirs = versions.target.image("approved");

    Shelf::At(&theirs).index(&[(&versions.old.index, "")]);
    versions
        .user
        .run("prune old --keep new --yes")
        .ok()
        .prints("since the tag approved leads to it");
    assert_eq!(versions.left_of_old(), 4);

    // The platform stays with its SBOM, and the index goes with its signature.
    Shelf::At(&theirs).index(&[(&versions.old.own_child, "")]);
    versions.user.run("prune old --keep new --yes").ok();
    let left: Vec<bool> = versions.old.own.iter().map(|it| versions.has(it)).collect();
    assert_eq!(left, [false, true, false, true]);
}

#[test]
fn cut_off_at_any_deletion_it_harms_nothing_and_the_next_run_finishes() {
    // The list of referrers is the fifth manifest.
    for victim in 0..5 {
        let deletions = AtomicUsize::new(0);
        let versions = Versions::through(move |request| {
            let is_victim =
                request.is("DELETE", "") && deletions.fetch_add(1, Ordering::SeqCst) == victim;
            is_victim.then(|| reply(200).ending(Ending::Silent))
        });
        let prune = "prune old --keep new --yes --retries 0";

        versions
            .user
            .run(prune)
            .exits(2)
            .prints("0 images deleted, 1 left");
        versions.user.run("mirror --verify new").ok();

        versions.user.run(prune).ok();
        versions.assert_only_new_is_left();
    }
}

#[test]
fn a_registry_that_allows_no_deleting_is_named_as_such() {
    for status in [404, 405] {
        let versions =
            Versions::through(move |request| request.is("DELETE", "").then(|| reply(status)));

        versions
            .user
            .run("prune old --keep new --yes")
            .fails("does not allow deleting")
            .tells("storage.delete.enabled");
    }
}

#[test]
fn nothing_is_deleted_while_a_question_is_unanswered() {
    let versions = Versions::through(|request| request.is("GET", "/tags/list").then(|| reply(403)));

    versions.user.run("prune old --keep new --yes").fails("403");

    assert_eq!(versions.left_of_old(), 4);
}

#[test]
fn nothing_is_deleted_for_a_mirror_that_has_not_arrived_whole() {
    let versions = Versions::mirrored();
    let Versions {
        user,
        source,
        target,
        ..
    } = &versions;
    let command = format!("mirror {} --to {}", source.image("v1"), target.host);
    publish_version(source, "newest");
    user.run(&format!("{command} --manifests-dir planned --dry-run"))
        .ok();
    user.run(&format!(
        "mirror {} --to {} --manifests-dir unread",
        source.image("gone"),
        target.host
    ))
    .exits(2);
    user.write(
        "elsewhere.json",
        user.read("new/record.json")
            .replace(&target.host, &source.host),
    );

    for (kept, cause) in [
        ("--keep planned", "is not in"),
        ("--keep unread", "the run that wrote it failed"),
        (
            "--keep elsewhere.json",
            "nothing in the old record's registry",
        ),
        ("", "nothing says what of old to keep"),
    ] {
        user.run(&format!("prune old --yes {kept}")).fails(cause);
    }
    assert_eq!(versions.left_of_old(), 4);
    assert!(
        target
            .tags("")
            .contains_key(&format!("acme/widget:{}", keeper(&versions.old.own[0])))
    );
}

fn exported_twice(user: &User, source: &Registry) -> String {
    let old = publish_version(source, "old");
    user.run(&format!(
        "mirror {}/acme/widget@{} --to oci:usb",
        source.host,
        digest_of(&old.index)
    ))
    .ok();

    let new = publish_version(source, "new");
    let export = format!(
        "mirror {}/acme/widget@{}",
        source.host,
        digest_of(&new.index)
    );
    user.run(&format!("{export} --to oci:usb")).ok();
    export
}

#[test]
fn a_pruned_directory_equals_a_fresh_one_and_brings_nothing_back() {
    let user = User::new();
    let source = Registry::plain();
    let export = exported_twice(&user, &source);
    user.run(&format!("{export} --to oci:fresh")).ok();
    let before = tree(&user.path("usb"));

    user.run("prune oci:usb")
        .ok()
        .prints("1 image no longer needed (");
    assert_eq!(tree(&user.path("usb")), before);

    user.run("prune oci:usb --yes").ok();
    assert_eq!(tree(&user.path("usb")), tree(&user.path("fresh")));
}

#[test]
fn in_a_directory_another_tools_image_stays() {
    let user = User::new();
    let source = Registry::plain();
    exported_twice(&user, &source);
    user.run("build --to oci:usb:theirs").ok();

    user.run("prune oci:usb --yes").ok();

    user.run("validate oci:usb:theirs").ok();
}

#[test]
fn a_directory_is_not_pruned_after_a_failed_export_or_none() {
    let user = User::new();
    let source = Registry::plain();
    exported_twice(&user, &source);
    user.run(&format!("mirror {} --to oci:usb", source.image("gone")))
        .exits(2);
    user.run("build --to oci:other").ok();
    let before = tree(&user.path("usb"));

    user.run("prune oci:usb --yes").fails("has not finished");
    user.run("prune oci:other --yes")
        .fails("no mirror has been written there");

    assert_eq!(tree(&user.path("usb")), before);
}

#[test]
fn a_catalog_or_bundle_that_is_spared_keeps_what_it_needs() {
    for (tagged, staying) in [
        ("acme/index:v4.19", "certs/operator:v1"),
        ("other/bundle:v1", "other/operator:v1"),
    ] {
        let user = User::new();
        let source = Registry::plain();
        let target = Registry::plain();
        let catalog = publish(&source.host, &objects(&source.host));
        let to = format!("--to {}", target.host);
        user.run(&format!("mirror {catalog} {to} --manifests-dir old"))
            .ok();
        image_at(&source.image("v1"), "unrelated");
        user.run(&format!(
            "mirror {} {to} --manifests-dir new",
            source.image("v1")
        ))
        .ok();

        let (repository, _) = tagged.split_once(':').unwrap();
        user.run(&format!(
            "push docker://{0}/{tagged} {0}/{repository}:prod",
            target.host
        ))
        .ok();
        user.run("prune old --keep new --yes")
            .ok()
            .prints("is spared, and may need it");

        let left = target.tags("");
        assert!(left.contains_key(staying), "{left:?}");
        assert_eq!(
            left.contains_key("app/bundle:v1"),
            repository == "acme/index"
        );
    }
}

#[test]
fn the_record_of_one_shards_import_does_not_give_up_the_others_images() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let mut images = String::new();
    for number in 0..12 {
        let name = format!("{}/acme/part{number}", source.host);
        let digest = digest_of(&image_at(&format!("{name}:v1"), &name));
        images += &format!(" {name}@{digest}");
    }
    user.run(&format!(
        "mirror {images} --to {} --manifests-dir old",
        target.host
    ))
    .ok();

    for shard in ["0/2", "1/2"] {
        user.run(&format!(
            "mirror {images} --shard {shard} --to oci-archive:m.tar"
        ))
        .ok();
        let import = format!(
            "mirror oci-archive:m.tar --shard {shard} --to {}",
            target.host
        );
        user.run(&format!("{import} --manifests-dir new")).ok();
    }

    user.run("mirror --verify new")
        .ok()
        .prints("12 images verified");
    user.run("prune old --keep new --yes")
        .ok()
        .prints("nothing to delete");
}

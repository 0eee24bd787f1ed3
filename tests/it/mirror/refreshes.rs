//! A catalog that is mirrored month after month, and the operators that were installed from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::read_json;
use crate::support::catalogs::{Releases, as_text, parse, publish};
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;
use crate::support::{Run, User};

const CATALOG: &str = "acme/index:v4.19";

/// A publisher's registry, and one for its mirror.
struct Site {
    user: User,
    source: Registry,
    target: Registry,
}

impl Site {
    fn new() -> Self {
        Self {
            user: User::new(),
            source: Registry::plain(),
            target: Registry::plain(),
        }
    }

    fn publish(&self, packages: &[Releases]) {
        let host = &self.source.host;
        let objects: Vec<Value> = packages.iter().flat_map(|it| it.objects(host)).collect();
        publish(host, &objects);
    }

    /// Publishes the package `app` with these releases, each of which replaces the one before.
    fn publish_app(&self, majors: impl IntoIterator<Item = u32>) {
        self.publish(&[Releases::chain("app", majors)]);
    }

    fn mirror_to(&self, destination: &str, flags: &str) -> Run {
        self.user.run(&format!(
            "mirror {}/{CATALOG} --to {destination} --no-attachments {flags}",
            self.source.host
        ))
    }

    fn mirror(&self, flags: &str) -> Run {
        self.mirror_to(&self.target.host, flags)
    }

    fn import(&self, directory: &str) -> Run {
        let host = &self.target.host;
        self.user.run(&format!(
            "mirror oci:{directory} --to {host} --manifests-dir far -o json"
        ))
    }

    /// The bundles of the catalog at the target, in the order of their names.
    fn offered(&self) -> String {
        let command = format!("render {}/{CATALOG}", self.target.host);
        let objects = parse(&self.user.run(&command).ok().stdout);

        let bundles = objects.iter().filter(|it| it["schema"] == "olm.bundle");
        let names: Vec<&str> = bundles.map(|it| it["name"].as_str().unwrap()).collect();
        names.join(" ")
    }

    fn digest(&self) -> String {
        self.target.tags("")[CATALOG].clone()
    }

    /// A mirror that has offered `app.v2`, of a source that has gone on to `app.v4`.
    fn two_releases_behind() -> Self {
        let site = Self::new();
        site.publish_app(1..=2);
        site.mirror("--heads-only").ok();
        site.publish_app(1..=4);
        site
    }
}

#[test]
fn the_path_from_last_months_head_is_kept_with_its_images() {
    let site = Site::two_releases_behind();

    let run = site.mirror("--heads-only -o json").ok();
    let run = run.tells("Keeping app.v3 in the channel stable of app, as the way up from app.v2");
    assert_eq!(site.offered(), "app.v3 app.v4");
    assert!(site.target.tags("").contains_key("app/operator:v3"));

    let catalog = &run.json()["catalogs"][0];
    assert_eq!(
        catalog["upgrade_paths"],
        json!([{"package": "app", "channel": "stable", "from": ["app.v2"], "bundles": ["app.v3"]}])
    );
    assert_eq!(catalog["stranded"], json!([]));
}

#[test]
fn a_cluster_that_missed_a_month_has_its_path_until_the_mirror_starts_afresh() {
    let site = Site::new();
    for head in [1, 2, 3, 4] {
        site.publish_app(1..=head);
        site.mirror("--heads-only").ok();
    }
    assert_eq!(site.offered(), "app.v2 app.v3 app.v4");

    site.mirror("--heads-only --no-upgrade-paths")
        .ok()
        .tells("has offered app.v1 and app.v2, but in the channel stable of app no upgrade");
    site.mirror("--heads-only").ok().never_shows("has offered");
    assert_eq!(site.offered(), "app.v4");
}

#[test]
fn shards_and_second_runs_agree_before_and_after_the_catalog_is_written() {
    let site = Site::two_releases_behind();

    let mut records = Vec::new();
    for shard in ["--shard 0/2", "--shard 1/2", "--shard 0/2", ""] {
        site.mirror(&format!("--heads-only --manifests-dir out {shard}"))
            .ok();
        records.push(site.user.read("out/record.json"));
    }

    assert!(records.iter().all(|record| *record == records[0]));
    assert!(records[0].contains(&site.digest()));
    assert_eq!(site.offered(), "app.v3 app.v4");
}

#[test]
fn a_head_that_the_source_has_dropped_is_followed_by_its_version_or_named() {
    let site = Site::two_releases_behind();

    site.publish_app(4..=6);
    let run = site.mirror("--heads-only -o json").ok();
    let run = run.tells("no upgrade leads from there to app.v6");
    assert_eq!(
        run.json()["catalogs"][0]["stranded"][0]["bundles"],
        json!(["app.v2"])
    );

    // The publisher fixes it, with the catalog no longer showing that head.
    site.publish(&[Releases::chain("app", 5..=6).with_entry(5, "skipRange", "<5.0.0")]);
    site.mirror("--heads-only").ok().never_shows("no upgrade");
    assert_eq!(site.offered(), "app.v5 app.v6");

    let first = site.digest();
    site.mirror("--heads-only").ok();
    assert_eq!(site.digest(), first);
}

#[test]
fn a_moved_minimum_version_keeps_the_way_up_to_it_and_names_what_it_cuts_off() {
    let site = Site::new();
    site.publish_app(1..=3);
    site.mirror("--min-version 2").ok();

    site.publish_app(1..=6);
    site.mirror("--min-version 6")
        .ok()
        .tells("has offered app.v2, but");
    assert_eq!(site.offered(), "app.v4 app.v5 app.v6");
}

#[test]
fn a_path_brings_its_dependencies_and_they_bring_their_paths() {
    let site = Site::new();
    let app = |head| Releases::chain("app", 1..=head).needing(1, "db", "1.0.0");
    site.publish(&[app(1), Releases::chain("db", [1])]);
    site.mirror("--package app --heads-only").ok();

    let app = app(3).needing(2, "db", ">=3.0.0");
    site.publish(&[app, Releases::chain("db", 1..=3)]);
    site.mirror("--package app --heads-only").ok();
    assert_eq!(site.offered(), "app.v2 app.v3 db.v2 db.v3");
}

#[test]
fn a_package_that_goes_is_named_once_and_has_its_path_when_it_comes_back() {
    let site = Site::new();
    let both = |head| [Releases::chain("app", 1..=head), Releases::chain("db", [1])];
    site.publish(&both(1));
    site.mirror("--package app --heads-only").ok();

    site.publish(&both(3));
    let run = site.mirror("--package db -o json").ok();
    let run = run.tells("will no longer offer the package app");
    assert_eq!(
        run.json()["catalogs"][0]["vanished"],
        json!([{"package": "app", "channel": null}])
    );
    site.mirror("--package db").ok().never_shows("no longer");

    site.mirror("--heads-only").ok();
    assert_eq!(site.offered(), "app.v2 app.v3 db.v1");
}

#[test]
fn an_unfiltered_catalog_keeps_its_digest_and_only_warns() {
    let site = Site::new();
    let mut objects = Releases::chain("app", [1]).objects(&site.source.host);
    let entries = json!([{"name": "app.v1"}]);
    objects.push(
        json!({"schema": "olm.channel", "package": "app", "name": "old", "entries": entries}),
    );
    publish(&site.source.host, &objects);
    site.mirror("").ok();

    site.publish_app(3..=4);
    site.mirror("")
        .ok()
        .tells("will no longer offer the channel old of app")
        .tells("has offered app.v1, but");
    assert_eq!(site.digest(), site.source.tags("")[CATALOG]);
}

#[test]
fn a_pinned_catalog_needs_a_tag_to_find_its_earlier_one() {
    let site = Site::two_releases_behind();
    let digest = &site.source.tags("")[CATALOG];
    let mirror = |name: &str| {
        site.user.run(&format!(
            "mirror {}/{name}@{digest} --to {} --heads-only",
            site.source.host, site.target.host
        ))
    };

    mirror("acme/index").ok().tells("has no tag under which");
    mirror(CATALOG).ok().tells("Keeping app.v3");
}

#[test]
fn a_recheck_puts_back_a_lost_layer_and_keeps_the_paths() {
    let site = Site::two_releases_behind();
    site.mirror("--heads-only").ok();

    let command = format!(
        "inspect --raw --tls-verify=false docker://{}/{CATALOG}",
        site.target.host
    );
    let child = site.user.skopeo(&command).ok().json()["manifests"][0]["digest"].take();
    let child = std::fs::read(site.target.blob_file(child.as_str().unwrap())).unwrap();
    let child: Value = serde_json::from_slice(&child).unwrap();
    let layer = &child["layers"].as_array().unwrap().last().unwrap()["digest"];
    std::fs::remove_file(site.target.blob_file(layer.as_str().unwrap())).unwrap();

    site.mirror("--heads-only").fails("cannot be read");
    site.mirror("--heads-only --recheck").ok();
    assert_eq!(site.offered(), "app.v3 app.v4");
}

#[test]
fn a_directory_shows_its_earlier_catalog() {
    let site = Site::new();
    for head in [2, 4] {
        site.publish_app(1..=head);
        site.mirror_to("oci:usb", "--heads-only").ok();
    }

    site.import("usb").ok();
    assert_eq!(site.offered(), "app.v3 app.v4");
}

#[test]
fn an_import_names_what_it_strands_and_its_record_lets_the_next_export_fix_that() {
    let site = Site::two_releases_behind();
    site.mirror_to("oci:usb", "--heads-only").ok();

    let run = site.import("usb").ok().tells("export again with `--since`");
    assert_eq!(
        run.json()["catalogs"][0]["stranded"][0]["bundles"],
        json!(["app.v2"])
    );

    site.mirror_to("oci:again", "--heads-only --since far/record.json")
        .ok();
    site.import("again").ok().never_shows("no upgrade");
    assert_eq!(site.offered(), "app.v3 app.v4");
}

#[test]
fn an_export_that_starts_afresh_is_not_undone_by_its_import() {
    let site = Site::two_releases_behind();
    site.mirror_to("oci:usb", "--heads-only --no-upgrade-paths")
        .ok();
    site.import("usb").ok().tells("has offered app.v2, but");

    site.mirror_to("oci:again", "--heads-only --since far/record.json")
        .ok()
        .never_shows("Keeping");
}

#[test]
fn a_record_without_channels_serves_by_its_bundles() {
    let site = Site::new();
    site.publish(&[Releases::chain("app", 1..=2), Releases::chain("db", [1])]);
    site.mirror("--heads-only --manifests-dir far").ok();

    let mut record = read_json(&site.user, "far/record.json");
    for image in record["images"].as_array_mut().unwrap() {
        image.as_object_mut().unwrap().remove("channels");
    }
    site.user.write("old.json", record.to_string());

    site.publish_app(3..=5);
    site.mirror_to("oci:usb", "--heads-only --since old.json")
        .ok()
        .tells("Keeping app.v3 and app.v4")
        .tells("the record lists db.v1, which no channel");
}

#[test]
fn an_earlier_catalog_that_cannot_be_read_is_not_taken_for_none() {
    let site = Site::two_releases_behind();
    let before = site.digest();
    let front = Server::before(&site.target, |request, forward| {
        if request.is("GET", "/acme/index/blobs/") {
            return reply(403);
        }
        forward(request)
    });

    site.mirror_to(&front.host, "--heads-only")
        .fails("the earlier catalog cannot be read")
        .tells("--no-upgrade-paths");
    assert_eq!(site.digest(), before);

    site.mirror_to(&front.host, "--heads-only --no-upgrade-paths")
        .ok()
        .tells("may get no upgrade");
    assert_eq!(site.offered(), "app.v4");
}

#[test]
fn a_target_that_speaks_only_after_a_write_takes_a_first_catalog_and_keeps_an_earlier_one() {
    let site = Site::new();
    let mirror_through_reticent_front = || {
        let has_written = Arc::new(AtomicBool::new(false));
        let front = Server::before(&site.target, move |request, forward| {
            if request.is("PUT", "/acme/index/manifests/") {
                has_written.store(true, Ordering::SeqCst);
            }
            let asks = request.is("HEAD", "/acme/index/") || request.is("GET", "/acme/index/");
            if asks && !has_written.load(Ordering::SeqCst) {
                return reply(403);
            }
            forward(request)
        });
        site.mirror_to(&front.host, "--heads-only")
    };

    site.publish_app(1..=2);
    mirror_through_reticent_front()
        .ok()
        .tells("taken for the first");

    site.publish_app(1..=4);
    mirror_through_reticent_front().fails("holds an earlier catalog that could not be read");
    assert_eq!(site.offered(), "app.v2");
}

#[test]
fn a_dependency_goes_as_little_beyond_a_maximum_version_as_it_can_and_says_so() {
    let site = Site::new();
    let app = Releases::chain("app", [1]).needing(1, "db", ">=2.0.0");
    site.publish(&[app, Releases::chain("db", 1..=3)]);

    site.mirror("--max-version 1.1")
        .ok()
        .tells("db.v2 is kept though it is above the maximum version 1.1 that is chosen for db");
    assert_eq!(site.offered(), "app.v1 db.v1 db.v2");

    // A bound on one package is none on those that it needs.
    site.mirror("--package app --max-version 1.1")
        .ok()
        .never_shows("maximum version");
}

#[test]
fn a_dependency_below_a_minimum_version_is_named() {
    let site = Site::new();
    let app = Releases::chain("app", [2]).needing(2, "db", "<2.0.0");
    site.publish(&[app, Releases::chain("db", 1..=2)]);

    site.mirror("--min-version 2")
        .ok()
        .tells("db.v1 is kept though it is below the minimum version 2.0.0");
}

/// Catalogs with one flaw each that an older opm serves, and words of the warning.
fn flawed_catalogs(host: &str) -> Vec<(Vec<Value>, &'static str)> {
    let app = || Releases::chain("app", 1..=2);
    let with_property = |kind: &str, value: Value| {
        let property = json!({"type": kind, "value": value});
        app().with_property(2, property).objects(host)
    };
    let with_object = |object: Value| [app().objects(host), vec![object]].concat();
    let with_package_property = |key: &str, value: &str| {
        let mut objects = app().objects(host);
        objects.last_mut().unwrap()["properties"][0]["value"][key] = json!(value);
        objects
    };
    let deprecation = json!({"reference": {"schema": "olm.bundle", "name": "app.v9"}});

    vec![
        (
            app().with_entry(2, "skipRange", "<v2.0.0").objects(host),
            "`skipRange`",
        ),
        (
            app().needing(2, "db", "soon").objects(host),
            "malformed range",
        ),
        (
            Releases::chain("a.b", 1..=2).objects(host),
            "the name of the package",
        ),
        (
            with_property("olm.gvk", json!({"version": "v1"})),
            "has no `kind`",
        ),
        (
            with_property("olm.csv.metadata", json!({"keywords": "a"})),
            "`keywords`",
        ),
        (
            with_package_property("version", "1.0.0"),
            "has the version 1.0.0 too",
        ),
        (with_package_property("release", "a+b"), "malformed release"),
        (
            with_object(json!({"schema": "acme.note", "name": "a", "Name": "b"})),
            "another case",
        ),
        (
            with_object(
                json!({"schema": "olm.deprecations", "package": "app", "entries": [deprecation]}),
            ),
            "has no `message`",
        ),
    ]
}

#[test]
fn a_flaw_that_an_images_own_server_may_accept_is_a_warning() {
    let site = Site::new();
    for (mut objects, words) in flawed_catalogs(&site.source.host) {
        objects.extend(Releases::chain("other", 1..=2).objects(&site.source.host));
        publish(&site.source.host, &objects);

        let package = objects[0]["name"].as_str().unwrap();
        for filter in [String::new(), format!("--package {package}")] {
            site.mirror(&filter)
                .ok()
                .tells("its own server may accept this")
                .tells(words);
        }
    }
}

#[test]
fn a_flaw_that_stops_every_server_is_refused_beside_one_that_does_not() {
    let site = Site::new();
    let two_heads = Releases::chain("app", 1..=2).with_entry(2, "replaces", "app.v0");
    site.publish(&[two_heads.with_entry(2, "skipRange", "<v2.0.0")]);

    site.mirror("")
        .fails("1 error, so its server would not start: nothing replaces or skips");
}

#[test]
fn a_directory_with_such_a_flaw_is_for_its_owner_to_fix() {
    let user = User::new();
    let app = Releases::chain("app", 1..=2).with_entry(2, "skipRange", "<v2.0.0");
    let text = as_text(&app.objects("localhost"));
    user.write("index/catalog.json", text);

    user.run("mirror index --to oci:usb --exclude localhost/app")
        .fails("its server would not start");
}

//! A year of monthly rounds, by the very commands of `docs/refreshing.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use crate::support::catalogs::{LABEL, as_text, parse};
use crate::support::images::{INDEX, Layer, MANIFEST, Shelf, sha256};
use crate::support::operator::{base_layer, digest_of, image_at};
use crate::support::proxy::request;
use crate::support::registry::Registry;
use crate::support::{BINARY, Run, User, repository, tree};

/// Each is named for the kind of edge that leads from its earlier versions.
const PACKAGES: [&str; 3] = ["replaces", "skips", "ranged"];
const RELEASES_IN_A_MONTH: u64 = 2;
/// Its export is lost on the way.
const MISSED_MONTH: u64 = 7;

/// A publisher whose catalog grows.
struct Publisher {
    registry: Registry,
    bundles: Vec<Value>,
    newest: u64,
}

impl Publisher {
    fn catalog(&self) -> String {
        format!("{}/acme/index:v1", self.registry.host)
    }

    fn release(&mut self) {
        for _ in 0..RELEASES_IN_A_MONTH {
            self.newest += 1;
            for package in PACKAGES {
                self.bundles.push(self.publish_bundle(package));
            }
        }

        let mut objects = self.bundles.clone();
        for package in PACKAGES {
            let entries: Vec<Value> = (1..=self.newest)
                .map(|minor| entry(package, minor))
                .collect();
            objects.push(
                json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}),
            );
            objects.push(json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": entries}));
        }
        self.publish_catalog(&objects);
    }

    fn publish_bundle(&self, package: &str) -> Value {
        let minor = self.newest;
        let [image, manager] = ["bundle", "operator"].map(|part| {
            let name = format!("{}/{package}/{part}", self.registry.host);
            let pushed = image_at(&format!("{name}:v{minor}"), &format!("{name} {minor}"));
            format!("{name}@{}", digest_of(&pushed))
        });

        let version = json!({"packageName": package, "version": format!("1.{minor}.0")});
        json!({
            "schema": "olm.bundle",
            "package": package,
            "name": name_of(package, minor),
            "image": image,
            "properties": [{"type": "olm.package", "value": version}],
            "relatedImages": [{"name": "manager", "image": manager}],
        })
    }

    fn publish_catalog(&self, objects: &[Value]) {
        let content = Layer::new()
            .file("configs/all.json", &as_text(objects))
            .bytes();
        let config = json!({
            "os": "linux",
            "architecture": "amd64",
            "config": {"Labels": {LABEL: "/configs"}, "Cmd": ["opm", "serve", "/configs"]},
            "rootfs": {"type": "layers", "diff_ids": [sha256(&base_layer()), sha256(&content)]},
        });
        Shelf::At(&self.catalog()).image_with(&config, &[base_layer(), content]);
    }
}

fn name_of(package: &str, minor: u64) -> String {
    format!("{package}.v1.{minor}.0")
}

fn minor_of(name: &Value) -> u64 {
    name.as_str()
        .unwrap()
        .split('.')
        .nth(2)
        .unwrap()
        .parse()
        .unwrap()
}

fn entry(package: &str, minor: u64) -> Value {
    let mut entry = json!({"name": name_of(package, minor)});
    if minor > 1 {
        entry["replaces"] = name_of(package, minor - 1).into();
    }

    match package {
        "skips" if minor > 2 && minor.is_multiple_of(2) => {
            entry["replaces"] = name_of(package, minor - 2).into();
            entry["skips"] = json!([name_of(package, minor - 1)]);
        }
        "ranged" => entry["skipRange"] = format!("<1.{minor}.0").into(),
        _ => {}
    }
    entry
}

/// The versions that a cluster at `installed` can get to, one upgrade after another.
fn reachable(installed: u64, entries: &[Value]) -> BTreeSet<u64> {
    let mut reached = BTreeSet::from([installed]);
    for _ in entries {
        for entry in entries {
            let own = minor_of(&entry["name"]);
            let skipped = entry["skips"].as_array().into_iter().flatten();
            let mut named = entry
                .get("replaces")
                .into_iter()
                .chain(skipped)
                .map(minor_of);
            let is_in_range = entry.get("skipRange").is_some() && installed < own;

            if is_in_range || named.any(|below| reached.contains(&below)) {
                reached.insert(own);
            }
        }
    }
    reached
}

/// Someone who follows the page, with a registry beside their cluster.
struct Administrator {
    user: User,
    registry: Registry,
}

impl Administrator {
    fn new(catalog: &str) -> Self {
        let user = User::new();
        user.install("bundle", &format!("exec '{BINARY}' \"$@\""));
        user.install("oc", "test -e \"$(dirname \"$3\")/catalog-source.yaml\"");

        let packages = PACKAGES.map(|name| json!({"name": name}));
        let set = json!({
            "apiVersion": "mirror.openshift.io/v2alpha1",
            "kind": "ImageSetConfiguration",
            "mirror": {"operators": [{"catalog": catalog, "packages": packages}]},
        });
        user.write("imageset.yaml", set.to_string());
        Self {
            user,
            registry: Registry::plain(),
        }
    }

    /// Runs the commands under a heading, with parts that suit small images.
    #[track_caller]
    fn follow(&self, heading: &str, month: u64, last: u64) -> Run {
        let page = fs::read_to_string(repository("docs/refreshing.md")).unwrap();
        let (_, section) = page.split_once(&format!("## {heading}\n")).unwrap();
        let commands = section
            .split("```")
            .nth(1)
            .unwrap()
            .trim_start_matches("sh");

        let commands = commands
            .replace("mirror.example", &self.registry.host)
            .replace("4G", "32K");
        let script = format!("set -e; MONTH=month{month}; LAST=month{last}; {commands}");
        self.user.shell(&script).ok()
    }

    fn bytes_on_medium(&self) -> usize {
        let mut files = tree(&self.user.path("usb"));
        files.remove(std::path::Path::new("record.json"));
        assert!(files.len() > 1, "the archive is not split");
        files.values().map(Vec::len).sum()
    }

    fn served_catalog(&self) -> Vec<Value> {
        let command = format!("render {}/operators/acme/index:v1", self.registry.host);
        parse(&self.user.run(&command).ok().stdout)
    }

    /// `image` is the original name, with a digest.
    fn has(&self, image: &Value) -> bool {
        let (_, path) = image.as_str().unwrap().split_once('/').unwrap();
        let question = format!("HEAD /v2/operators/{}", path.replace('@', "/manifests/"));
        let answer = request(&question).with("accept", format!("{INDEX}, {MANIFEST}"));
        answer.send_to(&self.registry.host).line == "200"
    }

    /// The registry has the images of each bundle that the catalog offers, and of no other.
    #[track_caller]
    fn assert_images_fit(&self, catalog: &[Value], published: &[Value]) {
        for bundle in published {
            let is_offered = catalog
                .iter()
                .any(|object| object["name"] == bundle["name"]);
            for image in [&bundle["image"], &bundle["relatedImages"][0]["image"]] {
                assert_eq!(self.has(image), is_offered, "{image} of {}", bundle["name"]);
            }
        }
    }
}

fn entries_by_package(catalog: &[Value]) -> BTreeMap<&str, &Vec<Value>> {
    let channels = catalog
        .iter()
        .filter(|object| object["schema"] == "olm.channel");
    channels
        .map(|channel| {
            (
                channel["package"].as_str().unwrap(),
                channel["entries"].as_array().unwrap(),
            )
        })
        .collect()
}

#[test]
fn after_each_month_every_earlier_head_can_upgrade_and_the_images_fit_the_catalog() {
    let mut publisher = Publisher {
        registry: Registry::plain(),
        bundles: Vec::new(),
        newest: 0,
    };
    let administrator = Administrator::new(&publisher.catalog());
    let mut heads = Vec::new();
    let mut last = 0;

    for month in 1..=12 {
        publisher.release();
        let is_first = month == 1;
        let export = if is_first {
            "The first month"
        } else {
            "Every later month"
        };
        administrator.follow(export, month, last);
        assert_eq!(
            administrator.bytes_on_medium() > base_layer().len(),
            is_first,
            "{month}"
        );
        if month == MISSED_MONTH {
            continue;
        }

        administrator.follow("Importing", month, last);
        if !is_first {
            administrator.follow("Deleting old images", month, last);
        }
        administrator
            .user
            .run(&format!("mirror --verify month{month}"))
            .ok();
        last = month;

        heads.push(publisher.newest);
        let catalog = administrator.served_catalog();
        administrator.assert_images_fit(&catalog, &publisher.bundles);
        let channels = entries_by_package(&catalog);
        for package in PACKAGES {
            for &head in &heads {
                let reached = reachable(head, channels[package]);
                assert!(
                    reached.contains(&publisher.newest),
                    "{package} {head} in {month}"
                );
            }
        }
        assert_eq!(
            channels["ranged"].len(),
            1,
            "its head upgrades from every version"
        );
    }

    let catalogs = administrator.registry.tags("operators/acme/index");
    assert_eq!(catalogs.len(), 1, "{catalogs:?}");
}

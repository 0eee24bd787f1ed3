//! A small catalog in which one package needs two others.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::images::{Layer, Shelf, sha256};
use super::operator::image_at;

pub(crate) const LABEL: &str = "operators.operatorframework.io.index.configs.v1";

fn package(name: &str) -> Value {
    json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"})
}

fn channel(package: &str, name: &str, entries: Value) -> Value {
    json!({"schema": "olm.channel", "package": package, "name": name, "entries": entries})
}

fn bundle(host: &str, package: &str, major: u32, more_properties: &[Value]) -> Value {
    let image = format!("{host}/{package}/bundle:v{major}");
    let manager = format!("{host}/{package}/operator:v{major}");

    let version = json!({"packageName": package, "version": format!("{major}.0.0")});
    let mut properties = vec![json!({"type": "olm.package", "value": version})];
    properties.extend_from_slice(more_properties);

    json!({
        "schema": "olm.bundle",
        "package": package,
        "name": format!("{package}.v{major}"),
        "image": image,
        "properties": properties,
        "relatedImages": [{"name": "", "image": image}, {"name": "manager", "image": manager}],
    })
}

/// `app.v4` needs the package `db` below 2.0.0, and `db.v1` an API of `certs`.
pub(crate) fn objects(host: &str) -> Vec<Value> {
    let api = json!({"group": "certs.example", "version": "v1", "kind": "Certificate"});
    let needs_api = json!({"type": "olm.gvk.required", "value": api});
    let provides_api = json!({"type": "olm.gvk", "value": api});
    let needs_db = json!({
        "type": "olm.package.required",
        "value": {"packageName": "db", "versionRange": "<2.0.0"},
    });

    let app_stable = json!([
        {"name": "app.v1"},
        {"name": "app.v2"},
        {"name": "app.v3", "replaces": "app.v1", "skips": ["app.v2"]},
    ]);
    let app_fast = json!([{"name": "app.v3"}, {"name": "app.v4", "replaces": "app.v3"}]);
    let db_stable = json!([{"name": "db.v1"}, {"name": "db.v2", "replaces": "db.v1"}]);

    vec![
        package("app"),
        package("db"),
        package("certs"),
        package("other"),
        channel("app", "stable", app_stable),
        channel("app", "fast", app_fast),
        channel("db", "stable", db_stable),
        channel("certs", "stable", json!([{"name": "certs.v1"}])),
        channel("other", "stable", json!([{"name": "other.v1"}])),
        bundle(host, "app", 4, &[needs_db]),
        bundle(host, "db", 1, &[needs_api]),
        bundle(host, "certs", 1, &[provides_api]),
        json!({"schema": "olm.deprecations", "package": "app", "entries": [
            {"reference": {"schema": "olm.bundle", "name": "app.v1"}, "message": "Old"},
            {"reference": {"schema": "olm.channel", "name": "fast"}, "message": "Ends soon"},
        ]}),
        json!({"schema": "acme.note", "package": "other"}),
        json!({"schema": "acme.note", "text": "For all"}),
        bundle(host, "app", 1, &[]),
        bundle(host, "app", 2, &[]),
        bundle(host, "app", 3, &[]),
        bundle(host, "db", 2, &[]),
        bundle(host, "other", 1, &[]),
    ]
}

/// A package with the one channel `stable`. Its releases go by their major versions.
pub(crate) struct Releases {
    package: &'static str,
    entries: BTreeMap<u32, Value>,
    properties: BTreeMap<u32, Vec<Value>>,
}

impl Releases {
    /// Each replaces the version before it, whether or not that is there.
    pub(crate) fn chain(package: &'static str, majors: impl IntoIterator<Item = u32>) -> Self {
        let mut entries = BTreeMap::new();
        for major in majors {
            let replaces = format!("{package}.v{}", major - 1);
            let name = format!("{package}.v{major}");
            entries.insert(major, json!({"name": name, "replaces": replaces}));
        }
        Self {
            package,
            entries,
            properties: BTreeMap::new(),
        }
    }

    pub(crate) fn with_entry(mut self, major: u32, key: &str, value: &str) -> Self {
        self.entries.get_mut(&major).unwrap()[key] = json!(value);
        self
    }

    pub(crate) fn with_property(mut self, major: u32, property: Value) -> Self {
        self.properties.entry(major).or_default().push(property);
        self
    }

    pub(crate) fn needing(self, major: u32, package: &str, range: &str) -> Self {
        let value = json!({"packageName": package, "versionRange": range});
        self.with_property(
            major,
            json!({"type": "olm.package.required", "value": value}),
        )
    }

    /// The package, its channel, and its bundles from the oldest on.
    pub(crate) fn objects(&self, host: &str) -> Vec<Value> {
        let entries = self.entries.values().cloned().collect();
        let mut objects = vec![
            package(self.package),
            channel(self.package, "stable", entries),
        ];
        for &major in self.entries.keys() {
            let properties = self.properties.get(&major).map_or(&[][..], Vec::as_slice);
            objects.push(bundle(host, self.package, major, properties));
        }
        objects
    }
}

pub(crate) fn as_text(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("{object:#}\n"))
        .collect()
}

/// Pushes a served catalog for two platforms, and the images that it names. Gives its reference.
pub(crate) fn publish(host: &str, objects: &[Value]) -> String {
    for object in objects {
        for related in object["relatedImages"].as_array().into_iter().flatten() {
            if let Some(image) = related["image"].as_str() {
                image_at(image, image);
            }
        }
    }

    let reference = format!("{host}/acme/index:v4.19");
    let shelf = Shelf::At(&reference);
    let amd64 = served_image(shelf, "amd64", objects);
    let arm64 = served_image(shelf, "arm64", objects);
    shelf.index(&[(&amd64, "linux/amd64"), (&arm64, "linux/arm64")]);
    reference
}

/// Its upper layer hides the base's catalog, and holds a cache that a filter makes stale.
fn served_image(shelf: Shelf<'_>, architecture: &str, objects: &[Value]) -> Value {
    let base = Layer::new()
        .file("bin/opm", architecture)
        .file("configs/earlier/catalog.json", "not a catalog")
        .bytes();
    let catalog = Layer::new()
        .file("configs/all.json", &as_text(objects))
        .file("configs/.wh..wh..opq", "")
        .file("tmp/cache/digest", "stale")
        .bytes();

    let config = json!({
        "os": "linux",
        "architecture": architecture,
        "config": {
            "Labels": {LABEL: "/configs"},
            "Entrypoint": ["/bin/opm"],
            "Cmd": ["serve", "/configs", "--cache-dir=/tmp/cache"],
        },
        "rootfs": {"type": "layers", "diff_ids": [sha256(&base), sha256(&catalog)]},
    });
    shelf.image_with(&config, &[base, catalog])
}

/// Pushes a catalog whose command names a cache that it lacks. Gives its reference.
pub(crate) fn publish_without_cache(host: &str, objects: &[Value]) -> String {
    let layer = Layer::new()
        .file("configs/all.json", &as_text(objects))
        .bytes();
    let config = json!({
        "os": "linux",
        "architecture": "amd64",
        "config": {
            "Labels": {LABEL: "/configs"},
            "Cmd": ["opm", "serve", "/configs", "--cache-dir=/tmp/cache"],
        },
        "rootfs": {"type": "layers", "diff_ids": [sha256(&layer)]},
    });

    let reference = format!("{host}/acme/uncached:v1");
    let shelf = Shelf::At(&reference);
    let image = shelf.image_with(&config, &[layer]);
    shelf.index(&[(&image, "linux/amd64")]);
    reference
}

/// Each object of a rendered catalog.
pub(crate) fn parse(rendered: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(rendered)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

//! A small catalog in which one package needs two others.

use serde_json::{Value, json};

use super::images::{Layer, Shelf};
use super::operator::image_at;

pub(crate) const LABEL: &str = "operators.operatorframework.io.index.configs.v1";

fn bundle(host: &str, package: &str, major: u32, more: &[Value]) -> Value {
    let (image, version) = (
        format!("{host}/{package}/bundle:v{major}"),
        format!("{major}.0.0"),
    );
    let own = json!({"type": "olm.package", "value": {"packageName": package, "version": version}});
    json!({
        "schema": "olm.bundle", "package": package, "name": format!("{package}.v{major}"), "image": image,
        "properties": Vec::from_iter([&own].into_iter().chain(more)),
        "relatedImages": [{"name": "", "image": image}, {"name": "manager", "image": format!("{host}/{package}/operator:v{major}")}],
    })
}

fn channel(package: &str, name: &str, entries: Value) -> Value {
    json!({"schema": "olm.channel", "package": package, "name": name, "entries": entries})
}

/// `app.v4` needs the package `db` below 2.0.0, and `db.v1` an API of `certs`.
pub(crate) fn objects(host: &str) -> Vec<Value> {
    let api = json!({"group": "certs.example", "version": "v1", "kind": "Certificate"});
    let needs_db = json!({"type": "olm.package.required", "value": {"packageName": "db", "versionRange": "<2.0.0"}});
    let mut all = Vec::from_iter(
        ["app", "db", "certs", "other"]
            .map(|name| json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"})),
    );
    all.extend([
        channel("app", "stable", json!([{"name": "app.v1"}, {"name": "app.v2"}, {"name": "app.v3", "replaces": "app.v1", "skips": ["app.v2"]}])),
        channel("app", "fast", json!([{"name": "app.v3"}, {"name": "app.v4", "replaces": "app.v3"}])),
        channel("db", "stable", json!([{"name": "db.v1"}, {"name": "db.v2", "replaces": "db.v1"}])),
        channel("certs", "stable", json!([{"name": "certs.v1"}])),
        channel("other", "stable", json!([{"name": "other.v1"}])),
        bundle(host, "app", 4, &[needs_db]),
        bundle(host, "db", 1, &[json!({"type": "olm.gvk.required", "value": api})]),
        bundle(host, "certs", 1, &[json!({"type": "olm.gvk", "value": api})]),
        json!({"schema": "olm.deprecations", "package": "app", "entries": [
            {"reference": {"schema": "olm.bundle", "name": "app.v1"}, "message": "Old"},
            {"reference": {"schema": "olm.channel", "name": "fast"}, "message": "Ends soon"},
        ]}),
        json!({"schema": "acme.note", "package": "other"}),
        json!({"schema": "acme.note", "text": "For all"}),
    ]);
    all.extend(
        [("app", 1), ("app", 2), ("app", 3), ("db", 2), ("other", 1)]
            .map(|(package, major)| bundle(host, package, major, &[])),
    );
    all
}

pub(crate) fn as_text(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("{object:#}\n"))
        .collect()
}

/// A served catalog for two platforms, and the images that it names.
pub(crate) fn publish(host: &str, objects: &[Value]) -> String {
    let related = objects
        .iter()
        .filter_map(|object| object["relatedImages"].as_array())
        .flatten();
    related
        .filter_map(|entry| entry["image"].as_str())
        .for_each(|image| _ = image_at(image, image));
    let reference = format!("{host}/acme/index:v4.19");
    let images = ["amd64", "arm64"].map(|architecture| {
        let settings = json!({"Labels": {LABEL: "/configs"}, "Entrypoint": ["/bin/opm"], "Cmd": ["serve", "/configs", "--cache-dir=/tmp/cache"]});
        let layers = [
            Layer::new().file("bin/opm", architecture).file("configs/earlier/catalog.json", "not a catalog").bytes(),
            Layer::new().file("configs/all.json", &as_text(objects)).file("configs/.wh..wh..opq", "").file("tmp/cache/digest", "stale").bytes(),
        ];
        let root = json!({"type": "layers", "diff_ids": layers.each_ref().map(|layer| super::images::sha256(layer))});
        Shelf::At(&reference).image_with(&json!({"os": "linux", "architecture": architecture, "config": settings, "rootfs": root}), &layers)
    });
    Shelf::At(&reference).index(&[(&images[0], "linux/amd64"), (&images[1], "linux/arm64")]);
    reference
}

/// Each object of a rendered catalog.
pub(crate) fn parse(rendered: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(rendered)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

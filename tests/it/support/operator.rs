//! A published operator: a bundle, and images named in each way that a CSV can.

use serde_json::{Value, json};

use super::images::{Layer, Shelf};
use super::{CSV, User};

pub(crate) const FIXTURE_IMAGE: &str = "registry.example/acme/widget-operator:v1.2.0";

pub(crate) fn digest_of(descriptor: &Value) -> String {
    descriptor["digest"].as_str().unwrap().to_owned()
}

/// The tag that a mirror gives an image which is named by digest.
pub(crate) fn keeper(digest: &str) -> String {
    format!("keep-{}", digest.replace(':', "-"))
}

pub(crate) fn base_layer() -> Vec<u8> {
    Layer::new()
        .file("base", &"shared by all ".repeat(25_000))
        .bytes()
}

/// An image on the shared base layer, whose own layer holds `content`.
pub(crate) fn image_at(reference: &str, content: &str) -> Value {
    Shelf::At(reference).image(
        &json!({"content": content}),
        &[base_layer(), Layer::new().file("own", content).bytes()],
    )
}

pub(crate) struct Operator {
    pub(crate) bundle: String,
    /// A container's image: an index of two platforms, by tag.
    pub(crate) manager: String,
    /// An init container's image, by tag and digest.
    pub(crate) setup: String,
    /// A `RELATED_IMAGE_*` value, by digest.
    pub(crate) database: String,
    /// Only in `relatedImages`, by tag.
    pub(crate) proxy: String,
}

impl Operator {
    /// Rewrites the user's `bundle/` to name images at `host`, and pushes all of them.
    pub(crate) fn publish(user: &User, host: &str) -> Self {
        let manager = format!("{host}/acme/manager:v1");
        let amd64 = image_at(&manager, "amd64");
        let arm64 = image_at(&manager, "arm64");
        Shelf::At(&manager).index(&[(&amd64, "linux/amd64"), (&arm64, "linux/arm64")]);

        let proxy = format!("{host}/other/deep/proxy:v2");
        image_at(&proxy, "proxy");

        let setup_image = image_at(&format!("{host}/acme/setup:v1"), "setup");
        let setup = format!("{host}/acme/setup:v1@{}", digest_of(&setup_image));

        let database_image = image_at(&format!("{host}/acme/db:v1"), "db");
        let database = format!("{host}/acme/db@{}", digest_of(&database_image));

        user.write(CSV, user.read(CSV).replace(FIXTURE_IMAGE, &manager));
        user.edit(
            CSV,
            "  relatedImages:\n",
            &format!("  relatedImages:\n    - {{name: proxy, image: '{proxy}'}}\n"),
        );
        let init = format!(
            "initContainers: [{{name: setup, image: '{setup}'}}]\n                containers:"
        );
        user.edit(CSV, "containers:", &init);
        let variables = format!(
            "env: [{{name: RELATED_IMAGE_DB, value: '{database}'}}]\n                    ports:"
        );
        user.edit(CSV, "ports:", &variables);

        let bundle = format!("{host}/acme/bundle:v1.2.0");
        user.publish(&bundle);
        Self {
            bundle,
            manager,
            setup,
            database,
            proxy,
        }
    }
}

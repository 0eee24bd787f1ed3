//! Many versions of the sample bundle, and an image to build their catalog on.

use serde_json::{Value, json};

use super::images::{Layer, Shelf, sha256};
use super::{CSV, User};

impl User {
    /// Makes `bundle/` the sample at this version, with no upgrade edge in its CSV.
    pub(crate) fn write_version(&self, version: &str) {
        self.copy_fixture("bundle");
        self.edit(CSV, "  replaces: widget-operator.v1.1.0\n", "");
        self.write(CSV, self.read(CSV).replace("1.2.0", version));
    }

    /// Pushes each version as `HOST/widget:vVERSION`.
    pub(crate) fn publish_versions(&self, host: &str, versions: &[&str]) {
        for version in versions {
            self.write_version(version);
            self.publish(&format!("{host}/widget:v{version}"));
        }
    }

    /// Stores each version as `local:registry.example/widget:vVERSION`.
    pub(crate) fn build_versions(&self, versions: &[&str]) {
        for version in versions {
            self.write_version(version);
            self.run(&format!("build -t registry.example/widget:v{version}"))
                .ok();
        }
    }
}

/// Pushes `HOST/opm:v1`, an index of two platforms with these programs. Gives its reference.
pub(crate) fn publish_base(host: &str, programs: &[&str]) -> String {
    let reference = format!("{host}/opm:v1");
    let shelf = Shelf::At(&reference);
    let amd64 = base_image(shelf, "amd64", programs);
    let arm64 = base_image(shelf, "arm64", programs);
    shelf.index(&[(&amd64, "linux/amd64"), (&arm64, "linux/arm64")]);
    reference
}

fn base_image(shelf: Shelf<'_>, architecture: &str, programs: &[&str]) -> Value {
    let mut layer = Layer::new();
    for program in programs {
        layer = layer.file(&format!("bin/{program}"), architecture);
    }
    let layer = layer.bytes();

    let config = json!({
        "os": "linux",
        "architecture": architecture,
        "config": {"User": "1001", "Env": ["PATH=/bin"], "Cmd": ["--help"]},
        "rootfs": {"type": "layers", "diff_ids": [sha256(&layer)]},
    });
    shelf.image_with(&config, &[layer])
}

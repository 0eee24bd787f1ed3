//! Images made by hand, as other builders and damaged stores leave them.

use std::path::Path;

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::proxy::request;
use super::{User, repository, tree};

pub(crate) const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(crate) const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub(crate) const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
pub(crate) const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";

pub(crate) fn sha256(bytes: &[u8]) -> String {
    let hash = digest(&SHA256, bytes);
    let hex: String = hash
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("sha256:{hex}")
}

pub(crate) fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": sha256(bytes), "size": bytes.len()})
}

/// A tar archive. Names are written raw, however hostile.
pub(crate) struct Layer(tar::Builder<Vec<u8>>);

impl Layer {
    pub(crate) fn new() -> Self {
        Self(tar::Builder::new(Vec::new()))
    }

    /// The files of one of the fixture's directories, with no entry for the directory.
    pub(crate) fn fixture(mut self, directory: &str, mode: u32) -> Self {
        for (path, bytes) in tree(&repository("fixtures/widget").join(directory)) {
            let path = Path::new(".").join(directory).join(path);
            self = self.entry(
                path.to_str().unwrap(),
                tar::EntryType::Regular,
                mode,
                "",
                &bytes,
            );
        }
        self
    }

    pub(crate) fn whole_fixture() -> Self {
        Self::new()
            .fixture("manifests", 0o644)
            .fixture("metadata", 0o644)
            .fixture("tests", 0o644)
    }

    pub(crate) fn file(self, path: &str, content: &str) -> Self {
        self.entry(path, tar::EntryType::Regular, 0o644, "", content.as_bytes())
    }

    pub(crate) fn link(self, path: &str, target: &str) -> Self {
        self.entry(path, tar::EntryType::Symlink, 0o777, target, b"")
    }

    pub(crate) fn entry(
        mut self,
        path: &str,
        kind: tar::EntryType,
        mode: u32,
        target: &str,
        content: &[u8],
    ) -> Self {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(content.len() as u64);
        header.set_cksum();

        self.0.append(&header, content).unwrap();
        self
    }

    pub(crate) fn bytes(self) -> Vec<u8> {
        self.0.into_inner().unwrap()
    }
}

/// The labels that the fixture's image should have.
pub(crate) fn fixture_labels() -> Value {
    let text =
        std::fs::read_to_string(repository("fixtures/widget/metadata/annotations.yaml")).unwrap();
    text.lines()
        .filter_map(|line| line.trim().split_once(": "))
        .collect()
}

/// Where hand-made content goes.
#[derive(Clone, Copy)]
pub(crate) enum Shelf<'a> {
    /// `acme/widget:v1` at this host.
    Registry(&'a str),
    /// `HOST/PATH:TAG`.
    At(&'a str),
    /// The user's layout `made/`.
    Layout(&'a User),
}

impl Shelf<'_> {
    /// Stores a blob, and gives its descriptor.
    pub(crate) fn blob(self, media_type: &str, bytes: &[u8]) -> Value {
        match self {
            Self::Registry(host) => Tagged::usual(host).put_blob(bytes),
            Self::At(reference) => Tagged::parse(reference).put_blob(bytes),
            Self::Layout(user) => {
                let path = sha256(bytes).replace(':', "/");
                user.write(format!("made/blobs/{path}"), bytes);
            }
        }
        descriptor(media_type, bytes)
    }

    /// Stores a manifest under the tag, with white space that a careless copy would lose.
    pub(crate) fn manifest(self, manifest: &Value) -> Value {
        let media_type = manifest["mediaType"].as_str().unwrap();
        let bytes = format!(" {manifest:#}\n").into_bytes();

        match self {
            Self::Registry(host) => Tagged::usual(host).put_manifest(media_type, &bytes),
            Self::At(reference) => Tagged::parse(reference).put_manifest(media_type, &bytes),
            Self::Layout(user) => {
                let index =
                    json!({"schemaVersion": 2, "manifests": [self.blob(media_type, &bytes)]});
                user.write("made/oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
                user.write("made/index.json", index.to_string());
            }
        }
        descriptor(media_type, &bytes)
    }

    /// An image that states no platform.
    pub(crate) fn image(self, labels: &Value, layers: &[Vec<u8>]) -> Value {
        self.image_on("/", labels, layers)
    }

    pub(crate) fn image_on(self, platform: &str, labels: &Value, layers: &[Vec<u8>]) -> Value {
        let (os, architecture) = platform.split_once('/').unwrap();
        let config = json!({
            "architecture": architecture,
            "os": os,
            "config": {"Labels": labels},
            "rootfs": {"type": "layers"},
        });
        self.image_with(&config, layers)
    }

    pub(crate) fn image_with(self, config: &Value, layers: &[Vec<u8>]) -> Value {
        let layers: Vec<Value> = layers.iter().map(|layer| self.blob(LAYER, layer)).collect();
        let config = self.blob(CONFIG, config.to_string().as_bytes());
        self.manifest(&json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": config,
            "layers": layers,
        }))
    }

    /// Each child with its platform as `os/architecture`, or `""` for none.
    pub(crate) fn index(self, children: &[(&Value, &str)]) -> Value {
        let mut entries = Vec::new();
        for &(child, platform) in children {
            let mut entry = child.clone();
            if let Some((os, architecture)) = platform.split_once('/') {
                entry["platform"] = json!({"os": os, "architecture": architecture});
            }
            entries.push(entry);
        }
        self.manifest(&json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": entries}))
    }
}

/// A tag in a registry.
struct Tagged<'a> {
    host: &'a str,
    repository: &'a str,
    tag: &'a str,
}

impl<'a> Tagged<'a> {
    fn usual(host: &'a str) -> Self {
        Self {
            host,
            repository: "acme/widget",
            tag: "v1",
        }
    }

    fn parse(reference: &'a str) -> Self {
        let (host, path) = reference.split_once('/').unwrap();
        let (repository, tag) = path.split_once(':').unwrap();
        Self {
            host,
            repository,
            tag,
        }
    }

    fn put_blob(&self, bytes: &[u8]) {
        let opened =
            request(&format!("POST /v2/{}/blobs/uploads/", self.repository)).send_to(self.host);
        let upload = opened.header("location").unwrap();

        let closed = request(&format!("PUT {upload}&digest={}", sha256(bytes)))
            .with_body(bytes)
            .send_to(self.host);
        assert_eq!(closed.line, "201");
    }

    fn put_manifest(&self, media_type: &str, bytes: &[u8]) {
        let stored = request(&format!(
            "PUT /v2/{}/manifests/{}",
            self.repository, self.tag
        ))
        .with("content-type", media_type)
        .with_body(bytes)
        .send_to(self.host);
        assert_eq!(
            stored.line,
            "201",
            "{}",
            String::from_utf8_lossy(&stored.body)
        );
    }
}

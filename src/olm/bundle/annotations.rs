//! The map in `metadata/annotations.yaml`.

use std::collections::BTreeMap;

use crate::kube::decode;
use crate::yaml::{Document, Node};

pub(crate) const FILE: &str = "metadata/annotations.yaml";
pub(crate) const PREFIX: &str = "operators.operatorframework.io.bundle.";
pub(crate) const MEDIA_TYPE: &str = "operators.operatorframework.io.bundle.mediatype.v1";
pub(crate) const MANIFESTS: &str = "operators.operatorframework.io.bundle.manifests.v1";
pub(crate) const METADATA: &str = "operators.operatorframework.io.bundle.metadata.v1";
pub(crate) const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";
pub(crate) const CHANNELS: &str = "operators.operatorframework.io.bundle.channels.v1";
pub(crate) const DEFAULT_CHANNEL: &str = "operators.operatorframework.io.bundle.channel.default.v1";
pub(crate) const SCORECARD: &str = "operators.operatorframework.io.test.config.v1";
pub(crate) const SCORECARD_MEDIA_TYPE: &str = "operators.operatorframework.io.test.mediatype.v1";
pub(crate) const OPENSHIFT_VERSIONS: &str = "com.redhat.openshift.versions";
pub(crate) const REGISTRY_V1: &str = "registry+v1";

/// What a bundle says of itself to catalogs: its package, channels and directories.
#[derive(Clone, Copy)]
pub(crate) struct Annotations<'a> {
    map: Node<'a>,
}

impl<'a> Annotations<'a> {
    /// The annotations of a document that has a map of them, with nothing but scalars in it.
    pub(crate) fn of(document: &'a Document) -> Option<Self> {
        let map = document.root().field("annotations");
        let is_readable = map.is_map() && decode::fits(document.root(), "AnnotationsFile");
        is_readable.then_some(Self { map })
    }

    /// For a document that [`Self::of`] has taken before. That check reads every annotation.
    pub(super) fn of_checked(document: &'a Document) -> Self {
        Self {
            map: document.root().field("annotations"),
        }
    }

    pub(crate) fn node(self) -> Node<'a> {
        self.map
    }

    pub(crate) fn get(self, key: &str) -> Node<'a> {
        self.map.get(key)
    }

    /// A value as it was typed, unless it is empty.
    pub(crate) fn value(self, key: &str) -> Option<&'a str> {
        let value = as_typed(self.get(key));
        if value.is_empty() { None } else { Some(value) }
    }

    /// The names in the comma-separated list of channels.
    pub(crate) fn channels(self) -> Vec<&'a str> {
        let Some(list) = self.value(CHANNELS) else {
            return Vec::new();
        };
        list.split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// Every annotation as the label that an image should carry.
    pub(crate) fn labels(self) -> BTreeMap<String, String> {
        self.map
            .entries()
            .map(|(key, value)| (key.to_owned(), as_typed(value).to_owned()))
            .collect()
    }
}

/// `4.10` stays `4.10`; null is the empty string.
pub(crate) fn as_typed(value: Node<'_>) -> &str {
    value.set().and_then(Node::as_written).unwrap_or_default()
}

/// Whether a label says what an annotation says, as typed or as the Go tools would convert it.
pub(crate) fn label_agrees(label: &str, value: Node<'_>) -> bool {
    label == as_typed(value) || label == value.text()
}

//! The name of one kind of Kubernetes object in one version.

use std::fmt;

use crate::yaml::Node;

/// A group, version and kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Api {
    /// The core group has the empty name.
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) kind: String,
}

impl Api {
    pub(crate) fn new(group: &str, version: &str, kind: &str) -> Self {
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
        }
    }

    /// From an entry of `customresourcedefinitions`, whose name is `<plural>.<group>`.
    pub(crate) fn of_described_crd(entry: Node<'_>) -> Self {
        let name = entry.field("name").text();
        let group = name.split_once('.').map_or(&*name, |(_, group)| group);
        Self::new(
            group,
            &entry.field("version").text(),
            &entry.field("kind").text(),
        )
    }

    /// From a mapping with the three fields.
    pub(crate) fn of_fields(entry: Node<'_>) -> Self {
        Self::new(
            &entry.field("group").text(),
            &entry.field("version").text(),
            &entry.field("kind").text(),
        )
    }

    /// As in `apps/v1`, or `v1` for the core group.
    pub(crate) fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version(), self.kind)
    }
}

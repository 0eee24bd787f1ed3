//! One of the files that point clusters and container tools at a mirror.

use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::yaml::write::struct_to_yaml;

/// A cluster file's name and content.
pub(crate) struct ClusterFile {
    pub(crate) name: &'static str,
    pub(crate) text: String,
    /// Whether it leads to no image.
    pub(crate) is_empty: bool,
    /// Whether the options ask for this kind of file.
    pub(crate) is_asked_for: bool,
}

/// An object to apply to a cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClusterObject<Spec> {
    pub(super) api_version: &'static str,
    pub(super) kind: &'static str,
    pub(super) metadata: ObjectName,
    pub(super) spec: Spec,
}

/// As much of an object's metadata as these files have.
#[derive(Serialize)]
pub(super) struct ObjectName {
    pub(super) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) namespace: Option<String>,
}

impl ClusterFile {
    /// A file that every run gives.
    pub(crate) fn new(name: &'static str, text: String) -> Self {
        Self {
            name,
            text,
            is_empty: false,
            is_asked_for: true,
        }
    }

    /// A YAML document for each object.
    pub(super) fn of_objects(
        name: &'static str,
        objects: &[ClusterObject<impl Serialize>],
    ) -> Result<Self> {
        let documents: Vec<String> = objects.iter().map(struct_to_yaml).collect::<Result<_>>()?;
        Ok(Self {
            is_empty: objects.is_empty(),
            ..Self::new(name, documents.join("---\n"))
        })
    }

    /// Whether it is one to apply to a cluster.
    pub(crate) fn holds_objects(&self) -> bool {
        let is_for_nodes = self.name.contains('/');
        let ending = Path::new(self.name).extension();
        !is_for_nodes && ending.is_some_and(|ending| ending == "yaml")
    }

    /// A file that is not wanted is only worth writing over an earlier one, which would otherwise
    /// be applied with the rest and lead to that run's mirror.
    pub(crate) fn is_wanted(&self) -> bool {
        self.is_asked_for && !self.is_empty
    }
}

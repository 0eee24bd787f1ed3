//! An install by OLM v1 on a cluster: its ClusterExtension, and the objects that belong to it.

use serde_json::Value;

use super::{EXTENSIONS, Rendered};
use crate::olm::install::paths::escaped;
use crate::olm::install::{CRDS, Install, Known, Query, list_path, name_of, text};

/// What Helm calls one install. It has the name of its ClusterExtension.
pub(crate) struct HelmRelease<'a> {
    pub(crate) name: &'a str,
    /// `None` before the first install.
    pub(crate) extension: Option<&'a Value>,
    install: &'a Install<'a>,
}

impl<'a> HelmRelease<'a> {
    /// That of the ClusterExtension for the bundle's package in the namespace. Without one, it is
    /// the release that a ClusterExtension named after the package would make.
    pub(crate) fn find(install: &'a Install<'a>) -> Known<Self> {
        let package = install.bundle.package().unwrap_or_default();
        let extensions = install.facts.list(EXTENSIONS, None, "clusterextensions")?;
        let extension = extensions.iter().find(|extension| {
            let spec = &extension["spec"];
            spec["source"]["catalog"]["packageName"] == package
                && spec["namespace"] == install.namespace
        });

        Ok(Self {
            name: extension.map_or(package, name_of),
            extension,
            install,
        })
    }

    /// The labels that OLM v1 puts on each object that it applies.
    pub(super) fn selector(&self) -> String {
        let prefix = "olm.operatorframework.io/owner";
        format!("{prefix}-kind=ClusterExtension,{prefix}-name={}", self.name)
    }

    /// Whether Helm would take an object over. It does so only if the object has its marks.
    pub(crate) fn adopts(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        let annotations = &metadata["annotations"];
        metadata["labels"]["app.kubernetes.io/managed-by"] == "Helm"
            && annotations["meta.helm.sh/release-name"] == self.name
            && annotations["meta.helm.sh/release-namespace"] == self.install.namespace
    }

    /// The metadata of the object that stands where OLM v1 would put this one.
    pub(crate) fn occupant(&self, object: &Rendered<'_>) -> Known<Option<&'a Value>> {
        let facts = self.install.facts;
        let Some(resource) = facts.resource(&object.api_version, &object.kind)? else {
            return Ok(None);
        };

        let plural = text(&resource["name"]);
        let list = list_path(&object.api_version, object.namespace.as_deref(), plural);
        facts.metadata_of(&list, &object.name, &[])
    }

    /// The metadata of the CRDs that the release has installed.
    pub(crate) fn crds(&self) -> Known<&'a [Value]> {
        if self.extension.is_none() {
            return Ok(&[]);
        }
        let list = list_path(CRDS, None, "customresourcedefinitions");
        let path = format!("{list}?labelSelector={}", escaped(&self.selector()));
        self.install.facts.listed(Query::Names(path))
    }
}

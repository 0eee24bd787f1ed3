//! One entry in the list of what an install creates.

use crate::kube::split_api_version;
use crate::olm::bundle::{Api, CSV_KIND};

/// What must be deleted for an object to go, in the order of an uninstall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RemovedWith {
    /// In OLM v1, the ClusterExtension.
    Extension,
    Subscription,
    Csv,
    Crd,
    /// It stays until someone deletes it by name.
    Nothing,
}

/// An object that an install creates, or several whose names only the cluster knows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FootprintItem {
    pub(crate) removed_with: RemovedWith,
    pub(crate) kind: String,
    pub(crate) group: String,
    /// `None` for what has none, and for what may be in any.
    pub(crate) namespace: Option<String>,
    /// `None` for objects whose names only the cluster knows.
    pub(crate) name: Option<String>,
    /// Whether it is one of the users' custom resources.
    pub(crate) is_data: bool,
    /// Whether it is a copy of the CSV, or of one of its roles or bindings, which OLM puts into
    /// each namespace that the operator watches.
    pub(crate) is_copy: bool,
    pub(crate) finalizers: Vec<String>,
    /// Why the cluster would not say whether it is there.
    pub(crate) unknown: Option<String>,
    /// What kubectl calls its type.
    pub(super) resource: String,
    pub(super) version: String,
    pub(super) found_by: FoundBy,
}

/// How to find an item's objects on a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FoundBy {
    Name,
    /// By this selector, in any namespace.
    Labels(String),
    /// Every object of the kind, in its namespace or in all.
    Kind,
    /// By the package or the CSV that its `spec` names.
    Spec,
}

impl FootprintItem {
    /// An item with no namespace and no name.
    pub(super) fn new(removed_with: RemovedWith, api: &str, kind: &str) -> Self {
        let (group, version) = split_api_version(api);
        let resource = format!("{}.{group}", kind.to_lowercase());

        Self {
            removed_with,
            kind: kind.to_owned(),
            group: group.to_owned(),
            namespace: None,
            name: None,
            is_data: false,
            is_copy: false,
            finalizers: Vec::new(),
            unknown: None,
            resource: resource.trim_end_matches('.').to_owned(),
            version: version.to_owned(),
            found_by: FoundBy::Name,
        }
    }

    /// The custom resources that users create of a CRD.
    pub(super) fn of_users(removed_with: RemovedWith, crd_name: &str, api: &Api) -> Self {
        Self {
            is_data: true,
            resource: crd_name.to_owned(),
            found_by: FoundBy::Kind,
            ..Self::new(removed_with, &api.api_version(), &api.kind)
        }
    }

    pub(super) fn inside(mut self, namespace: &str) -> Self {
        self.namespace = Some(namespace.to_owned());
        self
    }

    pub(super) fn named(mut self, name: &str) -> Self {
        self.name = Some(name.to_owned());
        self
    }

    pub(super) fn found_by(mut self, found_by: FoundBy) -> Self {
        self.found_by = found_by;
        self
    }

    /// Whether it is the operator's CSV itself, and no copy.
    pub(super) fn is_own_csv(&self) -> bool {
        self.kind == CSV_KIND && !self.is_copy
    }
}

//! The ClusterServiceVersion (CSV): the manifest that tells OLM how to run an operator.

use std::borrow::Cow;
use std::collections::BTreeMap;

use semver::Prerelease;

use super::{Api, Manifest};
use crate::base::go::range::Range;
use crate::base::go::version::{self, Version};
use crate::kube::containers_of;
use crate::yaml::Node;

/// The fields that a webhook definition has in common with an admission webhook.
pub(crate) const ADMISSION_FIELDS: [&str; 7] = [
    "admissionReviewVersions",
    "failurePolicy",
    "matchPolicy",
    "objectSelector",
    "rules",
    "sideEffects",
    "timeoutSeconds",
];

/// The annotation that says when a CSV was generated.
pub(crate) const CREATED_AT: &str = "createdAt";

/// A version and, if there is one, its release. Upgrades go from a lower rank to a higher.
pub(crate) type Rank = (Version, Option<Prerelease>);

/// A view of a manifest as a CSV.
#[derive(Clone, Copy)]
pub(crate) struct Csv<'a> {
    pub(crate) manifest: &'a Manifest,
}

impl<'a> Csv<'a> {
    pub(crate) fn new(manifest: &'a Manifest) -> Self {
        Self { manifest }
    }

    pub(crate) fn root(self) -> Node<'a> {
        self.manifest.root()
    }

    pub(crate) fn name(self) -> Node<'a> {
        self.root().fields("metadata.name")
    }

    pub(crate) fn annotations(self) -> Node<'a> {
        self.root().fields("metadata.annotations")
    }

    /// Follows a dotted path from `spec`.
    pub(crate) fn spec(self, path: &str) -> Node<'a> {
        self.root().field("spec").fields(path)
    }

    /// `None` if it is absent or malformed.
    pub(crate) fn version(self) -> Option<Version> {
        version::lenient(self.spec("version").as_str()?)
    }

    /// The version and release, in the order of upgrades. Rebuilds are told apart by their build
    /// metadata.
    pub(crate) fn rank(self) -> Option<Rank> {
        let release = Prerelease::new(&self.spec("release").text())
            .ok()
            .filter(|release| !release.is_empty());
        Some((self.version()?, release))
    }

    /// Whether the annotation `olm.skipRange` lets this CSV take over from that version.
    pub(crate) fn skip_range_covers(self, version: &Version) -> bool {
        let range = self.annotations().get("olm.skipRange").text();
        Range::parse(&range).is_ok_and(|range| range.contains(version))
    }

    /// The modes that are supported.
    pub(crate) fn install_modes(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.spec("installModes")
            .items()
            .filter(|mode| mode.field("supported").is_true())
            .map(|mode| mode.field("type").text())
    }

    pub(crate) fn supports_install_mode(self, mode: &str) -> bool {
        let entries = self.spec("installModes").items_with("type", mode);
        entries
            .iter()
            .any(|entry| entry.field("supported").is_true())
    }

    pub(crate) fn owned_crds(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec("customresourcedefinitions.owned").items()
    }

    /// The entries for one owned CRD, of which each version has its own.
    pub(crate) fn owned_entries_of(self, crd_name: &str) -> Vec<Node<'a>> {
        self.spec("customresourcedefinitions.owned")
            .items_with("name", crd_name)
    }

    pub(crate) fn required_crds(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec("customresourcedefinitions.required").items()
    }

    pub(crate) fn owned_api_services(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec("apiservicedefinitions.owned").items()
    }

    /// Of the owned API services with one group and version, OLM registers only the last.
    pub(crate) fn registered_api_services(self) -> impl Iterator<Item = Node<'a>> {
        let mut by_name = BTreeMap::new();
        for service in self.owned_api_services() {
            by_name.insert(Api::of_fields(service).api_version(), service);
        }
        by_name.into_values()
    }

    pub(crate) fn required_api_services(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec("apiservicedefinitions.required").items()
    }

    /// The owned CRDs whose name has a group, then the owned API services, each with its entry.
    pub(crate) fn provided_apis(self) -> impl Iterator<Item = (Api, Node<'a>)> {
        let crds = self
            .owned_crds()
            .filter(|entry| entry.field("name").text().contains('.'))
            .map(|entry| (Api::of_described_crd(entry), entry));
        let services = self
            .owned_api_services()
            .map(|entry| (Api::of_fields(entry), entry));
        crds.chain(services)
    }

    /// The required CRDs, then the required API services.
    pub(crate) fn required_apis(self) -> impl Iterator<Item = Api> {
        let crds = self.required_crds().map(Api::of_described_crd);
        let services = self.required_api_services().map(Api::of_fields);
        crds.chain(services)
    }

    pub(crate) fn deployments(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.spec("install.spec.deployments").items()
    }

    /// The first deployment of this name.
    pub(crate) fn deployment(self, name: &str) -> Option<Node<'a>> {
        self.spec("install.spec.deployments")
            .item_with("name", name)
    }

    /// The `template` of each deployment: the `metadata` and `spec` of its pods.
    pub(crate) fn pod_templates(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.deployments()
            .map(|deployment| deployment.fields("spec.template"))
    }

    /// The annotations that a template's pods get. OLM copies the CSV's over the template's own.
    pub(crate) fn annotations_of_pods(
        self,
        template: Node<'a>,
    ) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let copied = self.annotations();
        let own = template.fields("metadata.annotations").entries();
        own.filter(move |(key, _)| !copied.get(key).is_present())
            .chain(copied.entries())
    }

    /// The pod spec of every deployment.
    pub(crate) fn pods(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.deployments()
            .map(|deployment| deployment.fields("spec.template.spec"))
    }

    /// The containers and init containers of every deployment.
    pub(crate) fn containers(self) -> impl Iterator<Item = Node<'a>> {
        self.pods().flat_map(containers_of)
    }

    pub(crate) fn webhooks(self) -> impl Iterator<Item = Node<'a>> {
        self.spec("webhookdefinitions").items()
    }

    /// The entries of `permissions`, then those of `clusterPermissions`.
    pub(crate) fn permission_entries(self) -> impl Iterator<Item = PermissionEntry<'a>> + Clone {
        let namespaced = self.spec("install.spec.permissions").items();
        let cluster_wide = self.spec("install.spec.clusterPermissions").items();
        namespaced
            .map(PermissionEntry::namespaced)
            .chain(cluster_wide.map(PermissionEntry::cluster_wide))
    }

    /// The rules of all permissions, of either scope.
    pub(crate) fn policy_rules(self) -> impl Iterator<Item = Node<'a>> {
        self.permission_entries()
            .flat_map(|entry| entry.rules().items())
    }
}

/// An entry of `permissions` or `clusterPermissions`: the rights of one service account.
#[derive(Clone, Copy)]
pub(crate) struct PermissionEntry<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) is_cluster_wide: bool,
}

impl<'a> PermissionEntry<'a> {
    fn namespaced(node: Node<'a>) -> Self {
        Self {
            node,
            is_cluster_wide: false,
        }
    }

    fn cluster_wide(node: Node<'a>) -> Self {
        Self {
            node,
            is_cluster_wide: true,
        }
    }

    pub(crate) fn account(self) -> Node<'a> {
        self.node.field("serviceAccountName")
    }

    pub(crate) fn rules(self) -> Node<'a> {
        self.node.field("rules")
    }
}

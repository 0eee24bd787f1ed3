//! One file of the manifests directory.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::compression::StoredSize;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};
use crate::base::wording::quote;
use crate::kube::decode::{self, Discrepancy};
use crate::kube::metadata::{ObjectMetadata, View};
use crate::kube::schema::Analysis;
use crate::kube::split_api_version;
use crate::yaml::{Document, Node, NodeId};

pub(crate) const CSV_KIND: &str = "ClusterServiceVersion";
pub(crate) const CRD_KIND: &str = "CustomResourceDefinition";
pub(super) const CRD_V1: &str = "apiextensions.k8s.io/v1";
pub(super) const CRD_V1BETA1: &str = "apiextensions.k8s.io/v1beta1";

/// The kinds that operator-sdk, opm and OLM v1 allow in a bundle.
pub(crate) const SUPPORTED_KINDS: [&str; 22] = [
    "ClusterRole",
    "ClusterRoleBinding",
    CSV_KIND,
    "ConfigMap",
    "ConsoleCLIDownload",
    "ConsoleLink",
    "ConsolePlugin",
    "ConsoleQuickStart",
    "ConsoleYAMLSample",
    CRD_KIND,
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PodMonitor",
    "PriorityClass",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
    "VerticalPodAutoscaler",
];

/// The built-in kinds whose Go types are known, under the same names.
const BUILT_IN_KINDS: [&str; 11] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PriorityClass",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
];

/// A parsed file, which should hold one Kubernetes object.
///
/// What is worked out from the file alone is kept here, since bundles share manifests.
#[derive(Debug)]
pub(crate) struct Manifest {
    document: Document,
    /// Empty unless the document is an object.
    kind: String,
    api_version: String,
    differences: OnceLock<Vec<(NodeId, Discrepancy)>>,
    pub(super) size: StoredSize,
    pub(super) schemas: OnceLock<Analysis>,
}

impl Manifest {
    pub(crate) fn parse(path: &str, bytes: Bytes, limits: &Limits) -> Result<Self> {
        Document::parse(Arc::new(Source::new(path, bytes)), limits).map(Self::new)
    }

    pub(crate) fn new(document: Document) -> Self {
        let root = document.root();
        let kind = match object_fault(root) {
            None => root.get("kind").str().to_owned(),
            Some(_) => String::new(),
        };
        let api_version = root.get("apiVersion").str().to_owned();

        Self {
            document,
            kind,
            api_version,
            differences: OnceLock::new(),
            size: StoredSize::default(),
            schemas: OnceLock::new(),
        }
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn path(&self) -> &str {
        self.document.path()
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.document.root()
    }

    /// Empty unless the file holds an object.
    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }

    pub(crate) fn api_version(&self) -> &str {
        &self.api_version
    }

    pub(crate) fn metadata(&self) -> ObjectMetadata<'_> {
        let view = match self.kind() {
            CSV_KIND | CRD_KIND => View::Typed,
            _ => View::Untyped,
        };
        ObjectMetadata::of(self.root(), view)
    }

    /// Why the file is neither an object nor null.
    pub(crate) fn decode_fault(&self) -> Option<(Location, String)> {
        if let Some((location, message)) = self.document.syntax_error() {
            return Some((location, message.to_owned()));
        }
        let fault = object_fault(self.root().set()?)?;
        Some((fault.node.location(), fault.message))
    }

    /// Whether it is of a kind that every cluster has, and that is neither CSV nor CRD.
    pub(crate) fn is_built_in(&self) -> bool {
        BUILT_IN_KINDS.contains(&self.kind())
    }

    /// Whether an object of one of the [`SUPPORTED_KINDS`] belongs to a namespace.
    pub(crate) fn is_namespaced(&self) -> bool {
        let kind = self.kind();
        let is_of_cluster = kind.starts_with("ClusterRole")
            || kind.starts_with("Console")
            || matches!(kind, CRD_KIND | "PriorityClass");
        !is_of_cluster
    }

    /// Whether OLM takes the object for a built-in one, by its kind, though it is of another group.
    pub(crate) fn is_namesake(&self) -> bool {
        let Some(built_in) = self.fixed_api_version() else {
            return false;
        };
        let (group, _) = split_api_version(self.api_version());
        let (built_in_group, _) = split_api_version(built_in);
        !group.is_empty() && group != built_in_group
    }

    /// The API version under which OLM sends the object: for some kinds that is v1, whatever the
    /// file says.
    pub(crate) fn sent_as(&self) -> &str {
        self.fixed_api_version().unwrap_or(self.api_version())
    }

    /// Whether OLM sends the object as it stands, without decoding it into a Go type.
    pub(crate) fn is_sent_as_written(&self) -> bool {
        !matches!(self.kind(), "" | CSV_KIND | CRD_KIND) && self.fixed_api_version().is_none()
    }

    /// Whether OLM drops this value if it has the wrong type. To an object that it sends as
    /// written it adds a label, and starts afresh if it cannot read the others.
    pub(crate) fn drops_if_mistyped(&self, node: Node<'_>) -> bool {
        self.is_sent_as_written() && node.path().starts_with("metadata.labels")
    }

    fn fixed_api_version(&self) -> Option<&'static str> {
        match self.kind() {
            "ConfigMap" | "Secret" | "Service" | "ServiceAccount" => Some("v1"),
            "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" => {
                Some("rbac.authorization.k8s.io/v1")
            }
            _ => None,
        }
    }

    /// The Go type that the object is decoded into, if we know it.
    fn type_name(&self) -> Option<&'static str> {
        match (self.kind(), self.api_version()) {
            (CSV_KIND, _) => Some(CSV_KIND),
            (CRD_KIND, CRD_V1) => Some("Crd"),
            (CRD_KIND, CRD_V1BETA1) => Some("BetaCrd"),
            (kind, _) => BUILT_IN_KINDS.into_iter().find(|known| *known == kind),
        }
    }

    /// Each place where the object differs from its Go type, but for values that OLM drops.
    pub(crate) fn differences(&self) -> impl Iterator<Item = (Node<'_>, Discrepancy)> {
        let found = self.differences.get_or_init(|| match self.type_name() {
            Some(name) => decode::decode(self.root(), name),
            None => Vec::new(),
        });
        found
            .iter()
            .map(|&(id, difference)| (self.root().with_id(id), difference))
            .filter(|&(node, difference)| {
                !(difference.is_mismatch() && self.drops_if_mistyped(node))
            })
    }
}

/// Whether Kubernetes' untyped reader takes a value for an object.
pub(crate) fn is_object(value: Node<'_>) -> bool {
    object_fault(value).is_none()
}

/// Why a value is not an object to Kubernetes' untyped reader.
pub(super) struct ObjectFault<'a> {
    pub(super) node: Node<'a>,
    pub(super) message: String,
}

pub(super) fn object_fault(value: Node<'_>) -> Option<ObjectFault<'_>> {
    if !value.is_map() {
        let found = value.kind().map_or("nothing", |kind| kind.described());
        return Some(ObjectFault {
            node: value,
            message: format!("this is {found}, not a Kubernetes object"),
        });
    }

    let kind = value.get("kind");
    if kind.str().is_empty() {
        let node = if kind.is_present() {
            kind
        } else {
            // The key may be there in another case, as `Kind`.
            value.field("kind").key()
        };
        return Some(ObjectFault {
            node,
            message: "the object has no `kind`".to_owned(),
        });
    }

    let api_version = value.get("apiVersion");
    if api_version.str().matches('/').count() > 1 {
        let shown = quote(api_version.str());
        return Some(ObjectFault {
            node: api_version,
            message: format!("the apiVersion {shown} has more than one `/`"),
        });
    }
    None
}

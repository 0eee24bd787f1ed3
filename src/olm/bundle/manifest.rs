//! One file of the manifests directory.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::size::Sizes;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};
use crate::base::wording::quote;
use crate::kube::decode::{self, Difference};
use crate::kube::metadata::{Metadata, View};
use crate::kube::schema::Analysis;
use crate::kube::split_api_version;
use crate::yaml::{Document, Node, NodeId};

pub(crate) const CSV_KIND: &str = "ClusterServiceVersion";
pub(crate) const CRD_KIND: &str = "CustomResourceDefinition";
pub(super) const CRD_V1: &str = "apiextensions.k8s.io/v1";
pub(super) const CRD_V1BETA1: &str = "apiextensions.k8s.io/v1beta1";

/// What is worked out from the file alone is kept here, since bundles share manifests.
#[derive(Debug)]
pub(crate) struct Manifest {
    document: Document,
    /// Empty unless the document is an object.
    kind: String,
    api_version: String,
    differences: OnceLock<Vec<(NodeId, Difference)>>,
    pub(super) sizes: Sizes,
    pub(super) schemas: OnceLock<Analysis>,
}

impl Manifest {
    pub(crate) fn parse(path: &str, bytes: Bytes, limits: &Limits) -> Result<Self> {
        let document = Document::parse(Arc::new(Source::new(path, bytes)), limits)?;
        let kind = if object_fault(document.root()).is_none() {
            document.root().get("kind").str()
        } else {
            ""
        }
        .to_owned();
        let api_version = document.root().get("apiVersion").str().to_owned();
        Ok(Self {
            document,
            kind,
            api_version,
            differences: OnceLock::new(),
            sizes: Sizes::default(),
            schemas: OnceLock::new(),
        })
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

    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }

    pub(crate) fn api_version(&self) -> &str {
        &self.api_version
    }

    pub(crate) fn metadata(&self) -> Metadata<'_> {
        Metadata::of(
            self.root(),
            if matches!(self.kind(), CSV_KIND | CRD_KIND) {
                View::Typed
            } else {
                View::Untyped
            },
        )
    }

    /// Why the file is neither an object nor null.
    pub(crate) fn decode_fault(&self) -> Option<(Location, String)> {
        if let Some((location, message)) = self.document.syntax_error() {
            return Some((location, message.to_owned()));
        }
        object_fault(self.root().set()?).map(|(node, message)| (node.location(), message))
    }

    /// Whether OLM takes the object for a built-in one, by its kind, though it is of another group.
    pub(crate) fn is_namesake(&self) -> bool {
        let group = split_api_version(self.api_version()).0;
        self.fixed_api_version()
            .is_some_and(|own| !["", split_api_version(own).0].contains(&group))
    }

    /// The API version under which OLM sends the object: for some kinds that is v1, whatever the file says.
    pub(crate) fn sent_as(&self) -> &str {
        self.fixed_api_version().unwrap_or(self.api_version())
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
        const BUILT_IN: [&str; 11] = [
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
        match (self.kind(), self.api_version()) {
            (CSV_KIND, _) => Some(CSV_KIND),
            (CRD_KIND, CRD_V1) => Some("Crd"),
            (CRD_KIND, CRD_V1BETA1) => Some("BetaCrd"),
            (kind, _) => BUILT_IN.into_iter().find(|known| *known == kind),
        }
    }

    /// Each place where the object differs from its Go type.
    pub(crate) fn differences(&self) -> impl Iterator<Item = (Node<'_>, Difference)> {
        let found = self.differences.get_or_init(|| {
            self.type_name()
                .map(|name| decode::decode(self.root(), name))
                .unwrap_or_default()
        });
        found
            .iter()
            .map(|&(id, difference)| (self.root().with_id(id), difference))
    }
}

/// Why a value is not an object to Kubernetes' untyped reader.
pub(super) fn object_fault(node: Node<'_>) -> Option<(Node<'_>, String)> {
    let (kind, api_version) = (node.get("kind"), node.get("apiVersion"));
    if !node.is_map() {
        Some((
            node,
            format!(
                "this is {}, not a Kubernetes object",
                node.kind().map_or("nothing", |kind| kind.described())
            ),
        ))
    } else if kind.str().is_empty() {
        Some((
            if kind.is_present() {
                kind
            } else {
                node.field("kind").key()
            },
            "the object has no `kind`".into(),
        ))
    } else if api_version.str().matches('/').count() > 1 {
        Some((
            api_version,
            format!(
                "the apiVersion {} has more than one `/`",
                quote(api_version.str())
            ),
        ))
    } else {
        None
    }
}

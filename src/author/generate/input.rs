//! Parses a project's manifests, and sorts the objects by their part in a bundle.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::remarks::Remarks;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::wording::quote;
use crate::kube::decode::{self, Discrepancy};
use crate::kube::encode::{encode, untyped};
use crate::kube::split_api_version;
use crate::olm::bundle::{CRD_KIND, CSV_KIND, Crd, Manifest};
use crate::yaml::{Document, Node};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

/// What an object of the input is to the bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InputKind {
    Csv,
    Crd,
    BetaCrd,
    Deployment,
    Service,
    ServiceAccount,
    Role,
    ClusterRole,
    RoleBinding,
    ClusterRoleBinding,
    ValidatingWebhooks,
    MutatingWebhooks,
    Scorecard,
    /// An example, an object to ship as it is, or one that a bundle cannot hold.
    Other,
}

impl InputKind {
    fn of(manifest: &Manifest) -> Self {
        let (group, version) = split_api_version(manifest.api_version());
        match (group, manifest.kind()) {
            ("operators.coreos.com", CSV_KIND) => Self::Csv,
            ("apiextensions.k8s.io", CRD_KIND) if version == "v1beta1" => Self::BetaCrd,
            ("apiextensions.k8s.io", CRD_KIND) => Self::Crd,
            ("apps", "Deployment") => Self::Deployment,
            ("", "Service") => Self::Service,
            ("", "ServiceAccount") => Self::ServiceAccount,
            (RBAC_GROUP, "Role") => Self::Role,
            (RBAC_GROUP, "ClusterRole") => Self::ClusterRole,
            (RBAC_GROUP, "RoleBinding") => Self::RoleBinding,
            (RBAC_GROUP, "ClusterRoleBinding") => Self::ClusterRoleBinding,
            (ADMISSION_GROUP, "ValidatingWebhookConfiguration") => Self::ValidatingWebhooks,
            (ADMISSION_GROUP, "MutatingWebhookConfiguration") => Self::MutatingWebhooks,
            ("scorecard.operatorframework.io", "Configuration") => Self::Scorecard,
            _ => Self::Other,
        }
    }

    /// The Go type that such an object passes through.
    fn type_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Csv => CSV_KIND,
            Self::Crd => "Crd",
            Self::BetaCrd => "BetaCrd",
            Self::Deployment => "Deployment",
            Self::Service => "Service",
            Self::ServiceAccount => "ServiceAccount",
            Self::Role => "Role",
            Self::ClusterRole => "ClusterRole",
            Self::RoleBinding => "RoleBinding",
            Self::ClusterRoleBinding => "ClusterRoleBinding",
            Self::ValidatingWebhooks | Self::MutatingWebhooks => "WebhookConfiguration",
            Self::Scorecard => "Scorecard",
            Self::Other => return None,
        })
    }
}

/// One object of the input.
pub(crate) struct InputObject {
    pub(super) kind: InputKind,
    pub(crate) manifest: Manifest,
    /// What Go would write of it.
    pub(super) value: Value,
}

impl InputObject {
    /// Tells of each value that its Go type cannot hold, and of each field that the type lacks.
    pub(super) fn read(manifest: Manifest, remarks: &mut Remarks) -> Self {
        let kind = InputKind::of(&manifest);
        let value = match kind.type_name() {
            Some(type_name) => {
                remark_on_differences(manifest.root(), type_name, remarks);
                encode(manifest.root(), type_name)
            }
            None => untyped(manifest.root()),
        };

        Self {
            kind,
            manifest,
            value,
        }
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.manifest.root()
    }

    pub(super) fn name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// Where a remark about the whole object points.
    pub(super) fn place(&self) -> Node<'_> {
        self.root().get("kind")
    }

    /// As in "the Service `metrics`".
    pub(super) fn described(&self) -> String {
        format!("the {} {}", self.manifest.kind(), quote(self.name()))
    }
}

fn remark_on_differences(root: Node<'_>, type_name: &'static str, remarks: &mut Remarks) {
    for (node, difference) in decode::differences(root, type_name) {
        match difference {
            Discrepancy::Mismatch { expected } => {
                let message = format!("`{}` must be {expected}", node.path());
                remarks.fault(node, message, "correct the value");
            }
            Discrepancy::Unknown { closest } => {
                let guess = match closest {
                    Some(field) => format!("; did you mean `{field}`?"),
                    None => String::new(),
                };
                let (path, kind) = (node.path(), root.get("kind").str());
                let message = format!("`{path}` is left out, since a {kind} has no such field");
                remarks.loss(node.key(), message + &guess);
            }
            Discrepancy::Converted if node.as_written() != Some(&node.text()) => {
                let (path, text) = (node.path(), node.text());
                let message = format!("`{path}` becomes \"{text}\"; put it in quotes to keep it");
                remarks.loss(node, message);
            }
            Discrepancy::Converted | Discrepancy::Miscased { .. } => {}
        }
    }
}

/// The objects of a project, in the order in which they were read.
#[derive(Default)]
pub(crate) struct ProjectInput {
    objects: Vec<InputObject>,
}

impl ProjectInput {
    /// Reads every document of a file. Fails only at a limit.
    pub(crate) fn read(source: Source, limits: &Limits, remarks: &mut Remarks) -> Result<Self> {
        let mut objects = Vec::new();
        if source.bytes().is_empty() {
            return Ok(Self { objects });
        }

        let mut next = Some(Document::parse(Arc::new(source), limits)?);
        while let Some(document) = next {
            next = document.parse_following(limits)?;
            if let Some((location, message)) = document.syntax_error() {
                remarks.faults.push(Error::invalid(message).about(location));
            }

            let manifest = Manifest::new(document);
            if !manifest.kind().is_empty() {
                objects.push(InputObject::read(manifest, remarks));
            } else if manifest.root().field("apiVersion").is_set() {
                let message = "this document is left out, since it has no `kind` or a malformed \
                               `apiVersion`";
                remarks.loss(manifest.root().field("apiVersion"), message);
            }
        }

        let input = Self { objects };
        input.refuse_unknown_crd_versions(remarks);
        Ok(input)
    }

    fn refuse_unknown_crd_versions(&self, remarks: &mut Remarks) {
        for crd in self.all(InputKind::Crd) {
            if Crd::new(&crd.manifest).is_none() {
                let message = format!("{} has an unknown apiVersion", crd.described());
                let help = "write `apiextensions.k8s.io/v1`";
                remarks.fault(crd.root().get("apiVersion"), message, help);
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.objects.extend(other.objects);
    }

    /// Puts the CRDs of `other` in place of its own, and takes nothing else of it.
    pub(crate) fn replace_crds(&mut self, other: Self) {
        let is_crd =
            |object: &InputObject| matches!(object.kind, InputKind::Crd | InputKind::BetaCrd);
        self.objects.retain(|object| !is_crd(object));
        self.objects
            .extend(other.objects.into_iter().filter(is_crd));
    }

    pub(crate) fn has_csv(&self) -> bool {
        self.all(InputKind::Csv).next().is_some()
    }

    pub(super) fn all(&self, kind: InputKind) -> impl Iterator<Item = &InputObject> {
        self.objects
            .iter()
            .filter(move |object| object.kind == kind)
    }

    /// As [`all`](Self::all), without exact repeats.
    pub(super) fn distinct(&self, kind: InputKind) -> Vec<&InputObject> {
        let mut seen = HashSet::new();
        self.all(kind)
            .filter(|object| seen.insert(&object.value))
            .collect()
    }

    /// Those of v1, and then those of v1beta1.
    pub(super) fn crds(&self) -> Vec<&InputObject> {
        [
            self.distinct(InputKind::Crd),
            self.distinct(InputKind::BetaCrd),
        ]
        .concat()
    }

    /// Says whether an object is of a version that one of the CRDs serves.
    pub(super) fn example_test(&self) -> impl Fn(&InputObject) -> bool {
        let crds = self.objects.iter();
        let served: HashSet<(String, String)> = crds
            .filter_map(|object| Crd::new(&object.manifest))
            .flat_map(Crd::served_apis)
            .map(|api| (api.api_version(), api.kind))
            .collect();

        move |object| {
            let manifest = &object.manifest;
            served.contains(&(manifest.api_version().into(), manifest.kind().into()))
        }
    }
}

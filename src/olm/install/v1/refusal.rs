//! A reason for which OLM v1 applies nothing.

use crate::base::location::Location;
use crate::olm::install::prediction::Fate;
use crate::yaml::Node;

/// One reason. OLM v1 stops at the first that it meets, but we gather all.
#[derive(Clone)]
pub(crate) struct Refusal {
    pub(crate) kind: RefusalKind,
    /// `None` if no file is at fault.
    pub(crate) at: Option<Location>,
    pub(crate) message: String,
    /// A closer remedy than that of the kind's rule.
    pub(crate) help: Option<String>,
    /// The first of two things that clash.
    pub(crate) rival: Option<Location>,
    /// `None` if an install that asks for nothing special does not meet it.
    pub(crate) fate: Option<Fate>,
}

/// Each kind is reported by one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RefusalKind {
    Unreadable,
    Dependency,
    ApiService,
    InstallMode,
    PackageMissing,
    ObjectKind,
    CrdDuplicate,
    OwnedCrdMissing,
    DeploymentDuplicate,
    DeploymentName,
    WebhookDeployment,
    WebhookName,
    WebhookDuplicate,
    WebhookTarget,
    Conversion,

    // These come of comparing a CRD with the one that it replaces.
    Scope,
    StoredVersion,
    Schema(SchemaChangeKind),
    ServedVersions,
}

/// The ways in which a schema may not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SchemaChangeKind {
    FieldRemoved,
    Type,
    Default,
    Pattern,
    Nullable,
    Required,
    Enum,
    Bound,
    OneOf,
    Other,
}

impl Refusal {
    pub(super) fn new(kind: RefusalKind, at: Option<Location>, message: impl Into<String>) -> Self {
        Self {
            kind,
            at,
            message: message.into(),
            help: None,
            rival: None,
            fate: Some(Fate::ExtensionRefused),
        }
    }

    pub(super) fn of(kind: RefusalKind, node: Node<'_>, message: impl Into<String>) -> Self {
        Self::new(kind, Some(node.location()), message)
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(super) fn with_rival(self, rival: Node<'_>) -> Self {
        Self {
            rival: Some(rival.location()),
            ..self
        }
    }

    /// A dependency is refused in the catalog, so the bundle itself still has its objects.
    pub(crate) fn stops_rendering(&self) -> bool {
        self.kind != RefusalKind::Dependency
    }
}

//! What a fault comes to on a cluster, and the phase and reason that a CSV would end in.

/// In the order in which OLM meets them, so the least of a bundle's is the one that users see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    NoPhase,
    NoPlan,
    NoOperatorGroup,
    TooManyOperatorGroups,
    InvalidInstallModes,
    NoTargetNamespaces,
    UnsupportedOperatorGroup,
    InterOperatorGroupOwnerConflict,
    CannotModifyStaticOperatorGroupProvidedApis,
    OperatorConditionNotUpgradeable,
    RequirementsNotMet,
    PlanFails,
    InvalidWebhookDescription,
    OwnerConflict,
    InstallComponentFailed,
    NeedsReinstall,
    InstallWaiting,
    ExampleRefused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prediction {
    /// `None` if the CSV would never get one.
    pub(crate) phase: Option<&'static str>,
    pub(crate) reason: Option<&'static str>,
}

impl Prediction {
    pub(crate) const SUCCEEDS: Self = Self {
        phase: Some("Succeeded"),
        reason: Some("InstallSucceeded"),
    };
    pub(crate) const UNKNOWN: Self = Self {
        phase: Some("Unknown"),
        reason: None,
    };
}

impl Fate {
    pub(crate) fn prediction(self) -> Prediction {
        let (phase, reason) = match self {
            Self::NoPhase | Self::NoPlan => {
                return Prediction {
                    phase: None,
                    reason: None,
                };
            }
            Self::NoOperatorGroup => ("Failed", "NoOperatorGroup"),
            Self::TooManyOperatorGroups => ("Failed", "TooManyOperatorGroups"),
            Self::InvalidInstallModes => ("Failed", "InvalidInstallModes"),
            Self::NoTargetNamespaces => ("Failed", "NoTargetNamespaces"),
            Self::UnsupportedOperatorGroup => ("Failed", "UnsupportedOperatorGroup"),
            Self::InterOperatorGroupOwnerConflict => ("Failed", "InterOperatorGroupOwnerConflict"),
            Self::CannotModifyStaticOperatorGroupProvidedApis => {
                ("Failed", "CannotModifyStaticOperatorGroupProvidedAPIs")
            }
            Self::OperatorConditionNotUpgradeable => ("Pending", "OperatorConditionNotUpgradeable"),
            Self::RequirementsNotMet | Self::PlanFails => ("Pending", "RequirementsNotMet"),
            Self::InvalidWebhookDescription => ("Failed", "InvalidWebhookDescription"),
            Self::OwnerConflict => ("Failed", "OwnerConflict"),
            Self::InstallComponentFailed => ("Failed", "InstallComponentFailed"),
            Self::NeedsReinstall => ("Pending", "NeedsReinstall"),
            Self::InstallWaiting => ("Installing", "InstallWaiting"),
            Self::ExampleRefused => return Prediction::SUCCEEDS,
        };
        Prediction {
            phase: Some(phase),
            reason: Some(reason),
        }
    }

    /// The end of a finding's message.
    pub(crate) fn described(self) -> String {
        let Prediction { phase, reason } = self.prediction();
        let reason = reason.unwrap_or_default();
        match self {
            Self::NoPhase => "the CSV would never get a phase".into(),
            Self::NoPlan => "OLM would make no install plan".into(),
            Self::PlanFails => "the install plan would fail: InstallComponentFailed".into(),
            Self::ExampleRefused => "creating the example would fail".into(),
            Self::NeedsReinstall => format!("the CSV would cycle through {reason}"),
            Self::InstallWaiting => {
                format!("no pod would start, and the CSV would stay Installing: {reason}")
            }
            _ if phase == Some("Pending") => format!("the CSV would stay Pending: {reason}"),
            _ => format!("the CSV would fail: {reason}"),
        }
    }
}

//! What a fault comes to on a cluster, and the phase and reason that a CSV would end in.

/// What a user would see of a fault. Most are named after the reason in the CSV's status.
///
/// In the order in which OLM meets them, so the least of a bundle's is the one that users see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// OLM never writes the CSV's status.
    NoPhase,
    /// OLM makes no install plan.
    NoPlan,
    /// OLM has stopped looking at the CSV.
    InstallComponentFailedNoRetry,
    NoOperatorGroup,
    TooManyOperatorGroups,
    InvalidInstallModes,
    NoTargetNamespaces,
    UnsupportedOperatorGroup,
    InterOperatorGroupOwnerConflict,
    CannotModifyStaticOperatorGroupProvidedApis,
    /// The CSV waits for another to take over from it.
    Replacing,
    OperatorConditionNotUpgradeable,
    RequirementsNotMet,
    /// The API server refuses an object of the install plan.
    PlanFails,
    InvalidWebhookDescription,
    OwnerConflict,
    /// The CSV waits for the one that it replaces to succeed.
    PredecessorFailed,
    InstallComponentFailed,
    NeedsReinstall,
    InstallWaiting,
    /// It rests on something that is not checked, so success cannot be predicted.
    Undecided,
    /// The install succeeds, but the API server refuses the CSV's example.
    ExampleRefused,
}

/// The status that a CSV would end in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prediction {
    /// `None` if the CSV would never get one.
    pub(crate) phase: Option<&'static str>,
    pub(crate) reason: Option<&'static str>,
}

impl Prediction {
    pub(crate) const SUCCEEDS: Self = Self::new("Succeeded", "InstallSucceeded");
    pub(crate) const UNKNOWN: Self = Self {
        phase: Some("Unknown"),
        reason: None,
    };
    const NO_STATUS: Self = Self {
        phase: None,
        reason: None,
    };

    const fn new(phase: &'static str, reason: &'static str) -> Self {
        Self {
            phase: Some(phase),
            reason: Some(reason),
        }
    }

    fn failed(reason: &'static str) -> Self {
        Self::new("Failed", reason)
    }

    fn pending(reason: &'static str) -> Self {
        Self::new("Pending", reason)
    }
}

impl Fate {
    pub(crate) fn prediction(self) -> Prediction {
        match self {
            Self::NoPhase | Self::NoPlan => Prediction::NO_STATUS,
            Self::InstallComponentFailedNoRetry => {
                Prediction::failed("InstallComponentFailedNoRetry")
            }
            Self::NoOperatorGroup => Prediction::failed("NoOperatorGroup"),
            Self::TooManyOperatorGroups => Prediction::failed("TooManyOperatorGroups"),
            Self::InvalidInstallModes => Prediction::failed("InvalidInstallModes"),
            Self::NoTargetNamespaces => Prediction::failed("NoTargetNamespaces"),
            Self::UnsupportedOperatorGroup => Prediction::failed("UnsupportedOperatorGroup"),
            Self::InterOperatorGroupOwnerConflict => {
                Prediction::failed("InterOperatorGroupOwnerConflict")
            }
            Self::CannotModifyStaticOperatorGroupProvidedApis => {
                Prediction::failed("CannotModifyStaticOperatorGroupProvidedAPIs")
            }
            Self::Replacing => Prediction::new("Replacing", "BeingReplaced"),
            Self::OperatorConditionNotUpgradeable => {
                Prediction::pending("OperatorConditionNotUpgradeable")
            }
            Self::RequirementsNotMet | Self::PlanFails => Prediction::pending("RequirementsNotMet"),
            Self::InvalidWebhookDescription => Prediction::failed("InvalidWebhookDescription"),
            Self::OwnerConflict => Prediction::failed("OwnerConflict"),
            // The reason is whichever the CSV had last.
            Self::PredecessorFailed => Prediction {
                phase: Some("Pending"),
                reason: None,
            },
            Self::InstallComponentFailed => Prediction::failed("InstallComponentFailed"),
            Self::NeedsReinstall => Prediction::pending("NeedsReinstall"),
            Self::InstallWaiting => Prediction::new("Installing", "InstallWaiting"),
            Self::Undecided => Prediction::UNKNOWN,
            Self::ExampleRefused => Prediction::SUCCEEDS,
        }
    }

    /// The end of a finding's message.
    pub(crate) fn described(self) -> String {
        let Some(reason) = self.prediction().reason else {
            return match self {
                Self::NoPlan => "OLM would make no install plan".into(),
                Self::PredecessorFailed => "the CSV would stay Pending".into(),
                Self::Undecided => "the outcome cannot be predicted".into(),
                _ => "the CSV would never get a phase".into(),
            };
        };

        match self {
            Self::PlanFails => "the install plan would fail: InstallComponentFailed".into(),
            Self::ExampleRefused => "creating the example would fail".into(),
            Self::Replacing => format!("the CSV would stay Replacing: {reason}"),
            Self::NeedsReinstall => format!("the CSV would cycle through {reason}"),
            Self::InstallWaiting => {
                format!("no pod would start, and the CSV would stay Installing: {reason}")
            }
            Self::OperatorConditionNotUpgradeable | Self::RequirementsNotMet => {
                format!("the CSV would stay Pending: {reason}")
            }
            _ => format!("the CSV would fail: {reason}"),
        }
    }
}

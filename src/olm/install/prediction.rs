//! What a fault comes to on a cluster, and the status that a CSV or a ClusterExtension would end in.

use super::version::OlmVersion;

const UNPREDICTABLE: &str = "the outcome cannot be predicted";
const EXAMPLE_FAILS: &str = "creating the example would fail";

/// What a user would see of a fault. Most are named after the reason in the CSV's status.
///
/// In the order in which OLM meets them, so the least of a bundle's is the one that users see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// OLM never writes the CSV's status.
    NoPhase,
    /// OLM v1 refuses the bundle before it applies anything.
    ExtensionRefused,
    /// OLM v1 refuses the ClusterExtension's settings for this bundle.
    InvalidConfiguration,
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

/// The status that a CSV or a ClusterExtension would end in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prediction {
    /// A CSV's phase, or the condition that describes a ClusterExtension best. `None` if it would
    /// never get one.
    pub(crate) phase: Option<&'static str>,
    pub(crate) reason: Option<&'static str>,
}

impl Prediction {
    pub(crate) const SUCCEEDS: Self = Self::new("Succeeded", "InstallSucceeded");
    pub(crate) const INSTALLED: Self = Self::new("Installed", "Succeeded");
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
    pub(crate) fn prediction(self, olm: OlmVersion) -> Prediction {
        match olm {
            OlmVersion::V0 => self.status_of_csv(),
            OlmVersion::V1 => self.status_of_extension(),
        }
    }

    /// The end of a finding's message.
    pub(crate) fn described(self, olm: OlmVersion) -> String {
        match olm {
            OlmVersion::V0 => self.described_for_csv(),
            OlmVersion::V1 => self.described_for_extension().to_owned(),
        }
    }

    /// OLM v1 does not wait for what it has applied, so some faults never show in its status.
    fn status_of_extension(self) -> Prediction {
        match self {
            Self::NoPhase => Prediction::NO_STATUS,
            Self::InvalidConfiguration => Prediction::new("Progressing", "InvalidConfiguration"),
            Self::RequirementsNotMet | Self::InstallWaiting | Self::ExampleRefused => {
                Prediction::INSTALLED
            }
            Self::Undecided => Prediction::UNKNOWN,
            _ => Prediction::new("Progressing", "Retrying"),
        }
    }

    fn described_for_extension(self) -> &'static str {
        match self {
            Self::NoPhase => "nothing would act on a ClusterExtension",
            Self::ExtensionRefused => "the ClusterExtension would stay Retrying",
            Self::InvalidConfiguration => "the ClusterExtension would say InvalidConfiguration",
            Self::RequirementsNotMet => {
                "the ClusterExtension would say Installed, but the CRD would not be served"
            }
            Self::InstallWaiting => {
                "the ClusterExtension would say Installed, but no pod would start"
            }
            Self::Undecided => UNPREDICTABLE,
            Self::ExampleRefused => EXAMPLE_FAILS,
            _ => "applying it would fail, and the ClusterExtension would stay Retrying",
        }
    }

    fn status_of_csv(self) -> Prediction {
        match self {
            Self::NoPhase | Self::NoPlan | Self::ExtensionRefused | Self::InvalidConfiguration => {
                Prediction::NO_STATUS
            }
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

    fn described_for_csv(self) -> String {
        let Some(reason) = self.status_of_csv().reason else {
            return match self {
                Self::NoPlan => "OLM would make no install plan".into(),
                Self::PredecessorFailed => "the CSV would stay Pending".into(),
                Self::Undecided => UNPREDICTABLE.into(),
                _ => "the CSV would never get a phase".into(),
            };
        };

        match self {
            Self::PlanFails => "the install plan would fail: InstallComponentFailed".into(),
            Self::ExampleRefused => EXAMPLE_FAILS.into(),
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

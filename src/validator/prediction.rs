//! The phase and reason that a CSV would end in.

use crate::report::{Prediction, Report, Severity};

/// In the order in which OLM meets them: how a finding's outcome ends, and the phase and reason.
const OUTCOMES: [(&str, Option<&str>, &str); 16] = [
    ("never get a phase", None, ""),
    ("make no install plan", None, ""),
    (": NoOperatorGroup", FAILED, "NoOperatorGroup"),
    (": TooManyOperatorGroups", FAILED, "TooManyOperatorGroups"),
    (": NoTargetNamespaces", FAILED, "NoTargetNamespaces"),
    (": UnsupportedOperatorGroup", FAILED, "UnsupportedOperatorGroup"),
    (": InterOperatorGroupOwnerConflict", FAILED, "InterOperatorGroupOwnerConflict"),
    (": CannotModifyStaticOperatorGroupProvidedAPIs", FAILED, "CannotModifyStaticOperatorGroupProvidedAPIs"),
    (": OperatorConditionNotUpgradeable", PENDING, "OperatorConditionNotUpgradeable"),
    (": RequirementsNotMet", PENDING, "RequirementsNotMet"),
    ("the install plan would fail: InstallComponentFailed", PENDING, "RequirementsNotMet"),
    (": InvalidWebhookDescription", FAILED, "InvalidWebhookDescription"),
    (": OwnerConflict", FAILED, "OwnerConflict"),
    (": InstallComponentFailed", FAILED, "InstallComponentFailed"),
    ("cycle through NeedsReinstall", PENDING, "NeedsReinstall"),
    (": InstallWaiting", Some("Installing"), "InstallWaiting"),
];
const FAILED: Option<&str> = Some("Failed");
const PENDING: Option<&str> = Some("Pending");

/// `report` must be free of the user's levels, which change nothing on the cluster.
pub(super) fn of(report: &Report, has_unknowns: bool) -> Prediction {
    let errors = || report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let first = OUTCOMES.into_iter().find(|(ending, ..)| errors().any(|error| error.message.ends_with(ending)));
    let (phase, reason) = match first {
        Some((_, phase, reason)) => (phase, reason),
        None if has_unknowns || !report.passed() => (Some("Unknown"), ""),
        None => (Some("Succeeded"), "InstallSucceeded"),
    };
    Prediction { phase, reason: Some(reason).filter(|reason| !reason.is_empty()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_outcome_of_an_error_has_its_phase() {
        for rule in
            crate::rules::rules().filter(|rule| rule.severity == super::Severity::Error && !rule.outcome.is_empty())
        {
            assert!(super::OUTCOMES.iter().any(|(ending, ..)| rule.outcome.ends_with(ending)), "{}", rule.id);
        }
    }
}

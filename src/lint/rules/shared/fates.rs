//! The bases of rules whose faults a cluster refuses, by what the user would see there.

use crate::lint::rule::{Rule, When};
use crate::olm::install::v0::prediction::Fate;

pub(crate) const PLAN_FAILS: Rule = Rule {
    reason: "The API server refuses the object. The install plan fails after a minute of \
             retries, and the CSV, if it was created, stays Pending.",
    fate: Some(Fate::PlanFails),
    ..Rule::OWN_ERROR
};

/// operator-sdk runs the API server's checks on a CRD, so it has these too.
pub(crate) const REFUSED_BY_BOTH: Rule = Rule {
    when: When::Always,
    ..PLAN_FAILS
};

pub(crate) const STAYS_PENDING: Rule = Rule {
    reason: "Everything is created, and the install plan may say Complete, but OLM waits for good.",
    fate: Some(Fate::RequirementsNotMet),
    ..Rule::OWN_ERROR
};

pub(crate) const INSTALL_FAILS: Rule = Rule {
    reason: "The CSV is accepted, but the API server refuses what OLM makes of it, again and \
             again.",
    fate: Some(Fate::InstallComponentFailed),
    ..Rule::OWN_ERROR
};

pub(crate) const NO_PODS: Rule = Rule {
    reason: "The Deployment is stored, but the API server refuses its pods.",
    fate: Some(Fate::InstallWaiting),
    ..Rule::OWN_ERROR
};

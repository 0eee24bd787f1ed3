//! The bases of rules whose faults a cluster refuses, by what the user would see there.

use crate::lint::rule::example::Edit;
use crate::lint::rule::{ForV1, Rule, When};
use crate::olm::install::prediction::Fate;

/// The API server refuses an object whichever OLM sends it.
const ON_CLUSTER: Rule = Rule {
    for_v1: ForV1::OnLoadedObjects,
    ..Rule::OWN_ERROR
};

/// The API server refuses an object of the install plan, which fails after a minute of retries.
pub(crate) const PLAN_FAILS: Rule = Rule {
    fate: Some(Fate::PlanFails),
    ..ON_CLUSTER
};

/// operator-sdk runs the API server's checks on a CRD, so it has these too.
pub(crate) const REFUSED_BY_BOTH: Rule = Rule {
    when: When::Always,
    ..PLAN_FAILS
};

/// Everything is created, but OLM waits for good.
pub(crate) const STAYS_PENDING: Rule = Rule {
    fate: Some(Fate::RequirementsNotMet),
    ..ON_CLUSTER
};

/// The CSV is accepted, but the API server refuses what OLM makes of it.
pub(crate) const INSTALL_FAILS: Rule = Rule {
    fate: Some(Fate::InstallComponentFailed),
    ..ON_CLUSTER
};

/// The Deployment is stored, but the API server refuses its pods.
pub(crate) const NO_PODS: Rule = Rule {
    fate: Some(Fate::InstallWaiting),
    ..ON_CLUSTER
};

/// The base of a fault that only OLM v1 has. It is an error in either profile.
pub(crate) const REFUSED_BY_V1: Rule = Rule {
    when: When::Applicable,
    since: "0.1.1",
    fate: Some(Fate::ExtensionRefused),
    passes: &[&[Edit::OlmV1]],
    ..Rule::ERROR
};

/// The base of a fault in an object that only OLM v1 makes, or sends as it does.
pub(crate) const APPLY_FAILS: Rule = Rule {
    fate: Some(Fate::InstallComponentFailed),
    ..REFUSED_BY_V1
};

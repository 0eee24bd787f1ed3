//! The bases of rules whose faults a cluster refuses, by what the user would see there.

use crate::rule::Rule;

pub(super) const PLAN_FAILS: Rule = Rule {
    reason: "The API server refuses the object. The install plan fails after a minute of retries, and the CSV, if it was created, stays Pending.",
    outcome: "the install plan would fail: InstallComponentFailed",
    ..Rule::OWN_ERROR
};

pub(super) const STAYS_PENDING: Rule = Rule {
    reason: "Everything is created, and the install plan may say Complete, but OLM waits for good.",
    outcome: "the CSV would stay Pending: RequirementsNotMet",
    ..Rule::OWN_ERROR
};

pub(super) const INSTALL_FAILS: Rule = Rule {
    reason: "The CSV is accepted, but the API server refuses what OLM makes of it, again and again.",
    outcome: "the CSV would fail: InstallComponentFailed",
    ..Rule::OWN_ERROR
};

pub(super) const NO_PODS: Rule = Rule {
    reason: "The Deployment is stored, but the API server refuses its pods.",
    outcome: "no pod would start, and the CSV would stay Installing: InstallWaiting",
    ..Rule::OWN_ERROR
};

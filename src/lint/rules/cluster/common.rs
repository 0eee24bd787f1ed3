//! The bases of the cluster rules and of their examples, and what their checks share.

use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::Known;

/// A cluster with OLM, a namespace and its OperatorGroup, and nothing else.
pub(super) const READY: Edit = Edit::Cluster("");

/// The bundle's CRD is on the cluster, and established.
pub(super) const LIVE_CRD: Edit = Edit::Cluster(
    "{kind: CustomResourceDefinition, metadata: {name: widgets.acme.example}, spec: {scope: \
     Namespaced, names: {kind: Widget}, versions: [{name: v1, served: true}]}, status: \
     {storedVersions: [v1], conditions: [{type: Established, status: 'True'}, {type: \
     NamesAccepted, status: 'True'}]}}",
);

pub(super) const ACCOUNT: Edit =
    Edit::Cluster("{kind: ServiceAccount, metadata: {name: widget-operator}}");

/// The version that the bundle replaces is installed.
pub(super) const PREVIOUS: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.1.0}, spec: {version: \
     1.1.0, customresourcedefinitions: {owned: [{name: widgets.acme.example}]}}}",
);

/// The CRD is as that version's install plan left it.
pub(super) const EARLIER_CRD: Edit = Edit::Cluster(
    "{kind: CustomResourceDefinition, metadata: {name: widgets.acme.example, annotations: \
     {operatorframework.io/installed-alongside-1: widgets/widget-operator.v1.1.0}}, spec: {scope: \
     Namespaced, names: {kind: Widget}, versions: [{name: v1, served: true}]}, status: \
     {conditions: [{type: Established, status: 'True'}, {type: NamesAccepted, status: 'True'}]}}",
);

/// A Subscription has installed that version.
pub(super) const SUBSCRIBED: Edit = Edit::Cluster(
    "{kind: Subscription, metadata: {name: widgets}, spec: {name: widget-operator}, status: \
     {installedCSV: widget-operator.v1.1.0}}",
);

/// Of the cluster's own words for a fault.
const MOST_QUOTED_CHARACTERS: usize = 1000;

pub(super) const CLUSTER_ERROR: Rule = Rule {
    when: When::Applicable,
    passes: &[&[READY]],
    yields_to: &["cluster/olm-missing"],
    // Most of these rules are about Subscriptions, OperatorGroups and CSVs.
    for_v1: ForV1::Silent,
    ..Rule::ERROR
};

pub(super) const CLUSTER_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..CLUSTER_ERROR
};

/// The base of an error that the first release lacked.
pub(super) const ADDED_ERROR: Rule = Rule {
    since: "0.1.1",
    ..CLUSTER_ERROR
};

pub(super) const ADDED_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..ADDED_ERROR
};

/// The base of a cluster rule whose fault ends as those of an offline rule do.
pub(super) const fn with_fate(of: &Rule) -> Rule {
    Rule {
        reason: of.reason,
        fate: of.fate,
        ..CLUSTER_ERROR
    }
}

/// A state, and then what the cluster gives as its cause, if anything.
pub(super) fn with_cause(state: String, cause: &str) -> String {
    let cause = cause.trim().trim_end_matches('.');
    match cause.char_indices().nth(MOST_QUOTED_CHARACTERS) {
        _ if cause.is_empty() => state,
        Some((end, _)) => format!("{state}: {}…", &cause[..end]),
        None => format!("{state}: {cause}"),
    }
}

/// Checks every item, so that one that is unknown hides no other. The error is the first one's.
pub(super) fn check_each<T>(
    items: impl IntoIterator<Item = T>,
    mut check: impl FnMut(T) -> Known<()>,
) -> Known<()> {
    let mut outcome = Ok(());
    for item in items {
        let checked = check(item);
        if outcome.is_ok() {
            outcome = checked;
        }
    }
    outcome
}

//! The bases of the cluster rules and of their examples, and a loop for their checks.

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

pub(super) const CLUSTER_ERROR: Rule = Rule {
    when: When::Applicable,
    passes: &[&[READY]],
    yields_to: &["cluster/olm-missing"],
    ..Rule::ERROR
};

pub(super) const CLUSTER_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..CLUSTER_ERROR
};

/// The base of a cluster rule whose fault ends as those of an offline rule do.
pub(super) const fn with_fate(of: &Rule) -> Rule {
    Rule {
        reason: of.reason,
        fate: of.fate,
        ..CLUSTER_ERROR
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

//! Finds an install's objects on a cluster.

use std::collections::BTreeSet;

use super::footprint;
use crate::olm::install::footprint_item::{FootprintItem, FoundBy, RemovedWith};
use crate::olm::install::footprint_search::found_or_unknown;
use crate::olm::install::{Install, RBAC};

/// What is really there, and what the cluster would not show.
pub(crate) fn objects(install: &Install<'_>) -> Vec<FootprintItem> {
    let mut expected = footprint::expected(install.bundle, install.csv, install.namespace);
    // If the CSVs cannot be read, the item of the bundle's own says so.
    for name in install.versions().unwrap_or_default() {
        if name != install.csv.name().text() {
            expected.extend(footprint::of_other_version(name, install.namespace));
        }
    }

    let mut found = BTreeSet::new();
    for item in expected {
        found.extend(found_or_unknown(item, install));
    }

    let mut group_roles = Vec::new();
    for item in &found {
        if item.kind == "OperatorGroup"
            && let Some(group) = &item.name
        {
            group_roles.extend(roles_of_group(group, install));
        }
    }
    found.extend(group_roles);

    without_repeats(found)
}

/// The ClusterRoles that OLM makes for an OperatorGroup.
fn roles_of_group(group: &str, install: &Install<'_>) -> Vec<FootprintItem> {
    let labels = format!(
        "olm.owner={group},olm.owner.namespace={},olm.owner.kind=OperatorGroup",
        install.namespace
    );
    let roles = FootprintItem::new(RemovedWith::Nothing, RBAC, "ClusterRole")
        .found_by(FoundBy::Labels(labels));
    found_or_unknown(roles, install)
}

/// Keeps each object under the last step that claims it, since what is known to stay may have the
/// CSV's labels too.
fn without_repeats(found: BTreeSet<FootprintItem>) -> Vec<FootprintItem> {
    let mut seen = BTreeSet::new();
    let mut distinct = Vec::new();
    for item in found.into_iter().rev() {
        let identity = (
            item.resource.clone(),
            item.namespace.clone(),
            item.name.clone(),
        );
        // An item with no name is not one object, so it repeats none.
        if item.name.is_none() || seen.insert(identity) {
            distinct.push(item);
        }
    }
    distinct.reverse();
    distinct
}

//! Finds an install's objects on a cluster.

use std::collections::BTreeSet;

use serde_json::Value;

use super::footprint::{self, FootprintItem, FoundBy, RemovedWith};
use crate::olm::install::paths::escaped;
use crate::olm::install::{
    Install, Known, Query, RBAC, items, list_path, name_of, namespace_of, served_versions, text,
};

/// Where a cluster serves a kind.
struct ServedResource<'a> {
    api: String,
    plural: &'a str,
}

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

/// The objects that an item stands for, or the item itself with why they are unknown.
fn found_or_unknown(mut expected: FootprintItem, install: &Install<'_>) -> Vec<FootprintItem> {
    match find(&expected, install) {
        Ok(objects) => objects,
        Err(why) => {
            expected.unknown = Some(why);
            // So that it equals another version's item of the same kind.
            expected.found_by = FoundBy::Name;
            vec![expected]
        }
    }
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

/// One item for each object that `expected` stands for.
fn find(expected: &FootprintItem, install: &Install<'_>) -> Known<Vec<FootprintItem>> {
    let Some(served) = served_resource(expected, install)? else {
        return Ok(Vec::new());
    };
    let list = list_path(&served.api, expected.namespace.as_deref(), served.plural);
    let name = expected.name.as_deref();

    // Only metadata is asked for wherever that will do, so that no Secret's content is read.
    let query = match &expected.found_by {
        FoundBy::Name => {
            let Some(name) = name else {
                return Ok(Vec::new());
            };
            let field = format!("metadata.name={name}");
            Query::Names(format!("{list}?fieldSelector={}", escaped(&field)))
        }
        FoundBy::Labels(labels) => {
            Query::Names(format!("{list}?labelSelector={}", escaped(labels)))
        }
        FoundBy::Kind => Query::Names(list),
        FoundBy::Spec => Query::List(list),
    };

    let mut found = Vec::new();
    for object in install.facts.listed(query)? {
        let is_meant = match expected.found_by {
            FoundBy::Name | FoundBy::Kind => true,
            FoundBy::Labels(_) => name.is_none_or(|name| name_of(object) == name),
            FoundBy::Spec => is_for_bundle(&object["spec"], install),
        };
        if is_meant {
            found.push(as_found(expected, object));
        }
    }
    Ok(found)
}

/// Whether a Subscription names the bundle's package, or an InstallPlan its CSV.
fn is_for_bundle(spec: &Value, install: &Install<'_>) -> bool {
    let package = install.bundle.package();
    let names_package = package.is_some_and(|package| spec["name"] == package);

    let csv = install.csv.name().text();
    let planned = items(&spec["clusterServiceVersionNames"]);
    names_package || planned.iter().any(|name| *name == *csv)
}

fn as_found(expected: &FootprintItem, object: &Value) -> FootprintItem {
    let metadata = &object["metadata"];
    let finalizers = items(&metadata["finalizers"]).iter().map(text);

    FootprintItem {
        namespace: namespace_of(object).map(str::to_owned),
        name: Some(name_of(object).to_owned()),
        finalizers: finalizers.map(str::to_owned).collect(),
        is_copy: !expected.is_data && metadata["labels"].get("olm.copiedFrom").is_some(),
        found_by: FoundBy::Name,
        ..expected.clone()
    }
}

/// `None` if the cluster does not serve the item's kind.
fn served_resource<'a>(
    item: &FootprintItem,
    install: &Install<'a>,
) -> Known<Option<ServedResource<'a>>> {
    let in_own_version = served_in_version(item, &item.version, install)?;
    if in_own_version.is_some() || !item.is_data {
        return Ok(in_own_version);
    }

    // Another release's CRD may serve other versions than this bundle's.
    let Some(crd) = install.live_crd(&item.resource)? else {
        return Ok(None);
    };
    match served_versions(crd).first() {
        Some(version) => served_in_version(item, version, install),
        None => Ok(None),
    }
}

fn served_in_version<'a>(
    item: &FootprintItem,
    version: &str,
    install: &Install<'a>,
) -> Known<Option<ServedResource<'a>>> {
    let api = format!("{}/{version}", item.group);
    let Some(resource) = install.facts.resource(&api, &item.kind)? else {
        return Ok(None);
    };
    let plural = text(&resource["name"]);
    Ok(Some(ServedResource { api, plural }))
}

//! Finds the objects that an item of a footprint stands for on a cluster.

use serde_json::Value;

use super::answers::{Known, Query};
use super::footprint_item::{FootprintItem, FoundBy};
use super::objects::{items, name_of, namespace_of, served_versions, text};
use super::paths::{escaped, list_path};
use super::subject::Install;

/// Where a cluster serves a kind.
struct ServedResource<'a> {
    api: String,
    plural: &'a str,
}

/// The objects that an item stands for, or the item itself with why they are unknown.
pub(super) fn found_or_unknown(
    mut expected: FootprintItem,
    install: &Install<'_>,
) -> Vec<FootprintItem> {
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

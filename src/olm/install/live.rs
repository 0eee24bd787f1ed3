//! Finds an install's objects on a cluster, and what stands in the way of removing them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::answers::{Query, escaped, items, name_of, namespace_of, path, text};
use super::footprint::{Item, Search, Step, expected, item};
use super::{Answer, Install, RBAC};
use crate::olm::bundle::CSV_KIND;

/// What is really there, and what the cluster would not show.
pub(crate) fn objects(install: &Install<'_>) -> Vec<Item> {
    let mut found = BTreeSet::new();
    for expected in expected(install.bundle, install.csv, install.namespace) {
        match expected.find(install) {
            Ok(objects) => {
                found.extend(objects.into_iter().map(|object| expected.as_found(object)))
            }
            Err(why) => {
                _ = found.insert(Item {
                    unknown: Some(why),
                    ..expected
                })
            }
        }
    }
    let is_group = |item: &&Item| item.kind == "OperatorGroup";
    for group in Vec::from_iter(
        found
            .iter()
            .filter(is_group)
            .filter_map(|group| group.name.clone()),
    ) {
        let labels = format!(
            "olm.owner={group},olm.owner.namespace={},olm.owner.kind=OperatorGroup",
            install.namespace
        );
        let roles = Item {
            found_by: Search::Labels(labels),
            ..item(Step::Nothing, RBAC, "ClusterRole", None, None)
        };
        found.extend(
            roles
                .find(install)
                .unwrap_or_default()
                .into_iter()
                .map(|role| roles.as_found(role)),
        );
    }
    // What is known to stay may have the CSV's labels too.
    let mut seen = BTreeSet::new();
    let distinct = found.into_iter().rev().filter(|item| {
        seen.insert((
            item.resource.clone(),
            item.namespace.clone(),
            item.name.clone(),
        ))
    });
    BTreeSet::from_iter(distinct).into_iter().collect()
}

impl Item {
    fn as_found(&self, object: &Value) -> Self {
        Self {
            namespace: Some(namespace_of(object).to_owned())
                .filter(|namespace| !namespace.is_empty()),
            name: Some(name_of(object).to_owned()),
            finalizers: items(&object["metadata"]["finalizers"])
                .iter()
                .map(|name| text(name).to_owned())
                .collect(),
            is_copy: self.kind == CSV_KIND
                && object["metadata"]["labels"].get("olm.copiedFrom").is_some(),
            found_by: Search::Name,
            ..self.clone()
        }
    }

    fn find<'a>(&self, install: &Install<'a>) -> Result<Vec<&'a Value>, String> {
        let (facts, namespace) = (install.facts, self.namespace.as_deref().unwrap_or_default());
        let Some((api, plural)) = self.served_as(install)? else {
            return Ok(Vec::new());
        };
        let list = path(&api, namespace, plural);
        let names = |query: String| {
            facts
                .listed(Query::Names(format!("{list}{query}")))
                .map(Vec::from_iter)
        };
        Ok(match (&self.found_by, self.name.as_deref()) {
            // Only metadata, so that no Secret's content is read.
            (Search::Name, name) => names(format!(
                "?fieldSelector={}",
                escaped(&format!("metadata.name={}", name.unwrap_or_default()))
            ))?,
            (Search::Kind, _) => names(String::new())?,
            (Search::Labels(selector), name) => {
                let labelled = names(format!("?labelSelector={}", escaped(selector)))?.into_iter();
                labelled
                    .filter(|object| name.is_none_or(|name| name_of(object) == name))
                    .collect()
            }
            (Search::Subscription, _) => {
                let name = install.csv.name().text();
                let is_own = |object: &&Value| {
                    install.bundle.package() == object["spec"]["name"].as_str()
                        && object["spec"]["name"].is_string()
                        || items(&object["spec"]["clusterServiceVersionNames"])
                            .iter()
                            .any(|listed| *listed == *name)
                };
                facts
                    .list(&api, namespace, plural)?
                    .iter()
                    .filter(is_own)
                    .collect()
            }
        })
    }

    /// The API and plural. Another release's CRD may serve other versions than this bundle's.
    fn served_as<'a>(&self, install: &Install<'a>) -> Result<Option<(String, &'a str)>, String> {
        let mut api = format!("{}/{}", self.group, self.version);
        if self.is_data && install.facts.resource(&api, &self.kind).known()?.is_none() {
            let versions = install
                .crd(&self.resource)?
                .map_or(&[][..], |crd| items(&crd["spec"]["versions"]));
            let Some(served) = versions.iter().find(|version| version["served"] == true) else {
                return Ok(None);
            };
            api = format!("{}/{}", self.group, text(&served["name"]));
        }
        Ok(install
            .facts
            .resource(&api, &self.kind)
            .known()?
            .map(|resource| (api, text(&resource["name"]))))
    }
}

/// How much of the uninstall it is safe to give commands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    WithoutCrds,
    Nothing,
}

pub(crate) fn extent(install: &Install<'_>) -> Extent {
    if other_version(install).is_some() {
        Extent::Nothing
    } else if lacks_namespace(install)
        || other_users(install).is_ok_and(|others| !others.is_empty())
    {
        Extent::WithoutCrds
    } else {
        Extent::All
    }
}

fn lacks_namespace(install: &Install<'_>) -> bool {
    matches!(
        install
            .facts
            .object("v1", "", "namespaces", install.namespace),
        Answer::Absent
    )
}

/// The CSV of the same package that is installed in place of this bundle's.
fn other_version<'a>(install: &Install<'a>) -> Option<&'a str> {
    let others = install
        .csvs(install.namespace)
        .ok()
        .filter(|_| install.live_csv().is_none())?;
    others
        .iter()
        .find(|other| install.is_of_same_package(other))
        .map(name_of)
}

/// What someone about to uninstall should know.
pub(crate) fn cautions(install: &Install<'_>, items: &[Item]) -> Vec<String> {
    if let Some(other) = other_version(install) {
        return vec![format!(
            "{other} is what is installed in {}; name its bundle to get the commands",
            install.namespace
        )];
    }
    let mut cautions = Vec::from_iter(lacks_namespace(install).then(|| {
        format!(
            "the cluster has no namespace {}, so the commands leave the CRDs and their objects alone",
            install.namespace
        )
    }));
    let is_installed = items
        .iter()
        .any(|item| item.kind == CSV_KIND && !item.is_copy);
    let held = items
        .iter()
        .filter(|item| item.is_data && !item.finalizers.is_empty())
        .count();
    let held_words = format!(
        "{held} of the custom resources {} finalizers",
        if held == 1 { "has" } else { "have" }
    );
    cautions.extend(match (is_installed, held) {
        (true, 0) => None,
        (true, _) => {
            Some(format!("{held_words}: delete those while the operator runs, or their CRD will hang in Terminating"))
        }
        (false, 0) => Some(format!("{} is not in {}", install.csv.name().text(), install.namespace)),
        (false, _) => Some(format!(
            "{held_words}, and {} is not in {}: deleting those hangs until an operator clears them",
            install.csv.name().text(),
            install.namespace
        )),
    });
    match other_users(install) {
        Ok(others) => cautions.extend(others.into_iter().map(|other| {
            format!(
                "{other} uses these CRDs too, so the commands leave them and their objects alone"
            )
        })),
        Err(why) => cautions.push(format!(
            "whether other operators use these CRDs is unknown: {why}"
        )),
    }
    cautions
}

/// The other CSVs that own or require one of the bundle's CRDs.
fn other_users(install: &Install<'_>) -> Result<Vec<String>, String> {
    let uses = |other: &&Value| {
        let mut described = ["owned", "required"]
            .iter()
            .flat_map(|list| items(&other["spec"]["customresourcedefinitions"][list]));
        (name_of(other), namespace_of(other)) != (&install.csv.name().text(), install.namespace)
            && described.any(|crd| {
                install
                    .bundle
                    .crds()
                    .any(|own| own.name().text() == text(&crd["name"]))
            })
    };
    Ok(install
        .csvs("")?
        .iter()
        .filter(uses)
        .map(|other| format!("{} in {}", name_of(other), namespace_of(other)))
        .collect())
}

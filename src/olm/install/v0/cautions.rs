//! What stands in the way of an uninstall on a cluster.

use serde_json::Value;

use super::uninstall::SafeExtent;
use crate::base::wording::list;
use crate::olm::install::footprint_item::FootprintItem;
use crate::olm::install::{Install, Known, items, name_of, namespace_of, text};

/// What someone about to uninstall should know, and how far they can safely go.
pub(crate) struct UninstallAdvice<'a> {
    pub(crate) cautions: Vec<String>,
    pub(crate) extent: SafeExtent,
    /// The CSVs to delete, in their order.
    pub(crate) csvs: Vec<&'a str>,
}

impl UninstallAdvice<'_> {
    fn against_any_command(caution: String) -> Self {
        Self {
            cautions: vec![caution],
            extent: SafeExtent::Nothing,
            csvs: Vec::new(),
        }
    }
}

/// `found` is what the cluster has of the install.
pub(crate) fn advise<'a>(install: &Install<'a>, found: &[FootprintItem]) -> UninstallAdvice<'a> {
    advise_if_known(install, found).unwrap_or_else(|why| {
        UninstallAdvice::against_any_command(format!(
            "no commands are given, since the safe order for the CSVs in {} is unknown: {why}",
            install.namespace
        ))
    })
}

fn advise_if_known<'a>(
    install: &Install<'a>,
    found: &[FootprintItem],
) -> Known<UninstallAdvice<'a>> {
    let namespace = install.namespace;
    if let Some(other) = other_version(install)? {
        return Ok(UninstallAdvice::against_any_command(format!(
            "{other} is what is installed in {namespace}; name its bundle to get the commands"
        )));
    }

    let mut cautions = Vec::new();
    let mut extent = SafeExtent::All;

    let csvs = install.versions()?;
    if csvs.len() > 1 {
        cautions.push(format!(
            "an upgrade is unfinished: delete {} in that order, since the other way round can \
             crash OLM for the whole cluster; what only another version ships is not listed",
            list(&csvs, "and")
        ));
    }

    if let Ok(None) = install.live_namespace() {
        extent = SafeExtent::WithoutCrds;
        cautions.push(format!(
            "the cluster has no namespace {namespace}, so the commands leave the CRDs and their \
             objects alone"
        ));
    }

    if let Some(caution) = operator_caution(install, found) {
        cautions.push(caution);
    }

    match other_users(install, &csvs) {
        Ok(others) => {
            for other in others {
                extent = SafeExtent::WithoutCrds;
                cautions.push(format!(
                    "{other} uses these CRDs too, so the commands leave them and their objects \
                     alone"
                ));
            }
        }
        Err(why) => {
            extent = SafeExtent::WithoutCrds;
            cautions.push(format!(
                "whether other operators use these CRDs is unknown, so the commands leave them \
                 and their objects alone: {why}"
            ));
        }
    }

    Ok(UninstallAdvice {
        cautions,
        extent,
        csvs,
    })
}

/// The CSV of the same operator that is installed in place of this bundle's.
fn other_version<'a>(install: &Install<'a>) -> Known<Option<&'a str>> {
    if install.live_csv()?.is_some() {
        return Ok(None);
    }

    let replaced = install.csv.spec("replaces").text();
    let mut csvs = install.csvs()?.iter();
    let other = csvs.find(|csv| install.is_of_same_package(csv) || name_of(csv) == replaced);
    Ok(other.map(name_of))
}

/// Says that the operator is not there, or that custom resources need it to clear their finalizers.
fn operator_caution(install: &Install<'_>, found: &[FootprintItem]) -> Option<String> {
    let is_installed = found.iter().any(FootprintItem::is_own_csv);
    let absence = format!(
        "{} is not in {}",
        install.csv.name().text(),
        install.namespace
    );

    let held = found
        .iter()
        .filter(|item| item.is_data && !item.finalizers.is_empty())
        .count();
    let finalizers = match held {
        0 if is_installed => return None,
        0 => return Some(absence),
        1 => "1 of the custom resources has finalizers".to_owned(),
        _ => format!("{held} of the custom resources have finalizers"),
    };

    if is_installed {
        Some(format!(
            "{finalizers}: delete those while the operator runs, or their CRD will hang in \
             Terminating"
        ))
    } else {
        Some(format!(
            "{finalizers}, and {absence}: deleting those hangs until an operator clears them"
        ))
    }
}

/// The other CSVs that own or require one of the bundle's CRDs, each as "name in namespace".
fn other_users(install: &Install<'_>, own_names: &[&str]) -> Known<Vec<String>> {
    let mut users = Vec::new();
    for csv in install.csvs_in(None)? {
        let name = name_of(csv);
        let namespace = namespace_of(csv).unwrap_or_default();
        let is_own = own_names.contains(&name) && namespace == install.namespace;

        if !is_own && crds_used_by(csv).any(|crd| install.bundle.crd(crd).is_some()) {
            users.push(format!("{name} in {namespace}"));
        }
    }
    Ok(users)
}

/// The names of the CRDs that a CSV owns or requires.
fn crds_used_by(csv: &Value) -> impl Iterator<Item = &str> {
    let described = &csv["spec"]["customresourcedefinitions"];
    let owned = items(&described["owned"]).iter();
    let required = items(&described["required"]).iter();
    owned.chain(required).map(|crd| text(&crd["name"]))
}

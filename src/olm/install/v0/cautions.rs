//! What stands in the way of an uninstall on a cluster.

use serde_json::Value;

use super::footprint::FootprintItem;
use super::uninstall::SafeExtent;
use crate::olm::install::{Install, Known, items, name_of, namespace_of, text};

/// What someone about to uninstall should know, and how far they can safely go.
pub(crate) struct UninstallAdvice {
    pub(crate) cautions: Vec<String>,
    pub(crate) extent: SafeExtent,
}

/// `found` is what the cluster has of the install.
pub(crate) fn advise(install: &Install<'_>, found: &[FootprintItem]) -> UninstallAdvice {
    let namespace = install.namespace;
    if let Some(other) = other_version(install) {
        let caution = format!(
            "{other} is what is installed in {namespace}; name its bundle to get the commands"
        );
        return UninstallAdvice {
            cautions: vec![caution],
            extent: SafeExtent::Nothing,
        };
    }

    let mut cautions = Vec::new();
    let mut extent = SafeExtent::All;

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

    match other_users(install) {
        Ok(others) => {
            for other in others {
                extent = SafeExtent::WithoutCrds;
                cautions.push(format!(
                    "{other} uses these CRDs too, so the commands leave them and their objects \
                     alone"
                ));
            }
        }
        // The commands still delete the CRDs: this caution is the only guard.
        Err(why) => cautions.push(format!(
            "whether other operators use these CRDs is unknown: {why}"
        )),
    }

    UninstallAdvice { cautions, extent }
}

/// The CSV of the same package that is installed in place of this bundle's. If the namespace's
/// CSVs cannot be read, there is taken to be none.
fn other_version<'a>(install: &Install<'a>) -> Option<&'a str> {
    let (Ok(csvs), Ok(None)) = (install.csvs(), install.live_csv()) else {
        return None;
    };
    let other = csvs.iter().find(|csv| install.is_of_same_package(csv))?;
    Some(name_of(other))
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
fn other_users(install: &Install<'_>) -> Known<Vec<String>> {
    let own_name = install.csv.name().text();

    let mut users = Vec::new();
    for csv in install.csvs_in(None)? {
        let name = name_of(csv);
        let namespace = namespace_of(csv).unwrap_or_default();
        let is_own = name == own_name && namespace == install.namespace;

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

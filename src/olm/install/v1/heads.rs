//! Which of a catalog's heads OLM v1 can install, as far as their entries show.

use std::collections::BTreeMap;

use super::{InstallSettings, Refusal, support};
use crate::base::wording::quote;
use crate::olm::catalog::{CatalogBundle, Package, Packages};

/// The verdict on the bundle that OLM v1 takes from some channels of a package: their highest
/// version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HeadVerdict {
    pub(crate) package: String,
    pub(crate) bundle: String,
    pub(crate) channels: Vec<String>,
    /// Whether it is what a ClusterExtension gets that names no channel.
    pub(crate) is_newest: bool,
    /// `None` if its entry does not describe its CSV.
    pub(crate) installs: Option<bool>,
}

/// The verdict on each head, and the reasons against them.
pub(crate) fn judge(
    packages: &Packages<'_>,
    settings: &InstallSettings,
) -> (Vec<HeadVerdict>, Vec<Refusal>) {
    let mut verdicts = Vec::new();
    let mut all_refusals = Vec::new();

    for (name, package) in packages {
        let heads = channels_by_head(package);
        let ranks = heads.keys().map(|head| &package.bundles[head].rank);
        let highest = ranks.max();

        for (head, channels) in heads {
            let bundle = package.bundles[head];
            let is_newest = Some(&bundle.rank) == highest;
            let mut refusals = refusals_of(bundle, settings);
            verdicts.push(HeadVerdict {
                package: (*name).to_owned(),
                bundle: head.to_owned(),
                channels,
                is_newest,
                installs: match (refusals.is_empty(), &bundle.csv) {
                    (false, _) => Some(false),
                    (true, Some(_)) => Some(true),
                    (true, None) => None,
                },
            });

            if !is_newest {
                for refusal in &mut refusals {
                    refusal.fate = None;
                    refusal.message += "; it is the head of an older channel only";
                }
            }
            all_refusals.extend(refusals);
        }
    }
    (verdicts, all_refusals)
}

fn channels_by_head<'a>(package: &Package<'a>) -> BTreeMap<&'a str, Vec<String>> {
    let mut heads: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, channel) in &package.channels {
        let entries = channel.entries.iter();
        let bundles = entries.filter_map(|entry| package.bundles.get(entry.name.as_str()));
        if let Some(head) = bundles.max_by_key(|bundle| &bundle.rank) {
            let channels = heads.entry(head.name.as_str()).or_default();
            channels.push((*name).to_owned());
        }
    }
    heads
}

fn refusals_of(bundle: &CatalogBundle, settings: &InstallSettings) -> Vec<Refusal> {
    let subject = quote(bundle.name.as_str());
    let at = || bundle.name.at.clone();

    let mut refusals = Vec::new();
    for need in &bundle.requires {
        let needed = need.requirement.to_string();
        refusals.push(support::has_dependency(&subject, &needed, need.at.clone()));
    }
    // A constraint that only rules things out requires no bundle, and is refused all the same.
    if bundle.has_constraint && bundle.requires.is_empty() {
        refusals.push(support::has_dependency(
            &subject,
            support::A_CONSTRAINT,
            at(),
        ));
    }

    if let Some(csv) = &bundle.csv {
        if csv.owns_api_service {
            refusals.push(support::owns_api_service(&subject, at()));
        }
        let supports = |mode: &str| csv.install_modes.iter().any(|own| own == mode);
        refusals.extend(support::unfit_install_modes(
            &subject,
            at(),
            supports,
            settings,
        ));
    }
    refusals
}

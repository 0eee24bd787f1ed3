//! The part of a catalog that is kept, by name, and how a channel's part is held together.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::object::{Channel, ChannelEntry, Content, Object};
use super::outline::{ChannelGraph, Package, Packages};
use crate::olm::graph::Graph;

/// The names that a filter keeps.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub(crate) packages: BTreeMap<String, KeptPackage>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) warnings: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub(crate) struct KeptPackage {
    pub(crate) default_channel: Option<String>,
    /// Each with the names of its entries.
    channels: BTreeMap<String, BTreeSet<String>>,
    /// For each bundle, the number of those channels that have it.
    bundles: BTreeMap<String, usize>,
    /// By channel.
    pub(super) upgrade_paths: BTreeMap<String, PathsInChannel>,
}

/// Entries of a channel that were not asked for, and the earlier heads that they lead on from.
#[derive(Clone, Default)]
pub(super) struct PathsInChannel {
    pub(super) from: BTreeSet<String>,
    pub(super) bundles: BTreeSet<String>,
}

/// The same, for a report.
pub(crate) struct UpgradePath {
    pub(crate) package: String,
    pub(crate) channel: String,
    pub(crate) from: Vec<String>,
    pub(crate) bundles: Vec<String>,
}

/// A bundle that was not asked for, and why it came.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Dependency {
    pub(crate) package: String,
    pub(crate) bundle: String,
    pub(crate) needed_by: String,
    pub(crate) requirement: String,
}

impl Choice {
    /// Objects of no package are always kept.
    pub(crate) fn keeps(&self, object: &Object) -> bool {
        let Some(package) = &object.package else {
            return true;
        };
        let Some(kept) = self.packages.get(package) else {
            return false;
        };

        match &object.content {
            Content::Channel(channel) => kept.channels.contains_key(&channel.name.text),
            Content::Bundle(bundle) => kept.has_bundle(&bundle.name.text),
            Content::Package(_) | Content::Deprecations { .. } | Content::Other { .. } => true,
        }
    }

    pub(crate) fn upgrade_paths(&self) -> Vec<UpgradePath> {
        let mut all = Vec::new();
        for (package, kept) in &self.packages {
            for (channel, paths) in &kept.upgrade_paths {
                all.push(UpgradePath {
                    package: package.clone(),
                    channel: channel.clone(),
                    from: paths.from.iter().cloned().collect(),
                    bundles: paths.bundles.iter().cloned().collect(),
                });
            }
        }
        all
    }

    /// Whether the catalog that is left is the one that was given.
    pub(crate) fn is_all_of(&self, packages: &Packages<'_>) -> bool {
        packages.iter().all(|(&name, package)| {
            let kept = self.packages.get(name);
            kept.is_some_and(|kept| kept.is_all_of(package))
        })
    }
}

impl KeptPackage {
    pub(crate) fn has_bundle(&self, name: &str) -> bool {
        self.bundles.get(name).is_some_and(|&channels| channels > 0)
    }

    pub(super) fn channels(&self) -> &BTreeMap<String, BTreeSet<String>> {
        &self.channels
    }

    /// Keeps these entries of a channel, in place of any others. Returns those that no channel had.
    pub(super) fn keep_channel(&mut self, name: &str, entries: BTreeSet<String>) -> Vec<String> {
        let mut new = Vec::new();
        for entry in &entries {
            let channels = self.bundles.entry(entry.clone()).or_default();
            if *channels == 0 {
                new.push(entry.clone());
            }
            *channels += 1;
        }

        for earlier in self
            .channels
            .insert(name.to_owned(), entries)
            .unwrap_or_default()
        {
            self.bundles
                .entry(earlier)
                .and_modify(|channels| *channels -= 1);
        }
        new
    }

    fn is_all_of(&self, package: &Package<'_>) -> bool {
        self.default_channel.as_deref() == package.default_channel()
            && package.channels.iter().all(|(&name, channel)| {
                let kept = self.channels.get(name);
                kept.is_some_and(|entries| entries.len() == channel.entries.len())
            })
    }
}

/// The names of the wanted entries of a channel, and of the stretch of its head's `replaces`
/// chain that joins them. Without that stretch, the channel would have several heads.
pub(super) fn connected(
    package: &str,
    channel: &Channel,
    is_wanted: impl Fn(&ChannelEntry) -> bool,
    warnings: &mut BTreeSet<String>,
) -> BTreeSet<String> {
    let wanted: BTreeSet<usize> = (0..channel.entries.len())
        .filter(|&entry| is_wanted(&channel.entries[entry]))
        .collect();
    if wanted.len() <= 1 {
        return names_of(channel, wanted);
    }

    let upgrades = ChannelGraph::of(channel);
    let Some(head) = upgrades.only_head() else {
        return names_of(channel, wanted);
    };
    let chain = upgrades.graph.chain(head);
    let depths = depths_on(&chain, &upgrades.graph);
    let wanted_depths = wanted.iter().filter_map(|entry| depths.get(entry));
    let (Some(&top), Some(&bottom)) = (wanted_depths.clone().min(), wanted_depths.max()) else {
        return names_of(channel, wanted);
    };

    // The stretch itself, and each wanted entry that hangs from something kept.
    let mut pending = chain[top..=bottom].to_vec();
    let mut kept: BTreeSet<usize> = pending.iter().copied().collect();
    while let Some(entry) = pending.pop() {
        let skips: BTreeSet<&String> = channel.entries[entry].skips.iter().collect();
        for below in upgrades.graph.below(entry) {
            let is_attached =
                depths.contains_key(&below) || skips.contains(&channel.entries[below].name.text);
            if wanted.contains(&below) && is_attached && kept.insert(below) {
                pending.push(below);
            }
        }
    }

    let place = format!("the channel {} of {package}", channel.name.text);
    for &link in kept.difference(&wanted) {
        let name = channel.entry_name(link);
        let mut warning = format!("{name} is kept too, since {place} would fall apart without it");
        if link == chain[top] {
            warning.push_str("; it is the head, so a new Subscription installs it");
        }
        warnings.insert(warning);
    }
    for &lost in wanted.difference(&kept) {
        let name = channel.entry_name(lost);
        warnings.insert(format!(
            "{name} is left out of {place}, since nothing that is kept leads to it"
        ));
    }

    names_of(channel, kept)
}

/// How far down the chain each entry hangs: where it is, or else at the last link that skips it.
fn depths_on(chain: &[usize], graph: &Graph) -> BTreeMap<usize, usize> {
    let mut depths = BTreeMap::new();
    for (depth, &link) in chain.iter().enumerate() {
        for entry in graph.below(link) {
            depths.insert(entry, depth);
        }
    }
    for (depth, &link) in chain.iter().enumerate() {
        depths.insert(link, depth);
    }
    depths
}

pub(super) fn names_of(
    channel: &Channel,
    entries: impl IntoIterator<Item = usize>,
) -> BTreeSet<String> {
    entries
        .into_iter()
        .map(|entry| channel.entry_name(entry).to_owned())
        .collect()
}

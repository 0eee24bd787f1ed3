//! What a catalog offers to clusters: its channels, with the versions and upgrades in each.
//!
//! Records, mirror directories and rebuilt images store this as JSON, so fields only get added.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::object::Channel;
use super::outline::{Package, Packages};
use crate::olm::graph::{Edges, Graph};

/// Bundles by name, each with its version if that is known.
pub(super) type BundleVersions = BTreeMap<String, Option<String>>;

/// A catalog's channels, in the order of their packages and names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Lineup {
    pub(super) channels: Vec<ChannelLineup>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ChannelLineup {
    pub(super) package: String,
    pub(super) channel: String,
    /// None, if the channel is only remembered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) entries: Vec<LineupEntry>,
    /// The heads that it had in the catalogs that this one follows.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) earlier_heads: BundleVersions,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LineupEntry {
    pub(super) name: String,
    pub(super) version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) replaces: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) skips: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) skip_range: Option<String>,
}

impl Lineup {
    pub(crate) fn of(packages: &Packages<'_>) -> Self {
        let mut channels = Vec::new();
        for (name, package) in packages {
            for channel in package.channels.values() {
                channels.push(ChannelLineup::of(name, package, channel));
            }
        }
        Self { channels }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.channels.is_empty()
    }

    /// The name of each package that has entries.
    pub(crate) fn package_names(&self) -> BTreeSet<&str> {
        let offered = self.offered_channels();
        offered.map(|channel| channel.package.as_str()).collect()
    }

    pub(crate) fn bundle_names(&self) -> BTreeSet<&str> {
        let entries = self.channels.iter().flat_map(|channel| &channel.entries);
        entries.map(|entry| entry.name.as_str()).collect()
    }

    /// Adds the earlier heads of `memory` to its own.
    pub(crate) fn remember(&mut self, memory: Self) {
        let mut by_name: BTreeMap<(String, String), ChannelLineup> = BTreeMap::new();
        for channel in self.channels.drain(..) {
            by_name.insert(channel.key(), channel);
        }

        for remembered in memory.channels {
            let channel = by_name
                .entry(remembered.key())
                .or_insert_with(|| ChannelLineup::named(&remembered.package, &remembered.channel));
            channel.earlier_heads.extend(remembered.earlier_heads);
        }
        self.channels = by_name.into_values().collect();
    }

    /// The channels that have entries, by their packages and names.
    pub(super) fn by_name(&self) -> BTreeMap<(&str, &str), &ChannelLineup> {
        let offered = self.offered_channels();
        offered
            .map(|it| ((it.package.as_str(), it.channel.as_str()), it))
            .collect()
    }

    fn offered_channels(&self) -> impl Iterator<Item = &ChannelLineup> {
        let channels = self.channels.iter();
        channels.filter(|channel| !channel.entries.is_empty())
    }
}

impl ChannelLineup {
    /// With no entries and no earlier heads.
    pub(super) fn named(package: &str, channel: &str) -> Self {
        Self {
            package: package.to_owned(),
            channel: channel.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn of(package_name: &str, package: &Package<'_>, channel: &Channel) -> Self {
        let mut lineup = Self::named(package_name, &channel.name.text);
        for entry in &channel.entries {
            let bundle = package.bundles.get(entry.name.as_str());
            let version = bundle.and_then(|bundle| bundle.version());
            lineup.entries.push(LineupEntry {
                name: entry.name.text.clone(),
                version: version.map(ToString::to_string),
                replaces: entry.replaces.clone(),
                skips: entry.skips.clone(),
                skip_range: entry.skip_range.clone(),
            });
        }
        lineup
    }

    fn key(&self) -> (String, String) {
        (self.package.clone(), self.channel.clone())
    }

    /// Its nodes are the indexes of the entries. It has no edge for a `skipRange`.
    pub(super) fn graph(&self) -> Graph {
        let edges: Vec<Edges<'_>> = self
            .entries
            .iter()
            .map(|entry| Edges::new(&entry.name, entry.replaces.as_deref(), &entry.skips))
            .collect();
        Graph::new(&edges)
    }

    pub(super) fn heads(&self) -> Vec<usize> {
        self.heads_among(&(0..self.entries.len()).collect())
    }

    /// Those of these entries that no other of them replaces or skips.
    pub(super) fn heads_among(&self, entries: &BTreeSet<usize>) -> Vec<usize> {
        let below: BTreeSet<&String> = entries
            .iter()
            .flat_map(|&entry| self.entries[entry].names_below())
            .collect();

        let heads = entries.iter().copied();
        heads
            .filter(|&entry| !below.contains(&self.entries[entry].name))
            .collect()
    }
}

impl LineupEntry {
    /// The bundles that it replaces or skips by name. They need not be in the catalog.
    pub(super) fn names_below(&self) -> impl Iterator<Item = &String> {
        self.replaces.iter().chain(&self.skips)
    }
}

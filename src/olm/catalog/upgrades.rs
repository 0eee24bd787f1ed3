//! Which installed versions OLM upgrades to which entries of a channel.
//!
//! An entry is an upgrade for what it replaces, skips, or has in its `skipRange`. The installed
//! bundle need not be in the catalog. OLM v1 goes to any such entry, but OLM v0 only to one that is
//! on the head's `replaces` chain and is not skipped.

use std::collections::{BTreeMap, BTreeSet};

use super::lineup::{BundleVersions, ChannelLineup, LineupEntry};
use crate::base::go::range::Range;
use crate::base::go::version::{self, Version};

/// Installed bundles that wait for an upgrade. Each is taken once, so that a channel in which every
/// range covers all older versions costs no more than its length.
pub(super) struct AwaitingUpgrade<'a> {
    /// By rising version.
    bundles: Vec<InstalledBundle<'a>>,
    positions: BTreeMap<&'a str, usize>,
    waiting: BTreeSet<usize>,
}

struct InstalledBundle<'a> {
    name: &'a str,
    version: Option<Version>,
}

impl<'a> AwaitingUpgrade<'a> {
    pub(super) fn new(installed: &'a BundleVersions) -> Self {
        let mut bundles = Vec::new();
        for (name, written) in installed {
            let version = written.as_deref().and_then(version::strict);
            bundles.push(InstalledBundle { name, version });
        }
        bundles.sort_by(|one, other| one.version.cmp(&other.version));

        let names = bundles.iter().map(|bundle| bundle.name);
        Self {
            positions: names.zip(0..).collect(),
            waiting: (0..bundles.len()).collect(),
            bundles,
        }
    }

    /// Whether this bundle was still waiting.
    pub(super) fn take(&mut self, name: &str) -> bool {
        let position = self.positions.get(name);
        position.is_some_and(|position| self.waiting.remove(position))
    }

    /// Takes the bundles for which this entry is an upgrade, and gives their names.
    pub(super) fn take_upgraded_by(&mut self, entry: &LineupEntry) -> Vec<&'a str> {
        let mut taken = Vec::new();
        for name in entry.names_below() {
            if self.take(name) {
                taken.push(self.positions[name.as_str()]);
            }
        }

        let written = entry.skip_range.as_deref();
        if let Some(Ok(range)) = written.map(Range::parse) {
            // A range with no upper bound also covers newer versions, which is no way up for them.
            let not_newer = &self.bundles[..self.count_not_newer_than(entry)];
            for stretch in range.stretches_in(not_newer, |bundle| bundle.version.as_ref()) {
                taken.extend(self.waiting.extract_if(stretch, |_| true));
            }
        }

        let bundles = taken.into_iter().map(|position| &self.bundles[position]);
        bundles.map(|bundle| bundle.name).collect()
    }

    fn count_not_newer_than(&self, entry: &LineupEntry) -> usize {
        let Some(own) = entry.version.as_deref().and_then(version::strict) else {
            return self.bundles.len();
        };
        self.bundles.partition_point(|bundle| {
            let version = bundle.version.as_ref();
            version.is_none_or(|version| version.cmp_precedence(&own).is_le())
        })
    }

    fn into_names(self) -> BTreeSet<String> {
        let bundles = self.waiting.iter().map(|&position| &self.bundles[position]);
        bundles.map(|bundle| bundle.name.to_owned()).collect()
    }
}

/// The bundles from which no upgrades lead to a channel's head.
pub(super) struct DeadEnds {
    /// It includes those of OLM v1.
    pub(super) for_olm_v0: BTreeSet<String>,
    pub(super) for_olm_v1: BTreeSet<String>,
}

impl ChannelLineup {
    /// The dead ends among its own entries and these other bundles.
    pub(super) fn dead_ends(&self, head: usize, others: &BundleVersions) -> DeadEnds {
        let mut installed = others.clone();
        for entry in &self.entries {
            installed.insert(entry.name.clone(), entry.version.clone());
        }

        let skipped = self.skipped_by(0..self.entries.len());
        let chain = self.graph().chain(head);
        let links = chain.into_iter().map(|link| &self.entries[link]);
        let unskipped_links = links.filter(|link| !skipped.contains(&link.name));

        let head = &self.entries[head];
        DeadEnds {
            for_olm_v0: cut_off_from(head, unskipped_links, &installed),
            for_olm_v1: cut_off_from(head, self.entries.iter(), &installed),
        }
    }

    /// The names that these entries skip.
    pub(super) fn skipped_by(&self, entries: impl Iterator<Item = usize>) -> BTreeSet<&String> {
        entries
            .flat_map(|entry| &self.entries[entry].skips)
            .collect()
    }
}

/// The installed bundles that cannot get to `head`, if they are upgraded only to these `steps`.
fn cut_off_from<'a>(
    head: &'a LineupEntry,
    steps: impl Iterator<Item = &'a LineupEntry>,
    installed: &BundleVersions,
) -> BTreeSet<String> {
    let steps: BTreeMap<&str, &LineupEntry> =
        steps.map(|step| (step.name.as_str(), step)).collect();

    let mut awaiting = AwaitingUpgrade::new(installed);
    awaiting.take(&head.name);

    let mut pending = vec![head];
    while let Some(entry) = pending.pop() {
        for name in awaiting.take_upgraded_by(entry) {
            pending.extend(steps.get(name));
        }
    }
    awaiting.into_names()
}

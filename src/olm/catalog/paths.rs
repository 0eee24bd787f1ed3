//! Keeps the entries that lead from a channel's earlier heads to the head that is chosen now.
//!
//! A channel has one head only if each of its other entries is on that head's `replaces` chain, or
//! is skipped. So an entry comes with all that joins it to the head, and the shortest path is the
//! one that starts nearest to the head.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::choice::Choice;
use super::earlier::EarlierOffer;
use super::lineup::{BundleVersions, ChannelLineup};
use super::object::CatalogBundle;
use super::outline::Package;
use super::upgrades::AwaitingUpgrade;

/// Adds the paths in the kept channels of one package. Returns the bundles that are new.
pub(super) fn keep<'a>(
    package_name: &str,
    package: &Package<'a>,
    earlier: &EarlierOffer,
    choice: &mut Choice,
) -> Vec<&'a CatalogBundle> {
    let Some(kept) = choice.packages.get_mut(package_name) else {
        return Vec::new();
    };

    let mut new_bundles = Vec::new();
    for (name, earlier) in earlier.packages.get(package_name).into_iter().flatten() {
        let Some(entries) = kept.channels().get(name) else {
            continue;
        };
        let source = ChannelLineup::of(package_name, package, package.channels[name.as_str()]);
        let found = find(&source, entries, &earlier.heads);
        if found.steps.is_empty() {
            continue;
        }

        let with_steps = entries.iter().chain(&found.steps).cloned().collect();
        for bundle in kept.keep_channel(name, with_steps) {
            new_bundles.extend(package.bundles.get(bundle.as_str()));
        }

        let paths = kept.upgrade_paths.entry(name.clone()).or_default();
        paths.from.extend(found.from);
        paths.bundles.extend(found.steps);
    }
    new_bundles
}

/// What one channel lacks.
#[derive(Default)]
struct FoundPaths {
    /// The earlier heads that need the steps.
    from: Vec<String>,
    steps: Vec<String>,
}

fn find(
    source: &ChannelLineup,
    kept_names: &BTreeSet<String>,
    heads: &BundleVersions,
) -> FoundPaths {
    let kept: BTreeSet<usize> = (0..source.entries.len())
        .filter(|&entry| kept_names.contains(&source.entries[entry].name))
        .collect();
    let [head] = source.heads_among(&kept)[..] else {
        return FoundPaths::default();
    };
    let tree = TreeBelowHead::of(source, head);

    let mut awaiting = AwaitingUpgrade::new(heads);
    awaiting.take(&source.entries[head].name);

    // Every OLM goes to the links. Failing those, a way that only OLM v1 takes is better than none.
    let already_kept = tree.nearest_first.iter().filter(|it| kept.contains(it));
    let first_steps = tree.unskipped_links.iter().chain(already_kept);

    let mut found = FoundPaths::default();
    let mut joined = BTreeSet::from([head]);
    for &first_step in first_steps.chain(&tree.nearest_first) {
        let upgraded = awaiting.take_upgraded_by(&source.entries[first_step]);
        if upgraded.is_empty() {
            continue;
        }

        let steps_before = found.steps.len();
        let mut step = first_step;
        while joined.insert(step) {
            if !kept.contains(&step) {
                found.steps.push(source.entries[step].name.clone());
            }
            step = tree.above[&step];
        }

        if !kept.contains(&first_step) || found.steps.len() > steps_before {
            found.from.extend(upgraded.into_iter().map(str::to_owned));
        }
    }
    found
}

/// The entries that a channel with this head can have, and what each of them hangs from.
struct TreeBelowHead {
    /// From the head down.
    unskipped_links: Vec<usize>,
    /// All entries, by their distance from the head.
    nearest_first: Vec<usize>,
    /// For each entry but the head, the one that replaces or skips it.
    above: BTreeMap<usize, usize>,
}

impl TreeBelowHead {
    fn of(source: &ChannelLineup, head: usize) -> Self {
        let graph = source.graph();
        let below_head = graph.reached_from([head]);
        let skipped = source.skipped_by(below_head.into_iter().chain([head]));
        let is_skipped = |entry: usize| skipped.contains(&source.entries[entry].name);

        // Skipped links at the end of the chain hang from what skips them, as opm demands.
        let mut chain = graph.chain(head);
        while chain.len() > 1 && is_skipped(chain[chain.len() - 1]) {
            chain.pop();
        }
        let mut above: BTreeMap<usize, usize> =
            chain.windows(2).map(|pair| (pair[1], pair[0])).collect();
        let next_links: BTreeMap<usize, usize> =
            chain.windows(2).map(|pair| (pair[0], pair[1])).collect();

        let mut nearest_first = Vec::new();
        let mut pending = VecDeque::from([head]);
        while let Some(entry) = pending.pop_front() {
            nearest_first.push(entry);
            pending.extend(next_links.get(&entry));

            for below in graph.skips(entry) {
                if below != head && !above.contains_key(&below) {
                    above.insert(below, entry);
                    pending.push_back(below);
                }
            }
        }

        chain.retain(|&link| !is_skipped(link));
        Self {
            unskipped_links: chain,
            nearest_first,
            above,
        }
    }
}

//! The part of a catalog that is kept.

use std::collections::{BTreeMap, BTreeSet};

use super::{ChannelEntry, Content, Object, Packages, graph_of};

/// The names that are kept.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub(crate) packages: BTreeMap<String, KeptPackage>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) warnings: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub(crate) struct KeptPackage {
    pub(crate) default_channel: Option<String>,
    /// Each with its entries.
    pub(crate) channels: BTreeMap<String, BTreeSet<String>>,
}

/// A bundle that was not asked for, and why it came.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Dependency {
    pub(crate) package: String,
    pub(crate) bundle: String,
    pub(crate) needed_by: String,
    pub(crate) requirement: String,
}

impl KeptPackage {
    pub(crate) fn has_bundle(&self, name: &str) -> bool {
        self.channels.values().any(|entries| entries.contains(name))
    }
}

impl Choice {
    pub(crate) fn keeps(&self, object: &Object) -> bool {
        let Some(kept) = self.packages.get(&object.package) else {
            return object.package.is_empty();
        };
        match object.content {
            Content::Channel { .. } => kept.channels.contains_key(&object.name.text),
            Content::Bundle(_) => kept.has_bundle(&object.name.text),
            _ => true,
        }
    }

    /// Whether the catalog that is left is the one that was given.
    pub(crate) fn is_all_of(&self, packages: &Packages<'_>) -> bool {
        packages.iter().all(|(name, package)| {
            let has_all = |kept: &KeptPackage, channel: &Object| {
                kept.channels
                    .get(&channel.name.text)
                    .is_some_and(|entries| entries.len() == channel.entries().len())
            };
            self.packages.get(*name).is_some_and(|kept| {
                kept.default_channel.as_deref() == package.default_channel()
                    && package
                        .channels
                        .values()
                        .all(|channel| has_all(kept, channel))
            })
        })
    }
}

/// The wanted entries of a channel, with the stretch of its head's `replaces` chain that joins them.
pub(super) fn connected(
    channel: &Object,
    is_wanted: impl Fn(&ChannelEntry) -> bool,
    warnings: &mut BTreeSet<String>,
) -> BTreeSet<String> {
    let entries = channel.entries();
    let ((graph, heads), name) = (graph_of(entries), |entry: usize| {
        entries[entry].name.text.clone()
    });
    let wanted: BTreeSet<usize> = (0..entries.len())
        .filter(|&entry| is_wanted(&entries[entry]))
        .collect();
    let chain = heads
        .first()
        .filter(|_| heads.len() == 1)
        .map(|&head| graph.chain(head))
        .unwrap_or_default();
    // How far down the chain each wanted entry hangs: where it is, or else at the last link that skips it.
    let mut depths: BTreeMap<usize, usize> = BTreeMap::new();
    depths.extend(
        chain
            .iter()
            .enumerate()
            .flat_map(|(depth, &link)| graph.below(link).map(move |entry| (entry, depth))),
    );
    depths.extend(chain.iter().enumerate().map(|(depth, &link)| (link, depth)));
    let hanging = wanted.iter().filter_map(|entry| depths.get(entry).copied());
    let Some((top, bottom)) = hanging
        .clone()
        .min()
        .zip(hanging.max())
        .filter(|_| wanted.len() > 1)
    else {
        return wanted.into_iter().map(name).collect();
    };
    let mut kept: BTreeSet<usize> = chain[top..=bottom].iter().copied().collect();
    let mut pending = Vec::from_iter(kept.clone());
    while let Some(entry) = pending.pop() {
        let is_attached = |below: &usize| {
            depths.contains_key(below) || entries[entry].skips.contains(&entries[*below].name.text)
        };
        pending.extend(
            graph.below(entry).filter(|below| {
                wanted.contains(below) && is_attached(below) && kept.insert(*below)
            }),
        );
    }
    let place = format!("the channel {} of {}", channel.name.text, channel.package);
    warnings.extend(kept.difference(&wanted).map(|&link| {
        let role = if link == chain[top] {
            "; it is the head, so a new Subscription installs it"
        } else {
            ""
        };
        format!(
            "{} is kept too, since {place} would fall apart without it{role}",
            name(link)
        )
    }));
    warnings.extend(wanted.difference(&kept).map(|&lost| {
        format!(
            "{} is left out of {place}, since nothing that is kept leads to it",
            name(lost)
        )
    }));
    kept.into_iter().map(name).collect()
}

//! What the earlier catalogs of a mirror offered, and so what clusters may have installed.

use std::collections::{BTreeMap, BTreeSet};

use super::lineup::{BundleVersions, ChannelLineup, Lineup};

/// All that is known of the catalogs that a new one follows.
#[derive(Clone, Default)]
pub(crate) struct EarlierOffer {
    /// By package, and then by channel.
    pub(super) packages: BTreeMap<String, BTreeMap<String, EarlierChannel>>,
}

#[derive(Clone, Default)]
pub(super) struct EarlierChannel {
    /// Every head that it is known to have had.
    pub(super) heads: BundleVersions,
    /// The entries that it had last. None, if it is only remembered.
    pub(super) entries: BundleVersions,
}

impl EarlierOffer {
    pub(crate) fn add(&mut self, lineup: &Lineup) {
        for offered in &lineup.channels {
            let channel = self.channel_mut(offered);

            for (name, version) in &offered.earlier_heads {
                note(&mut channel.heads, name, version.as_ref());
            }
            for head in offered.heads() {
                let head = &offered.entries[head];
                note(&mut channel.heads, &head.name, head.version.as_ref());
            }
            for entry in &offered.entries {
                note(&mut channel.entries, &entry.name, entry.version.as_ref());
            }
        }
    }

    /// Adds bundles of which only the names are known. Any of them may have been the head of each
    /// channel of `source` that has it, or that has an upgrade from it.
    pub(crate) fn add_names(&mut self, names: &BTreeSet<String>, source: &Lineup) {
        for offered in &source.channels {
            for entry in &offered.entries {
                if names.contains(&entry.name) {
                    let heads = &mut self.channel_mut(offered).heads;
                    note(heads, &entry.name, entry.version.as_ref());
                }
                for name in entry.names_below().filter(|name| names.contains(*name)) {
                    note(&mut self.channel_mut(offered).heads, name, None);
                }
            }
        }
    }

    /// Those of these bundles that are not known as heads of any channel that `new` has.
    pub(crate) fn not_followed<'a>(
        &self,
        names: &'a BTreeSet<String>,
        new: &Lineup,
    ) -> Vec<&'a String> {
        let mut followed = BTreeSet::new();
        for (package, channel) in new.by_name().into_keys() {
            if let Some(earlier) = self.packages.get(package).and_then(|it| it.get(channel)) {
                followed.extend(earlier.heads.keys());
            }
        }

        let names = names.iter();
        names.filter(|name| !followed.contains(name)).collect()
    }

    /// The heads that `new` must remember, since it does not show them as its own. Those of a
    /// channel that it lacks are among them, as the channel may come back.
    pub(crate) fn heads_before(&self, new: &Lineup) -> Lineup {
        let new_channels = new.by_name();

        let mut memory = Lineup::default();
        for (package, channels) in &self.packages {
            for (name, earlier) in channels {
                let mut earlier_heads = earlier.heads.clone();
                if let Some(now) = new_channels.get(&(package.as_str(), name.as_str())) {
                    for head in now.heads() {
                        earlier_heads.remove(&now.entries[head].name);
                    }
                }

                if !earlier_heads.is_empty() {
                    memory.channels.push(ChannelLineup {
                        earlier_heads,
                        ..ChannelLineup::named(package, name)
                    });
                }
            }
        }
        memory
    }

    fn channel_mut(&mut self, offered: &ChannelLineup) -> &mut EarlierChannel {
        let channels = self.packages.entry(offered.package.clone()).or_default();
        channels.entry(offered.channel.clone()).or_default()
    }
}

/// A version that is known stays known.
fn note(bundles: &mut BundleVersions, name: &str, version: Option<&String>) {
    let known = bundles.entry(name.to_owned()).or_default();
    if known.is_none() {
        *known = version.cloned();
    }
}

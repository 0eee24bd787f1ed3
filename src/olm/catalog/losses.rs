//! What clusters lose when a new catalog takes the place of earlier ones.

use super::earlier::{EarlierChannel, EarlierOffer};
use super::lineup::{ChannelLineup, Lineup};

#[derive(Default)]
pub(crate) struct Losses {
    pub(crate) vanished: Vec<Vanished>,
    pub(crate) stranded: Vec<Stranded>,
}

/// A package or a channel that is no longer offered.
pub(crate) struct Vanished {
    pub(crate) package: String,
    /// `None` if the whole package goes.
    pub(crate) channel: Option<String>,
}

/// Bundles that a channel offered, and from which no upgrades lead to its new head.
pub(crate) struct Stranded {
    pub(crate) package: String,
    pub(crate) channel: String,
    pub(crate) bundles: Vec<String>,
    pub(crate) head: String,
    /// Whether there is a way through skipped entries, which only OLM v1 takes.
    pub(crate) olm_v1_upgrades: bool,
}

impl EarlierOffer {
    pub(crate) fn losses_in(&self, new: &Lineup) -> Losses {
        let new_packages = new.package_names();
        let new_channels = new.by_name();

        let mut losses = Losses::default();
        for (package, channels) in &self.packages {
            // What is only remembered was named when it went.
            if !new_packages.contains(package.as_str()) {
                if channels.values().any(EarlierChannel::was_offered_last) {
                    losses.add_vanished(package, None);
                }
                continue;
            }

            for (name, earlier) in channels {
                match new_channels.get(&(package.as_str(), name.as_str())) {
                    Some(now) => losses.add_stranded(earlier, now),
                    None if earlier.was_offered_last() => losses.add_vanished(package, Some(name)),
                    None => {}
                }
            }
        }
        losses
    }

    /// The earlier heads among these stranded bundles, for a lineup to remember.
    pub(crate) fn heads_among(&self, stranded: &[Stranded]) -> Lineup {
        let mut memory = Lineup::default();
        for group in stranded {
            let heads = &self.packages[&group.package][&group.channel].heads;

            let mut channel = ChannelLineup::named(&group.package, &group.channel);
            for name in &group.bundles {
                if let Some(version) = heads.get(name) {
                    channel.earlier_heads.insert(name.clone(), version.clone());
                }
            }
            memory.channels.push(channel);
        }
        memory
    }
}

impl EarlierChannel {
    fn was_offered_last(&self) -> bool {
        !self.entries.is_empty()
    }
}

impl Losses {
    fn add_vanished(&mut self, package: &str, channel: Option<&String>) {
        self.vanished.push(Vanished {
            package: package.to_owned(),
            channel: channel.cloned(),
        });
    }

    fn add_stranded(&mut self, earlier: &EarlierChannel, now: &ChannelLineup) {
        // With no single head, the channel is not served at all, and validation says so.
        let [head] = now.heads()[..] else {
            return;
        };

        // An entry that stays, and never was the head, is as its publisher has arranged it.
        let mut at_risk = earlier.entries.clone();
        for entry in &now.entries {
            at_risk.remove(&entry.name);
        }
        at_risk.extend(earlier.heads.clone());

        let dead_ends = now.dead_ends(head, &at_risk);
        let (for_both, for_olm_v0): (Vec<String>, Vec<String>) = at_risk
            .into_keys()
            .filter(|name| dead_ends.for_olm_v0.contains(name))
            .partition(|name| dead_ends.for_olm_v1.contains(name));

        for (bundles, olm_v1_upgrades) in [(for_both, false), (for_olm_v0, true)] {
            if !bundles.is_empty() {
                self.stranded.push(Stranded {
                    package: now.package.clone(),
                    channel: now.channel.clone(),
                    bundles,
                    head: now.entries[head].name.clone(),
                    olm_v1_upgrades,
                });
            }
        }
    }
}

//! Works out where a new bundle goes in its package: into which channels, and with which edges.

use std::collections::BTreeSet;

use serde::Serialize;

use super::object::{Channel, ChannelEntry};
use super::outline::{ChannelGraph, Package};
use crate::base::error::{Error, Result};
use crate::base::go::version;
use crate::base::hint::CatalogHint;
use crate::base::wording::quote;
use crate::olm::bundle::{Bundle, Rank, annotations};

/// An entry of a channel, as it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NewEntry {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replaces: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) skips: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) skip_range: Option<String>,
}

impl NewEntry {
    pub(super) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn like(entry: &ChannelEntry) -> Self {
        Self {
            name: entry.name.text.clone(),
            replaces: entry.replaces.clone(),
            skips: entry.skips.clone(),
            skip_range: entry.skip_range.clone(),
        }
    }
}

/// What the user says of a bundle's place. Whatever is not given comes from the bundle.
#[derive(Clone, Default)]
pub(crate) struct Placing {
    pub(crate) channels: Vec<String>,
    pub(crate) default_channel: Option<String>,
    pub(crate) replaces: Option<String>,
    pub(crate) skips: Vec<String>,
    pub(crate) skip_range: Option<String>,
}

impl Placing {
    pub(crate) fn has_edges(&self) -> bool {
        self.replaces.is_some() || !self.skips.is_empty() || self.skip_range.is_some()
    }

    /// The entry with each edge that is given here in place of its own.
    fn applied_to(&self, mut entry: NewEntry) -> NewEntry {
        entry.replaces = self.replaces.clone().or(entry.replaces);
        entry.skip_range = self.skip_range.clone().or(entry.skip_range);
        if !self.skips.is_empty() {
            entry.skips.clone_from(&self.skips);
        }
        entry
    }
}

/// What a bundle says of its own place.
pub(crate) struct Newcomer {
    pub(crate) package: String,
    pub(crate) rank: Option<Rank>,
    /// With the edges of its CSV.
    pub(crate) entry: NewEntry,
    channels: Vec<String>,
    default_channel: Option<String>,
}

/// What changes in a package, beside the bundle's own object.
pub(crate) struct Addition {
    /// The channels that lack the bundle, each with the entry that it gets.
    pub(crate) entries: Vec<(String, NewEntry)>,
    /// `None` if the package has the right one already.
    pub(crate) default_channel: Option<String>,
}

impl Newcomer {
    pub(crate) fn of(bundle: &Bundle) -> Result<Self> {
        let csv = bundle.readable_csv()?;
        let annotation = |key| bundle.annotations()?.value(key).map(str::to_owned);
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());

        let skips = csv.spec("skips").items();
        let channels = bundle.annotations().map(|found| found.channels());
        Ok(Self {
            package: annotation(annotations::PACKAGE).unwrap_or_default(),
            rank: csv.rank(),
            entry: NewEntry {
                name: csv.name().text().into_owned(),
                replaces: given(&csv.spec("replaces").text()),
                skips: skips.filter_map(|name| given(&name.text())).collect(),
                skip_range: given(&csv.annotations().get("olm.skipRange").text()),
            },
            channels: channels.into_iter().flatten().map(str::to_owned).collect(),
            default_channel: annotation(annotations::DEFAULT_CHANNEL),
        })
    }

    /// The channels that it goes into, each once.
    pub(crate) fn channels<'a>(&'a self, placing: &'a Placing) -> Result<BTreeSet<&'a str>> {
        let names = match placing.channels.as_slice() {
            [] => &self.channels,
            given => given,
        };
        if names.is_empty() {
            let error = Error::invalid("its annotations name no channel");
            return Err(error.with_hint(CatalogHint::GiveChannel));
        }
        Ok(names.iter().map(String::as_str).collect())
    }

    /// For a package that the catalog lacks, `package` is empty.
    pub(crate) fn addition_to(&self, package: &Package<'_>, placing: &Placing) -> Result<Addition> {
        let channels = self.channels(placing)?;

        let mut entries = Vec::new();
        for &name in &channels {
            let entry = match package.channels.get(name) {
                Some(channel) => self.entry_in(channel, package, placing)?,
                None => Some(placing.applied_to(self.entry.clone())),
            };
            entries.extend(entry.map(|entry| (name.to_owned(), entry)));
        }

        let default_channel = match (&placing.default_channel, package.declaration) {
            (Some(given), _) => Some(given.as_str()),
            (None, Some(_)) => None,
            (None, None) => Some(self.first_default_channel(&channels)?),
        };
        Ok(Addition {
            entries,
            default_channel: default_channel
                .filter(|name| Some(*name) != package.default_channel())
                .map(str::to_owned),
        })
    }

    fn first_default_channel<'a>(&'a self, channels: &BTreeSet<&'a str>) -> Result<&'a str> {
        let annotated = self.default_channel.as_deref();
        let only = channels.first().copied().filter(|_| channels.len() == 1);

        annotated
            .filter(|name| channels.contains(name))
            .or(only)
            .ok_or_else(|| {
                Error::invalid("its package is new, and has no default among its channels")
                    .with_hint(CatalogHint::GiveDefaultChannel)
            })
    }

    /// `None` if the channel has the bundle already.
    fn entry_in(
        &self,
        channel: &Channel,
        package: &Package<'_>,
        placing: &Placing,
    ) -> Result<Option<NewEntry>> {
        let mut listed = channel.entries.iter();
        if let Some(old) = listed.find(|entry| entry.name.text == self.entry.name) {
            if placing.applied_to(NewEntry::like(old)) == NewEntry::like(old) {
                return Ok(None);
            }
            let name = quote(&channel.name.text);
            let error = Error::invalid(format!("it is in the channel {name} with other edges"));
            return Err(error.with_help(format!("change them at {}", old.name.at)));
        }

        let mut entry = placing.applied_to(self.entry.clone());
        if entry.replaces.is_none() && entry.skips.is_empty() && !channel.entries.is_empty() {
            entry.replaces = Some(self.head_to_replace(channel, package)?.to_owned());
        }
        Ok(Some(entry))
    }

    fn head_to_replace<'a>(&self, channel: &'a Channel, package: &Package<'_>) -> Result<&'a str> {
        let refusal = |reason: String| {
            let channel = quote(&channel.name.text);
            let message =
                format!("it names no version that it replaces, and in {channel}, {reason}");
            Err(Error::invalid(message).with_hint(CatalogHint::GiveEdges))
        };

        let Some(head) = ChannelGraph::of(channel).only_head() else {
            return refusal("there is not exactly one head".to_owned());
        };
        let head = channel.entry_name(head);

        // A template does not say which version an entry has, but nearly every name does.
        let head_rank = match package.bundles.get(head) {
            Some(bundle) => bundle.rank.clone(),
            None => rank_in_name(head),
        };
        match (head_rank, &self.rank) {
            (Some(head_rank), Some(own)) if head_rank < *own => Ok(head),
            (Some(_), Some(_)) => refusal(format!("the head {} is not older", quote(head))),
            _ => refusal(format!("the head {} may not be older", quote(head))),
        }
    }
}

fn rank_in_name(name: &str) -> Option<Rank> {
    let mut endings = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    let version = endings.find_map(|ending| version::strict(ending.trim_start_matches('v')))?;
    Some((version, None))
}

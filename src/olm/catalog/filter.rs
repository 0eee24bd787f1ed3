//! Chooses packages, channels and versions, so that every channel that is left still has one head.

use std::collections::{BTreeMap, BTreeSet};

use super::choice::{Choice, Kept, connected};
use super::{Entry, Package, Packages, dependencies, graph_of};
use crate::base::error::{Error, Result};
use crate::base::go::version::Version;
use crate::base::wording::{closest, list, quote};

/// Both bounds are included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions {
    pub(crate) least: Option<Version>,
    pub(crate) most: Option<Version>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Filter {
    /// None stands for all.
    pub(crate) packages: Vec<PackageFilter>,
    /// For each package that `packages` does not name. Its channels need not be in every package.
    pub(crate) others: PackageFilter,
    /// Of a channel with no range of versions.
    pub(crate) heads_only: bool,
    pub(crate) skips_dependencies: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PackageFilter {
    pub(crate) name: String,
    pub(crate) default_channel: Option<String>,
    pub(crate) versions: Versions,
    /// None stands for all.
    pub(crate) channels: Vec<ChannelFilter>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChannelFilter {
    pub(crate) name: String,
    pub(crate) versions: Versions,
}

impl Versions {
    pub(crate) fn is_given(&self) -> bool {
        *self != Self::default()
    }

    fn contains(&self, version: &Version) -> bool {
        self.least
            .iter()
            .all(|least| version.cmp_precedence(least).is_ge())
            && self
                .most
                .iter()
                .all(|most| version.cmp_precedence(most).is_le())
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Error {
    let help = match closest(name, known.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!(
            "name one that exists, such as {}",
            list(known.take(12).map(quote), "or")
        ),
    };
    Error::invalid(format!("{what} {}", quote(name))).with_help(help)
}

impl Filter {
    pub(crate) fn choose(&self, packages: &Packages<'_>) -> Result<Choice> {
        let mut choice = Choice::default();
        for filter in &self.packages {
            let package = packages.get(&*filter.name).ok_or_else(|| {
                unknown("it has no package", &filter.name, packages.keys().copied())
            })?;
            if let Some(lacking) = filter
                .channels
                .iter()
                .find(|channel| !package.channels.contains_key(&*channel.name))
            {
                return Err(unknown(
                    &format!("the package {} has no channel", filter.name),
                    &lacking.name,
                    package.channels.keys().copied(),
                ));
            }
        }
        let own_filter = |name: &str| self.packages.iter().find(|filter| filter.name == name);
        let chosen = packages
            .iter()
            .filter(|(name, _)| self.packages.is_empty() || own_filter(name).is_some());
        let channels = chosen
            .clone()
            .flat_map(|(_, package)| package.channels.keys().copied())
            .collect::<BTreeSet<_>>();
        if let Some(lacking) = self
            .others
            .channels
            .iter()
            .find(|channel| !channels.contains(&*channel.name))
        {
            return Err(unknown(
                "no chosen package has the channel",
                &lacking.name,
                channels.into_iter().collect::<Vec<_>>().into_iter(),
            ));
        }
        for (name, package) in chosen {
            let own = own_filter(name).filter(|own| {
                **own
                    != PackageFilter {
                        name: own.name.clone(),
                        ..PackageFilter::default()
                    }
            });
            let kept = self.of_package(own.unwrap_or(&self.others), package, &mut choice.warnings);
            match kept.map_err(|error| error.about(format_args!("the package {name}")))? {
                Some(kept) => _ = choice.packages.insert((*name).to_owned(), kept),
                None if self.packages.is_empty() => {}
                None => {
                    return Err(Error::invalid(format!(
                        "no bundle of the package {name} is in those channels and versions"
                    ))
                    .with_help("`bundle render` on the catalog shows what it has"));
                }
            }
        }
        if choice.packages.is_empty() {
            return Err(Error::invalid("the filter leaves no package")
                .with_help("`bundle render` on the catalog shows what it has"));
        }
        dependencies::follow(packages, &mut choice, !self.skips_dependencies);
        Ok(choice)
    }

    /// `None` if nothing is left of it.
    fn of_package(
        &self,
        filter: &PackageFilter,
        package: &Package<'_>,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Option<Kept>> {
        let mut channels = BTreeMap::new();
        for (name, channel) in &package.channels {
            let own = filter.channels.iter().find(|wanted| wanted.name == *name);
            if own.is_none() && !filter.channels.is_empty() {
                continue;
            }
            let (versions, entries) = (
                own.map(|own| &own.versions)
                    .filter(|own| own.is_given())
                    .unwrap_or(&filter.versions),
                channel.entries(),
            );
            let is_in_range = |entry: &Entry| {
                let rank = package
                    .bundles
                    .get(&*entry.name.text)
                    .and_then(|bundle| bundle.bundle()?.rank.as_ref());
                rank.is_some_and(|(version, _)| versions.contains(version))
            };
            let kept: BTreeSet<String> = match (versions.is_given(), self.heads_only) {
                (true, _) => connected(channel, is_in_range, warnings),
                (_, true) => graph_of(entries)
                    .1
                    .into_iter()
                    .map(|head| entries[head].name.text.clone())
                    .collect(),
                _ => entries
                    .iter()
                    .map(|entry| entry.name.text.clone())
                    .collect(),
            };
            // A broken channel stays whole, so that validation names its fault.
            let kept = if kept.is_empty() && !versions.is_given() {
                entries
                    .iter()
                    .map(|entry| entry.name.text.clone())
                    .collect()
            } else {
                kept
            };
            channels.extend(
                (!kept.is_empty() || !versions.is_given()).then(|| ((*name).to_owned(), kept)),
            );
        }
        let (own, given) = (package.default_channel(), filter.default_channel.as_deref());
        // A default that is given for all packages applies to those that lose theirs.
        let default_channel = given
            .filter(|_| !filter.name.is_empty() || !channels.contains_key(own))
            .unwrap_or(own);
        if channels.is_empty() && !package.channels.is_empty() {
            return Ok(None);
        }
        if !channels.contains_key(default_channel)
            && (given.is_some() || package.channels.contains_key(own))
        {
            return Err(Error::invalid(format!(
                "the filter leaves nothing of its default channel, {}",
                quote(default_channel)
            ))
            .with_help(format!(
                "keep that channel, or make {} the default, with `--default-channel` or `defaultChannel`",
                list(channels.keys().map(|name| quote(name)), "or")
            )));
        }
        Ok(Some(Kept {
            default_channel: default_channel.to_owned(),
            channels,
        }))
    }
}

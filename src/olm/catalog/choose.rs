//! Applies a filter to a catalog's packages, so that every channel that is left has one head.

use std::collections::BTreeSet;

use super::choice::{Choice, KeptPackage, connected, names_of};
use super::dependencies::{self, UnmetNeeds};
use super::earlier::EarlierOffer;
use super::filter::{CatalogFilter, PackageFilter, Versions};
use super::object::{Channel, ChannelEntry};
use super::outline::{ChannelGraph, Package, Packages};
use super::paths;
use super::prereleases;
use super::terms::Terms;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::wording::{closest, list, quote};

impl CatalogFilter {
    /// The names that this filter keeps. Fails if it names what does not exist, or leaves nothing.
    pub(crate) fn choose(&self, packages: &Packages<'_>) -> Result<Choice> {
        self.choose_after(&EarlierOffer::default(), packages)
    }

    /// As `choose`, with the upgrade paths from the heads of earlier catalogs.
    pub(crate) fn choose_after(
        &self,
        earlier: &EarlierOffer,
        packages: &Packages<'_>,
    ) -> Result<Choice> {
        self.refuse_unknown_packages(packages)?;
        self.refuse_unknown_channels(packages)?;

        let mut choice = Choice::default();
        for (&name, package) in packages {
            if !self.wants(name) {
                continue;
            }

            let kept = self
                .keep_of_package(&self.terms_for(name), package, &mut choice.warnings)
                .map_err(|error| error.about(format_args!("the package {name}")))?;
            if let Some(kept) = kept {
                choice.packages.insert(name.to_owned(), kept);
            } else if !self.packages.is_empty() {
                let message =
                    format!("no bundle of the package {name} is in those channels and versions");
                return Err(Error::invalid(message).with_hint(CatalogHint::SeeContents));
            }
        }
        if choice.packages.is_empty() {
            let error = Error::invalid("the filter leaves no package");
            return Err(error.with_hint(CatalogHint::SeeContents));
        }

        self.add_dependencies_and_paths(earlier, packages, &mut choice);
        Ok(choice)
    }

    /// A dependency may bring a new head, and a path may bring bundles with dependencies of their
    /// own. So the two take turns until neither adds anything.
    fn add_dependencies_and_paths(
        &self,
        earlier: &EarlierOffer,
        packages: &Packages<'_>,
        choice: &mut Choice,
    ) {
        let mut unmet = UnmetNeeds::new(packages, choice);
        let mut changed: BTreeSet<String> = choice.packages.keys().cloned().collect();
        loop {
            if !self.skips_dependencies {
                changed.extend(dependencies::add_missing(
                    self, packages, &mut unmet, choice,
                ));
            }
            if changed.is_empty() {
                break;
            }

            for name in std::mem::take(&mut changed) {
                for bundle in paths::keep(&name, &packages[name.as_str()], earlier, choice) {
                    unmet.add(bundle);
                }
            }
        }

        if self.skips_dependencies {
            dependencies::name_missing(self, packages, &mut unmet, choice);
        }
    }

    /// Each named package must exist, with the channels that are asked of it alone.
    fn refuse_unknown_packages(&self, packages: &Packages<'_>) -> Result<()> {
        for PackageFilter { name, .. } in &self.packages {
            let Some(package) = packages.get(name.as_str()) else {
                return Err(unknown("it has no package", name, packages.keys().copied()));
            };

            let terms = self.terms_for(name);
            if !terms.are_its_own {
                continue;
            }
            for channel in terms.channels {
                if !package.channels.contains_key(channel.name.as_str()) {
                    let lack = format!("the package {name} has no channel");
                    let known = package.channels.keys().copied();
                    return Err(unknown(&lack, &channel.name, known));
                }
            }
        }
        Ok(())
    }

    /// A channel that is asked of all packages must be in one of them.
    fn refuse_unknown_channels(&self, packages: &Packages<'_>) -> Result<()> {
        let known: BTreeSet<&str> = packages
            .iter()
            .filter(|(name, _)| self.wants(name))
            .flat_map(|(_, package)| package.channels.keys().copied())
            .collect();

        for channel in &self.channels {
            if !known.contains(channel.name.as_str()) {
                let lack = "no chosen package has the channel";
                return Err(unknown(lack, &channel.name, known.iter().copied()));
            }
        }
        Ok(())
    }

    /// `None` if nothing is left of the package.
    fn keep_of_package(
        &self,
        terms: &Terms<'_>,
        package: &Package<'_>,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Option<KeptPackage>> {
        let mut kept = KeptPackage::default();
        for (&name, channel) in &package.channels {
            let Some(versions) = terms.versions_of(name) else {
                continue;
            };

            if versions.is_given() {
                let entries = connected(
                    terms.package_name,
                    channel,
                    |entry| is_in_range(entry, package, versions),
                    warnings,
                );
                warnings.extend(prereleases::left_out(channel, package, versions, &entries));
                if !entries.is_empty() {
                    kept.keep_channel(name, entries);
                }
            } else {
                kept.keep_channel(name, self.entries_without_range(channel));
            }
        }
        if kept.channels().is_empty() && !package.channels.is_empty() {
            return Ok(None);
        }

        kept.default_channel = terms.default_among(kept.channels(), package)?;
        Ok(Some(kept))
    }

    fn entries_without_range(&self, channel: &Channel) -> BTreeSet<String> {
        if self.heads_only {
            let heads = ChannelGraph::of(channel).heads;
            // A channel with no head stays whole, so that validation names its fault.
            if !heads.is_empty() {
                return names_of(channel, heads);
            }
        }
        names_of(channel, 0..channel.entries.len())
    }
}

fn is_in_range(entry: &ChannelEntry, package: &Package<'_>, versions: &Versions) -> bool {
    let bundle = package.bundles.get(entry.name.text.as_str());
    let version = bundle.and_then(|bundle| bundle.version());
    version.is_some_and(|version| versions.contains(version))
}

/// The error for a name that is not among the known ones. `lack` leads up to the name.
fn unknown<'a>(lack: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Error {
    let help = match closest(name, known.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => {
            let some = list(known.take(12).map(quote), "or");
            format!("name one that exists, such as {some}")
        }
    };
    Error::invalid(format!("{lack} {}", quote(name))).with_help(help)
}

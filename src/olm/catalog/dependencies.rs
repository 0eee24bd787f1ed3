//! Finds what the bundles of a choice need of other bundles, and adds it or names it.

use std::collections::{BTreeSet, VecDeque};

use super::choice::{Choice, Dependency, connected};
use super::filter::{CatalogFilter, Versions};
use super::object::{CatalogBundle, Channel};
use super::offers::Offers;
use super::outline::{ChannelGraph, Package, Packages};
use super::requirement::Requirement;

/// Adds the bundles that the chosen ones need, and those that these need in turn. Returns the
/// packages that they are of.
pub(super) fn add_missing<'a>(
    filter: &'a CatalogFilter,
    packages: &'a Packages<'a>,
    unmet: &mut UnmetNeeds<'a>,
    choice: &mut Choice,
) -> BTreeSet<String> {
    let mut changed = BTreeSet::new();
    while let Some(need) = unmet.take_next() {
        let Some(provider) = provider_or_warning(filter, packages, &unmet.offers, choice, &need)
        else {
            continue;
        };

        for bundle in keep_provider(&provider, choice) {
            unmet.add(bundle);
        }
        if let Some(bound) = provider.broken_bound() {
            choice.warnings.insert(format!(
                "{} is kept though it is {bound} that is chosen for {}, since {}",
                provider.bundle.name.text,
                provider.package_name,
                need.in_words()
            ));
        }

        changed.insert(provider.package_name.to_owned());
        choice.dependencies.push(Dependency {
            package: provider.package_name.to_owned(),
            bundle: provider.bundle.name.text.clone(),
            needed_by: need.bundle.name.text.clone(),
            requirement: need.requirement.to_string(),
        });
    }
    changed
}

/// Warns of the bundles that the chosen ones need, and adds none.
pub(super) fn name_missing<'a>(
    filter: &'a CatalogFilter,
    packages: &'a Packages<'a>,
    unmet: &mut UnmetNeeds<'a>,
    choice: &mut Choice,
) {
    while let Some(need) = unmet.take_next() {
        if let Some(provider) = provider_or_warning(filter, packages, &unmet.offers, choice, &need)
        {
            choice.warnings.insert(format!(
                "{}, which {} would meet, but dependencies are not followed",
                need.in_words(),
                provider.bundle.name.text
            ));
        }
    }
}

struct BundleNeed<'a> {
    bundle: &'a CatalogBundle,
    requirement: &'a Requirement,
}

impl BundleNeed<'_> {
    fn in_words(&self) -> String {
        format!("{} needs {}", self.bundle.name.text, self.requirement)
    }
}

/// A queue of the requirements that no kept bundle meets.
#[derive(Default)]
pub(super) struct UnmetNeeds<'a> {
    offers: Offers<'a>,
    /// The package and the name of each kept bundle.
    kept: BTreeSet<(Option<&'a str>, &'a str)>,
    pending: VecDeque<BundleNeed<'a>>,
    /// A requirement is looked at once for each package, however many of its bundles state it.
    seen: BTreeSet<(Option<&'a str>, String)>,
}

impl<'a> UnmetNeeds<'a> {
    pub(super) fn new(packages: &Packages<'a>, choice: &Choice) -> Self {
        let mut unmet = Self {
            offers: Offers::of(packages),
            ..Self::default()
        };
        for (&package_name, package) in packages {
            let Some(kept) = choice.packages.get(package_name) else {
                continue;
            };
            for (name, bundle) in &package.bundles {
                if kept.has_bundle(name) {
                    unmet.add(bundle);
                }
            }
        }
        unmet
    }

    pub(super) fn add(&mut self, bundle: &'a CatalogBundle) {
        self.kept.insert(identity_of(bundle));
        for need in &bundle.requires {
            let requirement = &need.requirement;
            let key = (bundle.package.as_deref(), requirement.to_string());
            if self.seen.insert(key) {
                self.pending.push_back(BundleNeed {
                    bundle,
                    requirement,
                });
            }
        }
    }

    fn take_next(&mut self) -> Option<BundleNeed<'a>> {
        loop {
            let need = self.pending.pop_front()?;
            let mut meeting = self.offers.meeting(need.requirement);
            if !meeting.any(|bundle| self.kept.contains(&identity_of(bundle))) {
                return Some(need);
            }
        }
    }
}

fn identity_of(bundle: &CatalogBundle) -> (Option<&str>, &str) {
    (bundle.package.as_deref(), &bundle.name.text)
}

/// A bundle that meets a requirement, and the channel to take it from.
struct Provider<'a> {
    package_name: &'a str,
    package: &'a Package<'a>,
    channel: &'a Channel,
    bundle: &'a CatalogBundle,
    is_head: bool,
    /// What the filter asks of the channel's versions.
    bounds: Option<&'a Versions>,
}

impl Provider<'_> {
    /// The bound of the filter that the bundle is beyond, in words.
    fn broken_bound(&self) -> Option<String> {
        self.bounds?.broken_by(self.bundle.version()?)
    }
}

/// The bundle that OLM would choose. If there is none, the choice gets a warning.
fn provider_or_warning<'a>(
    filter: &'a CatalogFilter,
    packages: &'a Packages<'a>,
    offers: &Offers<'a>,
    choice: &mut Choice,
    need: &BundleNeed<'_>,
) -> Option<Provider<'a>> {
    // A bundle within the filter's bounds comes first, then a package that is kept already, then a
    // default channel, then a channel's head.
    let best = providers(filter, packages, offers, need.requirement)
        .into_iter()
        .min_by_key(|provider| {
            let is_kept = choice.packages.contains_key(provider.package_name);
            let channel = provider.channel.name.text.as_str();
            let is_default = provider.package.default_channel() == Some(channel);
            let breaks_bound = provider.broken_bound().is_some();
            (breaks_bound, !is_kept, !is_default, !provider.is_head)
        });

    if best.is_none() {
        let why = if need.requirement.is_opaque() {
            "which cannot be followed; add what meets it"
        } else {
            "which the catalog does not have"
        };
        let warning = format!("{}, {why}", need.in_words());
        choice.warnings.insert(warning);
    }
    best
}

/// The best bundle of each channel that can meet the requirement.
fn providers<'a>(
    filter: &'a CatalogFilter,
    packages: &'a Packages<'a>,
    offers: &Offers<'a>,
    requirement: &Requirement,
) -> Vec<Provider<'a>> {
    let meeting = offers.meeting(requirement);
    let package_names: BTreeSet<&str> = meeting
        .filter_map(|bundle| bundle.package.as_deref())
        .collect();

    let mut providers = Vec::new();
    for package_name in package_names {
        let package = &packages[package_name];

        for &channel in package.channels.values() {
            let bundles = bundles_from_head(package, channel);
            let bounds = filter.bounds_of(package_name, &channel.name.text);
            if let Some(depth) = best_depth(&bundles, requirement, bounds) {
                providers.push(Provider {
                    package_name,
                    package,
                    channel,
                    bundle: bundles[depth],
                    is_head: depth == 0,
                    bounds,
                });
            }
        }
    }
    providers
}

/// Of the bundles that meet the requirement, the first that is not above the greatest version that
/// is wanted. If all are, the one that goes least beyond it.
fn best_depth(
    bundles: &[&CatalogBundle],
    requirement: &Requirement,
    bounds: Option<&Versions>,
) -> Option<usize> {
    let meeting = (0..bundles.len()).filter(|&depth| bundles[depth].meets(requirement));
    let is_too_new = |depth: usize| match (bounds, bundles[depth].version()) {
        (Some(bounds), Some(version)) => bounds.ends_before(version),
        _ => false,
    };

    let within = meeting.clone().find(|&depth| !is_too_new(depth));
    within.or_else(|| meeting.min_by_key(|&depth| bundles[depth].version()))
}

/// The bundles on the head's `replaces` chain, and after them all of the channel's.
fn bundles_from_head<'a>(package: &Package<'a>, channel: &Channel) -> Vec<&'a CatalogBundle> {
    let upgrades = ChannelGraph::of(channel);
    let mut entries = match upgrades.heads.first() {
        Some(&head) => upgrades.graph.chain(head),
        None => Vec::new(),
    };
    entries.extend(0..channel.entries.len());

    entries
        .into_iter()
        .filter_map(|entry| package.bundles.get(channel.entry_name(entry)).copied())
        .collect()
}

/// Adds a provider to the choice. Returns it, with the bundles that came to keep its channel whole.
fn keep_provider<'a>(provider: &Provider<'a>, choice: &mut Choice) -> Vec<&'a CatalogBundle> {
    let package_name = provider.package_name;
    let channel_name = &provider.channel.name.text;

    let kept = choice.packages.entry(package_name.to_owned()).or_default();
    if kept.channels().is_empty() {
        kept.default_channel = Some(channel_name.clone());
    }

    let mut wanted = kept
        .channels()
        .get(channel_name)
        .cloned()
        .unwrap_or_default();
    wanted.insert(provider.bundle.name.text.clone());
    let entries = connected(
        package_name,
        provider.channel,
        |entry| wanted.contains(&entry.name.text),
        &mut choice.warnings,
    );

    let new = kept.keep_channel(channel_name, entries);
    new.iter()
        .filter_map(|name| provider.package.bundles.get(name.as_str()).copied())
        .collect()
}

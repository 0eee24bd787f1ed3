//! Adds to a choice the bundles that its bundles need.

use std::collections::BTreeSet;

use super::choice::{Choice, Dependency, connected};
use super::{Object, Packages, Requirement, graph_of};

/// Without `adds`, what is missing is only named.
pub(super) fn follow(packages: &Packages<'_>, choice: &mut Choice, adds: bool) {
    let all = || {
        packages
            .values()
            .flat_map(|package| package.bundles.values().copied())
    };
    let mut kept: Vec<&Object> = all().filter(|bundle| choice.keeps(bundle)).collect();
    let (mut done, mut settled) = (0, BTreeSet::new());
    while let Some(&bundle) = kept.get(done) {
        done += 1;
        for (requirement, _) in bundle.facts().iter().flat_map(|facts| &facts.requires) {
            if !settled.insert((&bundle.package, requirement.to_string()))
                || kept.iter().any(|other| requirement.is_met_by(other))
            {
                continue;
            }
            let needs = format!("{} needs {requirement}", bundle.name.text);
            let Some((channel, provider)) = best_provider(packages, choice, requirement) else {
                let why = if requirement.is_opaque() {
                    "which cannot be followed; add what meets it"
                } else {
                    "which the catalog does not have"
                };
                choice.warnings.insert(format!("{needs}, {why}"));
                continue;
            };
            if !adds {
                choice.warnings.insert(format!(
                    "{needs}, which {} would meet, but dependencies are not followed",
                    provider.name.text
                ));
                continue;
            }
            let package = &packages[&*provider.package];
            let own = choice.packages.entry(provider.package.clone()).or_default();
            let lacked: Vec<&Object> = package
                .bundles
                .values()
                .copied()
                .filter(|other| !own.has_bundle(&other.name.text))
                .collect();
            if own.channels.is_empty() {
                own.default_channel = Some(channel.name.text.clone());
            }
            let entries = own.channels.entry(channel.name.text.clone()).or_default();
            entries.insert(provider.name.text.clone());
            *entries = connected(
                channel,
                |entry| entries.contains(&entry.name.text),
                &mut choice.warnings,
            );
            kept.extend(
                lacked
                    .into_iter()
                    .filter(|other| own.has_bundle(&other.name.text)),
            );
            choice.dependencies.push(Dependency {
                package: provider.package.clone(),
                bundle: provider.name.text.clone(),
                needed_by: bundle.name.text.clone(),
                requirement: requirement.to_string(),
            });
        }
    }
}

/// The channel and the bundle, as OLM would choose: the default channel first, and from its head down. Among packages,
/// one that is kept already comes first, and then one that provides it at its head.
fn best_provider<'a>(
    packages: &Packages<'a>,
    choice: &Choice,
    requirement: &Requirement,
) -> Option<(&'a Object, &'a Object)> {
    let mut candidates = Vec::new();
    for (name, package) in packages.iter().filter(|(_, package)| {
        package
            .bundles
            .values()
            .any(|bundle| requirement.is_met_by(bundle))
    }) {
        for channel in package.channels.values() {
            let (graph, heads) = graph_of(channel.entries());
            let chain = heads
                .first()
                .map(|&head| graph.chain(head))
                .unwrap_or_default();
            let entries = chain.into_iter().chain(0..channel.entries().len());
            let mut bundles = entries
                .filter_map(|entry| package.bundles.get(&*channel.entries()[entry].name.text))
                .enumerate();
            if let Some((depth, bundle)) = bundles.find(|(_, bundle)| requirement.is_met_by(bundle))
            {
                let order = (
                    !choice.packages.contains_key(*name),
                    Some(channel.name.text.as_str()) != package.default_channel(),
                    depth > 0,
                );
                candidates.push((order, *channel, *bundle));
            }
        }
    }
    candidates
        .into_iter()
        .min_by_key(|(order, ..)| *order)
        .map(|(_, channel, bundle)| (channel, bundle))
}

pub(super) fn add_missing(packages: &Packages<'_>, choice: &mut Choice) {
    follow(packages, choice, true);
}

pub(super) fn name_missing(packages: &Packages<'_>, choice: &mut Choice) {
    follow(packages, choice, false);
}

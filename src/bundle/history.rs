//! The versions of one package that a run holds, and what is wrong with the edges between them.

use std::collections::{BTreeMap, BTreeSet};

use super::Summary;
use crate::graph::{Edges, Graph};
use crate::syntax::range::Range;

pub(crate) enum Flaw<'a> {
    Duplicate { of: &'a Summary },
    ReplacesNothing,
    Cycle(Vec<&'a str>),
    RivalHead { channel: &'a str, head: &'a Summary },
    Stranded { channel: &'a str, head: &'a Summary },
}

/// Each flaw with the position of the version that it is told on.
pub(crate) fn flaws<'a>(versions: &[&'a Summary]) -> Vec<(usize, Flaw<'a>)> {
    let mut order = Vec::from_iter(0..versions.len());
    order.sort_by_key(|&position| &versions[position].rank);
    let (mut found, mut by_name, mut by_rank) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    order.retain(|&position| {
        let own = versions[position];
        let same_rank = own.rank.as_ref().and_then(|rank| by_rank.insert(rank, own));
        let earlier = by_name.insert(&own.name, own).or(same_rank);
        found.extend(earlier.map(|of| (position, Flaw::Duplicate { of })));
        earlier.is_none_or(|earlier| earlier.name != own.name)
    });
    let sorted: Vec<&Summary> = order.iter().map(|&position| versions[position]).collect();
    found.extend(edge_flaws(&sorted).into_iter().map(|(node, flaw)| (order[node], flaw)));
    found
}

/// `versions` are in rising order.
fn edge_flaws<'a>(versions: &[&'a Summary]) -> Vec<(usize, Flaw<'a>)> {
    let edges = versions.iter().map(|version| Edges {
        name: &version.name,
        replaces: version.replaced_name(),
        skips: &version.skips,
    });
    let mut graph = Graph::new(&Vec::from_iter(edges));
    for (node, range) in
        versions.iter().enumerate().filter_map(|(node, version)| Some((node, Range::parse(&version.skip_range).ok()?)))
    {
        let covered = (0..node)
            .filter(|&older| versions[older].rank.as_ref().is_some_and(|(version, _)| range.contains(version)));
        covered.for_each(|older| graph.add_skip(node, older));
    }
    let name = |node: usize| versions[node].name.as_str();
    let mut found: Vec<(usize, Flaw<'a>)> = Vec::new();
    found.extend(
        graph
            .cycles()
            .into_iter()
            .filter(|cycle| cycle.len() > 1)
            .map(|cycle| (cycle[0], Flaw::Cycle(cycle.into_iter().map(name).collect()))),
    );
    let mut channels: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (node, version) in versions.iter().enumerate() {
        version.channels.iter().for_each(|channel| channels.entry(channel).or_default().push(node));
    }
    // A channel's oldest version may replace one that has been pruned.
    let dangles = |node: usize| !versions[node].replaced_name().is_empty() && graph.replaced_by(node).is_none();
    let dangling: BTreeSet<usize> =
        channels.values().flat_map(|members| &members[1..]).copied().filter(|&node| dangles(node)).collect();
    found.extend(dangling.iter().map(|&node| (node, Flaw::ReplacesNothing)));
    let broken: BTreeSet<usize> = found.iter().map(|(node, _)| *node).collect();
    let mut told = BTreeSet::new();
    for (channel, members) in channels.iter().filter(|(_, members)| is_linked_by_hand(members, versions)) {
        if members.iter().any(|node| broken.contains(node)) {
            continue;
        }
        let replaced = graph.reached_from(members.iter().copied());
        let mut heads: Vec<usize> = members.iter().copied().filter(|node| !replaced.contains(node)).collect();
        let Some(top) = heads.pop() else { continue };
        let (head, upgradable) = (versions[top], graph.upgradable_to(top));
        if heads.is_empty() {
            let stranded = members.iter().filter(|&&node| !upgradable.contains(&node) && told.insert(node));
            found.extend(stranded.map(|&node| (node, Flaw::Stranded { channel, head })));
        }
        found.extend(
            heads.into_iter().filter(|&node| told.insert(node)).map(|node| (node, Flaw::RivalHead { channel, head })),
        );
    }
    found
}

/// A catalog that orders by version, or that holds the edges itself, ignores those of the CSVs. The bundles do not say
/// which kind they are in, so a channel counts only if `replaces` is its rule, with at most a slip here and there.
fn is_linked_by_hand(members: &[usize], versions: &[&Summary]) -> bool {
    let later = || members[1..].iter().map(|&node| versions[node]);
    let unlinked = later().filter(|version| version.replaces.is_none() && version.skips.is_empty()).count();
    let linked = members.len() - 1 - unlinked;
    linked > 0 && unlinked <= 1
}

//! The versions of one package that a run holds, and what is wrong with the edges between them.

use std::collections::{BTreeMap, BTreeSet};

use super::Summary;
use crate::base::go::range::Range;
use crate::olm::graph::{Edges, Graph};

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
    found.extend(
        edge_flaws(&sorted)
            .into_iter()
            .map(|(node, flaw)| (order[node], flaw)),
    );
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
    for (node, range) in versions
        .iter()
        .enumerate()
        .filter_map(|(node, version)| Some((node, Range::parse(&version.skip_range).ok()?)))
    {
        let covered = (0..node).filter(|&older| {
            versions[older]
                .rank
                .as_ref()
                .is_some_and(|(version, _)| range.contains(version))
        });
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
        version
            .channels
            .iter()
            .for_each(|channel| channels.entry(channel).or_default().push(node));
    }
    if versions.iter().any(|version| version.is_linked_elsewhere) {
        return found;
    }
    let in_cycle: BTreeSet<usize> = found
        .iter()
        .flat_map(|(node, _)| graph.chain(*node))
        .collect();
    let mut told = BTreeSet::new();
    for (channel, members) in channels
        .iter()
        .filter(|(_, members)| !members.iter().any(|node| in_cycle.contains(node)))
    {
        let flaws = channel_flaws(channel, members, versions, &graph).into_iter();
        found.extend(flaws.filter(|(node, _)| told.insert(*node)));
    }
    found
}

/// A catalog that orders by version, or that holds the edges itself, ignores those of the CSVs, and a bundle seldom says
/// which kind it is in. So a channel counts only where `replaces` is the rule, and a flaw only while it is recent: had
/// it mattered, opm would have refused the releases that came after it.
fn channel_flaws<'a>(
    channel: &'a str,
    members: &[usize],
    versions: &[&'a Summary],
    graph: &Graph,
) -> Vec<(usize, Flaw<'a>)> {
    const RECENT_VERSIONS: usize = 3;
    let first_recent = members[members.len().saturating_sub(RECENT_VERSIONS)];
    // The oldest version may replace one that has been pruned.
    let dangles = |pair: &&[usize]| {
        let has_edge = graph.replaced_by(pair[1]).is_some()
            || graph.below(pair[1]).any(|below| below == pair[0]);
        !versions[pair[1]].replaced_name().is_empty() && !has_edge
    };
    let dangling: Vec<usize> = members
        .windows(2)
        .filter(dangles)
        .map(|pair| pair[1])
        .collect();
    let unlinked = members[1..]
        .iter()
        .filter(|&&node| versions[node].replaces.is_none())
        .count();
    if !dangling.is_empty() || unlinked > 1 || unlinked == members.len() - 1 {
        return dangling
            .into_iter()
            .filter(|&node| node >= first_recent)
            .map(|node| (node, Flaw::ReplacesNothing))
            .collect();
    }
    let replaced = graph.reached_from(members.iter().copied());
    let mut heads: Vec<usize> = members
        .iter()
        .copied()
        .filter(|node| !replaced.contains(node))
        .collect();
    let Some(top) = heads.pop() else {
        return Vec::new();
    };
    let head = versions[top];
    if heads.is_empty()
        && graph
            .chain(top)
            .last()
            .is_some_and(|&tail| tail >= first_recent)
    {
        let upgradable = graph.upgradable_to(top);
        return members
            .iter()
            .filter(|node| !upgradable.contains(node))
            .map(|&node| (node, Flaw::Stranded { channel, head }))
            .collect();
    }
    // A head is left behind by the version that follows it.
    let is_recent = |node: &usize| {
        members
            .iter()
            .find(|later| *later > node)
            .is_some_and(|&next| next >= first_recent)
    };
    heads
        .into_iter()
        .filter(is_recent)
        .map(|node| (node, Flaw::RivalHead { channel, head }))
        .collect()
}

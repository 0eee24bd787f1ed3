//! The versions of one package that a run holds, and what is wrong with the edges between them.

use std::collections::{BTreeMap, BTreeSet};

use super::Summary;
use crate::base::go::range::Range;
use crate::olm::graph::{Edges, Graph};

/// How many of a channel's newest versions count as recent.
const RECENT_VERSIONS: usize = 3;

/// What the other versions of its package show to be wrong with a version.
pub(crate) enum Flaw<'a> {
    /// It has the name, or the version and release, of another.
    Duplicate { of: &'a Summary },
    /// Its `replaces` names no version of the package.
    ReplacesNothing,
    /// It starts this circle of names, each of which replaces the next.
    Cycle(Vec<&'a str>),
    /// Nothing replaces or skips it, though `head` is newer.
    RivalHead { channel: &'a str, head: &'a Summary },
    /// No upgrade leads from it to `head`.
    Stranded { channel: &'a str, head: &'a Summary },
}

/// Each flaw with the position of the version that it is told on.
pub(crate) fn flaws<'a>(versions: &[&'a Summary]) -> Vec<(usize, Flaw<'a>)> {
    let mut by_rising_rank: Vec<usize> = (0..versions.len()).collect();
    by_rising_rank.sort_by_key(|&position| &versions[position].rank);

    let mut found = Vec::new();
    let mut by_name = BTreeMap::new();
    let mut by_rank = BTreeMap::new();
    // The positions of the versions that go into the graph, where a name must mean one.
    let mut nodes = Vec::new();
    for position in by_rising_rank {
        let version = versions[position];
        let same_name = by_name.insert(&version.name, version);
        let same_rank = match &version.rank {
            Some(rank) => by_rank.insert(rank, version),
            None => None,
        };

        if let Some(of) = same_name.or(same_rank) {
            found.push((position, Flaw::Duplicate { of }));
        }
        if same_name.is_none() {
            nodes.push(position);
        }
    }

    let history = PackageHistory::new(nodes.iter().map(|&position| versions[position]).collect());
    for (node, flaw) in history.flaws() {
        found.push((nodes[node], flaw));
    }
    found
}

/// A package's versions in rising order, and the graph whose nodes they are.
struct PackageHistory<'a> {
    versions: Vec<&'a Summary>,
    graph: Graph,
}

impl<'a> PackageHistory<'a> {
    fn new(versions: Vec<&'a Summary>) -> Self {
        let edges: Vec<Edges<'_>> = versions.iter().map(|version| version.edges()).collect();
        let mut graph = Graph::new(&edges);

        for (node, version) in versions.iter().enumerate() {
            let Some(Ok(range)) = version.skip_range.as_deref().map(Range::parse) else {
                continue;
            };
            let skipped = range.stretches_in(&versions[..node], |older| {
                older.rank.as_ref().map(|(number, _)| number)
            });
            graph.add_skips(node, skipped);
        }
        Self { versions, graph }
    }

    /// Each flaw with its node.
    fn flaws(&self) -> Vec<(usize, Flaw<'a>)> {
        let mut found = Vec::new();
        let mut in_cycle = BTreeSet::new();
        for cycle in self.graph.cycles() {
            // A version that replaces itself is a fault of its CSV alone.
            if cycle.len() > 1 {
                let names = cycle.iter().map(|&node| self.versions[node].name.as_str());
                found.push((cycle[0], Flaw::Cycle(names.collect())));
                in_cycle.extend(cycle);
            }
        }

        if self
            .versions
            .iter()
            .any(|version| version.is_linked_elsewhere)
        {
            return found;
        }

        // A version is told of one channel only.
        let mut told = BTreeSet::new();
        for (channel, members) in self.channels() {
            if members.iter().any(|node| in_cycle.contains(node)) {
                continue;
            }
            for (node, flaw) in self.channel_flaws(channel, &members) {
                if told.insert(node) {
                    found.push((node, flaw));
                }
            }
        }
        found
    }

    /// The members of each channel, in rising order.
    fn channels(&self) -> BTreeMap<&'a str, Vec<usize>> {
        let mut channels: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (node, &version) in self.versions.iter().enumerate() {
            for channel in &version.channels {
                channels.entry(channel).or_default().push(node);
            }
        }
        channels
    }

    /// A catalog that orders by version, or that holds the edges itself, ignores those of the
    /// CSVs, and a bundle seldom says which kind it is in. So a channel counts only where
    /// `replaces` is the rule, and a flaw only while it is recent: had it mattered, opm would have
    /// refused the releases that came after it.
    fn channel_flaws(&self, channel: &'a str, members: &[usize]) -> Vec<(usize, Flaw<'a>)> {
        let first_recent = members[members.len().saturating_sub(RECENT_VERSIONS)];

        let dangling = self.dangling(members);
        if !dangling.is_empty() {
            return dangling
                .into_iter()
                .filter(|&node| node >= first_recent)
                .map(|node| (node, Flaw::ReplacesNothing))
                .collect();
        }
        if !self.is_linked_by_replaces(members) {
            return Vec::new();
        }

        let heads = self.heads(members);
        let Some((&newest, rivals)) = heads.split_last() else {
            return Vec::new();
        };
        let head = self.versions[newest];

        let chain = self.graph.chain(newest);
        let chain_ends_recently = chain.last().is_some_and(|&tail| tail >= first_recent);
        if rivals.is_empty() && chain_ends_recently {
            let upgradable = self.graph.upgradable_to(newest);
            return members
                .iter()
                .filter(|node| !upgradable.contains(node))
                .map(|&node| (node, Flaw::Stranded { channel, head }))
                .collect();
        }

        let mut found = Vec::new();
        for &rival in rivals {
            // A head is left behind by the version that follows it.
            let next = members.get(members.partition_point(|&member| member <= rival));
            if next.is_some_and(|&next| next >= first_recent) {
                found.push((rival, Flaw::RivalHead { channel, head }));
            }
        }
        found
    }

    /// The members that replace an unknown name, and have no edge to the member before them.
    /// The oldest is never among them, since it may replace one that has been pruned.
    fn dangling(&self, members: &[usize]) -> Vec<usize> {
        let mut dangling = Vec::new();
        for (&previous, &node) in members.iter().zip(&members[1..]) {
            let has_edge =
                self.graph.replaces(node).is_some() || self.graph.has_edge(node, previous);
            if self.versions[node].replaces.is_some() && !has_edge {
                dangling.push(node);
            }
        }
        dangling
    }

    /// Whether some member after the oldest has `replaces`, and at most one of them lacks it.
    fn is_linked_by_replaces(&self, members: &[usize]) -> bool {
        let later = &members[1..];
        let unlinked = later
            .iter()
            .filter(|&&node| self.versions[node].replaces.is_none())
            .count();
        unlinked <= 1 && unlinked < later.len()
    }

    /// The members to which no other leads, in rising order.
    fn heads(&self, members: &[usize]) -> Vec<usize> {
        let superseded = self.graph.reached_from(members.iter().copied());
        members
            .iter()
            .copied()
            .filter(|node| !superseded.contains(node))
            .collect()
    }
}

//! The upgrade graph of a package or a channel. Nodes are known by their positions.
//!
//! An edge leads from a version down to an older one that it replaces or skips.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The edges that one version declares, by name.
pub(crate) struct Edges<'a> {
    name: &'a str,
    replaces: Option<&'a str>,
    skips: &'a [String],
}

impl<'a> Edges<'a> {
    pub(crate) fn new(name: &'a str, replaces: Option<&'a str>, skips: &'a [String]) -> Self {
        Self {
            name,
            replaces,
            skips,
        }
    }
}

/// For each node, the nodes that its edges lead to.
pub(crate) struct Graph {
    replaces: Vec<Option<usize>>,
    /// As stretches of nodes, since a range of versions may skip all that came before.
    skips: Vec<Vec<Range<usize>>>,
}

impl Graph {
    /// Edges to names that are not among the nodes are dropped. Of two nodes of one name, the
    /// first is meant.
    pub(crate) fn new(nodes: &[Edges<'_>]) -> Self {
        let mut positions = BTreeMap::new();
        for (position, node) in nodes.iter().enumerate() {
            positions.entry(node.name).or_insert(position);
        }

        let mut replaces = Vec::with_capacity(nodes.len());
        let mut skips = Vec::with_capacity(nodes.len());
        for node in nodes {
            let replaced = node.replaces.and_then(|name| positions.get(name));
            replaces.push(replaced.copied());

            let skipped = node.skips.iter().filter_map(|name| positions.get(&**name));
            skips.push(skipped.map(|&node| node..node + 1).collect());
        }
        Self { replaces, skips }
    }

    /// Adds edges that no name declares, such as those that a range stands for.
    pub(crate) fn add_skips(&mut self, from: usize, to: Vec<Range<usize>>) {
        self.skips[from].extend(to);
    }

    /// The node that this one replaces.
    pub(crate) fn replaces(&self, node: usize) -> Option<usize> {
        self.replaces[node]
    }

    /// The nodes that this one skips.
    pub(crate) fn skips(&self, node: usize) -> impl Iterator<Item = usize> {
        self.skips[node].iter().cloned().flatten()
    }

    /// The nodes that this one replaces or skips.
    pub(crate) fn below(&self, node: usize) -> impl Iterator<Item = usize> {
        self.stretches_below(node).flatten()
    }

    pub(crate) fn has_edge(&self, from: usize, to: usize) -> bool {
        self.stretches_below(from)
            .any(|stretch| stretch.contains(&to))
    }

    fn stretches_below(&self, node: usize) -> impl Iterator<Item = Range<usize>> {
        let replaced = self.replaces[node].map(|node| node..node + 1);
        replaced.into_iter().chain(self.skips[node].iter().cloned())
    }

    /// Takes out of `unreached` the nodes that this one replaces or skips. So each is met only once.
    fn take_below(&self, node: usize, unreached: &mut BTreeSet<usize>) -> Vec<usize> {
        let mut taken = Vec::new();
        for stretch in self.stretches_below(node) {
            taken.extend(unreached.extract_if(stretch, |_| true));
        }
        taken
    }

    fn all_nodes(&self) -> BTreeSet<usize> {
        (0..self.replaces.len()).collect()
    }

    /// All that one or more edges lead to from these nodes.
    pub(crate) fn reached_from(&self, nodes: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut unreached = self.all_nodes();
        let mut reached = BTreeSet::new();
        let mut pending: Vec<usize> = nodes.into_iter().collect();
        while let Some(node) = pending.pop() {
            for next in self.take_below(node, &mut unreached) {
                reached.insert(next);
                pending.push(next);
            }
        }
        reached
    }

    /// A node, what it replaces, and so on.
    pub(crate) fn chain(&self, head: usize) -> Vec<usize> {
        let mut chain = Vec::new();
        let mut seen = BTreeSet::new();
        let mut next = Some(head);
        while let Some(node) = next
            && seen.insert(node)
        {
            chain.push(node);
            next = self.replaces[node];
        }
        chain
    }

    /// The nodes from which OLM finds a way to `head`: its chain, and what that skips.
    pub(crate) fn upgradable_to(&self, head: usize) -> BTreeSet<usize> {
        let mut unreached = self.all_nodes();
        let mut upgradable = BTreeSet::new();
        for node in self.chain(head) {
            upgradable.insert(node);
            upgradable.extend(self.take_below(node, &mut unreached));
        }
        upgradable
    }

    /// Each circle of `replaces` once, from its last node.
    pub(crate) fn cycles(&self) -> Vec<Vec<usize>> {
        let mut cycles = Vec::new();
        // For each node, the start of the walk that came to it first.
        let mut visited_from = vec![None; self.replaces.len()];

        for start in 0..self.replaces.len() {
            let mut next = Some(start);
            while let Some(node) = next
                && visited_from[node].is_none()
            {
                visited_from[node] = Some(start);
                next = self.replaces[node];
            }

            // A walk that meets its own track has gone round a circle.
            if let Some(node) = next
                && visited_from[node] == Some(start)
            {
                let last = self.chain(node).into_iter().fold(node, usize::max);
                cycles.push(self.chain(last));
            }
        }
        cycles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_cycle_once_and_does_not_follow_what_is_skipped() {
        let skipped = ["b".to_owned()];
        let graph = Graph::new(&[
            Edges::new("a", None, &[]),
            Edges::new("b", Some("a"), &[]),
            Edges::new("c", None, &skipped),
            Edges::new("x", Some("y"), &[]),
            Edges::new("y", Some("x"), &[]),
            Edges::new("z", Some("y"), &[]),
        ]);

        assert_eq!(graph.cycles(), [[4, 3]]);
        assert_eq!(graph.upgradable_to(2), [1, 2].into());
        assert_eq!(graph.reached_from([2]), [0, 1].into());
    }
}

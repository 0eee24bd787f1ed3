//! The upgrade graph of a package or a channel. Nodes are known by their positions.
//!
//! An edge leads from a version down to an older one that it replaces or skips.

use std::collections::{BTreeMap, BTreeSet};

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
    skips: Vec<Vec<usize>>,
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
            skips.push(skipped.copied().collect());
        }
        Self { replaces, skips }
    }

    /// Adds an edge that no name declares, such as one that a range stands for.
    pub(crate) fn add_skip(&mut self, from: usize, to: usize) {
        self.skips[from].push(to);
    }

    /// The node that this one replaces.
    pub(crate) fn replaces(&self, node: usize) -> Option<usize> {
        self.replaces[node]
    }

    /// The nodes that this one replaces or skips.
    pub(crate) fn below(&self, node: usize) -> impl Iterator<Item = usize> {
        let skipped = self.skips[node].iter().copied();
        self.replaces[node].into_iter().chain(skipped)
    }

    /// All that one or more edges lead to from these nodes.
    pub(crate) fn reached_from(&self, nodes: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<usize> = nodes.into_iter().collect();
        while let Some(node) = pending.pop() {
            for next in self.below(node) {
                if reached.insert(next) {
                    pending.push(next);
                }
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
        let mut upgradable = BTreeSet::new();
        for node in self.chain(head) {
            upgradable.insert(node);
            upgradable.extend(self.below(node));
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

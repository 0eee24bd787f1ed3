//! The upgrade graph of a package or a channel. Nodes are known by their positions.

use std::collections::{BTreeMap, BTreeSet};

/// The edges that one version declares, by name.
pub(crate) struct Edges<'a> {
    pub(crate) name: &'a str,
    #[deprecated(note = "use `Edges::new`, which takes an `Option`")]
    pub(crate) replaces: &'a str,
    pub(crate) skips: &'a [String],
}

impl<'a> Edges<'a> {
    pub(crate) fn new(name: &'a str, replaces: Option<&'a str>, skips: &'a [String]) -> Self {
        Self {
            name,
            replaces: replaces.unwrap_or_default(),
            skips,
        }
    }
}

pub(crate) struct Graph {
    replaces: Vec<Option<usize>>,
    skips: Vec<Vec<usize>>,
}

impl Graph {
    /// Edges to names that are not among the nodes are dropped. Of two nodes of one name, the first is meant.
    pub(crate) fn new(nodes: &[Edges<'_>]) -> Self {
        let positions: BTreeMap<&str, usize> = nodes
            .iter()
            .enumerate()
            .rev()
            .map(|(position, node)| (node.name, position))
            .collect();
        let find = |name: &str| positions.get(name).copied();
        Self {
            replaces: nodes
                .iter()
                .map(|node| find(node.replaces).filter(|_| !node.replaces.is_empty()))
                .collect(),
            skips: nodes
                .iter()
                .map(|node| node.skips.iter().filter_map(|name| find(name)).collect())
                .collect(),
        }
    }

    /// Adds an edge that a range stands for.
    pub(crate) fn add_skip(&mut self, from: usize, to: usize) {
        self.skips[from].push(to);
    }

    pub(crate) fn replaced_by(&self, node: usize) -> Option<usize> {
        self.replaces[node]
    }

    /// The nodes that this one replaces or skips.
    pub(crate) fn below(&self, node: usize) -> impl Iterator<Item = usize> {
        self.replaces[node]
            .into_iter()
            .chain(self.skips[node].iter().copied())
    }

    /// All that one or more edges lead to from these nodes.
    pub(crate) fn reached_from(&self, nodes: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(nodes));
        while let Some(node) = pending.pop() {
            pending.extend(self.below(node).filter(|&next| reached.insert(next)));
        }
        reached
    }

    /// A node, what it replaces, and so on.
    pub(crate) fn chain(&self, head: usize) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        std::iter::successors(Some(head), |&node| self.replaces[node])
            .take_while(|&node| seen.insert(node))
            .collect()
    }

    /// The nodes from which OLM finds a way to `head`: its chain, and what that skips.
    pub(crate) fn upgradable_to(&self, head: usize) -> BTreeSet<usize> {
        self.chain(head)
            .into_iter()
            .flat_map(|node| self.below(node).chain([node]))
            .collect()
    }

    /// Each circle of `replaces` once, from its last node.
    pub(crate) fn cycles(&self) -> Vec<Vec<usize>> {
        let mut visited_from = vec![None; self.replaces.len()];
        let mut cycles = Vec::new();
        for start in 0..self.replaces.len() {
            let mut next = Some(start);
            while let Some(node) = next.filter(|&node| visited_from[node].is_none()) {
                (visited_from[node], next) = (Some(start), self.replaces[node]);
            }
            let closing = next.filter(|&node| visited_from[node] == Some(start));
            cycles.extend(
                closing
                    .and_then(|node| self.chain(node).into_iter().max())
                    .map(|last| self.chain(last)),
            );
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
        let edges = [
            ("a", "", &[][..]),
            ("b", "a", &[]),
            ("c", "", &skipped),
            ("x", "y", &[]),
            ("y", "x", &[]),
            ("z", "y", &[]),
        ];
        let graph = Graph::new(&edges.map(|(name, replaces, skips)| Edges {
            name,
            replaces,
            skips,
        }));
        assert_eq!(graph.cycles(), [[4, 3]]);
        assert_eq!(
            (graph.upgradable_to(2), graph.reached_from([2])),
            ([1, 2].into(), [0, 1].into())
        );
    }
}

//! Finds whether any of many things has several traits at once, without a look at each thing.

use std::collections::{BTreeMap, BTreeSet};

/// For each trait, the positions of the things that have it.
pub(crate) struct Postings<Trait> {
    holders: BTreeMap<Trait, BTreeSet<usize>>,
}

impl<Trait> Default for Postings<Trait> {
    fn default() -> Self {
        Self {
            holders: BTreeMap::new(),
        }
    }
}

impl<Trait: Ord> Postings<Trait> {
    pub(crate) fn add(&mut self, position: usize, traits: impl IntoIterator<Item = Trait>) {
        for each in traits {
            self.holders.entry(each).or_default().insert(position);
        }
    }

    /// The things that have at least one of these traits.
    pub(crate) fn with_any(&self, traits: impl IntoIterator<Item = Trait>) -> Holders<'_> {
        let sets = traits
            .into_iter()
            .filter_map(|each| self.holders.get(&each));
        Holders {
            sets: sets.collect(),
        }
    }
}

/// Some things, by their positions.
#[derive(Clone)]
pub(crate) struct Holders<'a> {
    sets: Vec<&'a BTreeSet<usize>>,
}

impl Holders<'_> {
    fn count(&self) -> usize {
        self.sets.iter().map(|set| set.len()).sum()
    }

    fn contain(&self, position: &usize) -> bool {
        self.sets.iter().any(|set| set.contains(position))
    }
}

/// Whether one thing is in each of the groups. Only those of the smallest group are tried.
pub(crate) fn have_one_in_common(groups: &[Holders<'_>]) -> bool {
    let Some(smallest) = groups.iter().min_by_key(|group| group.count()) else {
        return false;
    };
    let mut candidates = smallest.sets.iter().copied().flatten();
    candidates.any(|position| groups.iter().all(|group| group.contain(position)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_traits_must_be_of_one_thing() {
        let mut things = Postings::default();
        things.add(0, ["red", "round"]);
        things.add(1, ["green", "long"]);
        let red = things.with_any(["red"]);

        assert!(have_one_in_common(&[
            red.clone(),
            things.with_any(["flat", "round"])
        ]));
        assert!(!have_one_in_common(&[
            red.clone(),
            things.with_any(["long"])
        ]));
        assert!(!have_one_in_common(&[red, things.with_any(["flat"])]));
    }
}

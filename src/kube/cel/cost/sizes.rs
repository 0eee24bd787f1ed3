//! What the API server knows of the sizes of values.

use crate::kube::cel::InwardStep;

/// Bounds on a value's bytes, items or entries.
#[derive(Clone, Copy)]
pub(super) struct SizeRange {
    pub(super) least: u64,
    pub(super) most: u64,
}

impl SizeRange {
    /// Whatever reads a value of this size is too dear.
    pub(super) const UNKNOWN: Self = Self::up_to(u64::MAX);

    pub(super) const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub(super) const fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_add(other.least),
            most: self.most.saturating_add(other.most),
        }
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_mul(other.least),
            most: self.most.saturating_mul(other.most),
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }
}

/// The sizes inside a literal, or inside what is made from literals.
#[derive(Clone, Copy)]
pub(super) struct EntrySizes {
    pub(super) is_list: bool,
    pub(super) key: SizeRange,
    pub(super) element: SizeRange,
}

impl EntrySizes {
    /// Unknown if either is.
    pub(super) fn of_either(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let first = first?;
        let second = second?;
        Some(Self {
            is_list: first.is_list,
            key: first.key.or(second.key),
            element: first.element.or(second.element),
        })
    }
}

/// The steps by which an expression reached a value, kept in [`Trails`]. The default has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    store: usize,
    length: usize,
}

/// The trails of one expression, which share their storage as they do on the server.
///
/// There, a trail is a Go slice, whose room doubles when it is full. Two steps from a trail that
/// has room to spare land in the same place, and the later one replaces the earlier. So in
/// `self.a.all(x, x.b.all(y, y == x.c))`, the inner loop is as long as `x.c` can be. The verdict on
/// a CRD can hang on this.
#[derive(Default)]
pub(super) struct Trails<'a> {
    stores: Vec<Vec<InwardStep<'a>>>,
}

impl<'a> Trails<'a> {
    pub(super) fn extend(&mut self, trail: Trail, step: InwardStep<'a>) -> Trail {
        let Trail { mut store, length } = trail;
        if length == 0 || length.is_power_of_two() {
            self.stores.push(self.steps(trail).to_vec());
            store = self.stores.len() - 1;
        }

        match self.stores[store].get_mut(length) {
            Some(earlier) => *earlier = step,
            None => self.stores[store].push(step),
        }
        Trail {
            store,
            length: length + 1,
        }
    }

    pub(super) fn steps(&self, trail: Trail) -> &[InwardStep<'a>] {
        let store = self.stores.get(trail.store);
        store.map_or(&[], |steps| &steps[..trail.length])
    }
}

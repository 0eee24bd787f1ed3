//! What a change to a CRD's schema does to the objects that are stored.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// There is a new field, which they lack.
    Added,
    /// Stored values are pruned.
    Removed,
    /// Those that lack the field become invalid.
    Required,
    /// Those that have the field become invalid.
    Retyped,
    /// Some values of the field become invalid.
    Narrowed,
    /// Whatever was valid stays so, and is kept.
    Harmless,
}

impl Effect {
    /// Whether stored objects can become invalid, or lose values.
    pub(super) fn is_risky(self) -> bool {
        !matches!(self, Self::Added | Self::Harmless)
    }
}

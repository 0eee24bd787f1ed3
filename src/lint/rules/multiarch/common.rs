//! The bases of the multiarch rules, and of their examples.

use crate::lint::rules::shared::prelude::*;

pub(super) const AMD64: Edit = Edit::Platforms(&["linux/amd64"]);
pub(super) const TWO_ARCHES: Edit = Edit::Platforms(&["linux/amd64", "linux/arm64"]);

/// The base of a rule that runs whenever registries are asked about the images.
pub(super) const MULTIARCH: Rule = Rule {
    when: When::Selected(&[Optional::Multiarch, Optional::Images]),
    passes: &[&[AMD64]],
    ..Rule::WARNING
};

/// The base of a rule that runs only if operator-sdk's validator `multiarch` is selected.
pub(super) const ONLY_MULTIARCH: Rule = Rule {
    when: When::Selected(&[Optional::Multiarch]),
    ..MULTIARCH
};

//! The bases of the upgrade rules, and of their examples.

use crate::lint::rules::shared::prelude::*;

/// The previous version differs only in its version and name.
pub(super) const UNCHANGED: Edit = Edit::Previous(&[]);

pub(super) const UPGRADE_WARNING: Rule = Rule {
    when: When::Applicable,
    passes: &[&[UNCHANGED]],
    ..Rule::WARNING
};

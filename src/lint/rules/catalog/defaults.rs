//! What the rules for catalogs have in common.

use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;

pub(super) const CATALOG_ERROR: Rule = Rule {
    when: When::Applicable,
    passes: &[&[Edit::Catalog("")]],
    ..Rule::ERROR
};

/// For a rule that misses an object, which may be one that does not parse.
pub(super) const ACROSS_OBJECTS: Rule = Rule {
    yields_to: &["catalog/unparsable"],
    ..CATALOG_ERROR
};

pub(super) const CATALOG_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..ACROSS_OBJECTS
};

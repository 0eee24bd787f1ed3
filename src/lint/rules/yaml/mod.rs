//! `yaml/*`: text that every tool reads without complaint, and loses.

mod annotations;
mod edges;
mod fields;
mod keys;

use crate::lint::rule::Rule;

pub(super) const RULES: &[Rule] = &[
    keys::DUPLICATE_KEY,
    keys::KEY_RESPELT,
    keys::STRAY_SPACE,
    fields::UNKNOWN_FIELD,
    fields::FIELD_CASE,
    annotations::ANNOTATION_MISSPELT,
];

//! Reports files that do not parse, and values that do not have the type that Go expects.

pub(crate) use crate::lint::rules::load::{
    HIDDEN_BY_MARKER, UNHIDE, described, report_mismatches, subject,
};

//! The result of validating one target.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::lint::report::Report;

/// What came of one target.
pub(crate) struct Outcome {
    /// The argument as typed, or the path found under it.
    pub(crate) target: String,
    /// For each part of the bundle that is on disk: its path in the bundle (`""` for all), and where it is.
    pub(crate) origins: Vec<(String, PathBuf)>,
    pub(crate) result: Result<Report>,
}

impl Outcome {
    pub(crate) fn passed(&self) -> bool {
        self.result.as_ref().is_ok_and(Report::passed)
    }
}

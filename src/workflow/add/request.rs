//! What to add where, and what comes of it.

use std::path::PathBuf;

use crate::base::error::Error;
use crate::base::reference::Reference;
use crate::oci::store::Address;
use crate::olm::catalog::Placing;
use crate::olm::catalog::write::Migration;
use crate::workflow::check::{Outcome, RuleChoice};

pub(crate) struct AddRequest {
    /// As the user typed it.
    pub(crate) catalog: String,
    /// The locations of their images.
    pub(crate) bundles: Vec<String>,
    pub(crate) placing: Placing,
    /// Whether a bundle takes the place of another with the same name.
    pub(crate) overwrites: bool,
    /// Whether the images are named by digest.
    pub(crate) pins: bool,
    /// By default, the form that the catalog's bundles have.
    pub(crate) migration: Option<Migration>,
    pub(crate) rules: RuleChoice,
    /// Only for an image: where the new one goes, and what it is called in a layout.
    pub(crate) destinations: Vec<Address>,
    pub(crate) names: Vec<Reference>,
}

pub(crate) struct Added {
    /// A sentence for each change, as in "widget.v2 joins the channel stable".
    pub(crate) changes: Vec<String>,
    /// The warnings that the changes have brought.
    pub(crate) new_findings: Outcome,
    pub(crate) changed_files: Vec<PathBuf>,
    /// That of the new image, if the catalog is one.
    pub(crate) digest: Option<String>,
}

/// Why nothing was changed.
pub(crate) enum AddFailure {
    /// A bundle has a fault, or no place in the catalog.
    Refused(Error),
    /// The catalog would have new errors.
    Invalid(Box<Outcome>),
    /// The work could not be done.
    Failed(Error),
}

impl From<Error> for AddFailure {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

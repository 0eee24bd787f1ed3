//! What is wrong with a project's manifests, and what the bundle loses of them.

use std::fmt::Display;

use crate::base::error::Error;
use crate::yaml::Node;

/// All faults are gathered, so that one run shows them all.
#[derive(Default)]
pub(crate) struct Remarks {
    /// With any of these, no bundle is written.
    pub(crate) faults: Vec<Error>,
    pub(crate) losses: Vec<String>,
}

impl Remarks {
    pub(super) fn fault(&mut self, node: Node<'_>, message: impl Into<String>, help: &str) {
        let error = Error::invalid(message).with_help(help);
        self.faults.push(error.about(node.location()));
    }

    pub(super) fn loss(&mut self, node: Node<'_>, message: impl Display) {
        self.losses.push(format!("{}: {message}", node.location()));
    }
}

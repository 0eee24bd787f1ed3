//! The two ways in which rendering fails.

use crate::base::error::Error;

/// Why a target was not rendered.
pub(crate) enum RenderFailure {
    /// The bundle, catalog or template has a fault.
    Invalid(Error),
    /// It could not be read, or not be named as the options ask.
    Failed(Error),
}

impl RenderFailure {
    pub(crate) fn error(&self) -> &Error {
        match self {
            Self::Invalid(error) | Self::Failed(error) => error,
        }
    }
}

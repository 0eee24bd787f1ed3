//! Plain data about the world outside one bundle, gathered before the rules run.

use crate::source::Location;

/// A `LABEL` of a Dockerfile that lies in the bundle's directory but is not built from.
#[derive(Clone, Debug)]
pub(crate) struct DockerfileLabel {
    pub(crate) key: String,
    pub(crate) value: String,
    pub(crate) location: Location,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts<'a> {
    pub(crate) dockerfile_labels: &'a [DockerfileLabel],
}

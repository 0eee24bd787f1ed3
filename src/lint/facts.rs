//! Plain data about the world outside one bundle, gathered before the rules run.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::location::Location;
use crate::olm::bundle::{Bundle, PackageManifest, Summary};

/// A `LABEL` of a Dockerfile that lies in the bundle's directory but is not built from.
#[derive(Clone, Debug)]
pub(crate) struct DockerfileLabel {
    pub(crate) key: String,
    pub(crate) value: String,
    pub(crate) location: Location,
}

/// What an external validator printed, or why it gave nothing.
#[derive(Clone, Debug)]
pub(crate) struct ExternalRun {
    pub(crate) program: String,
    pub(crate) output: Result<Vec<u8>, String>,
}

/// A package-manifest directory.
pub(crate) struct PackageDirectory<'a> {
    pub(crate) manifest: &'a PackageManifest,
    /// Any further package manifests, of which there should be none.
    pub(crate) rivals: &'a [PackageManifest],
    /// The versions whose CSV could be read, with locations from the package's directory.
    pub(crate) versions: &'a [Summary],
    /// Whether some other version's could not.
    pub(crate) is_incomplete: bool,
}

/// What a registry says about an image. A failure has its cause in words.
#[derive(Clone, Debug)]
pub(crate) enum ImageFact {
    /// With its platforms, as `os/architecture`. It may state none.
    Found(BTreeSet<String>),
    Missing(String),
    Denied(String),
    Unreachable(String),
}

/// By each image's name, as the bundle writes it.
pub(crate) type ImageFacts = BTreeMap<String, ImageFact>;

/// All that a bundle's rules may know beyond the bundle. Rules fetch nothing themselves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts<'a> {
    pub(crate) dockerfile_labels: &'a [DockerfileLabel],
    pub(crate) external_runs: &'a [ExternalRun],
    /// `None` if registries have not been asked.
    pub(crate) images: Option<&'a ImageFacts>,
    pub(crate) previous: Option<&'a Bundle>,
}

//! What to generate, and from what.

use std::path::PathBuf;

use crate::oci::overrides::Overrides;

pub(crate) struct GenerateRequest {
    /// `None` to leave the manifests alone.
    pub(crate) manifests: Option<ManifestSource>,
    pub(crate) wants_metadata: bool,
    /// Whether metadata that exists is written anew.
    pub(crate) overwrites_metadata: bool,
    /// Whether the manifests are returned as text, and not written.
    pub(crate) prints_manifests: bool,
    /// As the user typed it, since the Dockerfile repeats it.
    pub(crate) output: String,
    /// Where the base is looked for, if the input has no CSV.
    pub(crate) kustomize_directory: PathBuf,

    /// By default, the name in the file `PROJECT`.
    pub(crate) package: Option<String>,
    pub(crate) version: Option<String>,
    /// With commas between them.
    pub(crate) channels: String,
    pub(crate) default_channel: Option<String>,
    /// Accounts whose roles go into the CSV, beside those of the deployments.
    pub(crate) extra_accounts: Vec<String>,
    /// `Some` to pin the images. The overrides say where else to ask for their digests.
    pub(crate) pinning: Option<Overrides>,
}

/// Where the project's manifests are.
pub(crate) enum ManifestSource {
    Stdin(Vec<u8>),
    Directory {
        path: PathBuf,
        /// The CRDs directly in here take the place of all others.
        crds: Option<PathBuf>,
    },
}

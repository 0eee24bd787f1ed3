//! The settings that rules may read.

use super::Optional;
use crate::base::go::version::{self, Version};
use crate::olm::install::OlmVersion;
use crate::olm::install::v1::InstallSettings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Profile {
    /// An error is whatever operator-sdk, opm, OLM or the API server refuses.
    #[default]
    Default,
    /// Only operator-sdk's rules, with its verdicts.
    OperatorSdk,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) profile: Profile,
    pub(crate) olm: OlmVersion,
    /// How OLM v1 is to install the bundle.
    pub(crate) install: InstallSettings,
    /// The optional validators that run.
    pub(crate) selected: Vec<Optional>,
    /// The target cluster's version, as given. Among operator-sdk's optional values, a malformed
    /// one is a finding.
    pub(crate) k8s_version: Option<String>,
    /// The optional value `container-tools`.
    pub(crate) container_tool: Option<String>,
    /// A list in place of OperatorHub's categories, or why it could not be read.
    pub(crate) categories: Option<Result<Vec<String>, String>>,
    /// The optional value `index-path`.
    pub(crate) index_file: Option<IndexFile>,
}

/// A Dockerfile outside the bundle, whose labels the rules `community/*` read.
#[derive(Clone, Debug)]
pub(crate) struct IndexFile {
    pub(crate) path: String,
    /// Or why it could not be read.
    pub(crate) text: Result<String, String>,
}

impl Options {
    pub(crate) fn target_version(&self) -> Option<Version> {
        version::lenient(self.k8s_version.as_ref()?)
    }

    /// Whether the user has asked for the rules that need registries.
    pub(crate) fn asks_registries(&self) -> bool {
        self.selects_any(&[Optional::Images, Optional::Multiarch])
    }

    pub(crate) fn selects_any(&self, validators: &[Optional]) -> bool {
        validators
            .iter()
            .any(|validator| self.selected.contains(validator))
    }
}

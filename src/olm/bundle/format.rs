//! Tells a bundle from the other things that a directory of manifests can be.

use super::{Bundle, CSV_KIND, Manifest, annotations};
use crate::base::files;

/// What a directory of manifests holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BundleFormat {
    /// A CSV and its companions: the format that OLM installs.
    RegistryV1,
    Helm,
    /// Kubernetes objects with no CSV.
    Plain,
}

impl BundleFormat {
    /// As the annotation for the media type spells it.
    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::RegistryV1 => annotations::REGISTRY_V1,
            Self::Helm => "helm",
            Self::Plain => "plain",
        }
    }
}

impl Bundle {
    /// The format that the files directly in `directory` suggest.
    pub(crate) fn format_of(&self, directory: &str) -> BundleFormat {
        let mut manifests = self
            .manifests_under(directory)
            .filter(|manifest| files::parent(manifest.path()) == directory);

        if manifests.clone().any(is_chart_file) {
            BundleFormat::Helm
        } else if manifests.any(|manifest| manifest.kind() == CSV_KIND) {
            BundleFormat::RegistryV1
        } else {
            BundleFormat::Plain
        }
    }
}

fn is_chart_file(manifest: &Manifest) -> bool {
    files::file_name(manifest.path()) == "Chart.yaml"
        && !manifest.root().field("name").text().is_empty()
}

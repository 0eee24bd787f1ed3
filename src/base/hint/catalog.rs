//! Next steps in reading, filtering and rendering catalogs.

use crate::base::wording::{list, quote};

#[derive(Clone, Debug)]
pub(crate) enum CatalogHint {
    /// Look at what the catalog has, since a filter matched nothing.
    SeeContents,
    /// Keep the default channel, or make one of the kept ones the default.
    ChooseDefaultChannel {
        kept: Vec<String>,
    },
    /// Validate the bundle or catalog, of whose faults only the first was named.
    SeeEachFault,
    /// Build the bundle, so that it has a name and a digest.
    BuildToPin,
    /// Name an image for the bundle, so that its manifests can leave its entry.
    NameImage,
    /// Pin the bundle, which lists each image that it uses among the related ones.
    PinToRelate,
    /// Ask for JSON, since an object cannot be written as YAML.
    UseJson,
    /// Name the channels of a bundle that is being added.
    GiveChannel,
    GiveDefaultChannel,
    /// Say which versions upgrade to a bundle that is being added.
    GiveEdges,
    /// Replace the bundle that the catalog has under the same name.
    OverwriteBundle,
    /// A directory was named where a bundle's image is needed.
    BuildToAdd,
    /// Name the tiers of a semver template.
    GiveTier,
    /// Name an image that has opm as the base.
    OtherBase,
    /// An image was asked of adding to a directory.
    BuildAfterAdding,
    /// Say what the image is called that adding to another gives.
    NameNewImage,
}

impl CatalogHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        match self {
            Self::ChooseDefaultChannel { kept } => {
                let kept = list(kept.iter().map(|name| quote(name)), "or");
                Some(format!("keep that channel, or make {kept} the default"))
            }
            Self::SeeEachFault => Some("validating it shows each fault and its remedy".to_owned()),
            _ => None,
        }
    }
}

//! What the user asks of `create`.

use std::path::PathBuf;

use crate::base::reference::Reference;
use crate::oci::store::Address;
use crate::workflow::build::draft::Membership;
use crate::workflow::build::image::ImageOptions;

/// What to make a bundle from, and what to do with it.
pub(crate) struct CreateRequest {
    pub(crate) goal: CreateGoal,
    /// The directory with the CSV. Without one, operator-sdk's old project layout is assumed.
    pub(crate) source: Option<PathBuf>,
    /// Where `manifests/` and `metadata/` are kept. Without one, that is above the source.
    pub(crate) output: Option<PathBuf>,
    /// Whether another version's manifests and annotations may be replaced.
    pub(crate) overwrite: bool,
    /// What is not given here is inferred. A default channel must be one of the channels.
    pub(crate) membership: Membership,
    /// A default channel that this bundle need not be in.
    pub(crate) default_of_package: Option<String>,
    pub(crate) image: ImageOptions,
}

/// What becomes of the new bundle.
pub(crate) enum CreateGoal {
    /// Its directories and a Dockerfile are written, and no image.
    FilesOnly,
    /// Its image goes into the local store under this name.
    Store(Reference),
    StoreAndPush(Reference),
}

impl CreateRequest {
    pub(super) fn is_for_files_only(&self) -> bool {
        matches!(self.goal, CreateGoal::FilesOnly)
    }

    pub(super) fn may_replace(&self) -> bool {
        self.overwrite || self.is_for_files_only()
    }
}

impl CreateGoal {
    pub(super) fn destinations(&self) -> Vec<Address> {
        match self {
            Self::FilesOnly => Vec::new(),
            Self::Store(name) => vec![Address::Local(name.clone())],
            Self::StoreAndPush(name) => {
                vec![
                    Address::Local(name.clone()),
                    Address::Registry(name.clone()),
                ]
            }
        }
    }
}

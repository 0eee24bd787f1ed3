//! The flags and commands for next steps in reading, building and moving bundles.

use crate::base::hint::BuildHint;

pub(super) fn words(hint: &BuildHint) -> String {
    match hint {
        BuildHint::NameBundleOfCatalog => {
            "name one of its bundles' images, which `bundle render` lists".to_owned()
        }
    }
}

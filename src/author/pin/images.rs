//! Finds the images that a CSV names with no digest.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference, split_tag};
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::ImageUse;

/// One spelling of an image that has no digest.
pub(crate) struct UnpinnedImage<'a> {
    /// With the tag `latest`, if none is written.
    pub(crate) reference: Reference,
    /// At least one.
    pub(crate) uses: Vec<ImageUse<'a>>,
}

/// Every place that names an image, in the order in which they lend names to `relatedImages`.
pub(crate) fn uses(csv: Csv<'_>) -> Vec<ImageUse<'_>> {
    csv.images().into_iter().chain(csv.shown_image()).collect()
}

/// Each image with no digest, by its name as written. Fails if any name is malformed.
pub(crate) fn unpinned(csv: Csv<'_>) -> Result<BTreeMap<String, UnpinnedImage<'_>>> {
    let mut found = BTreeMap::new();
    for used in uses(csv) {
        let written = used.reference.to_string();
        let reference: Reference = written
            .parse()
            .map_err(|error: Error| error.about(used.node.location()))?;
        if reference.digest().is_some() {
            continue;
        }

        let image = found.entry(written).or_insert_with(|| UnpinnedImage {
            reference: reference.or_latest(),
            uses: Vec::new(),
        });
        image.uses.push(used);
    }
    Ok(found)
}

/// The name as it was written, with a digest.
///
/// The tag goes, since opm and skopeo refuse a reference that has both.
pub(crate) fn with_digest(written: &str, digest: &Digest) -> String {
    let (name, _) = split_tag(written);
    format!("{name}@{digest}")
}

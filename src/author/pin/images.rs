//! Finds the images that a CSV names with no digest.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference, split_tag};
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::{ImageUse, Role};

/// One spelling of an image that has no digest.
pub(crate) struct UnpinnedImage<'a> {
    /// With the tag `latest`, if none is written.
    pub(crate) reference: Reference,
    /// At least one.
    pub(crate) uses: Vec<ImageUse<'a>>,
}

impl UnpinnedImage<'_> {
    /// Whether only the annotation `containerImage` names it.
    pub(crate) fn is_only_shown(&self) -> bool {
        self.uses.iter().all(|used| used.role == Role::Annotation)
    }
}

/// Every place that is pinned, in the order in which they lend names to `relatedImages`.
pub(crate) fn uses(csv: Csv<'_>) -> Vec<ImageUse<'_>> {
    let mut uses = csv.images();
    uses.extend(csv.twin_variables());

    // No cluster pulls this one, so a bare repository there does not mean `latest`.
    let shown = csv.shown_image().filter(|shown| {
        let is_run = uses.iter().any(|used| used.reference == shown.reference);
        is_run || Reference::parse(&shown.reference).is_ok_and(|image| !image.is_repository())
    });
    uses.extend(shown);
    uses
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
    let without_digest = written.split('@').next().unwrap_or(written);
    let (name, _) = split_tag(without_digest);
    format!("{name}@{digest}")
}

//! Tells what an image holds from its labels.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::oci::catalog::is_catalog;
use crate::olm::bundle::annotations;

/// What an image's labels say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageKind {
    Bundle,
    Catalog,
    /// Any other image, such as an operator's own, or a bundle that has lost its labels.
    Other,
}

/// Fails for an SQLite index, which is a catalog that cannot be read.
pub(crate) fn classify_image(labels: &BTreeMap<String, String>) -> Result<ImageKind> {
    if is_catalog(labels)? {
        return Ok(ImageKind::Catalog);
    }
    if labels
        .keys()
        .any(|key| key.starts_with(annotations::PREFIX))
    {
        return Ok(ImageKind::Bundle);
    }
    Ok(ImageKind::Other)
}

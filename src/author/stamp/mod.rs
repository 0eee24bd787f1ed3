//! Writes a release into a bundle's ClusterServiceVersion (CSV), and changes no other byte.
//!
//! - `fields` has the values that stand in one place, such as the version.
//! - `containers` has images and variables, which `relatedImages` and an annotation repeat.
//! - `draft` is the CSV between one edit and the next.

mod containers;
mod draft;
mod fields;

#[cfg(test)]
mod tests;

pub(crate) use containers::ImageChoice;
use draft::CsvDraft;

use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::olm::bundle::Csv;

/// What to write into the CSV. What is not given stays as it is.
#[derive(Default)]
pub(crate) struct CsvStamp {
    pub(crate) version: Option<String>,
    pub(crate) replaces: Option<String>,
    pub(crate) images: Vec<ImageChoice>,
    /// Names and values.
    pub(crate) variables: Vec<(String, String)>,
    /// Keys and values.
    pub(crate) annotations: Vec<(String, String)>,
}

/// The CSV's file with the stamp's values.
pub(crate) fn stamp_csv(csv: Csv<'_>, stamp: &CsvStamp, limits: &Limits) -> Result<Vec<u8>> {
    let mut draft = CsvDraft::of(csv, limits)?;

    if let Some(version) = &stamp.version {
        fields::set_version(&mut draft, version)?;
    }
    if let Some(replaces) = &stamp.replaces {
        fields::set_replaces(&mut draft, replaces)?;
    }
    for choice in &stamp.images {
        containers::set_image(&mut draft, choice)?;
    }
    for (name, value) in &stamp.variables {
        containers::set_variable(&mut draft, name, value)?;
    }
    for (key, value) in &stamp.annotations {
        fields::set_annotation(&mut draft, key, value)?;
    }
    Ok(draft.into_bytes())
}

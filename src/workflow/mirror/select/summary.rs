//! What selecting found besides the images: catalogs, failures, and what is left out.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Error;
use crate::base::reference::Reference;
use crate::olm::catalog::Dependency;
use crate::workflow::mirror::formats::Mention;

/// What a report says about the selection.
#[derive(Default)]
pub(crate) struct SelectionSummary {
    pub(crate) catalogs: Vec<CatalogSummary>,
    pub(crate) unread: Vec<UnreadSource>,
    /// What bundles name as images, but is no reference, by its text.
    pub(crate) malformed: BTreeMap<String, MalformedName>,
    /// By their names as written.
    pub(crate) excluded: BTreeMap<String, BTreeSet<Mention>>,
    /// Values in bundles that look like images, such as arguments, but are not selected.
    pub(crate) lookalikes: BTreeMap<Reference, BTreeSet<Mention>>,
}

/// What came of a catalog.
pub(crate) struct CatalogSummary {
    pub(crate) source: String,
    /// Whether it goes into a new image.
    pub(crate) is_rebuilt: bool,
    pub(crate) packages: Vec<String>,
    pub(crate) bundles: Vec<String>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) warnings: Vec<String>,
}

/// A source that could not be read, so that what it needs is unknown.
pub(crate) struct UnreadSource {
    pub(crate) name: String,
    /// Its reference, if it is one image.
    pub(crate) image: Option<Reference>,
    pub(crate) error: Error,
    /// Whether the error says by itself which source it is about.
    is_named_by_error: bool,
}

/// Why a name is no reference, and where it stands.
pub(crate) struct MalformedName {
    pub(crate) error: Error,
    pub(crate) mentions: BTreeSet<Mention>,
}

impl SelectionSummary {
    /// Each unread source and each malformed name, with its error.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (&str, &Error)> {
        let unread = self.unread.iter();
        let unread = unread.map(|source| (source.name.as_str(), &source.error));
        let malformed = self.malformed.iter();
        unread.chain(malformed.map(|(name, it)| (name.as_str(), &it.error)))
    }
}

impl UnreadSource {
    /// For an error that does not name the source.
    pub(super) fn new(name: impl ToString, error: Error) -> Self {
        Self {
            name: name.to_string(),
            image: None,
            error,
            is_named_by_error: false,
        }
    }

    /// For an error that names the source, or a file in it.
    pub(super) fn named_by_error(name: impl ToString, error: Error) -> Self {
        Self {
            is_named_by_error: true,
            ..Self::new(name, error)
        }
    }

    pub(super) fn of_image(image: Reference, error: Error) -> Self {
        let mut unread = Self::new(&image, error);
        unread.image = Some(image);
        unread
    }

    /// The error, naming the source once.
    pub(super) fn error_with_subject(&self) -> Error {
        if self.is_named_by_error {
            self.error.clone()
        } else {
            self.error.clone().about(&self.name)
        }
    }
}

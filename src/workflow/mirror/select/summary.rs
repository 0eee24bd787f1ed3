//! What selecting found besides the images: catalogs, failures, and what is left out.

use std::collections::{BTreeMap, BTreeSet};

use super::predecessors::{PredecessorDoubt, Predecessors};
use crate::base::error::Error;
use crate::base::reference::Reference;
use crate::base::wording::{first_few, list};
use crate::olm::catalog::{Dependency, Lineup, Losses, UpgradePath};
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
#[derive(Default)]
pub(crate) struct CatalogSummary {
    pub(crate) source: String,
    /// Whether it comes from a mirror directory, and so is filtered already.
    pub(super) is_imported: bool,
    /// Whether it goes into a new image.
    pub(crate) is_rebuilt: bool,
    pub(crate) packages: Vec<String>,
    pub(crate) bundles: Vec<String>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) upgrade_paths: Vec<UpgradePath>,
    pub(crate) losses: Losses,
    /// Whether the target may hold an earlier catalog that is not known, so that there may be more.
    pub(crate) has_unknown_losses: bool,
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

impl CatalogSummary {
    /// Notes what clusters lose when `new` takes the place of the earlier catalogs.
    pub(super) fn compare(&mut self, earlier: &Predecessors, new: &Lineup) {
        const MOST_SHOWN: usize = 8;

        self.losses = earlier.offer.losses_in(new);

        let gone = earlier.offer.not_followed(&earlier.bare_names, new);
        if !gone.is_empty() {
            self.warnings.push(format!(
                "the record lists {}, which no channel that is kept has or names, so there may be \
                 no upgrade from there",
                list(first_few(gone, MOST_SHOWN), "and")
            ));
        }

        self.has_unknown_losses = earlier.doubt.is_some();
        match &earlier.doubt {
            Some(PredecessorDoubt::Unanswered(error)) => self.warnings.push(format!(
                "the target will not say whether it has an earlier catalog, so this one is taken \
                 for the first: {error}"
            )),
            Some(PredecessorDoubt::Unreadable(error)) => self.warnings.push(format!(
                "the earlier catalog cannot be read, so the versions that it offered may get \
                 no upgrade: {error}"
            )),
            None => {}
        }
    }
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

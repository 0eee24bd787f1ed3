//! Every image of a run, with what names it, and what is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::source::{Origin, Source};
use crate::base::error::{Error, Result};
use crate::base::reference::{Reference, split_host};
use crate::oci::store::Resolved;
use crate::oci::store::attachments::Shelved;
use crate::olm::bundle::Bundle;
use crate::olm::catalog::Dependency;
use crate::workflow::mirror::formats::{Exclusion, Kind, Notes, Use};

/// A source, and why it could not be read.
pub(crate) type Unread = (String, Error);

#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) catalogs: Vec<CatalogOutcome>,
    pub(crate) sources: BTreeMap<Reference, Source>,
    /// Sources that could not be read, so that what they need is unknown.
    pub(crate) unread: Vec<Unread>,
    /// What bundles name as images, but is no reference.
    pub(crate) malformed: BTreeMap<String, (Error, BTreeSet<Use>)>,
    pub(crate) excluded: BTreeMap<String, BTreeSet<Use>>,
    /// Sources that are excluded, so that what they need is not looked up.
    pub(crate) unopened: BTreeSet<Reference>,
    pub(crate) lookalikes: BTreeMap<Reference, BTreeSet<Use>>,
    /// Names with no registry, which are taken for Docker Hub's.
    pub(crate) short_names: BTreeSet<String>,
}

/// An image that the user named.
pub(super) struct Named {
    pub(super) reference: Reference,
    pub(super) notes: Notes,
    pub(super) image: Resolved,
    pub(super) attachments: Option<Arc<Shelved>>,
}

/// What a bundle names: each image as written, and each lookalike, with its place.
#[derive(Default)]
pub(super) struct Needs {
    pub(super) images: Vec<(String, String)>,
    pub(super) lookalikes: Vec<(Reference, String)>,
}

impl Needs {
    pub(super) fn of(bundle: &Bundle) -> Result<Self> {
        let csv = bundle.readable_csv()?;
        let lookalikes = bundle.lookalike_images().into_iter();
        Ok(Self {
            images: csv
                .images()
                .into_iter()
                .map(|used| (used.reference.to_string(), used.place()))
                .collect(),
            lookalikes: lookalikes
                .map(|(image, node)| (image, node.location().to_string()))
                .collect(),
        })
    }
}

/// What came of a catalog, for the user.
#[derive(serde::Serialize)]
pub(crate) struct CatalogOutcome {
    pub(crate) source: String,
    pub(crate) rebuilt: bool,
    pub(crate) packages: Vec<String>,
    pub(crate) bundles: Vec<String>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) warnings: Vec<String>,
}

pub(super) struct PreparedCatalog {
    pub(super) named: Named,
    /// Each bundle's name, image and needs.
    pub(super) bundles: Vec<(String, String, Needs)>,
    pub(super) outcome: CatalogOutcome,
}

impl Selection {
    pub(super) fn add_named(&mut self, named: Named, needs: Needs) {
        let needs = self.add_needs(&named.reference.to_string(), needs);
        self.add(
            named.reference.clone(),
            named.notes,
            Origin::Read(Box::new(named.image), named.attachments),
        );
        self.require(&named.reference, Kind::Image, needs);
    }

    /// Fails if another selection from the catalog has its name.
    pub(super) fn add_catalog(
        &mut self,
        PreparedCatalog {
            named,
            bundles,
            outcome,
        }: PreparedCatalog,
    ) -> Result<()> {
        let reference = named.reference.clone();
        if let Some(Origin::Read(other, _)) =
            self.sources.get(&reference).map(|source| &source.origin)
            && other.root.digest() != named.image.root.digest()
        {
            return Err(Error::invalid(format!(
                "two different selections would both become {reference}"
            ))
            .with_help("join them, or give one a `targetCatalog` or `targetTag`"));
        }
        self.add_named(named, Needs::default());
        for (name, image, needs) in bundles {
            let own = Needs {
                images: Vec::from_iter(
                    (!image.is_empty()).then(|| (image, format!("bundle {name}"))),
                ),
                ..Needs::default()
            };
            let (own, needs) = (
                self.add_needs(&outcome.source, own),
                self.add_needs(&name, needs),
            );
            own.0
                .iter()
                .for_each(|bundle| self.require(bundle, Kind::Bundle, needs.clone()));
            [own, needs]
                .into_iter()
                .for_each(|needs| self.require(&reference, Kind::Catalog, needs));
        }
        self.catalogs.push(outcome);
        Ok(())
    }

    /// `needs` is what `add_needs` returned.
    fn require(
        &mut self,
        image: &Reference,
        kind: Kind,
        (needs, is_whole): (BTreeSet<Reference>, bool),
    ) {
        if let Some(source) = self.sources.get_mut(image) {
            source.notes.absorb(Notes {
                kind,
                needs,
                ..Notes::default()
            });
            source.is_broken |= !is_whole;
        }
    }

    /// Returns the images that were added, and whether every name was a reference.
    pub(super) fn add_needs(&mut self, bundle: &str, needs: Needs) -> (BTreeSet<Reference>, bool) {
        let (mut added, mut is_whole) = (BTreeSet::new(), true);
        let used_at = |place| Use {
            bundle: bundle.to_owned(),
            place,
        };
        for (written, place) in needs.images {
            match written.parse().map(Reference::or_latest) {
                _ if self.excludes(&written) => {
                    _ = self
                        .excluded
                        .entry(written)
                        .or_default()
                        .insert(used_at(place))
                }
                Ok(reference) => {
                    self.short_names
                        .extend(split_host(&written).0.is_none().then_some(written));
                    let notes = Notes {
                        found_in: [used_at(place)].into(),
                        ..Notes::default()
                    };
                    self.add(reference.clone(), notes, Origin::Registry);
                    added.insert(reference);
                }
                Err(error) => {
                    let error =
                        error.with_help("mend the bundle, or go without that image by `--exclude`");
                    self.malformed
                        .entry(written)
                        .or_insert((error, BTreeSet::new()))
                        .1
                        .insert(used_at(place));
                    is_whole = false;
                }
            }
        }
        for (reference, place) in needs.lookalikes {
            self.lookalikes
                .entry(reference)
                .or_default()
                .insert(used_at(place));
        }
        (added, is_whole)
    }

    /// Every image, with the sources in registries that could not be read.
    pub(super) fn names(&self) -> BTreeSet<Reference> {
        let unread = self.unread.iter().filter_map(|(subject, _)| {
            Reference::parse(subject)
                .ok()
                .filter(|name| name.to_string() == *subject)
        });
        self.sources
            .keys()
            .cloned()
            .chain(unread.filter(|name| *name != name.at(None, None)))
            .collect()
    }

    pub(super) fn excludes(&self, written: &str) -> bool {
        self.exclusions
            .iter()
            .any(|exclusion| exclusion.covers(written))
    }

    /// Returns whether the image is selected, and not excluded.
    pub(super) fn add(&mut self, reference: Reference, notes: Notes, origin: Origin) -> bool {
        if self.excludes(&reference.to_string()) {
            self.excluded
                .entry(reference.to_string())
                .or_default()
                .extend(notes.found_in);
            return false;
        }
        let fresh = || Source::new(reference.clone(), Notes::default(), Origin::Elsewhere);
        let source = self.sources.entry(reference.clone()).or_insert_with(fresh);
        source.notes.absorb(notes);
        match (&source.origin, origin) {
            (Origin::Read(..), _) | (_, Origin::Elsewhere) => {}
            (_, better) => source.origin = better,
        }
        true
    }
}

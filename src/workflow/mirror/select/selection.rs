//! Gathers every image of a run, with what names it and what it needs.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::PreparedCatalog;
use super::named::NamedImage;
use super::needs::{BundleNeeds, NeededImage};
use super::summary::{MalformedName, SelectionSummary};
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Reference, split_host};
use crate::workflow::mirror::formats::{ImageRole, Mention, Notes};
use crate::workflow::mirror::image::{ImageOrigin, SelectedImage};
use crate::workflow::mirror::naming::Exclusions;

/// The images of a run, and all else that was found on the way to them.
#[derive(Default)]
pub(crate) struct Selection {
    pub(in crate::workflow::mirror) images: BTreeMap<Reference, SelectedImage>,
    pub(crate) summary: SelectionSummary,
    pub(super) exclusions: Exclusions,
    /// Sources that are excluded, so that what they need is not looked up.
    pub(super) unopened: BTreeSet<Reference>,
    /// Names with no registry, which are taken for Docker Hub's.
    pub(super) short_names: BTreeSet<String>,
    /// The bundles that name no image where they should, by that place.
    pub(super) blanks: BTreeMap<String, BTreeSet<String>>,
}

/// What came of the names in one bundle.
#[derive(Default)]
pub(super) struct AddedNeeds {
    /// Those that are selected, and not excluded.
    images: BTreeSet<Reference>,
    has_malformed_name: bool,
}

impl Selection {
    pub(super) fn excludes(&self, image: &Reference) -> bool {
        self.exclusions.cover(&image.to_string())
    }

    /// Selects an image unless it is excluded. If it is selected already, the notes are joined.
    pub(super) fn add(&mut self, reference: Reference, notes: Notes, origin: ImageOrigin) {
        if self.excludes(&reference) {
            let excluded = self.summary.excluded.entry(reference.to_string());
            excluded.or_default().extend(notes.found_in);
            return;
        }

        let image = self
            .images
            .entry(reference)
            .or_insert_with_key(|reference| SelectedImage::new(reference.clone()));
        image.notes.absorb(notes);

        // An opened image is better than a registry to ask, and that is better than nothing.
        let is_opened = matches!(image.origin, ImageOrigin::Opened { .. });
        if !is_opened && !matches!(origin, ImageOrigin::Elsewhere) {
            image.origin = origin;
        }
    }

    /// Selects an image that the user named, without looking at what it needs.
    pub(super) fn add_named(&mut self, named: NamedImage) {
        let origin = ImageOrigin::Opened {
            content: Box::new(named.content),
            attachments: named.attachments,
        };
        self.add(named.reference, named.notes, origin);
    }

    /// Selects a bundle's image and the images that it runs.
    pub(super) fn add_bundle(&mut self, bundle: NamedImage, needs: BundleNeeds) {
        let reference = bundle.reference.clone();
        let added = self.add_needs(&reference.to_string(), needs);
        self.add_named(bundle);
        self.require(&reference, ImageRole::Bundle, &added);
    }

    /// Selects a catalog, its bundles and their images.
    ///
    /// Fails if another selection from the catalog has its name.
    pub(super) fn add_catalog(&mut self, catalog: PreparedCatalog) -> Result<()> {
        self.refuse_second_selection(&catalog.image)?;
        let reference = catalog.image.reference.clone();
        self.add_named(catalog.image);

        for bundle in catalog.bundles {
            let mut own_image = AddedNeeds::default();
            if let Some(written) = bundle.image {
                let place = Mention::place_of_bundle(&bundle.name);
                let image = NeededImage { written, place };
                self.add_need(&catalog.summary.source, image, &mut own_image);
            }
            let related = self.add_needs(&bundle.name, bundle.needs);

            for image in &own_image.images {
                self.require(image, ImageRole::Bundle, &related);
            }
            self.require(&reference, ImageRole::Catalog, &own_image);
            self.require(&reference, ImageRole::Catalog, &related);
        }

        self.summary.catalogs.push(catalog.summary);
        Ok(())
    }

    fn refuse_second_selection(&self, catalog: &NamedImage) -> Result<()> {
        let reference = &catalog.reference;
        if let Some(other) = self.images.get(reference)
            && let ImageOrigin::Opened { content, .. } = &other.origin
            && content.root.digest() != catalog.content.root.digest()
        {
            let message = format!("two different selections would both become {reference}");
            return Err(Error::invalid(message)
                .with_help("join them, or give one a `targetCatalog` or `targetTag`"));
        }
        Ok(())
    }

    /// Selects the images that a bundle runs, and notes its lookalikes.
    pub(super) fn add_needs(&mut self, bundle: &str, needs: BundleNeeds) -> AddedNeeds {
        let mut added = AddedNeeds::default();
        for image in needs.images {
            self.add_need(bundle, image, &mut added);
        }

        for place in needs.blank_places {
            self.blanks
                .entry(place)
                .or_default()
                .insert(bundle.to_owned());
        }
        for lookalike in needs.lookalikes {
            let mentions = self.summary.lookalikes.entry(lookalike.reference);
            mentions.or_default().insert(Mention {
                bundle: bundle.to_owned(),
                place: lookalike.place,
            });
        }
        added
    }

    fn add_need(&mut self, bundle: &str, image: NeededImage, added: &mut AddedNeeds) {
        let NeededImage { written, place } = image;
        let mention = Mention {
            bundle: bundle.to_owned(),
            place,
        };

        // This comes first, so that even a name that is no reference can be excluded.
        if self.exclusions.cover(&written) {
            let mentions = self.summary.excluded.entry(written).or_default();
            mentions.insert(mention);
            return;
        }

        let reference = match written.parse::<Reference>() {
            Ok(reference) => reference.or_latest(),
            Err(error) => {
                self.add_malformed(written, error, mention);
                added.has_malformed_name = true;
                return;
            }
        };

        let (host, _path) = split_host(&written);
        if host.is_none() {
            self.short_names.insert(written);
        }
        let notes = Notes {
            found_in: BTreeSet::from([mention]),
            ..Notes::default()
        };
        self.add(reference.clone(), notes, ImageOrigin::Registry);
        added.images.insert(reference);
    }

    fn add_malformed(&mut self, written: String, error: Error, mention: Mention) {
        let entry = self.summary.malformed.entry(written);
        let malformed = entry.or_insert_with(|| MalformedName {
            error: error.with_hint(MirrorHint::FixBundleOrExclude),
            mentions: BTreeSet::new(),
        });
        malformed.mentions.insert(mention);
    }

    /// Notes that an image has this role, and must not be written before these others.
    fn require(&mut self, image: &Reference, role: ImageRole, needs: &AddedNeeds) {
        let Some(image) = self.images.get_mut(image) else {
            return;
        };
        image.notes.absorb(Notes {
            kind: role,
            needs: needs.images.clone(),
            ..Notes::default()
        });
        image.needs_malformed_name |= needs.has_malformed_name;
    }

    /// Forgets the lookalikes that are selected after all, which only shows once all is gathered.
    pub(super) fn drop_selected_lookalikes(&mut self) {
        self.summary
            .lookalikes
            .retain(|image, _| !self.images.contains_key(&image.clone().or_latest()));
    }
}

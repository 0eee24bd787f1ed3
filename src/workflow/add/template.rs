//! Adds one bundle to a template, in memory.

use super::arrival::Arrival;
use super::request::{AddFailure, AddRequest};
use crate::author::catalog::{add_to_basic, add_to_tier, replace_image};
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::location::Source;
use crate::base::wording::{count, quote};
use crate::olm::catalog::template::{PulledBundle, PulledBundles, TIERS, Template, TemplateKind};
use crate::olm::catalog::write::Migration;
use crate::workflow::render::{ImageSource, TemplateRendering, pull_each};
use crate::workflow::session::Session;

/// A template that is edited in steps, each of which reads what the one before it wrote.
pub(super) struct TemplateDraft<'a> {
    session: &'a Session,
    request: &'a AddRequest,
    pub(super) template: Template,
    /// The bundles of its images, once they have been needed, as far as they could be had.
    known: Option<PulledBundles>,
    pub(super) sentences: Vec<String>,
}

impl<'a> TemplateDraft<'a> {
    pub(super) fn new(session: &'a Session, request: &'a AddRequest, template: Template) -> Self {
        Self {
            session,
            request,
            template,
            known: None,
            sentences: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, arrival: &Arrival) -> Result<(), AddFailure> {
        match self.template.kind() {
            Some(TemplateKind::Basic) => self.add_to_basic(arrival),
            Some(TemplateKind::Semver) => self.add_to_semver(arrival),
            _ => {
                let path = self.template.document().path();
                let error =
                    Error::invalid(format!("{path} is neither a basic nor a semver template"));
                Err(error
                    .with_help("add the bundle to the catalog that it was made from")
                    .into())
            }
        }
    }

    fn add_to_basic(&mut self, arrival: &Arrival) -> Result<(), AddFailure> {
        let outline = self.template.outline();
        let packages = outline.packages();
        let name = &arrival.newcomer.package;
        let no_package = Default::default();
        let package = packages.get(name.as_str()).unwrap_or(&no_package);

        // The channels have the names of all bundles, so a new name needs nothing pulled.
        let mut entries = package.channels.values().flat_map(|one| &one.entries);
        if entries.any(|entry| entry.name.text == arrival.name()) && !self.make_room_for(arrival)? {
            return Err(arrival.name_is_taken("from an image that could not be pulled"));
        }

        let addition = arrival.newcomer.addition_to(package, &self.request.placing);
        let addition = addition.map_err(|error| arrival.refusal(error))?;
        self.sentences.extend(arrival.describe(&addition));

        let limits = &self.session.limits;
        let edited = add_to_basic(&self.template, &arrival.image, name, &addition, limits)?;
        Ok(self.take(edited)?)
    }

    fn add_to_semver(&mut self, arrival: &Arrival) -> Result<(), AddFailure> {
        let tiers = self.tiers_for(arrival)?;
        if !self.make_room_for(arrival)? {
            self.session.observer.warn(&format!(
                "{} of the template could not be pulled, so whether {} fits beside them shows only \
                 when it is rendered",
                count(self.unknown_images(), "image"),
                arrival.name()
            ));
        }

        for tier in tiers {
            let limits = &self.session.limits;
            let edited = add_to_tier(&self.template, &arrival.image, tier, limits)?;
            if edited != *self.template.document().source().bytes() {
                self.sentences
                    .push(format!("{} joins the tier {tier}", arrival.name()));
                self.take(edited)?;
            }
        }

        if let Some(known) = self.known.as_ref().filter(|_| self.unknown_images() == 0)
            && let Err(faults) = self.template.render(known)
            && let Some(fault) = faults.first()
        {
            return Err(arrival.refusal(Error::invalid(&fault.message).about(&fault.at)));
        }
        Ok(())
    }

    fn tiers_for(&self, arrival: &Arrival) -> Result<Vec<&'static str>, AddFailure> {
        let placing = &self.request.placing;
        if placing.has_edges() || placing.default_channel.is_some() {
            let message = "a semver template works out its edges and its default channel itself";
            return Err(Error::invalid(message)
                .with_hint(CatalogHint::GiveTier)
                .into());
        }

        let channels = arrival.newcomer.channels(placing);
        let mut tiers = Vec::new();
        for channel in channels.map_err(|error| arrival.refusal(error))? {
            let Some(tier) = TIERS
                .into_iter()
                .find(|tier| tier.eq_ignore_ascii_case(channel))
            else {
                let error = Error::invalid(format!("{} is not a tier", quote(channel)));
                return Err(arrival.refusal(error.with_hint(CatalogHint::GiveTier)));
            };
            tiers.push(tier);
        }
        Ok(tiers)
    }

    /// Replaces an image that holds a bundle of the same name, if that is allowed. Returns whether
    /// it is certain that there is now none.
    fn make_room_for(&mut self, arrival: &Arrival) -> Result<bool, AddFailure> {
        if self.template.images().contains(&arrival.image) {
            return Ok(true);
        }

        let own = PulledBundle::of(&arrival.bundle, &arrival.image, Migration::CsvMetadata);
        let own = own.map_err(|error| arrival.refusal(error))?;
        let known = self.known_bundles()?;
        let rival = known.iter().find(|(_, other)| {
            other.entry.name == own.entry.name && other.entry.package == own.entry.package
        });
        let rival = rival.map(|(image, _)| image.clone());
        known.insert(arrival.image.clone(), own);

        let Some(rival) = rival else {
            return Ok(self.unknown_images() == 0);
        };
        if !self.request.overwrites {
            return Err(arrival.name_is_taken(&format!("from another image, {rival}")));
        }

        self.known_bundles()?.remove(&rival);
        self.take(replace_image(
            &self.template,
            &rival,
            &arrival.image,
            &self.session.limits,
        )?)?;
        self.sentences
            .push(format!("{} is replaced", arrival.name()));
        Ok(true)
    }

    fn known_bundles(&mut self) -> Result<&mut PulledBundles> {
        if self.known.is_none() {
            let how = TemplateRendering {
                migration: Migration::CsvMetadata,
                pins: false,
                source: ImageSource::LocalStoreFirst,
            };
            let (bundles, _) = pull_each(self.session, self.template.images(), &how)?;
            self.known = Some(bundles);
        }
        Ok(self.known.get_or_insert_default())
    }

    fn unknown_images(&self) -> usize {
        let is_known = |image: &&String| {
            self.known
                .as_ref()
                .is_some_and(|all| all.contains_key(*image))
        };
        self.template
            .images()
            .iter()
            .filter(|image| !is_known(image))
            .count()
    }

    fn take(&mut self, edited: Vec<u8>) -> Result<()> {
        let source = Source::new(self.template.document().path(), edited.into());
        self.template = Template::parse(source, &self.session.limits)?;
        Ok(())
    }
}

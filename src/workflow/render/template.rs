//! Pulls the images that a template names, and makes its catalog.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::failure::RenderFailure;
use crate::author::pin::with_digest;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::disk::catalog::Catalog;
use crate::lint::report::Severity;
use crate::lint::validator::{Subject, Validator};
use crate::oci::store::Address;
use crate::olm::catalog::template::{PulledBundle, PulledBundles, Template, TemplateKind};
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{CatalogFault, CatalogOutline};
use crate::workflow::input::{self, Loaded};
use crate::workflow::session::{Session, Workload};

/// Where an image is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImageSource {
    Registry,
    /// For work that must be possible before anything is pushed.
    LocalStoreFirst,
}

/// How a template is rendered.
pub(crate) struct TemplateRendering {
    /// For the bundles that are pulled. Those that the template spells out stay as they are.
    pub(crate) migration: Migration,
    /// Whether their images are named by digest.
    pub(crate) pins: bool,
    pub(crate) source: ImageSource,
}

impl TemplateRendering {
    /// Fails with every fault of the template, or else with every image that cannot be had.
    pub(crate) fn catalog_of(
        &self,
        session: &Session,
        template: &Template,
    ) -> Result<Catalog, Vec<RenderFailure>> {
        let path = template.document().path();
        let must_be_valid = template.kind() == Some(TemplateKind::Substitutes);
        let failed = |error: Error| vec![RenderFailure::Failed(error.about(path))];

        if !template.faults().is_empty() {
            return Err(refusals(template.faults()));
        }
        if must_be_valid {
            refuse_invalid(&template.outline(), None)?;
        }

        let (bundles, failures) = pull_each(session, template.images(), self).map_err(failed)?;
        if !failures.is_empty() {
            return Err(failures);
        }
        let rendered = template
            .render(&bundles)
            .map_err(|faults| refusals(&faults))?;

        for (image, bundle) in &bundles {
            bundle.entry.tell_warnings(image, &session.observer);
        }
        for warning in &rendered.warnings {
            session.observer.warn(&format!("{path}: {warning}"));
        }

        let name = format!("{path} as rendered");
        let catalog =
            Catalog::of_objects(&name, &rendered.objects, session.limits).map_err(failed)?;
        if must_be_valid {
            refuse_invalid(catalog.outline(), Some(&name))?;
        }
        let whole = catalog.outline().refuse_lost_objects();
        whole.map_err(|error| vec![RenderFailure::Invalid(error)])?;
        Ok(catalog)
    }
}

fn refusals(faults: &[CatalogFault]) -> Vec<RenderFailure> {
    let errors = faults
        .iter()
        .map(|fault| Error::invalid(&fault.message).about(&fault.at));
    errors.map(RenderFailure::Invalid).collect()
}

/// `name` stands for the places of a catalog that the user cannot open.
fn refuse_invalid(outline: &CatalogOutline, name: Option<&str>) -> Result<(), Vec<RenderFailure>> {
    let report = Validator::new().run(&Subject::catalog(outline));

    let mut failures = Vec::new();
    for finding in report.findings() {
        // What a bundle needs may come from another catalog.
        if finding.severity() == Severity::Error && finding.rule() != "catalog/dependency-unmet" {
            let place = name
                .map(str::to_owned)
                .or(finding.location().map(ToString::to_string));
            let error = Error::invalid(finding.message()).with_help(finding.help());
            failures.push(RenderFailure::Invalid(
                error.about(place.unwrap_or_default()),
            ));
        }
    }

    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures)
    }
}

/// Pulls each image once, many at a time. Returns the bundles, and why the others were not had.
pub(crate) fn pull_each(
    session: &Session,
    images: &[String],
    how: &TemplateRendering,
) -> Result<(PulledBundles, Vec<RenderFailure>)> {
    let images: BTreeSet<&String> = images.iter().collect();

    let threads = session.thread_pool(Workload::Network, images.len().max(1))?;
    let progress = session.observer.counted_stage("Pulling", images.len());
    let outcomes: Vec<_> = threads.install(|| {
        let outcomes = images.par_iter().map(|image| {
            let outcome = pull(session, image, how);
            progress.item_done();
            outcome
        });
        outcomes.collect()
    });

    let mut bundles = PulledBundles::new();
    let mut failures = Vec::new();
    for (image, outcome) in images.into_iter().zip(outcomes) {
        match outcome {
            Ok(bundle) => drop(bundles.insert(image.clone(), bundle)),
            Err(failure) => failures.push(failure),
        }
    }
    Ok((bundles, failures))
}

fn pull(
    session: &Session,
    image: &str,
    how: &TemplateRendering,
) -> Result<PulledBundle, RenderFailure> {
    let reference: Reference = image.parse().map_err(RenderFailure::Invalid)?;
    let reference = reference.or_latest();

    let stored = (how.source == ImageSource::LocalStoreFirst)
        .then(|| input::load(session, &Address::Local(reference.clone())).ok());
    let loaded = match stored.flatten() {
        Some(loaded) => loaded,
        None => {
            let address = Address::Registry(reference);
            session.warn_of_short_name(image, &address);
            input::load(session, &address).map_err(RenderFailure::Failed)?
        }
    };

    let Loaded::Bundle(bundle) = loaded.content else {
        return Err(RenderFailure::Invalid(input::catalog_is_no_bundle(image)));
    };
    let name = match loaded.digest.filter(|_| how.pins) {
        Some(digest) => with_digest(image, &digest),
        None => image.to_owned(),
    };
    PulledBundle::of(&bundle, &name, how.migration)
        .map_err(|error| RenderFailure::Invalid(error.about(image)))
}

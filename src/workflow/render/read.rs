//! Reads the targets of a rendering, and makes the entry of each bundle among them.

use std::path::Path;

use rayon::prelude::*;

use super::objects::{RenderedTarget, Rendering};
use super::template::ImageTemplate;
use crate::author::pin::with_digest;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::observer::Observer;
use crate::base::reference::{Digest, without_transport};
use crate::disk;
use crate::oci::store::Address;
use crate::olm::bundle::Bundle;
use crate::olm::catalog::BundleEntry;
use crate::olm::catalog::write::Migration;
use crate::workflow::input::{self, Loaded};
use crate::workflow::session::{Session, Workload};

pub(crate) struct RenderOptions {
    /// Locations of bundles and catalogs, as the user typed them.
    pub(crate) targets: Vec<String>,
    pub(crate) migration: Migration,
    /// The image of a bundle that has no reference.
    pub(crate) image_template: Option<ImageTemplate>,
    /// Whether each bundle's image is named by its digest.
    pub(crate) pins: bool,
}

pub(crate) struct RenderOutcome {
    pub(crate) rendering: Rendering,
    /// In the order of the targets.
    pub(crate) failures: Vec<RenderFailure>,
}

/// Why a target was not rendered.
pub(crate) enum RenderFailure {
    /// The bundle or catalog has a fault.
    Invalid(Error),
    /// It could not be read, or not be named as the options ask.
    Failed(Error),
}

impl RenderFailure {
    pub(crate) fn error(&self) -> &Error {
        match self {
            Self::Invalid(error) | Self::Failed(error) => error,
        }
    }
}

/// Reads all targets at once. One that fails does not stop the others.
///
/// The observer is told of warnings and failures in the order of the targets.
pub(crate) fn render(session: &Session, options: &RenderOptions) -> Result<RenderOutcome> {
    let targets = &options.targets;
    let is_surely_local = |target| matches!(disk::is_directory(Path::new(target)), Ok(true));
    let workload = if targets.iter().all(is_surely_local) {
        Workload::Local
    } else {
        Workload::Network
    };
    // One catalog has work for any number of threads.
    let threads = session.thread_pool(workload, usize::MAX)?;

    let progress = session.observer.counted_stage("Rendering", targets.len());
    let outcomes: Vec<_> = threads.install(|| {
        let outcomes = targets.par_iter().map(|target| {
            let outcome = read_target(session, target, options);
            progress.item_done();
            outcome
        });
        outcomes.collect()
    });
    drop(progress);

    let mut rendering = Rendering::new(options.migration);
    let mut failures = Vec::new();
    for (target, outcome) in targets.iter().zip(outcomes) {
        match outcome {
            Ok(rendered) => {
                if let RenderedTarget::Bundle(entry) = &rendered {
                    tell_warnings(&session.observer, target, entry);
                }
                rendering.add(rendered);
            }
            Err(failure) => {
                session.observer.failure(failure.error());
                failures.push(failure);
            }
        }
    }
    Ok(RenderOutcome {
        rendering,
        failures,
    })
}

fn read_target(
    session: &Session,
    target: &str,
    options: &RenderOptions,
) -> Result<RenderedTarget, RenderFailure> {
    let address = session.source(target).map_err(RenderFailure::Failed)?;
    let loaded = input::load(session, &address).map_err(RenderFailure::Failed)?;

    let rendered = match loaded.content {
        Loaded::Catalog(catalog) => {
            let checked = catalog.outline().refuse_lost_objects();
            checked.map(|()| RenderedTarget::Catalog(catalog))
        }
        Loaded::Bundle(bundle) => {
            let digest = loaded.digest.as_ref();
            let image = image_of(target, &address, &bundle, digest, options)
                .map_err(RenderFailure::Failed)?;
            let entry = bundle.render(image.as_deref(), options.migration);
            entry.map(RenderedTarget::Bundle)
        }
    };
    rendered.map_err(|error| RenderFailure::Invalid(error.about(target)))
}

/// The image that a bundle's entry names.
fn image_of(
    target: &str,
    address: &Address,
    bundle: &Bundle,
    digest: Option<&Digest>,
    options: &RenderOptions,
) -> Result<Option<String>> {
    let image = match (address, &options.image_template) {
        // As it was typed, which is what opm gives.
        (Address::Registry(_) | Address::Local(_), _) => {
            let name = without_transport(target).trim_start_matches("local:");
            Some(name.to_owned())
        }
        (_, Some(template)) => Some(template.fill(bundle).map_err(|error| error.about(target))?),
        (_, None) => None,
    };
    if !options.pins {
        return Ok(image);
    }

    let (Some(image), Some(digest)) = (image, digest) else {
        let message = format!("{target} has no digest to pin, or no name");
        return Err(Error::invalid(message).with_hint(CatalogHint::BuildToPin));
    };
    let name = image.split('@').next().unwrap_or(&image);
    Ok(Some(with_digest(name, digest)))
}

fn tell_warnings(observer: &Observer, target: &str, entry: &BundleEntry) {
    for warning in &entry.warnings {
        let message = format!("{target}: {}", warning.message);
        match &warning.hint {
            Some(hint) => observer.warn_with_hint(&message, hint.clone()),
            None => observer.warn(&message),
        }
    }
}

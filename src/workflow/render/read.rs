//! Reads the targets of a rendering, and makes the entry of each bundle among them.

use std::path::Path;

use rayon::prelude::*;

use super::failure::RenderFailure;
use super::image_name::ImageTemplate;
use super::objects::{RenderedTarget, Rendering};
use super::template::{ImageSource, TemplateRendering};
use crate::author::pin::with_digest;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::location::Source;
use crate::base::reference::{Digest, without_transport};
use crate::disk;
use crate::oci::store::Address;
use crate::olm::bundle::Bundle;
use crate::olm::catalog::template::Template;
use crate::olm::catalog::write::Migration;
use crate::workflow::input::{self, Loaded};
use crate::workflow::session::{Session, Workload};

/// The target that stands for a template on stdin.
pub(crate) const STDIN: &str = "-";

pub(crate) struct RenderOptions {
    /// Locations of bundles and catalogs, and templates, as the user typed them.
    pub(crate) targets: Vec<String>,
    /// The template that the target `-` stands for.
    pub(crate) stdin: Vec<u8>,
    pub(crate) migration: Migration,
    /// The image of a bundle that has no reference.
    pub(crate) image_template: Option<ImageTemplate>,
    /// Whether each bundle's image is named by its digest.
    pub(crate) pins: bool,
}

pub(crate) struct RenderOutcome {
    pub(crate) rendering: Rendering,
    pub(crate) failures: Vec<RenderFailure>,
    /// A template stands for a whole catalog, so the rest must not be taken for that.
    pub(crate) has_failed_template: bool,
}

/// Reads all targets at once. One that fails does not stop the others.
///
/// The observer is told of warnings and failures: first those of templates, then in the order of
/// the other targets.
pub(crate) fn render(session: &Session, options: &RenderOptions) -> Result<RenderOutcome> {
    let mut outcome = RenderOutcome {
        rendering: Rendering::new(options.migration),
        failures: Vec::new(),
        has_failed_template: false,
    };

    let mut others = Vec::new();
    for target in &options.targets {
        match template_at(session, target, options)? {
            Some(template) => render_template(session, &template, options, &mut outcome),
            None => others.push(target),
        }
    }
    render_locations(session, &others, options, &mut outcome)?;
    Ok(outcome)
}

fn render_template(
    session: &Session,
    template: &Template,
    options: &RenderOptions,
    outcome: &mut RenderOutcome,
) {
    let how = TemplateRendering {
        migration: options.migration,
        pins: options.pins,
        source: ImageSource::Registry,
    };

    match how.catalog_of(session, template) {
        Ok(catalog) => outcome.rendering.add(RenderedTarget::Template(catalog)),
        Err(failures) => {
            for failure in &failures {
                session.observer.failure(failure.error());
            }
            outcome.failures.extend(failures);
            outcome.has_failed_template = true;
        }
    }
}

fn render_locations(
    session: &Session,
    targets: &[&String],
    options: &RenderOptions,
    all: &mut RenderOutcome,
) -> Result<()> {
    let is_surely_local =
        |target: &&String| matches!(disk::is_directory(Path::new(target)), Ok(true));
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

    for (target, outcome) in targets.iter().zip(outcomes) {
        match outcome {
            Ok(rendered) => {
                if let RenderedTarget::Bundle(entry) = &rendered {
                    entry.tell_warnings(target, &session.observer);
                }
                all.rendering.add(rendered);
            }
            Err(failure) => {
                session.observer.failure(failure.error());
                all.failures.push(failure);
            }
        }
    }
    Ok(())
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
    let image = match (image_as_typed(target, address), &options.image_template) {
        (Some(typed), _) => Some(typed.to_owned()),
        (None, Some(template)) => Some(template.fill(bundle).map_err(|error| error.about(target))?),
        (None, None) => None,
    };
    if !options.pins {
        return Ok(image);
    }

    let (Some(image), Some(digest)) = (image, digest) else {
        let message = format!("{target} has no digest to pin, or no name");
        return Err(Error::invalid(message).with_hint(CatalogHint::BuildToPin));
    };
    Ok(Some(with_digest(&image, digest)))
}

/// The name of an image in a registry or the local store: as it was typed, which is what opm gives.
pub(crate) fn image_as_typed<'a>(target: &'a str, address: &Address) -> Option<&'a str> {
    matches!(address, Address::Registry(_) | Address::Local(_))
        .then(|| without_transport(target).trim_start_matches("local:"))
}

/// `None` for a target that is no template. Any file of YAML or JSON is meant to be one.
fn template_at(
    session: &Session,
    target: &str,
    options: &RenderOptions,
) -> Result<Option<Template>> {
    if target == STDIN {
        let source = Source::new("stdin", options.stdin.clone().into());
        return Template::parse(source, &session.limits).map(Some);
    }

    let path = Path::new(target);
    let is_named_as_one =
        disk::is_visible_yaml(&path.file_name().unwrap_or_default().to_string_lossy());
    if matches!(disk::is_file(path), Ok(true)) && (is_named_as_one || input::is_template(path)?) {
        return input::read_template(path, &session.limits).map(Some);
    }
    Ok(None)
}

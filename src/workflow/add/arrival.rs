//! Reads the bundles that are to be added.

use rayon::prelude::*;

use super::request::{AddFailure, AddRequest};
use crate::author::pin::with_digest;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::wording::{list, quote};
use crate::olm::bundle::Bundle;
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{Addition, BundleEntry, Newcomer};
use crate::workflow::input::{self, Loaded};
use crate::workflow::render::image_as_typed;
use crate::workflow::session::{Session, Workload};

/// A bundle, and the name under which the catalog will have its image.
pub(super) struct Arrival {
    pub(super) bundle: Bundle,
    pub(super) image: String,
    pub(super) newcomer: Newcomer,
}

/// From the lowest version to the highest, so that each finds the one before it in its channel.
pub(super) fn read_all(
    session: &Session,
    request: &AddRequest,
) -> Result<Vec<Arrival>, AddFailure> {
    let locations = &request.bundles;
    let threads = session.thread_pool(Workload::Network, locations.len())?;

    let reading = locations
        .par_iter()
        .map(|location| read(session, location, request.pins));
    let mut arrivals: Vec<Arrival> = threads.install(|| reading.collect::<Result<_, _>>())?;
    arrivals.sort_by(|a, b| a.newcomer.rank.cmp(&b.newcomer.rank));
    Ok(arrivals)
}

fn read(session: &Session, location: &str, pins: bool) -> Result<Arrival, AddFailure> {
    let address = session.source(location)?;
    let Some(typed) = image_as_typed(location, &address) else {
        let message = format!("{location} has no name that a cluster could pull");
        return Err(Error::invalid(message)
            .with_hint(CatalogHint::BuildToAdd)
            .into());
    };

    let loaded = input::load(session, &address)?;
    let Loaded::Bundle(bundle) = loaded.content else {
        return Err(input::catalog_is_no_bundle(location).into());
    };
    let image = match loaded.digest.filter(|_| pins) {
        Some(digest) => with_digest(typed, &digest),
        None => typed.to_owned(),
    };

    let refused = |error: Error| AddFailure::Refused(error.about(location));
    let entry = bundle
        .render(Some(&image), Migration::CsvMetadata)
        .map_err(refused)?;
    entry.tell_warnings(location, &session.observer);

    Ok(Arrival {
        newcomer: Newcomer::of(&bundle).map_err(refused)?,
        bundle: *bundle,
        image,
    })
}

impl Arrival {
    pub(super) fn name(&self) -> &str {
        &self.newcomer.entry.name
    }

    pub(super) fn entry(&self, migration: Migration) -> Result<BundleEntry, AddFailure> {
        let entry = self.bundle.render(Some(&self.image), migration);
        entry.map_err(|error| self.refusal(error))
    }

    pub(super) fn refusal(&self, error: Error) -> AddFailure {
        AddFailure::Refused(error.about(self.name()))
    }

    /// Clusters that have that version would never get the new content.
    pub(super) fn name_is_taken(&self, how: &str) -> AddFailure {
        let error = Error::invalid(format!("the catalog has a bundle of that name {how}"));
        self.refusal(error.with_hint(CatalogHint::OverwriteBundle))
    }

    /// A sentence for each change to the package.
    pub(super) fn describe(&self, addition: &Addition) -> Vec<String> {
        let mut sentences = Vec::new();
        for (channel, entry) in &addition.entries {
            let mut edges = Vec::new();
            edges.extend(entry.replaces.iter().map(|name| format!("replaces {name}")));
            let skipped = entry.skips.iter().cloned();
            let skipped: Vec<String> = skipped
                .chain(entry.skip_range.as_deref().map(quote))
                .collect();
            if !skipped.is_empty() {
                edges.push(format!("skips {}", list(skipped, "and")));
            }

            let mut sentence = format!("{} joins the channel {channel}", entry.name);
            if !edges.is_empty() {
                sentence += &format!(", where it {}", edges.join(" and "));
            }
            sentences.push(sentence);
        }

        let package = &self.newcomer.package;
        let default = addition.default_channel.iter();
        sentences.extend(default.map(|name| format!("The default channel of {package} is {name}")));
        sentences
    }
}

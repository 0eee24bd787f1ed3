//! Pins the images of a bundle on disk: asks the registries for digests, and rewrites the CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use futures_util::future::join_all;

use crate::author::pin::{self, RelatedEntry, UnpinnedImage};
use crate::base::error::{Error, Result};
use crate::base::hint::Hint;
use crate::base::reference::{Digest, Reference};
use crate::disk::{self, WantedFile};
use crate::oci::overrides::Overrides;
use crate::oci::store::Address;
use crate::olm::bundle::{Bundle, Csv};
use crate::workflow::input;
use crate::workflow::session::Session;

pub(crate) struct PinOptions<'a> {
    /// A bundle directory.
    pub(crate) directory: &'a Path,
    pub(crate) mode: PinMode,
}

pub(crate) enum PinMode {
    /// Only find what there is to do: ask no registry, and write nothing.
    Check,
    /// Rewrite the CSV. The overrides say where else to ask for an image's digest.
    Write { overrides: Overrides },
}

/// What was done or, in a check, what there is to do.
pub(crate) struct PinReport {
    pub(crate) state: PinState,
    /// The CSV's path from the bundle's root.
    pub(crate) file: String,
    /// The CSV's path on disk.
    pub(crate) path: PathBuf,
    /// The images that had no digest, in the order of their names.
    pub(crate) images: Vec<TaggedImage>,
    /// The entries that `relatedImages` lacked.
    pub(crate) added: Vec<RelatedEntry>,
    /// The number of its entries that only repeated another.
    pub(crate) repeats_removed: usize,
}

/// How the CSV stands afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PinState {
    AlreadyPinned,
    /// A check found something to do.
    NeedsPinning,
    Rewritten,
}

/// An image that had no digest.
pub(crate) struct TaggedImage {
    pub(crate) written: String,
    /// What took its place. `None` in a check.
    pub(crate) pinned: Option<String>,
    /// At least one.
    pub(crate) places: Vec<ImagePlace>,
}

/// Where the CSV names an image.
pub(crate) struct ImagePlace {
    /// In words, as in "container manager".
    pub(crate) description: String,
    pub(crate) line: usize,
}

/// Pins every image or, if one cannot be resolved, none.
pub(crate) fn run(session: &Session, options: &PinOptions<'_>) -> Result<PinReport> {
    let directory = options.directory;
    let bundle = input::read_bundle_to_edit(directory, session.limits)?;
    let csv = bundle.readable_csv()?;

    let unpinned = pin::unpinned(csv)?;
    let pins = match &options.mode {
        PinMode::Check => BTreeMap::new(),
        PinMode::Write { overrides } => {
            warn_of_doubtful_names(session, csv, &unpinned, overrides);
            resolve(session, &unpinned, overrides)?
        }
    };
    let edited = pin::apply(csv, &pins, &session.limits)?;

    let original = csv.manifest.document().source().bytes();
    let is_up_to_date = unpinned.is_empty() && edited.bytes == **original;
    let state = match options.mode {
        _ if is_up_to_date => PinState::AlreadyPinned,
        PinMode::Check => PinState::NeedsPinning,
        PinMode::Write { .. } => PinState::Rewritten,
    };

    let path = directory.join(csv.manifest.path());
    if state == PinState::Rewritten {
        let (path, bytes) = (path.clone(), edited.bytes.clone());
        disk::write_together(&[WantedFile { path, bytes }])?;
    }
    warn_of_lookalikes(
        session,
        &bundle.with_files([(csv.manifest.path(), edited.bytes)])?,
    );

    Ok(PinReport {
        state,
        file: csv.manifest.path().to_owned(),
        path,
        images: tagged_images(&unpinned, &pins),
        added: edited.added,
        repeats_removed: edited.repeats_removed,
    })
}

/// The file of a CSV that is not on disk yet, with its images pinned.
pub(super) fn pinned_csv(
    session: &Session,
    csv: Csv<'_>,
    overrides: &Overrides,
) -> Result<Vec<u8>> {
    let unpinned = pin::unpinned(csv)?;
    warn_of_doubtful_names(session, csv, &unpinned, overrides);

    let pins = resolve(session, &unpinned, overrides)?;
    Ok(pin::apply(csv, &pins, &session.limits)?.bytes)
}

/// Warns of images that name no registry, and of overrides that match no image.
fn warn_of_doubtful_names(
    session: &Session,
    csv: Csv<'_>,
    unpinned: &BTreeMap<String, UnpinnedImage<'_>>,
    overrides: &Overrides,
) {
    for (written, image) in unpinned {
        let address = Address::Registry(image.reference.clone());
        session.warn_of_short_name(written, &address);
    }

    let all_images: Vec<Reference> = pin::uses(csv)
        .iter()
        .filter_map(|used| Reference::parse(&used.reference).ok())
        .map(Reference::or_latest)
        .collect();
    session.warn_of_unused(overrides, all_images.iter());
}

/// The pinned name for each name as written. Each image that cannot be resolved is told.
fn resolve(
    session: &Session,
    unpinned: &BTreeMap<String, UnpinnedImage<'_>>,
    overrides: &Overrides,
) -> Result<BTreeMap<String, String>> {
    // Two spellings of one name must not get two digests.
    let distinct: BTreeSet<&Reference> = unpinned.values().map(|image| &image.reference).collect();
    let requests = distinct
        .iter()
        .map(|reference| current_digest(session, reference, overrides));
    let answers = session.transfer("Resolving", async { Ok(join_all(requests).await) })?;
    let answers: BTreeMap<&Reference, Result<Digest>> = distinct.into_iter().zip(answers).collect();

    let mut pins = BTreeMap::new();
    let mut unresolved = Vec::new();
    for (written, image) in unpinned {
        match &answers[&image.reference] {
            Ok(digest) => {
                pins.insert(written.clone(), pin::with_digest(written, digest));
            }
            Err(error) if image.is_only_shown() => session.observer.warn(&format!(
                "{}: the annotation keeps its tag, since {}; the operator does not run that image, \
                 so correct the annotation",
                image.uses[0].node.location(),
                error.message()
            )),
            Err(error) => {
                let location = image.uses[0].node.location();
                let error = error.clone().about(format_args!("{location}: {written}"));
                session.observer.failure(&error);
                unresolved.push(written.as_str());
            }
        }
    }

    if !unresolved.is_empty() {
        let names = unresolved.join(", ");
        let message = format!("nothing was written, since {names} could not be resolved");
        return Err(Error::invalid(message).with_hint(Hint::PushOrOverride));
    }
    Ok(pins)
}

async fn current_digest(
    session: &Session,
    reference: &Reference,
    overrides: &Overrides,
) -> Result<Digest> {
    let staged = overrides.apply(reference)?;
    Ok(session.client.find_digest(&staged).await?.digest)
}

/// Warns of each value that looks like an image with no digest, in a place where none is pinned.
fn warn_of_lookalikes(session: &Session, bundle: &Bundle) {
    let shown = bundle.csv().and_then(Csv::shown_image);
    let shown = shown.map(|shown| shown.node.location());

    for (image, node) in bundle.lookalike_images() {
        if image.digest().is_none() && Some(node.location()) != shown {
            session.observer.warn(&format!(
                "{}: {image} looks like an image, and is not pinned; \
                 if the operator runs it, pass it in a variable RELATED_IMAGE_*",
                node.location()
            ));
        }
    }
}

fn tagged_images(
    unpinned: &BTreeMap<String, UnpinnedImage<'_>>,
    pins: &BTreeMap<String, String>,
) -> Vec<TaggedImage> {
    let mut images = Vec::new();
    for (written, image) in unpinned {
        let places = image.uses.iter().map(|used| ImagePlace {
            description: used.place(),
            line: used.node.location().line(),
        });

        images.push(TaggedImage {
            written: written.clone(),
            pinned: pins.get(written).cloned(),
            places: places.collect(),
        });
    }
    images
}

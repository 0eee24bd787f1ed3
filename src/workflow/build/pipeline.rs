//! The steps of a build: read the files, validate them, make the image, and store it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::draft::{Draft, Membership, check_destination};
use super::image::ImageOptions;
use super::{directory, dockerfile};
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::image::Image;
use crate::oci::store::{Address, Resolved};
use crate::workflow::check::Outcome;
use crate::workflow::session::Session;

/// What to build, and where to put it.
pub(crate) struct BuildRequest {
    pub(crate) source: BuildSource,
    /// Overrides the annotations in the image, but never on disk.
    pub(crate) membership: Membership,
    pub(crate) image: ImageOptions,
    /// The image is written to each, in this order. Writing to a registry is a push.
    pub(crate) destinations: Vec<Address>,
    /// What the image is called in a layout or an archive whose address gives no name.
    pub(crate) names: Vec<Reference>,
}

/// Where the files of an image come from.
pub(crate) enum BuildSource {
    Directory(PathBuf),
    Dockerfile {
        path: PathBuf,
        /// Without one, files are looked for in the working directory, then beside the Dockerfile.
        context: Option<PathBuf>,
        /// Values for its `ARG`s.
        arguments: BTreeMap<String, String>,
    },
}

/// What came of a build. An invalid bundle is no error: it has findings, and no image.
pub(crate) struct Built {
    pub(crate) validation: Outcome,
    /// `None` if the bundle is invalid.
    pub(crate) digest: Option<String>,
    pub(crate) stored_at: Vec<Address>,
}

/// Gets the findings as soon as they are known, so that they can be read while the image is
/// uploaded, and are not lost if that fails.
pub(crate) type OnValidated<'a> = &'a dyn Fn(&Outcome);

/// Builds a bundle's image and writes it to each destination, unless the bundle is invalid.
pub(crate) fn build(
    session: &Session,
    request: &BuildRequest,
    on_validated: OnValidated<'_>,
) -> Result<Built> {
    let mut draft = read_source(session, &request.source)?;
    for destination in &request.destinations {
        check_destination(destination, &draft.paths_read())?;
    }
    draft.set_membership(&request.membership)?;

    let validated = draft.validate(session, &request.image)?;
    on_validated(&validated.outcome);
    if !validated.outcome.passed() {
        return Ok(Built::invalid(validated.outcome));
    }

    let image = validated.make_image(&request.image)?;
    store(session, &image, &request.destinations, &request.names)?;

    Ok(Built {
        validation: validated.outcome,
        digest: Some(image.digest()),
        stored_at: request.destinations.clone(),
    })
}

fn read_source(session: &Session, source: &BuildSource) -> Result<Draft> {
    match source {
        BuildSource::Directory(path) => directory::read(path, session.limits),
        BuildSource::Dockerfile {
            path,
            context,
            arguments,
        } => dockerfile::read(session, path, context.as_deref(), arguments),
    }
}

/// Each write goes through `Client::write_image` to `oci::store::copy`, which sends the blobs that
/// the destination lacks, and then the manifest.
pub(super) fn store(
    session: &Session,
    image: &Image,
    destinations: &[Address],
    names: &[Reference],
) -> Result<()> {
    store_image(session, Resolved::from(image), destinations, names)
}

pub(crate) fn store_image(
    session: &Session,
    image: Resolved,
    destinations: &[Address],
    names: &[Reference],
) -> Result<()> {
    // In a layout, a build with no name replaces the one before it.
    let image = Resolved {
        tag: Some("latest".into()),
        ..image
    };

    for destination in destinations {
        session.store(&image, destination, names)?;
    }
    Ok(())
}

impl Built {
    pub(super) fn invalid(validation: Outcome) -> Self {
        Self {
            validation,
            digest: None,
            stored_at: Vec::new(),
        }
    }
}

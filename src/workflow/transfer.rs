//! Moves one image: pushes it, pulls it, or unpacks its files into a directory.

use std::path::Path;
use std::slice;

use super::build::{self, BuildRequest, BuildSource, Built, ImageOptions, Membership, OnValidated};
use super::input;
use super::session::Session;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::reference::{Digest, Reference};
use crate::base::wording::count;
use crate::disk;
use crate::oci::store::{Address, Resolved};
use crate::olm::bundle::{MANIFESTS, METADATA};

/// What came of a push.
pub(crate) enum Pushed {
    /// A directory is built first, so it may turn out to be invalid.
    Directory(Built),
    Image(CopiedImage),
}

/// An image that has reached its destination.
pub(crate) struct CopiedImage {
    pub(crate) digest: Digest,
    pub(crate) destination: Address,
}

/// The files that were written from an image.
pub(crate) struct UnpackedFiles {
    pub(crate) digest: Digest,
    pub(crate) paths: Vec<String>,
}

pub(crate) fn push(
    session: &Session,
    location: &str,
    destination: Address,
    on_validated: OnValidated<'_>,
) -> Result<Pushed> {
    let source = Address::parse_existing(location)?;

    if let Address::Directory(directory) = source {
        let request = BuildRequest {
            source: BuildSource::Directory(directory),
            membership: Membership::default(),
            image: ImageOptions::default(),
            destinations: vec![destination],
            names: Vec::new(),
        };
        return build::build(session, &request, on_validated).map(Pushed::Directory);
    }

    let image = image_to_push(session, location, &source, &destination)?;
    copy(session, &image, &source, destination).map(Pushed::Image)
}

/// Without a `destination`, an image goes into the local store under its own name.
pub(crate) fn pull(
    session: &Session,
    location: &str,
    destination: Option<&str>,
) -> Result<CopiedImage> {
    let source = session.source(location)?;
    let destination = pull_destination(&source, destination)?;

    let client = &session.client;
    let image = session.transfer("Pulling", async {
        // A copy that is there already can spare a download. One that cannot be read is replaced.
        let known = match destination {
            Address::Local(_) | Address::Layout(..) => client.resolve(&destination).await.ok(),
            _ => None,
        };
        client.resolve_reusing(&source, known).await
    })?;

    copy(session, &image, &source, destination)
}

/// Files that are in `directory` already are kept, unless the image has them too.
pub(crate) fn unpack(session: &Session, location: &str, directory: &Path) -> Result<UnpackedFiles> {
    let source = session.source(location)?;
    let image = session.transfer("Pulling", session.client.resolve(&source))?;

    Ok(UnpackedFiles {
        digest: image.root.digest().clone(),
        paths: write_files(session, &image, &source, directory)?,
    })
}

/// Unless one is `given`, an image goes to the registry that its name has.
pub(crate) fn push_destination(
    session: &Session,
    source: &str,
    given: Option<&str>,
) -> Result<Address> {
    let source = &Address::parse_existing(source)?;
    if let Some(location) = given {
        let destination = Address::parse(location)?;
        session.warn_of_short_name(location, &destination);
        return Ok(destination);
    }

    match source {
        Address::Registry(name) | Address::Local(name) => Ok(Address::Registry(name.clone())),
        _ => Err(
            Error::invalid(format!("there is no registry to push {source} to"))
                .with_help("add a destination, as in quay.io/acme/widget-bundle:v1.2.0"),
        ),
    }
}

fn pull_destination(source: &Address, given: Option<&str>) -> Result<Address> {
    match (given, source) {
        (Some(location), _) => Address::parse(location),
        (None, Address::Registry(name)) => Ok(Address::Local(name.clone())),
        (None, _) => Err(
            Error::invalid(format!("{source} has no name to be stored under"))
                .with_help("add a destination, as in local:quay.io/acme/widget-bundle:v1.2.0"),
        ),
    }
}

/// A bare reference is the local image of that name. Without one, it can still be copied from its
/// registry to another place. `location` is `source` as it was typed.
fn image_to_push(
    session: &Session,
    location: &str,
    source: &Address,
    destination: &Address,
) -> Result<Resolved> {
    let Address::Registry(name) = source else {
        return read(session, source);
    };
    let local = Address::Local(name.clone());

    if source == destination {
        return read(session, &local);
    }
    if location.starts_with("docker://") {
        return read(session, source);
    }
    match read(session, &local) {
        Err(error) if error.kind() == ErrorKind::NotFound => read(session, source),
        result => result,
    }
}

fn read(session: &Session, address: &Address) -> Result<Resolved> {
    session.transfer("Reading", session.client.resolve(address))
}

/// A directory gets the image's files, and any other destination the image itself.
fn copy(
    session: &Session,
    image: &Resolved,
    source: &Address,
    destination: Address,
) -> Result<CopiedImage> {
    if let Address::Directory(directory) = &destination {
        write_files(session, image, source, directory)?;
    } else {
        session.store(image, &destination, names_of(source))?;
    }

    Ok(CopiedImage {
        digest: image.root.digest().clone(),
        destination,
    })
}

/// The name that an image keeps in a layout or an archive, if it has one with a tag.
fn names_of(source: &Address) -> &[Reference] {
    match source {
        Address::Registry(name) | Address::Local(name) if name.digest().is_none() => {
            slice::from_ref(name)
        }
        _ => &[],
    }
}

/// Returns the paths that were written.
fn write_files(
    session: &Session,
    image: &Resolved,
    source: &Address,
    directory: &Path,
) -> Result<Vec<String>> {
    let observer = &session.observer;
    let files = read_bundle_files(session, image, source)?;

    let replaced = paths_with_other_content(&files, directory)?;
    disk::write(&files, directory)?;
    for path in replaced {
        let path = directory.join(path);
        observer.warn(&format!(
            "{} had other content, and was replaced",
            path.display()
        ));
    }

    let mut written = Vec::new();
    for (path, entry) in files.iter() {
        match entry {
            Entry::File(_) => written.push(path.to_owned()),
            Entry::Unreadable(why) => observer.warn(&format!("{path} {why}, and was not written")),
            Entry::Directory => {}
        }
    }

    warn_of_other_manifests(session, &files, directory)?;
    let how_many = count(written.len(), "file");
    observer.note(&format!("Unpacked {how_many} into {}", directory.display()));
    Ok(written)
}

fn read_bundle_files(session: &Session, image: &Resolved, source: &Address) -> Result<Files> {
    let unpacked = session
        .transfer("Pulling", session.client.unpack_any(image))
        .map_err(|error| error.about(source))?;

    let files = unpacked.files;
    if files.is_directory(MANIFESTS) || files.is_directory(METADATA) {
        return Ok(files);
    }

    input::refuse_catalog_image(&unpacked.info.labels, source)?;
    let message = format!("{source} is not a bundle: it has neither manifests/ nor metadata/");
    Err(Error::invalid(message)
        .with_help("name the bundle image; `crane export` unpacks any other"))
}

/// The files that `directory` has too, but not with the same bytes.
fn paths_with_other_content<'a>(files: &'a Files, directory: &Path) -> Result<Vec<&'a str>> {
    let mut paths = Vec::new();
    for (path, entry) in files.iter() {
        let place = directory.join(path);
        if let Entry::File(new) = entry
            && disk::is_file(&place)?
            && disk::read_bytes(&place)? != *new
        {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// A manifest that was there before would pass for a part of the unpacked bundle.
fn warn_of_other_manifests(session: &Session, files: &Files, directory: &Path) -> Result<()> {
    let manifests = directory.join(MANIFESTS);
    if !disk::is_directory(&manifests)? {
        return Ok(());
    }

    for entry in disk::list(&manifests)? {
        let path = files::join(MANIFESTS, &entry.file_name().to_string_lossy());
        if files.get(&path).is_none() {
            session.observer.warn(&format!(
                "{} was there before, and is not part of this bundle",
                entry.path().display()
            ));
        }
    }
    Ok(())
}

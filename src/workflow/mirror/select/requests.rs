//! Turns the sources as they were given into requests, reading the lists among them.

use std::path::Path;

use regex::Regex;

use super::summary::UnreadSource;
use crate::base::error::{Error, Result};
use crate::base::reference::{Reference, split_host, without_transport};
use crate::base::wording::count;
use crate::disk;
use crate::oci::store::Address;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::list::{self, ListEntry};
use crate::workflow::mirror::formats::{CatalogRequest, ImageSet};
use crate::workflow::mirror::options::MirrorSource;

/// One thing to select.
pub(super) enum SourceRequest {
    /// Whatever is there.
    Location(Address),
    /// It must be a catalog.
    Catalog {
        address: Address,
        request: Box<CatalogRequest>,
    },
    /// Those of its tags that the tag filter accepts.
    Repository(Reference),
    /// It is not looked into.
    Image {
        source: Reference,
        /// Where a mapping sends it.
        destination: Option<Reference>,
    },
}

/// All that a run is asked to select.
#[derive(Default)]
pub(crate) struct SourceRequests {
    pub(super) requests: Vec<SourceRequest>,
    /// The sources that are no location.
    pub(super) unread: Vec<UnreadSource>,
    /// An ImageSetConfiguration's `blockedImages`.
    pub(crate) blocked_images: Vec<Regex>,
    /// Its `archiveSize`, in bytes: the size of an archive's parts, unless the options give one.
    pub(crate) archive_size: Option<u64>,
}

/// A list that cannot be read stops the run, as a bad option would.
pub(crate) fn read_requests(context: &MirrorContext) -> Result<SourceRequests> {
    let options = &context.options;

    let mut all = SourceRequests::default();
    if let Some(path) = &options.image_set_file {
        all.add_image_set(path, context)?;
    }
    for source in &options.sources {
        all.add_source(source, context)?;
    }

    if all.requests.is_empty() && all.unread.is_empty() {
        let error = Error::invalid("the list of sources is empty");
        if options.sources.is_empty() {
            return Err(error.with_help("add one"));
        }
        return Err(error.with_help("check the command that made it"));
    }
    if options.tag_filter.is_some() && all.unread.is_empty() && !all.has_repository() {
        let error = Error::invalid("tags are filtered, but no SOURCE is a repository");
        let help = "name one with neither tag nor digest, as in quay.io/acme/widget-bundle";
        return Err(error.with_help(help));
    }
    Ok(all)
}

impl SourceRequests {
    /// Whether each is a line of a mapping, which has its own destination.
    pub(crate) fn are_all_mapped(&self) -> bool {
        !self.requests.is_empty() && self.requests.iter().all(SourceRequest::is_mapped)
    }

    fn has_repository(&self) -> bool {
        let mut requests = self.requests.iter();
        requests.any(|request| matches!(request, SourceRequest::Repository(_)))
    }

    fn add_image_set(&mut self, path: &Path, context: &MirrorContext) -> Result<()> {
        let text = disk::read_text(path)?;
        let name = path.display().to_string();
        let set = ImageSet::parse(
            &name,
            text,
            context.options.unsupported_parts,
            context.limits(),
        )
        .map_err(|refusals| tell_refusals(refusals, &name, context))?;

        for warning in &set.warnings {
            context.observer().warn(warning);
        }
        self.blocked_images = set.blocked_images;
        self.archive_size = set.archive_size;

        for source in set.images {
            self.requests.push(SourceRequest::Image {
                source,
                destination: None,
            });
        }
        for catalog in set.catalogs {
            if let Some(address) = self.address_of(&catalog.location, context) {
                let request = Box::new(catalog.request);
                self.requests
                    .push(SourceRequest::Catalog { address, request });
            }
        }
        Ok(())
    }

    fn add_source(&mut self, source: &MirrorSource, context: &MirrorContext) -> Result<()> {
        match source {
            MirrorSource::Typed(path) if is_list_file(path) => {
                self.add_list(path, &read_list_file(path)?, context)?;
            }
            MirrorSource::Typed(location) => self.add_location(location, context),
            MirrorSource::List { name, text } => self.add_list(name, text, context)?,
            MirrorSource::Location(address) => {
                self.requests.push(SourceRequest::Location(address.clone()));
            }
            MirrorSource::Catalog { address, filter } => {
                self.requests.push(SourceRequest::Catalog {
                    address: address.clone(),
                    request: Box::new(filter.as_ref().clone().into()),
                });
            }
        }
        Ok(())
    }

    fn add_list(&mut self, name: &str, text: &str, context: &MirrorContext) -> Result<()> {
        for entry in list::parse(name, text)? {
            match entry {
                ListEntry::Source(location) => self.add_location(&location, context),
                ListEntry::Mapping {
                    source,
                    destination,
                } => self.requests.push(SourceRequest::Image {
                    source,
                    destination: Some(destination),
                }),
            }
        }
        Ok(())
    }

    fn add_location(&mut self, text: &str, context: &MirrorContext) {
        let Some(address) = self.address_of(text, context) else {
            return;
        };

        // The address has `latest` for a missing tag, so only the text shows that none was given.
        if context.options.tag_filter.is_some()
            && matches!(address, Address::Registry(_))
            && let Ok(reference) = Reference::parse(without_transport(text))
            && reference.is_repository()
        {
            self.requests.push(SourceRequest::Repository(reference));
        } else {
            self.requests.push(SourceRequest::Location(address));
        }
    }

    /// `None` if the text is no location, which makes it an unread source.
    fn address_of(&mut self, text: &str, context: &MirrorContext) -> Option<Address> {
        match Address::parse_existing(text) {
            Ok(address) => {
                warn_of_short_name(text, &address, context);
                Some(address)
            }
            Err(error) => {
                self.unread.push(UnreadSource::named_by_error(text, error));
                None
            }
        }
    }
}

impl SourceRequest {
    fn is_mapped(&self) -> bool {
        matches!(self, Self::Image { destination, .. } if destination.is_some())
    }
}

/// The error that ends the run. Several refusals are told one by one, each with its next step.
fn tell_refusals(mut refusals: Vec<Error>, file: &str, context: &MirrorContext) -> Error {
    if refusals.len() == 1 {
        return refusals.remove(0);
    }

    for refusal in &refusals {
        context.observer().failure(refusal);
    }
    let parts = count(refusals.len(), "part");
    Error::invalid(format!(
        "{file}: {parts} are refused, so nothing was copied"
    ))
    .with_help("correct each of them, and run the command again")
}

fn warn_of_short_name(text: &str, address: &Address, context: &MirrorContext) {
    let (host, _path) = split_host(without_transport(text));
    if matches!(address, Address::Registry(_)) && host.is_none() {
        context.observer().warn(&format!(
            "`{text}` names no registry, so it means {address} here; a cluster's nodes may look \
             elsewhere"
        ));
    }
}

/// Not only regular files, since a shell hands a list over as a pipe.
fn is_list_file(path: &str) -> bool {
    let metadata = Path::new(path).metadata();
    metadata.is_ok_and(|found| !found.is_dir())
}

fn read_list_file(path: &str) -> Result<String> {
    disk::read_text(Path::new(path)).map_err(|error| {
        error.with_help(
            "a SOURCE that is a file is a list in UTF-8; for an archive, write oci-archive:FILE \
             or docker-archive:FILE",
        )
    })
}

//! From the sources that a user names to every image that they stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::directory::{self, Shelving};
use super::selection::{Named, Needs, PreparedCatalog, Selection};
use super::source::Origin;
use super::{Mirror, catalogs, in_parallel};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Reference;
use crate::disk;
use crate::disk::catalog::{Reading, Stored, holds_catalog};
use crate::oci::catalog::{CatalogImage, is_catalog};
use crate::oci::store::attachments::{Shelved, is_attachment_tag};
use crate::oci::store::{Address, Layout, Resolved, blocking};
use crate::olm::bundle::{Bundle, ImageInfo};
use crate::workflow::mirror::formats::{
    CatalogRequest, Exclusion, Kind, Notes, TagFilter, path_part,
};

pub(crate) enum Request {
    /// With a request of its own, it must be a catalog.
    Location(Address, Option<Box<CatalogRequest>>),
    /// Those of its tags that the filter accepts.
    Repository(Reference),
    /// It is not looked into. A mapping gives it a destination.
    Image {
        source: Reference,
        destination: Option<Reference>,
    },
}

pub(crate) struct Selector<'a> {
    pub(crate) mirror: &'a Mirror,
    pub(crate) tags: Option<&'a TagFilter>,
    /// For the catalogs that have no request of their own.
    pub(crate) catalogs: &'a CatalogRequest,
    /// Whether to look into the named images for those that they need.
    pub(crate) expands: bool,
}

/// An image to look into.
enum Pending {
    Remote(Reference),
    Read(Box<Named>),
}

enum Found {
    Image(Named, Needs),
    /// An error here is a fault of the selection, and stops the run.
    Catalog(Result<PreparedCatalog>),
}

impl Selector<'_> {
    /// Fails if a catalog cannot be filtered as asked, or would not serve.
    pub(crate) async fn select(
        &self,
        requests: &[Request],
        exclusions: Vec<Exclusion>,
    ) -> Result<Selection> {
        let mut selection = Selection {
            exclusions,
            ..Selection::default()
        };
        let (mut pending, mut seen, mut found) = (Vec::new(), BTreeSet::new(), Vec::new());
        for request in requests {
            let (subject, own, images) = match request {
                Request::Image {
                    source,
                    destination,
                } => {
                    let notes = Notes {
                        mapped_to: destination.iter().cloned().collect(),
                        ..Notes::default()
                    };
                    selection.add(source.clone(), notes, Origin::Registry);
                    continue;
                }
                Request::Repository(name) => (name.to_string(), None, self.tags_of(name).await),
                Request::Location(address @ Address::Directory(root), own)
                    if holds_catalog(root) =>
                {
                    found.push((
                        address.to_string(),
                        self.catalog_directory(root, own.as_deref()).await,
                    ));
                    continue;
                }
                Request::Location(address, own) => (
                    address.to_string(),
                    own.as_deref(),
                    self.at(address, &mut selection).await,
                ),
            };
            for image in images
                .map_err(|error| selection.unread.push((subject, error)))
                .unwrap_or_default()
            {
                match image {
                    Pending::Remote(name) if own.is_none() && !seen.insert(name.clone()) => {}
                    Pending::Remote(name)
                        if !self.expands || selection.excludes(&name.to_string()) =>
                    {
                        selection
                            .unopened
                            .extend(self.expands.then(|| name.clone()));
                        selection.add(name, Notes::default(), Origin::Registry);
                    }
                    image => pending.push((image, own)),
                }
            }
        }
        found.extend(
            in_parallel(
                pending
                    .into_iter()
                    .map(|(image, own)| self.read(image, own)),
            )
            .await,
        );
        for (subject, outcome) in found {
            match outcome {
                Ok(Found::Image(named, needs)) => selection.add_named(named, needs),
                Ok(Found::Catalog(catalog)) => catalog
                    .and_then(|catalog| selection.add_catalog(catalog))
                    .map_err(|error| error.about(subject))?,
                Err(error) => selection.unread.push((subject, error)),
            }
        }
        if *self.catalogs != CatalogRequest::default()
            && selection.catalogs.is_empty()
            && selection.unread.is_empty()
        {
            return Err(Error::invalid(
                "packages, channels or versions are chosen, but no SOURCE is a catalog to filter",
            )
            .with_help("name a catalog; one in a mirror directory is already filtered"));
        }
        Ok(selection)
    }

    async fn tags_of(&self, repository: &Reference) -> Result<Vec<Pending>> {
        let asked = self.mirror.overrides.apply(repository)?;
        let tags = self
            .mirror
            .client
            .network()
            .for_check(&asked)?
            .tags()
            .await?;
        let wanted = tags.iter().filter(|tag| {
            !is_attachment_tag(tag) && self.tags.is_none_or(|filter| filter.accepts(tag))
        });
        let wanted: Vec<Pending> = wanted
            .map(|tag| Pending::Remote(repository.at(Some(tag), None)))
            .collect();
        if wanted.is_empty() {
            let help = match tags.len() {
                0 => "the repository has no tags; check its name".to_owned(),
                count => {
                    format!(
                        "check the filter; the last tags there are: {}",
                        tags[count.saturating_sub(5)..].join(", ")
                    )
                }
            };
            return Err(Error::new(ErrorKind::NotFound, "no tag matches").with_help(help));
        }
        Ok(wanted)
    }

    /// The images at a location that are still to be looked into.
    async fn at(&self, address: &Address, selection: &mut Selection) -> Result<Vec<Pending>> {
        let client = &self.mirror.client;
        let (reference, path) = match address {
            Address::Registry(reference) => return Ok(vec![Pending::Remote(reference.clone())]),
            Address::Layout(path, name) => {
                return self.in_layout(path, name.as_deref(), selection).await;
            }
            Address::Directory(directory) if Layout::open(directory).is_ok() => {
                return Err(
                    Error::invalid("it is an OCI layout").with_help(format!("write oci:{address}"))
                );
            }
            Address::Directory(directory) => {
                let bundle = Bundle::parse(
                    disk::read_bundle(directory, client.settings().limits)?,
                    None,
                )?;
                selection.add_needs(
                    bundle.name().unwrap_or(&address.to_string()),
                    Needs::of(&bundle)?,
                );
                return Ok(Vec::new());
            }
            Address::Local(reference) => (Some(reference.clone()), Path::new("")),
            Address::OciArchive(path, name) | Address::DockerArchive(path, name) => (
                name.as_deref()
                    .filter(|name| name.contains('/'))
                    .and_then(|name| name.parse().ok()),
                path.as_path(),
            ),
        };
        Ok(vec![with_name(
            client.find(address).await?,
            reference,
            path,
            None,
        )?])
    }

    async fn in_layout(
        &self,
        path: &Path,
        name: Option<&str>,
        selection: &mut Selection,
    ) -> Result<Vec<Pending>> {
        let mut shelf = directory::read(path, &self.mirror.client.settings().limits).await?;
        let index = Layout::open(path)?.index()?;
        let absent = if name.is_none() {
            directory::absent(&index)?
        } else {
            BTreeSet::new()
        };
        if name.is_some() || (shelf.images.is_empty() && absent.is_empty()) {
            shelf.retain_with_needs(&index.find(name)?);
        }
        for image in absent
            .into_iter()
            .filter(|image| self.mirror.shard.owns(image))
        {
            selection.add(image, Notes::default(), Origin::Elsewhere);
        }
        let mut pending = Vec::new();
        for Shelving {
            entry,
            image,
            notes,
        } in shelf.images
        {
            let attachments = Some(shelf.attachments.clone());
            match (image, entry.reference(), notes) {
                (Err(error), ..) => {
                    let name = entry
                        .name
                        .unwrap_or_else(|| entry.descriptor.digest.to_string());
                    selection
                        .unread
                        .push((format!("oci:{}:{name}", path.display()), error));
                }
                (Ok(image), Some(reference), Some(mut notes)) => {
                    notes.needs.retain(|need| {
                        selection.add(need.clone(), Notes::default(), Origin::Elsewhere)
                    });
                    selection.add(reference, notes, Origin::Read(Box::new(image), attachments));
                }
                (Ok(image), reference, _) => {
                    pending.push(with_name(image, reference, path, attachments)?)
                }
            }
        }
        Ok(pending)
    }

    async fn catalog_directory(&self, root: &Path, own: Option<&CatalogRequest>) -> Result<Found> {
        let client = &self.mirror.client;
        let stored = Stored::from_directory(root, Reading::Skimming, client.settings().limits)?;
        let name = (
            named_after(root)?.or_latest(),
            Notes {
                is_nameless: true,
                ..Notes::default()
            },
        );
        Ok(Found::Catalog(
            catalogs::prepare(&stored, None, name, own.unwrap_or(self.catalogs), client).await,
        ))
    }

    /// Gives the image's name beside the outcome.
    async fn read(&self, image: Pending, own: Option<&CatalogRequest>) -> (String, Result<Found>) {
        match image {
            Pending::Read(named) => (
                named.reference.to_string(),
                self.look_into(*named, own).await,
            ),
            Pending::Remote(reference) => {
                let subject = reference.to_string();
                let found = async {
                    let image = self
                        .mirror
                        .client
                        .resolve_remote(&self.mirror.overrides.apply(&reference)?)
                        .await?;
                    self.look_into(
                        Named {
                            reference,
                            notes: Notes::default(),
                            image,
                            attachments: None,
                        },
                        own,
                    )
                    .await
                };
                (subject, found.await)
            }
        }
    }

    async fn look_into(&self, mut named: Named, own: Option<&CatalogRequest>) -> Result<Found> {
        let client = &self.mirror.client;
        if !self.expands {
            return Ok(Found::Image(named, Needs::default()));
        }
        let labels = match async {
            client
                .labels(&named.image, &client.choose(&named.image).await?.0)
                .await
        }
        .await
        {
            // An index of artifacts, say, can still be copied.
            Err(error) if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Limit) => {
                BTreeMap::new()
            }
            labels => labels?,
        };
        if is_catalog(&labels)? {
            let (image, stored) =
                CatalogImage::read(client, named.image, Reading::Skimming).await?;
            let prepared = catalogs::prepare(
                &stored,
                Some(image),
                (named.reference, named.notes),
                own.unwrap_or(self.catalogs),
                client,
            )
            .await;
            return Ok(Found::Catalog(prepared.map(|mut catalog| {
                catalog.named.attachments = named.attachments;
                catalog
            })));
        }
        if own.is_some() {
            return Err(Error::invalid("it is not a catalog")
                .with_help("list other images under `additionalImages`"));
        }
        if !(ImageInfo {
            labels,
            ..ImageInfo::default()
        })
        .has_bundle_labels()
        {
            return Ok(Found::Image(named, Needs::default()));
        }
        named.notes.kind = Kind::Bundle;
        let unpacked = client.unpack(&named.image, true).await?;
        Ok(Found::Image(
            named,
            blocking(move || Needs::of(&unpacked.into_bundle()?)).await?,
        ))
    }
}

fn named_after(path: &Path) -> Result<Reference> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let stem = if path.is_dir() {
        path.file_name()
    } else {
        path.file_stem()
    };
    let name = Some(path_part(&stem.unwrap_or_default().to_string_lossy()))
        .filter(|name| !name.is_empty());
    format!("localhost/{}", name.as_deref().unwrap_or("image")).parse()
}

/// An image with no reference of its own is named after the file or directory that holds it.
fn with_name(
    image: Resolved,
    reference: Option<Reference>,
    path: &Path,
    attachments: Option<Arc<Shelved>>,
) -> Result<Pending> {
    let notes = Notes {
        is_nameless: reference.is_none(),
        ..Notes::default()
    };
    let reference = match reference {
        Some(reference) => reference.or_latest(),
        None => named_after(path)?.at(
            image.tag.as_deref(),
            image.tag.is_none().then(|| image.root.digest()),
        ),
    };
    Ok(Pending::Read(Box::new(Named {
        reference,
        notes,
        image,
        attachments,
    })))
}

//! From the sources that a user names to every image that they stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::directory::{self, Shelving};
use super::source::{Origin, Source};
use super::{Mirror, in_parallel};
use crate::bundle::{Bundle, ImageInfo};
use crate::disk;
use crate::error::{Error, ErrorKind, Result};
use crate::mirror_plan::{Exclusion, Kind, Notes, TagFilter, Use, path_part};
use crate::reference::{Reference, split_host};
use crate::store::attachments::{Shelved, is_attachment_tag};
use crate::store::{Address, Layout, Resolved, blocking};

#[derive(PartialEq, Eq)]
pub(crate) enum Request {
    Location(Address),
    /// Those of its tags that the filter accepts.
    Repository(Reference),
    Mapping {
        source: Reference,
        destination: Reference,
    },
}

pub(crate) struct Selector<'a> {
    pub(crate) mirror: &'a Mirror,
    pub(crate) tags: Option<&'a TagFilter>,
    pub(crate) exclusions: &'a [Exclusion],
    /// Whether to look into the named images for those that they need.
    pub(crate) expands: bool,
}

/// A source, and why it could not be read.
pub(crate) type Unread = (String, Error);

#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) sources: BTreeMap<Reference, Source>,
    /// Sources that could not be read, so that what they need is unknown.
    pub(crate) unread: Vec<Unread>,
    /// What bundles name as images, but is no reference.
    pub(crate) malformed: BTreeMap<String, (Error, BTreeSet<Use>)>,
    pub(crate) excluded: BTreeMap<String, BTreeSet<Use>>,
    pub(crate) lookalikes: BTreeMap<Reference, BTreeSet<Use>>,
    /// Names with no registry, which are taken for Docker Hub's.
    pub(crate) short_names: BTreeSet<String>,
}

/// An image that the user named, or the bundle in a directory.
pub(super) struct Named {
    pub(super) reference: Reference,
    pub(super) notes: Notes,
    pub(super) image: Resolved,
    pub(super) attachments: Option<Arc<Shelved>>,
}

/// What a bundle names: each image as written, and each lookalike, with its place.
#[derive(Default)]
pub(super) struct Needs {
    pub(super) images: Vec<(String, String)>,
    pub(super) lookalikes: Vec<(Reference, String)>,
}

impl Needs {
    fn of(bundle: &Bundle) -> Result<Self> {
        let csv = bundle.readable_csv()?;
        let lookalikes = bundle.lookalike_images().into_iter();
        Ok(Self {
            images: csv.images().into_iter().map(|used| (used.reference.to_string(), used.place())).collect(),
            lookalikes: lookalikes.map(|(image, node)| (image, node.location().to_string())).collect(),
        })
    }
}

impl Selector<'_> {
    pub(crate) async fn select(&self, requests: Vec<Request>) -> Selection {
        let (mut selection, mut remote, mut named) = (Selection::default(), BTreeSet::new(), Vec::new());
        for request in requests {
            let (subject, outcome) = match request {
                Request::Location(Address::Registry(reference)) => (reference.to_string(), Ok(vec![reference])),
                Request::Repository(repository) => (repository.to_string(), self.tags_of(&repository).await),
                Request::Location(address) => {
                    (address.to_string(), self.on_disk(&address, &mut selection, &mut named).await.map(|()| Vec::new()))
                }
                Request::Mapping { source, destination } => {
                    let notes = Notes { mapped_to: [destination].into(), ..Notes::default() };
                    self.add(&mut selection, source, notes, Origin::Registry);
                    continue;
                }
            };
            match outcome {
                Ok(references) => remote.extend(references),
                Err(error) => selection.unread.push((subject, error)),
            }
        }
        remote.retain(|reference| {
            let is_read_later = !self.expands || self.excludes(&reference.to_string());
            if is_read_later {
                self.add(&mut selection, reference.clone(), Notes::default(), Origin::Registry);
            }
            !is_read_later
        });
        let read = async |reference: Reference| {
            let image = async { self.mirror.client.resolve_remote(&self.mirror.overrides.apply(&reference)?).await };
            let image = image.await.map_err(|error| (reference.to_string(), error))?;
            self.expand(Named { reference, notes: Notes::default(), image, attachments: None }).await
        };
        let mut expanded = in_parallel(remote.into_iter().map(read)).await;
        expanded.extend(in_parallel(named.into_iter().map(|named| self.expand(named))).await);
        for outcome in expanded {
            match outcome {
                Ok((named, needs)) => self.add_named(&mut selection, named, needs),
                Err(failure) => selection.unread.push(failure),
            }
        }
        selection
    }

    async fn tags_of(&self, repository: &Reference) -> Result<Vec<Reference>> {
        let asked = self.mirror.overrides.apply(repository)?;
        let tags = self.mirror.client.network().for_check(&asked)?.tags().await?;
        let wanted =
            tags.iter().filter(|tag| !is_attachment_tag(tag) && self.tags.is_none_or(|filter| filter.accepts(tag)));
        let wanted: Vec<Reference> = wanted.map(|tag| repository.at(Some(tag), None)).collect();
        if wanted.is_empty() {
            let help = match tags.len() {
                0 => "the repository has no tags; check its name".to_owned(),
                count => {
                    format!("check the filter; the last tags there are: {}", tags[count.saturating_sub(5)..].join(", "))
                }
            };
            return Err(Error::new(ErrorKind::NotFound, "no tag matches").with_help(help));
        }
        Ok(wanted)
    }

    async fn on_disk(&self, address: &Address, selection: &mut Selection, named: &mut Vec<Named>) -> Result<()> {
        let limits = self.mirror.client.settings().limits;
        let (image, reference, path) = match address {
            Address::Directory(directory) => {
                if Layout::open(directory).is_ok() {
                    return Err(Error::invalid("it is an OCI layout").with_help(format!("write oci:{address}")));
                }
                let bundle = Bundle::parse(disk::read_bundle(directory, limits)?, None)?;
                let needs = Needs::of(&bundle)?;
                self.add_needs(selection, bundle.name().unwrap_or(&address.to_string()), needs);
                return Ok(());
            }
            Address::Layout(path, name) => return self.in_layout(path, name.as_deref(), selection, named).await,
            Address::Registry(reference) | Address::Local(reference) => {
                (self.mirror.client.find(address).await?, Some(reference.clone()), Path::new(""))
            }
            Address::OciArchive(path, name) | Address::DockerArchive(path, name) => {
                let reference = name.as_deref().filter(|name| name.contains('/')).and_then(|name| name.parse().ok());
                (self.mirror.client.find(address).await?, reference, path.as_path())
            }
        };
        named.push(with_name(image, reference, path, None)?);
        Ok(())
    }

    async fn in_layout(
        &self,
        path: &Path,
        name: Option<&str>,
        selection: &mut Selection,
        named: &mut Vec<Named>,
    ) -> Result<()> {
        let mut shelf = directory::read(path, &self.mirror.client.settings().limits).await?;
        if name.is_some() || shelf.images.is_empty() {
            let chosen = Layout::open(path)?.index()?.find(name)?;
            retain_with_needs(&mut shelf.images, |found| {
                found.entry.name == chosen.name && found.entry.descriptor == chosen.descriptor
            });
        }
        for Shelving { entry, image, notes } in shelf.images {
            let attachments = Some(shelf.attachments.clone());
            match (image, entry.reference(), notes) {
                (Err(error), ..) => {
                    let name = entry.name.unwrap_or_else(|| entry.descriptor.digest.to_string());
                    selection.unread.push((format!("oci:{}:{name}", path.display()), error));
                }
                (Ok(image), Some(reference), Some(mut notes)) => {
                    notes.needs.retain(|need| self.add(selection, need.clone(), Notes::default(), Origin::Elsewhere));
                    self.add(selection, reference, notes, Origin::Read(Box::new(image), attachments));
                }
                (Ok(image), reference, _) => named.push(with_name(image, reference, path, attachments)?),
            }
        }
        Ok(())
    }

    /// Looks into an image for what it needs.
    async fn expand(&self, mut named: Named) -> Result<(Named, Needs), Unread> {
        let client = &self.mirror.client;
        let needs = async {
            if !self.expands {
                return Ok(Needs::default());
            }
            let labels = match async { client.labels(&named.image, &client.choose(&named.image).await?.0).await }.await
            {
                // An index of artifacts, say, can still be copied.
                Err(error) if matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Limit) => BTreeMap::new(),
                labels => labels?,
            };
            if !(ImageInfo { labels, ..ImageInfo::default() }).has_bundle_labels() {
                return Ok(Needs::default());
            }
            named.notes.kind = Kind::Bundle;
            let unpacked = client.unpack(&named.image, true).await?;
            blocking(move || Needs::of(&unpacked.into_bundle()?)).await
        };
        match needs.await {
            Ok(needs) => Ok((named, needs)),
            Err(error) => Err((named.reference.to_string(), error)),
        }
    }

    fn add_named(&self, selection: &mut Selection, named: Named, needs: Needs) {
        let Named { reference, mut notes, image, attachments } = named;
        let is_whole;
        (notes.needs, is_whole) = self.add_needs(selection, &reference.to_string(), needs);
        self.add(selection, reference.clone(), notes, Origin::Read(Box::new(image), attachments));
        selection.sources.entry(reference).and_modify(|source| source.is_broken = !is_whole);
    }

    /// Returns the images that were added, and whether every name was a reference.
    fn add_needs(&self, selection: &mut Selection, bundle: &str, needs: Needs) -> (BTreeSet<Reference>, bool) {
        let (mut added, mut is_whole) = (BTreeSet::new(), true);
        let used_at = |place| Use { bundle: bundle.to_owned(), place };
        for (written, place) in needs.images {
            match written.parse().map(Reference::or_latest) {
                _ if self.excludes(&written) => {
                    _ = selection.excluded.entry(written).or_default().insert(used_at(place))
                }
                Ok(reference) => {
                    selection.short_names.extend(split_host(&written).0.is_none().then_some(written));
                    let notes = Notes { found_in: [used_at(place)].into(), ..Notes::default() };
                    self.add(selection, reference.clone(), notes, Origin::Registry);
                    added.insert(reference);
                }
                Err(error) => {
                    let error = error.with_help("mend the bundle, or go without that image by `--exclude`");
                    selection.malformed.entry(written).or_insert((error, BTreeSet::new())).1.insert(used_at(place));
                    is_whole = false;
                }
            }
        }
        for (reference, place) in needs.lookalikes {
            selection.lookalikes.entry(reference).or_default().insert(used_at(place));
        }
        (added, is_whole)
    }

    fn excludes(&self, written: &str) -> bool {
        self.exclusions.iter().any(|exclusion| exclusion.covers(written))
    }

    /// Returns whether the image is selected, and not excluded.
    fn add(&self, selection: &mut Selection, reference: Reference, notes: Notes, origin: Origin) -> bool {
        if self.excludes(&reference.to_string()) {
            selection.excluded.entry(reference.to_string()).or_default().extend(notes.found_in);
            return false;
        }
        let fresh = || Source::new(reference.clone(), Notes::default(), Origin::Elsewhere);
        let source = selection.sources.entry(reference.clone()).or_insert_with(fresh);
        source.notes.absorb(notes);
        match (&source.origin, origin) {
            (Origin::Read(..), _) | (_, Origin::Elsewhere) => {}
            (_, better) => source.origin = better,
        }
        true
    }
}

fn retain_with_needs(images: &mut Vec<Shelving>, is_chosen: impl Fn(&Shelving) -> bool) {
    let mut needed = BTreeSet::new();
    let is_kept = |image: &Shelving, needed: &BTreeSet<Reference>| {
        is_chosen(image) || image.entry.reference().is_some_and(|reference| needed.contains(&reference))
    };
    // Once for a catalog's bundles, and once for their images.
    for _ in 0..2 {
        let kept = images.iter().filter(|image| is_kept(image, &needed));
        needed.extend(Vec::from_iter(kept.flat_map(|image| &image.notes).flat_map(|notes| notes.needs.clone())));
    }
    images.retain(|image| is_kept(image, &needed));
}

/// An image with no reference of its own is named after the file or directory that holds it.
fn with_name(
    image: Resolved,
    reference: Option<Reference>,
    path: &Path,
    attachments: Option<Arc<Shelved>>,
) -> Result<Named> {
    let notes = Notes { is_nameless: reference.is_none(), ..Notes::default() };
    let reference = match reference {
        Some(reference) => reference.or_latest(),
        None => {
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let stem = if path.is_dir() { path.file_name() } else { path.file_stem() };
            let name = Some(path_part(&stem.unwrap_or_default().to_string_lossy())).filter(|name| !name.is_empty());
            let repository: Reference = format!("localhost/{}", name.as_deref().unwrap_or("image")).parse()?;
            repository.at(image.tag.as_deref(), image.tag.is_none().then(|| image.root.digest()))
        }
    };
    Ok(Named { reference, notes, image, attachments })
}

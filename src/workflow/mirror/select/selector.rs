//! Finds the images at each location that is asked for, and has them looked into.

use std::collections::BTreeSet;
use std::path::Path;

use super::catalog::{self, CatalogInput};
use super::look_into::{FoundSource, look_into};
use super::named::{NamedImage, named_after};
use super::needs::BundleNeeds;
use super::requests::{SourceRequest, SourceRequests};
use super::selection::Selection;
use super::summary::UnreadSource;
use super::{imported, layout, remarks, trust};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::disk::catalog::Catalog;
use crate::oci::store::attachments::is_attachment_tag;
use crate::oci::store::{Address, Layout, blocking};
use crate::olm::catalog::{CatalogFilter, ReadDepth};
use crate::workflow::input::{DirectoryKind, classify_directory, read_bundle_directory};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::directory;
use crate::workflow::mirror::formats::{CatalogRequest, Notes};
use crate::workflow::mirror::image::ImageOrigin;
use crate::workflow::mirror::parallel::in_parallel;

/// Goes through the requests one by one. Looking into images is left for later, when it can be
/// done for many at a time.
struct SourceSelector<'a> {
    context: &'a MirrorContext,
    selection: Selection,
    /// The images in registries that have been met.
    seen: BTreeSet<Reference>,
    pending: Vec<PendingImage<'a>>,
    /// The catalogs in directories, which are no images to look into.
    found: Vec<FoundSource>,
}

/// An image to look into.
struct PendingImage<'a> {
    location: PendingLocation,
    /// With a request of its own, it must be a catalog.
    request: Option<&'a CatalogRequest>,
}

enum PendingLocation {
    Registry(Reference),
    Opened(Box<NamedImage>),
}

/// Selects every image that the requests stand for, and tells the user how that went.
///
/// Fails if a catalog cannot be filtered as asked, or would not serve, or if all is excluded.
pub(crate) async fn select(requests: SourceRequests, context: &MirrorContext) -> Result<Selection> {
    let mut selection = gather(&requests.requests, context).await?;

    let summary = &mut selection.summary;
    let filters_catalogs = context.options.catalog_filter != CatalogFilter::default();
    let has_catalog = summary.catalogs.iter().any(|catalog| !catalog.is_imported);
    if filters_catalogs && !has_catalog && summary.unread.is_empty() {
        let message =
            "packages, channels or versions are chosen, but no SOURCE is a catalog to filter";
        return Err(Error::invalid(message)
            .with_help("name a catalog; one in a mirror directory is already filtered"));
    }

    summary.unread.splice(..0, requests.unread);
    selection.drop_selected_lookalikes();
    remarks::tell(&selection, context);
    trust::warn_of_uncovered(&selection, context);

    let summary = &selection.summary;
    if selection.images.is_empty() && summary.unread.is_empty() && !summary.excluded.is_empty() {
        let message = "every image is excluded, so there is nothing to mirror";
        return Err(Error::invalid(message).with_hint(MirrorHint::NarrowExclusions));
    }
    Ok(selection)
}

async fn gather(requests: &[SourceRequest], context: &MirrorContext) -> Result<Selection> {
    let _stage = context.observer().transfer_stage("Reading");

    let mut selector = SourceSelector::new(context);
    for request in requests {
        if let Err(unread) = selector.add_request(request).await {
            selector.selection.summary.unread.push(*unread);
        }
    }

    trust::check_selected(&mut selector.selection, context).await;

    let pending = selector.pending.into_iter();
    let looked_into = in_parallel(pending.map(|image| read(image, context))).await;

    // The only catalogs so far are those that mirror directories hold.
    let mut selection = selector.selection;
    imported::compare_catalogs(&mut selection, context).await;

    for outcome in selector.found.into_iter().map(Ok).chain(looked_into) {
        match outcome {
            Ok(FoundSource::Image(image)) => selection.add_named(image),
            Ok(FoundSource::Bundle { image, needs }) => selection.add_bundle(image, needs),
            Ok(FoundSource::Catalog { name, prepared }) => prepared
                .and_then(|catalog| selection.add_catalog(catalog))
                .map_err(|error| error.about(name))?,
            Err(unread) => selection.summary.unread.push(*unread),
        }
    }
    Ok(selection)
}

/// A failure of this kind concerns one source, and the run goes on without it.
type SourceResult<T> = Result<T, Box<UnreadSource>>;

async fn read(pending: PendingImage<'_>, context: &MirrorContext) -> SourceResult<FoundSource> {
    let mut image = match pending.location {
        PendingLocation::Opened(image) => *image,
        PendingLocation::Registry(reference) => open_remote(&reference, context)
            .await
            .map_err(|error| UnreadSource::of_image(reference, error))?,
    };

    let reference = image.reference.clone();
    let found = match trust::check_named(&mut image, context).await {
        Ok(()) => look_into(image, pending.request, context).await,
        Err(refusal) => Err(refusal),
    };
    Ok(found.map_err(|error| UnreadSource::of_image(reference, error))?)
}

async fn open_remote(reference: &Reference, context: &MirrorContext) -> Result<NamedImage> {
    let name_to_read = context.options.overrides.apply(reference)?;
    let content = context.source_client.resolve_remote(&name_to_read).await?;
    Ok(NamedImage::new(reference.clone(), content))
}

impl<'a> SourceSelector<'a> {
    fn new(context: &'a MirrorContext) -> Self {
        Self {
            context,
            selection: Selection {
                exclusions: context.options.exclusions.clone(),
                ..Selection::default()
            },
            seen: BTreeSet::new(),
            pending: Vec::new(),
            found: Vec::new(),
        }
    }

    async fn add_request(&mut self, request: &'a SourceRequest) -> SourceResult<()> {
        match request {
            SourceRequest::Location(address) => self.add_location(address, None).await?,
            SourceRequest::Catalog { address, request } => {
                self.add_location(address, Some(request)).await?;
            }
            SourceRequest::Repository(repository) => {
                let tags = wanted_tags(repository, self.context)
                    .await
                    .map_err(|error| UnreadSource::new(repository, error))?;
                for tag in tags {
                    self.add_remote(repository.at_tag(&tag), None);
                }
            }
            SourceRequest::Image {
                source,
                destination,
            } => {
                let notes = Notes {
                    mapped_to: destination.iter().cloned().collect(),
                    ..Notes::default()
                };
                self.selection
                    .add(source.clone(), notes, ImageOrigin::Registry);
            }
        }
        Ok(())
    }

    async fn add_location(
        &mut self,
        address: &Address,
        request: Option<&'a CatalogRequest>,
    ) -> SourceResult<()> {
        let context = self.context;
        let opened = match address {
            Address::Registry(reference) => {
                self.add_remote(reference.clone(), request);
                return Ok(());
            }
            Address::Directory(root) => return self.add_directory(root, request).await,
            Address::Layout(root, name) => self.add_layout(root, name.as_deref()).await,
            Address::Local(reference) => open_stored(address, reference, context).await,
            Address::OciArchive(path, name) => {
                self.add_archive(address, path, name.as_deref()).await
            }
            Address::DockerArchive(path, name) => {
                open_archive(address, path, name.as_deref(), context).await
            }
        };

        for image in opened.map_err(|error| UnreadSource::new(address, error))? {
            let location = PendingLocation::Opened(Box::new(image));
            self.pending.push(PendingImage { location, request });
        }
        Ok(())
    }

    async fn add_layout(&mut self, root: &Path, name: Option<&str>) -> Result<Vec<NamedImage>> {
        let opened = directory::open(root).await?;
        layout::select(&opened, root, name, &mut self.selection, self.context).await
    }

    /// The archive of a mirror is read as its directory would be. Any other holds one image.
    async fn add_archive(
        &mut self,
        address: &Address,
        path: &Path,
        name: Option<&str>,
    ) -> Result<Vec<NamedImage>> {
        let context = self.context;
        match directory::open_archive(path, *context.limits()).await? {
            Some(opened) => layout::select(&opened, path, name, &mut self.selection, context).await,
            None => open_archive(address, path, name, context).await,
        }
    }

    fn add_remote(&mut self, reference: Reference, request: Option<&'a CatalogRequest>) {
        // One catalog may be asked for several times, each with its own filter.
        if request.is_none() && !self.seen.insert(reference.clone()) {
            return;
        }

        let with_related = self.context.options.with_related;
        let must_be_opened = with_related || !self.context.options.trusted_keys.is_empty();
        if must_be_opened && !self.selection.excludes(&reference) {
            let location = PendingLocation::Registry(reference);
            self.pending.push(PendingImage { location, request });
            return;
        }

        if with_related {
            self.selection.unopened.insert(reference.clone());
        }
        self.selection
            .add(reference, Notes::default(), ImageOrigin::Registry);
    }

    async fn add_directory(
        &mut self,
        root: &Path,
        request: Option<&CatalogRequest>,
    ) -> SourceResult<()> {
        let name = root.display().to_string();
        let limits = *self.context.limits();

        let path = root.to_owned();
        let kind = blocking(move || classify_directory(&path, limits))
            .await
            .map_err(|error| UnreadSource::named_by_error(&name, error))?;

        if matches!(kind, DirectoryKind::Catalog) {
            let input = read_catalog_directory(root, self.context)
                .await
                .map_err(|error| UnreadSource::new(&name, error))?;
            let mut prepared = catalog::prepare(input, request, self.context).await;
            if !self.context.options.with_related
                && let Ok(catalog) = &mut prepared
            {
                catalog.bundles.clear();
            }
            self.found.push(FoundSource::Catalog { name, prepared });
            return Ok(());
        }
        if Layout::open(root).is_ok() {
            let error =
                Error::invalid("it is an OCI layout").with_help(format!("write oci:{name}"));
            return Err(Box::new(UnreadSource::new(name, error)));
        }
        self.add_bundle_directory(root, kind).await
    }

    /// A directory has no image of its own, so it stands for the images that it runs.
    async fn add_bundle_directory(&mut self, root: &Path, kind: DirectoryKind) -> SourceResult<()> {
        let name = root.display().to_string();
        let limits = *self.context.limits();

        let path = root.to_owned();
        let bundle = blocking(move || read_bundle_directory(&path, &kind, limits, None))
            .await
            .map_err(|error| UnreadSource::named_by_error(&name, error))?;
        let needs = BundleNeeds::of(&bundle).map_err(|error| UnreadSource::new(&name, error))?;

        if !self.context.options.with_related {
            self.context.observer().warn(&format!(
                "{name} is a directory with no image of its own, so its related images are copied \
                 all the same"
            ));
        }
        self.selection
            .add_needs(bundle.name().unwrap_or(&name), needs);
        Ok(())
    }
}

/// The tags of a repository that pass the tag filter. Fails if there is none.
async fn wanted_tags(repository: &Reference, context: &MirrorContext) -> Result<Vec<String>> {
    const TAGS_SHOWN: usize = 5;

    let name_to_read = context.options.overrides.apply(repository)?;
    let tags = context.source_client.list_tags(&name_to_read).await?;

    let filter = context.options.tag_filter.as_ref();
    let wanted: Vec<String> = tags
        .iter()
        .filter(|tag| !is_attachment_tag(tag))
        .filter(|tag| filter.is_none_or(|filter| filter.accepts(tag)))
        .cloned()
        .collect();
    if !wanted.is_empty() {
        return Ok(wanted);
    }

    let help = if tags.is_empty() {
        "the repository has no tags; check its name".to_owned()
    } else {
        let last = tags[tags.len().saturating_sub(TAGS_SHOWN)..].join(", ");
        format!("check the filter; the last tags there are: {last}")
    };
    Err(Error::new(ErrorKind::NotFound, "no tag matches").with_help(help))
}

async fn open_stored(
    address: &Address,
    reference: &Reference,
    context: &MirrorContext,
) -> Result<Vec<NamedImage>> {
    let client = &context.source_client;
    let content = client.resolve_without_subject(address).await?;
    Ok(vec![NamedImage::new(reference.clone(), content)])
}

async fn open_archive(
    address: &Address,
    path: &Path,
    name: Option<&str>,
    context: &MirrorContext,
) -> Result<Vec<NamedImage>> {
    let client = &context.source_client;
    let content = client.resolve_without_subject(address).await?;

    // A name with no slash is only a tag.
    let full_name = name.filter(|name| name.contains('/'));
    let reference = full_name.and_then(|name| name.parse().ok());
    Ok(vec![NamedImage::on_disk(path, reference, content)?])
}

async fn read_catalog_directory(root: &Path, context: &MirrorContext) -> Result<CatalogInput> {
    let path = root.to_owned();
    let limits = *context.limits();
    let read = blocking(move || Catalog::from_directory(&path, ReadDepth::Skimming, limits));

    Ok(CatalogInput {
        catalog: read.await?,
        original: None,
        reference: named_after(root)?.or_latest(),
        notes: Notes {
            is_nameless: true,
            ..Notes::default()
        },
        attachments: None,
    })
}

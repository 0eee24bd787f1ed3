//! Builds the image of a catalog, from a directory or a template.

use std::path::{Path, PathBuf};

use super::draft::check_destination;
use super::image::Validation;
use super::pipeline::{BuildRequest, Built, OnValidated, store_image};
use super::server_cache::ServerCache;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::disk::catalog::Catalog;
use crate::disk::{self, WantedFile};
use crate::lint::report::Report;
use crate::lint::validator::Subject;
use crate::oci::catalog::{CatalogImage, CatalogLayer, ImageRecipe, ServerBase};
use crate::olm::catalog::CatalogOutline;
use crate::olm::catalog::write::Migration;
use crate::workflow::check::Outcome;
use crate::workflow::clock;
use crate::workflow::input::{self, DirectoryKind};
use crate::workflow::mirror::formats::catalog_files::{self, MirroredCatalog};
use crate::workflow::mirror::formats::catalog_names::names_of;
use crate::workflow::mirror::naming::Placement;
use crate::workflow::render::{ImageSource, RenderFailure, TemplateRendering};
use crate::workflow::session::Session;

/// What a catalog is built from.
pub(crate) enum CatalogSource {
    Directory(PathBuf),
    Template(PathBuf),
}

/// What only the build of a catalog has.
pub(crate) struct CatalogOptions {
    /// The location of an image that has opm.
    pub(crate) base: Option<String>,
    /// Those of the base to build for. With none, all.
    pub(crate) platforms: Vec<String>,
    /// The opm that makes the cache, if the image is to have one.
    pub(crate) cache_with: Option<PathBuf>,
    /// For the bundles of a template.
    pub(crate) migration: Migration,
    pub(crate) cluster_objects: Option<ClusterObjectOptions>,
}

/// Where to write the CatalogSource and the ClusterCatalog of the image, and what to call them.
pub(crate) struct ClusterObjectOptions {
    pub(crate) directory: PathBuf,
    pub(crate) image: Reference,
    /// By default, after the image.
    pub(crate) name: Option<String>,
    pub(crate) namespace: String,
}

pub(crate) enum CatalogBuild {
    /// The catalog was validated, and built if it is valid.
    Judged(Box<Built>),
    /// The template gives no catalog.
    NotRendered(Vec<RenderFailure>),
}

impl CatalogSource {
    /// `None` if something else is there, such as a bundle.
    pub(crate) fn at(path: &Path, session: &Session) -> Result<Option<Self>> {
        if input::is_template(path)? {
            return Ok(Some(Self::Template(path.to_owned())));
        }
        if !disk::is_directory(path)? {
            return Ok(None);
        }

        let kind = input::classify_directory(path, session.limits)?;
        Ok(matches!(kind, DirectoryKind::Catalog).then(|| Self::Directory(path.to_owned())))
    }
}

/// Builds the image and writes it to each destination, unless the catalog is invalid.
pub(crate) fn build_catalog(
    session: &Session,
    source: &CatalogSource,
    request: &BuildRequest,
    options: &CatalogOptions,
    on_validated: OnValidated<'_>,
) -> Result<CatalogBuild> {
    let (catalog, validation) = match source {
        CatalogSource::Directory(path) => {
            for destination in &request.destinations {
                check_destination(destination, std::slice::from_ref(path))?;
            }
            let catalog = input::read_catalog_directory(path, session.limits)?;
            let report = judge(session, catalog.outline(), request)?;
            (Some(catalog), Outcome::of_directory(path, report))
        }
        CatalogSource::Template(path) => match render(session, path, request, options)? {
            Ok(rendered) => rendered,
            Err(failures) => return Ok(CatalogBuild::NotRendered(failures)),
        },
    };

    on_validated(&validation);
    let Some(catalog) = catalog.filter(|_| validation.passed()) else {
        return Ok(CatalogBuild::Judged(Box::new(Built::invalid(validation))));
    };

    if catalog.outline().objects.is_empty() {
        return Err(
            Error::invalid("the catalog is empty, so there is nothing to build").with_help(
                "add a bundle to it, and check that .indexignore does not list its files",
            ),
        );
    }

    let image = make_image(session, &catalog, source, request, options)?;
    store_image(
        session,
        image.image.clone(),
        &request.destinations,
        &request.names,
    )?;

    tell_how_to_offer(session, &image);
    if let Some(objects) = &options.cluster_objects {
        write_cluster_objects(session, &image, objects)?;
    }
    Ok(CatalogBuild::Judged(Box::new(Built {
        validation,
        digest: Some(image.image.root.digest().to_string()),
        stored_at: request.destinations.clone(),
    })))
}

fn judge(session: &Session, outline: &CatalogOutline, request: &BuildRequest) -> Result<Report> {
    match &request.image.validation {
        Validation::Skipped => Ok(Report::default()),
        Validation::With(rules) => {
            let validator = rules.validator(&session.observer)?;
            Ok(validator.run(&Subject::catalog(outline)))
        }
    }
}

/// There is no catalog if its template has errors.
type JudgedCatalog = (Option<Catalog>, Outcome);

/// A template is judged before anything is pulled, since those findings have its own lines.
fn render(
    session: &Session,
    path: &Path,
    request: &BuildRequest,
    options: &CatalogOptions,
) -> Result<Result<JudgedCatalog, Vec<RenderFailure>>> {
    let name = path.display().to_string();
    let template = input::read_template(path, &session.limits)?;

    let mut report = Report::default();
    report.findings = judge(session, &template.outline(), request)?.findings;
    if !report.passed() {
        return Ok(Ok((None, Outcome::of_files(&name, report))));
    }

    let how = TemplateRendering {
        migration: options.migration,
        pins: false,
        source: ImageSource::Registry,
    };
    let catalog = match how.catalog_of(session, &template) {
        Ok(catalog) => catalog,
        Err(failures) => return Ok(Err(failures)),
    };
    let report = judge(session, catalog.outline(), request)?;
    Ok(Ok((Some(catalog), Outcome::of_files(&name, report))))
}

fn make_image(
    session: &Session,
    catalog: &Catalog,
    source: &CatalogSource,
    request: &BuildRequest,
    options: &CatalogOptions,
) -> Result<CatalogImage> {
    let base = options.base.as_deref();
    let base = base
        .map(|location| read_base(session, location, &options.platforms))
        .transpose()?;

    let layer = match source {
        CatalogSource::Directory(_) => CatalogLayer::of_files(catalog, base.as_ref())?,
        CatalogSource::Template(_) => CatalogLayer::by_package(catalog, base.as_ref())?,
    };
    let opm = options.cache_with.as_deref();
    let cache = opm.map(|opm| ServerCache::make(opm, &layer)).transpose()?;
    let cache_path = cache.as_ref().map(ServerCache::path);

    let recipe = ImageRecipe {
        catalog: layer,
        base: base.as_ref(),
        cache: cache_path.as_deref(),
        format: request.image.format,
        labels: request.image.labels.clone(),
        annotations: request.image.annotations.clone(),
        created: clock::image_time()?,
    };
    session.block_on(CatalogImage::assemble(recipe, &session.client))
}

fn read_base(session: &Session, location: &str, platforms: &[String]) -> Result<ServerBase> {
    let address = session.source(location)?;
    let client = &session.client;

    let base = session
        .transfer("Pulling", async {
            let image = client.resolve_without_subject(&address).await?;
            ServerBase::read(client, image, platforms).await
        })
        .map_err(|error| error.about(format_args!("the base {address}")))?;

    if base.lacks_health_probe {
        session.observer.warn(&format!(
            "the base {address} has no grpc_health_probe on its PATH, so OLM v0 will not see the \
             server become ready"
        ));
    }
    Ok(base)
}

fn tell_how_to_offer(session: &Session, image: &CatalogImage) {
    let for_v0 = match (image.serves, image.has_usual_cache) {
        (true, _) => "a plain CatalogSource",
        (false, true) => {
            "a CatalogSource with `grpcPodConfig.extractContent`, whose `catalogDir` is /configs \
             and whose `cacheDir` is /tmp/cache"
        }
        (false, false) => {
            "OLM 0.33 or later, and a CatalogSource with `grpcPodConfig.extractContent`, whose \
             `catalogDir` is /configs"
        }
    };
    session.observer.note(&format!(
        "For OLM v0, the image needs {for_v0}. For OLM v1, it needs a ClusterCatalog."
    ));
}

fn write_cluster_objects(
    session: &Session,
    image: &CatalogImage,
    options: &ClusterObjectOptions,
) -> Result<()> {
    let placement = Placement {
        repository: options.image.to_repository(),
        tags: options.image.tag().map(str::to_owned).into_iter().collect(),
    };
    let directory = format!("/{}", image.directory);
    let cache = image.cache_to_extract();
    let catalogs = [MirroredCatalog {
        source: &options.image,
        placement: &placement,
        bare_directory: (!image.serves).then_some(&directory),
        bare_cache: cache.as_deref(),
    }];

    let names = match &options.name {
        Some(name) => vec![name.clone()],
        None => names_of(&catalogs, &[])?,
    };
    let files: Vec<WantedFile> = catalog_files::all(&catalogs, &names, &options.namespace)?
        .into_iter()
        .map(|file| WantedFile {
            path: options.directory.join(file.name),
            bytes: file.text.into(),
        })
        .collect();

    for path in disk::write_together(&files)? {
        session.observer.note(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

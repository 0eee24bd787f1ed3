//! A catalog as a source: filtered, validated and, if it changed, built anew.

use std::sync::Arc;

use super::named::NamedImage;
use super::needs::{BundleNeeds, NeededImage};
use super::summary::CatalogSummary;
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, Reference};
use crate::base::wording::count;
use crate::disk::catalog::Catalog;
use crate::lint::report::{Report, Severity};
use crate::lint::validator::{Subject, Validator};
use crate::oci::catalog::CatalogImage;
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::blocking;
use crate::olm::catalog::{BundleImages, CatalogFilter, Choice};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::{CatalogRequest, ImageRole, Notes};

/// The errors with which some clusters serve a catalog all the same: those with an older opm, and
/// those that do not run its image's command.
const WARNED_OF: [&str; 2] = ["catalog/entry-behind-skipped", "catalog/cache-missing"];

/// A catalog as it was read.
pub(super) struct CatalogInput {
    pub(super) catalog: Catalog,
    /// `None` for a directory.
    pub(super) original: Option<CatalogImage>,
    pub(super) reference: Reference,
    pub(super) notes: Notes,
    /// The attachments beside it, if it is in a layout.
    pub(super) attachments: Option<Arc<LayoutAttachments>>,
}

/// A catalog as it will be mirrored.
pub(super) struct PreparedCatalog {
    pub(super) image: NamedImage,
    pub(super) bundles: Vec<ListedBundle>,
    pub(super) summary: CatalogSummary,
}

/// A bundle, as its catalog entry describes it.
pub(super) struct ListedBundle {
    pub(super) name: String,
    /// `None` if its manifests stand in the catalog.
    pub(super) image: Option<String>,
    pub(super) needs: BundleNeeds,
}

/// The part of a catalog that a filter keeps.
struct KeptCatalog {
    catalog: Catalog,
    choice: Choice,
    /// Whether the filter left nothing out.
    is_whole: bool,
}

/// Without a `request` of its own, the catalog gets the filter of the options.
///
/// Fails if it cannot be filtered as asked, or would not serve.
pub(super) async fn prepare(
    input: CatalogInput,
    request: Option<&CatalogRequest>,
    context: &MirrorContext,
) -> Result<PreparedCatalog> {
    let request = match request {
        Some(own) => own.clone(),
        None => context.options.catalog_filter.clone().into(),
    };

    let filter = request.filter.clone();
    let kept = blocking(move || keep_and_validate(input.catalog, &filter)).await?;

    let is_rebuilt = !kept.is_whole || input.original.is_none();
    let served = match input.original {
        Some(original) if kept.is_whole => original,
        original => rebuild(&kept.catalog, original.as_ref(), context).await?,
    };

    let digest = served.image.root.digest();
    let mut reference = renamed(&input.reference, &request, digest)?;
    // A pinned catalog stays pinned, as long as it is the same image under its own tag.
    if input.reference.digest().is_some() && request.tag.is_none() && !is_rebuilt {
        reference = reference.with_digest(digest);
    }
    let notes = Notes {
        kind: ImageRole::Catalog,
        is_nameless: input.notes.is_nameless || is_rebuilt || reference != input.reference,
        bare_directory: (!served.serves).then(|| format!("/{}", served.directory)),
        bare_cache: served.cache_to_extract(),
        ..input.notes
    };

    let outline = kept.catalog.outline();
    let bundles: Vec<ListedBundle> = outline.bundle_images().map(listed_bundle).collect();
    let summary = CatalogSummary {
        source: input.reference.to_string(),
        is_rebuilt,
        packages: kept.choice.packages.into_keys().collect(),
        bundles: bundles.iter().map(|bundle| bundle.name.clone()).collect(),
        dependencies: kept.choice.dependencies,
        warnings: kept.choice.warnings.into_iter().collect(),
    };
    Ok(PreparedCatalog {
        image: NamedImage {
            reference,
            notes,
            content: served.image,
            attachments: input.attachments,
        },
        bundles,
        summary,
    })
}

fn keep_and_validate(catalog: Catalog, filter: &CatalogFilter) -> Result<KeptCatalog> {
    let packages = catalog.outline().packages();
    let mut choice = filter.choose(&packages)?;
    let is_whole = choice.is_all_of(&packages);

    let catalog = if is_whole {
        catalog
    } else {
        catalog.narrowed(&choice)
    };
    let report = validate(&catalog)?;
    refuse_errors(&report)?;

    for finding in report.findings() {
        if WARNED_OF.contains(&finding.rule()) {
            let warning = format!(
                "it may not serve: {} ({})",
                finding.message(),
                finding.rule()
            );
            choice.warnings.insert(warning);
        }
    }

    Ok(KeptCatalog {
        catalog,
        choice,
        is_whole,
    })
}

/// Validates the objects that will be served, as they will be written.
fn validate(catalog: &Catalog) -> Result<Report> {
    let mut validator = Validator::new()
        // A name that is no image fails by itself, as in a bundle.
        .allow("catalog/image-invalid")?
        // A missing dependency is named, and stops no server.
        .allow("catalog/dependency-unmet")?;
    for rule in WARNED_OF {
        validator = validator.warn(rule)?;
    }
    Ok(validator.run(&Subject::catalog(catalog.outline())))
}

fn refuse_errors(report: &Report) -> Result<()> {
    let mut findings = report.findings().iter();
    let Some(first) = findings.find(|finding| finding.severity() == Severity::Error) else {
        return Ok(());
    };

    let errors = count(report.count(Severity::Error), "error");
    let rule_and_place = match first.location() {
        Some(location) => format!("{}, {location}", first.rule()),
        None => first.rule().to_owned(),
    };
    let message = format!(
        "the catalog would not serve, having {errors}: {} ({rule_and_place})",
        first.message()
    );
    Err(Error::invalid(message).with_hint(MirrorHint::MendOrFilterCatalog))
}

/// What is written anew is parsed whole first. An image that keeps its digest needs no such
/// check, since it is as its publisher served it.
async fn rebuild(
    catalog: &Catalog,
    original: Option<&CatalogImage>,
    context: &MirrorContext,
) -> Result<CatalogImage> {
    let skimmed = catalog.clone();
    if let Some(fault) = blocking(move || skimmed.first_skimmed_fault()).await? {
        return Err(Error::invalid(format!("{}: {}", fault.at, fault.message))
            .with_help("nothing was copied; mend the catalog"));
    }

    CatalogImage::build(catalog, original, &context.source_client).await
}

/// The catalog's name with the path and tag that the request gives it. With no tag at all, it is
/// named by its digest.
fn renamed(original: &Reference, request: &CatalogRequest, digest: &Digest) -> Result<Reference> {
    let repository = match &request.path {
        Some(path) => format!("{}/{path}", original.host()).parse()?,
        None => original.to_repository(),
    };
    Ok(match request.tag.as_deref().or(original.tag()) {
        Some(tag) => repository.at_tag(tag),
        None => repository.at_digest(digest),
    })
}

fn listed_bundle(bundle: BundleImages<'_>) -> ListedBundle {
    let mut needs = BundleNeeds::default();
    for related in bundle.related {
        if related.image == bundle.image.unwrap_or_default() {
            continue;
        }
        let place = match &related.name {
            Some(name) => format!("related image {name}"),
            None => "related image".to_owned(),
        };
        let written = related.image.clone();
        needs.images.push(NeededImage { written, place });
    }

    for name in bundle.blank_related {
        needs.blank_places.push(format!("related image {name}"));
    }

    ListedBundle {
        name: bundle.name.to_owned(),
        image: bundle.image.map(str::to_owned),
        needs,
    }
}

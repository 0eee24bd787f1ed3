//! A catalog as a source: filtered, validated and, if it changed, built anew.

use std::sync::Arc;

use super::flaws::{self, CatalogOwner};
use super::named::NamedImage;
use super::needs::{BundleNeeds, NeededImage};
use super::predecessors::{self, PredecessorDoubt, Predecessors, Successor};
use super::summary::CatalogSummary;
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::disk::catalog::Catalog;
use crate::oci::catalog::CatalogImage;
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::blocking;
use crate::olm::catalog::{
    BundleImages, CatalogFault, CatalogFilter, Choice, EarlierOffer, Lineup,
};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::{CatalogRequest, ImageRole, Notes};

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
    /// Whether the source's image will do, since the filter left nothing out.
    is_whole: bool,
    /// What it offers, with the earlier heads.
    lineup: Lineup,
    /// The earlier heads alone.
    memory: Lineup,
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

    let name = renamed(&input.reference, &request)?;
    let source = source_lineup(&input, context).await?;
    let successor = Successor {
        name: &name,
        source: &input.reference,
        mapped_to: &input.notes.mapped_to,
        lineup: &source,
        digest: input.original.as_ref().map(|it| it.image.root.digest()),
    };
    let earlier = predecessors::find(&successor, context).await;

    let keeps_paths = context.options.keeps_upgrade_paths;
    let followed = if keeps_paths {
        earlier.offer.clone()
    } else {
        EarlierOffer::default()
    };
    let owner = match input.original {
        Some(_) => CatalogOwner::Publisher,
        None => CatalogOwner::User,
    };
    let filter = request.filter.clone();
    let kept = blocking(move || keep(input.catalog, &filter, &followed, owner)).await?;

    let depends_on_earlier = keeps_paths && (!kept.is_whole || request.filter.heads_only);
    if depends_on_earlier {
        refuse_unreadable(&earlier, context)?;
    }

    let is_rebuilt = !kept.is_whole || input.original.is_none();
    let mut summary = summary_of(&kept, &input.reference, is_rebuilt);
    summary.compare(&earlier, &kept.lineup);
    let goes_to_registry = !context.options.destination.is_export();
    if depends_on_earlier && goes_to_registry && name.tag().is_none() {
        summary.has_unknown_losses = true;
        summary.warnings.push(format!(
            "{} has no tag under which to find an earlier catalog, so no upgrade paths are kept; \
             name it as NAME:TAG@DIGEST, or give it a `targetTag`",
            input.reference
        ));
    }

    let (served, lineup) = match input.original {
        Some(original) if kept.is_whole => (original, source),
        original => (
            rebuild(&kept, original.as_ref(), context).await?,
            kept.lineup,
        ),
    };

    let digest = served.image.root.digest();
    // With no tag at all, it is named by its digest.
    let mut reference = match name.tag() {
        Some(_) => name,
        None => name.at_digest(digest),
    };
    // A pinned catalog stays pinned, as long as it is the same image under its own tag.
    if input.reference.digest().is_some() && request.tag.is_none() && !is_rebuilt {
        reference = reference.with_digest(digest);
    }
    let notes = Notes {
        kind: ImageRole::Catalog,
        is_nameless: input.notes.is_nameless || is_rebuilt || reference != input.reference,
        bare_directory: (!served.serves).then(|| format!("/{}", served.directory)),
        bare_cache: served.cache_to_extract(),
        channels: Some(lineup),
        starts_afresh: !keeps_paths,
        must_be_first: depends_on_earlier && earlier.doubt.is_some(),
        // The source's signatures do not fit a new image.
        signers: match is_rebuilt {
            true => Some(Vec::new()),
            false => input.notes.signers,
        },
        ..input.notes
    };

    let outline = kept.catalog.outline();
    let bundles: Vec<ListedBundle> = outline.bundle_images().map(listed_bundle).collect();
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

/// What the source offers. If it is a mirror itself, it remembers earlier heads too.
async fn source_lineup(input: &CatalogInput, context: &MirrorContext) -> Result<Lineup> {
    let mut lineup = Lineup::of(&input.catalog.outline().packages());
    if let Some(original) = &input.original {
        let memory = CatalogImage::memory_of(&context.source_client, &original.image).await?;
        lineup.remember(memory.unwrap_or_default());
    }
    Ok(lineup)
}

fn keep(
    catalog: Catalog,
    filter: &CatalogFilter,
    earlier: &EarlierOffer,
    owner: CatalogOwner,
) -> Result<KeptCatalog> {
    let packages = catalog.outline().packages();
    let mut choice = filter.choose_after(earlier, &packages)?;
    let narrowed = catalog.narrowed(&choice);

    let mut lineup = Lineup::of(&narrowed.outline().packages());
    let memory = earlier.heads_before(&lineup);
    lineup.remember(memory.clone());

    // Only a new image can remember the earlier heads, and the next run would lose their paths.
    let must_remember = filter.heads_only && !memory.is_empty();
    let has_paths = !choice.upgrade_paths().is_empty();
    let is_whole = choice.is_all_of(&packages) && !must_remember && !has_paths;

    let catalog = if is_whole { catalog } else { narrowed };
    let warnings = flaws::check(catalog.outline(), owner)?;
    choice.warnings.extend(warnings);

    Ok(KeptCatalog {
        catalog,
        choice,
        is_whole,
        lineup,
        memory,
    })
}

/// Fails if there is an earlier catalog whose heads are not known.
fn refuse_unreadable(earlier: &Predecessors, context: &MirrorContext) -> Result<()> {
    let Some(PredecessorDoubt::Unreadable(cause)) = &earlier.doubt else {
        return Ok(());
    };

    // A registry may have lost a part of this very image, which a recheck puts back. The tag does
    // not move if it turns out to be another.
    if context.options.rechecks && !context.options.destination.is_export() {
        return Ok(());
    }

    let message = format!("the earlier catalog cannot be read, so its heads are unknown: {cause}");
    Err(Error::new(cause.kind(), message).with_hint(MirrorHint::RetryOrStartAfresh))
}

fn summary_of(kept: &KeptCatalog, source: &Reference, is_rebuilt: bool) -> CatalogSummary {
    let bundles = kept.catalog.outline().bundle_images();
    CatalogSummary {
        source: source.to_string(),
        is_rebuilt,
        packages: kept.choice.packages.keys().cloned().collect(),
        bundles: bundles.map(|bundle| bundle.name.to_owned()).collect(),
        dependencies: kept.choice.dependencies.clone(),
        upgrade_paths: kept.choice.upgrade_paths(),
        warnings: kept.choice.warnings.iter().cloned().collect(),
        ..CatalogSummary::default()
    }
}

/// What is written anew is parsed whole first. An image that keeps its digest needs no such
/// check, since it is as its publisher served it.
async fn rebuild(
    kept: &KeptCatalog,
    original: Option<&CatalogImage>,
    context: &MirrorContext,
) -> Result<CatalogImage> {
    let counts: fn(&CatalogFault) -> bool = match original {
        Some(_) => |fault| !fault.is_overlooked,
        None => |_| true,
    };
    let skimmed = kept.catalog.clone();
    if let Some(fault) = blocking(move || skimmed.first_skimmed_fault(counts)).await? {
        return Err(Error::invalid(format!("{}: {}", fault.at, fault.message))
            .with_help("nothing was copied; fix the catalog"));
    }

    let memory = kept.memory.clone();
    CatalogImage::build(&kept.catalog, original, memory, &context.source_client).await
}

/// The catalog's name with the path and tag that the request gives it, and with no digest.
fn renamed(original: &Reference, request: &CatalogRequest) -> Result<Reference> {
    let repository = match &request.path {
        Some(path) => format!("{}/{path}", original.host()).parse()?,
        None => original.to_repository(),
    };
    Ok(match request.tag.as_deref().or(original.tag()) {
        Some(tag) => repository.at_tag(tag),
        None => repository,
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

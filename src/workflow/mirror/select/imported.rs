//! A catalog that comes from a mirror directory. It is as its export made it, so what it takes
//! from clusters can only be named.

use super::predecessors::{self, Successor};
use super::selection::Selection;
use super::summary::CatalogSummary;
use crate::base::error::Result;
use crate::oci::catalog::CatalogImage;
use crate::oci::store::Resolved;
use crate::olm::catalog::Lineup;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::{ImageRole, Notes};
use crate::workflow::mirror::image::{ImageOrigin, SelectedImage};

/// Compares each catalog that is selected so far with those that it takes the place of.
pub(super) async fn compare_catalogs(selection: &mut Selection, context: &MirrorContext) {
    for image in selection.images.values_mut() {
        if image.notes.kind == ImageRole::Catalog
            && let Some(summary) = compare(image, context).await
        {
            selection.summary.catalogs.push(summary);
        }
    }
}

/// `None` if the directory lacks the catalog.
async fn compare(image: &mut SelectedImage, context: &MirrorContext) -> Option<CatalogSummary> {
    let ImageOrigin::Opened { content, .. } = &image.origin else {
        return None;
    };
    let mut summary = CatalogSummary {
        source: image.name.clone(),
        is_imported: true,
        ..CatalogSummary::default()
    };

    let mut lineup = match lineup_of(&image.notes, content, context).await {
        Ok(lineup) => lineup,
        Err(error) => {
            let name = &image.name;
            let warning = format!(
                "what {name} offers is unknown, and so is whether each installed version \
                 can still upgrade: {error}"
            );
            summary.warnings.push(warning);
            return Some(summary);
        }
    };
    summary.packages = lineup.package_names().into_iter().map(Into::into).collect();
    summary.bundles = lineup.bundle_names().into_iter().map(Into::into).collect();

    let successor = Successor {
        name: &image.reference,
        source: &image.reference,
        mapped_to: &image.notes.mapped_to,
        lineup: &lineup,
        digest: Some(content.root.digest()),
    };
    let earlier = predecessors::find(&successor, context).await;
    summary.compare(&earlier, &lineup);

    // The export did not know of these heads. With this run's record, the next one does.
    if context.options.keeps_upgrade_paths && !image.notes.starts_afresh {
        lineup.remember(earlier.offer.heads_among(&summary.losses.stranded));
    }
    image.notes.channels = Some(lineup);
    Some(summary)
}

/// Older releases left no note of it, so then the image is read.
async fn lineup_of(notes: &Notes, content: &Resolved, context: &MirrorContext) -> Result<Lineup> {
    match &notes.channels {
        Some(lineup) => Ok(lineup.clone()),
        None => CatalogImage::lineup_of(&context.source_client, content.clone()).await,
    }
}

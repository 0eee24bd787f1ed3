//! Keeps out the sources that none of the trusted keys has signed.
//!
//! Each is checked as it was opened, so the digest that is checked is the one that is copied. What
//! a source names by digest is covered by its signature.

use std::collections::BTreeSet;

use super::image_kind::kind_of;
use super::named::NamedImage;
use super::selection::Selection;
use super::summary::UnreadSource;
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::base::wording::{count, first_few, list};
use crate::oci::signing::{self, manifests_of};
use crate::workflow::input::ImageKind;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::{ImageRole, Signer};
use crate::workflow::mirror::image::{ImageOrigin, SelectedImage};
use crate::workflow::mirror::parallel::in_parallel;

/// An image that the user named must be signed whatever its labels say, since whoever replaced a
/// catalog could leave the labels out.
pub(super) async fn check_named(named: &mut NamedImage, context: &MirrorContext) -> Result<()> {
    if context.options.trusted_keys.is_empty() {
        return Ok(());
    }

    let mut image = SelectedImage::new(named.reference.clone());
    image.origin = ImageOrigin::Opened {
        content: Box::new(named.content.clone()),
        attachments: named.attachments.clone(),
    };
    named.notes.signers = signers_of(&image, context).await?;
    Ok(())
}

/// Checks the catalogs and bundles that were selected without a look into them: those of a mirror
/// directory, of a mapping, and of `additionalImages`.
pub(super) async fn check_selected(selection: &mut Selection, context: &MirrorContext) {
    if context.options.trusted_keys.is_empty() {
        return;
    }

    let sources: Vec<&SelectedImage> = selection
        .images
        .values()
        .filter(|it| is_source(it))
        .collect();
    let checks = sources
        .iter()
        .map(|image| check_unless_plain(image, context));
    let outcomes = in_parallel(checks).await;
    let names: Vec<Reference> = sources.iter().map(|it| it.reference.clone()).collect();

    let mut unwanted = BTreeSet::new();
    for (name, outcome) in names.into_iter().zip(outcomes) {
        match outcome {
            Ok(signers) => {
                let entry = selection.images.entry(name);
                entry.and_modify(|image| image.notes.signers = signers);
            }
            Err(error) => {
                let refused = selection.images.remove(&name);
                unwanted.extend(refused.into_iter().flat_map(|image| image.notes.needs));
                let unread = UnreadSource::of_image(name, error);
                selection.summary.unread.push(unread);
            }
        }
    }

    // What only a refused source needs stays behind with it.
    for source in selection.images.values().filter(|it| is_source(it)) {
        unwanted.remove(&source.reference);
        unwanted.retain(|name| !source.notes.needs.contains(name));
    }
    selection.images.retain(|name, _| !unwanted.contains(name));
}

/// A tag may have moved since the source that names it was signed.
pub(super) fn warn_of_uncovered(selection: &Selection, context: &MirrorContext) {
    if context.options.trusted_keys.is_empty() {
        return;
    }

    let uncovered: Vec<&str> = selection
        .images
        .values()
        .filter(|image| image.reference.digest().is_none() && image.notes.signers.is_none())
        .map(|image| image.name.as_str())
        .collect();
    if !uncovered.is_empty() {
        context.observer().warn(&format!(
            "no signature that was checked covers {}, named by tag: {}",
            count(uncovered.len(), "image"),
            list(first_few(uncovered, 3), "and")
        ));
    }
}

fn is_source(image: &SelectedImage) -> bool {
    let notes = &image.notes;
    !image.is_elsewhere() && (notes.found_in.is_empty() || notes.kind == ImageRole::Catalog)
}

async fn check_unless_plain(
    image: &SelectedImage,
    context: &MirrorContext,
) -> Result<Option<Vec<Signer>>> {
    if image.notes.kind == ImageRole::Image {
        let content = image.content(context).await?;
        if kind_of(content, &context.source_client).await? == ImageKind::Other {
            return Ok(None);
        }
    }
    signers_of(image, context).await
}

/// Fails if there is no good signature.
async fn signers_of(image: &SelectedImage, context: &MirrorContext) -> Result<Option<Vec<Signer>>> {
    let keys = &context.options.trusted_keys;
    let limits = context.limits();
    let content = image.content(context).await?;
    let manifests = manifests_of(content, limits).await?;
    let attached = image.attachments_at_source(context).await?;

    let found = signing::verify(&manifests, &attached, &content.store, keys, limits).await;
    found.require_good(content.root.digest())?;

    // The policy for clusters depends on the answer, and so must not be written without it.
    if let Some(doubt) = found.doubt_of_child
        && context.options.with_attachments
    {
        return Err(doubt);
    }

    let whole = found.good.iter().filter(|one| one.covers_children);
    let signers = whole.filter_map(|signature| {
        Some(Signer {
            key: signature.key.to_pem(),
            identity: signature.identity()?,
        })
    });
    Ok(Some(signers.collect()))
}

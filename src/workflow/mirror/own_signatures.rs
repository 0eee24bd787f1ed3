//! Signs the catalogs that a run has rebuilt or renamed, since their publishers' signatures no
//! longer fit.
//!
//! The signatures become attachments like any other, so the later steps join them to those at the
//! target, record them, and carry them across an air gap.

use std::collections::{BTreeMap, BTreeSet};

use super::context::MirrorContext;
use super::formats::ImageRole;
use super::image::{ImageOrigin, SelectedImage};
use super::target::MirrorTarget;
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::signing::tag_form::{self, SignedClaim};
use crate::oci::signing::{PrivateKey, manifests_of};
use crate::oci::store::attachments::Attachment;

pub(super) async fn add(
    images: &mut BTreeMap<Reference, SelectedImage>,
    target: &MirrorTarget,
    context: &MirrorContext,
) -> Result<()> {
    let Some(key) = &context.options.signing_key else {
        return Ok(());
    };

    let mut catalogs = Vec::new();
    let mut covered = BTreeSet::new();
    for image in images.values_mut() {
        if image.notes.kind == ImageRole::Catalog && !image.is_elsewhere() {
            let names = names_at_target(image, target, context)?;
            if image.notes.is_nameless {
                covered.extend(names.iter().map(Reference::name));
            }
            catalogs.push((image, names));
        }
    }
    if covered.is_empty() {
        let message = "nothing is signed, since no catalog is rebuilt; what is copied unchanged \
                       keeps its publisher's signatures";
        context.observer().warn(message);
    }

    // A policy is for a whole repository, so an unchanged catalog in it must be signed too.
    for (image, names) in catalogs {
        if names.iter().any(|name| covered.contains(&name.name())) {
            let signed = sign(image, &names, key, context).await;
            signed.map_err(|error| error.about(format_args!("signing {}", image.name)))?;
        }
    }
    Ok(())
}

/// A cluster pulls a catalog under the mirror's name. An export does not know that name, so there
/// the catalog keeps its own, and the far side's policy maps the one to the other.
fn names_at_target(
    image: &SelectedImage,
    target: &MirrorTarget,
    context: &MirrorContext,
) -> Result<Vec<Reference>> {
    if context.options.destination.is_export() {
        return Ok(vec![image.reference.clone()]);
    }

    let mut names = Vec::new();
    for placement in target.placements(&image.reference, &image.notes, context)? {
        let tags = placement.tags.iter();
        names.extend(tags.map(|tag| placement.repository.at_tag(tag)));
    }
    Ok(names)
}

async fn sign(
    image: &mut SelectedImage,
    names: &[Reference],
    key: &PrivateKey,
    context: &MirrorContext,
) -> Result<()> {
    let statements: Vec<SignedClaim> = names
        .iter()
        .map(|name| SignedClaim::of(name, &BTreeMap::new()))
        .collect();
    let manifests = manifests_of(image.content(context).await?, context.limits()).await?;
    let mut attachments = image.attachments(context).await?;

    let mut blobs = Vec::new();
    for subject in manifests {
        let tag = Some(tag_form::tag_of(&subject.digest));
        let earlier = attachments.extract_if(.., |one| one.tag == tag).last();
        let earlier = earlier.map(|attachment| attachment.manifest);

        let new = tag_form::signed(earlier.as_ref(), &subject.digest, &statements, key)?;
        blobs.extend(new.blobs);
        attachments.push(Attachment {
            manifest: new.manifest,
            subject: subject.digest,
            tag,
        });
    }

    if let ImageOrigin::Opened { content, .. } = &mut image.origin {
        content.store = content.store.clone().with_blobs(blobs);
    }
    image.signed_attachments = Some(attachments);
    Ok(())
}

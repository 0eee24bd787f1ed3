//! Where an image's signatures are kept: beside it, in its repository or its layout.

use futures_util::future::try_join_all;

use super::tag_form::NewManifest;
use crate::base::error::Result;
use crate::base::limits::{Limit, Limits};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::Repository;
use crate::oci::store::attachments::{Attachment, AttachmentFinder, LayoutAttachments};
use crate::oci::store::{Layout, Resolved, Store};

pub(crate) enum SignaturePlace {
    Registry(Repository),
    Layout {
        layout: Layout,
        /// The image's name there, if that is a whole reference, as in a mirror directory.
        name: Option<Reference>,
    },
}

impl SignaturePlace {
    pub(crate) fn store(&self) -> Store {
        match self {
            Self::Registry(repository) => Store::Registry(repository.clone()),
            Self::Layout { layout, .. } => Store::Layout(layout.clone()),
        }
    }

    /// What is attached to these manifests now.
    pub(crate) async fn attached_to(
        &self,
        subjects: &[Descriptor],
        limits: &Limits,
    ) -> Result<Vec<Attachment>> {
        let mut in_layout = LayoutAttachments::default();
        let repository;

        let finder = match self {
            Self::Registry(repository) => AttachmentFinder::Registry(repository),
            Self::Layout { layout, name } => {
                for entry in layout.index()?.images()? {
                    // A mirror's notes are on its images, whose manifests an export may leave out.
                    if entry.notes.is_none() {
                        let manifest = self.store().manifest(&entry.descriptor, limits).await?;
                        in_layout.add(&entry, &manifest);
                    }
                }
                repository = name.as_ref().map(Reference::name).unwrap_or_default();
                AttachmentFinder::Layout {
                    attachments: &in_layout,
                    repository: &repository,
                }
            }
        };

        let searches = subjects
            .iter()
            .map(|subject| finder.directly_on(&subject.digest, limits));
        Ok(try_join_all(searches).await?.concat())
    }

    pub(super) async fn put_blobs(&self, new: &NewManifest) -> Result<()> {
        let held = Store::in_memory(new.blobs.iter().cloned());
        let image = new.manifest.image().into_iter();
        for blob in image.flat_map(|image| image.layers.iter().chain([&image.config])) {
            if new.blobs.iter().any(|(digest, _)| *digest == blob.digest) {
                self.store().put_small_blob(blob, &held).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn put_tagged(&self, manifest: &RawManifest, tag: &str) -> Result<()> {
        let name = match self {
            Self::Layout {
                name: Some(name), ..
            } => name.at_tag(tag).to_string(),
            _ => tag.to_owned(),
        };
        self.store().put_root(manifest, Some(&name)).await
    }

    pub(super) async fn put_referrer(
        &self,
        manifest: &RawManifest,
        subject: &Digest,
    ) -> Result<()> {
        let name = match self {
            Self::Registry(repository) => {
                return repository.put_referrers(&[manifest], subject).await;
            }
            Self::Layout { name, .. } => match name {
                Some(name) => name.at_digest(manifest.digest()).to_string(),
                None => manifest.digest().as_tag(),
            },
        };
        self.store().put_root(manifest, Some(&name)).await
    }
}

/// An image's top manifest, and then all that are below it. A cluster checks the one that it runs.
pub(crate) async fn manifests_of(image: &Resolved, limits: &Limits) -> Result<Vec<Descriptor>> {
    let mut found = vec![image.root.descriptor.clone()];
    let mut indexes = vec![image.root.clone()];

    while let Some(index) = indexes.pop() {
        for child in index.children() {
            if found.iter().any(|known| known.digest == child.digest) {
                continue;
            }
            found.push(child.clone());
            limits.check(Limit::Manifests, found.len() as u64)?;
            if child.is_index() {
                indexes.push(image.store.manifest(child, limits).await?);
            }
        }
    }
    Ok(found)
}

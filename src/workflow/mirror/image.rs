//! One selected image, and where it is read from.
//!
//! Each question about it is asked once, and only if need be.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::context::MirrorContext;
use super::formats::Notes;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, Reference};
use crate::oci::client::Located;
use crate::oci::registry::ManifestName;
use crate::oci::store::attachments::{Attachment, AttachmentFinder, LayoutAttachments};
use crate::oci::store::{Resolved, Store};

/// Where a selected image comes from.
pub(super) enum ImageOrigin {
    /// Its registry, which has not been asked yet.
    Registry,
    /// It was opened while images were selected.
    Opened {
        content: Box<Resolved>,
        /// The attachments beside it, if it is in a layout.
        attachments: Option<Arc<LayoutAttachments>>,
    },
    /// It belongs in a mirror directory that lacks it. Another shard's directory may have it.
    Elsewhere,
}

/// An image that belongs in the mirror.
pub(super) struct SelectedImage {
    /// The public name, which an override does not change.
    pub(super) reference: Reference,
    /// The same, as text.
    pub(super) name: String,
    pub(super) notes: Notes,
    pub(super) origin: ImageOrigin,
    /// Whether it needs something that is no reference, and so can never be mirrored.
    pub(super) needs_malformed_name: bool,
    /// All its attachments, if this run has signed it.
    pub(super) signed_attachments: Option<Vec<Attachment>>,
    located: OnceCell<Result<Located>>,
    content: OnceCell<Result<Resolved>>,
}

impl SelectedImage {
    /// An image of which nothing is known yet, not even where to find it.
    pub(super) fn new(reference: Reference) -> Self {
        Self {
            name: reference.to_string(),
            reference,
            notes: Notes::default(),
            origin: ImageOrigin::Elsewhere,
            needs_malformed_name: false,
            signed_attachments: None,
            located: OnceCell::new(),
            content: OnceCell::new(),
        }
    }

    pub(super) fn is_elsewhere(&self) -> bool {
        matches!(self.origin, ImageOrigin::Elsewhere)
    }

    pub(super) fn is_in_registry(&self) -> bool {
        match &self.origin {
            ImageOrigin::Registry => true,
            ImageOrigin::Opened { content, .. } => content.store.repository().is_some(),
            ImageOrigin::Elsewhere => false,
        }
    }

    /// The digest, as far as it is known without asking.
    pub(super) fn known_digest(&self) -> Option<&Digest> {
        if let ImageOrigin::Opened { content, .. } = &self.origin {
            return Some(content.root.digest());
        }
        if let Some(digest) = self.reference.digest() {
            return Some(digest);
        }
        match self.located.get() {
            Some(Ok(located)) => Some(&located.digest),
            Some(Err(_)) | None => None,
        }
    }

    pub(super) async fn digest(&self, context: &MirrorContext) -> Result<&Digest> {
        match self.known_digest() {
            Some(digest) => Ok(digest),
            None => Ok(&self.locate(context).await?.digest),
        }
    }

    /// Its top manifest, and the store that has the rest.
    pub(super) async fn content(&self, context: &MirrorContext) -> Result<&Resolved> {
        if let ImageOrigin::Opened { content, .. } = &self.origin {
            return Ok(content);
        }
        let outcome = self.content.get_or_init(|| self.fetch(context)).await;
        outcome.as_ref().map_err(Error::clone)
    }

    /// Its signatures, attestations and other referrers, each after its subject.
    pub(super) async fn attachments(&self, context: &MirrorContext) -> Result<Vec<Attachment>> {
        match &self.signed_attachments {
            Some(all) => Ok(all.clone()),
            None if context.options.with_attachments => self.attachments_at_source(context).await,
            None => Ok(Vec::new()),
        }
    }

    pub(super) async fn attachments_at_source(
        &self,
        context: &MirrorContext,
    ) -> Result<Vec<Attachment>> {
        let content = self.content(context).await?;
        let repository_name = self.reference.name();
        let finder = if let Some(attachments) = self.attachments_in_layout() {
            AttachmentFinder::Layout {
                attachments,
                repository: &repository_name,
            }
        } else if let Some(repository) = content.store.repository() {
            AttachmentFinder::Registry(repository)
        } else {
            return Ok(Vec::new());
        };

        finder
            .find(&content.store, &content.root, context.limits())
            .await
            .map_err(|error| error.about("looking for signatures and referrers"))
    }

    fn attachments_in_layout(&self) -> Option<&LayoutAttachments> {
        match &self.origin {
            ImageOrigin::Opened { attachments, .. } => attachments.as_deref(),
            ImageOrigin::Registry | ImageOrigin::Elsewhere => None,
        }
    }

    async fn locate(&self, context: &MirrorContext) -> Result<&Located> {
        let outcome = self.located.get_or_init(|| self.ask_for_digest(context));
        outcome.await.as_ref().map_err(Error::clone)
    }

    async fn ask_for_digest(&self, context: &MirrorContext) -> Result<Located> {
        let name = self.name_to_read(context)?;
        context.source_client.find_digest(&name).await
    }

    async fn fetch(&self, context: &MirrorContext) -> Result<Resolved> {
        // A tag is resolved only once, since it may move while the run goes on.
        if self.reference.digest().is_none() {
            let located = self.locate(context).await?;
            if let Store::Registry(repository) = &located.store {
                let name = ManifestName::Digest(&located.digest);
                return Ok(Resolved {
                    store: located.store.clone(),
                    root: repository.get_manifest(name).await?,
                    tag: None,
                });
            }
        }

        let name = self.name_to_read(context)?;
        context.source_client.resolve_remote(&name).await
    }

    fn name_to_read(&self, context: &MirrorContext) -> Result<Reference> {
        if self.is_elsewhere() {
            return Err(found_nowhere());
        }
        context.options.overrides.apply(&self.reference)
    }
}

/// The failure of an image that its mirror directory lacks.
pub(super) fn found_nowhere() -> Error {
    let message = "it was selected for the directory, but is neither there nor at the target";
    Error::new(ErrorKind::NotFound, message).with_hint(MirrorHint::CompleteImport)
}

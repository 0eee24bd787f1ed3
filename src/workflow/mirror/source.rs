//! One selected image, and where it is read from. Each question about it is asked once, and only if need be.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::Mirror;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::store::attachments::{Attachment, Finder, Shelved};
use crate::oci::store::{Resolved, Store};
use crate::workflow::mirror::formats::Notes;

pub(super) enum Origin {
    /// Its registry, which has not been asked yet.
    Registry,
    /// With the attachments beside it, if it is in a layout.
    Read(Box<Resolved>, Option<Arc<Shelved>>),
    /// It belongs in a mirror directory that lacks it. Another shard's directory may have it.
    Elsewhere,
}

pub(crate) struct Source {
    /// The public name.
    pub(crate) reference: Reference,
    pub(crate) notes: Notes,
    pub(super) origin: Origin,
    /// Whether it names an image that can never be mirrored.
    pub(super) is_broken: bool,
    located: OnceCell<Result<(Store, Digest)>>,
    content: OnceCell<Result<Resolved>>,
}

impl Source {
    pub(super) fn new(reference: Reference, notes: Notes, origin: Origin) -> Self {
        Self {
            reference,
            notes,
            origin,
            is_broken: false,
            located: OnceCell::new(),
            content: OnceCell::new(),
        }
    }

    /// The digest, as far as it is known without asking.
    pub(crate) fn known_digest(&self) -> Option<&Digest> {
        match &self.origin {
            Origin::Read(image, _) => Some(image.root.digest()),
            _ => self
                .reference
                .digest()
                .or_else(|| Some(&self.located.get()?.as_ref().ok()?.1)),
        }
    }

    pub(super) async fn digest(&self, mirror: &Mirror) -> Result<&Digest> {
        match self.known_digest() {
            Some(digest) => Ok(digest),
            None => Ok(&self.locate(mirror).await?.1),
        }
    }

    async fn locate(&self, mirror: &Mirror) -> Result<&(Store, Digest)> {
        let ask = || async { mirror.client.locate(&self.to_read(mirror)?).await };
        self.located
            .get_or_init(ask)
            .await
            .as_ref()
            .map_err(Error::clone)
    }

    fn to_read(&self, mirror: &Mirror) -> Result<Reference> {
        match self.origin {
            Origin::Elsewhere => Err(nowhere()),
            _ => mirror.overrides.apply(&self.reference),
        }
    }

    pub(super) async fn content(&self, mirror: &Mirror) -> Result<&Resolved> {
        if let Origin::Read(image, _) = &self.origin {
            return Ok(image);
        }
        let read = || async {
            if self.reference.digest().is_none()
                && let (store @ Store::Registry(repository), digest) = self.locate(mirror).await?
            {
                return Ok(Resolved {
                    store: store.clone(),
                    root: repository.manifest(None, Some(digest)).await?,
                    tag: None,
                });
            }
            mirror.client.resolve_remote(&self.to_read(mirror)?).await
        };
        self.content
            .get_or_init(read)
            .await
            .as_ref()
            .map_err(Error::clone)
    }

    pub(super) async fn attachments(&self, mirror: &Mirror) -> Result<Vec<Attachment>> {
        if !mirror.with_attachments {
            return Ok(Vec::new());
        }
        let (Resolved { store, root, .. }, name) =
            (self.content(mirror).await?, self.reference.name());
        let finder = match (&self.origin, store.repository()) {
            (Origin::Read(_, Some(shelved)), _) => Finder::Layout(shelved, &name),
            (_, Some(repository)) => Finder::Registry(repository),
            _ => return Ok(Vec::new()),
        };
        let found = finder
            .find(store, root, &mirror.client.settings().limits)
            .await;
        found.map_err(|error| error.about("looking for signatures and referrers"))
    }
}

pub(super) fn nowhere() -> Error {
    Error::new(ErrorKind::NotFound, "it was selected for the directory, but is neither there nor at the target").with_help(
        "finish the run that made the directory; name the directories of all shards together, or each with its `--shard`",
    )
}

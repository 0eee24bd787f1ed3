//! Deprecated names, each of which leads to its successor.

#![allow(deprecated)]

use super::client::Client;
use super::image::RawManifest;
use super::registry::{ManifestName, Network, Repository};
use super::store::attachments::{Attachment, AttachmentFinder, LayoutAttachments};
use super::store::{Address, LayoutEntry, Resolved, Store};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference};
use crate::olm::bundle::Bundle;

#[deprecated(note = "use LayoutEntry")]
pub(crate) type Named = LayoutEntry;

#[deprecated(note = "use LayoutAttachments")]
pub(crate) type Shelved = LayoutAttachments;

#[deprecated(note = "use AttachmentFinder")]
#[derive(Clone, Copy)]
pub(crate) enum Finder<'a> {
    Registry(&'a Repository),
    Layout(&'a LayoutAttachments, &'a str),
}

impl Finder<'_> {
    pub(crate) async fn find(
        self,
        store: &Store,
        root: &RawManifest,
        limits: &Limits,
    ) -> Result<Vec<Attachment>> {
        let finder = match self {
            Self::Registry(repository) => AttachmentFinder::Registry(repository),
            Self::Layout(attachments, repository) => AttachmentFinder::Layout {
                attachments,
                repository,
            },
        };
        finder.find(store, root, limits).await
    }
}

impl Client {
    #[deprecated(note = "use read_bundle")]
    pub(crate) async fn load(&self, address: &Address) -> Result<Bundle> {
        self.read_bundle(address).await
    }

    #[deprecated(note = "use resolve_without_subject")]
    pub(crate) async fn find(&self, address: &Address) -> Result<Resolved> {
        self.resolve_without_subject(address).await
    }

    #[deprecated(note = "use find_digest, which returns oci::client::Located")]
    pub(crate) async fn locate(&self, reference: &Reference) -> Result<(Store, Digest)> {
        let located = self.find_digest(reference).await?;
        Ok((located.store, located.digest))
    }

    #[deprecated(note = "use resolve_reusing")]
    pub(crate) async fn refresh(
        &self,
        address: &Address,
        known: Option<Resolved>,
    ) -> Result<Resolved> {
        self.resolve_reusing(address, known).await
    }

    #[deprecated(note = "use write_image")]
    pub(crate) async fn store(
        &self,
        image: &Resolved,
        address: &Address,
        names: &[Reference],
    ) -> Result<()> {
        self.write_image(image, address, names).await
    }
}

impl Network {
    #[deprecated(
        note = "use for_dry_run for a destination that is only surveyed, else for_reading"
    )]
    pub(crate) fn for_check(&self, reference: &Reference) -> Result<Repository> {
        self.for_dry_run(reference)
    }
}

impl Repository {
    #[deprecated(note = "use get_manifest(ManifestName::..)")]
    pub(crate) async fn manifest(
        &self,
        tag: Option<&str>,
        digest: Option<&Digest>,
    ) -> Result<RawManifest> {
        self.get_manifest(name_of(tag, digest)).await
    }

    #[deprecated(note = "use find_digest(ManifestName::..)")]
    pub(crate) async fn current_digest(
        &self,
        tag: Option<&str>,
        digest: Option<&Digest>,
    ) -> Result<Option<Digest>> {
        self.find_digest(name_of(tag, digest)).await
    }

    #[deprecated(
        note = "for a source use Client::list_tags, which applies registries.conf; else list_tags"
    )]
    pub(crate) async fn tags(&self) -> Result<Vec<String>> {
        self.list_tags().await
    }
}

fn name_of<'a>(tag: Option<&'a str>, digest: Option<&'a Digest>) -> ManifestName<'a> {
    digest.map_or(
        ManifestName::Tag(tag.unwrap_or("latest")),
        ManifestName::Digest,
    )
}

//! Gets a blob into a repository in the cheapest way: by finding it there, or by an upload.
//!
//! An upload begins by trying to mount the blob, which means having the registry link to it in
//! another of its repositories. A repository that is known to hold a blob is its home.

use reqwest::Method;

use super::{Presence, Repository};
use crate::base::error::Result;
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::Descriptor;
use crate::oci::registry::request::OpenBlob;

/// Up to this size, sending a blob again costs less than the round trip of asking for it.
const NOT_WORTH_ASKING: u64 = 1 << 20;

impl Repository {
    pub(crate) async fn probe_blob(&self, blob: &Descriptor) -> Result<Presence<()>> {
        let request = self.blob_request(Method::HEAD, blob);
        Ok(match self.probe(request).await? {
            Presence::Present(_) => {
                self.offer_for_mounting(&blob.digest);
                Presence::Present(())
            }
            Presence::Absent => Presence::Absent,
            Presence::Unknown(error) => Presence::Unknown(error),
        })
    }

    /// `source` is where the content comes from, if that is a registry too.
    pub(crate) async fn put_blob(
        &self,
        blob: &Descriptor,
        open: OpenBlob<'_>,
        source: Option<&Self>,
    ) -> Result<()> {
        let home = self.home_of(&blob.digest, source);
        let is_here = match &home {
            Some(home) => home == self.reference.repository(),
            None if blob.size <= NOT_WORTH_ASKING => false,
            None => self.probe_blob(blob).await?.if_sure().is_some(),
        };

        if !is_here {
            self.upload(blob, open, home.as_deref()).await?;
        }
        self.offer_for_mounting(&blob.digest);
        Ok(())
    }

    /// Notes that a blob is here, so that the registry's other repositories need no upload of it.
    pub(crate) fn offer_for_mounting(&self, digest: &Digest) {
        self.offer_from(self, digest);
    }

    /// Likewise for a repository of the same registry that is reached through another client.
    pub(crate) fn offer_from(&self, home: &Self, digest: &Digest) {
        lock(&self.host.blob_homes)
            .entry(digest.clone())
            .or_insert_with(|| home.reference.repository().to_owned());
    }

    /// Whether some repository of this registry is known to hold a blob.
    pub(crate) fn can_mount(&self, digest: &Digest) -> bool {
        lock(&self.host.blob_homes).contains_key(digest)
    }

    fn home_of(&self, digest: &Digest, source: Option<&Self>) -> Option<String> {
        if let Some(known) = lock(&self.host.blob_homes).get(digest) {
            return Some(known.clone());
        }

        let source = source.filter(|source| source.host.name == self.host.name)?;
        Some(source.reference.repository().to_owned())
    }
}

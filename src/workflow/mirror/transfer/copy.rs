//! Writes one job: the image, and then its attachments.

use super::inspect::{Inspector, warn_of_expiry};
use crate::base::error::Result;
use crate::base::reference::Digest;
use crate::oci::registry::{ManifestName, Repository};
use crate::oci::store::Transfers;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::job::{Job, ManifestWrite};
use crate::workflow::mirror::naming::keeper_tag;

/// Writes the jobs of one run, so that each blob crosses once.
pub(super) struct Copier<'a> {
    pub(super) context: &'a MirrorContext,
    transfers: Transfers,
    inspector: Inspector<'a>,
}

impl<'a> Copier<'a> {
    pub(super) fn new(jobs: &'a [Job], context: &'a MirrorContext) -> Self {
        let large_at_once = context.options.large_blobs_at_once.into();
        Self {
            context,
            transfers: Transfers::new(context.observer(), large_at_once),
            inspector: Inspector::new(jobs, context),
        }
    }

    pub(super) async fn copy(&self, job: &Job) -> Result<()> {
        for write in job.writes() {
            if write.is_attachment() {
                self.write_attachment(job, write).await.map_err(|error| {
                    error.about(format_args!("its attachment {}", write.manifest.digest()))
                })?;
            } else {
                self.write_image(job, write).await?;
            }
        }
        Ok(())
    }

    /// Tells what was saved up until all jobs were done.
    pub(super) fn finish(self) {
        self.inspector.warn_of_unreadable();
    }

    async fn write_image(&self, job: &Job, write: &ManifestWrite) -> Result<()> {
        let content = job.image.content(self.context).await?;
        warn_of_expiry(job, content, write, self.context).await;
        self.inspector.warn_of_unlisted(job, content).await;

        self.write_manifest(job, write).await
    }

    async fn write_attachment(&self, job: &Job, write: &ManifestWrite) -> Result<()> {
        self.write_manifest(job, write).await?;

        // With no name, it is found through its subject.
        if write.names.is_empty()
            && let Some(repository) = job.place.repository()
            && let Some(subject) = &write.subject
        {
            repository.put_referrer(&write.manifest, subject).await?;
        }
        Ok(())
    }

    /// The names go last, so that none ever leads to an incomplete image.
    async fn write_manifest(&self, job: &Job, write: &ManifestWrite) -> Result<()> {
        let target = job.place.store();
        self.transfers
            .put_parts(&write.parts, &write.source, &target)
            .await?;

        let notes = (!write.is_attachment()).then_some(&job.image.notes);
        for name in &write.names {
            if let Some(repository) = job.place.repository()
                && let Some(old) = &name.current
            {
                keep(old, repository).await?;
            }
            job.place.put(&write.manifest, &name.name, notes).await?;
        }
        Ok(())
    }
}

/// Gives a keeper tag to an image that loses its own, since a cluster may have pinned it.
async fn keep(digest: &Digest, repository: &Repository) -> Result<()> {
    let manifest = repository
        .get_manifest(ManifestName::Digest(digest))
        .await?;
    let tag = keeper_tag(digest);
    repository.put_manifest(&manifest, Some(&tag)).await?;
    Ok(())
}

//! Writes one job: the image, and then its attachments.

use std::collections::BTreeSet;

use futures_util::future::try_join;

use super::inspect::{Inspector, first_image, warn_of_expiry};
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Digest;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Presence, Repository};
use crate::oci::store::Transfers;
use crate::oci::store::attachments::Attachment;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::job::{Job, ManifestWrite, TargetName};
use crate::workflow::mirror::naming::keeper_tag;
use crate::workflow::mirror::survey::Surveyor;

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
        let mut attachments = Vec::new();
        for write in job.writes() {
            match &write.subject {
                Some(subject) => attachments.push((subject, write)),
                None => self.write_image(job, write).await?,
            }
        }

        // Those of one subject stand together, and after the subject itself.
        for of_subject in attachments.chunk_by(|(one, _), (next, _)| one == next) {
            let (subject, _) = of_subject[0];
            let writes = of_subject.iter().map(|(_, write)| *write).collect();
            self.write_attachments(job, subject, writes).await?;
        }
        Ok(())
    }

    /// Tells what was saved up until all jobs were done.
    pub(super) fn finish(self) {
        self.inspector.warn_of_unreadable();
    }

    async fn write_image(&self, job: &Job, write: &ManifestWrite) -> Result<()> {
        self.inspect_and_put_blobs(job, write).await?;
        self.write_manifest(job, write).await
    }

    /// A blob is inspected first and sent second, so that it is downloaded once.
    async fn inspect_and_put_blobs(&self, job: &Job, write: &ManifestWrite) -> Result<()> {
        let content = job.image.content(self.context).await?;
        self.inspector.warn_of_unlisted(job, content).await;

        let target = job.place.store();
        let labelled = first_image(write).and_then(RawManifest::image);
        let is_config = |blob: &Descriptor| labelled.is_some_and(|image| image.config == *blob);
        let (config, others): (Vec<_>, Vec<_>) =
            write.parts.blobs.iter().cloned().partition(is_config);

        let put_config = async {
            warn_of_expiry(job, content, write, self.context).await;
            self.transfers
                .put_blobs(&config, &write.source, &target)
                .await
        };
        let put_others = self.transfers.put_blobs(&others, &write.source, &target);
        try_join(put_config, put_others).await?;
        Ok(())
    }

    async fn write_attachments(
        &self,
        job: &Job,
        subject: &Digest,
        writes: Vec<&ManifestWrite>,
    ) -> Result<()> {
        let mut referrers: Vec<&RawManifest> = Vec::new();
        for write in writes {
            self.write_attachment(job, subject, write)
                .await
                .map_err(|error| {
                    error.about(format_args!("its attachment {}", write.manifest.digest()))
                })?;

            // With no name, it is found through its subject.
            if write.names.is_empty() {
                referrers.push(&write.manifest);
            }
        }

        let Some(repository) = job.place.repository() else {
            return Ok(());
        };
        repository
            .put_referrers(&referrers, subject)
            .await
            .map_err(|error| error.about(format_args!("the referrers of {subject}")))
    }

    /// Signatures that the target would not show may be others', and are never written over. It is
    /// asked again now that the image is there, since it may not have known the repository before.
    async fn write_attachment(
        &self,
        job: &Job,
        subject: &Digest,
        write: &ManifestWrite,
    ) -> Result<()> {
        let Some(tag) = write
            .names
            .iter()
            .find(|name| name.current.doubt().is_some())
        else {
            return self.write_manifest(job, write).await;
        };

        let attachment = Attachment {
            manifest: write.manifest.clone(),
            subject: subject.clone(),
            tag: Some(tag.name.clone()),
        };
        let surveyor = Surveyor::new(self.context);
        let no_referrers = BTreeSet::new();
        let survey = surveyor.write_for_attachment(job, &attachment, &no_referrers);
        let Some(write) = survey.await? else {
            return Ok(());
        };

        if let Some(doubt) = write.names.iter().find_map(|name| name.current.doubt()) {
            return Err(not_written(&tag.name, doubt.clone()));
        }
        self.write_manifest(job, &write).await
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
                && let Some(old) = self.displaced(name, &write.manifest, repository).await?
            {
                if notes.is_some_and(|notes| notes.must_be_first) && old != *write.manifest.digest()
                {
                    return Err(holds_unread_catalog(&name.name));
                }
                keep(&old, repository).await?;
            }
            job.place.put(&write.manifest, &name.name, notes).await?;
        }
        Ok(())
    }

    /// The image that loses this tag to `manifest`, if one does.
    async fn displaced(
        &self,
        tag: &TargetName,
        manifest: &RawManifest,
        repository: &Repository,
    ) -> Result<Option<Digest>> {
        let name = &tag.name;
        match &tag.current {
            Presence::Present(old) => return Ok(Some(old.clone())),
            Presence::Absent => return Ok(None),
            // A tag that spells out the digest is no other image's.
            Presence::Unknown(_) if name.contains(manifest.digest().hex()) => return Ok(None),
            Presence::Unknown(_) => {}
        }

        // Some registries speak of a repository only once it holds a manifest.
        repository.put_manifest(manifest, None).await?;
        let current = repository.find_digest(ManifestName::Tag(name)).await;
        let current = current.map_err(|error| not_written(name, error))?;

        let old = current.filter(|old| old != manifest.digest());
        if let Some(old) = &old {
            let place = repository.name();
            let warning = format!("in {place}, {name} moves away from {old}, which is kept");
            self.context.observer().warn(&warning);
        }
        Ok(old)
    }
}

fn holds_unread_catalog(tag: &str) -> Error {
    let message = format!(
        "the tag {tag} stays as it is, since it holds an earlier catalog that could not be read"
    );
    Error::invalid(message).with_hint(MirrorHint::RetryOrStartAfresh)
}

fn not_written(tag: &str, doubt: Error) -> Error {
    doubt.about(format_args!(
        "the tag {tag} is not written, since the target will not say what it holds now"
    ))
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

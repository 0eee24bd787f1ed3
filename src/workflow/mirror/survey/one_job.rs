//! Compares one image and its attachments with what the target has.

use futures_util::future::{try_join, try_join_all};

use crate::base::error::Result;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Repository};
use crate::oci::store::attachments::{Attachment, is_cumulative_tag};
use crate::oci::store::{self, OncePerBlob, Parts, Resolved, Store};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::RecordedAttachment;
use crate::workflow::mirror::image::found_nowhere;
use crate::workflow::mirror::job::{Job, JobWork, ManifestWrite, TargetName};
use crate::workflow::mirror::parallel::in_parallel;
use crate::workflow::mirror::signatures;

/// Asks the target about jobs, and about each blob only once.
pub(super) struct Surveyor<'a> {
    pub(super) context: &'a MirrorContext,
    /// Whether a repository has a blob.
    presence: OncePerBlob<bool>,
}

/// What the target has of one attachment.
enum AttachmentState {
    /// It is not there, and its name is free or may be taken over.
    Absent,
    Present,
    /// Its tag holds another manifest, which has all of its signatures.
    Included,
    /// Its tag holds signatures that the target's owners have added, which must stay.
    BesideOthers(Box<RawManifest>),
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(context: &'a MirrorContext) -> Self {
        Self {
            context,
            presence: OncePerBlob::default(),
        }
    }

    /// All that must be written for a job.
    pub(super) async fn work_for(&self, job: &Job) -> Result<JobWork> {
        if job.image.is_elsewhere() {
            if !job.has_arrived(self.context).await? {
                return Err(found_nowhere());
            }
            return Ok(JobWork::default());
        }

        let mut writes = Vec::new();
        if let Some(write) = self.write_for_image(job).await? {
            writes.push(write);
        }

        let attachments = job.image.attachments(self.context).await?;
        let mut surveys = Vec::new();
        for attachment in &attachments {
            surveys.push(self.write_for_attachment(job, attachment));
        }
        writes.extend(try_join_all(surveys).await?.into_iter().flatten());

        Ok(JobWork {
            writes,
            attachments: attachments.iter().map(recorded).collect(),
        })
    }

    /// Looks up only what the record says of a job: its digest and its attachments.
    pub(super) async fn record_only(&self, job: &Job) -> Result<JobWork> {
        let digest = job.image.digest(self.context);
        let attachments = job.image.attachments(self.context);
        let (_, attachments) = try_join(digest, attachments).await?;

        Ok(JobWork {
            writes: Vec::new(),
            attachments: attachments.iter().map(recorded).collect(),
        })
    }

    /// `None` if the target has the image under each of its names.
    async fn write_for_image(&self, job: &Job) -> Result<Option<ManifestWrite>> {
        let (digest, mut names) =
            try_join(job.image.digest(self.context), job.names_at_target()).await?;

        // Only a registry vouches for the content behind a name.
        if job.place.repository().is_some() {
            names.retain(|name| !name.points_to(digest));
        }
        if names.is_empty() && !self.context.options.rechecks {
            return Ok(None);
        }

        let content = job.image.content(self.context).await?;
        let mut write = self.unnamed_write(job, content).await?;
        write.names = names;
        Ok((!write.is_empty()).then_some(write))
    }

    /// `None` if the target has the attachment.
    async fn write_for_attachment(
        &self,
        job: &Job,
        attachment: &Attachment,
    ) -> Result<Option<ManifestWrite>> {
        let name = match job.place.name_of(attachment, &job.image.reference) {
            Some(name) => Some(job.look_up(name).await?),
            None => None,
        };
        let state = match job.place.repository() {
            Some(repository) => state_in_registry(attachment, name.as_ref(), repository).await?,
            // Only a registry vouches for the content behind a name.
            None => AttachmentState::Absent,
        };

        let own = Resolved {
            store: job.image.content(self.context).await?.store.clone(),
            root: attachment.manifest.clone(),
            tag: None,
        };
        let wanted = match state {
            AttachmentState::Included => return Ok(None),
            AttachmentState::Present => return self.recheck(job, attachment, &own).await,
            AttachmentState::Absent => own,
            AttachmentState::BesideOthers(theirs) => {
                signatures::joined(own, &theirs, &self.context.source_client).await?
            }
        };

        let mut write = self.unnamed_write(job, &wanted).await?;
        write.names = name.into_iter().collect();
        write.subject = Some(attachment.subject.clone());
        Ok(Some(write))
    }

    /// What the target has lost of an attachment that it lists, if the options say to look.
    async fn recheck(
        &self,
        job: &Job,
        attachment: &Attachment,
        content: &Resolved,
    ) -> Result<Option<ManifestWrite>> {
        if !self.context.options.rechecks {
            return Ok(None);
        }

        let mut write = self.unnamed_write(job, content).await?;
        write.subject = Some(attachment.subject.clone());
        Ok((!write.is_empty()).then_some(write))
    }

    /// A write of the parts that the target lacks, with no name and no subject yet.
    async fn unnamed_write(&self, job: &Job, content: &Resolved) -> Result<ManifestWrite> {
        let target = job.place.store();
        let parts = self.lacking_parts(content, &target).await?;

        // Within one registry, blobs can be mounted from the source's repository.
        if let Some(from) = content.store.repository()
            && let Some(to) = target.repository()
            && from.host_name() == to.host_name()
        {
            for blob in &parts.blobs {
                to.offer_from(from, &blob.digest);
            }
        }

        Ok(ManifestWrite {
            manifest: content.root.clone(),
            source: content.store.clone(),
            parts,
            names: Vec::new(),
            subject: None,
        })
    }

    async fn lacking_parts(&self, content: &Resolved, target: &Store) -> Result<Parts> {
        let rechecks = self.context.options.rechecks;

        // A manifest that a trusted store has is left out, with all that is below it.
        let trusted = if rechecks { None } else { Some(target) };
        let limits = self.context.limits();
        let mut parts = store::parts(&content.store, &content.root, trusted, limits).await?;

        if rechecks && target.repository().is_some() {
            let mut questions = Vec::new();
            for child in &parts.manifests {
                questions.push(target.has_complete(child.digest(), None));
            }
            let answers = try_join_all(questions).await?;
            parts.manifests = without_present(parts.manifests, answers);
        }

        let questions = parts.blobs.iter().map(|blob| self.has_blob(target, blob));
        let answers = in_parallel(questions).await;
        let answers = answers.into_iter().collect::<Result<_>>()?;
        parts.blobs = without_present(parts.blobs, answers);

        Ok(parts)
    }

    async fn has_blob(&self, target: &Store, blob: &Descriptor) -> Result<bool> {
        let answer = self.presence.in_repository(target, blob);
        let is_there = answer.get_or_try_init(|| target.has_blob(blob)).await?;
        Ok(*is_there)
    }
}

/// `tag` is `None` for a referrer, which is found through its subject.
async fn state_in_registry(
    attachment: &Attachment,
    tag: Option<&TargetName>,
    repository: &Repository,
) -> Result<AttachmentState> {
    let digest = attachment.manifest.digest();
    let Some(tag) = tag else {
        let referrers = repository.referrers(&attachment.subject).await?;
        if referrers.iter().any(|listed| listed.digest == *digest) {
            return Ok(AttachmentState::Present);
        }
        return Ok(AttachmentState::Absent);
    };

    let Some(current) = &tag.current else {
        return Ok(AttachmentState::Absent);
    };
    if current == digest {
        return Ok(AttachmentState::Present);
    }

    let theirs = repository
        .get_manifest(ManifestName::Digest(current))
        .await?;
    if signatures::has_all_of(&theirs, &attachment.manifest) {
        Ok(AttachmentState::Included)
    } else if is_cumulative_tag(&tag.name) {
        Ok(AttachmentState::BesideOthers(Box::new(theirs)))
    } else {
        Ok(AttachmentState::Absent)
    }
}

/// `is_present` has an answer for each item.
fn without_present<T>(items: Vec<T>, is_present: Vec<bool>) -> Vec<T> {
    std::iter::zip(items, is_present)
        .filter(|(_, is_present)| !is_present)
        .map(|(item, _)| item)
        .collect()
}

fn recorded(attachment: &Attachment) -> RecordedAttachment {
    RecordedAttachment {
        digest: attachment.manifest.digest().to_string(),
        subject: attachment.subject.to_string(),
        tag: attachment.tag.clone(),
    }
}

//! Compares one image and its attachments with what the target has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use futures_util::future::{try_join, try_join_all};

use super::contents::contents_of;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Presence, Repository};
use crate::oci::store::attachments::{Attachment, is_cumulative_tag};
use crate::oci::store::{self, OncePerBlob, Parts, Resolved, Store};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::RecordedAttachment;
use crate::workflow::mirror::formats::state::FarBlobs;
use crate::workflow::mirror::image::found_nowhere;
use crate::workflow::mirror::job::{Job, JobWork, ManifestWrite, TargetName};
use crate::workflow::mirror::parallel::in_parallel;
use crate::workflow::mirror::signatures;

/// Asks the target about jobs, and about each blob only once.
pub(crate) struct Surveyor<'a> {
    pub(super) context: &'a MirrorContext,
    /// Whether a repository has a blob.
    presence: OncePerBlob<bool>,
    /// What an export need not bring.
    pub(super) far_blobs: FarBlobs,
    /// The sizes of those of them that an image has.
    pub(super) left_out: Mutex<BTreeMap<Digest, u64>>,
    /// The blobs that an export came without, and that are not in the repository that it named.
    pub(super) lost: Mutex<BTreeSet<String>>,
}

/// What the target has of one attachment.
enum AttachmentState {
    /// It is not there, and its name is free or may be taken over.
    Absent,
    /// The target would not say. It is planned as if absent, and asked again before the write.
    Unknown,
    Present,
    /// Its tag holds another manifest, which has all of its signatures.
    Included,
    /// Its tag holds signatures that the target's owners have added, which must stay.
    BesideOthers(Box<RawManifest>),
}

impl<'a> Surveyor<'a> {
    pub(crate) fn new(context: &'a MirrorContext) -> Self {
        Self {
            context,
            presence: OncePerBlob::default(),
            far_blobs: FarBlobs::new(),
            left_out: Mutex::default(),
            lost: Mutex::default(),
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
        let contents = contents_of(job, &attachments, writes.is_empty(), self.context).await?;
        let listed = referrers_at_target(job, &attachments).await?;
        let mut surveys = Vec::new();
        for attachment in &attachments {
            surveys.push(self.write_for_attachment(job, attachment, &listed));
        }
        writes.extend(try_join_all(surveys).await?.into_iter().flatten());

        Ok(JobWork {
            writes,
            contents,
            attachments: attachments.iter().map(recorded).collect(),
        })
    }

    /// Looks up only what the record says of a job: its digest and its attachments.
    pub(super) async fn record_only(&self, job: &Job) -> Result<JobWork> {
        // Another shard's directory has it, and only its name is known here.
        if job.image.is_elsewhere() {
            return Ok(JobWork::default());
        }

        let digest = job.image.digest(self.context);
        let attachments = job.image.attachments(self.context);
        let (_, attachments) = try_join(digest, attachments).await?;

        Ok(JobWork {
            writes: Vec::new(),
            contents: contents_of(job, &attachments, false, self.context).await?,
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

    /// `None` if the target has the attachment. `listed` are the referrers that it surely has.
    pub(crate) async fn write_for_attachment(
        &self,
        job: &Job,
        attachment: &Attachment,
        listed: &BTreeSet<Digest>,
    ) -> Result<Option<ManifestWrite>> {
        let name = match job.place.name_of(attachment, &job.image.reference) {
            Some(name) => Some(job.look_up(name).await?),
            None => None,
        };
        let state = match (job.place.repository(), &name) {
            (Some(repository), Some(tag)) => state_of_tag(attachment, tag, repository).await?,
            (Some(_), None) if listed.contains(attachment.manifest.digest()) => {
                AttachmentState::Present
            }
            // Only a registry vouches for the content behind a name.
            _ => AttachmentState::Absent,
        };

        let own = Resolved {
            store: job.image.content(self.context).await?.store.clone(),
            root: attachment.manifest.clone(),
            tag: None,
        };
        let mut write = match state {
            AttachmentState::Included => return Ok(None),
            AttachmentState::Present => return self.recheck(job, attachment, &own).await,
            AttachmentState::Absent | AttachmentState::Unknown => {
                self.unnamed_write(job, &own).await?
            }
            AttachmentState::BesideOthers(theirs) => self.joined_write(job, own, &theirs).await?,
        };

        write.names = name.into_iter().collect();
        write.subject = Some(attachment.subject.clone());
        Ok(Some(write))
    }

    /// A write of our signatures together with `theirs`, which the target has under the same tag.
    async fn joined_write(
        &self,
        job: &Job,
        ours: Resolved,
        theirs: &RawManifest,
    ) -> Result<ManifestWrite> {
        let mut only_theirs = layer_digests(theirs);
        for digest in layer_digests(&ours.root) {
            only_theirs.remove(&digest);
        }

        let joined = signatures::joined(ours, theirs, &self.context.source_client).await?;
        let mut write = self.unnamed_write(job, &joined).await?;
        // The source cannot supply those, whatever the target has answered about them.
        write
            .parts
            .blobs
            .retain(|blob| !only_theirs.contains(&blob.digest));
        Ok(write)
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
                questions.push(target.surely_has_image(child.digest(), None));
            }
            let answers = try_join_all(questions).await?;
            parts.manifests = without_present(parts.manifests, answers);
        }

        let questions = parts.blobs.iter().map(|blob| self.has_blob(target, blob));
        let answers = in_parallel(questions).await;
        let answers = answers.into_iter().collect::<Result<_>>()?;
        parts.blobs = without_present(parts.blobs, answers);

        self.leave_out_far_blobs(&mut parts);
        for blob in &parts.blobs {
            if let Some(home) = content.store.left_to(&blob.digest) {
                self.find_left_out(blob, home, target).await?;
            }
        }
        Ok(parts)
    }

    /// Makes sure that the target has a blob which an export came without. It is mounted from there.
    async fn find_left_out(
        &self,
        blob: &Descriptor,
        home: &Repository,
        target: &Store,
    ) -> Result<()> {
        // The image's own repository has been asked, and another may have been found to have it.
        let is_own = target
            .repository()
            .is_some_and(|own| own.name() == home.name());
        if is_own && home.can_mount(&blob.digest) {
            lock(&self.lost).remove(&blob.digest.to_string());
            return Ok(());
        }
        if home.probe_blob(blob).await?.known()?.is_some() {
            return Ok(());
        }

        lock(&self.lost).insert(blob.digest.to_string());
        let message = format!(
            "the blob {} is neither in the export nor in {}",
            blob.digest,
            home.name()
        );
        Err(Error::new(ErrorKind::NotFound, message).with_hint(MirrorHint::ExportAgain))
    }

    fn leave_out_far_blobs(&self, parts: &mut Parts) {
        let is_far = |blob: &mut Descriptor| self.far_blobs.contains_key(&blob.digest);
        for blob in parts.blobs.extract_if(.., is_far) {
            lock(&self.left_out).insert(blob.digest, blob.size);
        }
    }

    async fn has_blob(&self, target: &Store, blob: &Descriptor) -> Result<bool> {
        let answer = self.presence.in_repository(target, blob);
        let is_there = answer
            .get_or_try_init(|| target.surely_has_blob(blob))
            .await?;
        Ok(*is_there)
    }
}

/// The referrers that the target surely lists for the attachments' subjects. Writing one of the
/// others again does no harm.
async fn referrers_at_target(job: &Job, attachments: &[Attachment]) -> Result<BTreeSet<Digest>> {
    let Some(repository) = job.place.repository() else {
        return Ok(BTreeSet::new());
    };

    let referrers = attachments.iter().filter(|it| it.tag.is_none());
    let subjects: BTreeSet<&Digest> = referrers.map(|referrer| &referrer.subject).collect();
    let mut questions = Vec::new();
    for subject in subjects {
        questions.push(repository.probe_referrers(subject));
    }

    let answers = try_join_all(questions).await?;
    let entries = answers.iter().filter_map(Presence::if_sure).flatten();
    Ok(entries.map(|entry| entry.digest.clone()).collect())
}

async fn state_of_tag(
    attachment: &Attachment,
    tag: &TargetName,
    repository: &Repository,
) -> Result<AttachmentState> {
    let digest = attachment.manifest.digest();
    let current = match &tag.current {
        Presence::Present(current) => current,
        Presence::Absent => return Ok(AttachmentState::Absent),
        Presence::Unknown(_) => return Ok(AttachmentState::Unknown),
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

fn layer_digests(manifest: &RawManifest) -> BTreeSet<Digest> {
    let layers = manifest.image().into_iter().flat_map(|image| &image.layers);
    layers.map(|layer| layer.digest.clone()).collect()
}

/// `is_present` has an answer for each item.
fn without_present<T>(items: Vec<T>, is_present: Vec<bool>) -> Vec<T> {
    std::iter::zip(items, is_present)
        .filter(|(_, is_present)| !is_present)
        .map(|(item, _)| item)
        .collect()
}

fn recorded(attachment: &Attachment) -> RecordedAttachment {
    let signatures = match attachment.tag {
        Some(_) => signatures::fingerprints(&attachment.manifest),
        None => BTreeSet::new(),
    };
    RecordedAttachment {
        digest: attachment.manifest.digest().to_string(),
        subject: attachment.subject.to_string(),
        tag: attachment.tag.clone(),
        signatures,
    }
}

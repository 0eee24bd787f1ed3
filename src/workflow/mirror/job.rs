//! One image on its way to one place: what must be written for it, and what came of it.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::context::MirrorContext;
use super::formats::{ImageRole, RecordedAttachment, RecordedContents, RecordedImage};
use super::image::SelectedImage;
use super::naming::Placement;
use super::target::TargetPlace;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::RawManifest;
use crate::oci::registry::Presence;
use crate::oci::store::{Parts, Store};

/// One image on its way to one place. A mapping may send an image to several.
pub(super) struct Job {
    pub(super) image: Arc<SelectedImage>,
    pub(super) placement: Placement,
    pub(super) place: TargetPlace,
    /// Whether this shard has a hand in it.
    pub(super) is_own: bool,
    /// What the survey found; `None` if it was not surveyed.
    pub(super) work: Option<Result<JobWork>>,
    /// Of the blobs that must cross, those that no earlier job brings.
    pub(super) bytes: u64,
}

/// What must be written for a job, and the attachments that it has.
#[derive(Default)]
pub(super) struct JobWork {
    /// The image first, and each attachment after its subject.
    pub(super) writes: Vec<ManifestWrite>,
    pub(super) attachments: Vec<RecordedAttachment>,
    /// Empty unless a record is to be written.
    pub(super) contents: RecordedContents,
}

/// A manifest that the target lacks, or lacks a name for.
pub(super) struct ManifestWrite {
    pub(super) manifest: RawManifest,
    pub(super) source: Store,
    /// What the target lacks of it.
    pub(super) parts: Parts,
    /// The names to write.
    pub(super) names: Vec<TargetName>,
    /// What an attachment is about; `None` for the image itself.
    pub(super) subject: Option<Digest>,
}

/// A name at the target: a tag in a registry, and a whole reference in a directory.
pub(super) struct TargetName {
    pub(super) name: String,
    /// What it points to before the run.
    pub(super) current: Presence<Digest>,
}

/// What came of a job.
pub(crate) struct ImageOutcome {
    pub(crate) reference: Reference,
    pub(crate) record: RecordedImage,
    pub(crate) status: ImageStatus,
    /// Of the blobs that had to cross, those that no earlier job brought.
    pub(crate) bytes: u64,
}

/// How a job ended.
#[derive(Clone, Debug)]
pub(crate) enum ImageStatus {
    Copied,
    Unchanged,
    /// A run would copy it.
    Planned,
    /// Another shard has yet to bring an image that it needs, and will write it then.
    Waiting,
    OtherShard,
    Failed(Error),
}

impl ImageStatus {
    pub(crate) fn error(&self) -> Option<&Error> {
        match self {
            Self::Failed(error) => Some(error),
            _ => None,
        }
    }
}

impl Job {
    pub(super) fn role(&self) -> ImageRole {
        self.image.notes.kind
    }

    /// None, unless it was surveyed with success.
    pub(super) fn writes(&self) -> &[ManifestWrite] {
        match &self.work {
            Some(Ok(work)) => &work.writes,
            Some(Err(_)) | None => &[],
        }
    }

    /// Whether the target has all of it already, as far as the survey shows.
    pub(super) fn is_unchanged(&self) -> bool {
        self.writes().iter().all(ManifestWrite::changes_nothing)
    }

    pub(super) fn record(&self, status: &ImageStatus) -> RecordedImage {
        let (attachments, contents) = match &self.work {
            Some(Ok(work)) => (work.attachments.clone(), work.contents.clone()),
            Some(Err(_)) | None => Default::default(),
        };
        RecordedImage {
            source: self.image.name.clone(),
            kind: self.role(),
            digest: self.image.known_digest().map(Digest::to_string),
            destination: self.place.describe(),
            tags: self.placement.tags.clone(),
            found_in: self.image.notes.found_in.iter().cloned().collect(),
            attachments,
            contents,
            incomplete: status.error().is_some() || matches!(self.work, Some(Err(_))),
            channels: self.image.notes.channels.clone(),
        }
    }

    pub(super) fn outcome(&self, status: ImageStatus) -> ImageOutcome {
        ImageOutcome {
            reference: self.image.reference.clone(),
            record: self.record(&status),
            status,
            bytes: self.bytes,
        }
    }

    /// Asks the target what each of the image's names points to.
    pub(super) async fn names_at_target(&self) -> Result<Vec<TargetName>> {
        let mut lookups = Vec::new();
        for name in self.place.names(&self.image.reference, &self.placement) {
            lookups.push(self.look_up(name));
        }
        try_join_all(lookups).await
    }

    pub(super) async fn look_up(&self, name: String) -> Result<TargetName> {
        let current = self.place.digest_of(&name).await?;
        Ok(TargetName { name, current })
    }

    /// Whether each of its names at the target leads to it, or to some image if its digest cannot
    /// be known.
    pub(super) async fn has_arrived(&self, context: &MirrorContext) -> Result<bool> {
        let mut held = Vec::new();
        for name in self.names_at_target().await? {
            let current = name.current.known().map_err(|error| {
                error.about(format_args!("{}:{}", self.place.describe(), name.name))
            })?;
            match current {
                Some(digest) => held.push(digest),
                None => return Ok(false),
            }
        }

        if self.image.is_elsewhere() && self.image.known_digest().is_none() {
            return Ok(true);
        }
        let wanted = self.image.digest(context).await;
        let wanted = wanted.map_err(|error| error.about(&self.image.name))?;
        Ok(held.iter().all(|digest| digest == wanted))
    }

    /// Why the target would not say what one of the job's names holds, if it would not.
    pub(super) fn doubt(&self) -> Option<&Error> {
        let mut names = self.writes().iter().flat_map(|write| &write.names);
        names.find_map(|name| name.current.doubt())
    }
}

impl TargetName {
    pub(super) fn points_to(&self, digest: &Digest) -> bool {
        self.current.if_sure() == Some(digest)
    }
}

impl ManifestWrite {
    pub(super) fn is_attachment(&self) -> bool {
        self.subject.is_some()
    }

    /// Whether there is nothing to write.
    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.parts.blobs.is_empty() && self.parts.manifests.is_empty()
    }

    /// A directory's entry is written again for its notes, even if the content is all there.
    pub(super) fn changes_nothing(&self) -> bool {
        let digest = self.manifest.digest();
        self.parts.blobs.is_empty()
            && !self.names.is_empty()
            && self.names.iter().all(|name| name.points_to(digest))
    }
}

//! Gives each image its place, and finds out what the target lacks. Nothing is written.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{try_join, try_join_all};

use super::selection::Selection;
use super::source::{Origin, Source, nowhere};
use super::target::{Slot, Target};
use super::{Mirror, in_parallel, signatures};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Digest, Reference};
use crate::base::wording::{first_few, list};
use crate::oci::image::{Descriptor, RawManifest, total_size};
use crate::oci::store::attachments::{Attachment, is_cumulative_tag};
use crate::oci::store::{self, OncePerBlob, Parts, Resolved, Store};
use crate::workflow::mirror::formats::{
    Kind, Placement, RecordedAttachment, RecordedImage, contested_tags,
};

/// Reading one of the target's manifests to find blobs for mounting pays if this much might be spared.
const BYTES_WORTH_A_REQUEST: u64 = 16 << 10;

/// One image on its way to one place.
pub(crate) struct Job<'a> {
    pub(crate) source: &'a Source,
    pub(crate) placement: Placement,
    pub(super) slot: Slot<'a>,
    /// Whether this shard has a hand in it.
    pub(super) is_own: bool,
    /// `None` if it was not surveyed.
    pub(super) work: Option<Result<Work>>,
    /// Of the blobs that must cross, those that no earlier job brings.
    pub(crate) bytes: u64,
}

#[derive(Default)]
pub(super) struct Work {
    /// The image first, and each attachment after its subject.
    pub(super) writes: Vec<Write>,
    pub(super) attachments: Vec<RecordedAttachment>,
}

/// A manifest that the target lacks, or lacks a name for.
pub(super) struct Write {
    pub(super) manifest: RawManifest,
    pub(super) source: Store,
    /// What the target lacks of it.
    pub(super) parts: Parts,
    /// Each name to write, with what it points to now.
    pub(super) names: Vec<(String, Option<Digest>)>,
    /// `None` for the image itself.
    pub(super) subject: Option<Digest>,
}

pub(crate) struct Plan<'a> {
    pub(super) mirror: &'a Mirror,
    pub(super) target: &'a Target,
    pub(super) selection: &'a Selection,
    /// In the order of the sources' names.
    pub(crate) jobs: Vec<Job<'a>>,
}

/// Whether a repository has a blob.
type Presence = OncePerBlob<bool>;

impl<'a> Plan<'a> {
    /// Fails if a name is not valid, or different images claim one tag.
    pub(crate) async fn new(
        mirror: &'a Mirror,
        target: &'a Target,
        selection: &'a Selection,
    ) -> Result<Self> {
        let mut own: BTreeSet<&Reference> = BTreeSet::new();
        for kind in [Kind::Image, Kind::Bundle, Kind::Catalog] {
            // Whichever shard is the last to finish a bundle's images writes the bundle, so each has a hand in it.
            for source in selection
                .sources
                .values()
                .filter(|source| source.notes.kind == kind)
            {
                let has_a_hand = mirror.shard.owns(&source.reference)
                    || source.notes.needs.iter().any(|need| own.contains(need));
                // What one directory lacks, the next lacks too, and says so when it is verified.
                let is_passed_on = matches!(
                    (&source.origin, target),
                    (Origin::Elsewhere, Target::Directory(_))
                );
                own.extend((has_a_hand && !is_passed_on).then_some(&source.reference));
            }
        }
        let mut jobs = Vec::new();
        for source in selection.sources.values() {
            let is_own = own.contains(&source.reference);
            let slots = target.slots(&source.reference, &source.notes)?.into_iter();
            jobs.extend(slots.map(|(slot, placement)| Job {
                source,
                placement,
                slot,
                is_own,
                work: None,
                bytes: 0,
            }));
        }
        let plan = Self {
            mirror,
            target,
            selection,
            jobs,
        };
        plan.refuse_collisions().await.map(|()| plan)
    }

    async fn refuse_collisions(&self) -> Result<()> {
        let contested = contested_tags(self.jobs.iter().map(|job| &job.placement));
        let clash = async |(tag, claimants): (&Reference, &Vec<usize>)| {
            let mut by_digest = BTreeMap::new();
            for source in claimants.iter().map(|&position| self.jobs[position].source) {
                // An image that cannot be found fails by itself later.
                by_digest.extend(
                    source
                        .digest(self.mirror)
                        .await
                        .map(|digest| (digest, &source.reference)),
                );
            }
            let sources: BTreeSet<&Reference> = by_digest.into_values().collect();
            (sources.len() > 1).then(|| format!("{} would all become {tag}", list(sources, "and")))
        };
        let clashes: Vec<String> = in_parallel(contested.iter().map(clash))
            .await
            .into_iter()
            .flatten()
            .collect();
        if clashes.is_empty() {
            return Ok(());
        }

        let message = format!(
            "different images claim one tag: {}",
            first_few(clashes, 5).join("; ")
        );
        Err(Error::invalid(message).with_help(
            "nothing was written; part them with `--keep-host` or a deeper path, leave out the tags of NAME:TAG@DIGEST with `--drop-pinned-tags`, or `--exclude` one",
        ))
    }

    /// With `for_record`, the digests and attachments of other shards' images are looked up too.
    pub(crate) async fn survey(&mut self, for_record: bool, on_each: &dyn Fn()) {
        let (mirror, presence) = (self.mirror, Presence::default());
        let tasks = self.jobs.iter_mut().map(async |job| {
            if job.is_own {
                job.work = Some(job.survey(mirror, &presence).await);
            } else if for_record {
                let found =
                    try_join(job.source.digest(mirror), job.source.attachments(mirror)).await;
                job.work = Some(found.map(|(_, attachments)| Work {
                    attachments: recorded(&attachments),
                    ..Work::default()
                }));
            }
            on_each();
        });
        in_parallel(tasks).await;
        self.count_bytes();
        self.find_blobs_to_mount().await;
        self.count_bytes();
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.jobs
            .iter()
            .fold(0, |sum, job| job.bytes.saturating_add(sum))
    }

    fn count_bytes(&mut self) {
        let mut counted = BTreeSet::new();
        for job in &mut self.jobs {
            let store = job.slot.store();
            let crosses = |blob: &&Descriptor| {
                !store
                    .repository()
                    .is_some_and(|repository| repository.can_mount(&blob.digest))
                    && counted.insert((store.host().to_owned(), blob.digest.clone()))
            };
            job.bytes = total_size(
                job.writes()
                    .iter()
                    .flat_map(|write| &write.parts.blobs)
                    .filter(crosses),
            );
        }
    }

    /// A new image often shares layers with one that an earlier run brought.
    async fn find_blobs_to_mount(&self) {
        let limits = &self.mirror.client.settings().limits;
        let unchanged = self.jobs.iter().filter(|job| {
            job.is_own && matches!(&job.work, Some(Ok(work)) if work.writes.is_empty())
        });
        let offer = async |job: &Job<'_>| {
            let Slot::Registry(repository) = &job.slot else {
                return None;
            };
            let root = repository
                .manifest(None, Some(job.source.known_digest()?))
                .await
                .ok()?;
            let parts = store::parts(&job.slot.store(), &root, None, limits)
                .await
                .ok()?;
            parts
                .blobs
                .iter()
                .for_each(|blob| repository.offer_for_mounting(&blob.digest));
            Some(())
        };
        let worth_reading =
            usize::try_from(self.bytes() / BYTES_WORTH_A_REQUEST).unwrap_or(usize::MAX);
        in_parallel(unchanged.take(worth_reading).map(offer)).await;
    }

    /// The target's repositories that would be written to and have no tag. Some registries want them made beforehand.
    pub(crate) async fn new_repositories(&self) -> Result<Vec<String>> {
        let written = self.jobs.iter().filter(|job| !job.writes().is_empty());
        let repositories: BTreeMap<String, Store> = written
            .map(|job| (job.slot.describe(), job.slot.store()))
            .collect();
        let ask = async |(name, store): (&String, &Store)| {
            let Some(repository) = store.repository() else {
                return Ok(None);
            };
            match repository.tags().await {
                // Many registries do not tell a missing repository from a private one.
                Err(error) if error.kind() == ErrorKind::Denied => Ok(Some(name.clone())),
                tags => Ok(tags
                    .map_err(|error| error.about(name))?
                    .is_empty()
                    .then(|| name.clone())),
            }
        };
        in_parallel(repositories.iter().map(ask))
            .await
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }
}

impl Write {
    fn is_empty(&self) -> bool {
        self.names.is_empty() && self.parts.blobs.is_empty() && self.parts.manifests.is_empty()
    }
}

impl Job<'_> {
    pub(super) fn writes(&self) -> &[Write] {
        self.work
            .as_ref()
            .and_then(|work| work.as_ref().ok())
            .map_or(&[], |work| &work.writes)
    }

    pub(crate) fn is_insecure(&self) -> bool {
        matches!(&self.slot, Slot::Registry(repository) if repository.is_insecure())
    }

    /// Each tag at the target that points to another image, with that image's digest.
    pub(crate) fn moving_tags(&self) -> impl Iterator<Item = (&str, &Digest)> {
        // A list of signatures only grows.
        let replacing = self
            .writes()
            .iter()
            .filter(|write| !write.names.iter().any(|(name, _)| is_cumulative_tag(name)));
        let names = replacing.flat_map(|write| write.names.iter().map(move |name| (write, name)));
        names.filter_map(|(write, (name, old))| {
            Some((
                name.as_str(),
                old.as_ref().filter(|old| *old != write.manifest.digest())?,
            ))
        })
    }

    pub(crate) fn record(&self) -> RecordedImage {
        RecordedImage {
            source: self.source.reference.to_string(),
            kind: self.source.notes.kind,
            digest: self.source.known_digest().map(Digest::to_string),
            destination: self.slot.describe(),
            tags: self.placement.tags.clone(),
            found_in: self.source.notes.found_in.iter().cloned().collect(),
            attachments: self
                .work
                .iter()
                .flatten()
                .flat_map(|work| work.attachments.clone())
                .collect(),
        }
    }

    /// What each of the image's names points to at the target.
    async fn names_now(&self) -> Result<Vec<(String, Option<Digest>)>> {
        let names = self
            .slot
            .names(&self.source.reference, &self.placement)
            .into_iter();
        try_join_all(names.map(async |name| self.slot.current(&name).await.map(|now| (name, now))))
            .await
    }

    /// Whether each of its names at the target leads to it, or to some image if its digest cannot be known.
    pub(super) async fn has_arrived(&self, mirror: &Mirror) -> Result<bool> {
        let is_unknown =
            matches!(self.source.origin, Origin::Elsewhere) && self.source.known_digest().is_none();
        // If it cannot be found, its own shard reports that.
        let wanted = self.source.digest(mirror).await.ok();
        Ok(self
            .names_now()
            .await?
            .iter()
            .all(|(_, now)| now.is_some() && (is_unknown || now.as_ref() == wanted)))
    }

    async fn survey(&self, mirror: &Mirror, presence: &Presence) -> Result<Work> {
        if matches!(self.source.origin, Origin::Elsewhere) {
            return if self.has_arrived(mirror).await? {
                Ok(Work::default())
            } else {
                Err(nowhere())
            };
        }
        let (digest, mut names) = try_join(self.source.digest(mirror), self.names_now()).await?;
        let mut writes = Vec::new();
        // Only a registry vouches for the content behind a name.
        names.retain(|(_, now)| {
            now.as_ref() != Some(digest) || matches!(self.slot, Slot::Directory(_))
        });
        if !names.is_empty() || mirror.rechecks {
            let image = self.source.content(mirror).await?;
            let write = Write {
                names,
                ..self.lacking(image, mirror, presence).await?
            };
            writes.extend(Some(write).filter(|write| !write.is_empty()));
        }
        let attachments = self.source.attachments(mirror).await?;
        let surveys = attachments
            .iter()
            .map(|attachment| self.survey_attachment(attachment, mirror, presence));
        writes.extend(try_join_all(surveys).await?.into_iter().flatten());
        Ok(Work {
            writes,
            attachments: recorded(&attachments),
        })
    }

    async fn survey_attachment(
        &self,
        attachment: &Attachment,
        mirror: &Mirror,
        presence: &Presence,
    ) -> Result<Option<Write>> {
        let Attachment {
            manifest, subject, ..
        } = attachment;
        let name = self.slot.name_of(attachment, &self.source.reference);
        let now = match &name {
            Some(name) => self.slot.current(name).await?,
            None => None,
        };
        let source = self.source.content(mirror).await?;
        let (mut wanted, mut is_there) = (
            Resolved {
                root: manifest.clone(),
                ..source.clone()
            },
            false,
        );
        if let Slot::Registry(repository) = &self.slot {
            match (&name, &now) {
                (None, _) => {
                    is_there = repository
                        .referrers(subject)
                        .await?
                        .iter()
                        .any(|listed| listed.digest == *manifest.digest())
                }
                (_, Some(now)) if now == manifest.digest() => is_there = true,
                // The target's owners may have added signatures of their own.
                (_, Some(now)) => {
                    let theirs = repository.manifest(None, Some(now)).await?;
                    if signatures::has_all_of(&theirs, manifest) {
                        return Ok(None);
                    }
                    if name.as_deref().is_some_and(is_cumulative_tag) {
                        wanted = signatures::joined(wanted, &theirs, &mirror.client).await?;
                    }
                }
                (_, None) => {}
            }
        }
        if is_there && !mirror.rechecks {
            return Ok(None);
        }
        let names = Vec::from_iter(name.map(|name| (name, now)).filter(|_| !is_there));
        let write = Write {
            names,
            subject: Some(subject.clone()),
            ..self.lacking(&wanted, mirror, presence).await?
        };
        Ok(Some(write).filter(|write| !(is_there && write.is_empty())))
    }

    async fn lacking(
        &self,
        image: &Resolved,
        mirror: &Mirror,
        presence: &Presence,
    ) -> Result<Write> {
        let (source, target) = (&image.store, self.slot.store());
        let trusted = Some(&target).filter(|_| !mirror.rechecks);
        let mut parts = store::parts(
            source,
            &image.root,
            trusted,
            &mirror.client.settings().limits,
        )
        .await?;
        if mirror.rechecks && target.repository().is_some() {
            let answers = parts
                .manifests
                .iter()
                .map(|child| target.has_complete(child.digest(), None));
            let mut answers = try_join_all(answers).await?.into_iter();
            parts.manifests.retain(|_| answers.next() == Some(false));
        }
        let is_there = async |blob: &Descriptor| {
            let answer = presence.cell(target.repository_name(), blob);
            answer
                .get_or_try_init(|| target.has_blob(blob))
                .await
                .copied()
        };
        let mut answers = in_parallel(parts.blobs.iter().map(is_there))
            .await
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter();
        parts.blobs.retain(|_| answers.next() == Some(false));
        if let (Some(source), Some(target)) = (source.repository(), target.repository())
            && source.reference().host() == target.reference().host()
        {
            parts
                .blobs
                .iter()
                .for_each(|blob| target.offer_from(source, &blob.digest));
        }
        Ok(Write {
            manifest: image.root.clone(),
            source: source.clone(),
            parts,
            names: Vec::new(),
            subject: None,
        })
    }
}

fn recorded(attachments: &[Attachment]) -> Vec<RecordedAttachment> {
    let record = |Attachment {
                      manifest,
                      subject,
                      tag,
                  }: &Attachment| RecordedAttachment {
        digest: manifest.digest().to_string(),
        subject: subject.to_string(),
        tag: tag.clone(),
    };
    attachments.iter().map(record).collect()
}

//! Carries out a plan: images, then the bundles whose images are all there, then catalogs.

use std::collections::{BTreeMap, BTreeSet};

use super::in_parallel;
use super::selection::Needs;
use super::source::Origin;
use super::survey::{Job, Plan, Write};
use super::target::Slot;
use crate::base::error::{Error, Result};
use crate::base::observer::Notice;
use crate::base::reference::Reference;
use crate::base::wording::{count, list};
use crate::oci::store::{Resolved, Transfers, blocking};
use crate::workflow::mirror::formats::{Kind, keeper_tag};

#[derive(Clone, Debug)]
pub(crate) enum Status {
    Copied,
    Unchanged,
    /// A dry run would copy it.
    Planned,
    /// Another shard has yet to bring an image that it needs, and will write it then.
    Waiting,
    OtherShard,
    Failed(Error),
}

impl Status {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Copied => "copied",
            Self::Unchanged => "unchanged",
            Self::Planned => "planned",
            Self::Waiting => "waiting",
            Self::OtherShard => "other-shard",
            Self::Failed(_) => "failed",
        }
    }
}

impl Plan<'_> {
    /// Gives each job's status. With no `large_at_once`, which bounds the large blobs in flight, nothing is written.
    pub(crate) async fn carry_out(
        &self,
        large_at_once: Option<usize>,
        on_each: &dyn Fn(&Job<'_>, &Status),
    ) -> Result<Vec<Status>> {
        let observer = &self.mirror.client.settings().observer;
        let transfers = large_at_once.map(|most| Transfers::new(observer, most));
        if transfers.is_some() {
            self.target.prepare(self.selection)?;
            observer.tell(Notice::BytesPlanned(self.bytes()));
        }
        let mut positions: BTreeMap<&Reference, Vec<usize>> = BTreeMap::new();
        for (position, job) in self.jobs.iter().enumerate() {
            positions
                .entry(&job.source.reference)
                .or_default()
                .push(position);
        }
        let mut statuses = vec![Status::OtherShard; self.jobs.len()];
        for kind in [Kind::Image, Kind::Bundle, Kind::Catalog] {
            let due = self
                .jobs
                .iter()
                .enumerate()
                .filter(|(_, job)| job.is_own && job.source.notes.kind == kind);
            let tasks = due.map(async |(position, job)| {
                let needed = job
                    .source
                    .notes
                    .needs
                    .iter()
                    .filter_map(|need| positions.get(need))
                    .flatten();
                let needed = needed.map(|&need| (&self.jobs[need], &statuses[need]));
                let needed: Vec<_> = needed
                    .filter(|(need, _)| need.source.notes.kind < kind)
                    .collect();
                let status = self
                    .finish(job, &needed, transfers.as_ref())
                    .await
                    .unwrap_or_else(Status::Failed);
                on_each(job, &status);
                (position, status)
            });
            let finished = in_parallel(tasks).await;
            finished
                .into_iter()
                .for_each(|(position, status)| statuses[position] = status);
        }
        if transfers.is_some() {
            self.target.commit().await?;
        }
        Ok(statuses)
    }

    async fn finish(
        &self,
        job: &Job<'_>,
        needed: &[(&Job<'_>, &Status)],
        transfers: Option<&Transfers>,
    ) -> Result<Status> {
        job.work
            .iter()
            .try_for_each(|work| work.as_ref().map(drop).map_err(Error::clone))?;
        let is_unchanged = job.writes().iter().all(Write::changes_nothing);
        let failed = needed
            .iter()
            .filter(|(_, status)| matches!(status, Status::Failed(_)))
            .count();
        if !is_unchanged && (failed > 0 || job.source.is_broken) {
            let cause = if failed > 0 {
                format!("{} that it needs failed", count(failed, "image"))
            } else {
                "it names something that is no image".into()
            };
            return Err(Error::invalid(format!("it is held back, since {cause}"))
                .with_help("mend that and run the command again, or go without by `--exclude`"));
        }
        let Some(transfers) = transfers else {
            return Ok(if is_unchanged {
                Status::Unchanged
            } else {
                Status::Planned
            });
        };
        // A directory is not installed from, and the order is kept when it is imported.
        if !is_unchanged
            && matches!(job.slot, Slot::Registry(_))
            && !self.have_arrived(needed).await?
        {
            return Ok(Status::Waiting);
        }
        for write in job.writes() {
            let written = self.write(job, write, transfers).await;
            written.map_err(|error| match write.subject {
                Some(_) => error.about(format_args!("its attachment {}", write.manifest.digest())),
                None => error,
            })?;
        }
        Ok(if is_unchanged {
            Status::Unchanged
        } else {
            Status::Copied
        })
    }

    /// Every shard writes before it looks, so the last one to look finds all.
    async fn have_arrived(&self, needed: &[(&Job<'_>, &Status)]) -> Result<bool> {
        let unsure = needed
            .iter()
            .filter(|(_, status)| matches!(status, Status::OtherShard | Status::Waiting));
        let answers = in_parallel(unsure.map(|(need, _)| need.has_arrived(self.mirror))).await;
        answers
            .into_iter()
            .try_fold(true, |all, answer: Result<bool>| Ok(answer? && all))
    }

    async fn write(&self, job: &Job<'_>, write: &Write, transfers: &Transfers) -> Result<()> {
        let image = job.source.content(self.mirror).await?;
        if let (Slot::Registry(_), None) = (&job.slot, &write.subject) {
            self.warn_of_expiry(job, image, write).await;
        }
        if write.subject.is_none()
            && job.source.notes.kind == Kind::Bundle
            && matches!(job.source.origin, Origin::Registry)
        {
            self.warn_of_unlisted(job, image).await;
        }
        transfers
            .put_parts(&write.parts, &write.source, &job.slot.store())
            .await?;
        for (name, old) in &write.names {
            if let (Slot::Registry(repository), Some(old)) = (&job.slot, old) {
                // A cluster may have pinned the image that loses its tag.
                repository
                    .put_manifest(
                        &repository.manifest(None, Some(old)).await?,
                        Some(&keeper_tag(old)),
                    )
                    .await?;
            }
            job.slot
                .put(
                    &write.manifest,
                    name,
                    write.subject.is_none().then_some(&job.source.notes),
                )
                .await?;
        }
        match (&job.slot, &write.subject) {
            (Slot::Registry(repository), Some(subject)) if write.names.is_empty() => {
                repository.put_referrer(&write.manifest, subject).await
            }
            _ => Ok(()),
        }
    }

    /// A catalog's entry may list fewer images than its bundle runs, and only now is the bundle fetched.
    async fn warn_of_unlisted(&self, job: &Job<'_>, image: &Resolved) {
        let client = &self.mirror.client;
        let read = async {
            let unpacked = client.unpack(image, true).await?;
            blocking(move || Needs::of(&unpacked.into_bundle()?)).await
        };
        let listed = Vec::from_iter(
            job.source
                .notes
                .needs
                .iter()
                .cloned()
                .map(Reference::essence),
        );
        let is_unlisted = |written: &String| {
            !self.selection.excludes(written)
                && Reference::parse(written).is_ok_and(|image| {
                    !self.selection.sources.contains_key(&image)
                        && !listed.contains(&image.essence())
                })
        };
        let named = read
            .await
            .into_iter()
            .flat_map(|needs| needs.images)
            .map(|(written, _)| written);
        let unlisted = BTreeSet::from_iter(named.filter(is_unlisted));
        if !unlisted.is_empty() {
            client.network().warn_once(&format!(
                "{} runs {}, which its catalog entry does not list and which is not copied; add the bundle as a SOURCE",
                job.source.reference,
                list(unlisted, "and")
            ));
        }
    }

    /// Only a config that must be read anyway is looked at.
    async fn warn_of_expiry(&self, job: &Job<'_>, image: &Resolved, write: &Write) {
        let first = write
            .parts
            .manifests
            .iter()
            .chain([&write.manifest])
            .find_map(|manifest| manifest.image());
        if let Some(parts) = first.filter(|parts| write.parts.blobs.contains(&parts.config))
            && let Ok(labels) = self.mirror.client.labels(image, parts).await
            && let Some(period) = labels
                .get("quay.expires-after")
                .filter(|period| !period.is_empty())
        {
            self.mirror.client.network().warn_once(&format!(
                "{} has the label quay.expires-after={period}, so a Quay registry removes its copy after that time",
                job.source.reference
            ));
        }
    }
}

impl Write {
    /// A directory's entry is written again for its notes, even if the content is all there.
    fn changes_nothing(&self) -> bool {
        let is_named =
            |(_, now): &(String, Option<_>)| now.as_ref() == Some(self.manifest.digest());
        self.parts.blobs.is_empty() && !self.names.is_empty() && self.names.iter().all(is_named)
    }
}

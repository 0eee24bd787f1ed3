//! The order of writing: images, then the bundles whose images are all there, then catalogs.

use std::collections::BTreeMap;

use super::copy::Copier;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::observer::Notice;
use crate::base::reference::Reference;
use crate::base::wording::count;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::{ImageRole, Mention};
use crate::workflow::mirror::job::{ImageOutcome, ImageStatus, Job};
use crate::workflow::mirror::parallel::in_parallel;

/// Is told of each of this shard's images as soon as it is done.
pub(crate) type OnEach<'a> = dyn Fn(&ImageOutcome) + Sync + 'a;

/// The jobs, and what has come of each so far.
struct JobBoard<'a> {
    jobs: &'a [Job],
    statuses: Vec<ImageStatus>,
    positions_by_image: BTreeMap<&'a Reference, Vec<usize>>,
}

/// Carries out the jobs, and gives the status of each.
pub(crate) async fn run(
    jobs: &[Job],
    context: &MirrorContext,
    on_each: &OnEach<'_>,
) -> Vec<ImageStatus> {
    let bytes = jobs
        .iter()
        .map(|job| job.bytes)
        .fold(0, u64::saturating_add);
    context.observer().tell(Notice::BytesPlanned(bytes));

    let copier = Copier::new(jobs, context);
    let mut board = JobBoard::new(jobs);
    for role in ImageRole::IN_ORDER_OF_WRITING {
        let due = own_positions(jobs, role);
        let tasks = due
            .iter()
            .map(|&position| board.run_and_tell(&jobs[position], &copier, on_each));
        let statuses = in_parallel(tasks).await;

        for (position, status) in due.into_iter().zip(statuses) {
            board.statuses[position] = status;
        }
    }

    copier.finish();
    board.statuses
}

/// The status that each job would get, as far as the survey shows. Nothing is asked or written.
pub(crate) fn forecast(jobs: &[Job]) -> Vec<ImageStatus> {
    let mut board = JobBoard::new(jobs);
    for role in ImageRole::IN_ORDER_OF_WRITING {
        for position in own_positions(jobs, role) {
            let job = &jobs[position];
            board.statuses[position] = match board.check(job) {
                Err(error) => ImageStatus::Failed(error),
                Ok(()) if job.is_unchanged() => ImageStatus::Unchanged,
                Ok(()) => ImageStatus::Planned,
            };
        }
    }
    board.statuses
}

/// Tells of each job as a run would.
pub(crate) fn tell_forecast(
    jobs: &[Job],
    forecast: &[ImageStatus],
    context: &MirrorContext,
    on_each: &OnEach<'_>,
) {
    for role in ImageRole::IN_ORDER_OF_WRITING {
        for position in own_positions(jobs, role) {
            tell(&jobs[position], &forecast[position], context, on_each);
        }
    }
}

/// Where the jobs of one role are that this shard answers for.
fn own_positions(jobs: &[Job], role: ImageRole) -> Vec<usize> {
    (0..jobs.len())
        .filter(|&position| is_answered_for(&jobs[position]) && jobs[position].role() == role)
        .collect()
}

/// Another shard's image counts too if this shard could not learn what the record needs of it.
/// One that does not exist is left for its own shard to report.
fn is_answered_for(job: &Job) -> bool {
    match &job.work {
        Some(Err(error)) if error.kind() != ErrorKind::NotFound => true,
        _ => job.is_own,
    }
}

fn tell(job: &Job, status: &ImageStatus, context: &MirrorContext, on_each: &OnEach<'_>) {
    if let Some(error) = status.error() {
        let mentions = &job.image.notes.found_in;
        let mut subject = job.image.name.clone();
        if !mentions.is_empty() {
            subject.push_str(&format!(", needed by {}", Mention::bundles(mentions)));
        }
        context.observer().failure(&error.clone().about(subject));
    }
    on_each(&job.outcome(status.clone()));
}

impl<'a> JobBoard<'a> {
    /// A job that this shard never takes up keeps the status that it starts with.
    fn new(jobs: &'a [Job]) -> Self {
        let mut positions_by_image: BTreeMap<&Reference, Vec<usize>> = BTreeMap::new();
        for (position, job) in jobs.iter().enumerate() {
            let positions = positions_by_image.entry(&job.image.reference).or_default();
            positions.push(position);
        }

        Self {
            jobs,
            statuses: vec![ImageStatus::OtherShard; jobs.len()],
            positions_by_image,
        }
    }

    async fn run_and_tell(
        &self,
        job: &Job,
        copier: &Copier<'_>,
        on_each: &OnEach<'_>,
    ) -> ImageStatus {
        let status = self.run(job, copier).await;
        let status = status.unwrap_or_else(ImageStatus::Failed);
        tell(job, &status, copier.context, on_each);
        status
    }

    async fn run(&self, job: &Job, copier: &Copier<'_>) -> Result<ImageStatus> {
        self.check(job)?;

        if job.is_unchanged() {
            // In a directory, this brings the image's notes up to date.
            copier.copy(job).await?;
            return Ok(ImageStatus::Unchanged);
        }

        // A directory is not installed from, and the order is kept when it is imported.
        let is_in_registry = job.place.repository().is_some();
        if is_in_registry && !self.needs_have_arrived(job, copier.context).await? {
            return Ok(ImageStatus::Waiting);
        }

        copier.copy(job).await?;
        Ok(ImageStatus::Copied)
    }

    /// Fails if the job's survey failed, or if writing it would offer something that cannot run.
    fn check(&self, job: &Job) -> Result<()> {
        if let Some(Err(error)) = &job.work {
            return Err(error.clone());
        }
        if job.is_unchanged() {
            return Ok(());
        }

        let needs = self.needs_of(job).into_iter();
        let failed = needs.filter_map(|need| self.statuses[need].error()).count();
        if failed > 0 {
            let cause = format!("{} that it needs failed", count(failed, "image"));
            return Err(held_back(&cause));
        }
        if job.image.needs_malformed_name {
            return Err(held_back("it names something that is no image"));
        }
        Ok(())
    }

    /// Whether other shards have brought their part of what a job needs. Every shard writes before
    /// it looks, so the last one to look finds all.
    async fn needs_have_arrived(&self, job: &Job, context: &MirrorContext) -> Result<bool> {
        let mut unsure = self.needs_of(job);
        unsure.retain(|&need| {
            let status = &self.statuses[need];
            matches!(status, ImageStatus::OtherShard | ImageStatus::Waiting)
        });

        let questions = unsure
            .into_iter()
            .map(|need| self.jobs[need].has_arrived(context));
        let answers: Result<Vec<bool>> = in_parallel(questions).await.into_iter().collect();
        Ok(!answers?.contains(&false))
    }

    /// The positions of the jobs that must be done before this one.
    fn needs_of(&self, job: &Job) -> Vec<usize> {
        let needs = job.image.notes.needs.iter();
        needs
            .filter_map(|need| self.positions_by_image.get(need))
            .flatten()
            .copied()
            .filter(|&need| self.jobs[need].role() < job.role())
            .collect()
    }
}

fn held_back(cause: &str) -> Error {
    Error::invalid(format!("it is held back, since {cause}"))
        .with_hint(MirrorHint::FixNeedOrExclude)
}

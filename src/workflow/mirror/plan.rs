//! `MirrorPlan`: takes the steps of a mirror run in order.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::context::MirrorContext;
use super::directory::Intent;
use super::export::Export;
use super::formats::Record;
use super::image::SelectedImage;
use super::job::{ImageOutcome, ImageStatus, Job};
use super::parallel::in_parallel;
use super::report::{MirrorReport, ReportKind};
use super::select::{self, SelectionSummary};
use super::survey::LeftOut;
use super::target::MirrorTarget;
use super::{files, own_signatures, place, survey, transfer};
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::store::blocking;

/// What a [`Mirror`](crate::Mirror) would copy. A dry run is a plan that is not run.
///
/// It holds what the registries answered when it was made, so run it soon.
#[must_use = "nothing is copied until the plan is run"]
pub struct MirrorPlan {
    context: Arc<MirrorContext>,
    target: MirrorTarget,
    selection: SelectionSummary,
    /// In the order of the images' names.
    jobs: Vec<Job>,
    /// What would come of each job, if all went well from here on.
    forecast: Vec<ImageStatus>,
    left_out: LeftOut,
    ignores_prefix: bool,
}

impl MirrorPlan {
    pub(super) async fn new(context: MirrorContext) -> Result<Self> {
        let (requests, mut context) =
            blocking(move || Ok((select::read_requests(&context)?, context))).await?;
        context.options.exclusions.expressions = requests.blocked_images.clone();
        let context = Arc::new(context);

        let ignores_prefix =
            context.options.destination.prefix().is_some() && requests.are_all_mapped();

        let part_size = context.options.part_size.or(requests.archive_size);
        let target = MirrorTarget::open(&context, part_size).await?;
        // Unboxed, it nests the future more deeply than the compiler allows a caller.
        let mut selection = Box::pin(select::select(requests, &context)).await?;
        own_signatures::add(&mut selection.images, &target, &context).await?;

        let mut jobs = place::jobs_for(selection.images, &target, &context).await?;
        files::check_names(&jobs, &selection.summary, &context)?;
        let left_out = survey::survey(&mut jobs, &context).await?;
        place::warn_of_surprises(&jobs, &context);

        Ok(Self {
            forecast: transfer::forecast(&jobs),
            context,
            target,
            selection: selection.summary,
            jobs,
            left_out,
            ignores_prefix,
        })
    }

    /// The images that running would copy, by their original names.
    pub fn to_copy(&self) -> impl Iterator<Item = &Reference> {
        self.planned_jobs().map(|job| &job.image.reference)
    }

    /// How many bytes running would move. A layer that several images share counts once.
    pub fn bytes(&self) -> u64 {
        let sizes = self.planned_jobs().map(|job| job.bytes);
        sizes.fold(0, u64::saturating_add)
    }

    /// Each source or image that is already known to fail, with the reason.
    ///
    /// Running copies the rest, and its report has these failures too.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &Error)> {
        let images = std::iter::zip(&self.jobs, &self.forecast)
            .filter_map(|(job, status)| Some((job.image.name.as_str(), status.error()?)));
        self.selection.failures().chain(images)
    }

    /// Copies the images, then the bundles whose images are all there, and then the catalogs.
    ///
    /// **`Ok` does not mean that every image has arrived.** One that fails does not stop the
    /// others, so ask the report whether it [`passed`](MirrorReport::passed). `Err` means that the
    /// destination as a whole could not be written.
    pub async fn run(self) -> Result<MirrorReport> {
        self.run_telling(&|_| {}).await
    }

    /// As `run`, calling `on_each` as soon as an image is done.
    pub(crate) async fn run_telling(self, on_each: &transfer::OnEach<'_>) -> Result<MirrorReport> {
        let stage = self.context.observer().transfer_stage("Copying");
        let export = match &self.target {
            MirrorTarget::Directory(export) => Some(export),
            MirrorTarget::Registries => None,
        };

        if let Some(export) = export {
            let begun = export.begin(self.intent(export).await).await;
            begun.map_err(|error| error.about(export.describe()))?;
        }
        let statuses = transfer::run(&self.jobs, &self.context, on_each).await;

        let mut archive_files = Vec::new();
        if let Some(export) = export {
            let finished = export.finish(self.finished_names(&statuses)).await;
            archive_files = finished.map_err(|error| error.about(export.describe()))?;
        }
        drop(stage);

        let mut report = self.into_report(ReportKind::Run, statuses).await?;
        report.files.written.extend(archive_files);
        Ok(report)
    }

    /// The report of a dry run. No image is written, but the cluster files are.
    pub(crate) async fn preview(self, on_each: &transfer::OnEach<'_>) -> Result<MirrorReport> {
        let new_repositories = survey::new_repositories(&self.jobs, &self.context).await?;
        transfer::tell_forecast(&self.jobs, &self.forecast, &self.context, on_each);

        let statuses = self.forecast.clone();
        let kind = ReportKind::DryRun { new_repositories };
        self.into_report(kind, statuses).await
    }

    /// Whether a prefix was given in vain, because a mapping gives every image its destination.
    pub(crate) fn ignores_prefix(&self) -> bool {
        self.ignores_prefix
    }

    fn planned_jobs(&self) -> impl Iterator<Item = &Job> {
        std::iter::zip(&self.jobs, &self.forecast)
            .filter(|(_, status)| matches!(status, ImageStatus::Planned))
            .map(|(job, _)| job)
    }

    async fn intent(&self, export: &Export) -> Intent {
        let to_write = std::iter::zip(&self.jobs, &self.forecast)
            .filter(|(_, status)| matches!(status, ImageStatus::Planned | ImageStatus::Failed(_)))
            .map(|(job, _)| job.image.name.clone());

        Intent {
            selection: self.selected_names(),
            unfinished: to_write.chain(self.unread_names()).collect(),
            due_from_others: self.due_from_others(export).await,
            left_out: self.left_out.blobs.clone(),
        }
    }

    /// If another shard never runs, an old image under one of its names must not pass for current.
    async fn due_from_others(&self, export: &Export) -> BTreeMap<String, Digest> {
        let others = self.jobs.iter().filter(|job| !job.is_own);
        let held: Vec<&SelectedImage> = others
            .map(|job| job.image.as_ref())
            .filter(|image| !image.is_elsewhere() && export.digest_of(&image.name).is_some())
            .collect();

        let mut questions = Vec::new();
        for image in &held {
            questions.push(image.digest(&self.context));
        }

        let mut due = BTreeMap::new();
        for (image, answer) in held.iter().zip(in_parallel(questions.into_iter()).await) {
            match answer {
                Ok(digest) => {
                    due.insert(image.name.clone(), digest.clone());
                }
                Err(error) => self.context.observer().warn(&format!(
                    "whether {} is current is left for its own shard to find out: {}",
                    image.name,
                    error.message()
                )),
            }
        }
        due
    }

    fn finished_names(&self, statuses: &[ImageStatus]) -> BTreeSet<String> {
        std::iter::zip(&self.jobs, statuses)
            .filter(|(_, status)| matches!(status, ImageStatus::Copied | ImageStatus::Unchanged))
            .map(|(job, _)| job.image.name.clone())
            .collect()
    }

    fn unread_names(&self) -> impl Iterator<Item = String> {
        self.selection
            .unread
            .iter()
            .map(|source| source.name.clone())
    }

    /// Every image, with the sources in registries that could not be read.
    fn selected_names(&self) -> BTreeSet<Reference> {
        let unread = self.selection.unread.iter();
        let unread_images = unread.filter_map(|source| source.image.as_ref());
        let images = self.jobs.iter().map(|job| &job.image.reference);
        images.chain(unread_images).cloned().collect()
    }

    async fn into_report(
        self,
        kind: ReportKind,
        statuses: Vec<ImageStatus>,
    ) -> Result<MirrorReport> {
        blocking(move || {
            let images: Vec<ImageOutcome> = std::iter::zip(&self.jobs, statuses)
                .map(|(job, status)| job.outcome(status))
                .collect();
            let recorded = images.iter().map(|image| image.record.clone()).collect();
            let record = Record::new(recorded, self.unread_names().collect());
            let files = files::produce(&self.jobs, &record, &self.context)?;

            Ok(MirrorReport {
                kind,
                selection: self.selection,
                images,
                files,
                bytes_left_out: self.left_out.bytes,
            })
        })
        .await
    }
}

impl fmt::Debug for MirrorPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MirrorPlan")
            .field("to_copy", &self.to_copy().count())
            .field("bytes", &self.bytes())
            .field("failures", &self.failures().count())
            .finish_non_exhaustive()
    }
}

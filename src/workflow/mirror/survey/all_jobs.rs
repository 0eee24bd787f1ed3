//! Surveys every job, and works out what they come to together.

use std::collections::{BTreeMap, BTreeSet};

use super::far_side::far_blobs;
use super::one_job::Surveyor;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::observer::Stage;
use crate::base::sync::lock;
use crate::oci::registry::{ManifestName, Presence, Repository};
use crate::oci::store;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::state::FarBlobs;
use crate::workflow::mirror::job::Job;
use crate::workflow::mirror::parallel::in_parallel;

/// Reading one of the target's manifests to find blobs for mounting pays if this much might be
/// spared.
const BYTES_WORTH_A_REQUEST: u64 = 16 << 10;

/// What the far side of an air gap has already, of all that the images consist of.
pub(crate) struct LeftOut {
    pub(crate) blobs: FarBlobs,
    pub(crate) bytes: u64,
}

/// Fills in each job's `work` and `bytes`. Returns the blobs that an export goes without.
pub(crate) async fn survey(jobs: &mut [Job], context: &MirrorContext) -> Result<LeftOut> {
    let stage = context.observer().counted_stage("Comparing", jobs.len());
    let mut surveyor = Surveyor::new(context);
    surveyor.far_blobs = far_blobs(jobs, context).await?;

    let surveys = jobs
        .iter_mut()
        .map(|job| survey_job(job, &surveyor, &stage));
    in_parallel(surveys).await;

    // What a directory has lost may be at the target all the same, under one of its other images.
    if jobs.iter().any(lacks_carried_content) {
        find_blobs_to_mount(jobs, u64::MAX, context).await;
        let lacking = jobs.iter_mut().filter(|job| lacks_carried_content(job));
        in_parallel(lacking.map(|job| survey_job(job, &surveyor, &stage))).await;
    }

    fail_those_with_lost_blobs(jobs, &lock(&surveyor.lost));

    let bytes = count_bytes(jobs);
    find_blobs_to_mount(jobs, bytes, context).await;
    count_bytes(jobs);

    let sizes = std::mem::take(&mut *lock(&surveyor.left_out));
    let mut blobs = surveyor.far_blobs;
    blobs.retain(|digest, _| sizes.contains_key(digest));
    Ok(LeftOut {
        blobs,
        bytes: sizes.into_values().fold(0, u64::saturating_add),
    })
}

async fn survey_job(job: &mut Job, surveyor: &Surveyor<'_>, stage: &Stage<'_>) {
    if job.is_own {
        job.work = Some(surveyor.work_for(job).await);
    } else if surveyor.context.options.makes_cluster_files() {
        // The record covers other shards' images too.
        job.work = Some(surveyor.record_only(job).await);
    }
    stage.item_done();
}

/// Such an image is broken, though its name is there. If the record went on listing its blobs, the
/// next export would leave them out again.
fn fail_those_with_lost_blobs(jobs: &mut [Job], lost: &BTreeSet<String>) {
    for job in jobs.iter_mut().filter(|job| is_there_already(job)) {
        let Some(Ok(work)) = &job.work else {
            continue;
        };

        let mut blobs = work.contents.blobs.iter();
        if let Some(blob) = blobs.find(|blob| lost.contains(*blob)) {
            let error = Error::corrupt(format!("the target has lost its blob {blob}"));
            job.work = Some(Err(error.with_hint(MirrorHint::ExportAndRecheck)));
        }
    }
}

fn lacks_carried_content(job: &Job) -> bool {
    let is_carried = !job.image.is_in_registry() && !job.image.is_elsewhere();
    is_carried && matches!(&job.work, Some(Err(error)) if error.kind() == ErrorKind::NotFound)
}

/// Sets each job's `bytes`, and returns their sum. A blob crosses to each registry once.
fn count_bytes(jobs: &mut [Job]) -> u64 {
    let mut counted = BTreeSet::new();
    let mut total: u64 = 0;
    for job in jobs {
        let repository = job.place.repository();
        let host = repository.map(|repository| repository.host_name().to_owned());

        let mut bytes: u64 = 0;
        for blob in job.writes().iter().flat_map(|write| &write.parts.blobs) {
            let can_mount = repository.is_some_and(|it| it.can_mount(&blob.digest));
            if !can_mount && counted.insert((host.clone(), blob.digest.clone())) {
                bytes = bytes.saturating_add(blob.size);
            }
        }

        job.bytes = bytes;
        total = total.saturating_add(bytes);
    }
    total
}

/// A new image often shares layers with one that an earlier run brought. A registry can mount
/// those from the other repository, so that they need not cross again.
async fn find_blobs_to_mount(jobs: &[Job], bytes_to_move: u64, context: &MirrorContext) {
    let worth_reading = usize::try_from(bytes_to_move / BYTES_WORTH_A_REQUEST);
    let offers = jobs
        .iter()
        .filter(|job| is_there_already(job))
        .take(worth_reading.unwrap_or(usize::MAX))
        .map(|job| offer_blobs(job, context));

    // Where this fails, the blobs are uploaded, so nothing is lost but time.
    in_parallel(offers).await;
}

fn is_there_already(job: &Job) -> bool {
    job.is_own && matches!(&job.work, Some(Ok(work)) if work.writes.is_empty())
}

/// Notes that the job's repository has the image's blobs.
async fn offer_blobs(job: &Job, context: &MirrorContext) -> Result<()> {
    let Some(repository) = job.place.repository() else {
        return Ok(());
    };
    let Some(digest) = job.image.known_digest() else {
        return Ok(());
    };

    let root = repository
        .get_manifest(ManifestName::Digest(digest))
        .await?;
    let parts = store::parts(&job.place.store(), &root, None, context.limits()).await?;
    for blob in &parts.blobs {
        repository.offer_for_mounting(&blob.digest);
    }
    Ok(())
}

/// The target's repositories that would be written to and have no tag. Some registries want them
/// made beforehand.
pub(crate) async fn new_repositories(jobs: &[Job], context: &MirrorContext) -> Result<Vec<String>> {
    let mut written: BTreeMap<String, &Repository> = BTreeMap::new();
    let mut doubts: BTreeMap<String, Error> = BTreeMap::new();
    for job in jobs.iter().filter(|job| !job.writes().is_empty()) {
        let Some(repository) = job.place.repository() else {
            continue;
        };
        written.insert(repository.name(), repository);
        if let Some(doubt) = job.doubt() {
            doubts.insert(repository.name(), doubt.clone());
        }
    }

    let answers = in_parallel(written.values().copied().map(Repository::probe_tags)).await;
    let mut names = Vec::new();
    for (name, answer) in written.into_keys().zip(answers) {
        match answer.map_err(|error| error.about(&name))? {
            Presence::Present(()) => {}
            Presence::Absent => names.push(name),
            // Many registries do not tell a missing repository from a private one.
            Presence::Unknown(error) if error.kind() == ErrorKind::Denied => {
                names.push(name.clone());
                doubts.insert(name, error);
            }
            Presence::Unknown(error) => return Err(error.about(name)),
        }
    }

    warn_of_doubts(&doubts, context);
    Ok(names)
}

fn warn_of_doubts(by_repository: &BTreeMap<String, Error>, context: &MirrorContext) {
    if let Some((first, error)) = by_repository.first_key_value() {
        context.observer().warn(&format!(
            "the target would not say what it has in {} of its repositories, so the plan counts \
             that as new; {first}: {}",
            by_repository.len(),
            error.message()
        ));
    }
}

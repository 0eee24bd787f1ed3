//! Gives each selected image its places at the target, and its shard.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::context::MirrorContext;
use super::formats::ImageRole;
use super::image::SelectedImage;
use super::job::Job;
use super::naming::contested_tags;
use super::parallel::in_parallel;
use super::target::{MirrorTarget, TargetPlace};
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::base::wording::{first_few, list};
use crate::oci::store::attachments::is_cumulative_tag;

/// The jobs, in the order of the images' names.
///
/// Fails if a name at the target is not valid, or different images claim one tag.
pub(super) async fn jobs_for(
    images: BTreeMap<Reference, SelectedImage>,
    target: &MirrorTarget,
    context: &MirrorContext,
) -> Result<Vec<Job>> {
    let own = own_images(&images, target, context);

    let mut jobs = Vec::new();
    for image in images.into_values() {
        let image = Arc::new(image);
        for placement in target.placements(&image.reference, &image.notes, context)? {
            jobs.push(Job {
                image: Arc::clone(&image),
                place: target.place(&placement, context)?,
                placement,
                is_own: own.contains(&image.reference),
                work: None,
                bytes: 0,
            });
        }
    }

    refuse_clashes(&jobs, context).await?;
    Ok(jobs)
}

/// The images that this shard has a hand in.
fn own_images(
    images: &BTreeMap<Reference, SelectedImage>,
    target: &MirrorTarget,
    context: &MirrorContext,
) -> BTreeSet<Reference> {
    let mut own = BTreeSet::new();
    for role in ImageRole::IN_ORDER_OF_WRITING {
        for image in images.values().filter(|image| image.notes.kind == role) {
            // What one directory lacks, the next lacks too, and says so when it is verified.
            if image.is_elsewhere() && matches!(target, MirrorTarget::Directory(_)) {
                continue;
            }

            // Whichever shard is the last to finish a bundle's images writes the bundle, so each
            // of them has a hand in it.
            let needs_own_image = image.notes.needs.iter().any(|need| own.contains(need));
            if needs_own_image || context.options.shard.owns(&image.reference) {
                own.insert(image.reference.clone());
            }
        }
    }
    own
}

async fn refuse_clashes(jobs: &[Job], context: &MirrorContext) -> Result<()> {
    let contested = contested_tags(jobs.iter().map(|job| &job.placement));
    let lookups = contested
        .values()
        .map(|positions| distinct_claimants(positions, jobs, context));
    let claimants_by_tag = in_parallel(lookups).await;

    let mut clashes = Vec::new();
    for (tag, claimants) in contested.keys().zip(claimants_by_tag) {
        if claimants.len() > 1 {
            clashes.push(format!("{} would all become {tag}", list(claimants, "and")));
        }
    }
    if clashes.is_empty() {
        return Ok(());
    }

    let clashes = first_few(clashes, 5).join("; ");
    let message = format!("different images claim one tag: {clashes}");
    Err(Error::invalid(message).with_hint(MirrorHint::SeparateClaimants))
}

/// One name for each digest among the jobs at these positions.
async fn distinct_claimants<'a>(
    positions: &[usize],
    jobs: &'a [Job],
    context: &MirrorContext,
) -> BTreeSet<&'a Reference> {
    let mut names_by_digest = BTreeMap::new();
    for &position in positions {
        let image = &jobs[position].image;
        // An image that cannot be found fails by itself later.
        if let Ok(digest) = image.digest(context).await {
            names_by_digest.insert(digest, &image.reference);
        }
    }
    names_by_digest.into_values().collect()
}

/// Warns of what the user may not expect of the names. The jobs must have been surveyed.
pub(super) fn warn_of_surprises(jobs: &[Job], context: &MirrorContext) {
    for job in jobs {
        warn_of_moving_names(job, context);
    }
    warn_of_shared_repositories(jobs, context);
}

/// Warns of each name at the target that points to another image now.
fn warn_of_moving_names(job: &Job, context: &MirrorContext) {
    let fate = match job.place {
        TargetPlace::Registry(_) => "which is kept",
        TargetPlace::Directory(_) if job.role() == ImageRole::Catalog => {
            "so only this selection will be offered; choose all packages in one run, or give \
             each a `targetTag`"
        }
        TargetPlace::Directory(_) => "which will no longer be imported",
    };

    for write in job.writes() {
        // A list of signatures only grows.
        if write.names.iter().any(|it| is_cumulative_tag(&it.name)) {
            continue;
        }
        for name in &write.names {
            if let Some(old) = name.current.if_sure()
                && old != write.manifest.digest()
            {
                context.observer().warn(&format!(
                    "in {}, {} moves away from {old}, {fate}",
                    job.place.describe(),
                    name.name
                ));
            }
        }
    }
}

/// A path at the sources, and the repository that it becomes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PathMove<'a> {
    path: &'a str,
    destination: String,
}

/// Warns where the same path on several hosts goes into one repository.
fn warn_of_shared_repositories(jobs: &[Job], context: &MirrorContext) {
    let mut hosts_by_move: BTreeMap<PathMove<'_>, BTreeSet<&str>> = BTreeMap::new();
    for job in jobs {
        let source = &job.image.reference;
        let path_move = PathMove {
            path: source.repository(),
            destination: job.placement.repository.name(),
        };
        let hosts = hosts_by_move.entry(path_move).or_default();
        hosts.insert(source.host());
    }

    for (PathMove { path, destination }, hosts) in hosts_by_move {
        if hosts.len() > 1 {
            let hosts = list(hosts, "and");
            context.observer().warn_with_hint(
                &format!("the repositories {path} of {hosts} share {destination}"),
                MirrorHint::KeepHost,
            );
        }
    }
}

//! Makes the cluster files of a run, and writes them into a directory.

use std::path::{Path, PathBuf};

use super::context::MirrorContext;
use super::formats::catalog_files::{self, MirroredCatalog};
use super::formats::catalog_names::names_of;
use super::formats::leftovers::{Leftover, leftovers};
use super::formats::policy_files::{self, POLICY_FILE};
use super::formats::{ClusterFile, ImageRole, MirroredImage, Record, cluster_files};
use super::job::Job;
use super::options::FileOutput;
use super::policy;
use super::select::SelectionSummary;
use crate::base::error::Result;
use crate::base::hint::MirrorHint;
use crate::disk::{self, Access};

/// The cluster files, wherever the options sent them.
#[derive(Default)]
pub(crate) struct MirrorFiles {
    pub(super) in_memory: Vec<ClusterFile>,
    pub(crate) written: Vec<PathBuf>,
}

/// Fails if the given names do not fit the catalogs, so that nothing is copied in vain.
pub(super) fn check_names(
    jobs: &[Job],
    selection: &SelectionSummary,
    context: &MirrorContext,
) -> Result<()> {
    if selection.unread.is_empty() {
        names_of(
            &catalogs(jobs),
            &context.options.cluster_files.catalog_names,
        )?;
    }
    Ok(())
}

pub(super) fn produce(
    jobs: &[Job],
    record: &Record,
    context: &MirrorContext,
) -> Result<MirrorFiles> {
    let mut files = MirrorFiles::default();
    if !context.options.makes_cluster_files() {
        return Ok(files);
    }

    let FileOutput::Directory(directory) = &context.options.file_output else {
        files.in_memory = make(jobs, record, context)?;
        files.in_memory.retain(ClusterFile::is_wanted);
        return Ok(files);
    };

    // A given name may be meant for a catalog that could not be read.
    let names_catalogs = !context.options.cluster_files.catalog_names.is_empty();
    if !record.unread.is_empty() && (names_catalogs || disk::exists(&directory.join(Record::FILE))?)
    {
        context.observer().warn(&format!(
            "the files in {} stay as they were, since new ones would lack the images of the \
             sources that failed",
            directory.display()
        ));
        return Ok(files);
    }

    files.written = write(&make(jobs, record, context)?, directory, context)?;
    Ok(files)
}

/// Every file, whether or not it is wanted.
fn make(jobs: &[Job], record: &Record, context: &MirrorContext) -> Result<Vec<ClusterFile>> {
    let options = &context.options.cluster_files;

    let images = public_images(jobs);
    for image in images.iter().filter(|image| !image.is_reachable()) {
        context.observer().warn(&format!(
            "{} gets another tag, so no mirror set can lead a cluster to its copy",
            image.source
        ));
    }

    if options.with_icsp && options.never_contact_source {
        context.observer().warn_with_hint(
            "the mirror sets let a cluster fall back to the source, since an \
             ImageContentSourcePolicy always does, and OpenShift refuses two policies for one source",
            MirrorHint::DropOlderPolicy,
        );
    }

    let mut files = cluster_files::all(&images, options)?;
    files.extend(make_for_catalogs(jobs, context)?);
    let demands = policy::demands(jobs, context);
    if !demands.is_empty() {
        files.extend(policy_files::all(&demands)?);
    }
    files.push(ClusterFile::new(Record::FILE, record.to_text()));
    Ok(files)
}

fn make_for_catalogs(jobs: &[Job], context: &MirrorContext) -> Result<Vec<ClusterFile>> {
    let options = &context.options.cluster_files;
    let catalogs = catalogs(jobs);
    let names = names_of(&catalogs, &options.catalog_names)?;

    for (catalog, name) in std::iter::zip(&catalogs, &names) {
        if catalog.needs_recent_olm() {
            context.observer().warn(&format!(
                "the image of the CatalogSource {name} has no server and no cache, so OLM before \
                 0.33 (OpenShift 4.18 and earlier) refuses its `extractContent`; for those, \
                 mirror a catalog image that runs opm"
            ));
        }
    }
    catalog_files::all(&catalogs, &names, &options.catalog_namespace)
}

/// The images that a cluster may ask for by their original names.
fn public_images(jobs: &[Job]) -> Vec<MirroredImage<'_>> {
    jobs.iter()
        .filter(|job| !job.image.notes.is_nameless)
        .map(|job| MirroredImage {
            source: &job.image.reference,
            placement: &job.placement,
            is_insecure: job.place.is_insecure(),
        })
        .collect()
}

fn catalogs(jobs: &[Job]) -> Vec<MirroredCatalog<'_>> {
    jobs.iter()
        .filter(|job| job.role() == ImageRole::Catalog)
        .map(|job| MirroredCatalog {
            source: &job.image.reference,
            placement: &job.placement,
            bare_directory: job.image.notes.bare_directory.as_deref(),
            bare_cache: job.image.notes.bare_cache.as_deref(),
        })
        .collect()
}

/// Returns the paths that were written.
fn write(files: &[ClusterFile], directory: &Path, context: &MirrorContext) -> Result<Vec<PathBuf>> {
    warn_of_earlier_policy(files, directory, context)?;

    let mut to_write = Vec::new();
    for file in files {
        if file.is_wanted() || disk::exists(&directory.join(file.name))? {
            to_write.push(file);
        }
    }

    let mut written = Vec::new();
    for file in &to_write {
        let path = directory.join(file.name);
        if file.holds_objects()
            && disk::exists(&path)?
            && let Err(error) = compare_with_earlier(&path, file, &to_write, context)
        {
            context.observer().warn(&format!(
                "{} is replaced, but what it had set up on clusters could not be checked: {}",
                path.display(),
                error.message()
            ));
        }
        disk::create_directories(disk::directory_of(&path))?;
        disk::write_file(&path, file.text.as_bytes(), Access::Usual)?;
        written.push(path);
    }
    Ok(written)
}

/// A cluster keeps the policy that it was given, and that holds for whole repositories.
fn warn_of_earlier_policy(
    files: &[ClusterFile],
    directory: &Path,
    context: &MirrorContext,
) -> Result<()> {
    let path = directory.join(POLICY_FILE);
    if !disk::exists(&path)? {
        return Ok(());
    }

    let consequence = match files.iter().find(|file| file.name == POLICY_FILE) {
        Some(new) if disk::read_bytes(&path)? == new.text.as_bytes() => return Ok(()),
        Some(_) => {
            "has changed; it may not fit the catalogs of earlier runs, and the old one may not fit these"
        }
        None => {
            "is from an earlier run; a cluster with it refuses a new catalog that is not signed"
        }
    };
    let message = format!("the signature policy {} {consequence}", path.display());
    context.observer().warn(&message);
    Ok(())
}

/// Warns of what is lost with the earlier file at `path`, and of what a cluster keeps of it.
fn compare_with_earlier(
    path: &Path,
    file: &ClusterFile,
    to_write: &[&ClusterFile],
    context: &MirrorContext,
) -> Result<()> {
    let earlier = disk::read_text(path)?;
    if earlier == file.text {
        return Ok(());
    }

    let observer = context.observer();
    let path = path.display();
    if file.is_empty {
        observer.warn_with_hint(
            &format!("{path} is emptied, since this run has nothing for it"),
            MirrorHint::SeparateFileDirectories,
        );
    }

    for leftover in leftovers(&earlier, file, to_write, context.limits())? {
        match leftover {
            Leftover::CatalogSource { .. } if file.is_empty => {}
            Leftover::CatalogSource { name } => observer.warn_with_hint(
                &format!(
                    "{path} no longer has the CatalogSource {name}, so Subscriptions that name it \
                     may get no updates"
                ),
                MirrorHint::KeepCatalogName,
            ),
            Leftover::OtherPolicy { kind, name, source } => observer.warn(&format!(
                "{path} had the {kind} {name}, which gives {source} another policy, and OpenShift \
                 refuses two; delete it from the cluster when you apply the new files"
            )),
        }
    }
    Ok(())
}

//! Makes the cluster files of a run, and writes them into a directory.

use std::path::{Path, PathBuf};

use super::context::MirrorContext;
use super::formats::catalog_files::{self, MirroredCatalog};
use super::formats::{ClusterFile, ImageRole, MirroredImage, Record, cluster_files};
use super::job::Job;
use super::options::FileOutput;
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

pub(super) fn produce(
    jobs: &[Job],
    selection: &SelectionSummary,
    context: &MirrorContext,
) -> Result<MirrorFiles> {
    let mut files = MirrorFiles::default();
    if !context.options.makes_cluster_files() {
        return Ok(files);
    }

    let FileOutput::Directory(directory) = &context.options.file_output else {
        files.in_memory = make(jobs, context)?;
        files.in_memory.retain(ClusterFile::is_wanted);
        return Ok(files);
    };

    if !selection.unread.is_empty() && disk::exists(&directory.join(Record::FILE))? {
        context.observer().warn(&format!(
            "the files in {} stay as they were, since new ones would lack the images of the \
             sources that failed",
            directory.display()
        ));
        return Ok(files);
    }

    files.written = write(&make(jobs, context)?, directory, context)?;
    Ok(files)
}

/// Every file, whether or not it is wanted.
fn make(jobs: &[Job], context: &MirrorContext) -> Result<Vec<ClusterFile>> {
    let options = &context.options.cluster_files;

    let images = public_images(jobs);
    for image in images.iter().filter(|image| !image.is_reachable()) {
        context.observer().warn(&format!(
            "{} gets another tag, so no mirror set can lead a cluster to its copy",
            image.source
        ));
    }
    let record = Record::new(jobs.iter().map(Job::record).collect());

    let mut files = cluster_files::all(&images, options)?;
    let namespace = &options.catalog_namespace;
    files.extend(catalog_files::all(&catalogs(jobs), namespace)?);
    files.push(ClusterFile::new(Record::FILE, record.to_text()));
    Ok(files)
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
        })
        .collect()
}

/// Returns the paths that were written.
fn write(files: &[ClusterFile], directory: &Path, context: &MirrorContext) -> Result<Vec<PathBuf>> {
    disk::create_directories(directory)?;

    let mut written = Vec::new();
    for file in files {
        let path = directory.join(file.name);
        if !file.is_wanted() && !disk::exists(&path)? {
            continue;
        }

        if file.is_empty && disk::read_text(&path).is_ok_and(|earlier| earlier != file.text) {
            let path = path.display();
            context.observer().warn_with_hint(
                &format!("{path} is emptied, since this run has nothing for it"),
                MirrorHint::SeparateFileDirectories,
            );
        }
        disk::write_file(&path, file.text.as_bytes(), Access::Usual)?;
        written.push(path);
    }
    Ok(written)
}

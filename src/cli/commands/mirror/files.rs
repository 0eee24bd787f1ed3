//! What `bundle mirror` writes into `--manifests-dir`.

use std::path::Path;

use super::flags::Arguments;
use crate::base::error::{Error, Result};
use crate::cli::App;
use crate::cli::output::json;
use crate::disk::{self, Access};
use crate::workflow::mirror::formats::catalog_files::{self, MirroredCatalog};
use crate::workflow::mirror::formats::cluster_files::{self, Mirrored};
use crate::workflow::mirror::formats::{Kind, Record};
use crate::workflow::mirror::{Job, Plan, Selection};

/// Returns the paths that were written.
pub(in crate::cli) fn write(
    directory: &Path,
    plan: &Plan<'_>,
    selection: &Selection,
    arguments: &Arguments,
    app: &App,
) -> Result<Vec<String>> {
    if !selection.unread.is_empty() && directory.join(Record::FILE).exists() {
        app.terminal.warn(&format!(
            "the files in {} stay as they were, since new ones would lack the images of the sources that failed",
            directory.display()
        ));
        return Ok(Vec::new());
    }
    let public = plan.jobs.iter().filter(|job| !job.source.notes.is_nameless);
    let mirrored = public.map(|job| Mirrored {
        source: &job.source.reference,
        placement: &job.placement,
        is_insecure: job.is_insecure(),
    });
    let mirrored: Vec<Mirrored<'_>> = mirrored.collect();
    for image in mirrored.iter().filter(|image| !image.is_reachable()) {
        app.terminal.warn(&format!(
            "{} gets another tag, so no mirror set can lead a cluster to its copy",
            image.source
        ));
    }
    let mut record = Vec::new();
    json::write_value(
        &Record::new(plan.jobs.iter().map(Job::record).collect()),
        "  ",
        &mut record,
    )
    .map_err(|cause| Error::io("write the record", &cause))?;
    let catalogs = plan
        .jobs
        .iter()
        .filter(|job| job.source.notes.kind == Kind::Catalog)
        .map(|job| MirroredCatalog {
            source: &job.source.reference,
            placement: &job.placement,
            bare_directory: job.source.notes.bare_directory.as_deref(),
        });
    let mut options = arguments.file_options();
    // One that an earlier run left would be applied with the rest, and lead to that run's mirror.
    options.with_icsp |= directory.join(cluster_files::OLD_POLICY_FILE).exists();
    let files = cluster_files::all(&mirrored, &options).into_iter();
    let files = files.chain(catalog_files::all(
        &Vec::from_iter(catalogs),
        &arguments.catalogs.catalog_namespace,
    ));
    let files = files.filter(|file| !file.is_empty || directory.join(&file.name).exists());
    let files = files.inspect(|file| {
        let path = directory.join(&file.name);
        if file.is_empty && disk::read_text(&path).is_ok_and(|earlier| earlier != file.text) {
            app.terminal.warn(&format!(
                "{} is emptied, since this run has nothing for it; give each selection its own `--manifests-dir`",
                path.display()
            ));
        }
    });
    disk::create_directories(directory)?;
    let write = |(name, bytes): (String, Vec<u8>)| {
        let path = directory.join(name);
        disk::write_file(&path, &bytes, Access::Usual).map(|()| path.display().to_string())
    };
    files
        .map(|file| (file.name, file.text.into_bytes()))
        .chain([(Record::FILE.to_owned(), record)])
        .map(write)
        .collect()
}

//! Fixes the bundles on disk, many at a time.

use std::path::PathBuf;

use rayon::prelude::*;

use super::batch::CheckRequest;
use super::targets::{self, CheckTarget, TargetKind};
use crate::base::error::{Error, Result};
use crate::base::files::Entry;
use crate::base::hint::BuildHint;
use crate::disk::{self, WantedFile};
use crate::lint::fix::Safety;
use crate::lint::report::Finding;
use crate::workflow::input::BundleDirectory;
use crate::workflow::session::{Session, Workload};

#[derive(Clone, Copy)]
pub(crate) struct FixOptions {
    pub(crate) least_safe: Safety,
    /// Whether the changes are returned, and not written.
    pub(crate) is_preview: bool,
}

/// What the fixes have done to one bundle, or would do.
pub(crate) struct BundleFixes {
    pub(crate) directory: PathBuf,
    pub(crate) fixed: Vec<Finding>,
    /// Only in a preview.
    pub(crate) changes: Vec<FileChange>,
}

pub(crate) struct FileChange {
    pub(crate) path: PathBuf,
    /// `None` for a new file.
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Vec<u8>,
}

/// One result for each bundle, and for each target that cannot be read. A bundle's files change
/// together or not at all.
pub(crate) fn fix(
    session: &Session,
    request: &CheckRequest<'_>,
    options: FixOptions,
) -> Result<Vec<Result<BundleFixes>>> {
    let targets = targets::find(session, request.locations, request.recursive);
    if let Some(image) = targets.iter().find(|target| target.is_image()) {
        let message = format!("{} is an image, and only a directory is fixed", image.name);
        return Err(Error::invalid(message).with_hint(BuildHint::UnpackToFix));
    }

    let pool = session.thread_pool(Workload::Local, targets.len())?;
    let progress = session.observer.counted_stage("Fixing", targets.len());
    let results = targets.par_iter().filter_map(|target: &CheckTarget| {
        let result = match &target.kind {
            Ok(TargetKind::Bundle(bundle)) => Some(fix_bundle(session, request, bundle, options)),
            Ok(_) => None,
            Err(error) => Some(Err(error.clone())),
        };
        progress.item_done();
        result
    });
    Ok(pool.install(|| results.collect()))
}

fn fix_bundle(
    session: &Session,
    request: &CheckRequest<'_>,
    directory: &BundleDirectory,
    options: FixOptions,
) -> Result<BundleFixes> {
    let bundle = directory.read(session.limits, None)?;
    let before = bundle.files().clone();
    let after = request.validator.fix(bundle, options.least_safe);

    let mut changes = Vec::new();
    for (path, entry) in after.bundle.files().iter() {
        if let Entry::File(new) = entry
            && before.file(path) != Some(new)
        {
            changes.push(FileChange {
                path: directory.path.join(path),
                old: before.file(path).map(|old| old.to_vec()),
                new: new.to_vec(),
            });
        }
    }

    if !options.is_preview {
        let files = changes.drain(..).map(|change| WantedFile {
            path: change.path,
            bytes: change.new,
        });
        disk::write_together(&files.collect::<Vec<_>>())?;
    }

    Ok(BundleFixes {
        directory: directory.path.clone(),
        fixed: after.fixed,
        changes,
    })
}

//! `MirrorReport`: what came of a mirror run.

use std::fmt;

use super::files::MirrorFiles;
use super::job::{ImageOutcome, ImageStatus};
use super::select::SelectionSummary;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::wording::count;

/// What came of each image in [`MirrorPlan::run`](crate::MirrorPlan::run).
///
/// Images go by their original names. One that is excluded, or left to another shard, is neither
/// copied, unchanged nor failed.
#[must_use = "images may have failed; check `passed` or `failures`"]
pub struct MirrorReport {
    pub(crate) kind: ReportKind,
    pub(crate) selection: SelectionSummary,
    /// In the order of the images' names.
    pub(crate) images: Vec<ImageOutcome>,
    pub(crate) files: MirrorFiles,
    /// Of the blobs that an export goes without, since the far side has them.
    pub(crate) bytes_left_out: u64,
}

/// Whether images were written.
pub(crate) enum ReportKind {
    Run,
    DryRun {
        /// The target's repositories that a run would create.
        new_repositories: Vec<String>,
    },
}

impl MirrorReport {
    /// Whether every source was read, and no image failed.
    #[must_use]
    pub fn passed(&self) -> bool {
        self.failures().next().is_none()
    }

    /// Each source that could not be read and each image that failed, with the reason.
    ///
    /// A bundle or catalog is among them if it was held back because an image that it needs
    /// failed. The name is text, since a bundle may name something that is no reference.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &Error)> {
        let images = self.images.iter().filter_map(|image| {
            let error = image.status.error()?;
            Some((image.record.source.as_str(), error))
        });
        self.selection.failures().chain(images)
    }

    /// The images that this run wrote, or added a tag or a signature to.
    pub fn copied(&self) -> impl Iterator<Item = &Reference> {
        self.images
            .iter()
            .filter(|image| matches!(image.status, ImageStatus::Copied))
            .map(|image| &image.reference)
    }

    /// The images that the destination had already.
    pub fn unchanged(&self) -> impl Iterator<Item = &Reference> {
        self.images
            .iter()
            .filter(|image| matches!(image.status, ImageStatus::Unchanged))
            .map(|image| &image.reference)
    }

    /// The name and content of each file that points clusters and container tools at the mirror,
    /// such as `idms.yaml` and `registries.conf`.
    ///
    /// They cover the images of all shards. A file that would lead to no image is left out, and a
    /// mirror in a directory has none at all.
    ///
    /// Fails unless the run [`passed`](Self::passed), since the files would send clusters to a
    /// mirror that lacks images.
    pub fn cluster_files(&self) -> Result<impl Iterator<Item = (&str, &[u8])>> {
        if let Some((name, error)) = self.failures().next() {
            let failures = count(self.failures().count(), "failure");
            let subject = format!("the mirror is incomplete, with {failures}: {name}");
            return Err(error.clone().about(subject));
        }

        let files = self.files.in_memory.iter();
        Ok(files.map(|file| (file.name, file.text.as_bytes())))
    }

    /// The bytes that moved, or would move in a dry run.
    pub(crate) fn bytes(&self) -> u64 {
        self.images
            .iter()
            .filter(|image| matches!(image.status, ImageStatus::Copied | ImageStatus::Planned))
            .map(|image| image.bytes)
            .fold(0, u64::saturating_add)
    }
}

impl fmt::Debug for MirrorReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures: Vec<_> = self.failures().collect();
        f.debug_struct("MirrorReport")
            .field("copied", &self.copied().count())
            .field("unchanged", &self.unchanged().count())
            .field("failures", &failures)
            .finish_non_exhaustive()
    }
}

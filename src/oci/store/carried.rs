//! Content that was carried across an air gap, which may lack what the far side has already.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::layout::Layout;
use super::pieces::verified;
use super::split_archive::ArchiveReader;
use crate::base::reference::Digest;
use crate::disk;
use crate::oci::image::Descriptor;
use crate::oci::registry::{BlobStream, Repository};

/// What it was carried on.
#[derive(Clone)]
pub(crate) enum Medium {
    Directory(Layout),
    Archive(ArchiveReader),
}

/// A medium, as one image is read from it.
#[derive(Clone)]
pub(crate) struct Carried {
    pub(crate) medium: Medium,
    /// `None` unless the image is on its way to a registry.
    pub(crate) rest: Option<RestAtTarget>,
}

/// Where the target may have what the medium lacks.
#[derive(Clone)]
pub(crate) struct RestAtTarget {
    /// For the blobs that were left out on purpose.
    pub(crate) homes: Arc<BTreeMap<Digest, Repository>>,
    /// For anything else: the image's own repository.
    pub(crate) own: Repository,
}

impl Medium {
    /// A file that cannot be looked at is not lacking, and reading it says what is wrong.
    pub(crate) fn lacks(&self, digest: &Digest) -> bool {
        match self {
            Self::Directory(layout) => matches!(disk::exists(&layout.blob_file(digest)), Ok(false)),
            Self::Archive(archive) => !archive.has_blob(digest),
        }
    }
}

impl Carried {
    /// The repository to read from, if the medium lacks this content.
    pub(super) fn left_to(&self, digest: &Digest) -> Option<&Repository> {
        let rest = self.rest.as_ref()?;
        if !self.medium.lacks(digest) {
            return None;
        }
        Some(rest.homes.get(digest).unwrap_or(&rest.own))
    }

    pub(super) fn blob(&self, blob: &Descriptor) -> BlobStream {
        if let Some(repository) = self.left_to(&blob.digest) {
            return verified(repository.download(blob), blob);
        }
        match &self.medium {
            Medium::Directory(layout) => layout.read_blob(blob),
            Medium::Archive(archive) => archive.read_blob(blob),
        }
    }
}

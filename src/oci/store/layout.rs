//! An OCI image layout in a directory. Files appear whole by renaming, and `index.json` changes under a lock.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::BytesMut;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::index::Index;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Digest;
use crate::disk::{self, Access};
use crate::oci::registry::BlobStream;

pub(super) const MARKER: &str = "oci-layout";
pub(super) const MARKER_CONTENT: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
pub(super) const INDEX: &str = "index.json";

#[derive(Clone)]
pub(crate) struct Layout {
    root: PathBuf,
    /// The local store's lock against pruning, held for as long as this handle lives.
    _lease: Option<Arc<File>>,
}

pub(super) fn blob_path(digest: &Digest) -> String {
    format!("blobs/{}/{}", digest.algorithm().name(), digest.hex())
}

impl Layout {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        if !root.join(MARKER).is_file() {
            let cause = if root.exists() {
                "it is not an OCI layout, having no `oci-layout` file"
            } else {
                "it does not exist"
            };
            return Err(Error::new(ErrorKind::NotFound, cause).with_help("check the path"));
        }
        Ok(Self::unchecked(root))
    }

    /// For reading a layout that may not exist yet, and so holds nothing.
    pub(crate) fn unchecked(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            _lease: None,
        }
    }

    pub(crate) fn create(root: &Path) -> Result<Self> {
        disk::create_directories(root)?;
        if root.join(INDEX).exists() && !root.join(MARKER).exists() {
            return Err(
                Error::invalid("it holds an index.json, but is not an OCI layout")
                    .with_help("choose another directory"),
            );
        }
        create_once(&root.join(MARKER), MARKER_CONTENT)?;
        create_once(&root.join(INDEX), &Index::default().to_bytes())?;
        disk::remove_leftovers(root);
        Self::open(root)
    }

    pub(super) fn with_lease(self, lease: File) -> Self {
        Self {
            _lease: Some(Arc::new(lease)),
            ..self
        }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn index(&self) -> Result<Index> {
        let path = self.root.join(INDEX);
        match fs::read(&path) {
            Ok(bytes) => Index::parse(&bytes),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Index::default()),
            Err(cause) => Err(Error::io(format_args!("read {}", path.display()), &cause)),
        }
    }

    /// The marker file is never replaced, so it serves as the lock, which ends with its process however that ends.
    pub(crate) fn update_index<T>(
        &self,
        change: impl FnOnce(&mut Index) -> Result<T>,
    ) -> Result<T> {
        let _lock = locked(&self.root.join(MARKER), File::lock)?;
        let mut index = self.index()?;
        let outcome = change(&mut index)?;
        disk::write_file(&self.root.join(INDEX), &index.to_bytes(), Access::Usual)?;
        Ok(outcome)
    }

    pub(super) fn size_of(&self, digest: &Digest) -> Option<u64> {
        Some(fs::metadata(self.root.join(blob_path(digest))).ok()?.len())
    }

    pub(super) fn read(&self, digest: &Digest) -> BlobStream {
        let (path, digest) = (self.root.join(blob_path(digest)), digest.clone());
        let pieces = |file| {
            stream::try_unfold(file, |mut file: tokio::fs::File| async move {
                let mut piece = BytesMut::with_capacity(256 << 10);
                Ok((file.read_buf(&mut piece).await? > 0).then(|| (piece.freeze(), file)))
            })
        };
        let content = stream::once(tokio::fs::File::open(path.clone()))
            .map_ok(pieces)
            .try_flatten();
        let explained = content.map_err(move |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotFound => super::missing(&digest),
            _ => Error::io(format_args!("read {}", path.display()), &cause),
        });
        explained.boxed()
    }

    /// The temporary file is in the root, since everything under `blobs/` must be named by its digest.
    pub(super) async fn write(&self, digest: &Digest, mut pieces: BlobStream) -> Result<()> {
        let path = self.root.join(blob_path(digest));
        let failed = |cause: io::Error| disk::write_error(&path, &cause);
        disk::create_directories(path.parent().unwrap_or(&self.root))?;
        let (file, temporary) =
            disk::temporary_beside(&self.root.join(INDEX), Access::Usual)?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        while let Some(piece) = pieces.try_next().await? {
            file.write_all(&piece).await.map_err(failed)?;
        }
        file.flush().await.map_err(failed)?;
        file.sync_data().await.map_err(failed)?;
        drop(file);
        temporary
            .persist(&path)
            .map_err(|refused| failed(refused.error))
    }
}

/// Creates a file whole, unless it exists or another process gets there first.
pub(crate) fn create_once(path: &Path, content: &[u8]) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    match disk::stage(path, content, Access::Usual)?.persist_noclobber(path) {
        Err(refused) if refused.error.kind() != io::ErrorKind::AlreadyExists => {
            Err(disk::write_error(path, &refused.error))
        }
        _ => Ok(()),
    }
}

pub(super) fn locked(path: &Path, take: fn(&File) -> io::Result<()>) -> Result<File> {
    // NFS grants an exclusive lock only on a file that is open for writing; a read-only store still gives shared ones.
    let file = File::options()
        .read(true)
        .write(true)
        .open(path)
        .or_else(|_| File::open(path));
    file.and_then(|file| take(&file).map(|()| file))
        .map_err(|cause| Error::io(format_args!("lock {}", path.display()), &cause))
}

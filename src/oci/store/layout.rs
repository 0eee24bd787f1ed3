//! An OCI image layout: a directory of blobs named by digest, and an `index.json` of names.
//!
//! Files appear whole by renaming, and `index.json` changes under a lock.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::blocking::blocking;
use super::index::Index;
use super::pieces::{missing_blob, verified};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Algorithm, Digest};
use crate::disk::{self, Access};
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{BlobStream, OpenBlob};

/// The file that makes a directory a layout.
pub(super) const MARKER: &str = "oci-layout";
pub(super) const MARKER_CONTENT: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
pub(super) const INDEX: &str = "index.json";

const PIECE: usize = 256 << 10;
const QUICK_TO_HASH: u64 = 16 << 20;

#[derive(Clone)]
pub(crate) struct Layout {
    root: PathBuf,
    /// The local store's lock against pruning, held for as long as this handle lives.
    _lease: Option<Arc<File>>,
}

#[derive(Clone, Copy)]
pub(super) enum LockMode {
    Shared,
    Exclusive,
}

impl Layout {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        if disk::is_file(&root.join(MARKER))? {
            return Ok(Self::unchecked(root));
        }

        let fault = if disk::exists(root)? {
            "it is not an OCI layout, having no `oci-layout` file"
        } else {
            "it does not exist"
        };
        Err(Error::new(ErrorKind::NotFound, fault).with_help("check the path"))
    }

    /// For reading a layout that may not exist yet, and so holds nothing.
    pub(crate) fn unchecked(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            _lease: None,
        }
    }

    /// Opens a layout for writing, and makes it if there is none.
    pub(crate) fn create(root: &Path) -> Result<Self> {
        disk::create_directories(root)?;
        if disk::exists(&root.join(INDEX))? && !disk::exists(&root.join(MARKER))? {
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

    pub(crate) fn has_index(&self) -> Result<bool> {
        disk::exists(&self.root.join(INDEX))
    }

    /// Every file under `blobs/`.
    pub(crate) fn blob_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for algorithm in Algorithm::ALL {
            let directory = self.root.join("blobs").join(algorithm.name());
            if disk::is_directory(&directory)? {
                files.extend(disk::list(&directory)?.iter().map(|entry| entry.path()));
            }
        }
        Ok(files)
    }

    /// A layout that has none yet holds nothing.
    pub(crate) fn index(&self) -> Result<Index> {
        let path = self.root.join(INDEX);
        match fs::read(&path) {
            Ok(bytes) => Index::parse(&bytes),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Index::default()),
            Err(cause) => Err(Error::io(format_args!("read {}", path.display()), &cause)),
        }
    }

    /// Reads, changes and writes the index, while other processes wait.
    pub(crate) fn update_index<T>(
        &self,
        change: impl FnOnce(&mut Index) -> Result<T>,
    ) -> Result<T> {
        // The marker is never replaced, so it serves as the lock, which ends with its process
        // however that ends.
        // It is held only for a moment, so there is no wait to tell of.
        let _lock = locked(&self.root.join(MARKER), LockMode::Exclusive, || {})?;

        let mut index = self.index()?;
        let outcome = change(&mut index)?;
        disk::write_file(&self.root.join(INDEX), &index.to_bytes(), Access::Usual)?;
        Ok(outcome)
    }

    pub(super) async fn add_to_index(
        &self,
        descriptor: &Descriptor,
        name: Option<&str>,
    ) -> Result<()> {
        let layout = self.clone();
        let descriptor = descriptor.clone();
        let name = name.map(str::to_owned);

        blocking(move || {
            layout.update_index(|index| {
                index.set(name.as_deref(), &descriptor);
                Ok(())
            })
        })
        .await
    }

    pub(crate) fn blob_file(&self, digest: &Digest) -> PathBuf {
        self.root.join(blob_path(digest))
    }

    pub(super) fn read_blob(&self, blob: &Descriptor) -> BlobStream {
        let path = self.blob_file(&blob.digest);
        let digest = blob.digest.clone();

        let pieces = stream::once(tokio::fs::File::open(path.clone()))
            .map_ok(|file| stream::try_unfold(file, next_piece))
            .try_flatten()
            .map_err(move |cause| match cause.kind() {
                io::ErrorKind::NotFound => missing_blob(&digest),
                _ => Error::io(format_args!("read {}", path.display()), &cause),
            });
        verified(pieces.boxed(), blob)
    }

    /// Small blobs are hashed again, so that building or pulling once more fixes a damaged one.
    /// One that cannot be read counts as damaged.
    pub(super) async fn holds_intact(&self, blob: &Descriptor) -> bool {
        let metadata = fs::metadata(self.blob_file(&blob.digest));
        if !metadata.is_ok_and(|found| found.len() == blob.size) {
            return false;
        }
        if blob.size > QUICK_TO_HASH {
            return true;
        }

        let mut pieces = self.read_blob(blob);
        while let Some(piece) = pieces.next().await {
            if piece.is_err() {
                return false;
            }
        }
        true
    }

    pub(super) async fn put_manifest(&self, manifest: &RawManifest) -> Result<()> {
        let open = || stream::iter([Ok(manifest.bytes.clone())]).boxed();
        self.put_blob(&manifest.descriptor, &open).await
    }

    /// Stores a blob unless it is here already.
    pub(super) async fn put_blob(&self, blob: &Descriptor, open: OpenBlob<'_>) -> Result<()> {
        if self.holds_intact(blob).await {
            return Ok(());
        }

        let path = self.blob_file(&blob.digest);
        disk::create_directories(path.parent().unwrap_or(&self.root))?;
        // It is in the root, since everything under `blobs/` must be named by its digest.
        let temporary = disk::temporary_beside(&self.root.join(INDEX), Access::Usual)?;
        let (file, temporary_path) = temporary.into_parts();

        write_pieces(open(), file, &path).await?;
        temporary_path
            .persist(&path)
            .map_err(|refused| disk::write_error(&path, &refused.error))
    }
}

/// A blob's path from the root of a layout.
pub(super) fn blob_path(digest: &Digest) -> String {
    format!("blobs/{}/{}", digest.algorithm().name(), digest.hex())
}

async fn next_piece(mut file: tokio::fs::File) -> io::Result<Option<(Bytes, tokio::fs::File)>> {
    let mut piece = BytesMut::with_capacity(PIECE);
    if file.read_buf(&mut piece).await? == 0 {
        return Ok(None);
    }
    Ok(Some((piece.freeze(), file)))
}

/// Writes through to the disk, and closes the file. Errors name it as `path`.
async fn write_pieces(mut pieces: BlobStream, file: File, path: &Path) -> Result<()> {
    let mut file = tokio::fs::File::from_std(file);
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(&piece)
            .await
            .map_err(|cause| disk::write_error(path, &cause))?;
    }

    file.flush()
        .await
        .map_err(|cause| disk::write_error(path, &cause))?;
    file.sync_data()
        .await
        .map_err(|cause| disk::write_error(path, &cause))
}

/// Creates a file whole, unless it exists or another process gets there first.
pub(super) fn create_once(path: &Path, content: &[u8]) -> Result<()> {
    if disk::exists(path)? {
        return Ok(());
    }

    let staged = disk::stage(path, content, Access::Usual)?;
    match staged.persist_noclobber(path) {
        Ok(_) => Ok(()),
        Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(refused) => Err(disk::write_error(path, &refused.error)),
    }
}

/// Waits for a lock on a file, which lasts until the result is dropped.
pub(super) fn locked(path: &Path, mode: LockMode, before_waiting: impl FnOnce()) -> Result<File> {
    open_and_lock(path, mode, before_waiting)
        .map_err(|cause| Error::io(format_args!("lock {}", path.display()), &cause))
}

fn open_and_lock(path: &Path, mode: LockMode, before_waiting: impl FnOnce()) -> io::Result<File> {
    // NFS grants an exclusive lock only on a file that is open for writing. A read-only store
    // still gives shared ones.
    let writable = File::options().read(true).write(true).open(path);
    let file = writable.or_else(|_| File::open(path))?;

    let at_once = match mode {
        LockMode::Shared => file.try_lock_shared(),
        LockMode::Exclusive => file.try_lock(),
    };
    match at_once {
        Ok(()) => return Ok(file),
        Err(TryLockError::WouldBlock) => before_waiting(),
        Err(TryLockError::Error(cause)) => return Err(cause),
    }

    match mode {
        LockMode::Shared => file.lock_shared()?,
        LockMode::Exclusive => file.lock()?,
    }
    Ok(file)
}

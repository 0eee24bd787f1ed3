//! A mirror directory or archive that is being written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::directory::{self, AddedEntry, Intent};
use super::formats::Notes;
use crate::base::error::{Error, Result};
use crate::base::reference::Digest;
use crate::base::sync::lock;
use crate::disk;
use crate::oci::image::RawManifest;
use crate::oci::store::{ArchiveWriter, Index, Layout, Medium, Store, blocking};

pub(super) struct Export {
    output: ExportOutput,
    /// The index as it was when the run began.
    digests_by_name: BTreeMap<String, Digest>,
    /// Written in one go, since writing the index for each image would take quadratic time.
    added: Mutex<BTreeMap<String, AddedEntry>>,
}

enum ExportOutput {
    /// Its index changes under a lock, so that shards may share it.
    Directory(Layout),
    /// It starts empty, and gets its index at the end.
    Archive {
        writer: Arc<ArchiveWriter>,
        index: Mutex<Index>,
    },
}

impl Export {
    /// The directory need not exist. Nothing is written.
    pub(super) fn to_directory(root: &Path) -> Result<Self> {
        if disk::looks_like_bundle(root)? {
            return Err(Error::invalid("it is a bundle directory")
                .with_help("name a new directory for the mirror"));
        }
        directory::FORMAT.check(root)?;

        let layout = Layout::unchecked(root);
        let mut digests_by_name = BTreeMap::new();
        for entry in layout.index()?.images()? {
            if let Some(name) = entry.name {
                digests_by_name.insert(name, entry.descriptor.digest);
            }
        }

        Ok(Self {
            output: ExportOutput::Directory(layout),
            digests_by_name,
            added: Mutex::default(),
        })
    }

    /// Nothing is written.
    pub(super) fn to_archive(path: &Path, part_size: Option<u64>) -> Result<Self> {
        // Neither a directory nor a device can be replaced by a file.
        if disk::exists(path)? && !disk::is_file(path)? {
            return Err(Error::invalid("it is not a regular file").with_help("name a file"));
        }

        Ok(Self {
            output: ExportOutput::Archive {
                writer: Arc::new(ArchiveWriter::new(path, part_size)),
                index: Mutex::default(),
            },
            digests_by_name: BTreeMap::new(),
            added: Mutex::default(),
        })
    }

    pub(super) fn store(&self) -> Store {
        match &self.output {
            ExportOutput::Directory(layout) => Store::Layout(layout.clone()),
            ExportOutput::Archive { writer, .. } => Store::NewArchive(writer.clone()),
        }
    }

    /// As the user wrote it.
    pub(super) fn describe(&self) -> String {
        match &self.output {
            ExportOutput::Directory(layout) => format!("oci:{}", layout.root().display()),
            ExportOutput::Archive { writer, .. } => {
                format!("oci-archive:{}", writer.path().display())
            }
        }
    }

    pub(super) fn digest_of(&self, name: &str) -> Option<&Digest> {
        self.digests_by_name.get(name)
    }

    pub(super) async fn begin(&self, intent: Intent) -> Result<()> {
        match &self.output {
            ExportOutput::Directory(layout) => {
                let root = layout.root().to_owned();
                blocking(move || {
                    let layout = Layout::create(&root)?;
                    directory::FORMAT.create(&root)?;
                    layout.update_index(|index| directory::note_intent(index, intent))
                })
                .await
            }
            ExportOutput::Archive { writer, index } => {
                directory::note_intent(&mut lock(index), intent)?;
                let format = &directory::FORMAT;
                writer.begin(format.name, format.content().as_bytes()).await
            }
        }
    }

    /// A signature that was also selected as an image keeps its notes, whichever comes first.
    pub(super) fn add(&self, name: &str, manifest: &RawManifest, notes: Option<&Notes>) {
        let mut added = lock(&self.added);
        let earlier_notes = added.remove(name).and_then(|entry| entry.notes);
        let entry = AddedEntry {
            descriptor: manifest.descriptor.clone(),
            notes: notes.cloned().or(earlier_notes),
        };
        added.insert(name.to_owned(), entry);
    }

    /// Makes the names that were written last. Returns the files of an archive.
    pub(super) async fn finish(&self, finished: BTreeSet<String>) -> Result<Vec<PathBuf>> {
        let added = std::mem::take(&mut *lock(&self.added));

        match &self.output {
            ExportOutput::Directory(layout) => {
                let layout = layout.clone();
                let medium = Medium::Directory(layout.clone());
                blocking(move || {
                    layout.update_index(|index| {
                        directory::note_result(index, added, &finished)?;
                        directory::retain_left_out(index, |digest| medium.lacks(digest))
                    })
                })
                .await?;
                Ok(Vec::new())
            }
            ExportOutput::Archive { writer, index } => {
                let mut index = std::mem::take(&mut *lock(index));
                directory::note_result(&mut index, added, &finished)?;
                writer.finish(&index).await
            }
        }
    }
}

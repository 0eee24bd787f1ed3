//! Where a mirror is written: a registry, or a directory to carry across an air gap.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::context::MirrorContext;
use super::directory::{self, NewEntry};
use super::formats::Notes;
use super::naming::{Naming, Placement};
use super::options::{FileOutput, MirrorDestination};
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, Reference};
use crate::base::sync::lock;
use crate::disk;
use crate::oci::image::RawManifest;
use crate::oci::registry::{ManifestName, Presence, Repository};
use crate::oci::store::attachments::Attachment;
use crate::oci::store::{Layout, Store, blocking};

/// The destination of a run, opened.
pub(super) enum MirrorTarget {
    /// The one that the prefix names, and any that a mapping does.
    Registries,
    Directory(Arc<TargetDirectory>),
}

/// One repository of the target, or the whole of a directory.
pub(super) enum TargetPlace {
    Registry(Repository),
    Directory(Arc<TargetDirectory>),
}

/// A mirror directory that is being written.
pub(super) struct TargetDirectory {
    layout: Layout,
    /// The index as it was when the run began.
    digests_by_name: BTreeMap<String, Digest>,
    /// Written in one go, since writing the index for each image would take quadratic time.
    added: Mutex<BTreeMap<String, NewEntry>>,
}

impl MirrorTarget {
    /// Writes nothing.
    pub(super) async fn open(context: &MirrorContext) -> Result<Self> {
        let options = &context.options;
        let MirrorDestination::Directory(root) = &options.destination else {
            return Ok(Self::Registries);
        };

        let writes_files = matches!(options.file_output, FileOutput::Directory(_));
        if writes_files || options.naming != Naming::default() {
            context.observer().warn_with_hint(
                "a directory keeps the original names",
                MirrorHint::NameOnImport,
            );
        }

        let path = root.clone();
        let directory = blocking(move || TargetDirectory::open(&path))
            .await
            .map_err(|error| error.about(format_args!("oci:{}", root.display())))?;
        Ok(Self::Directory(Arc::new(directory)))
    }

    /// Each repository that an image goes to. In a directory, that is its own.
    pub(super) fn placements(
        &self,
        source: &Reference,
        notes: &Notes,
        context: &MirrorContext,
    ) -> Result<Vec<Placement>> {
        let options = &context.options;
        match self {
            Self::Registries => {
                let prefix = options.destination.prefix();
                options.naming.placements(source, &notes.mapped_to, prefix)
            }
            Self::Directory(_) => Ok(vec![Placement {
                repository: source.to_repository(),
                tags: Vec::new(),
            }]),
        }
    }

    pub(super) fn place(
        &self,
        placement: &Placement,
        context: &MirrorContext,
    ) -> Result<TargetPlace> {
        if let Self::Directory(directory) = self {
            return Ok(TargetPlace::Directory(Arc::clone(directory)));
        }

        let network = context.target_client.network();
        let repository = if context.options.is_dry_run {
            network.for_reading(&placement.repository)?
        } else {
            network.for_push(&placement.repository)?
        };
        Ok(TargetPlace::Registry(repository))
    }

    /// Makes ready for writing. A directory notes which images it is meant to get.
    pub(super) async fn prepare(&self, selected: BTreeSet<Reference>) -> Result<()> {
        let Self::Directory(directory) = self else {
            return Ok(());
        };

        let root = directory.layout.root().to_owned();
        blocking(move || directory::create(&root, &selected))
            .await
            .map_err(|error| error.about(directory.layout.root().display()))
    }

    /// Makes the names that were written so far last.
    pub(super) async fn commit(&self) -> Result<()> {
        let Self::Directory(directory) = self else {
            return Ok(());
        };

        let layout = directory.layout.clone();
        let added = std::mem::take(&mut *lock(&directory.added));
        blocking(move || directory::add(&layout, added))
            .await
            .map_err(|error| error.about(directory.layout.root().display()))
    }
}

impl TargetDirectory {
    /// The directory need not exist.
    fn open(root: &Path) -> Result<Self> {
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
            layout,
            digests_by_name,
            added: Mutex::default(),
        })
    }

    /// A signature that was also selected as an image keeps its notes, whichever comes first.
    fn add(&self, name: &str, manifest: &RawManifest, notes: Option<&Notes>) {
        let mut added = lock(&self.added);
        let earlier_notes = added.remove(name).and_then(|entry| entry.notes);
        let entry = NewEntry {
            descriptor: manifest.descriptor.clone(),
            notes: notes.cloned().or(earlier_notes),
        };
        added.insert(name.to_owned(), entry);
    }
}

impl TargetPlace {
    pub(super) fn store(&self) -> Store {
        match self {
            Self::Registry(repository) => Store::Registry(repository.clone()),
            Self::Directory(directory) => Store::Layout(directory.layout.clone()),
        }
    }

    /// `None` for a directory.
    pub(super) fn repository(&self) -> Option<&Repository> {
        match self {
            Self::Registry(repository) => Some(repository),
            Self::Directory(_) => None,
        }
    }

    /// Whether it needs plain HTTP or an unchecked certificate.
    pub(super) fn is_insecure(&self) -> bool {
        self.repository().is_some_and(Repository::is_insecure)
    }

    /// The repository's name, or `oci:DIR`.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Registry(repository) => repository.name(),
            Self::Directory(directory) => format!("oci:{}", directory.layout.root().display()),
        }
    }

    /// The names of an image here: tags in a registry, and whole references in a directory.
    pub(super) fn names(&self, source: &Reference, placement: &Placement) -> Vec<String> {
        match self {
            Self::Registry(_) => placement.tags.clone(),
            Self::Directory(_) => vec![source.to_string()],
        }
    }

    /// `None` for a referrer in a registry, which its subject keeps alive.
    pub(super) fn name_of(&self, attachment: &Attachment, source: &Reference) -> Option<String> {
        if let Self::Registry(_) = self {
            return attachment.tag.clone();
        }

        let name = match &attachment.tag {
            Some(tag) => source.at_tag(tag),
            None => source.at_digest(attachment.manifest.digest()),
        };
        Some(name.to_string())
    }

    /// What a name points to here.
    pub(super) async fn digest_of(&self, name: &str) -> Result<Presence<Digest>> {
        match self {
            Self::Registry(repository) => repository.probe_manifest(ManifestName::Tag(name)).await,
            Self::Directory(directory) => Ok(match directory.digests_by_name.get(name) {
                Some(digest) => Presence::Present(digest.clone()),
                None => Presence::Absent,
            }),
        }
    }

    /// Stores a manifest under a name. All that it needs must be here already.
    pub(super) async fn put(
        &self,
        manifest: &RawManifest,
        name: &str,
        notes: Option<&Notes>,
    ) -> Result<()> {
        match self {
            Self::Registry(repository) => {
                repository.put_manifest(manifest, Some(name)).await?;
            }
            Self::Directory(directory) => {
                self.store().put_manifest(manifest).await?;
                directory.add(name, manifest, notes);
            }
        }
        Ok(())
    }
}

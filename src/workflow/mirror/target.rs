//! Where a mirror is written: a registry, or a directory to carry across an air gap.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use super::directory;
use super::selection::Selection;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::base::sync::lock;
use crate::disk;
use crate::oci::client::Client;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{Network, Repository};
use crate::oci::store::attachments::Attachment;
use crate::oci::store::{Layout, Store, blocking};
use crate::workflow::mirror::formats::{Naming, Notes, Placement};

pub(crate) enum Target {
    Registry {
        client: Client,
        naming: Naming,
        is_read_only: bool,
    },
    Directory(Directory),
}

pub(crate) struct Directory {
    layout: Layout,
    /// The index as it was when the run began.
    names: BTreeMap<String, Digest>,
    /// Written in one go, since writing the index for each image would take quadratic time.
    added: Mutex<BTreeMap<String, (Descriptor, Option<Notes>)>>,
}

/// One repository of the target, or the whole of a directory.
pub(super) enum Slot<'a> {
    Registry(Repository),
    Directory(&'a Directory),
}

impl Target {
    /// Writes nothing.
    pub(crate) fn directory(root: &Path) -> Result<Self> {
        if disk::looks_like_bundle(root) {
            return Err(Error::invalid("it is a bundle directory")
                .with_help("name a new directory for the mirror"));
        }
        directory::FORMAT.check(root)?;
        let layout = Layout::unchecked(root);
        let names = layout
            .index()?
            .images()?
            .into_iter()
            .filter_map(|entry| Some((entry.name?, entry.descriptor.digest)));
        Ok(Self::Directory(Directory {
            names: names.collect(),
            layout,
            added: Mutex::default(),
        }))
    }

    /// Each place that an image goes to. In a directory, that is its own name.
    pub(super) fn slots(
        &self,
        source: &Reference,
        notes: &Notes,
    ) -> Result<Vec<(Slot<'_>, Placement)>> {
        match self {
            Self::Directory(directory) => {
                let placement = Placement {
                    repository: source.at(None, None),
                    tags: Vec::new(),
                };
                Ok(vec![(Slot::Directory(directory), placement)])
            }
            Self::Registry {
                client,
                naming,
                is_read_only,
            } => {
                let open = if *is_read_only {
                    Network::for_check
                } else {
                    Network::for_push
                };
                let slot = |placement: Placement| {
                    Ok((
                        Slot::Registry(open(client.network(), &placement.repository)?),
                        placement,
                    ))
                };
                naming
                    .placements(source, notes)?
                    .into_iter()
                    .map(slot)
                    .collect()
            }
        }
    }

    pub(super) fn prepare(&self, selection: &Selection) -> Result<()> {
        let Self::Directory(Directory { layout, .. }) = self else {
            return Ok(());
        };
        directory::create(layout.root(), selection.names().iter())
            .map_err(|error| error.about(layout.root().display()))
    }

    /// Makes the names that were written so far last.
    pub(super) async fn commit(&self) -> Result<()> {
        let Self::Directory(Directory { layout, added, .. }) = self else {
            return Ok(());
        };
        let (layout, added) = (layout.clone(), std::mem::take(&mut *lock(added)));
        blocking(move || {
            directory::add(&layout, added).map_err(|error| error.about(layout.root().display()))
        })
        .await
    }
}

impl Slot<'_> {
    pub(super) fn store(&self) -> Store {
        match self {
            Self::Registry(repository) => Store::Registry(repository.clone()),
            Self::Directory(directory) => Store::Layout(directory.layout.clone()),
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Registry(repository) => repository.reference().name(),
            Self::Directory(directory) => format!("oci:{}", directory.layout.root().display()),
        }
    }

    /// The names of an image here: tags in a registry, and whole references in a directory.
    pub(super) fn names(&self, source: &Reference, placement: &Placement) -> Vec<String> {
        if let Self::Registry(_) = self {
            placement.tags.clone()
        } else {
            vec![source.to_string()]
        }
    }

    /// `None` for a referrer in a registry, which its subject keeps alive.
    pub(super) fn name_of(&self, attachment: &Attachment, source: &Reference) -> Option<String> {
        let Self::Directory(_) = self else {
            return attachment.tag.clone();
        };
        let digest = attachment
            .tag
            .is_none()
            .then(|| attachment.manifest.digest());
        Some(source.at(attachment.tag.as_deref(), digest).to_string())
    }

    pub(super) async fn current(&self, name: &str) -> Result<Option<Digest>> {
        match self {
            Self::Registry(repository) => repository.current_digest(Some(name), None).await,
            Self::Directory(directory) => Ok(directory.names.get(name).cloned()),
        }
    }

    /// All that the manifest needs must be here already.
    pub(super) async fn put(
        &self,
        manifest: &RawManifest,
        name: &str,
        notes: Option<&Notes>,
    ) -> Result<()> {
        match self {
            Self::Registry(repository) => repository
                .put_manifest(manifest, Some(name))
                .await
                .map(drop),
            Self::Directory(directory) => {
                self.store().put_manifest(manifest).await?;
                let mut added = lock(&directory.added);
                let known = added.remove(name).and_then(|(_, notes)| notes);
                added.insert(
                    name.to_owned(),
                    (manifest.descriptor.clone(), notes.cloned().or(known)),
                );
                Ok(())
            }
        }
    }
}

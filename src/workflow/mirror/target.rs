//! Where a mirror is written: a registry, or a directory to carry across an air gap.

use std::sync::Arc;

use super::context::MirrorContext;
use super::export::Export;
use super::formats::Notes;
use super::naming::{Naming, Placement};
use super::options::{FileOutput, MirrorDestination};
use crate::base::error::Result;
use crate::base::hint::MirrorHint;
use crate::base::reference::{Digest, Reference};
use crate::oci::image::RawManifest;
use crate::oci::registry::{ManifestName, Presence, Repository};
use crate::oci::store::attachments::Attachment;
use crate::oci::store::{Store, blocking};

/// The destination of a run, opened.
pub(super) enum MirrorTarget {
    /// The one that the prefix names, and any that a mapping does.
    Registries,
    Directory(Arc<Export>),
}

/// One repository of the target, or the whole of a directory or an archive.
pub(super) enum TargetPlace {
    Registry(Repository),
    Directory(Arc<Export>),
}

impl MirrorTarget {
    /// Writes nothing. `part_size` is for an archive.
    pub(super) async fn open(context: &MirrorContext, part_size: Option<u64>) -> Result<Self> {
        let options = &context.options;
        let export = match &options.destination {
            MirrorDestination::Registry(_) | MirrorDestination::AsMapped => {
                return Ok(Self::Registries);
            }
            MirrorDestination::Directory(root) => {
                let path = root.clone();
                blocking(move || Export::to_directory(&path))
                    .await
                    .map_err(|error| error.about(format_args!("oci:{}", root.display())))?
            }
            MirrorDestination::Archive(path) => Export::to_archive(path, part_size)
                .map_err(|error| error.about(format_args!("oci-archive:{}", path.display())))?,
        };

        let writes_files = matches!(options.file_output, FileOutput::Directory(_));
        if writes_files || options.naming != Naming::default() {
            context.observer().warn_with_hint(
                "a directory keeps the original names",
                MirrorHint::NameOnImport,
            );
        }
        Ok(Self::Directory(Arc::new(export)))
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
}

impl TargetPlace {
    pub(super) fn store(&self) -> Store {
        match self {
            Self::Registry(repository) => Store::Registry(repository.clone()),
            Self::Directory(directory) => directory.store(),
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

    /// The repository's name, `oci:DIR` or `oci-archive:FILE`.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Registry(repository) => repository.name(),
            Self::Directory(directory) => directory.describe(),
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
            Self::Directory(directory) => Ok(match directory.digest_of(name) {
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

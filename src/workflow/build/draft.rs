//! What an image is to be built from: files and labels in memory, and where they came from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::files::Files;
use crate::base::hint::BuildHint;
use crate::lint::facts::DockerfileLabel;
use crate::oci::store::Address;
use crate::olm::bundle::{MANIFESTS, METADATA, annotations};
use crate::workflow::check::FileOrigin;
use crate::{author, disk};

/// An image before it is validated.
#[derive(Default)]
pub(super) struct Draft {
    /// What messages call it: the directory or the Dockerfile.
    pub(super) name: String,
    /// Where its files are on disk, so that findings can point there.
    pub(super) origins: Vec<FileOrigin>,
    pub(super) files: Files,
    pub(super) included: IncludedFiles,
    /// Beside those from the annotations.
    pub(super) labels: BTreeMap<String, String>,
    pub(super) user: Option<String>,
    /// Those of Dockerfiles that are not built from.
    pub(super) unused_labels: Vec<DockerfileLabel>,
}

/// Which of a draft's files go into the image.
#[derive(Clone, Copy, Default)]
pub(super) enum IncludedFiles {
    /// Those in the directories that make up a bundle.
    #[default]
    OfBundle,
    All,
}

/// A bundle's place in its package, as far as it is known.
#[derive(Default)]
pub(crate) struct Membership {
    pub(crate) package: Option<String>,
    /// With commas between them.
    pub(crate) channels: Option<String>,
    pub(crate) default_channel: Option<String>,
}

impl Membership {
    /// Each value that is known, with the key of its annotation.
    pub(super) fn annotations(&self) -> Vec<(&'static str, String)> {
        let values = [
            (annotations::PACKAGE, &self.package),
            (annotations::CHANNELS, &self.channels),
            (annotations::DEFAULT_CHANNEL, &self.default_channel),
        ];
        values
            .into_iter()
            .filter_map(|(key, value)| Some((key, value.clone()?)))
            .collect()
    }
}

impl Draft {
    /// Changes the annotations, and the labels with them.
    pub(super) fn set_membership(&mut self, membership: &Membership) -> Result<()> {
        let values = membership.annotations();
        if values.is_empty() {
            return Ok(());
        }

        author::annotations::set(&mut self.files, &values)?;
        for (key, value) in values {
            self.labels.insert(key.to_owned(), value);
        }
        Ok(())
    }

    pub(super) fn paths_read(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for origin in &self.origins {
            if origin.part.is_empty() {
                // The bundle's root may be a whole repository, with room for other things.
                paths.push(origin.on_disk.join(MANIFESTS));
                paths.push(origin.on_disk.join(METADATA));
            } else {
                paths.push(origin.on_disk.clone());
            }
        }
        paths
    }
}

/// A build never writes into what it reads.
pub(super) fn check_destination(destination: &Address, sources: &[PathBuf]) -> Result<()> {
    let (Address::Layout(path, _) | Address::OciArchive(path, _) | Address::DockerArchive(path, _)) =
        destination
    else {
        return Ok(());
    };

    for source in sources {
        // The second test finds a layout that would be the bundle's own directory.
        if disk::is_within(path, source) || disk::is_within(&path.join(MANIFESTS), source) {
            let message = format!(
                "writing to {destination} would change {}, which is being built",
                source.display()
            );
            return Err(Error::invalid(message).with_hint(BuildHint::OtherDestination));
        }
    }
    Ok(())
}

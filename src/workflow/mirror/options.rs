//! Everything that a mirror run can be told.
//!
//! Every step has these at hand as `context.options`, so a new option is a field here, a flag in
//! `cli/commands/mirror/flags.rs`, and the code that reads it.

use std::path::PathBuf;

use super::formats::UnsupportedParts;
use super::formats::cluster_files::ClusterFileOptions;
use super::naming::{Exclusions, Naming, RegistryPrefix, Shard, TagFilter};
use crate::base::error::{Error, Result};
use crate::oci::client::Client;
use crate::oci::overrides::Overrides;
use crate::oci::signing::{PrivateKey, PublicKey};
use crate::oci::store::Address;
use crate::olm::catalog::CatalogFilter;

/// How many large blobs move at a time, unless the options say otherwise.
pub(crate) const DEFAULT_LARGE_BLOBS_AT_ONCE: u16 = 8;

/// The options of one run, grouped by the step that acts on them.
#[derive(Debug)]
pub(crate) struct MirrorOptions {
    // Which images are selected: see `select/`.
    pub(crate) sources: Vec<MirrorSource>,
    /// An ImageSetConfiguration, with further sources.
    pub(crate) image_set_file: Option<PathBuf>,
    pub(crate) unsupported_parts: UnsupportedParts,
    /// With one, a source that has no tag stands for the tags that it accepts.
    pub(crate) tag_filter: Option<TagFilter>,
    /// For the catalogs that have no filter of their own.
    pub(crate) catalog_filter: CatalogFilter,
    /// Whether a filtered catalog leads on from the heads that its earlier ones offered.
    pub(crate) keeps_upgrade_paths: bool,
    pub(crate) exclusions: Exclusions,
    /// Whether to look into the named images for those that they need.
    pub(crate) with_related: bool,
    /// With any, each source must be signed by one of them.
    pub(crate) trusted_keys: Vec<PublicKey>,
    /// For the catalogs that are rebuilt.
    pub(crate) signing_key: Option<PrivateKey>,

    // How each image is read: see `image.rs`.
    pub(crate) overrides: Overrides,
    /// Whether signatures, attestations and other referrers come along.
    pub(crate) with_attachments: bool,

    // Where each image goes: see `target.rs` and `place.rs`.
    pub(crate) destination: MirrorDestination,
    /// Without one, the target is reached with the same settings as the sources.
    pub(crate) destination_client: Option<Client>,
    /// The most bytes in one part of an archive.
    pub(crate) part_size: Option<u64>,
    /// The record of the far side of an air gap. What that has is not exported.
    pub(crate) since: Option<PathBuf>,
    pub(crate) naming: Naming,
    pub(crate) shard: Shard,
    /// Whether the plan will only be previewed, so that it needs no right to write.
    pub(crate) is_dry_run: bool,

    // What is copied, and how: see `survey/` and `transfer/`.
    /// Whether to ask for the blobs of an image whose name the target has already.
    pub(crate) rechecks: bool,
    pub(crate) large_blobs_at_once: u16,

    // The cluster files: see `files.rs`.
    pub(crate) file_output: FileOutput,
    pub(crate) cluster_files: ClusterFileOptions,
}

impl MirrorOptions {
    /// The library's defaults, with no source yet.
    pub(super) fn new(destination: MirrorDestination) -> Self {
        Self {
            sources: Vec::new(),
            image_set_file: None,
            unsupported_parts: UnsupportedParts::Refuse,
            tag_filter: None,
            catalog_filter: CatalogFilter::default(),
            keeps_upgrade_paths: true,
            exclusions: Exclusions::default(),
            with_related: true,
            trusted_keys: Vec::new(),
            signing_key: None,
            overrides: Overrides::default(),
            with_attachments: true,
            destination,
            destination_client: None,
            part_size: None,
            since: None,
            naming: Naming::default(),
            shard: Shard::WHOLE,
            is_dry_run: false,
            rechecks: false,
            large_blobs_at_once: DEFAULT_LARGE_BLOBS_AT_ONCE,
            file_output: FileOutput::InReport,
            cluster_files: ClusterFileOptions::default(),
        }
    }

    /// A directory keeps the original names, so there is nothing to point a cluster at.
    pub(super) fn makes_cluster_files(&self) -> bool {
        !self.destination.is_export() && !matches!(self.file_output, FileOutput::Nowhere)
    }
}

/// Something to mirror.
#[derive(Debug)]
pub(crate) enum MirrorSource {
    /// As a user typed it: a location, or the path of a list.
    Typed(String),
    /// A list that has been read already. `name` is for messages.
    List { name: String, text: String },
    /// Whatever is there.
    Location(Address),
    /// A catalog, with a filter of its own.
    Catalog {
        address: Address,
        filter: Box<CatalogFilter>,
    },
}

/// Where the images go.
#[derive(Debug)]
pub(crate) enum MirrorDestination {
    Registry(RegistryPrefix),
    /// A mirror directory, to carry across an air gap.
    Directory(PathBuf),
    /// The same in a tar file.
    Archive(PathBuf),
    /// Only where a mapping sends them. Any other image has no place.
    AsMapped,
}

impl MirrorDestination {
    /// Reads `HOST[/PREFIX]`, `oci:DIR` or `oci-archive:FILE`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if !text.starts_with("oci:") && !text.starts_with("oci-archive:") {
            return RegistryPrefix::parse(text).map(Self::Registry);
        }

        match Address::parse(text)? {
            Address::Layout(directory, None) => Ok(Self::Directory(directory)),
            Address::OciArchive(file, None) => Ok(Self::Archive(file)),
            _ => {
                let message =
                    format!("the destination {text} has a name, but each image keeps its own");
                Err(Error::invalid(message).with_help("write oci:DIR or oci-archive:FILE"))
            }
        }
    }

    /// Whether the images go onto a medium, and not into a registry.
    pub(crate) fn is_export(&self) -> bool {
        matches!(self, Self::Directory(_) | Self::Archive(_))
    }

    pub(super) fn prefix(&self) -> Option<&RegistryPrefix> {
        match self {
            Self::Registry(prefix) => Some(prefix),
            Self::Directory(_) | Self::Archive(_) | Self::AsMapped => None,
        }
    }
}

/// Where the cluster files go.
#[derive(Debug)]
pub(crate) enum FileOutput {
    /// They are not made.
    Nowhere,
    InReport,
    Directory(PathBuf),
}

//! The flags of `bundle mirror`, and the option that each one sets.
//!
//! To add a flag, give it a field in `Arguments` and one in `MirrorOptions`, and join the two in
//! `to_options`. `MirrorOptions` says which step of the workflow acts on which option.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::catalog_flags::CatalogFlags;
use super::side_flags::SideFlags;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::limits::parse_amount;
use crate::cli::flags::{OutputFlag, OverrideFlag};
use crate::cli::{keys, stdin};
use crate::kube::names::Form;
use crate::oci::client::Client;
use crate::workflow::mirror::formats::cluster_files::ClusterFileOptions;
use crate::workflow::mirror::naming::{
    Exclusions, KeeperTags, Naming, PathScheme, Shard, TagFilter,
};
use crate::workflow::mirror::{
    DEFAULT_LARGE_BLOBS_AT_ONCE, FileOutput, MirrorDestination, MirrorOptions, MirrorSource,
};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles, catalogs and other images, at any location; a file of them or a mapping.txt; `-`
    /// for stdin
    #[arg(value_name = "SOURCE", required_unless_present_any = ["verify", "config"])]
    sources: Vec<String>,
    /// HOST[/PREFIX]; or, to cross an air gap, oci:DIR or oci-archive:FILE. The lines of a mapping keep their own
    #[arg(long, value_name = "DEST")]
    to: Option<String>,
    /// Say what would be copied, and write no image
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Only check a mirror, without its sources: by its record.json, or as oci:DIR or
    /// oci-archive:FILE
    // A new flag that means nothing to a check belongs among the conflicts.
    #[arg(
        long,
        value_name = "RECORD",
        conflicts_with_all = ["sources", "to", "dry_run", "manifests_dir", "recheck", "since", "split", "verify_key", "sign_key"]
    )]
    pub(super) verify: Option<String>,
    /// Ask for every blob of the images that the target has already, and copy those that it has
    /// lost
    #[arg(long)]
    recheck: bool,
    /// Do one share of the work; I counts from 0
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub(super) shard: Option<Shard>,
    /// How many large blobs to move at a time
    #[arg(
        short,
        long,
        value_name = "N",
        default_value_t = DEFAULT_LARGE_BLOBS_AT_ONCE,
        value_parser = clap::value_parser!(u16).range(1..=256)
    )]
    jobs: u16,
    #[command(flatten)]
    pub(super) output: OutputFlag,

    /// Export only what the far side lacks, by the record.json of its last import
    #[arg(long, value_name = "RECORD", help_heading = "Air gaps")]
    since: Option<PathBuf>,
    /// Cut the archive into parts FILE.000, FILE.001 and so on, of at most SIZE, such as 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_part_size, help_heading = "Air gaps")]
    split: Option<u64>,

    /// Leave out signatures, attestations and other referrers
    #[arg(long, help_heading = "Selection")]
    no_attachments: bool,
    /// Copy only the named images, without looking into them
    #[arg(long, help_heading = "Selection")]
    no_related: bool,
    /// Of each SOURCE with no tag, take the tags like this, such as 'v1.*'
    #[arg(long, value_name = "PATTERN", help_heading = "Selection")]
    tags: Vec<String>,
    /// Likewise, the tags that match this
    #[arg(long, value_name = "REGEX", help_heading = "Selection")]
    tags_regex: Option<String>,
    /// Likewise, the versions in this range, such as '>=1.2.0 <2.0.0'
    #[arg(long, value_name = "RANGE", help_heading = "Selection")]
    tags_semver: Option<String>,
    /// Leave out a host, repository or image; `*` stands for any text
    #[arg(long, value_name = "PATTERN", help_heading = "Selection")]
    exclude: Vec<String>,
    #[command(flatten)]
    overrides: OverrideFlag,

    #[command(flatten)]
    catalogs: CatalogFlags,

    /// Copy only the sources that this public key has signed; may be repeated
    #[arg(
        long,
        value_name = "KEY",
        allow_hyphen_values = true,
        help_heading = "Signatures"
    )]
    verify_key: Vec<String>,
    /// Sign each rebuilt catalog with this private key: a file, or env://VARIABLE
    #[arg(
        long,
        value_name = "KEY",
        allow_hyphen_values = true,
        help_heading = "Signatures"
    )]
    sign_key: Option<String>,

    /// Put the source's host in the path
    #[arg(long, help_heading = "Names")]
    keep_host: bool,
    /// Join path components with `-` so that there are at most N, the prefix's included
    #[arg(
        long,
        value_name = "N",
        alias = "max-nested-paths",
        help_heading = "Names"
    )]
    max_components: Option<usize>,
    /// Put every image into the one repository DEST
    #[arg(long, conflicts_with_all = ["keep_host", "max_components"], help_heading = "Names")]
    single_repository: bool,
    /// The tag of an image that is named by digest
    #[arg(
        long,
        value_name = "SCHEME",
        default_value = "keep",
        help_heading = "Names"
    )]
    keeper_tags: KeeperTagsFlag,
    /// Give NAME:TAG@DIGEST only that tag, and not TAG
    #[arg(long, help_heading = "Names")]
    drop_pinned_tags: bool,

    /// Write mirror sets, registries.conf, mapping.txt and record.json here
    #[arg(long, value_name = "DIR", help_heading = "Cluster files")]
    manifests_dir: Option<PathBuf>,
    /// The start of the sets' names [default: from their content]
    #[arg(
        long,
        requires = "manifests_dir",
        value_parser = parse_set_name,
        help_heading = "Cluster files"
    )]
    name: Option<String>,
    /// Also write an ImageContentSourcePolicy, for OpenShift before 4.13
    #[arg(long, requires = "manifests_dir", help_heading = "Cluster files")]
    icsp: bool,
    /// Forbid falling back to the source
    #[arg(long, requires = "manifests_dir", help_heading = "Cluster files")]
    never_contact_source: bool,

    #[command(flatten)]
    pub(super) sides: SideFlags,
}

/// The values of `--keeper-tags`.
#[derive(Clone, Copy, ValueEnum)]
enum KeeperTagsFlag {
    /// keep-sha256-HEX
    Keep,
    /// A hash of the reference, as `oc adm catalog mirror` writes
    Oc,
    /// sha256-HEX, as oc-mirror writes; registries with no referrers API need that tag for
    /// referrers
    OcMirror,
}

impl Arguments {
    /// `client` has the settings that the global flags give both sides.
    pub(super) fn to_options(&self, client: &Client) -> Result<MirrorOptions> {
        Ok(MirrorOptions {
            overrides: self.overrides.parse()?,
            tag_filter: self.tag_filter()?,
            sources: self.sources()?,
            image_set_file: self.catalogs.config.clone(),
            unsupported_parts: self.catalogs.unsupported_parts(),
            catalog_filter: self.catalogs.filter(),
            keeps_upgrade_paths: !self.catalogs.no_upgrade_paths,
            exclusions: Exclusions::new(&self.exclude),
            with_related: !self.no_related,
            trusted_keys: keys::public_keys(&self.verify_key)?,
            signing_key: self
                .sign_key
                .as_deref()
                .map(keys::private_key)
                .transpose()?,
            with_attachments: !self.no_attachments,
            destination: self.destination()?,
            destination_client: Some(self.sides.destination_client(client)),
            part_size: self.split,
            since: self.since.clone(),
            naming: self.naming(),
            shard: self.shard.unwrap_or(Shard::WHOLE),
            is_dry_run: self.dry_run,
            rechecks: self.recheck,
            large_blobs_at_once: self.jobs,
            file_output: match &self.manifests_dir {
                Some(directory) => FileOutput::Directory(directory.clone()),
                None => FileOutput::Nowhere,
            },
            cluster_files: ClusterFileOptions {
                name: self.name.clone(),
                with_icsp: self.icsp,
                never_contact_source: self.never_contact_source,
                catalog_namespace: self.catalogs.catalog_namespace.clone(),
                catalog_names: self.catalogs.catalog_name.clone(),
            },
        })
    }

    fn sources(&self) -> Result<Vec<MirrorSource>> {
        let mut sources = Vec::new();
        for text in &self.sources {
            if text == "-" {
                sources.push(MirrorSource::List {
                    name: "stdin".to_owned(),
                    text: stdin::text(&Limits::default())?,
                });
            } else {
                sources.push(MirrorSource::Typed(text.clone()));
            }
        }
        Ok(sources)
    }

    fn tag_filter(&self) -> Result<Option<TagFilter>> {
        let expression = self.tags_regex.as_deref();
        let range = self.tags_semver.as_deref();
        TagFilter::new(&self.tags, expression, range)
    }

    fn destination(&self) -> Result<MirrorDestination> {
        let destination = match &self.to {
            Some(text) => MirrorDestination::parse(text)?,
            None => MirrorDestination::AsMapped,
        };

        if self.since.is_some() && !destination.is_export() {
            return Err(Error::invalid(
                "`--since` is for an export; a registry is asked what it has",
            )
            .with_help("leave it out, or write `--to oci:DIR` or `--to oci-archive:FILE`"));
        }
        if self.split.is_some() && !matches!(destination, MirrorDestination::Archive(_)) {
            return Err(Error::invalid("only an archive can be split")
                .with_help("write `--to oci-archive:FILE`"));
        }
        Ok(destination)
    }

    fn naming(&self) -> Naming {
        let paths = if self.single_repository {
            PathScheme::SingleRepository
        } else if self.keep_host {
            PathScheme::HostAndPath
        } else {
            PathScheme::SourcePath
        };
        let keeper_tags = match self.keeper_tags {
            KeeperTagsFlag::Keep => KeeperTags::Keep,
            KeeperTagsFlag::Oc => KeeperTags::Oc,
            KeeperTagsFlag::OcMirror => KeeperTags::OcMirror,
        };

        Naming {
            paths,
            max_components: self.max_components.and_then(NonZeroUsize::new),
            keeper_tags,
            drops_pinned_tags: self.drop_pinned_tags,
        }
    }
}

fn parse_part_size(text: &str) -> Result<u64, &'static str> {
    // A number without a unit would make countless parts.
    const LEAST: u64 = 4 << 10;

    parse_amount(text)
        .filter(|size| *size >= LEAST)
        .ok_or("write a size of at least 4K, as in 700M or 4G")
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    Shard::parse(text).ok_or("write I/N with I from 0 to N-1, as in 0/4")
}

/// The name must still be valid once a set's number is added to it.
fn parse_set_name(text: &str) -> Result<String, String> {
    for name in [text, &format!("{text}-999")] {
        if let Some(fault) = Form::Subdomain.fault(name) {
            return Err(format!("it {fault}"));
        }
    }
    Ok(text.to_owned())
}

//! The flags of `bundle mirror`.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::go::version::{self, Version};
use crate::cli::App;
use crate::cli::flags::{self, OutputFlag, OverrideFlag};
use crate::kube::names::Form;
use crate::oci::client::Client;
use crate::olm::catalog::{ChannelFilter, Filter, PackageFilter, Versions};
use crate::workflow::mirror::formats::{
    CatalogRequest, KeeperTags, Naming, Paths, Shard, TagFilter, cluster_files,
};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles, catalogs and other images, at any location; a file of them or a mapping.txt; `-` for stdin
    #[arg(value_name = "SOURCE", required_unless_present_any = ["verify", "config"])]
    pub(in crate::cli) sources: Vec<String>,
    /// HOST[/PREFIX], or oci:DIR to carry across an air gap. The lines of a mapping keep their own
    #[arg(long, value_name = "DEST")]
    pub(in crate::cli) to: Option<String>,
    /// Say what would be copied, and write no image
    #[arg(long)]
    pub(in crate::cli) dry_run: bool,
    /// Only check a mirror, without its sources: by its record.json, or as oci:DIR
    #[arg(long, value_name = "RECORD", conflicts_with_all = ["sources", "to", "dry_run", "manifests_dir", "recheck"])]
    pub(in crate::cli) verify: Option<String>,
    /// Ask for every blob of the images that the target has already, and copy those that it has lost
    #[arg(long)]
    pub(in crate::cli) recheck: bool,
    /// Do one share of the work; I counts from 0
    #[arg(long, value_name = "I/N")]
    pub(in crate::cli) shard: Option<Shard>,
    /// How many large blobs to move at a time
    #[arg(short, long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(in crate::cli) jobs: u16,
    #[command(flatten)]
    pub(in crate::cli) output: OutputFlag,

    /// Leave out signatures, attestations and other referrers
    #[arg(long, help_heading = "Selection")]
    pub(in crate::cli) no_attachments: bool,
    /// Copy only the named images, without looking into them
    #[arg(long, help_heading = "Selection")]
    pub(in crate::cli) no_related: bool,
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
    pub(in crate::cli) exclude: Vec<String>,
    #[command(flatten)]
    pub(in crate::cli) overrides: OverrideFlag,

    #[command(flatten)]
    pub(in crate::cli) catalogs: CatalogFlags,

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
    keeper_tags: KeeperTags,
    /// Give NAME:TAG@DIGEST only that tag, and not TAG
    #[arg(long, help_heading = "Names")]
    drop_pinned_tags: bool,

    /// Write mirror sets, registries.conf, mapping.txt and record.json here
    #[arg(long, value_name = "DIR", help_heading = "Cluster files")]
    pub(in crate::cli) manifests_dir: Option<PathBuf>,
    /// The start of the sets' names [default: from their content]
    #[arg(long, requires = "manifests_dir", value_parser = object_name, help_heading = "Cluster files")]
    name: Option<String>,
    /// Also write an ImageContentSourcePolicy, for OpenShift before 4.13
    #[arg(long, requires = "manifests_dir", help_heading = "Cluster files")]
    icsp: bool,
    /// Forbid falling back to the source
    #[arg(long, requires = "manifests_dir", help_heading = "Cluster files")]
    never_contact_source: bool,

    /// As --use-http, for the sources alone
    #[arg(
        long,
        conflicts_with = "src_skip_tls_verify",
        help_heading = "One side"
    )]
    src_use_http: bool,
    /// As --skip-tls-verify, for the sources alone
    #[arg(long, help_heading = "One side")]
    src_skip_tls_verify: bool,
    /// As --ca-file, for the sources alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    src_ca_file: Vec<PathBuf>,
    /// As --authfile, for the sources alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    src_authfile: Option<PathBuf>,
    /// As --use-http, for the destination alone
    #[arg(
        long,
        conflicts_with = "dest_skip_tls_verify",
        help_heading = "One side"
    )]
    dest_use_http: bool,
    /// As --skip-tls-verify, for the destination alone
    #[arg(long, help_heading = "One side")]
    dest_skip_tls_verify: bool,
    /// As --ca-file, for the destination alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    dest_ca_file: Vec<PathBuf>,
    /// As --authfile, for the destination alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    dest_authfile: Option<PathBuf>,
}

#[derive(Args)]
pub(in crate::cli) struct CatalogFlags {
    /// Take the operators and additional images of an oc-mirror ImageSetConfiguration
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["filter", "verify", "no_related"], help_heading = "Catalogs")]
    pub(in crate::cli) config: Option<PathBuf>,
    /// The namespace of the CatalogSources
    #[arg(long, value_name = "NAME", default_value = "openshift-marketplace", value_parser = flags::namespace, help_heading = "Cluster files")]
    pub(in crate::cli) catalog_namespace: String,
    #[command(flatten)]
    filter: FilterFlags,
}

#[derive(Args)]
#[group(id = "filter")]
struct FilterFlags {
    /// Keep only these packages, and what they depend on
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Catalogs"
    )]
    package: Vec<String>,
    /// Keep only these channels
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Catalogs"
    )]
    channel: Vec<String>,
    /// Keep only this version and later ones
    #[arg(long, value_name = "VERSION", value_parser = least, help_heading = "Catalogs")]
    min_version: Option<Version>,
    /// Keep only this version and earlier ones; 2.1 stands for all of 2.1.x
    #[arg(long, value_name = "VERSION", value_parser = most, help_heading = "Catalogs")]
    max_version: Option<Version>,
    /// Keep only the newest bundle of each channel
    #[arg(long, conflicts_with_all = ["min_version", "max_version"], help_heading = "Catalogs")]
    heads_only: bool,
    /// The default channel of a single --package, or of each one that loses its own
    #[arg(long, value_name = "NAME", help_heading = "Catalogs")]
    default_channel: Option<String>,
    /// Name the dependencies that are missing, and do not add them
    #[arg(long, help_heading = "Catalogs")]
    no_dependencies: bool,
}

impl CatalogFlags {
    pub(in crate::cli) fn request(&self) -> CatalogRequest {
        let flags = &self.filter;
        let others = PackageFilter {
            name: String::new(),
            default_channel: flags.default_channel.clone(),
            versions: Versions {
                least: flags.min_version.clone(),
                most: flags.max_version.clone(),
            },
            channels: flags
                .channel
                .iter()
                .map(|name| ChannelFilter {
                    name: name.clone(),
                    ..ChannelFilter::default()
                })
                .collect(),
        };
        // What is said of a single package must fit it exactly.
        let own = if flags.package.len() == 1 {
            others.clone()
        } else {
            PackageFilter::default()
        };
        let packages = flags
            .package
            .iter()
            .map(|name| PackageFilter {
                name: name.clone(),
                ..own.clone()
            })
            .collect();
        let filter = Filter {
            packages,
            others,
            heads_only: flags.heads_only,
            skips_dependencies: flags.no_dependencies,
        };
        CatalogRequest {
            filter,
            ..CatalogRequest::default()
        }
    }
}

fn least(text: &str) -> Result<Version, &'static str> {
    version::lenient(text).ok_or("write it as 1.2.0")
}

/// `2` stands for all of 2.x.
fn most(text: &str) -> Result<Version, &'static str> {
    let given = least(text)?;
    Ok(match text.matches('.').count() {
        0 => Version::new(given.major, u64::MAX, u64::MAX),
        1 => Version::new(given.major, given.minor, u64::MAX),
        _ => given,
    })
}

/// Enough for the manifests, configs and bundle layers between looking into images and copying them.
const RECENT_BYTES: usize = 24 << 20;

impl Arguments {
    pub(in crate::cli) fn source_client(&self, app: &App) -> Client {
        side(
            app,
            self.src_use_http,
            self.src_skip_tls_verify,
            &self.src_ca_file,
            &self.src_authfile,
        )
        .changed(|settings| settings.recent_bytes = RECENT_BYTES)
    }

    pub(in crate::cli) fn destination_client(&self, app: &App) -> Client {
        side(
            app,
            self.dest_use_http,
            self.dest_skip_tls_verify,
            &self.dest_ca_file,
            &self.dest_authfile,
        )
    }

    pub(in crate::cli) fn tag_filter(&self) -> Result<Option<TagFilter>> {
        TagFilter::new(
            &self.tags,
            self.tags_regex.as_deref(),
            self.tags_semver.as_deref(),
        )
    }

    pub(in crate::cli) fn naming(&self, prefix: Option<String>) -> Naming {
        Naming {
            prefix,
            paths: match (self.single_repository, self.keep_host) {
                (true, _) => Paths::Single,
                (_, true) => Paths::WithHost,
                _ => Paths::Source,
            },
            most_components: self.max_components.unwrap_or(0),
            keeper_tags: self.keeper_tags,
            drops_pinned_tags: self.drop_pinned_tags,
        }
    }

    pub(in crate::cli) fn file_options(&self) -> cluster_files::Options {
        cluster_files::Options {
            name: self.name.clone(),
            with_icsp: self.icsp,
            never_contact_source: self.never_contact_source,
        }
    }
}

/// A side's own choice of transport replaces the one for both.
fn side(
    app: &App,
    use_http: bool,
    skip_tls_verify: bool,
    ca_files: &[PathBuf],
    auth_file: &Option<PathBuf>,
) -> Client {
    app.client.clone().changed(|settings| {
        if use_http || skip_tls_verify {
            (settings.use_http, settings.skip_tls_verify) = (use_http, skip_tls_verify);
        }
        settings.ca_files.extend_from_slice(ca_files);
        settings.auth_file = auth_file.clone().or(settings.auth_file.take());
    })
}

/// Each set's number is added to it.
fn object_name(text: &str) -> Result<String, String> {
    let fault = Form::Subdomain
        .fault(text)
        .or_else(|| Form::Subdomain.fault(&format!("{text}-999")));
    fault.map_or_else(|| Ok(text.to_owned()), |fault| Err(format!("it {fault}")))
}

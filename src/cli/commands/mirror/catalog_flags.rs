//! The flags of `bundle mirror` that concern catalogs.

use std::path::PathBuf;

use clap::Args;

use crate::base::go::version::Version;
use crate::cli::flags;
use crate::kube::names::Form;
use crate::olm::catalog::{CatalogFilter, Versions};
use crate::workflow::mirror::formats::UnsupportedParts;
use crate::workflow::mirror::formats::catalog_names::GivenCatalogName;
use crate::workflow::mirror::formats::cluster_files::DEFAULT_CATALOG_NAMESPACE;

const VERSION_HELP: &str = "write it as 1.2.0";

#[derive(Args)]
pub(super) struct CatalogFlags {
    /// Take the operators and additional images of an oc-mirror ImageSetConfiguration
    #[arg(
        short,
        long,
        value_name = "FILE",
        conflicts_with_all = ["filter", "verify", "no_related"],
        help_heading = "Catalogs"
    )]
    pub(super) config: Option<PathBuf>,
    /// Go on past the parts of that file that are not supported, such as `platform` and `helm`
    #[arg(long, requires = "config", help_heading = "Catalogs")]
    skip_unsupported: bool,
    /// The name of the CatalogSource and ClusterCatalog; OLD=NAME for one of several catalogs
    /// [default: from the repository and tag]
    #[arg(
        long,
        value_name = "NAME",
        requires = "manifests_dir",
        value_parser = parse_catalog_name,
        help_heading = "Cluster files"
    )]
    pub(super) catalog_name: Vec<GivenCatalogName>,
    /// The namespace of the CatalogSources
    #[arg(
        long,
        value_name = "NAME",
        default_value = DEFAULT_CATALOG_NAMESPACE,
        value_parser = flags::namespace,
        help_heading = "Cluster files"
    )]
    pub(super) catalog_namespace: String,
    #[command(flatten)]
    filter: FilterFlags,
    /// Start afresh: keep no upgrade paths from the heads that this mirror has offered before
    #[arg(long, conflicts_with = "verify", help_heading = "Catalogs")]
    pub(super) no_upgrade_paths: bool,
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
    #[arg(
        long,
        value_name = "VERSION",
        value_parser = parse_min_version,
        help_heading = "Catalogs"
    )]
    min_version: Option<Version>,
    /// Keep only this version and earlier ones; 2.1 stands for all of 2.1.x
    #[arg(
        long,
        value_name = "VERSION",
        value_parser = parse_max_version,
        help_heading = "Catalogs"
    )]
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
    pub(super) fn unsupported_parts(&self) -> UnsupportedParts {
        if self.skip_unsupported {
            UnsupportedParts::Skip
        } else {
            UnsupportedParts::Refuse
        }
    }

    pub(super) fn filter(&self) -> CatalogFilter {
        let flags = &self.filter;
        let mut filter = CatalogFilter {
            versions: Versions {
                least: flags.min_version.clone(),
                most: flags.max_version.clone(),
                skips_prereleases: false,
            },
            default_channel: flags.default_channel.clone(),
            heads_only: flags.heads_only,
            skips_dependencies: flags.no_dependencies,
            ..CatalogFilter::default()
        };

        for name in &flags.package {
            filter = filter.package(name);
        }
        for name in &flags.channel {
            filter = filter.channel(name);
        }
        filter
    }
}

/// OLM gives a Service the same name.
fn parse_catalog_name(text: &str) -> Result<GivenCatalogName, String> {
    let (in_place_of, name) = match text.split_once('=') {
        Some((old, name)) => (Some(old.to_owned()), name.to_owned()),
        None => (None, text.to_owned()),
    };
    match Form::LetterLabel.fault(&name) {
        Some(fault) => Err(format!("the name {fault}")),
        None => Ok(GivenCatalogName { in_place_of, name }),
    }
}

// The filter reads these, so that a version means the same here as in the library.

fn parse_min_version(text: &str) -> Result<Version, &'static str> {
    let filter = CatalogFilter::new().min_version(text).ok();
    filter.and_then(|it| it.versions.least).ok_or(VERSION_HELP)
}

fn parse_max_version(text: &str) -> Result<Version, &'static str> {
    let filter = CatalogFilter::new().max_version(text).ok();
    filter.and_then(|it| it.versions.most).ok_or(VERSION_HELP)
}

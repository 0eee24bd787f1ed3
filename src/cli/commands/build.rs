//! `bundle build`. The work is in `workflow/build/pipeline.rs`, and for a catalog in `catalog.rs`
//! beside it.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::destination_flags::DestinationFlags;
use crate::cli::flags::{self, KeyValue, MigrationFlags, OutputFlag, by_key, key_value};
use crate::cli::image_flags::ImageFlags;
use crate::cli::verdict::{NOTHING_BUILT, conclude_build, status_after, tell_build_findings};
use crate::cli::{App, ExitStatus};
use crate::kube::names::Form;
use crate::olm::catalog::write::Migration;
use crate::workflow::build::{
    self, BuildRequest, BuildSource, CatalogBuild, CatalogOptions, CatalogSource,
    ClusterObjectOptions, Membership,
};
use crate::workflow::check::Outcome;
use crate::workflow::mirror::formats::cluster_files::DEFAULT_CATALOG_NAMESPACE;

#[derive(Args)]
#[command(mut_arg("tag", |tag| tag.required_unless_present("to")))]
pub(in crate::cli) struct Arguments {
    /// A bundle directory, a catalog directory or a template; with -f, the build context [default: ./bundle, else .]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(flatten)]
    destination: DestinationFlags,
    /// Take the files and further labels from a Dockerfile
    #[arg(short, long, value_name = "DOCKERFILE")]
    file: Option<PathBuf>,
    /// A value for an ARG of the Dockerfile
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value, requires = "file")]
    build_arg: Vec<KeyValue>,
    /// Set the package in the image's annotations
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Set the channels in the image's annotations
    #[arg(long, value_name = "A,B")]
    channels: Option<String>,
    /// Set the default channel in the image's annotations
    #[arg(long, value_name = "NAME")]
    default_channel: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    image: ImageFlags,
    #[command(flatten)]
    catalog: CatalogBuildFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Catalogs")]
struct CatalogBuildFlags {
    /// An image with /bin/opm, which then serves the catalog [default: none, and OLM brings opm]
    #[arg(long, value_name = "IMAGE", value_parser = flags::not_empty)]
    base: Option<String>,
    /// Build only for these platforms of the base, such as linux/amd64
    #[arg(
        long,
        value_name = "PLATFORMS",
        value_delimiter = ',',
        requires = "base"
    )]
    platform: Vec<String>,
    /// Run this opm to put a cache into the image, for a faster start and for older clusters
    #[arg(long, value_name = "OPM")]
    cache_with: Option<PathBuf>,
    #[command(flatten)]
    migration: MigrationFlags,
    /// Write the image's CatalogSource and ClusterCatalog into this directory
    #[arg(long, value_name = "DIR", requires = "tag")]
    manifests_dir: Option<PathBuf>,
    /// The name of those two [default: after the image]
    #[arg(long, value_name = "NAME", requires = "manifests_dir", value_parser = catalog_name)]
    catalog_name: Option<String>,
    /// The namespace of the CatalogSource
    #[arg(
        long,
        value_name = "NAME",
        default_value = DEFAULT_CATALOG_NAMESPACE,
        value_parser = flags::namespace
    )]
    catalog_namespace: String,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let request = BuildRequest {
        source: arguments.source(),
        membership: Membership {
            package: arguments.package.clone(),
            channels: arguments.channels.clone(),
            default_channel: arguments.default_channel.clone(),
        },
        image: arguments.image.options(),
        names: arguments.destination.names()?,
        destinations: arguments.destination.destinations()?,
    };
    let catalog = match &request.source {
        BuildSource::Directory(path) => CatalogSource::at(path, &app.session)?,
        BuildSource::Dockerfile { .. } => None,
    };
    arguments.refuse_flags_of_others(catalog.as_ref(), &request)?;

    let signing = &arguments.destination.signing;
    let signature = signing.prepare(&request.destinations, &request.names)?;

    let terminal = &app.terminal;
    let tell = |outcome: &Outcome| tell_build_findings(outcome, NOTHING_BUILT, terminal);
    let built = match catalog {
        None => build::build(&app.session, &request, &tell)?,
        Some(source) => {
            let options = arguments.catalog.options(&request);
            match build::build_catalog(&app.session, &source, &request, &options, &tell)? {
                CatalogBuild::Judged(built) => *built,
                CatalogBuild::NotRendered(failures) => {
                    for failure in &failures {
                        terminal.error(failure.error());
                    }
                    return Ok(status_after(&failures));
                }
            }
        }
    };
    signature.sign(built.digest.as_deref(), &app.session)?;
    conclude_build(&built, arguments.output.format(), terminal)
}

impl CatalogBuildFlags {
    fn options(&self, request: &BuildRequest) -> CatalogOptions {
        let place = self
            .manifests_dir
            .clone()
            .zip(request.names.first().cloned());
        CatalogOptions {
            base: self.base.clone(),
            platforms: self.platform.clone(),
            cache_with: self.cache_with.clone(),
            migration: self.migration.given().unwrap_or(Migration::None),
            cluster_objects: place.map(|(directory, image)| ClusterObjectOptions {
                directory,
                image,
                name: self.catalog_name.clone(),
                namespace: self.catalog_namespace.clone(),
            }),
        }
    }
}

/// OLM gives a Service the same name.
fn catalog_name(text: &str) -> Result<String, String> {
    flags::name_of_form(Form::LetterLabel, text)
}

impl Arguments {
    /// A flag for another kind of source would be ignored.
    fn refuse_flags_of_others(
        &self,
        source: Option<&CatalogSource>,
        request: &BuildRequest,
    ) -> Result<()> {
        let kind = match source {
            None => "a bundle",
            Some(CatalogSource::Directory(_)) => "a catalog directory",
            Some(CatalogSource::Template(_)) => "a template",
        };
        let is_bundle = source.is_none();
        let is_template = matches!(source, Some(CatalogSource::Template(_)));

        let catalog = &self.catalog;
        for (flag, is_given, applies) in [
            ("--package", self.package.is_some(), is_bundle),
            ("--channels", self.channels.is_some(), is_bundle),
            (
                "--default-channel",
                self.default_channel.is_some(),
                is_bundle,
            ),
            ("--previous", request.image.previous.is_some(), is_bundle),
            ("--base", catalog.base.is_some(), !is_bundle),
            ("--cache-with", catalog.cache_with.is_some(), !is_bundle),
            (
                "--manifests-dir",
                catalog.manifests_dir.is_some(),
                !is_bundle,
            ),
            (
                "--migrate",
                catalog.migration.given().is_some(),
                is_template,
            ),
        ] {
            if is_given && !applies {
                let message = format!("`{flag}` does not apply to {kind}");
                return Err(Error::invalid(message).with_help("leave it out, or check the path"));
            }
        }
        Ok(())
    }

    fn source(&self) -> BuildSource {
        match (&self.file, self.directory.clone()) {
            (Some(path), context) => BuildSource::Dockerfile {
                path: path.clone(),
                context,
                arguments: by_key(&self.build_arg),
            },
            (None, Some(directory)) => BuildSource::Directory(directory),
            (None, None) => BuildSource::Directory(flags::usual_bundle().into()),
        }
    }
}

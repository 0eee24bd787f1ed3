//! `bundle build`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::author;
use crate::base::error::Result;
use crate::cli::draft::{Draft, ImageFlags, parse_tag};
use crate::cli::flags::{OutputFlag, key_value};
use crate::cli::{App, ExitStatus, recipe};
use crate::oci::store::Address;
use crate::olm::bundle::{MANIFESTS, annotations};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The bundle directory; with -f, the build context [default: ./bundle, else .]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// A name for the image; may be repeated
    #[arg(short, long, value_name = "REF", required_unless_present = "to")]
    tag: Vec<String>,
    /// Also push the image under each name
    #[arg(long, requires = "tag")]
    push: bool,
    /// Write the image here, and not into the local store
    #[arg(long, value_name = "LOCATION")]
    to: Vec<String>,
    /// Take the files and further labels from a Dockerfile
    #[arg(short, long, value_name = "DOCKERFILE")]
    file: Option<PathBuf>,
    /// A value for an ARG of the Dockerfile
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value, requires = "file")]
    build_arg: Vec<(String, String)>,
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
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let tags = arguments
        .tag
        .iter()
        .map(|tag| parse_tag(tag))
        .collect::<Result<Vec<_>>>()?;
    let mut destinations = arguments
        .to
        .iter()
        .map(|text| Address::parse(text))
        .collect::<Result<Vec<_>>>()?;
    if destinations.is_empty() {
        destinations.extend(tags.iter().cloned().map(Address::Local));
    }
    destinations.extend(
        tags.iter()
            .filter(|_| arguments.push)
            .cloned()
            .map(Address::Registry),
    );
    let mut draft = match &arguments.file {
        Some(file) => recipe::draft(
            file,
            arguments.directory.as_deref(),
            &arguments.build_arg.iter().cloned().collect(),
            app,
        )?,
        None => Draft::of_directory(
            arguments
                .directory
                .as_deref()
                .unwrap_or_else(|| default_directory()),
            app,
        )?,
    };
    destinations
        .iter()
        .try_for_each(|destination| draft.check_destination(destination))?;
    let settings = [
        (annotations::PACKAGE, &arguments.package),
        (annotations::CHANNELS, &arguments.channels),
        (annotations::DEFAULT_CHANNEL, &arguments.default_channel),
    ];
    let settings: Vec<(&str, String)> = settings
        .into_iter()
        .filter_map(|(key, value)| Some((key, value.clone()?)))
        .collect();
    if !settings.is_empty() {
        author::annotations::set(&mut draft.files, &settings)?;
        draft.labels.extend(
            settings
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value)),
        );
    }
    draft.build(&arguments.image, app)?.deliver(
        &destinations,
        &tags,
        arguments.output.is_json(),
        app,
    )
}

fn default_directory() -> &'static Path {
    Path::new(
        if Path::new("bundle").is_dir() && !Path::new(MANIFESTS).is_dir() {
            "bundle"
        } else {
            "."
        },
    )
}

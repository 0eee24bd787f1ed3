//! `bundle build`. The work is in `workflow/build/pipeline.rs`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::cli::flags::{KeyValue, OutputFlag, by_key, key_value};
use crate::cli::image_flags::{ImageFlags, parse_tag};
use crate::cli::verdict::{NOTHING_BUILT, conclude_build, tell_build_findings};
use crate::cli::{App, ExitStatus};
use crate::disk;
use crate::oci::store::Address;
use crate::olm::bundle::MANIFESTS;
use crate::workflow::build::{self, BuildRequest, BuildSource, Membership};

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
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let names = arguments.names()?;
    let request = BuildRequest {
        source: arguments.source()?,
        membership: Membership {
            package: arguments.package.clone(),
            channels: arguments.channels.clone(),
            default_channel: arguments.default_channel.clone(),
        },
        image: arguments.image.options(),
        destinations: arguments.destinations(&names)?,
        names,
    };

    let built = build::build(&app.session, &request, &|outcome| {
        tell_build_findings(outcome, NOTHING_BUILT, &app.terminal);
    })?;

    conclude_build(&built, arguments.output.format(), &app.terminal)
}

impl Arguments {
    fn names(&self) -> Result<Vec<Reference>> {
        self.tag.iter().map(|tag| parse_tag(tag)).collect()
    }

    /// Each `--to`, or else the local store. Then, with `--push`, the registry of each name.
    fn destinations(&self, names: &[Reference]) -> Result<Vec<Address>> {
        let mut destinations = Vec::new();
        for location in &self.to {
            destinations.push(Address::parse(location)?);
        }
        if destinations.is_empty() {
            destinations.extend(names.iter().cloned().map(Address::Local));
        }
        if self.push {
            destinations.extend(names.iter().cloned().map(Address::Registry));
        }
        Ok(destinations)
    }

    fn source(&self) -> Result<BuildSource> {
        Ok(match (&self.file, self.directory.clone()) {
            (Some(path), context) => BuildSource::Dockerfile {
                path: path.clone(),
                context,
                arguments: by_key(&self.build_arg),
            },
            (None, Some(directory)) => BuildSource::Directory(directory),
            (None, None) => BuildSource::Directory(default_directory()?),
        })
    }
}

fn default_directory() -> Result<PathBuf> {
    let nested = Path::new("bundle");
    if disk::is_directory(nested)? && !disk::is_directory(Path::new(MANIFESTS))? {
        Ok(nested.to_owned())
    } else {
        Ok(PathBuf::from("."))
    }
}

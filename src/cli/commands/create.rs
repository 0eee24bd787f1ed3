//! `bundle create`: operator-sdk's old command, from a flat version directory.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::{self, OutputFormat};
use crate::cli::image_flags::{ImageFlags, parse_tag};
use crate::cli::verdict::{NOTHING_BUILT, conclude_build, tell_build_findings};
use crate::cli::{App, ExitStatus};
use crate::workflow::build::{self, CreateGoal, CreateRequest, Membership};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A name for the image
    #[arg(
        required_unless_present_any = ["generate_only", "tag"],
        conflicts_with = "generate_only"
    )]
    image: Option<String>,
    /// The directory with the CSV and its CRDs [default: deploy/olm-catalog/PACKAGE/manifests]
    #[arg(short, long, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Where manifests/ and metadata/ are kept [default: the parent of --directory]
    #[arg(short, long, short_alias = 'u', value_name = "DIR", value_parser = flags::directory())]
    output_dir: Option<PathBuf>,
    /// The package [default: from the package manifest, else the working directory's name]
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The channels [default: from the package manifest, else stable]
    #[arg(short, long, value_name = "A,B")]
    channels: Option<String>,
    /// The default channel, one of --channels [default: from the package manifest, else the first]
    #[arg(short = 'e', long, value_name = "NAME")]
    default_channel: Option<String>,
    /// The package's default channel, which this bundle need not be in
    #[arg(long, value_name = "NAME", conflicts_with = "default_channel")]
    default: Option<String>,
    /// Write manifests/, metadata/ and ./bundle.Dockerfile, and build nothing
    #[arg(short, long)]
    generate_only: bool,
    /// Replace the manifests and annotations of another version
    #[arg(long)]
    overwrite: bool,
    /// Also push the image
    #[arg(long, conflicts_with = "generate_only")]
    push: bool,
    /// The image's name, if IMAGE is not given
    #[arg(short, long, value_name = "REF")]
    tag: Option<String>,
    /// Accepted and ignored: no container tool is needed
    #[arg(
        short = 'b',
        long,
        value_name = "TOOL",
        value_parser = ["docker", "podman", "buildah", "none"]
    )]
    image_builder: Option<String>,
    /// The form of the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: OutputFormat,
    #[command(flatten)]
    image_flags: ImageFlags,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let request = CreateRequest {
        goal: arguments.goal()?,
        source: arguments.directory.clone(),
        output: arguments.output_dir.clone(),
        overwrite: arguments.overwrite,
        membership: Membership {
            package: arguments.package.clone(),
            channels: arguments.channels.clone(),
            default_channel: arguments.default_channel.clone(),
        },
        default_of_package: arguments.default.clone(),
        image: arguments.image_flags.options(),
    };

    let built = build::create(&app.session, &request, &|outcome| {
        tell_build_findings(outcome, NOTHING_BUILT, &app.terminal);
    })?;

    conclude_build(&built, arguments.output, &app.terminal)
}

impl Arguments {
    fn goal(&self) -> Result<CreateGoal> {
        match self.image.as_ref().or(self.tag.as_ref()) {
            Some(name) if self.push => Ok(CreateGoal::StoreAndPush(parse_tag(name)?)),
            Some(name) if !self.generate_only => Ok(CreateGoal::Store(parse_tag(name)?)),
            _ => Ok(CreateGoal::FilesOnly),
        }
    }
}

//! `bundle create`: operator-sdk's old command, from a flat version directory.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::error::{Error, Result};
use crate::base::wording::quote;
use crate::cli::create_layout::Layout;
use crate::cli::draft::{Draft, ImageFlags, parse_tag};
use crate::cli::flags::Output;
use crate::cli::{App, ExitStatus};
use crate::oci::store::Address;
use crate::olm::bundle::{Bundle, Metadata, PackageManifest, Summary, annotations};
use crate::{author, disk};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A name for the image
    #[arg(required_unless_present_any = ["generate_only", "tag"], conflicts_with = "generate_only")]
    image: Option<String>,
    /// The directory with the CSV and its CRDs [default: deploy/olm-catalog/PACKAGE/manifests]
    #[arg(short, long, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Where manifests/ and metadata/ are kept [default: the parent of --directory]
    #[arg(short, long, short_alias = 'u', value_name = "DIR", value_parser = crate::cli::flags::directory())]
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
    #[arg(short = 'b', long, value_name = "TOOL", value_parser = ["docker", "podman", "buildah", "none"])]
    image_builder: Option<String>,
    /// The form of the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    image_flags: ImageFlags,
}

/// What is known of a bundle's place in its package.
#[derive(Default)]
struct Placement {
    package: Option<String>,
    channels: Option<String>,
    default_channel: Option<String>,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let name = arguments
        .image
        .as_ref()
        .or(arguments.tag.as_ref())
        .filter(|_| !arguments.generate_only);
    let reference = name.map(|name| parse_tag(name)).transpose()?;
    let source = match &arguments.directory {
        Some(directory) => directory.clone(),
        None => Path::new("deploy/olm-catalog")
            .join(
                arguments
                    .package
                    .clone()
                    .map_or_else(working_directory_name, Ok)?,
            )
            .join("manifests"),
    };
    let may_replace = arguments.overwrite || arguments.generate_only;
    let layout = Layout::read(&source, arguments.output_dir.as_deref(), app)?;
    let writes = arguments.generate_only
        || arguments.output_dir.is_some()
        || (arguments.overwrite && layout.has_manifests());
    let (mut files, stale) = layout.merged(may_replace, writes, app)?;
    let existing = Metadata::read(&files)?;
    let values = annotation_values(arguments, &existing, &layout, app)?;
    if let Some(found) = existing.annotations().filter(|_| !may_replace)
        && let Some((key, value)) = values
            .iter()
            .find(|(key, value)| found.value(key).is_some_and(|old| old != value))
    {
        let message = format!(
            "{} gives `{key}` another value than {}",
            layout.output.join(found.node().document().path()).display(),
            quote(value)
        );
        return Err(Error::invalid(message)
            .with_help("pass `--overwrite` to replace it; other annotations are kept"));
    }
    author::annotations::set(&mut files, &values)?;
    let draft = Draft {
        target: source.display().to_string(),
        origins: layout.origins(),
        files: files.clone(),
        ..Draft::default()
    };
    let built = draft.build(&arguments.image_flags, app)?;
    if built.image.is_some() && writes {
        layout.write(&files, &stale, app)?;
        if arguments.generate_only
            || (arguments.overwrite && Path::new(Layout::DOCKERFILE).exists())
        {
            layout.write_dockerfile(&files, app)?;
        }
    }
    let pushed = reference
        .clone()
        .filter(|_| arguments.push)
        .map(Address::Registry);
    let destinations: Vec<Address> = reference
        .clone()
        .map(Address::Local)
        .into_iter()
        .chain(pushed)
        .collect();
    built.deliver(
        &destinations,
        reference.as_slice(),
        arguments.output == Output::Json,
        app,
    )
}

/// Each value comes from its flag, else the package manifest, else existing annotations, else operator-sdk's default.
fn annotation_values(
    arguments: &Arguments,
    existing: &Metadata,
    layout: &Layout,
    app: &App,
) -> Result<Vec<(&'static str, String)>> {
    let inferred = if arguments.package.is_some() && arguments.channels.is_some() {
        Placement::default()
    } else {
        infer(layout, arguments.channels.is_none(), app)?
    };
    let kept = |key| existing.annotations()?.value(key).map(str::to_owned);
    let package = arguments
        .package
        .clone()
        .or(inferred.package)
        .or(kept(annotations::PACKAGE))
        .map_or_else(working_directory_name, Ok)?;
    let channels = arguments
        .channels
        .clone()
        .or(inferred.channels)
        .or(kept(annotations::CHANNELS))
        .unwrap_or_else(|| "stable".into());
    let names: Vec<&str> = channels.split(',').map(str::trim).collect();
    if let Some(default) = arguments
        .default_channel
        .as_deref()
        .filter(|default| !names.contains(default))
    {
        return Err(Error::invalid(format!(
            "the default channel {} is not among the channels {}",
            quote(default),
            quote(&channels)
        ))
        .with_help(
            "add it to `--channels`, or give it as `--default` if this bundle is not in it",
        ));
    }
    let kept_default = kept(annotations::DEFAULT_CHANNEL).filter(|old| {
        names.contains(&old.as_str()) || kept(annotations::CHANNELS).as_ref() == Some(&channels)
    });
    let given = arguments
        .default_channel
        .clone()
        .or(arguments.default.clone());
    let default = given
        .or(inferred.default_channel)
        .or(kept_default)
        .unwrap_or_else(|| names[0].to_owned());
    Ok(vec![
        (annotations::PACKAGE, package),
        (annotations::CHANNELS, names.join(",")),
        (annotations::DEFAULT_CHANNEL, default),
    ])
}

/// Reads the package manifest beside the version directory. A version is in the channels whose heads lead to it.
fn infer(layout: &Layout, wants_channels: bool, app: &App) -> Result<Placement> {
    let Some(manifest) = disk::package_manifests(&layout.parent, app.limits)?
        .into_iter()
        .next()
    else {
        return Ok(Placement::default());
    };
    let path = layout.parent.join(manifest.0.path());
    if let Some((location, cause)) = manifest.0.syntax_error() {
        return Err(
            Error::invalid(format!("{}:{}: {cause}", path.display(), location.line()))
                .with_help("mend it, or give `--package` and `--channels`"),
        );
    }
    let text = |field| {
        manifest
            .field(field)
            .set()
            .and_then(|node| node.as_written())
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    let mut placement = Placement {
        package: text("packageName"),
        ..Placement::default()
    };
    let Some(own) = Summary::of(&layout.version, "").filter(|_| wants_channels) else {
        return Ok(placement);
    };
    let mut versions = vec![own.clone()];
    for directory in disk::version_directories(&layout.parent)? {
        versions.extend(Summary::of(
            &Bundle::parse_flat(disk::read_flat(&directory, app.limits)?, None)?,
            "",
        ));
    }
    let reaching = manifest
        .channels()
        .filter(|channel| PackageManifest::members(*channel, &versions).contains(&own.name));
    let mut channels: Vec<&str> = reaching
        .filter_map(|channel| channel.field("name").as_written())
        .collect();
    channels.sort_unstable();
    if channels.is_empty() {
        return Err(Error::invalid(format!(
            "no channel of {} leads to {} through `replaces` or `skips`",
            path.display(),
            quote(&own.name)
        ))
        .with_help("give `--channels`"));
    }
    (placement.channels, placement.default_channel) =
        (Some(channels.join(",")), text("defaultChannel"));
    Ok(placement)
}

fn working_directory_name() -> Result<String> {
    let name = std::env::current_dir()
        .ok()
        .and_then(|directory| Some(directory.file_name()?.to_string_lossy().into_owned()));
    name.ok_or_else(|| Error::invalid("the package has no name").with_help("give `--package`"))
}

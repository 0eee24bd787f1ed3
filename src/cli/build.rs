//! `bundle build`, and the steps that `create` and `push` share with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::flags::{OutputFlag, key_value};
use super::rule_flags::RuleFlags;
use super::{Context, Status, recipe};
use crate::authoring;
use crate::bundle::{Bundle, ImageInfo, MANIFESTS, METADATA, annotations};
use crate::disk;
use crate::error::{Error, Result};
use crate::facts::{DockerfileLabel, Facts};
use crate::files::Files;
use crate::image::{self, BuildOptions, Image};
use crate::output::{Outcome, json, text};
use crate::reference::Reference;
use crate::report::Report;
use crate::store::{Address, Resolved};

#[derive(Args)]
pub(super) struct Arguments {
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

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Oci,
    Docker,
}

#[derive(Args, Default)]
pub(super) struct ImageFlags {
    /// The media types of the image
    #[arg(long, default_value = "oci")]
    format: Format,
    /// A label beside those from the annotations
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    label: Vec<(String, String)>,
    /// An annotation for the image's manifest
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    annotation: Vec<(String, String)>,
    /// Build even if the bundle is invalid
    #[arg(long)]
    no_validate: bool,
    #[command(flatten)]
    rules: RuleFlags,
}

/// What an image is to be built from.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) target: String,
    pub(super) origins: Vec<(String, PathBuf)>,
    pub(super) files: Files,
    /// Whether every file goes into the image, and not just a bundle's directories.
    pub(super) is_exact: bool,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) user: Option<String>,
    /// Those of Dockerfiles that are not built from.
    pub(super) unused_labels: Vec<DockerfileLabel>,
}

pub(super) struct Built {
    /// `None` if the bundle is invalid.
    pub(super) image: Option<Image>,
    outcome: Outcome,
}

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    let tags = arguments.tag.iter().map(|tag| parse_tag(tag)).collect::<Result<Vec<_>>>()?;
    let mut destinations = arguments.to.iter().map(|text| Address::parse(text)).collect::<Result<Vec<_>>>()?;
    for destination in &mut destinations {
        if let Address::DockerArchive(_, name @ None) = destination {
            *name = tags.first().map(Reference::to_string);
        }
    }
    if destinations.is_empty() {
        destinations.extend(tags.iter().cloned().map(Address::Local));
    }
    destinations.extend(tags.iter().filter(|_| arguments.push).cloned().map(Address::Registry));
    let mut draft = match &arguments.file {
        Some(file) => {
            recipe::draft(file, arguments.directory.as_deref(), &arguments.build_arg.iter().cloned().collect(), cx)?
        }
        None => Draft::of_directory(arguments.directory.as_deref().unwrap_or_else(|| default_directory()), cx)?,
    };
    destinations.iter().try_for_each(|destination| draft.check_destination(destination))?;
    let settings = [
        (annotations::PACKAGE, &arguments.package),
        (annotations::CHANNELS, &arguments.channels),
        (annotations::DEFAULT_CHANNEL, &arguments.default_channel),
    ];
    let settings: Vec<(&str, String)> =
        settings.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect();
    if !settings.is_empty() {
        authoring::annotations::set(&mut draft.files, &settings)?;
        draft.labels.extend(settings.into_iter().map(|(key, value)| (key.to_owned(), value)));
    }
    draft.build(&arguments.image, cx)?.deliver(&destinations, tags.first(), arguments.output.is_json(), cx)
}

fn default_directory() -> &'static Path {
    Path::new(if Path::new("bundle").is_dir() && !Path::new(MANIFESTS).is_dir() { "bundle" } else { "." })
}

pub(super) fn parse_tag(text: &str) -> Result<Reference> {
    let reference: Reference = text.trim_start_matches("docker://").parse()?;
    if reference.digest().is_some() {
        return Err(Error::invalid(format!("`{text}` has a digest, which only the built image can give"))
            .with_help("name the image by a tag"));
    }
    Ok(reference.or_latest())
}

/// `SOURCE_DATE_EPOCH`, or the start of 1970: never the clock.
fn build_time() -> Result<u32> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else { return Ok(0) };
    text.to_string_lossy().trim().parse().map_err(|_| {
        Error::invalid(format!("SOURCE_DATE_EPOCH is `{}`", text.display()))
            .with_help("set it to a whole number of seconds since 1970, or unset it")
    })
}

impl Draft {
    pub(super) fn of_directory(directory: &Path, cx: &Context) -> Result<Self> {
        Ok(Self {
            target: directory.display().to_string(),
            origins: vec![(String::new(), directory.to_owned())],
            files: disk::read_bundle(directory, cx.limits)?,
            unused_labels: recipe::labels_in(directory, cx)?,
            ..Self::default()
        })
    }

    /// A build never writes into what it reads.
    fn check_destination(&self, destination: &Address) -> Result<()> {
        let (Address::Layout(path, _) | Address::OciArchive(path, _) | Address::DockerArchive(path, _)) = destination
        else {
            return Ok(());
        };
        let read = self.origins.iter().flat_map(|(part, origin)| {
            if part.is_empty() { vec![origin.join(MANIFESTS), origin.join(METADATA)] } else { vec![origin.clone()] }
        });
        for source in read {
            if disk::is_within(path, &source) || disk::is_within(&path.join(MANIFESTS), &source) {
                return Err(Error::invalid(format!(
                    "writing to {destination} would change {}, which is being built",
                    source.display()
                ))
                .with_help("give `--to` another place"));
            }
        }
        Ok(())
    }

    /// Validates the bundle as the image will hold it, labels included, and builds it if it passes.
    pub(super) fn build(self, flags: &ImageFlags, cx: &Context) -> Result<Built> {
        let bundle = Bundle::parse(self.files, None).map_err(|error| error.about(&self.target))?;
        let mut labels = bundle.annotations().map(|found| found.labels()).unwrap_or_default();
        labels.extend(self.labels.into_iter().chain(flags.label.iter().cloned()));
        // Without annotations the fault is the directory's, and findings about an image would only confuse.
        let bundle = if bundle.annotations().is_some() {
            bundle.with_image(ImageInfo { labels: labels.clone(), ..ImageInfo::default() })
        } else {
            bundle
        };
        let facts = Facts { dockerfile_labels: &self.unused_labels, ..Facts::default() };
        let report = if flags.no_validate {
            Report::default()
        } else {
            flags.rules.validator(cx)?.validate_with(&bundle, facts)
        };
        let outcome = Outcome { target: self.target, origins: self.origins, result: Ok(report) };
        if !(cx.terminal.quiet && outcome.passed()) {
            cx.terminal.tell(|out| text::write_findings(&outcome, cx.terminal.width(), out));
        }
        if !outcome.passed() {
            cx.terminal.tell(|out| text::write_verdict(&outcome, out));
            cx.terminal.note("Nothing was built. Mend the errors, or pass `--no-validate`.");
            return Ok(Built { image: None, outcome });
        }
        let format = match flags.format {
            Format::Oci => image::Format::Oci,
            Format::Docker => image::Format::Docker,
        };
        let options = BuildOptions {
            format,
            labels,
            annotations: flags.annotation.iter().cloned().collect(),
            user: self.user,
            time: build_time()?,
        };
        let content = if self.is_exact { bundle.files().clone() } else { image::bundle_content(&bundle)? };
        if content.iter().next().is_none() {
            return Err(Error::invalid(format!("{}: there are no files to build from", outcome.target))
                .with_help("name the directory that holds manifests/ and metadata/"));
        }
        Ok(Built {
            image: Some(Image::from_files(&content, &options).map_err(|error| error.about(&outcome.target))?),
            outcome,
        })
    }
}

impl Built {
    /// Stores the image at each destination, and prints its digest.
    pub(super) fn deliver(
        &self,
        destinations: &[Address],
        name: Option<&Reference>,
        as_json: bool,
        cx: &Context,
    ) -> Result<Status> {
        let stored = self.image.as_ref().map_or(&[][..], |_| destinations);
        if let Some(image) = &self.image {
            // In a layout, a build with no name replaces the one before it.
            let resolved = Resolved {
                tag: Some(name.and_then(Reference::tag).unwrap_or("latest").to_owned()),
                ..Resolved::from(image)
            };
            stored.iter().try_for_each(|destination| super::transfer::store(&resolved, destination, cx))?;
        }
        let digest = self.image.as_ref().map(Image::digest);
        if as_json {
            let destinations: Vec<String> = stored.iter().map(Address::to_string).collect();
            cx.terminal.print_json(
                &json!({"digest": digest, "destinations": destinations, "validation": json::bundle(&self.outcome)}),
            )?;
        } else if let Some(digest) = digest.as_ref().filter(|_| !stored.is_empty()) {
            cx.terminal.print(|out| writeln!(out, "{digest}"))?;
        }
        Ok(if digest.is_some() { Status::Done } else { Status::Invalid })
    }
}

//! From files to a stored image: the steps that `build`, `create` and `push` share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::flags::key_value;
use super::rule_flags::RuleFlags;
use super::{App, ExitStatus};
use crate::author::dockerfile;
use crate::base::error::{Error, Result};
use crate::base::files::Files;
use crate::base::reference::Reference;
use crate::cli::output::{Outcome, json, text};
use crate::disk;
use crate::lint::facts::{DockerfileLabel, Facts};
use crate::lint::report::Report;
use crate::oci::image::{self, BuildOptions, Image};
use crate::oci::store::{Address, Resolved};
use crate::olm::bundle::{Bundle, ImageInfo, MANIFESTS, METADATA};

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

pub(super) fn parse_tag(text: &str) -> Result<Reference> {
    let reference: Reference = text.trim_start_matches("docker://").parse()?;
    if reference.digest().is_some() {
        return Err(Error::invalid(format!(
            "`{text}` has a digest, which only the built image can give"
        ))
        .with_help("name the image by a tag"));
    }
    Ok(reference.or_latest())
}

/// `SOURCE_DATE_EPOCH`, or the start of 1970: never the clock.
fn build_time() -> Result<u32> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(0);
    };
    text.to_string_lossy().trim().parse().map_err(|_| {
        Error::invalid(format!("SOURCE_DATE_EPOCH is `{}`", text.display()))
            .with_help("set it to a whole number of seconds since 1970, or unset it")
    })
}

impl Draft {
    pub(super) fn of_directory(directory: &Path, app: &App) -> Result<Self> {
        let mut draft = Self {
            target: directory.display().to_string(),
            origins: vec![(String::new(), directory.to_owned())],
            files: disk::read_bundle(directory, app.limits)?,
            ..Self::default()
        };
        for name in disk::list(directory)?
            .iter()
            .filter_map(|entry| entry.file_name().into_string().ok())
        {
            if name == "Dockerfile" || name.ends_with(".Dockerfile") {
                draft.note_labels(directory, &name, &name, app)?;
            }
        }
        // A scaffolded project keeps `bundle.Dockerfile` beside `bundle/`.
        if let Some((parent, name)) = directory.parent().zip(directory.file_name()) {
            let name = format!("{}.Dockerfile", name.display());
            if parent.join(&name).is_file() {
                let from_bundle = format!("../{name}");
                draft.note_labels(&Path::new(".").join(parent), &name, &from_bundle, app)?;
                draft.origins.push((from_bundle, parent.join(name)));
            }
        }
        Ok(draft)
    }

    fn note_labels(
        &mut self,
        directory: &Path,
        name: &str,
        from_bundle: &str,
        app: &App,
    ) -> Result<()> {
        let text = disk::read_part(directory, name, app.limits)?
            .file(name)
            .and_then(|bytes| disk::decode_text(bytes));
        self.unused_labels.extend(
            text.into_iter()
                .flat_map(|text| dockerfile::labels(from_bundle, &text)),
        );
        Ok(())
    }

    /// A build never writes into what it reads.
    pub(super) fn check_destination(&self, destination: &Address) -> Result<()> {
        let (Address::Layout(path, _)
        | Address::OciArchive(path, _)
        | Address::DockerArchive(path, _)) = destination
        else {
            return Ok(());
        };
        let read = self.origins.iter().flat_map(|(part, origin)| {
            if part.is_empty() {
                vec![origin.join(MANIFESTS), origin.join(METADATA)]
            } else {
                vec![origin.clone()]
            }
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
    pub(super) fn build(self, flags: &ImageFlags, app: &App) -> Result<Built> {
        let bundle = Bundle::parse(self.files, None).map_err(|error| error.about(&self.target))?;
        let mut labels = bundle
            .annotations()
            .map(|found| found.labels())
            .unwrap_or_default();
        labels.extend(self.labels.into_iter().chain(flags.label.iter().cloned()));
        // Without annotations the fault is the directory's, and findings about an image would only confuse.
        let bundle = if bundle.annotations().is_some() {
            bundle.with_image(ImageInfo {
                labels: labels.clone(),
                ..ImageInfo::default()
            })
        } else {
            bundle
        };
        let facts = Facts {
            dockerfile_labels: &self.unused_labels,
            ..Facts::default()
        };
        let report = if flags.no_validate {
            Report::default()
        } else {
            flags.rules.validator(app)?.validate_with(&bundle, facts)
        };
        let outcome = Outcome {
            target: self.target,
            origins: self.origins,
            result: Ok(report),
        };
        if !(app.terminal.quiet && outcome.passed()) {
            app.terminal
                .tell(|out| text::write_findings(&outcome, app.terminal.width(), out));
        }
        if !outcome.passed() {
            app.terminal.tell(|out| text::write_verdict(&outcome, out));
            app.terminal
                .note("Nothing was built. Mend the errors, or pass `--no-validate`.");
            return Ok(Built {
                image: None,
                outcome,
            });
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
        let content = if self.is_exact {
            bundle.files().clone()
        } else {
            image::bundle_content(&bundle)?
        };
        if content.iter().next().is_none() {
            return Err(Error::invalid(format!(
                "{}: there are no files to build from",
                outcome.target
            ))
            .with_help("name the directory that holds manifests/ and metadata/"));
        }
        Ok(Built {
            image: Some(
                Image::from_files(&content, &options)
                    .map_err(|error| error.about(&outcome.target))?,
            ),
            outcome,
        })
    }
}

impl Built {
    /// Stores the image at each destination, and prints its digest.
    pub(super) fn deliver(
        &self,
        destinations: &[Address],
        names: &[Reference],
        as_json: bool,
        app: &App,
    ) -> Result<ExitStatus> {
        let stored = self.image.as_ref().map_or(&[][..], |_| destinations);
        if let Some(image) = &self.image {
            // In a layout, a build with no name replaces the one before it.
            let resolved = Resolved {
                tag: Some("latest".into()),
                ..Resolved::from(image)
            };
            stored
                .iter()
                .try_for_each(|destination| app.store(&resolved, destination, names))?;
        }
        let digest = self.image.as_ref().map(Image::digest);
        if as_json {
            let destinations: Vec<String> = stored.iter().map(Address::to_string).collect();
            app.terminal.print_json(
                &json!({"digest": digest, "destinations": destinations, "validation": json::bundle(&self.outcome)}),
            )?;
        } else if let Some(digest) = digest.as_ref().filter(|_| !stored.is_empty()) {
            app.terminal.print(|out| writeln!(out, "{digest}"))?;
        }
        Ok(if digest.is_some() {
            ExitStatus::Done
        } else {
            ExitStatus::Invalid
        })
    }
}

//! `bundle set`: writes a release into a bundle.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::author::stamp::{CsvStamp, ImageChoice};
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::cli::flags::{self, KeyValue, not_empty, usual_bundle};
use crate::cli::verdict::tell_findings;
use crate::cli::{App, ExitStatus};
use crate::olm::bundle::annotations;
use crate::workflow::stamp::{self, StampRequest};

#[derive(Args)]
#[command(group(ArgGroup::new("values").required(true).multiple(true)))]
pub(in crate::cli) struct Arguments {
    /// A bundle directory [default: ./bundle, else .]
    #[arg(value_name = "DIR", default_value = usual_bundle(), hide_default_value = true)]
    directory: PathBuf,

    /// The version, which also goes into the CSV's name
    #[arg(long, group = "values", value_parser = flags::semantic_version)]
    version: Option<String>,
    /// The operator's image. NAME is that of a container, where there are several
    #[arg(long, group = "values", value_name = "[NAME=]IMAGE", value_parser = image_choice)]
    image: Vec<ImageChoice>,
    /// An environment variable, in every container that has it, or else in the operator's
    #[arg(long, group = "values", value_name = "NAME=VALUE", value_parser = key_and_value)]
    env: Vec<KeyValue>,
    /// The name of the CSV that upgrades to this one, such as widget.v1.1.0
    #[arg(long, group = "values", value_name = "NAME", value_parser = flags::csv_name)]
    replaces: Option<String>,
    /// The versions that upgrade straight to this one, such as '>=1.0.0 <1.2.0'
    #[arg(long, group = "values", value_name = "RANGE", value_parser = flags::version_range)]
    skip_range: Option<String>,
    /// An annotation of the CSV
    #[arg(long, group = "values", value_name = "KEY=VALUE", value_parser = key_and_value)]
    annotation: Vec<KeyValue>,

    /// The bundle's channels, with commas between them
    #[arg(long, group = "values", value_name = "NAMES", value_parser = flags::channels)]
    channels: Option<String>,
    /// The package's default channel
    #[arg(long, group = "values", value_name = "NAME", value_parser = flags::one_line)]
    default_channel: Option<String>,
    /// The releases of OpenShift that offer the bundle, such as v4.16-v4.20
    #[arg(long, group = "values", value_name = "RANGE", value_parser = flags::one_line)]
    openshift_versions: Option<String>,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    let stamped = stamp::stamp(&app.session, &arguments.request())?;

    tell_findings(&stamped.new_findings, terminal);
    if !stamped.new_findings.passed() {
        terminal.note("Nothing was changed, since these values would make the bundle invalid.");
        return Ok(ExitStatus::Invalid);
    }

    for path in &stamped.changed {
        terminal.note(&format!("Changed {}", path.display()));
    }
    if stamped.changed.is_empty() {
        terminal.note("The bundle has these values already.");
    }
    Ok(ExitStatus::Done)
}

impl Arguments {
    fn request(&self) -> StampRequest<'_> {
        let mut of_csv = flags::by_key(&self.annotation);
        if let Some(range) = &self.skip_range {
            of_csv.insert("olm.skipRange".to_owned(), range.clone());
        }

        let of_bundle = [
            (annotations::CHANNELS, &self.channels),
            (annotations::DEFAULT_CHANNEL, &self.default_channel),
            (annotations::OPENSHIFT_VERSIONS, &self.openshift_versions),
        ];

        StampRequest {
            directory: &self.directory,
            csv: CsvStamp {
                version: self.version.clone(),
                replaces: self.replaces.clone(),
                images: self.image.clone(),
                variables: flags::by_key(&self.env).into_iter().collect(),
                annotations: of_csv.into_iter().collect(),
            },
            annotations: of_bundle
                .into_iter()
                .filter_map(|(key, value)| Some((key, value.clone()?)))
                .collect(),
        }
    }
}

fn image_choice(text: &str) -> Result<ImageChoice, String> {
    let (container, image) = match text.split_once('=') {
        Some((container, image)) => (Some(not_empty(container)?), image),
        None => (None, text),
    };

    let image = not_empty(image)?;
    Reference::parse(&image).map_err(|cause| format!("it is not an image: {cause}"))?;
    Ok(ImageChoice { container, image })
}

fn key_and_value(text: &str) -> Result<KeyValue, String> {
    let pair = flags::key_value(text)?;
    not_empty(&pair.value)?;
    Ok(pair)
}

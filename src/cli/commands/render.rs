//! `bundle render`: prints bundles and catalogs as the objects of a file-based catalog.

use clap::{Args, ValueEnum};

use crate::base::error::Result;
use crate::cli::output::render::{NothingRendered, write_objects};
use crate::cli::{App, ExitStatus};
use crate::olm::catalog::write::Migration;
use crate::workflow::render::{
    ImageTemplate, ObjectSyntax, RenderFailure, RenderOptions, RenderOutcome, render,
};

/// opm's name for the migration.
const CSV_METADATA_LEVEL: &str = "bundle-object-to-csv-metadata";

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles and catalogs, as directories or at any image location
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    /// The form of the objects [default: json]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<RenderFormat>,
    /// Give each bundle's metadata in place of its manifests, as newer catalogs do
    #[arg(long, conflicts_with = "migrate_level")]
    migrate: bool,
    /// The same, by name
    #[arg(long, value_name = "LEVEL", value_parser = ["none", CSV_METADATA_LEVEL])]
    migrate_level: Option<String>,
    /// The image of a bundle that has no reference, with {{.Package}}, {{.Name}} and {{.Version}}
    #[arg(long, value_name = "TEMPLATE")]
    alpha_image_ref_template: Option<ImageTemplate>,
    /// Name each bundle image by its digest
    #[arg(long)]
    pin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum RenderFormat {
    Json,
    Yaml,
}

impl Arguments {
    fn options(&self) -> RenderOptions {
        let migration = if self.migrate || self.migrate_level.as_deref() == Some(CSV_METADATA_LEVEL)
        {
            Migration::CsvMetadata
        } else {
            Migration::None
        };
        RenderOptions {
            targets: self.targets.clone(),
            migration,
            image_template: self.alpha_image_ref_template.clone(),
            pins: self.pin,
        }
    }

    fn syntax(&self) -> ObjectSyntax {
        match self.output {
            Some(RenderFormat::Json) | None => ObjectSyntax::Json,
            Some(RenderFormat::Yaml) => ObjectSyntax::Yaml,
        }
    }
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let RenderOutcome {
        rendering,
        failures,
    } = render(&app.session, &arguments.options())?;

    if arguments.output == Some(RenderFormat::Json)
        && let Some(first) = failures.first()
        && rendering.is_empty()
    {
        let nothing = NothingRendered::because_of(first.error());
        app.terminal.print_json(&nothing)?;
    }

    let syntax = arguments.syntax();
    rendering.write(syntax, |texts| {
        app.terminal.print(|out| write_objects(texts, syntax, out))
    })?;

    let statuses = failures.iter().map(|failure| match failure {
        RenderFailure::Invalid(_) => ExitStatus::Invalid,
        RenderFailure::Failed(_) => ExitStatus::Failed,
    });
    Ok(statuses.max().unwrap_or(ExitStatus::Done))
}

//! `bundle render`: prints bundles, catalogs and templates as the objects of a file-based catalog.

use clap::{Args, ValueEnum};

use crate::base::error::Result;
use crate::cli::flags::MigrationFlags;
use crate::cli::output::render::{NothingRendered, write_objects};
use crate::cli::verdict::status_after;
use crate::cli::{App, ExitStatus, stdin};
use crate::olm::catalog::write::Migration;
use crate::workflow::render::{
    ImageTemplate, ObjectSyntax, RenderOptions, RenderOutcome, STDIN, render,
};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles and catalogs, as directories or at any image location; templates, as files or - for stdin
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    /// The form of the objects [default: json]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<RenderFormat>,
    #[command(flatten)]
    migration: MigrationFlags,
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
    fn options(&self, app: &App) -> Result<RenderOptions> {
        let mut template = Vec::new();
        if self.targets.iter().any(|target| target == STDIN) {
            template = stdin::bytes(&app.session.limits)?;
        }

        Ok(RenderOptions {
            targets: self.targets.clone(),
            stdin: template,
            migration: self.migration.given().unwrap_or(Migration::None),
            image_template: self.alpha_image_ref_template.clone(),
            pins: self.pin,
        })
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
        has_failed_template,
    } = render(&app.session, &arguments.options(app)?)?;
    if has_failed_template {
        return Ok(status_after(&failures));
    }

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

    Ok(status_after(&failures))
}

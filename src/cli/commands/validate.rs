//! `bundle validate`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::cli::output::manual;
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::{ReportFormat, conclude};
use crate::cli::{App, ExitStatus, flags};
use crate::lint::rule::Optional;
use crate::olm::bundle::Bundle;
use crate::workflow::check::{self, CheckRequest, ExternalValidators};
use crate::workflow::input;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles, catalogs and package-manifest directories, on disk or at any image location
    #[arg(value_name = "TARGET", required_unless_present = "list_optional")]
    targets: Vec<String>,
    /// Validate every bundle, package and catalog below each directory
    #[arg(short, long)]
    recursive: bool,
    /// The form of the report
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        overrides_with = "output"
    )]
    output: ReportFormat,
    /// Also check the upgrade from this earlier version
    #[arg(long, value_name = "TARGET")]
    previous: Option<String>,
    /// Also ask registries whether the bundle's images exist, and for which platforms
    #[arg(long)]
    check_images: bool,
    #[command(flatten)]
    overrides: flags::OverrideFlag,
    /// List the optional validators
    #[arg(long)]
    list_optional: bool,
    /// Your own validators: programs, separated as in PATH
    #[arg(long, value_name = "PROGRAMS")]
    alpha_select_external: Vec<OsString>,
    /// How long each of those may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = flags::seconds)]
    external_timeout: Duration,
    /// Accepted and ignored: no container tool is needed
    #[arg(short = 'b', long, value_name = "TOOL", value_parser = ["docker", "podman", "none"])]
    image_builder: Option<String>,
    #[command(flatten)]
    rules: RuleFlags,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    if arguments.list_optional {
        list_optional(arguments.output, app)?;
        return Ok(ExitStatus::Done);
    }

    let mut validator = arguments.rules.validator(app)?;
    if arguments.check_images {
        validator.options.selected.push(Optional::Images);
    }
    let request = CheckRequest {
        locations: &arguments.targets,
        recursive: arguments.recursive,
        validator: &validator,
        overrides: arguments.overrides.parse()?,
        previous: arguments.previous_bundle(app)?,
        externals: ExternalValidators {
            programs: arguments.external_programs(),
            timeout: arguments.external_timeout,
            on_stderr: &|bytes| app.terminal.pass_on(bytes),
        },
    };

    let outcomes = check::validate(&app.session, &request)?;

    conclude(&outcomes, &validator, arguments.output, app)
}

impl Arguments {
    fn previous_bundle(&self, app: &App) -> Result<Option<Bundle>> {
        let location = self.previous.as_deref();
        location
            .map(|location| input::load_previous(&app.session, location))
            .transpose()
    }

    fn external_programs(&self) -> Vec<PathBuf> {
        self.alpha_select_external
            .iter()
            .flat_map(env::split_paths)
            .filter(|program| !program.as_os_str().is_empty())
            .collect()
    }
}

fn list_optional(format: ReportFormat, app: &App) -> Result<()> {
    if format == ReportFormat::Json {
        let validators = Optional::ALL.map(optional_as_json);
        app.terminal.print_json(&json!({"validators": validators}))
    } else {
        app.terminal.print_styled(manual::write_optional_validators)
    }
}

fn optional_as_json(optional: Optional) -> Value {
    let labels: Value = optional.labels().into_iter().collect();
    json!({"name": optional.name(), "labels": labels, "description": optional.description()})
}

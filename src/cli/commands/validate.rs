//! `bundle validate`.

use std::ffi::OsString;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use crate::base::error::Result;
use crate::cli::batch::Batch;
use crate::cli::external::Externals;
use crate::cli::output::manual;
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::{Format, conclude};
use crate::cli::{App, ExitStatus, flags, targets};
use crate::lint::rule::Optional;
use crate::olm::bundle::Bundle;
use crate::workflow::check::probe::Probe;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles, catalogs and package-manifest directories, on disk or at any image location
    #[arg(value_name = "TARGET", required_unless_present = "list_optional")]
    targets: Vec<String>,
    /// Validate every bundle and package below each directory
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
    output: Format,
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
        return list_optional(arguments.output, app).map(|()| ExitStatus::Done);
    }
    let mut validator = arguments.rules.validator(app)?;
    validator
        .options
        .selected
        .extend(arguments.check_images.then_some(Optional::Images));
    let overrides = arguments.overrides.parse()?;
    let probe = validator
        .options
        .asks_registries()
        .then(|| Probe::new(&app.client, &overrides));
    let previous = arguments
        .previous
        .as_deref()
        .map(|target| previous_bundle(target, app))
        .transpose()?;
    let programs = arguments
        .alpha_select_external
        .iter()
        .flat_map(std::env::split_paths)
        .filter(|program| !program.as_os_str().is_empty());
    let externals = Externals {
        programs: programs.collect(),
        timeout: arguments.external_timeout,
    };
    let batch = Batch {
        validator: &validator,
        externals: &externals,
        probe,
        previous: previous.as_ref(),
        app,
    };
    let outcomes = batch.run(&targets::find(&arguments.targets, arguments.recursive, app))?;
    batch
        .probe
        .iter()
        .for_each(|probe| app.warn_of_unused(&overrides, probe.asked().iter()));
    conclude(&outcomes, &validator, arguments.output, app)
}

fn previous_bundle(target: &str, app: &App) -> Result<Bundle> {
    let bundle = app
        .bundle(target, None)
        .map_err(|error| error.about("--previous"))?;
    bundle
        .readable_csv()
        .map_err(|error| error.about(format_args!("--previous {target}")))?;
    Ok(bundle)
}

fn list_optional(format: Format, app: &App) -> Result<()> {
    if format != Format::Json {
        return app.terminal.print_styled(manual::write_optional_validators);
    }
    let described = Optional::ALL.map(|optional| {
        json!({"name": optional.name(), "labels": serde_json::Value::from_iter(optional.labels()), "description": optional.description()})
    });
    app.terminal.print_json(&json!({"validators": described}))
}

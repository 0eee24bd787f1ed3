//! `bundle validate`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::wording::count;
use crate::cli::flags::usual_bundle;
use crate::cli::output::{fixes, manual};
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::{ReportFormat, conclude};
use crate::cli::{App, ExitStatus, flags};
use crate::lint::fix::Safety;
use crate::lint::rule::Optional;
use crate::olm::bundle::Bundle;
use crate::workflow::check::{self, BundleFixes, CheckRequest, ExternalValidators, FixOptions};
use crate::workflow::input;

#[derive(Args)]
#[command(group(ArgGroup::new("fixing").multiple(true)))]
pub(in crate::cli) struct Arguments {
    /// Bundles, catalogs and package-manifest directories, on disk or at any image location [default: ./bundle, else .]
    #[arg(value_name = "TARGET", default_value = usual_bundle(), hide_default_value = true)]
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
    /// Make the safe fixes in the files, and then report what is left
    #[arg(long, group = "fixing")]
    fix: bool,
    /// Print the fixes as a diff and write nothing; exit with 1 if there are any
    #[arg(long, group = "fixing", conflicts_with = "output")]
    diff: bool,
    /// Also make the fixes that should be reviewed
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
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
    #[arg(
        long,
        value_name = "PROGRAMS",
        help_heading = "For users of operator-sdk"
    )]
    alpha_select_external: Vec<OsString>,
    /// How long each of those may take
    #[arg(long, value_name = "SECONDS", help_heading = "For users of operator-sdk", default_value = "60", value_parser = flags::seconds)]
    external_timeout: Duration,
    /// Accepted and ignored: no container tool is needed
    #[arg(short = 'b', help_heading = "For users of operator-sdk", long, value_name = "TOOL", value_parser = ["docker", "podman", "none"])]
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

    let options = FixOptions {
        least_safe: Safety::safe_if(!arguments.unsafe_fixes),
        is_preview: arguments.diff,
    };
    if arguments.diff {
        return preview_fixes(&request, options, app);
    }
    let mut status = ExitStatus::Done;
    if arguments.fix {
        status = make_fixes(&request, options, app)?;
    }

    let outcomes = check::validate(&app.session, &request)?;
    Ok(conclude(&outcomes, &validator, arguments.output, app)?.max(status))
}

fn make_fixes(request: &CheckRequest<'_>, options: FixOptions, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    let (bundles, status) = run_fixes(request, options, app)?;

    if !terminal.quiet {
        for bundle in &bundles {
            terminal.tell(|out| fixes::write_fixed(bundle, out));
        }
    }
    terminal.note(&format!("Fixed {}.", count_fixed(&bundles)));
    Ok(status)
}

fn preview_fixes(request: &CheckRequest<'_>, options: FixOptions, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    let (bundles, mut status) = run_fixes(request, options, app)?;

    for change in bundles.iter().flat_map(|bundle| &bundle.changes) {
        terminal.print(|out| fixes::write_diff(change, out))?;
        status = status.max(ExitStatus::Invalid);
    }
    terminal.note(&format!("Would fix {}.", count_fixed(&bundles)));
    Ok(status)
}

/// Tells of each bundle that could not be fixed, and returns the others.
fn run_fixes(
    request: &CheckRequest<'_>,
    options: FixOptions,
    app: &App,
) -> Result<(Vec<BundleFixes>, ExitStatus)> {
    let mut bundles = Vec::new();
    let mut status = ExitStatus::Done;
    for result in check::fix(&app.session, request, options)? {
        match result {
            Ok(bundle) => bundles.push(bundle),
            Err(error) => {
                app.terminal.error(&error.about("not fixed"));
                status = ExitStatus::Failed;
            }
        }
    }
    Ok((bundles, status))
}

fn count_fixed(bundles: &[BundleFixes]) -> String {
    let fixed = bundles.iter().map(|bundle| bundle.fixed.len());
    count(fixed.sum(), "finding")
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

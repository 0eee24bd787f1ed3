//! `bundle validate`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::batch::Batch;
use super::external::Externals;
use super::rule_flags::RuleFlags;
use super::{Context, Status, flags, targets};
use crate::bundle::Bundle;
use crate::client::Probe;
use crate::error::Result;
use crate::output::{Outcome, alpha1, github, json, junit, manual, sarif, text};
use crate::rule::Optional;
use crate::validator::Validator;

#[derive(Args)]
pub(super) struct Arguments {
    /// Bundles, catalogs and package-manifest directories, on disk or at any image location
    #[arg(value_name = "TARGET", required_unless_present = "list_optional")]
    targets: Vec<String>,
    /// Validate every bundle and package below each directory
    #[arg(short, long)]
    recursive: bool,
    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text", overrides_with = "output")]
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    JsonAlpha1,
    Sarif,
    Github,
    Junit,
}

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    if arguments.list_optional {
        return list_optional(arguments.output, cx).map(|()| Status::Done);
    }
    let mut validator = arguments.rules.validator(cx)?;
    validator.options.selected.extend(arguments.check_images.then_some(Optional::Images));
    let overrides = arguments.overrides.parse()?;
    let probe = validator.options.asks_registries().then(|| Probe::new(&cx.client, overrides));
    let previous = arguments.previous.as_deref().map(|target| previous_bundle(target, cx)).transpose()?;
    let programs = arguments
        .alpha_select_external
        .iter()
        .flat_map(std::env::split_paths)
        .filter(|program| !program.as_os_str().is_empty());
    let externals = Externals { programs: programs.collect(), timeout: arguments.external_timeout };
    let batch = Batch { validator: &validator, externals: &externals, probe, previous: previous.as_ref(), cx };
    let outcomes = batch.run(&targets::find(&arguments.targets, arguments.recursive, cx))?;
    for name in batch.probe.iter().flat_map(Probe::unused_overrides) {
        cx.terminal.warn(&format!("the override of `{name}` matches no image"));
    }
    conclude(&outcomes, &validator, arguments.output, cx)
}

/// Prints the outcomes, and gives the exit status.
pub(super) fn conclude(outcomes: &[Outcome], validator: &Validator, format: Format, cx: &Context) -> Result<Status> {
    outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()).for_each(|error| cx.terminal.error(error));
    let unused = unused_exceptions(validator, outcomes);
    let unselected: Vec<&str> = validator.unselected().map(Optional::name).collect();
    match format {
        Format::Text => print_text(outcomes, &unselected, cx)?,
        Format::Json => cx.terminal.print(|out| json::write(outcomes, &unselected, &unused, out))?,
        other => cx.terminal.print(|out| write_for_other_tools(other, outcomes, out))?,
    }
    unused.iter().for_each(|origin| {
        cx.terminal
            .warn(&format!("{origin}: this exception matches no finding; remove it, or correct its file or object"))
    });
    let status = |outcome: &Outcome| match &outcome.result {
        Ok(report) if report.passed() => Status::Done,
        Ok(_) => Status::Invalid,
        Err(_) => Status::Failed,
    };
    Ok(outcomes.iter().map(status).max().unwrap_or(Status::Done))
}

fn previous_bundle(target: &str, cx: &Context) -> Result<Bundle> {
    let bundle = cx.bundle(target, None).map_err(|error| error.about("--previous"))?;
    bundle.readable_csv().map_err(|error| error.about(format_args!("--previous {target}")))?;
    Ok(bundle)
}

pub(super) fn write_for_other_tools(
    format: Format,
    outcomes: &[Outcome],
    out: &mut dyn std::io::Write,
) -> std::io::Result<()> {
    match format {
        Format::JsonAlpha1 => alpha1::write(outcomes, out),
        Format::Sarif => sarif::write(outcomes, out),
        Format::Github => github::write(outcomes, out),
        Format::Junit => junit::write(outcomes, out),
        Format::Text | Format::Json => Ok(()),
    }
}

fn print_text(outcomes: &[Outcome], unselected: &[&str], cx: &Context) -> Result<()> {
    let (width, quiet) = (cx.terminal.width(), cx.terminal.quiet);
    // In pieces, so that the text of a large batch is never held whole.
    for piece in outcomes.chunks(64) {
        cx.terminal.print_styled(|out| {
            let mut shown = piece.iter().filter(|outcome| !(quiet && outcome.passed()));
            shown.try_for_each(|outcome| {
                text::write_findings(outcome, width, out).and_then(|()| text::write_verdict(outcome, out))
            })
        })?;
    }
    if quiet { Ok(()) } else { cx.terminal.print_styled(|out| text::write_summary(outcomes, unselected, out)) }
}

/// A target that could not be read might have needed any of them.
fn unused_exceptions<'a>(validator: &'a Validator, outcomes: &[Outcome]) -> Vec<&'a str> {
    let Some(reports) = outcomes.iter().map(|outcome| outcome.result.as_ref().ok()).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let used: BTreeSet<usize> = reports.iter().flat_map(|report| report.used_exceptions.iter().copied()).collect();
    let unused = validator.exceptions.iter().enumerate().filter(|(position, _)| !used.contains(position));
    unused.map(|(_, exception)| exception.origin.as_str()).collect()
}

fn list_optional(format: Format, cx: &Context) -> Result<()> {
    if format != Format::Json {
        return cx.terminal.print(manual::write_optional_validators);
    }
    let described = Optional::ALL.map(|optional| {
        json!({"name": optional.name(), "labels": serde_json::Value::from_iter(optional.labels()), "description": optional.description()})
    });
    cx.terminal.print_json(&json!({"validators": described}))
}

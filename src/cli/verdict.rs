//! Prints the outcomes of `validate` and `preflight`, and gives their exit status.

use std::collections::BTreeSet;

use clap::ValueEnum;

use super::{App, ExitStatus};
use crate::base::error::Result;
use crate::cli::output::{Outcome, alpha1, github, json, junit, sarif, text};
use crate::lint::rule::Optional;
use crate::lint::validator::Validator;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    JsonAlpha1,
    Sarif,
    Github,
    Junit,
}

pub(super) fn conclude(
    outcomes: &[Outcome],
    validator: &Validator,
    format: Format,
    app: &App,
) -> Result<ExitStatus> {
    outcomes
        .iter()
        .filter_map(|outcome| outcome.result.as_ref().err())
        .for_each(|error| app.terminal.error(error));
    let unused = unused_exceptions(validator, outcomes);
    let only_catalogs = outcomes.iter().all(|outcome| {
        outcome
            .result
            .as_ref()
            .is_ok_and(|report| report.is_of_catalog)
    });
    let unselected: Vec<&str> = validator
        .unselected()
        .filter(|_| !only_catalogs)
        .map(Optional::name)
        .collect();
    match format {
        Format::Text => print_text(outcomes, &unselected, app)?,
        Format::Json => app
            .terminal
            .print(|out| json::write(outcomes, &unselected, &unused, out))?,
        other => app
            .terminal
            .print(|out| write_for_other_tools(other, outcomes, out))?,
    }
    unused.iter().for_each(|origin| {
        app.terminal.warn(&format!(
            "{origin}: this exception matches no finding; remove it, or correct its file or object"
        ))
    });
    let status = |outcome: &Outcome| match &outcome.result {
        Ok(report) if report.passed() => ExitStatus::Done,
        Ok(_) => ExitStatus::Invalid,
        Err(_) => ExitStatus::Failed,
    };
    Ok(outcomes
        .iter()
        .map(status)
        .max()
        .unwrap_or(ExitStatus::Done))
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

fn print_text(outcomes: &[Outcome], unselected: &[&str], app: &App) -> Result<()> {
    let (width, quiet) = (app.terminal.width(), app.terminal.quiet);
    // In pieces, so that the text of a large batch is never held whole.
    for piece in outcomes.chunks(64) {
        app.terminal.print_styled(|out| {
            let mut shown = piece.iter().filter(|outcome| !(quiet && outcome.passed()));
            shown.try_for_each(|outcome| {
                text::write_findings(outcome, width, out)
                    .and_then(|()| text::write_verdict(outcome, out))
            })
        })?;
    }
    if quiet {
        Ok(())
    } else {
        app.terminal
            .print_styled(|out| text::write_summary(outcomes, unselected, out))
    }
}

/// A target that could not be read might have needed any of them.
fn unused_exceptions<'a>(validator: &'a Validator, outcomes: &[Outcome]) -> Vec<&'a str> {
    let Some(reports) = outcomes
        .iter()
        .map(|outcome| outcome.result.as_ref().ok())
        .collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    let used: BTreeSet<usize> = reports
        .iter()
        .flat_map(|report| report.used_exceptions.iter().copied())
        .collect();
    let unused = validator
        .exceptions
        .iter()
        .enumerate()
        .filter(|(position, _)| !used.contains(position));
    unused
        .map(|(_, exception)| exception.origin.as_str())
        .collect()
}

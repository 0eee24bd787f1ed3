//! Ends each command that validates: prints the findings, and gives the exit status.

use std::collections::BTreeSet;
use std::io::{self, Write};

use clap::ValueEnum;

use super::flags::OutputFormat;
use super::terminal::Terminal;
use super::{App, ExitStatus};
use crate::base::error::Result;
use crate::cli::output::{alpha1, build, github, json, junit, sarif, text};
use crate::lint::rule::Optional;
use crate::lint::validator::Validator;
use crate::workflow::build::Built;
use crate::workflow::check::Outcome;
use crate::workflow::render::RenderFailure;

pub(super) const NOTHING_BUILT: &str =
    "Nothing was built. Fix the errors, or pass `--no-validate`.";
/// `push` has no flag that skips validation.
pub(super) const NOTHING_PUSHED: &str = "Nothing was pushed. Fix the errors.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum ReportFormat {
    Text,
    Json,
    JsonAlpha1,
    Sarif,
    Github,
    Junit,
}

/// Prints the report on the outcomes that `validator` gave. The worst of them decides the status.
pub(super) fn conclude(
    outcomes: &[Outcome],
    validator: &Validator,
    format: ReportFormat,
    app: &App,
) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    for outcome in outcomes {
        if let Err(error) = &outcome.result {
            terminal.error(error);
        }
    }

    let unselected = unselected_validators(validator, outcomes);
    let unused = unused_exceptions(validator, outcomes);
    for origin in &unused {
        terminal.warn(&format!(
            "{origin}: this exception matches no finding; remove it, or correct its file or object"
        ));
    }

    match format {
        ReportFormat::Text => print_text(outcomes, &unselected, terminal)?,
        ReportFormat::Json => {
            terminal.print(|out| json::write(outcomes, &unselected, &unused, out))?
        }
        other => terminal.print(|out| write_for_other_tools(other, outcomes, out))?,
    }

    let worst = outcomes.iter().map(status_of).max();
    Ok(worst.unwrap_or(ExitStatus::Done))
}

/// For a command whose result is something else, so that its findings go to stderr.
pub(super) fn tell_findings(outcome: &Outcome, terminal: &Terminal) {
    if !terminal.quiet || !outcome.passed() {
        let renderer = terminal.renderer_for(&io::stderr());
        terminal.tell(|out| text::write_findings(outcome, &renderer, out));
    }
}

/// A build's findings go to stderr, since its result is the digest. `if_invalid` is the last word
/// on a bundle that has errors.
pub(super) fn tell_build_findings(outcome: &Outcome, if_invalid: &str, terminal: &Terminal) {
    tell_findings(outcome, terminal);
    if !outcome.passed() {
        terminal.tell(|out| text::write_verdict(outcome, out));
        terminal.note(if_invalid);
    }
}

/// Prints the result of a build, whose findings have been told.
pub(super) fn conclude_build(
    built: &Built,
    format: OutputFormat,
    terminal: &Terminal,
) -> Result<ExitStatus> {
    terminal.print(|out| build::write(built, format, out))?;
    Ok(status_of(&built.validation))
}

/// Writes the formats that other tools define, and nothing for our own two.
pub(super) fn write_for_other_tools(
    format: ReportFormat,
    outcomes: &[Outcome],
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        ReportFormat::JsonAlpha1 => alpha1::write(outcomes, out),
        ReportFormat::Sarif => sarif::write(outcomes, out),
        ReportFormat::Github => github::write(outcomes, out),
        ReportFormat::Junit => junit::write(outcomes, out),
        ReportFormat::Text | ReportFormat::Json => Ok(()),
    }
}

/// The worst of the failures decides.
pub(super) fn status_after(failures: &[RenderFailure]) -> ExitStatus {
    let statuses = failures.iter().map(|failure| match failure {
        RenderFailure::Invalid(_) => ExitStatus::Invalid,
        RenderFailure::Failed(_) => ExitStatus::Failed,
    });
    statuses.max().unwrap_or(ExitStatus::Done)
}

fn status_of(outcome: &Outcome) -> ExitStatus {
    match &outcome.result {
        Ok(report) if report.passed() => ExitStatus::Done,
        Ok(_) => ExitStatus::Invalid,
        Err(_) => ExitStatus::Failed,
    }
}

/// The verdict is the last line.
fn print_text(outcomes: &[Outcome], unselected: &[&str], terminal: &Terminal) -> Result<()> {
    let renderer = terminal.renderer_for(&io::stdout());

    // In pieces, so that the text of a large batch is never held whole.
    for piece in outcomes.chunks(64) {
        terminal.print_styled(|out| {
            for outcome in piece {
                if terminal.quiet && outcome.passed() {
                    continue;
                }
                text::write_findings(outcome, &renderer, out)?;
                if !terminal.quiet && outcomes.len() == 1 {
                    text::write_remarks(outcomes, unselected, out)?;
                }
                text::write_verdict(outcome, out)?;
            }
            Ok(())
        })?;
    }

    if !terminal.quiet && outcomes.len() > 1 {
        terminal.print_styled(|out| text::write_summary(outcomes, unselected, out))?;
    }
    Ok(())
}

/// The names of the optional validators that could have run, and did not.
fn unselected_validators(validator: &Validator, outcomes: &[Outcome]) -> Vec<&'static str> {
    // No optional validator applies to a catalog.
    if outcomes.iter().all(|outcome| outcome.is_catalog) {
        return Vec::new();
    }
    validator.unselected().map(Optional::name).collect()
}

/// Where each exception that matched no finding is written.
fn unused_exceptions<'a>(validator: &'a Validator, outcomes: &[Outcome]) -> Vec<&'a str> {
    let mut used: BTreeSet<usize> = BTreeSet::new();
    for outcome in outcomes {
        let Ok(report) = &outcome.result else {
            // A target that could not be read might have needed any of them.
            return Vec::new();
        };
        used.extend(&report.used_exceptions);
    }

    let mut unused = Vec::new();
    for (position, exception) in validator.exceptions.iter().enumerate() {
        if !used.contains(&position) {
            unused.push(exception.origin.as_str());
        }
    }
    unused
}

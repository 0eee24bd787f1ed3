//! Ends a run that could not do its work.
//!
//! The failure is told on stderr. A script also gets it on stdout, in the format that it asked
//! for, even if the other flags did not parse.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, ValueEnum, value_parser};
use serde_json::json;

use super::terminal::Terminal;
use super::verdict::{self, ReportFormat};
use super::{ExitStatus, hints, other_tools};
use crate::base::error::{Error, Result};
use crate::workflow::check::Outcome;

/// The long name and the id of the flag that names the format, in every command.
pub(super) const FORMAT_FLAG: &str = "output";

/// For work that failed after the flags had parsed.
pub(super) fn report_error(error: &Error, matches: &ArgMatches, terminal: &Terminal) -> ExitStatus {
    terminal.error(error);

    // If this fails too, the failure has been told already.
    let _ = print_for_scripts(&hints::one_line(error), matches, terminal);
    ExitStatus::Failed
}

/// For words that clap did not accept. That includes `--help` and `--version`, which succeed.
pub(super) fn report_refusal(
    refusal: &clap::Error,
    definition: clap::Command,
    words: &[OsString],
) -> ExitStatus {
    match other_tools::explain(refusal, words) {
        Some(error) => Terminal::default().error(&error),
        // If even this cannot be written, there is no one to tell.
        None => drop(refusal.print()),
    }
    if !refusal.use_stderr() {
        return ExitStatus::Done;
    }

    if let Some(matches) = parse_leniently(definition, words) {
        let _ = print_for_scripts(&summary_of(refusal), &matches, &Terminal::default());
    }
    ExitStatus::Failed
}

/// The first paragraph of clap's message as one line, without its tips and its usage.
fn summary_of(refusal: &clap::Error) -> String {
    let text = refusal.to_string();
    let paragraph = text.split("\n\n").next().unwrap_or_default();

    let lines: Vec<&str> = paragraph
        .trim_start_matches("error: ")
        .lines()
        .map(str::trim)
        .collect();
    lines.join(" ")
}

fn print_for_scripts(message: &str, matches: &ArgMatches, terminal: &Terminal) -> Result<()> {
    let gives_findings = matches!(matches.subcommand_name(), Some("validate" | "preflight"));

    match requested_format(matches) {
        Some(ReportFormat::Json) if gives_findings => {
            terminal.print_json(&json!({"passed": false, "bundles": [], "error": message}))
        }
        Some(ReportFormat::Json) => {
            terminal.print_json(&json!({"passed": false, "error": message}))
        }
        Some(format) if gives_findings => {
            let outcome = Outcome {
                target: "validate".into(),
                origins: Vec::new().into(),
                is_catalog: false,
                result: Err(Error::invalid(message)),
            };
            terminal.print(|out| verdict::write_for_other_tools(format, &[outcome], out))
        }
        _ => Ok(()),
    }
}

/// The value of the format flag, in the innermost command that was given one.
fn requested_format(matches: &ArgMatches) -> Option<ReportFormat> {
    if let Some((_, inner)) = matches.subcommand()
        && let Some(format) = requested_format(inner)
    {
        return Some(format);
    }

    let value = matches.try_get_raw(FORMAT_FLAG).ok()??.next_back()?;
    ReportFormat::from_str(value.to_str()?, false).ok()
}

/// Parses what can be parsed of a command line that was refused.
///
/// clap's own `ignore_errors` stops at the first mistake, and the format may follow it. So this
/// accepts any value, and leaves out each flag that is not known.
fn parse_leniently(mut definition: clap::Command, words: &[OsString]) -> Option<ArgMatches> {
    definition.build();
    let mut lenient = lenient_copy(&definition);

    let mut words = words.to_vec();
    loop {
        if let Ok(matches) = lenient.try_get_matches_from_mut(&words) {
            return Some(matches);
        }

        // Nothing is required, so the first mistake ends the shortest beginning that is refused.
        let positions: Vec<usize> = (0..words.len()).collect();
        let mistake = positions
            .partition_point(|&last| lenient.try_get_matches_from_mut(&words[..=last]).is_ok());
        if mistake == words.len() {
            return None;
        }
        words.remove(mistake);
    }
}

/// A command with the same flags and subcommands, that requires nothing and checks no value.
fn lenient_copy(command: &clap::Command) -> clap::Command {
    let operands = Arg::new("any operand")
        .action(ArgAction::Append)
        .value_parser(value_parser!(OsString));
    let mut copy = clap::Command::new(command.get_name().to_owned())
        .args_override_self(true)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .arg(operands)
        .subcommands(command.get_subcommands().map(lenient_copy));

    for flag in command.get_arguments() {
        if !flag.is_positional() {
            copy = copy.arg(lenient_flag(flag));
        }
    }

    // A mistyped command has no flags of its own, but a script still waits for its format.
    if !command
        .get_arguments()
        .any(|flag| flag.get_short() == Some('o'))
    {
        copy = copy.arg(
            Arg::new(FORMAT_FLAG)
                .short('o')
                .long(FORMAT_FLAG)
                .num_args(0..=1),
        );
    }
    copy
}

fn lenient_flag(flag: &Arg) -> Arg {
    let aliases = flag.get_all_aliases().unwrap_or_default();
    let mut copy = Arg::new(flag.get_id().clone())
        .short(flag.get_short())
        .aliases(aliases.into_iter().map(str::to_owned));
    if let Some(long) = flag.get_long() {
        copy = copy.long(long.to_owned());
    }

    if flag.get_action().takes_values() {
        copy.num_args(0..=1).value_parser(value_parser!(OsString))
    } else {
        copy.action(ArgAction::SetTrue)
    }
}

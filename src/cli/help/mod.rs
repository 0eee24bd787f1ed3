//! Help that fits a screen.
//!
//! Flags are parsed with a definition that has none of this, since it would slow every start. Only
//! a request for help builds the whole definition, and arranges it here.
//!
//! - `overview` lists the commands by job, and `examples` has a few for each.

mod examples;
mod overview;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, Command};

#[cfg(test)]
pub(super) use examples::examples_of;
pub(super) use overview::JOBS;

/// The headings of the flags that every command takes, but that few users need.
const RARE_HEADINGS: [&str; 2] = ["Registries", "Limits"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HelpLength {
    /// For `-h`, and for no arguments at all.
    Short,
    Full,
}

/// If clap's answer to these words is help, the same answer from the arranged definition.
pub(super) fn arranged_answer(
    answer: clap::Error,
    definition: Command,
    words: &[OsString],
) -> clap::Error {
    let length = match answer.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => HelpLength::Short,
        ErrorKind::DisplayHelp if words.iter().any(|word| word == "-h") => HelpLength::Short,
        ErrorKind::DisplayHelp => HelpLength::Full,
        _ => return answer,
    };
    let again = arranged(definition, length).try_get_matches_from(words);
    again.err().unwrap_or(answer)
}

pub(super) fn arranged(mut definition: Command, length: HelpLength) -> Command {
    definition.build();
    let program = definition.get_name().to_owned();
    let template = overview::template(&definition, length);

    definition
        .help_template(template)
        .mut_subcommands(|command| arranged_command(command, &program, length))
}

fn arranged_command(command: Command, program: &str, length: HelpLength) -> Command {
    let typed = command.get_bin_name().unwrap_or_default();
    let examples = examples::section(typed, program);

    let is_in_examples = |name: &str| examples.contains(&format!(" --{name} "));
    let is_left_out = |flag: &Arg| match (flag.get_help_heading(), length) {
        (None, _) => false,
        (Some(_), HelpLength::Short) => !flag.get_long().is_some_and(is_in_examples),
        (Some(heading), HelpLength::Full) => RARE_HEADINGS.contains(&heading),
    };

    let pointer = match length {
        HelpLength::Short => format!("`{typed} --help` lists more flags."),
        HelpLength::Full => {
            format!("`{program} --help` lists the locations, and the flags for registries.")
        }
    };

    command
        .mut_args(|flag| {
            if is_left_out(&flag) {
                flag.hide(true)
            } else {
                flag
            }
        })
        .mut_subcommands(|inner| arranged_command(inner, program, length))
        .after_help(format!("{examples}{pointer}"))
}

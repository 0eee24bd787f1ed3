//! Checks of the commands and flags as a whole.

use clap::{Arg, CommandFactory};

use super::CommandLine;
use super::failure::FORMAT_FLAG;
use super::help::{JOBS, examples_of};
use crate::base::limits::Limit;

#[test]
fn the_flags_are_consistent() {
    CommandLine::command().debug_assert();
}

#[test]
fn a_failure_can_find_each_commands_format() {
    let mut pending = vec![whole_definition()];
    while let Some(command) = pending.pop() {
        for flag in command.get_arguments() {
            assert_eq!(
                flag.get_long() == Some(FORMAT_FLAG),
                flag.get_id() == FORMAT_FLAG,
                "in `{}`, `--{FORMAT_FLAG}` must be the field `{FORMAT_FLAG}`",
                command.get_name()
            );
        }
        pending.extend(command.get_subcommands().cloned());
    }
}

#[test]
fn every_command_has_a_job_and_examples_that_parse() {
    let definition = whole_definition();
    let shown = definition
        .get_subcommands()
        .filter(|one| !one.is_hide_set());

    for name in shown
        .map(clap::Command::get_name)
        .filter(|name| *name != "help")
    {
        let has_job = JOBS.iter().any(|(_, commands)| commands.contains(&name));
        assert!(has_job || name == "completions", "{name}");
        assert!(examples_of(name).count() >= 2, "{name}");

        for example in examples_of(name) {
            let words = example
                .split(' ')
                .take_while(|word| !["<", ">"].contains(word));
            let parsed =
                CommandLine::command().try_get_matches_from(["bundle"].into_iter().chain(words));
            assert!(parsed.is_ok(), "{example}: {}", parsed.unwrap_err());
        }
    }
}

#[test]
fn no_flag_goes_away() {
    let mut lines = Vec::new();
    describe_command(&whole_definition(), "bundle", &mut lines);
    for limit in Limit::ALL {
        lines.push(format!("bundle --limit={}", limit.name()));
    }

    crate::promise::keep("flags", lines);
}

/// With the flags of every command, which are otherwise built only when it is chosen.
fn whole_definition() -> clap::Command {
    let mut command = CommandLine::command();
    command.build();
    command
}

/// Adds a line for each thing that a script can rely on. `path` is the command as it is typed.
fn describe_command(command: &clap::Command, path: &str, lines: &mut Vec<String>) {
    lines.push(path.to_owned());

    let is_top = !path.contains(' ');
    for argument in command.get_arguments() {
        if is_top || !argument.is_global_set() {
            describe_argument(argument, path, lines);
        }
    }

    for subcommand in command.get_subcommands() {
        let name = subcommand.get_name();
        if !subcommand.is_hide_set() && name != "help" {
            describe_command(subcommand, &format!("{path} {name}"), lines);
        }
    }
}

fn describe_argument(argument: &Arg, path: &str, lines: &mut Vec<String>) {
    let spellings = spellings_of(argument);
    let value = if argument.get_action().takes_values() {
        " VALUE"
    } else {
        ""
    };

    for spelling in &spellings {
        lines.push(format!("{path} {spelling}{value}"));
    }
    for choice in argument.get_possible_values() {
        lines.push(format!("{path} {}={}", spellings[0], choice.get_name()));
    }
}

/// Every way to give an argument, the usual one first.
fn spellings_of(argument: &Arg) -> Vec<String> {
    let mut long_names = argument.get_long_and_visible_aliases().unwrap_or_default();
    long_names.extend(argument.get_all_aliases().unwrap_or_default());

    let mut spellings: Vec<String> = long_names.iter().map(|name| format!("--{name}")).collect();
    if let Some(letter) = argument.get_short() {
        spellings.push(format!("-{letter}"));
    }
    if let Some(position) = argument.get_index() {
        spellings.push(format!("<{position}>"));
    }
    if let Some(variable) = argument.get_env() {
        spellings.push(format!("${}", variable.display()));
    }
    spellings
}

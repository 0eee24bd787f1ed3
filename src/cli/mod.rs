//! The command line: flags in, one exit status out.

mod app;
mod batch;
mod cluster_flags;
mod commands;
mod create_layout;
mod draft;
mod external;
mod flags;
mod hints;
mod output;
mod recipe;
mod rule_flags;
mod targets;
mod terminal;
mod verdict;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use app::App;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use commands::{
    build, create, diff, explain, footprint, inspect, login, mirror, pin, preflight, render, store,
    transfer, validate,
};
use flags::GlobalFlags;
use serde_json::json;
use terminal::Terminal;

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::cli::output::Outcome;
use crate::disk;

/// In a batch, the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Done = 0,
    /// The bundle has errors.
    Invalid = 1,
    /// The work could not be done.
    Failed = 2,
}

const LOCATIONS: &str = "\
Locations:
  DIR                        A bundle directory
  HOST/PATH[:TAG][@DIGEST]   An image in a registry (also docker://...)
  local:REF                  An image in the local store
  oci:DIR[:NAME]             An OCI layout
  oci-archive:FILE[:NAME]    An OCI layout in a tar file
  docker-archive:FILE        What `docker save` writes

Exit status: 0 done and valid, 1 the bundle has errors, 2 the work could not be done.";

/// Build, validate, push and mirror Operator Lifecycle Manager bundles, with no container daemon
#[derive(Parser)]
#[command(version, after_help = LOCATIONS, max_term_width = 120)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

// Only the chosen command's flags are built, which saves start-up time.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Validate a bundle directory and build its image into the local store
    Build(build::Arguments),
    /// Make a bundle from a flat directory with a CSV and its CRDs
    Create(create::Arguments),
    /// Upload an image to a registry
    Push(transfer::PushArguments),
    /// Download an image into the local store, or to another location
    Pull(transfer::PullArguments),
    /// Write the files of a bundle image to a directory
    Unpack(transfer::UnpackArguments),
    /// Show what a bundle holds
    Inspect(inspect::Arguments),
    /// Check that bundles will install
    #[command(after_help = LOCATIONS)]
    Validate(validate::Arguments),
    /// Rewrite a bundle's image tags to digests, and complete its related images
    Pin(pin::Arguments),
    /// Show what changes for a cluster between two versions
    Diff(diff::Arguments),
    /// Print the catalog entries of bundles, or the content of catalogs
    Render(render::Arguments),
    /// Copy bundles and every image that they run to another registry, or across an air gap
    #[command(after_help = LOCATIONS)]
    Mirror(Box<mirror::flags::Arguments>),
    /// Say what would stop a bundle on a cluster, by only reading it
    Preflight(preflight::Arguments),
    /// List what an install creates, and what each step of an uninstall leaves
    Footprint(footprint::Arguments),
    /// List every rule
    Rules(explain::RulesArguments),
    /// Explain one rule, with examples
    Explain(explain::ExplainArguments),
    /// Check credentials for a registry, and save them
    Login(login::LoginArguments),
    /// Remove the saved credentials for a registry
    Logout(login::LogoutArguments),
    /// List, remove and prune local images
    Store(store::Arguments),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a directory
    #[command(hide = true)]
    ManPages { directory: PathBuf },
}

/// Runs the `bundle` command with the process's arguments. This is not part of the library's interface.
pub fn run() -> ExitCode {
    let words: Vec<OsString> = env::args_os().collect();
    let parsed = definition(&words)
        .try_get_matches_from(&words)
        .and_then(|matches| Arguments::from_arg_matches(&matches));
    let status = match parsed {
        Ok(arguments) => {
            let terminal = Terminal::new(&arguments.global);
            let outcome = App::new(&arguments.global, terminal.clone())
                .and_then(|app| with_stack_for(&app, || dispatch(arguments.command, &words, &app)));
            outcome.unwrap_or_else(|error| {
                terminal.error(&error);
                report_failure(&words, &crate::cli::hints::one_line(&error), &terminal)
            })
        }
        Err(refusal) => {
            // If even this cannot be written, there is no one to tell.
            let _ = refusal.print();
            let summary = refusal.to_string();
            let summary = summary
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            if refusal.use_stderr() {
                report_failure(&words, summary, &Terminal::default())
            } else {
                ExitStatus::Done
            }
        }
    };
    ExitCode::from(status as u8)
}

/// Ruby's Bundler has the same name, so help and completions follow whatever name the binary was given.
fn definition(words: &[OsString]) -> clap::Command {
    let name = words
        .first()
        .and_then(|program| Path::new(program).file_name())
        .map_or("bundle".into(), |name| name.to_string_lossy());
    let name = name.trim_end_matches(env::consts::EXE_SUFFIX).to_owned();
    Arguments::command().name(&name).bin_name(name)
}

fn dispatch(command: Command, words: &[OsString], app: &App) -> Result<ExitStatus> {
    match command {
        Command::Build(arguments) => build::run(&arguments, app),
        Command::Create(arguments) => create::run(&arguments, app),
        Command::Push(arguments) => transfer::push(&arguments, app),
        Command::Pull(arguments) => transfer::pull(&arguments, app),
        Command::Unpack(arguments) => transfer::unpack(&arguments, app),
        Command::Inspect(arguments) => inspect::run(&arguments, app),
        Command::Validate(arguments) => validate::run(&arguments, app),
        Command::Pin(arguments) => pin::run(&arguments, app),
        Command::Diff(arguments) => diff::run(&arguments, app),
        Command::Render(arguments) => render::run(&arguments, app),
        Command::Mirror(arguments) => mirror::run(&arguments, app),
        Command::Preflight(arguments) => preflight::run(&arguments, app),
        Command::Footprint(arguments) => footprint::run(&arguments, app),
        Command::Rules(arguments) => explain::rules(&arguments, app),
        Command::Explain(arguments) => explain::explain(&arguments, app),
        Command::Login(arguments) => login::login(&arguments, app),
        Command::Logout(arguments) => login::logout(&arguments, app),
        Command::Store(arguments) => store::run(&arguments, app),
        Command::ManPages { directory } => {
            disk::create_directories(&directory)?;
            let written = clap_mangen::generate_to(definition(words), &directory);
            written
                .map(|()| ExitStatus::Done)
                .map_err(|cause| disk::write_error(&directory, &cause))
        }
        Command::Completions { shell } => {
            let (mut definition, mut script) = (definition(words), Vec::new());
            let name = definition.get_name().to_owned();
            clap_complete::generate(shell, &mut definition, name, &mut script);
            app.terminal
                .print(|out| out.write_all(&script))
                .map(|()| ExitStatus::Done)
        }
    }
}

/// Rules recurse over documents, so a raised depth limit needs a larger stack than the main thread has.
fn with_stack_for(
    app: &App,
    work: impl FnOnce() -> Result<ExitStatus> + Send,
) -> Result<ExitStatus> {
    if app.limits.get(Limit::YamlDepth) <= Limits::default().get(Limit::YamlDepth) {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(app.stack_size())
            .spawn_scoped(scope, work);
        thread
            .map_err(|cause| Error::io("start a thread", &cause))?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A script gets the format that it asked for, even if the flags did not parse.
fn report_failure(words: &[OsString], message: &str, terminal: &Terminal) -> ExitStatus {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let format = words
        .iter()
        .zip(words.iter().skip(1).map(Some).chain([None]))
        .find_map(|(word, next)| match &**word {
            // For these two commands, `-o` names a directory.
            "-o" if has("unpack") || has("create") => None,
            "-o" | "--output" => next.map(|next| &**next),
            _ => ["--output=", "-o=", "-o"]
                .iter()
                .find_map(|flag| word.strip_prefix(flag)),
        });
    let gives_findings = has("validate") || has("preflight");
    let document = match format {
        Some("json") if gives_findings => json!({"passed": false, "bundles": [], "error": message}),
        Some("json") => json!({"passed": false, "error": message}),
        Some(other) if gives_findings => {
            let outcome = Outcome {
                target: "validate".into(),
                origins: Vec::new(),
                result: Err(Error::invalid(message)),
            };
            let format = ValueEnum::from_str(other, false).unwrap_or(verdict::Format::Text);
            let _ = terminal.print(|out| verdict::write_for_other_tools(format, &[outcome], out));
            return ExitStatus::Failed;
        }
        _ => return ExitStatus::Failed,
    };
    // The failure has been told on stderr already.
    let _ = terminal.print_json(&document);
    ExitStatus::Failed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_consistent() {
        Arguments::command().debug_assert();
    }

    fn surface(command: &clap::Command, path: &str, lines: &mut Vec<String>) {
        lines.push(path.to_owned());
        let is_top = !path.contains(' ');
        for argument in command
            .get_arguments()
            .filter(|argument| is_top || !argument.is_global_set())
        {
            let long = argument
                .get_long_and_visible_aliases()
                .into_iter()
                .chain(argument.get_all_aliases())
                .flatten();
            let names = long
                .map(|name| format!("--{name}"))
                .chain(argument.get_short().map(|letter| format!("-{letter}")));
            let place = argument.get_index().map(|position| format!("<{position}>"));
            let variable = argument
                .get_env()
                .map(|name| format!("${}", name.display()));
            let value = if argument.get_action().takes_values() {
                " VALUE"
            } else {
                ""
            };
            let names = Vec::from_iter(names.chain(place).chain(variable));
            lines.extend(names.iter().map(|name| format!("{path} {name}{value}")));
            lines.extend(
                argument
                    .get_possible_values()
                    .iter()
                    .map(|choice| format!("{path} {}={}", names[0], choice.get_name())),
            );
        }
        for sub in command
            .get_subcommands()
            .filter(|sub| !sub.is_hide_set() && sub.get_name() != "help")
        {
            surface(sub, &format!("{path} {}", sub.get_name()), lines);
        }
    }

    #[test]
    fn no_flag_goes_away() {
        let (mut command, mut lines) = (Arguments::command(), Vec::new());
        command.build();
        surface(&command, "bundle", &mut lines);
        lines.extend(Limit::ALL.map(|limit| format!("bundle --limit={}", limit.name())));
        crate::promise::keep("flags", lines);
    }
}

//! The command line: flags in, one exit status out.
//!
//! - `commands` has a module for each command, which turns its flags into options, calls one
//!   workflow, and prints the result through `output`.
//! - `flags`, and the modules whose names end in it, hold what several commands share.
//! - `app` is what each command gets: the `terminal`, and a session for its workflow.
//! - `verdict` ends the commands that give findings, and `failure` ends any that fails.
//! - `help` arranges what clap prints, and `other_tools` answers their commands.
//! - `hints` words an error's next step with flags and commands.

mod app;
mod cluster_flags;
mod commands;
mod destination_flags;
mod failure;
mod flags;
mod help;
mod hints;
mod image_flags;
mod interrupt;
mod keys;
mod other_tools;
mod output;
mod progress;
mod rule_flags;
mod stdin;
mod terminal;
#[cfg(test)]
mod tests;
mod verdict;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use app::App;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use commands::{
    add, build, completions, create, diff, explain, footprint, generate, inspect, keygen, login,
    man_pages, manifests, manual_pages, mirror, pin, preflight, prune, pull, push, render, rules,
    set, sign, store, unpack, validate, verify,
};
use flags::GlobalFlags;
use terminal::Terminal;

use crate::base::error::{Error, Result};
use crate::oci::signing::NotSigned;

/// In a batch, the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Done = 0,
    /// The bundle has errors.
    Invalid = 1,
    /// The work could not be done.
    Failed = 2,
}

impl ExitStatus {
    /// A missing signature is a verdict on an image. Any other error means that there is none.
    fn after(error: &Error) -> Self {
        if NotSigned::is_cause_of(error) {
            Self::Invalid
        } else {
            Self::Failed
        }
    }
}

/// Build, check, publish and mirror Operator Lifecycle Manager (OLM) bundles
#[derive(Parser)]
#[command(version, max_term_width = 120)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

// Only the chosen command's flags are built, which saves start-up time.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Make a bundle from manifests, such as kustomize's output
    Generate(generate::Arguments),
    /// Write a release's version and images into a bundle
    Set(set::Arguments),
    /// Validate a bundle or a catalog, and build its image
    Build(build::Arguments),
    /// Make a bundle from a flat directory with a CSV and its CRDs
    Create(create::Arguments),
    /// Upload an image to a registry
    Push(push::Arguments),
    /// Download an image into the local store, or to a location
    Pull(pull::Arguments),
    /// Write the files of a bundle image to a directory
    Unpack(unpack::Arguments),
    /// Show what a bundle or a catalog holds
    Inspect(inspect::Arguments),
    /// Check that bundles and catalogs will install
    Validate(validate::Arguments),
    /// Name a bundle's images by digest, and list them all in its CSV
    Pin(pin::Arguments),
    /// Show what changes for a cluster between two versions
    Diff(diff::Arguments),
    /// Add bundles to a catalog, with their channels and upgrades
    Add(add::Arguments),
    /// Print bundles, catalogs and templates as catalog entries
    Render(render::Arguments),
    /// Print what OLM v1 would apply, or the permissions that it needs
    Manifests(manifests::Arguments),
    /// Copy bundles and catalogs, with every image that they run
    Mirror(Box<mirror::flags::Arguments>),
    /// List or delete the mirrored images that are no longer needed
    Prune(prune::Arguments),
    /// Make a pair of keys for signing, in cosign's format
    Keygen(keygen::Arguments),
    /// Sign images with a key, in the form that clusters accept
    Sign(sign::Arguments),
    /// Check that a key has signed images
    Verify(verify::Arguments),
    /// Say what would stop a bundle on a cluster, by only reading it
    Preflight(preflight::Arguments),
    /// List what an install creates, and what an uninstall leaves
    Footprint(footprint::Arguments),
    /// List every rule
    Rules(rules::Arguments),
    /// Explain one rule, with examples
    Explain(explain::Arguments),
    /// Check credentials for a registry, and save them
    Login(login::LoginArguments),
    /// Remove the saved credentials for a registry
    Logout(login::LogoutArguments),
    /// List, remove and prune local images
    Store(store::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
    /// Write the man pages into a directory
    #[command(hide = true)]
    ManPages(man_pages::Arguments),
    /// Write the manual's generated pages into a directory
    #[command(hide = true)]
    ManualPages(manual_pages::Arguments),
}

/// Runs the `bundle` command with the process's arguments. This is not part of the library's
/// interface.
pub fn run() -> ExitCode {
    let words: Vec<OsString> = env::args_os().collect();

    let status = match parse(&words) {
        Ok((command_line, matches)) => {
            let terminal = Terminal::new(&command_line.global);
            match execute(command_line, &words, &terminal) {
                Ok(status) => status,
                Err(error) => failure::report_error(&error, &matches, &terminal),
            }
        }
        Err(refusal) => {
            let refusal = help::arranged_answer(refusal, definition(&words), &words);
            failure::report_refusal(&refusal, definition(&words), &words)
        }
    };
    ExitCode::from(status as u8)
}

fn parse(words: &[OsString]) -> Result<(CommandLine, ArgMatches), clap::Error> {
    let matches = match parse_as_named_command(words) {
        Some(matches) => matches,
        None => definition(words).try_get_matches_from(words)?,
    };
    let command_line = CommandLine::from_arg_matches(&matches)?;
    Ok((command_line, matches))
}

/// Parses with a definition that has only the command which the first argument names, since clap
/// copies every global flag into every command. `None` leaves the answer to the whole definition.
fn parse_as_named_command(words: &[OsString]) -> Option<ArgMatches> {
    let named = definition(words).find_subcommand(words.get(1)?)?.clone();
    let root = GlobalFlags::augment_args(clap::Command::new("bundle"));
    root.subcommand(named).try_get_matches_from(words).ok()
}

/// Every command and flag.
///
/// Ruby's Bundler has the same name, so help and completions follow whatever name the binary was
/// given.
fn definition(words: &[OsString]) -> clap::Command {
    let program = words.first().and_then(|word| Path::new(word).file_name());
    let file_name = program.map_or("bundle".into(), |name| name.to_string_lossy());
    let name = file_name
        .trim_end_matches(env::consts::EXE_SUFFIX)
        .to_owned();

    CommandLine::command().name(&name).bin_name(name)
}

fn execute(
    command_line: CommandLine,
    words: &[OsString],
    terminal: &Terminal,
) -> Result<ExitStatus> {
    let app = App::new(&command_line.global, terminal.clone())?;
    app.session
        .with_enough_stack(|| dispatch(command_line.command, words, &app))
}

fn dispatch(command: Command, words: &[OsString], app: &App) -> Result<ExitStatus> {
    match command {
        Command::Generate(arguments) => generate::run(&arguments, app),
        Command::Set(arguments) => set::run(&arguments, app),
        Command::Build(arguments) => build::run(&arguments, app),
        Command::Create(arguments) => create::run(&arguments, app),
        Command::Push(arguments) => push::run(&arguments, app),
        Command::Pull(arguments) => pull::run(&arguments, app),
        Command::Unpack(arguments) => unpack::run(&arguments, app),
        Command::Inspect(arguments) => inspect::run(&arguments, app),
        Command::Validate(arguments) => validate::run(&arguments, app),
        Command::Pin(arguments) => pin::run(&arguments, app),
        Command::Diff(arguments) => diff::run(&arguments, app),
        Command::Add(arguments) => add::run(&arguments, app),
        Command::Render(arguments) => render::run(&arguments, app),
        Command::Manifests(arguments) => manifests::run(&arguments, app),
        Command::Mirror(arguments) => mirror::run(&arguments, app),
        Command::Prune(arguments) => prune::run(&arguments, app),
        Command::Keygen(arguments) => keygen::run(&arguments, app),
        Command::Sign(arguments) => sign::run(&arguments, app),
        Command::Verify(arguments) => verify::run(&arguments, app),
        Command::Preflight(arguments) => preflight::run(&arguments, app),
        Command::Footprint(arguments) => footprint::run(&arguments, app),
        Command::Rules(arguments) => rules::run(&arguments, app),
        Command::Explain(arguments) => explain::run(&arguments, app),
        Command::Login(arguments) => login::login(&arguments, app),
        Command::Logout(arguments) => login::logout(&arguments, app),
        Command::Store(arguments) => store::run(&arguments, app),
        Command::Completions(arguments) => completions::run(&arguments, definition(words), app),
        Command::ManPages(arguments) => man_pages::run(&arguments, definition(words)),
        Command::ManualPages(arguments) => manual_pages::run(&arguments, definition(words)),
    }
}

//! `bundle store`: lists, removes and prunes the images in the local store.

use clap::{Args, Subcommand};

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::cli::flags::OutputFormat;
use crate::cli::output::store as output;
use crate::cli::{App, ExitStatus, hints};
use crate::oci::store::local::{self, LocalStore, PruneScope};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    #[command(subcommand)]
    action: Option<StoreAction>,
    /// The form of the result
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text"
    )]
    output: OutputFormat,
}

#[derive(Subcommand)]
enum StoreAction {
    /// List the images (the default)
    #[command(visible_alias = "ls")]
    List,
    /// Remove images by name; `prune` then frees their space
    #[command(visible_alias = "rm")]
    Remove {
        /// The images
        #[arg(value_name = "REF", required = true)]
        names: Vec<String>,
    },
    /// Delete the content that no image uses
    Prune {
        /// Remove every image first
        #[arg(long)]
        all: bool,
    },
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let format = arguments.output;
    match &arguments.action {
        None | Some(StoreAction::List) => list(format, app),
        Some(StoreAction::Remove { names }) => remove(names, format, app),
        Some(StoreAction::Prune { all: true }) => prune(PruneScope::Everything, format, app),
        Some(StoreAction::Prune { all: false }) => prune(PruneScope::Unused, format, app),
    }
}

fn list(format: OutputFormat, app: &App) -> Result<ExitStatus> {
    let session = &app.session;
    let listing = session.block_on(local::list(&session.limits, &session.observer))?;

    match format {
        OutputFormat::Json => app.terminal.print_json(&output::listing_json(&listing))?,
        OutputFormat::Text => {
            app.terminal
                .print(|out| output::write_listing(out, &listing))?;
            app.terminal.note(&output::listing_summary(&listing));
        }
    }
    Ok(ExitStatus::Done)
}

/// A name that cannot be removed does not keep the others.
fn remove(names: &[String], format: OutputFormat, app: &App) -> Result<ExitStatus> {
    let store = LocalStore::open(&app.session.observer)?;
    let mut removed = Vec::new();
    let mut errors = Vec::new();

    for name in names {
        match remove_one(store.as_ref(), name) {
            Ok(stored_names) => {
                for stored_name in stored_names {
                    app.terminal.note(&format!("Removed {stored_name}"));
                    removed.push(stored_name);
                }
            }
            Err(error) => {
                app.terminal.error(&error);
                errors.push(hints::one_line(&error));
            }
        }
    }

    if format == OutputFormat::Json {
        app.terminal
            .print_json(&output::removal_json(&removed, &errors))?;
    }
    if errors.is_empty() {
        Ok(ExitStatus::Done)
    } else {
        Ok(ExitStatus::Failed)
    }
}

fn remove_one(store: Option<&LocalStore>, name: &str) -> Result<Vec<String>> {
    let reference: Reference = name.trim_start_matches("local:").parse()?;
    local::remove(store, &reference.or_latest())
}

fn prune(scope: PruneScope, format: OutputFormat, app: &App) -> Result<ExitStatus> {
    let session = &app.session;
    let pruned = session.block_on(local::prune(scope, &session.limits, &session.observer))?;

    match format {
        OutputFormat::Json => app.terminal.print_json(&output::pruned_json(&pruned))?,
        OutputFormat::Text => app
            .terminal
            .print(|out| output::write_pruned(out, &pruned))?,
    }
    Ok(ExitStatus::Done)
}

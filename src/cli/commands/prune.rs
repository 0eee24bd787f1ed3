//! `bundle prune`: lists or deletes what a mirror no longer needs.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::flags::OutputFlag;
use crate::cli::output::prune as output;
use crate::cli::{App, ExitStatus};
use crate::workflow::mirror::prune::{self, PruneMode, PruneReport, PruneStatus};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The record.json of an earlier mirror to a registry; or oci:DIR, for what that directory's
    /// last export does not need
    #[arg(value_name = "OLD")]
    old: String,
    /// The records whose images stay: the newest, and those of any other mirror in that registry
    #[arg(long, value_name = "NEW", num_args = 1..)]
    keep: Vec<PathBuf>,
    /// Delete what is listed
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let mode = if arguments.yes {
        PruneMode::Delete
    } else {
        PruneMode::List
    };
    let report = app.session.block_on(find_or_delete(arguments, mode, app))?;

    for item in &report.items {
        if let PruneStatus::Failed(error) = &item.status {
            app.terminal
                .error(&error.clone().about(output::name_of(item)));
        }
    }
    if arguments.output.is_json() {
        app.terminal.print_json(&output::as_json(&report, mode))?;
    } else {
        app.terminal
            .print(|out| output::write(&report, mode, out))?;
    }

    if report.passed() {
        Ok(ExitStatus::Done)
    } else {
        Ok(ExitStatus::Failed)
    }
}

async fn find_or_delete(arguments: &Arguments, mode: PruneMode, app: &App) -> Result<PruneReport> {
    let Arguments { old, keep, .. } = arguments;
    let session = &app.session;

    match old.split_once(':') {
        Some(("oci", _)) if !keep.is_empty() => Err(Error::invalid(
            "a directory keeps what its last export selected",
        )
        .with_help("leave out `--keep`")),
        Some(("oci", root)) => prune::prune_directory(Path::new(root), mode, &session.limits)
            .await
            .map_err(|error| error.about(old)),
        Some(("oci-archive", _)) => Err(Error::invalid("an archive holds only one export")
            .with_help("there is nothing to prune; delete it once it is imported")),
        _ if keep.is_empty() => Err(
            Error::invalid(format!("nothing says what of {old} to keep")).with_help(
                "name the newest record with `--keep`; for a mirror directory, write oci:DIR",
            ),
        ),
        _ => prune::prune_registry(Path::new(old), keep, mode, &session.client).await,
    }
}

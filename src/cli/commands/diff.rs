//! `bundle diff`: what changes between two versions of an operator.

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::PageFormat;
use crate::cli::output::changes;
use crate::cli::{App, ExitStatus};
use crate::workflow::cluster;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The earlier version: a bundle directory or any image location
    old: String,
    /// The later version
    new: String,
    /// Exit with 1 if any value differs, but for the annotation createdAt
    #[arg(long)]
    exit_code: bool,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let diff = cluster::diff(
        &app.session,
        &arguments.old,
        &arguments.new,
        arguments.exit_code,
    )?;

    let terminal = &app.terminal;
    match arguments.output {
        PageFormat::Text => terminal.print_styled(|out| changes::write_text(&diff, out))?,
        PageFormat::Json => terminal.print(|out| changes::write_json(&diff, out))?,
        PageFormat::Markdown => terminal.print(|out| changes::write_markdown(&diff, out))?,
    }

    if diff.differing_files.is_empty() {
        return Ok(ExitStatus::Done);
    }
    for path in &diff.differing_files {
        terminal.note(&format!("Differs: {path}"));
    }
    Ok(ExitStatus::Invalid)
}

//! `bundle pull`.

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::OutputFlag;
use crate::cli::output::transfer::write_copied;
use crate::cli::{App, ExitStatus};
use crate::workflow::transfer;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// An image in a registry, or any other image location
    #[arg(value_name = "REF")]
    source: String,
    /// Any location [default: local:REF]
    #[arg(value_name = "DEST")]
    destination: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let destination = arguments.destination.as_deref();
    let copied = transfer::pull(&app.session, &arguments.source, destination)?;

    let format = arguments.output.format();
    app.terminal
        .print(|out| write_copied(&copied, format, out))?;
    Ok(ExitStatus::Done)
}

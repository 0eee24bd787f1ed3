//! `bundle inspect`.

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::OutputFlag;
use crate::cli::output::inspect::BundleDescription;
use crate::cli::{App, ExitStatus};
use crate::workflow::inspect;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location
    target: String,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let inspected = inspect::inspect(&app.session, &arguments.target)?;

    let description = BundleDescription::of(&inspected)?;
    if arguments.output.is_json() {
        app.terminal.print_json(&description)?;
    } else {
        app.terminal
            .print_styled(|out| description.write_text(out))?;
    }
    Ok(ExitStatus::Done)
}

//! `bundle explain`.

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::OutputFlag;
use crate::cli::output::manual;
use crate::cli::{App, ExitStatus};
use crate::lint::validator::find_rule;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A rule's id, such as csv/name-invalid
    rule: String,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let rule = find_rule(&arguments.rule)?;

    if arguments.output.is_json() {
        app.terminal.print_json(&manual::as_json(rule))?;
    } else {
        app.terminal
            .print_styled(|out| manual::write_explanation(rule, out))?;
    }
    Ok(ExitStatus::Done)
}

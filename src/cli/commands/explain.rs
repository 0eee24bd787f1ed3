//! `bundle rules` and `bundle explain`.

use clap::Args;
use serde_json::json;

use crate::base::error::Result;
use crate::cli::flags::{OutputFlag, PageFormat};
use crate::cli::output::manual;
use crate::cli::{App, ExitStatus};
use crate::lint::validator::find_rule;

#[derive(Args)]
pub(in crate::cli) struct RulesArguments {
    /// The form of the list
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

#[derive(Args)]
pub(in crate::cli) struct ExplainArguments {
    /// A rule's id, such as csv/name-invalid
    rule: String,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn rules(arguments: &RulesArguments, app: &App) -> Result<ExitStatus> {
    match arguments.output {
        PageFormat::Text => app.terminal.print_styled(|out| manual::write_list(app.terminal.width(), out))?,
        PageFormat::Json => app
            .terminal
            .print_json(&json!({"rules": Vec::from_iter(manual::sorted_rules().into_iter().map(manual::as_json))}))?,
        PageFormat::Markdown => app.terminal.print(manual::write_markdown)?,
    }
    Ok(ExitStatus::Done)
}

pub(in crate::cli) fn explain(arguments: &ExplainArguments, app: &App) -> Result<ExitStatus> {
    let rule = find_rule(&arguments.rule)?;
    if arguments.output.is_json() {
        app.terminal.print_json(&manual::as_json(rule))?
    } else {
        app.terminal
            .print_styled(|out| manual::write_explanation(rule, out))?
    }
    Ok(ExitStatus::Done)
}

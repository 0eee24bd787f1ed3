//! `bundle rules` and `bundle explain`.

use clap::Args;
use serde_json::json;

use super::flags::{OutputFlag, PageFormat};
use super::{Context, Status};
use crate::error::Result;
use crate::output::manual;
use crate::validator::find_rule;

#[derive(Args)]
pub(super) struct RulesArguments {
    /// The form of the list
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

#[derive(Args)]
pub(super) struct ExplainArguments {
    /// A rule's id, such as csv/name-invalid
    rule: String,
    #[command(flatten)]
    output: OutputFlag,
}

pub(super) fn rules(arguments: &RulesArguments, cx: &Context) -> Result<Status> {
    match arguments.output {
        PageFormat::Text => cx.terminal.print_styled(|out| manual::write_list(cx.terminal.width(), out))?,
        PageFormat::Json => cx
            .terminal
            .print_json(&json!({"rules": Vec::from_iter(manual::sorted_rules().into_iter().map(manual::as_json))}))?,
        PageFormat::Markdown => cx.terminal.print(manual::write_markdown)?,
    }
    Ok(Status::Done)
}

pub(super) fn explain(arguments: &ExplainArguments, cx: &Context) -> Result<Status> {
    let rule = find_rule(&arguments.rule)?;
    if arguments.output.is_json() {
        cx.terminal.print_json(&manual::as_json(rule))?
    } else {
        cx.terminal
            .print_styled(|out| manual::write_explanation(rule, out))?
    }
    Ok(Status::Done)
}

//! `bundle rules`.

use clap::Args;
use serde_json::json;

use crate::base::error::Result;
use crate::cli::flags::PageFormat;
use crate::cli::output::{manual, rule_pages};
use crate::cli::{App, ExitStatus};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The form of the list
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    match arguments.output {
        PageFormat::Text => {
            terminal.print_styled(|out| manual::write_list(terminal.width(), out))?
        }
        PageFormat::Json => {
            let rules: Vec<_> = manual::sorted_rules()
                .into_iter()
                .map(manual::as_json)
                .collect();
            terminal.print_json(&json!({"rules": rules}))?;
        }
        PageFormat::Markdown => terminal.print(rule_pages::write_all)?,
    }
    Ok(ExitStatus::Done)
}

//! `bundle diff`.

use clap::Args;

use super::flags::PageFormat;
use super::{Context, Status};
use crate::bundle::Bundle;
use crate::compare::{Side, Upgrade};
use crate::error::{Error, Result};
use crate::output::changes;

#[derive(Args)]
pub(super) struct Arguments {
    /// The earlier version: a bundle directory or any image location
    old: String,
    /// The later version
    new: String,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    let old = cx.bundle(&arguments.old, None)?;
    let new = cx.bundle(&arguments.new, Some(&old))?;
    let upgrade = Upgrade::new(side(&old, &arguments.old)?, side(&new, &arguments.new)?);
    let (found, names) = (
        upgrade.changes(),
        [upgrade.old, upgrade.new].map(|side| side.csv.name().text()),
    );
    let names = [&*names[0], &*names[1]];
    match arguments.output {
        PageFormat::Text => cx
            .terminal
            .print_styled(|out| changes::write_text(names, &found, out)),
        PageFormat::Json => cx
            .terminal
            .print(|out| changes::write_json(names, &found, out)),
        PageFormat::Markdown => cx
            .terminal
            .print(|out| changes::write_markdown(names, &found, out)),
    }
    .map(|()| Status::Done)
}

fn side<'a>(bundle: &'a Bundle, target: &str) -> Result<Side<'a>> {
    let csv = bundle.readable_csv().map_err(|error| error.about(target))?;
    match bundle.undecodable_file() {
        None => Ok(Side { bundle, csv }),
        Some(file) => Err(Error::invalid(format!(
            "{target}: {file} cannot be read, so its changes are unknown"
        ))
        .with_help(
            "`bundle validate` says why; mend or remove the file, in a copy if it is published",
        )),
    }
}

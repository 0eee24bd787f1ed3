//! `bundle diff`.

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::flags::PageFormat;
use crate::cli::output::changes;
use crate::cli::{App, ExitStatus};
use crate::olm::bundle::Bundle;
use crate::olm::upgrade::{Side, Upgrade};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The earlier version: a bundle directory or any image location
    old: String,
    /// The later version
    new: String,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: PageFormat,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let old = app.bundle(&arguments.old, None)?;
    let new = app.bundle(&arguments.new, Some(&old))?;
    let upgrade = Upgrade::new(side(&old, &arguments.old)?, side(&new, &arguments.new)?);
    let (found, names) = (
        upgrade.changes(),
        [upgrade.old, upgrade.new].map(|side| side.csv.name().text()),
    );
    let names = [&*names[0], &*names[1]];
    match arguments.output {
        PageFormat::Text => app
            .terminal
            .print_styled(|out| changes::write_text(names, &found, out)),
        PageFormat::Json => app
            .terminal
            .print(|out| changes::write_json(names, &found, out)),
        PageFormat::Markdown => app
            .terminal
            .print(|out| changes::write_markdown(names, &found, out)),
    }
    .map(|()| ExitStatus::Done)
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

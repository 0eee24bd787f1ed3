//! `bundle diff`.

use clap::{Args, ValueEnum};

use super::{Context, Status};
use crate::bundle::Bundle;
use crate::compare::{Side, Upgrade};
use crate::error::Result;
use crate::output::changes;

#[derive(Args)]
pub(super) struct Arguments {
    /// The earlier version: a bundle directory or any image location
    old: String,
    /// The later version
    new: String,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    let old = cx.bundle(&arguments.old, None)?;
    let new = cx.bundle(&arguments.new, Some(&old))?;
    let upgrade = Upgrade::new(side(&old, &arguments.old, cx)?, side(&new, &arguments.new, cx)?);
    let (found, names) = (upgrade.changes(), [upgrade.old, upgrade.new].map(|side| side.csv.name().text()));
    let names = [&*names[0], &*names[1]];
    match arguments.output {
        Format::Text => cx.terminal.print_styled(|out| changes::write_text(names, &found, out)),
        Format::Json => cx.terminal.print(|out| changes::write_json(names, &found, out)),
        Format::Markdown => cx.terminal.print(|out| changes::write_markdown(names, &found, out)),
    }
    .map(|()| Status::Done)
}

fn side<'a>(bundle: &'a Bundle, target: &str, cx: &Context) -> Result<Side<'a>> {
    for (location, _) in bundle.manifests().filter_map(|manifest| manifest.decode_fault()) {
        cx.terminal.warn(&format!(
            "{target}: {} cannot be read, and is left out; `bundle validate` says why",
            location.file()
        ));
    }
    Ok(Side { bundle, csv: bundle.readable_csv().map_err(|error| error.about(target))? })
}

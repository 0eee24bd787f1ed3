//! `bundle unpack`.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::{self, OutputFormat};
use crate::cli::output::transfer::write_unpacked;
use crate::cli::{App, ExitStatus};
use crate::workflow::transfer;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// An image in a registry, or any other image location
    image: String,
    /// The directory to write to; files already there are kept, unless the image has them too
    #[arg(short, long, value_name = "DIR", default_value = ".", value_parser = flags::directory())]
    out: PathBuf,
    /// The form of the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: OutputFormat,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let written = transfer::unpack(&app.session, &arguments.image, &arguments.out)?;

    app.terminal
        .print(|out| write_unpacked(&written, arguments.output, out))?;
    Ok(ExitStatus::Done)
}

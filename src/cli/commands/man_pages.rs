//! `bundle man-pages`, which is hidden, since only packagers need it.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::cli::ExitStatus;
use crate::disk;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    directory: PathBuf,
}

pub(in crate::cli) fn run(arguments: &Arguments, definition: clap::Command) -> Result<ExitStatus> {
    let directory = &arguments.directory;
    disk::create_directories(directory)?;
    clap_mangen::generate_to(definition, directory)
        .map_err(|cause| disk::write_error(directory, &cause))?;
    Ok(ExitStatus::Done)
}

//! `bundle completions`.

use clap::Args;
use clap_complete::Shell;

use crate::base::error::Result;
use crate::cli::{App, ExitStatus};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// The shell
    shell: Shell,
}

pub(in crate::cli) fn run(
    arguments: &Arguments,
    mut definition: clap::Command,
    app: &App,
) -> Result<ExitStatus> {
    let name = definition.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut definition, name, &mut script);

    app.terminal.print(|out| out.write_all(&script))?;
    Ok(ExitStatus::Done)
}

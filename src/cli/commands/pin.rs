//! `bundle pin`: puts digests in place of the tags in a bundle's ClusterServiceVersion.

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::{OutputFlag, OverrideFlag, usual_bundle};
use crate::cli::output::pin::{PinJson, conclusion, write_text};
use crate::cli::{App, ExitStatus};
use crate::workflow::pin::{self, PinMode, PinOptions, PinState};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory [default: ./bundle, else .]
    #[arg(value_name = "DIR", default_value = usual_bundle(), hide_default_value = true)]
    directory: PathBuf,
    /// Write nothing and ask no registry; exit with 1 if there is anything to do
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    overrides: OverrideFlag,
    #[command(flatten)]
    output: OutputFlag,
}

impl Arguments {
    fn options(&self) -> Result<PinOptions<'_>> {
        let mode = if self.check {
            PinMode::Check
        } else {
            PinMode::Write {
                overrides: self.overrides.parse()?,
            }
        };

        Ok(PinOptions {
            directory: &self.directory,
            mode,
        })
    }
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let report = pin::run(&app.session, &arguments.options()?)?;

    if arguments.output.is_json() {
        app.terminal.print_json(&PinJson::of(&report))?;
    } else {
        app.terminal.print(|out| write_text(out, &report))?;
        app.terminal.note(&conclusion(&report));
    }

    Ok(match report.state {
        PinState::AlreadyPinned | PinState::Rewritten => ExitStatus::Done,
        PinState::NeedsPinning => ExitStatus::Invalid,
    })
}

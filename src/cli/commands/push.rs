//! `bundle push`.

use clap::Args;

use crate::base::error::Result;
use crate::cli::flags::OutputFlag;
use crate::cli::keys::SignKeyFlag;
use crate::cli::output::transfer::write_copied;
use crate::cli::verdict::{NOTHING_PUSHED, conclude_build, tell_build_findings};
use crate::cli::{App, ExitStatus};
use crate::workflow::transfer::{self, Pushed};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// An image of the local store, or any location
    #[arg(value_name = "REF")]
    source: String,
    /// Where to push it [default: REF]
    #[arg(value_name = "DEST")]
    destination: Option<String>,
    #[command(flatten)]
    signing: SignKeyFlag,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let session = &app.session;
    let source = &arguments.source;
    let destination =
        transfer::push_destination(session, source, arguments.destination.as_deref())?;
    let destinations = [destination.clone()];
    let signature = arguments.signing.prepare(&destinations, &[])?;

    let pushed = transfer::push(session, source, destination, &|outcome| {
        tell_build_findings(outcome, NOTHING_PUSHED, &app.terminal);
    })?;

    let format = arguments.output.format();
    match pushed {
        Pushed::Directory(built) => {
            signature.sign(built.digest.as_deref(), session)?;
            conclude_build(&built, format, &app.terminal)
        }
        Pushed::Image(copied) => {
            signature.sign(Some(&copied.digest.to_string()), session)?;
            app.terminal
                .print(|out| write_copied(&copied, format, out))?;
            Ok(ExitStatus::Done)
        }
    }
}

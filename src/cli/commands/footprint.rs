//! `bundle footprint`: what an install creates, and how to remove it.

use clap::Args;

use crate::base::error::Result;
use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::flags::{self, OutputFlag, usual_bundle};
use crate::cli::output::footprint::{as_json, write_commands, write_objects};
use crate::cli::rule_flags::OlmFlags;
use crate::cli::{App, ExitStatus};
use crate::workflow::cluster::{self, FootprintOptions};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location [default: ./bundle, else .]
    #[arg(default_value = usual_bundle(), hide_default_value = true)]
    target: String,
    /// Read the cluster, and list what is really there for the install in this namespace
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    olm: OlmFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let validator = arguments.olm.choice().validator(&app.session.observer)?;
    let options = FootprintOptions {
        target: arguments.target.clone(),
        namespace: arguments.namespace.clone(),
        cluster: arguments.cluster.access(),
        olm: validator.options.olm,
        settings: validator.options.install,
    };
    let footprint = cluster::footprint(&app.session, &options)?;

    let terminal = &app.terminal;
    if arguments.output.is_json() {
        terminal.print_json(&as_json(&footprint))?;
    } else {
        terminal.print_styled(|out| write_objects(&footprint, out))?;
        terminal.print_unwrapped(|out| write_commands(&footprint, out))?;
    }
    Ok(ExitStatus::Done)
}

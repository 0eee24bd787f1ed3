//! `bundle inspect`.

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::flags::OutputFlag;
use crate::cli::output::inspect::BundleDescription;
use crate::cli::output::inspect_catalog::CatalogDescription;
use crate::cli::{App, ExitStatus};
use crate::workflow::inspect::{self, Inspected, InspectedBundle, InspectedCatalog};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle or a catalog: a directory or any image location
    target: String,
    /// Of a catalog, show only these packages, with all their versions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    package: Vec<String>,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    match inspect::inspect(&app.session, &arguments.target)? {
        Inspected::Bundle(bundle) => print_bundle(&bundle, arguments, app)?,
        Inspected::Catalog(catalog) => print_catalog(&catalog, arguments, app)?,
    }
    Ok(ExitStatus::Done)
}

fn print_bundle(bundle: &InspectedBundle, arguments: &Arguments, app: &App) -> Result<()> {
    if !arguments.package.is_empty() {
        let message = format!(
            "{} is not a catalog, so `--package` does not apply",
            bundle.address
        );
        return Err(Error::invalid(message).with_help("leave it out, or name a catalog"));
    }

    let description = BundleDescription::of(bundle)?;
    if arguments.output.is_json() {
        app.terminal.print_json(&description)
    } else {
        app.terminal.print_styled(|out| description.write_text(out))
    }
}

fn print_catalog(catalog: &InspectedCatalog, arguments: &Arguments, app: &App) -> Result<()> {
    let description = CatalogDescription::of(catalog, &arguments.package)?;
    if arguments.output.is_json() {
        app.terminal.print_json(&description)
    } else {
        app.terminal.print_styled(|out| description.write_text(out))
    }
}

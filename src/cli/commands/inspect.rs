//! `bundle inspect`.

use clap::{Args, ValueEnum};

use crate::base::error::{Error, Result};
use crate::cli::flags::usual_bundle;
use crate::cli::output::inspect::BundleDescription;
use crate::cli::output::inspect_catalog::CatalogDescription;
use crate::cli::output::upgrade_graph;
use crate::cli::{App, ExitStatus};
use crate::workflow::inspect::{self, Inspected, InspectedBundle, InspectedCatalog};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle or a catalog: a directory or any image location [default: ./bundle, else .]
    #[arg(default_value = usual_bundle(), hide_default_value = true)]
    target: String,
    /// Of a catalog, show only these packages, with all their versions and upgrade edges
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    package: Vec<String>,
    /// The form of the result; mermaid draws a catalog's upgrade edges
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: InspectFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum InspectFormat {
    Text,
    Json,
    Mermaid,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    match inspect::inspect(&app.session, &arguments.target)? {
        Inspected::Bundle(bundle) => print_bundle(&bundle, arguments, app)?,
        Inspected::Catalog(catalog) => print_catalog(&catalog, arguments, app)?,
    }
    Ok(ExitStatus::Done)
}

fn print_bundle(bundle: &InspectedBundle, arguments: &Arguments, app: &App) -> Result<()> {
    let for_catalogs = match arguments.output {
        InspectFormat::Mermaid => Some("-o mermaid"),
        _ => arguments.package.first().map(|_| "--package"),
    };
    if let Some(flag) = for_catalogs {
        let message = format!(
            "{} is not a catalog, so `{flag}` does not apply",
            bundle.address
        );
        return Err(Error::invalid(message).with_help("leave it out, or name a catalog"));
    }

    let description = BundleDescription::of(bundle)?;
    if arguments.output == InspectFormat::Json {
        app.terminal.print_json(&description)
    } else {
        app.terminal.print_styled(|out| description.write_text(out))
    }
}

fn print_catalog(catalog: &InspectedCatalog, arguments: &Arguments, app: &App) -> Result<()> {
    let named = &arguments.package;
    let description = CatalogDescription::of(catalog, named)?;

    let mut packages = catalog.catalog.outline().packages();
    packages.retain(|name, _| named.is_empty() || named.iter().any(|wanted| wanted == name));
    let packages = packages.iter().map(|(name, package)| (*name, package));

    let terminal = &app.terminal;
    match arguments.output {
        InspectFormat::Json => terminal.print_json(&description),
        InspectFormat::Mermaid => terminal.print(|out| upgrade_graph::write_mermaid(packages, out)),
        InspectFormat::Text => terminal.print_styled(|out| {
            description.write_text(out)?;
            for (name, package) in packages.filter(|_| !named.is_empty()) {
                upgrade_graph::write_text(name, package, out)?;
            }
            Ok(())
        }),
    }
}

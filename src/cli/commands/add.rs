//! `bundle add`: puts bundles into a catalog, with their channels and upgrade edges.

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::destination_flags::DestinationFlags;
use crate::cli::flags::{self, MigrationFlags};
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::tell_findings;
use crate::cli::{App, ExitStatus};
use crate::olm::catalog::Placing;
use crate::workflow::add::{self, AddFailure, AddRequest, Added};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A catalog's directory, which need not exist; a template; or a catalog's image
    catalog: String,
    /// Bundle images, in a registry or as local:REF
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<String>,

    /// A channel for the bundles, or a tier of a semver template [default: their own channels]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = flags::one_line)]
    channel: Vec<String>,
    /// The package's default channel [default: as it is, or the bundle's for a new package]
    #[arg(long, value_name = "NAME", value_parser = flags::one_line)]
    default_channel: Option<String>,
    /// The bundle that upgrades to this one [default: the CSV's, or else the channel's head]
    #[arg(long, value_name = "NAME", value_parser = flags::csv_name)]
    replaces: Option<String>,
    /// Further bundles that upgrade to this one [default: the CSV's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = flags::csv_name)]
    skips: Vec<String>,
    /// The versions that upgrade straight to this one [default: the CSV's]
    #[arg(long, value_name = "RANGE", value_parser = flags::version_range)]
    skip_range: Option<String>,
    /// Replace a bundle of the same name
    #[arg(long)]
    overwrite: bool,
    /// Name each bundle image by its digest
    #[arg(long)]
    pin: bool,
    #[command(flatten)]
    migration: MigrationFlags,

    #[command(flatten, next_help_heading = "When CATALOG is an image")]
    destination: DestinationFlags,
    #[command(flatten)]
    rules: RuleFlags,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    let request = arguments.request()?;
    let signing = &arguments.destination.signing;
    let signature = signing.prepare(&request.destinations, &request.names)?;

    match add::add(&app.session, &request) {
        Ok(added) => {
            signature.sign(added.digest.as_deref(), &app.session)?;
            return conclude(&added, app);
        }
        Err(AddFailure::Failed(error)) => return Err(error),
        Err(AddFailure::Refused(error)) => terminal.error(&error),
        Err(AddFailure::Invalid(outcome)) => tell_findings(&outcome, terminal),
    }

    terminal.note("Nothing was changed.");
    Ok(ExitStatus::Invalid)
}

fn conclude(added: &Added, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    tell_findings(&added.new_findings, terminal);

    for sentence in &added.changes {
        terminal.note(sentence);
    }
    for path in &added.changed_files {
        terminal.note(&format!("Wrote {}", path.display()));
    }
    if added.changes.is_empty() && added.changed_files.is_empty() {
        terminal.note("The catalog has all of this already.");
    }

    if let Some(digest) = &added.digest {
        terminal.print(|out| writeln!(out, "{digest}"))?;
    }
    Ok(ExitStatus::Done)
}

impl Arguments {
    fn request(&self) -> Result<AddRequest> {
        let placing = Placing {
            channels: self.channel.clone(),
            default_channel: self.default_channel.clone(),
            replaces: self.replaces.clone(),
            skips: self.skips.clone(),
            skip_range: self.skip_range.clone(),
        };
        if placing.has_edges() && self.bundles.len() > 1 {
            let message = "`--replaces`, `--skips` and `--skip-range` are for one bundle";
            return Err(Error::invalid(message).with_help("add the bundles one by one"));
        }

        Ok(AddRequest {
            catalog: self.catalog.clone(),
            bundles: self.bundles.clone(),
            placing,
            overwrites: self.overwrite,
            pins: self.pin,
            migration: self.migration.given(),
            rules: self.rules.choice(),
            destinations: self.destination.destinations()?,
            names: self.destination.names()?,
        })
    }
}

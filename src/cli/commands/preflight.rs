//! `bundle preflight`.

use clap::Args;

use crate::base::error::Result;
use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::output::Outcome;
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::{Format, conclude};
use crate::cli::{App, ExitStatus, flags};
use crate::lint::report::Report;
use crate::lint::validator::Validator;
use crate::oci::store::Address;
use crate::olm::install::Install;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location
    target: String,
    /// The namespace to install into
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: String,
    /// The CSV is applied with no Subscription, so OLM creates no CRD, account or role for it
    #[arg(long)]
    by_hand: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// The form of the report
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        overrides_with = "output"
    )]
    output: Format,
    #[command(flatten)]
    rules: RuleFlags,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let validator = arguments.rules.validator(app)?;
    if arguments.rules.k8s_version.is_some() {
        app.terminal
            .warn("`--k8s-version` counts only if the cluster does not tell its version; `bundle validate` takes any");
    }
    let origins = match Address::parse(&arguments.target) {
        Ok(Address::Directory(directory)) => vec![(String::new(), directory)],
        _ => Vec::new(),
    };
    let outcome = Outcome {
        target: arguments.target.clone(),
        origins,
        result: check(arguments, &validator, app),
    };
    conclude(&[outcome], &validator, arguments.output, app)
}

fn check(arguments: &Arguments, validator: &Validator, app: &App) -> Result<Report> {
    let (bundle, kubectl) = (
        app.bundle(&arguments.target, None)?,
        arguments.cluster.kubectl(),
    );
    let Some(csv) = bundle.csv() else {
        return Ok(validator.validate(&bundle));
    };
    let Arguments {
        namespace, by_hand, ..
    } = arguments;
    arguments.cluster.read(&bundle, app, |facts| {
        validator.preflight(&Install {
            bundle: &bundle,
            csv,
            facts,
            namespace,
            by_hand: *by_hand,
            kubectl: &kubectl,
        })
    })
}

//! `bundle preflight`: whether a bundle would install on one cluster.

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::flags::usual_bundle;
use crate::cli::rule_flags::RuleFlags;
use crate::cli::verdict::{ReportFormat, conclude};
use crate::cli::{App, ExitStatus, flags};
use crate::olm::install::OlmVersion;
use crate::workflow::cluster::{self, PreflightOptions};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location [default: ./bundle, else .]
    #[arg(default_value = usual_bundle(), hide_default_value = true)]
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
    output: ReportFormat,
    #[command(flatten)]
    rules: RuleFlags,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let validator = arguments.rules.validator(app)?;
    if arguments.by_hand && validator.options.olm == OlmVersion::V1 {
        let error = Error::invalid("`--by-hand` is about a CSV, and OLM v1 applies none");
        return Err(error.with_help("leave it out, or pass `--olm v0`"));
    }
    if arguments.rules.k8s_version.is_some() {
        app.terminal.warn(
            "`--k8s-version` counts only if the cluster does not tell its version; \
             `bundle validate` takes any",
        );
    }

    let options = PreflightOptions {
        target: arguments.target.clone(),
        namespace: arguments.namespace.clone(),
        by_hand: arguments.by_hand,
        cluster: arguments.cluster.access(),
    };
    let outcome = cluster::preflight(&app.session, &validator, &options);
    conclude(&[outcome], &validator, arguments.output, app)
}

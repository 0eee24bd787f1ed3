//! `bundle preflight`.

use clap::Args;

use super::cluster_flags::ClusterFlags;
use super::rule_flags::RuleFlags;
use super::verdict::{Format, conclude};
use super::{Context, Status, flags};
use crate::cluster::Install;
use crate::error::Result;
use crate::output::Outcome;
use crate::report::Report;
use crate::store::Address;
use crate::validator::Validator;

#[derive(Args)]
pub(super) struct Arguments {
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

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    let validator = arguments.rules.validator(cx)?;
    if arguments.rules.k8s_version.is_some() {
        cx.terminal
            .warn("`--k8s-version` counts only if the cluster does not tell its version; `bundle validate` takes any");
    }
    let origins = match Address::parse(&arguments.target) {
        Ok(Address::Directory(directory)) => vec![(String::new(), directory)],
        _ => Vec::new(),
    };
    let outcome = Outcome {
        target: arguments.target.clone(),
        origins,
        result: check(arguments, &validator, cx),
    };
    conclude(&[outcome], &validator, arguments.output, cx)
}

fn check(arguments: &Arguments, validator: &Validator, cx: &Context) -> Result<Report> {
    let (bundle, kubectl) = (
        cx.bundle(&arguments.target, None)?,
        arguments.cluster.kubectl(),
    );
    let Some(csv) = bundle.csv() else {
        return Ok(validator.validate(&bundle));
    };
    let Arguments {
        namespace, by_hand, ..
    } = arguments;
    arguments.cluster.read(&bundle, cx, |facts| {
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

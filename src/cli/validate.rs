//! `bundle validate`.

use clap::{Args, ValueEnum};

use super::flags::OutputFlag;
use super::{Context, Status};
use crate::bundle::Bundle;
use crate::disk;
use crate::error::Result;
use crate::output::{Outcome, json, text};
use crate::store::Address;
use crate::validator::Validator;

#[derive(Args)]
pub(super) struct Arguments {
    /// Bundle directories or image locations
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    /// Whose verdicts to give
    #[arg(long, default_value = "default")]
    profile: Profile,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Profile {
    /// An error is whatever operator-sdk, opm, OLM or the API server refuses
    Default,
    /// Only operator-sdk's rules
    OperatorSdk,
}

pub(super) fn run(arguments: &Arguments, cx: &Context) -> Result<Status> {
    let validator = if arguments.profile == Profile::OperatorSdk {
        Validator::new().operator_sdk_profile()
    } else {
        Validator::new()
    };
    let progress = cx.terminal.count_progress("Validating", arguments.targets.len());
    let outcomes: Vec<Outcome> =
        arguments.targets.iter().map(|target| check(target, &validator, cx)).inspect(|_| progress.advance()).collect();
    drop(progress);
    outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()).for_each(|error| cx.terminal.error(error));
    if arguments.output.is_json() {
        cx.terminal.print(|out| json::write(&outcomes, out))?;
    } else {
        for outcome in &outcomes {
            cx.terminal.print_styled(|out| {
                text::write_findings(outcome, cx.terminal.width(), out).and_then(|()| text::write_verdict(outcome, out))
            })?;
        }
    }
    let status = |outcome: &Outcome| match &outcome.result {
        Ok(report) if report.passed() => Status::Done,
        Ok(_) => Status::Invalid,
        Err(_) => Status::Failed,
    };
    Ok(outcomes.iter().map(status).max().unwrap_or(Status::Done))
}

fn check(target: &str, validator: &Validator, cx: &Context) -> Outcome {
    let mut origins = Vec::new();
    let bundle = cx.source(target).and_then(|address| match &address {
        Address::Directory(directory) => {
            origins.push((String::new(), directory.clone()));
            Bundle::parse(disk::read_bundle(directory, cx.limits)?, None)
        }
        _ => cx.block_on(cx.client.load(&address)),
    });
    Outcome { target: target.to_owned(), origins, result: bundle.map(|bundle| validator.validate(&bundle)) }
}

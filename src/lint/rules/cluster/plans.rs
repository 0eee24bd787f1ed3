//! An install plan that has failed, or does not go on. The CSV's status only shows the effects.

use serde_json::Value;

use super::common::{ADDED_ERROR, ADDED_WARNING, PREVIOUS, SUBSCRIBED, with_cause};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Known, condition, items, name_of, phase_of, shell, text};

pub(super) const RULES: &[Rule] = &[PLAN_FAILED, PLAN_WAITING];

/// The Subscription has gone on to the bundle's version, with the plan `install-a`.
const UPGRADING: Edit = Edit::Cluster(
    "{kind: Subscription, metadata: {name: widgets}, spec: {name: widget-operator}, status: \
     {currentCSV: widget-operator.v1.2.0, installPlanRef: {name: install-a}}}",
);
const FAILED: Edit = Edit::Cluster(
    "{kind: InstallPlan, metadata: {name: install-a}, spec: {generation: 2, \
     clusterServiceVersionNames: [widget-operator.v1.2.0]}, status: {phase: Failed, conditions: \
     [{type: Installed, status: 'False', message: the binding cannot change its role}]}}",
);
const REPLACING: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.1.0}, status: {phase: \
     Replacing}}",
);
const PENDING: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, spec: {replaces: \
     widget-operator.v1.1.0}, status: {phase: Pending, requirementStatus: [{kind: \
     CustomResourceDefinition, name: widgets.acme.example, status: PresentNotSatisfied}]}}",
);

const PLAN_FAILED: Rule = Rule {
    id: "cluster/install-plan-failed",
    summary: "The install plan for this operator has failed",
    reason: "OLM never tries a failed plan again. The CSV stays Pending, and its status blames \
             whatever the plan did not get to. A plan for another version is a warning.",
    help: "fix the cause, and install the operator again",
    check: Check::Cluster(plan_failed),
    fails: &[
        &[UPGRADING, FAILED, REPLACING, PENDING],
        &[UPGRADING, FAILED],
        &[
            UPGRADING,
            FAILED,
            REPLACING,
            PENDING,
            CSV.set("/metadata/name", "widget-operator.v1.2.1"),
            CSV.set("/spec/version", "1.2.1"),
            CSV.set("/spec/replaces", "widget-operator.v1.2.0"),
        ],
    ],
    passes: &[
        &[PREVIOUS, SUBSCRIBED, FAILED],
        &[
            UPGRADING,
            PENDING,
            Edit::Cluster(
                "{kind: InstallPlan, metadata: {name: install-a}, spec: {generation: 3, \
                 clusterServiceVersionNames: [widget-operator.v1.2.0]}, status: {phase: Complete}}",
            ),
            Edit::Cluster(
                "{kind: InstallPlan, metadata: {name: install-b}, spec: {generation: 2, \
                 clusterServiceVersionNames: [widget-operator.v1.2.0]}, status: {phase: Failed}}",
            ),
        ],
        &[UPGRADING, FAILED, Edit::ByHand],
    ],
    ..ADDED_ERROR
};

fn plan_failed(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(plan) = install.unfinished_plan()? else {
        return Ok(());
    };
    if phase_of(plan) != "Failed" {
        return Ok(());
    }

    let fate = match install.live_csv()?.map(phase_of) {
        _ if !install.is_planned_by(plan) => Some(Fate::Undecided),
        None => Some(Fate::NoPhase),
        Some("" | "Pending") => Some(Fate::RequirementsNotMet),
        // The CSV has all that it waits for, and only the plan's later objects are lost.
        Some(_) => None,
    };
    let message = with_cause(format!("{} has failed", described(plan)), cause_of(plan));
    let help = format!("fix that, and {}", advice_to_retry(plan, install)?);

    cx.report(None, message)
        .help(help)
        .ends_in(fate)
        .error_if(fate.is_some_and(|fate| fate != Fate::Undecided));
    Ok(())
}

/// OLM makes a new plan in place of a deleted one only until the CSV has been created.
fn advice_to_retry(plan: &Value, install: &Install<'_>) -> Known<String> {
    let planned = match install.subscription()? {
        Some(subscription) if !install.is_planned_by(plan) => {
            install.csv_named(text(&subscription["status"]["currentCSV"]))?
        }
        _ => install.live_csv()?,
    };

    match planned {
        Some(csv) => install.advice_to_start_over(csv),
        None => {
            let command = install.command_to_delete("installplan", plan);
            Ok(format!("to have OLM make a new plan, run: {command}"))
        }
    }
}

const PLAN_WAITING: Rule = Rule {
    id: "cluster/install-plan-waiting",
    summary: "The install plan for this operator waits for approval, or keeps meeting an error",
    reason: "OLM retries a refused step for a minute, and a forbidden one for good. One \
             Subscription with manual approval makes every plan of its namespace wait.",
    help: "fix the cause, and the plan goes on by itself",
    yields_to: &[
        "cluster/olm-missing",
        "cluster/operator-group-missing",
        "cluster/operator-group-multiple",
    ],
    check: Check::Cluster(plan_waiting),
    fails: &[
        &[
            UPGRADING,
            Edit::Cluster(
                "{kind: InstallPlan, metadata: {name: install-a}, spec: \
                 {clusterServiceVersionNames: [widget-operator.v1.2.0]}, status: {phase: \
                 Installing, message: creating the CSV is forbidden}}",
            ),
        ],
        &[
            UPGRADING,
            Edit::Cluster(
                "{kind: InstallPlan, metadata: {name: install-a}, spec: \
                 {clusterServiceVersionNames: [widget-operator.v1.2.0]}, status: {phase: \
                 RequiresApproval}}",
            ),
        ],
    ],
    passes: &[&[
        UPGRADING,
        Edit::Cluster(
            "{kind: InstallPlan, metadata: {name: install-a}, spec: {clusterServiceVersionNames: \
             [widget-operator.v1.2.0]}, status: {phase: Installing}}",
        ),
    ]],
    ..ADDED_WARNING
};

fn plan_waiting(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(plan) = install.unfinished_plan()? else {
        return Ok(());
    };

    let cause = cause_of(plan);
    match phase_of(plan) {
        "RequiresApproval" if plan["spec"]["approved"] != true => {
            let help = format!(
                "to approve it, run: {} patch -n {} --type merge -p {} -- \
                 installplan.operators.coreos.com {}",
                install.kubectl,
                shell::word(install.namespace),
                shell::word(r#"{"spec":{"approved":true}}"#),
                shell::word(name_of(plan))
            );
            cx.report(None, format!("{} waits for approval", described(plan)))
                .help(help);
        }
        "Installing" if !cause.is_empty() => {
            let message = with_cause(format!("{} does not go on", described(plan)), cause);
            cx.report(None, message).ends_in(Fate::Undecided);
        }
        _ => {}
    }
    Ok(())
}

fn described(plan: &Value) -> String {
    let csvs = items(&plan["spec"]["clusterServiceVersionNames"]);
    let csvs = list(csvs.iter().map(text), "and");
    format!("the InstallPlan {} for {csvs}", name_of(plan))
}

/// A plan that fails, or cannot start, has a condition. One that is retried has only a message.
fn cause_of(plan: &Value) -> &str {
    match text(&condition(plan, "Installed")["message"]) {
        "" => text(&plan["status"]["message"]),
        message => message,
    }
}

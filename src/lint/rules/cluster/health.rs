//! A CSV that has met its requirements on the cluster, and still does not succeed.

use serde_json::Value;

use super::common::{ACCOUNT, ADDED_WARNING, LIVE_CRD, with_cause};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Known, condition, items, name_of, phase_of, text};

pub(super) const RULES: &[Rule] = &[CSV_UNHEALTHY];

const NO_RIGHTS: Edit = CSV.set("/spec/install/spec/clusterPermissions/0/rules", "[]");
const INSTALLING: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: \
     Installing, reason: InstallWaiting, message: the deployment is not ready}}",
);

const CSV_UNHEALTHY: Rule = Rule {
    id: "cluster/csv-unhealthy",
    summary: "The CSV is on the cluster, and what it installs is refused or does not become ready",
    reason: "Images, admission and nodes decide that, which shows only once the CSV is there. It \
             is an error if OLM has stopped trying.",
    fate: Some(Fate::Undecided),
    help: "fix that; the events and logs of the operator's pods say more",
    yields_to: &[
        "cluster/selector-changed",
        "cluster/pod-security",
        "cluster/class-missing",
    ],
    check: Check::Cluster(csv_unhealthy),
    fails: &[
        &[
            Edit::ByHand,
            LIVE_CRD,
            ACCOUNT,
            NO_RIGHTS,
            INSTALLING,
            Edit::Cluster(
                "{kind: Pod, metadata: {name: widget-operator-a}, status: {containerStatuses: \
                 [{state: {waiting: {reason: ImagePullBackOff, message: no such image}}}]}}",
            ),
        ],
        &[
            Edit::ByHand,
            LIVE_CRD,
            ACCOUNT,
            NO_RIGHTS,
            INSTALLING,
            Edit::Cluster(
                "{kind: Deployment, metadata: {name: widget-operator}, spec: {selector: \
                 {matchLabels: {app: widget-operator}}}, status: {conditions: [{type: \
                 ReplicaFailure, status: 'True', message: a policy denies the pod}]}}",
            ),
        ],
        &[
            Edit::ByHand,
            LIVE_CRD,
            ACCOUNT,
            NO_RIGHTS,
            Edit::Cluster(
                "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: \
                 {phase: Failed, reason: InstallComponentFailedNoRetry, message: it is forbidden}}",
            ),
        ],
    ],
    passes: &[&[Edit::Cluster(
        "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: \
         Pending, reason: RequirementsNotMet}}",
    )]],
    ..ADDED_WARNING
};

/// The reasons that other rules work out from the live objects, since the status may be stale.
const WORKED_OUT: [&str; 11] = [
    "",
    "CannotModifyStaticOperatorGroupProvidedAPIs",
    "InterOperatorGroupOwnerConflict",
    "NoOperatorGroup",
    "NoTargetNamespaces",
    "OperatorConditionNotUpgradeable",
    "OwnerConflict",
    "RequirementsNotMet",
    "RequirementsUnknown",
    "TooManyOperatorGroups",
    "UnsupportedOperatorGroup",
];

fn csv_unhealthy(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(csv) = install.live_csv()? else {
        return Ok(());
    };
    let phase = phase_of(csv);
    let reason = text(&csv["status"]["reason"]);
    if !matches!(phase, "Pending" | "Installing" | "Failed") || WORKED_OUT.contains(&reason) {
        return Ok(());
    }

    let state = format!("the CSV is {phase}, with the reason {reason}");
    let mut message = with_cause(state, text(&csv["status"]["message"]));
    for deployment in install.csv.deployments() {
        // What cannot be read is reported as unknown, and OLM's own words still stand.
        if let Ok(Some(trouble)) = trouble_of_deployment(deployment, install) {
            message += &format!("; {trouble}");
        }
    }

    let finding = cx.report(None, message);
    if reason == "InstallComponentFailedNoRetry" {
        finding
            .help(format!(
                "fix that, and {}",
                install.advice_to_start_over(csv)?
            ))
            .ends_in(Fate::InstallComponentFailedNoRetry)
            .error_if(true);
    }
    Ok(())
}

/// Why a deployment has no pod, or why the first of its pods that waits does so.
fn trouble_of_deployment(deployment: Node<'_>, install: &Install<'_>) -> Known<Option<String>> {
    let name = deployment.field("name").text();
    if let Some(live) = install.live_object("apps/v1", "deployments", &name)? {
        let failure = condition(live, "ReplicaFailure");
        if failure["status"] == "True" {
            let state = format!("the Deployment {name} cannot create pods");
            return Ok(Some(with_cause(state, text(&failure["message"]))));
        }
    }

    let labels = deployment.fields("spec.template.metadata.labels");
    Ok(install
        .pods_labelled(labels)?
        .iter()
        .find_map(trouble_of_pod))
}

fn trouble_of_pod(pod: &Value) -> Option<String> {
    let name = name_of(pod);

    let scheduled = condition(pod, "PodScheduled");
    if scheduled["status"] == "False" {
        let state = format!("the pod {name} has no node");
        return Some(with_cause(state, text(&scheduled["message"])));
    }

    let status = &pod["status"];
    let waiting = [
        &status["initContainerStatuses"],
        &status["containerStatuses"],
    ]
    .into_iter()
    .flat_map(items)
    .find_map(|container| container["state"].get("waiting"))?;
    let state = format!("the pod {name} waits in {}", text(&waiting["reason"]));
    Some(with_cause(state, text(&waiting["message"])))
}

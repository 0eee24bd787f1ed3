//! The status of a CSV that is on the cluster already, where it no longer tells the truth.

use serde_json::Value;

use super::common::{CLUSTER_WARNING, EARLIER_CRD, LIVE_CRD, PREVIOUS};
use crate::base::go::version;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::CSV_KIND;
use crate::olm::install::v0::requirements::{CsvRequirement, EntryStatus, RequirementKind};
use crate::olm::install::{Install, Known, items, text};

pub(super) const RULES: &[Rule] = &[STATUS_STALE];

const WAITING_FOR_CRD: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: \
     Pending, requirementStatus: [{kind: CustomResourceDefinition, name: widgets.acme.example, \
     status: NotPresent}]}}",
);

const STATUS_STALE: Rule = Rule {
    id: "cluster/status-stale",
    summary: "The status of the CSV on the cluster disagrees with the live objects",
    reason: "On a busy cluster OLM can take minutes to notice a change, and meanwhile blames \
             what has been fixed.",
    help: "go by the other findings here, and give OLM a few minutes",
    check: Check::Cluster(status_stale),
    fails: &[
        &[WAITING_FOR_CRD, LIVE_CRD],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: \
             {requirementStatus: [{kind: ServiceAccount, name: widget-operator, status: \
             Present}]}}",
        )],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: \
             {phase: Failed, reason: NoOperatorGroup}}",
        )],
    ],
    passes: &[
        &[WAITING_FOR_CRD],
        &[
            PREVIOUS,
            EARLIER_CRD,
            Edit::Cluster(
                "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: \
                 {requirementStatus: [{kind: CustomResourceDefinition, name: \
                 widgets.acme.example, status: PresentNotSatisfied}]}}",
            ),
        ],
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}}",
        )],
    ],
    ..CLUSTER_WARNING
};

fn status_stale(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(csv) = install.live_csv()? else {
        return Ok(());
    };

    // OLM is right about whatever a plan has not got to.
    if install.has_unfinished_plan()? {
        return Ok(());
    }

    let requirements: Vec<CsvRequirement<'_>> = RequirementKind::ALL
        .into_iter()
        .flat_map(|kind| install.requirements(kind))
        .collect();
    for entry in items(&csv["status"]["requirementStatus"]) {
        check_entry(entry, &requirements, install, cx);
    }

    let reason = text(&csv["status"]["reason"]);
    if is_fixed(reason, install)? {
        let message = format!("the CSV's status has the reason {reason}, which no longer holds");
        cx.report(None, message);
    }
    Ok(())
}

/// Compares one entry of `requirementStatus` with the live objects.
fn check_entry(
    entry: &Value,
    requirements: &[CsvRequirement<'_>],
    install: &Install<'_>,
    cx: &mut Context<'_>,
) {
    let kind = text(&entry["kind"]);
    let name = text(&entry["name"]);
    let stated = text(&entry["status"]);

    let meant: Vec<&CsvRequirement<'_>> = requirements
        .iter()
        .filter(|requirement| requirement.kind == kind)
        .filter(|requirement| requirement.name.as_deref().is_none_or(|own| own == name))
        .collect();
    let actual = if kind == CSV_KIND {
        min_kube_version_status(install)
    } else {
        joint_status(&meant)
    };

    if let Some(actual) = actual.map(EntryStatus::word)
        && actual != stated
    {
        let name = quote(name);
        let message =
            format!("the CSV's status has {kind} {name} as {stated}, but it is {actual} now");
        cx.report(meant.first().map(|requirement| requirement.node), message);
    }
}

/// The status of one entry that stands for all these requirements; `None` if that cannot be told.
fn joint_status(requirements: &[&CsvRequirement<'_>]) -> Option<EntryStatus> {
    let mut is_known = !requirements.is_empty();
    for requirement in requirements {
        match &requirement.shortfall {
            Ok(Some(shortfall)) => return Some(shortfall.status),
            Ok(None) => {}
            Err(_) => is_known = false,
        }
    }
    is_known.then_some(EntryStatus::Present)
}

/// OLM's entry for the CSV itself says whether the cluster is new enough.
fn min_kube_version_status(install: &Install<'_>) -> Option<EntryStatus> {
    let least = version::lenient(&install.csv.spec("minKubeVersion").text())?;
    let cluster = version::lenient(install.facts.version()?)?;

    if least.cmp_precedence(&cluster).is_gt() {
        Some(EntryStatus::PresentNotSatisfied)
    } else {
        Some(EntryStatus::Present)
    }
}

/// Whether the status blames a fault of the OperatorGroup that is gone.
fn is_fixed(reason: &str, install: &Install<'_>) -> Known<bool> {
    let Some(group) = install.group()? else {
        return Ok(false);
    };
    match reason {
        "NoOperatorGroup" | "TooManyOperatorGroups" => Ok(true),
        "UnsupportedOperatorGroup" => {
            let reach = install.reach(group)?;
            Ok(install.unsupported_modes(&reach).is_empty())
        }
        _ => Ok(false),
    }
}

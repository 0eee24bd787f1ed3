//! CSVs that an upgrade has left half way, or that OLM will not upgrade from.

use serde_json::Value;

use super::common::{ADDED_ERROR, PREVIOUS, SUBSCRIBED, check_each, with_cause};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::v0::uninstall::delete_csvs;
use crate::olm::install::v0::{chain, group};
use crate::olm::install::{Install, Known, name_of, namespace_of, phase_of, text};

pub(super) const RULES: &[Rule] = &[STRANDED, SUPERSEDED, PREDECESSOR_UNREADY];

const REPLACING: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: {phase: \
     Replacing}}",
);
const NEXT: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.3.0}, spec: {replaces: \
     widget-operator.v1.2.0}, status: {phase: Pending}}",
);
const FAILS_FORWARD: Edit = Edit::Cluster(
    "{kind: OperatorGroup, metadata: {name: all}, spec: {upgradeStrategy: \
     TechPreviewUnsafeFailForward}}",
);
const OTHER_STRANDED: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: gears.v1.0.0}, status: {phase: Replacing}}",
);

const STRANDED: Rule = Rule {
    id: "cluster/csv-stranded",
    summary: "A CSV is in the phase Replacing, and nothing replaces it",
    reason: "Its successor was deleted first, and it never leaves that phase. If its group fails \
             forward, OLM crashes on it at every start, which stops every install on the cluster.",
    help: "delete that CSV",
    check: Check::Cluster(stranded),
    fails: &[&[REPLACING], &[OTHER_STRANDED, FAILS_FORWARD]],
    passes: &[&[REPLACING, NEXT, FAILS_FORWARD], &[OTHER_STRANDED]],
    ..ADDED_ERROR
};

fn stranded(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let csvs = install.csvs()?;
    let own = install.live_csv()?;
    if let Some(own) = own
        && chain::is_stranded(own, csvs)
    {
        let help = install.advice_to_start_over(own)?;
        let mut message =
            "the CSV is there in the phase Replacing, and nothing replaces it".to_owned();
        if let Ok(Some(group)) = install.group()
            && group::fails_forward(group)
        {
            message += CRASH;
        }
        cx.report(None, message).help(help).ends_in(Fate::Replacing);
    }

    let groups = install.all_groups()?.iter();
    check_each(
        groups.filter(|group| group::fails_forward(group)),
        |group| check_namespace_that_fails_forward(group, own, install, cx),
    )
}

const CRASH: &str = ", on which OLM can crash at every start, since its group fails forward";

fn check_namespace_that_fails_forward(
    group: &Value,
    own: Option<&Value>,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let namespace = namespace_of(group).unwrap_or_default();
    let csvs = install.csvs_in(Some(namespace))?;

    for csv in csvs {
        if Some(csv) == own || !chain::is_stranded(csv, csvs) {
            continue;
        }

        let message = format!(
            "the CSV {} in {namespace} is in the phase Replacing, and nothing replaces it{CRASH}",
            name_of(csv)
        );
        let finding = cx
            .report(None, message)
            .ends_in(Fate::Undecided)
            .error_if(false);
        if let Some(names) = chain::oldest_first(csv, csvs) {
            let command = delete_csvs(install.kubectl, namespace, &names);
            finding.help(format!("to remove that operator, run: {command}"));
        }
    }
    Ok(())
}

const SUPERSEDED: Rule = Rule {
    id: "cluster/csv-superseded",
    summary: "Another CSV in the namespace replaces this one",
    reason: "OLM keeps this one in the phase Replacing until the other succeeds, and then deletes \
             it.",
    fate: Some(Fate::Replacing),
    help: "run this command on the newer version's bundle, to see what holds that up",
    check: Check::Cluster(superseded),
    fails: &[&[REPLACING, NEXT], &[NEXT, Edit::ByHand]],
    passes: &[&[PREVIOUS, SUBSCRIBED]],
    ..ADDED_ERROR
};

fn superseded(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    // A Subscription does not go back to an earlier version, so there would be no such CSV.
    if !install.by_hand && install.live_csv()?.is_none() {
        return Ok(());
    }

    let own_name = install.csv.name().text();
    for other in install.csvs()? {
        let name = name_of(other);
        if name != own_name && other["spec"]["replaces"] == *own_name {
            cx.report(None, format!("the CSV {name} replaces this one"));
        }
    }
    Ok(())
}

const PREVIOUS_FAILED: Edit = Edit::Cluster(
    "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.1.0}, status: {phase: \
     Failed, message: its deployment is not available}}",
);

const PREDECESSOR_UNREADY: Rule = Rule {
    id: "cluster/predecessor-unready",
    summary: "The CSV that this one replaces has not succeeded",
    reason: "OLM replaces only a CSV that has succeeded or, in a group that fails forward, one \
             that has failed. One that is still on its way is a warning.",
    help: "fix that version first; this command on its bundle says what holds it up",
    check: Check::Cluster(predecessor_unready),
    fails: &[
        &[PREVIOUS_FAILED, SUBSCRIBED],
        &[
            SUBSCRIBED,
            Edit::Cluster(
                "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.1.0}, status: \
                 {phase: Installing}}",
            ),
        ],
    ],
    passes: &[
        &[PREVIOUS, SUBSCRIBED],
        &[PREVIOUS_FAILED, SUBSCRIBED, FAILS_FORWARD],
    ],
    ..ADDED_ERROR
};

fn predecessor_unready(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    for predecessor in install.predecessors()? {
        let phase = phase_of(predecessor);
        let fate = match phase {
            "Failed" if install.group()?.is_some_and(group::fails_forward) => continue,
            "Failed" => Fate::PredecessorFailed,
            "Pending" | "InstallReady" | "Installing" => Fate::Undecided,
            _ => continue,
        };

        let state = format!(
            "{} must succeed before it is replaced, and is {phase}",
            name_of(predecessor)
        );
        let message = with_cause(state, text(&predecessor["status"]["message"]));
        cx.report(install.csv.spec("replaces"), message)
            .ends_in(fate)
            .error_if(fate != Fate::Undecided);
    }
    Ok(())
}

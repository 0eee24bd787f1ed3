//! What OLM asks of the other CSVs in the namespace.

use super::common::{CLUSTER_ERROR, PREVIOUS, SUBSCRIBED};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Known, name_of, text};

pub(super) const RULES: &[Rule] = &[NOT_UPGRADEABLE, OWNER_CONFLICT];

const NOT_UPGRADEABLE: Rule = Rule {
    id: "cluster/not-upgradeable",
    summary: "The running operator says that it must not be upgraded now",
    reason: "OLM waits for its OperatorCondition to change.",
    fate: Some(Fate::OperatorConditionNotUpgradeable),
    help: "wait for the operator, or override the condition in the OperatorCondition's \
           `spec.overrides`",
    check: Check::Cluster(not_upgradeable),
    fails: &[&[
        PREVIOUS,
        SUBSCRIBED,
        Edit::Cluster(
            "{kind: OperatorCondition, metadata: {name: widget-operator.v1.1.0}, spec: \
             {conditions: [{type: Upgradeable, status: 'False'}]}}",
        ),
    ]],
    passes: &[&[
        PREVIOUS,
        Edit::Cluster(
            "{kind: OperatorCondition, metadata: {name: widget-operator.v1.1.0}, spec: \
             {overrides: [{type: Upgradeable, status: 'True'}], conditions: [{type: \
             Upgradeable, status: 'False'}]}}",
        ),
    ]],
    ..CLUSTER_ERROR
};

fn not_upgradeable(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    for predecessor in install.predecessors()? {
        let name = name_of(predecessor);
        if let Some(condition) = install.upgradeable_condition(name)?
            && condition["status"] == "False"
        {
            let mut message = format!("{name} has Upgradeable=False");
            let why = text(&condition["message"]);
            if !why.is_empty() {
                message += &format!(": {}", quote(why));
            }
            cx.report(install.csv.spec("replaces"), message);
        }
    }
    Ok(())
}

const OWNER_CONFLICT: Rule = Rule {
    id: "cluster/crd-owned-by-other",
    summary: "A CSV in the namespace that this one does not replace owns one of its CRDs",
    reason: "A CRD has one owner in a namespace.",
    fate: Some(Fate::OwnerConflict),
    help: "name that CSV in `spec.replaces`, or remove it first, as `bundle footprint` on its \
           bundle shows",
    yields_to: &["cluster/olm-missing", "cluster/csv-unsubscribed"],
    check: Check::Cluster(owner_conflict),
    fails: &[
        &[Edit::Cluster(
            "{kind: ClusterServiceVersion, metadata: {name: rival.v1.0.0}, spec: \
             {customresourcedefinitions: {owned: [{name: widgets.acme.example}]}}}",
        )],
        &[
            PREVIOUS,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
            Edit::ByHand,
        ],
    ],
    passes: &[
        &[PREVIOUS],
        &[PREVIOUS, SUBSCRIBED, CSV.remove("/spec/replaces")],
        &[
            PREVIOUS,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
        ],
    ],
    ..CLUSTER_ERROR
};

fn owner_conflict(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let lineage = install.lineage()?;
    for other in install.csvs()? {
        let name = name_of(other);
        let shared = install.shared_crds(other);
        if !shared.is_empty() && !lineage.contains(name) {
            let message = format!("the CSV {name} owns {}", list(shared, "and"));
            cx.report(install.csv.spec("customresourcedefinitions.owned"), message);
        }
    }
    Ok(())
}

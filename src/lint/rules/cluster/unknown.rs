//! What the cluster would not show to the other rules.

use super::common::CLUSTER_WARNING;
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Known};

pub(super) const RULES: &[Rule] = &[UNKNOWN];

const UNKNOWN: Rule = Rule {
    id: "cluster/unknown",
    summary: "The cluster would not show something that a check needs",
    reason: "The checks that need it are reported as not run. They neither pass nor fail.",
    help: "run the command as a user who may read that; `--deny cluster/unknown` makes this an \
           error",
    check: Check::Cluster(unknown),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[Edit::Forbidden("operatorgroups")]],
    ..CLUSTER_WARNING
};

fn unknown(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    for why in install.facts.unknowns() {
        cx.report(None, format!("unknown: {why}"));
    }
    Ok(())
}

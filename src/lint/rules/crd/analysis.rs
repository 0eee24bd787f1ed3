//! What the rules about schemas share. Their faults are all found in one walk, by `kube::schema`,
//! and each rule reports those of its own topic.

use crate::kube::schema::Topic;
use crate::lint::rules::shared::prelude::*;

pub(super) fn report_topic(crd: Crd<'_>, topic: Topic, cx: &mut Context<'_>) {
    for fault in &crd.analysis().faults {
        if fault.topic == topic {
            cx.report(crd.manifest.root().with_id(fault.node), &fault.message);
        }
    }
}

/// For examples: gives the custom resource's `spec` a property `gear` with this schema.
pub(super) const fn gear(schema: &'static str) -> Edit {
    SCHEMA.set("/properties/gear", schema)
}

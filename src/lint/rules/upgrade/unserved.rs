//! The versions that a CRD lists only for the clusters that once stored them.

use super::common::UPGRADE_WARNING;
use crate::lint::rules::shared::prelude::*;
use crate::olm::upgrade::Upgrade;

pub(super) const RULES: &[Rule] = &[UNSERVED_VERSION_DROPPED];

const UNSERVED_VERSION: Edit = CRD.set(
    "/spec/versions/-",
    "{name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}",
);

const UNSERVED_VERSION_DROPPED: Rule = Rule {
    id: "upgrade/unserved-version-dropped",
    since: "0.1.1",
    summary: "A CRD drops a version that the previous release lists, but no longer serves",
    reason: "A cluster that ever stored that version has it in the CRD's \
             `status.storedVersions`, and there OLM refuses the upgrade.",
    help: "keep it, unless no release stored it, or the operator has since taken it out of \
           `status.storedVersions`",
    check: Check::Upgrade(unserved_version_dropped),
    fails: &[&[Edit::Previous(&[UNSERVED_VERSION])]],
    passes: &[&[Edit::Previous(&[UNSERVED_VERSION]), UNSERVED_VERSION]],
    ..UPGRADE_WARNING
};

fn unserved_version_dropped(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for crds in upgrade.crds() {
        for version in crds.dropped_unserved_versions() {
            // That is certain to fail, and `upgrade/stored-version-dropped` says so.
            if crds.old.storage_version().as_ref() == Some(&version) {
                continue;
            }

            let message = format!(
                "{} no longer lists {}, so the upgrade fails wherever that was ever stored",
                crds.new.name().text(),
                quote(&version)
            );
            cx.report(crds.new.spec("versions"), message);
        }
    }
}

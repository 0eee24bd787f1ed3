//! What the previous version offers and this one does not, and what this one asks for besides.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::common::{UNCHANGED, UPGRADE_WARNING};
use crate::base::wording::first_few;
use crate::kube::rbac;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::HeldRights;
use crate::olm::bundle::scope_in_words;
use crate::olm::upgrade::{CrdPair, Upgrade};

pub(super) const RULES: &[Rule] = &[
    INSTALL_MODE_DROPPED,
    API_DROPPED,
    SUBRESOURCE_DROPPED,
    PERMISSIONS_GROWN,
];

const INSTALL_MODE_DROPPED: Rule = Rule {
    id: "upgrade/install-mode-dropped",
    summary: "An install mode is no longer supported",
    reason: "Where the OperatorGroup needs that mode, the new CSV fails with \
             UnsupportedOperatorGroup. It is an error if no earlier mode is left.",
    help: "keep the mode, or tell its users to change their OperatorGroup first",
    check: Check::Upgrade(install_mode_dropped),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::Previous(&[
            CSV.set("/spec/installModes/0/supported", "true")
        ])],
        &[
            UNCHANGED,
            CSV.set(
                "/spec/installModes",
                "[{type: OwnNamespace, supported: true}]",
            ),
        ],
    ],
    ..UPGRADE_WARNING
};

fn install_mode_dropped(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    let modes = new.csv.spec("installModes");
    let keeps_one = old
        .csv
        .install_modes()
        .any(|mode| new.csv.supports_install_mode(&mode));

    for mode in old.csv.install_modes() {
        if new.csv.supports_install_mode(&mode) {
            continue;
        }

        let entry = modes.item_with("type", &mode);
        let place = entry.map_or(modes, |entry| entry.field("supported"));
        let message = format!("the previous version supports {mode}, and this one does not");
        let finding = cx.report(place, message);
        if !keeps_one {
            finding
                .error_if(true)
                .ends_in(Fate::UnsupportedOperatorGroup);
            // Keeping any one mode would fix it.
            return;
        }
    }
}

const API_DROPPED: Rule = Rule {
    id: "upgrade/api-dropped",
    summary: "An API version is no longer served",
    reason: "Its clients and manifests stop working. A CRD that is dropped stays on the \
             cluster, with nothing to act on its objects.",
    help: "serve it for a release longer, marked `deprecated: true`",
    check: Check::Upgrade(api_dropped),
    fails: &[
        &[Edit::Previous(&[CRD.set(
            "/spec/versions/-",
            "{name: v1beta1, served: true, storage: false}",
        )])],
        &[
            UNCHANGED,
            CRD.delete(),
            CSV.remove("/spec/customresourcedefinitions"),
        ],
    ],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[CRD.set(
            "/spec/versions/-",
            "{name: v1beta1, served: false, storage: false}",
        )])],
    ],
    ..UPGRADE_WARNING
};

fn api_dropped(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    let served_before = upgrade.old.served_apis();
    let served_now = upgrade.new.served_apis();

    let mut by_old_kind = BTreeMap::new();
    for crds in upgrade.crds() {
        by_old_kind
            .entry((crds.old.group(), crds.old.kind()))
            .or_insert(crds);
    }

    for api in served_before.difference(&served_now) {
        if upgrade.new.bundle.broken_file_mentions(&api.kind) {
            continue;
        }

        let crds = by_old_kind
            .get(&(Cow::from(&api.group), Cow::from(&api.kind)))
            .copied();
        let place = match crds {
            Some(crds) if stops_the_upgrade(crds, &api.version) => continue,
            Some(crds) => crds.new.spec("versions"),
            // `crd-upgrade/dropped` says what becomes of the whole CRD.
            None if cx.is_for_v1() => continue,
            None => upgrade.new.csv.spec("customresourcedefinitions"),
        };
        let message = format!("the previous version serves {api}, and this one does not");
        cx.report(place, message);
    }
}

/// Whether a version is lost in a way that the API server refuses. Then the old CRD stays, and
/// `upgrade/kind-changed` or `upgrade/stored-version-dropped` says so.
fn stops_the_upgrade(CrdPair { old, new }: CrdPair<'_>, version: &str) -> bool {
    let was_stored = old.storage_version().as_deref() == Some(version);
    old.kind() != new.kind() || (was_stored && !new.has_version(version))
}

const SUBRESOURCE_DROPPED: Rule = Rule {
    id: "upgrade/subresource-dropped",
    summary: "A served version of a CRD loses its `status` or `scale` subresource",
    reason: "Requests to it are answered with 404, so a controller cannot write the status, or \
             an autoscaler the size.",
    help: "keep it under `subresources`",
    check: Check::Upgrade(subresource_dropped),
    fails: &[&[UNCHANGED, CRD.remove("/spec/versions/0/subresources")]],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[
            CRD.remove("/spec/versions/0/subresources")
        ])],
    ],
    ..UPGRADE_WARNING
};

fn subresource_dropped(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for CrdPair { old, new } in upgrade.crds() {
        let kind = new.kind();
        for place in new.version_names() {
            let version = place.text();
            if !old.serves(&version) || !new.serves(&version) {
                continue;
            }

            let kept = new.subresources(&version).names();
            for name in old.subresources(&version).names() {
                if !kept.contains(&name) {
                    let message =
                        format!("{kind} {version} no longer has the subresource `{name}`");
                    cx.report(place, message);
                }
            }
        }
    }
}

const PERMISSIONS_GROWN: Rule = Rule {
    id: "upgrade/permissions-grown",
    summary: "The operator gets rights that it did not have",
    reason: "An automatic upgrade grants them with nobody looking, and fails where the \
             OperatorGroup's service account lacks them.",
    help: "check that each is needed, and name them in the release notes",
    check: Check::Upgrade(permissions_grown),
    fails: &[&[UNCHANGED, POLICY_RULE.set("/verbs/-", "delete")]],
    passes: &[
        &[Edit::Previous(&[POLICY_RULE.set("verbs", "['*']")])],
        &[
            UNCHANGED,
            CSV.set(
                "/spec/install/spec/clusterPermissions/0/serviceAccountName",
                "renamed",
            ),
        ],
    ],
    ..UPGRADE_WARNING
};

fn permissions_grown(Upgrade { old, new, .. }: &Upgrade<'_>, cx: &mut Context<'_>) {
    const MOST_SHOWN: usize = 6;

    let old_grants = old.bundle.grants();
    let held = HeldRights::of(&old_grants);
    for grant in new.bundle.grants() {
        let gained = rbac::describe(&grant.beyond(&held));
        if !gained.is_empty() {
            let scope = scope_in_words(grant.is_cluster_wide);
            let rights = first_few(gained, MOST_SHOWN).join("; ");
            cx.report(grant.node, format!("new {scope}: {rights}"));
        }
    }
}

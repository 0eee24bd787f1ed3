//! Changes that the API server refuses, to objects that the previous version has left there.

use super::common::UNCHANGED;
use crate::kube::update::refused_changes;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, PLAN_FAILS};
use crate::lint::rules::shared::prelude::*;
use crate::olm::upgrade::{CrdPair, Upgrade};

pub(super) const RULES: &[Rule] = &[
    STORED_VERSION_DROPPED,
    SCOPE_CHANGED,
    KIND_CHANGED,
    SELECTOR_CHANGED,
    IMMUTABLE_FIELD_CHANGED,
];

const UPGRADE_PLAN_FAILS: Rule = Rule {
    reason: "The API server refuses the change to an object that exists, so the upgrade stops, \
             and can leave the old CSV in Replacing. A fresh install works.",
    when: When::Applicable,
    passes: &[&[UNCHANGED]],
    ..PLAN_FAILS
};

const STORED_VERSION_DROPPED: Rule = Rule {
    id: "upgrade/stored-version-dropped",
    summary: "A CRD drops the version in which the previous release stores its objects",
    help: "keep the version, with `served: false` and `storage: false`; drop it in a later \
           release, after the operator has migrated the objects and `status.storedVersions`",
    check: Check::Upgrade(stored_version_dropped),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::Previous(&[CRD_VERSION.set("name", "v1beta1")])]],
    ..UPGRADE_PLAN_FAILS
};

fn stored_version_dropped(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for CrdPair { old, new } in upgrade.crds() {
        if let Some(stored) = old.storage_version()
            && !new.has_version(&stored)
        {
            let name = new.name().text();
            let stored = quote(&stored);
            let message = format!("{name} is stored as {stored}, which this CRD no longer has");
            cx.report(new.spec("versions"), message);
        }
    }
}

const SCOPE_CHANGED: Rule = Rule {
    id: "upgrade/scope-changed",
    summary: "A CRD's scope changes",
    help: "keep the scope, and give the other scope a kind of its own",
    check: Check::Upgrade(scope_changed),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::Previous(&[CRD.set("/spec/scope", "Cluster")])]],
    ..UPGRADE_PLAN_FAILS
};

fn scope_changed(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for CrdPair { old, new } in upgrade.crds() {
        if old.scope() != new.scope() {
            let name = new.name().text();
            let was = quote(&old.scope());
            let message = format!("the scope of {name} was {was}, and cannot change");
            cx.report(new.spec("scope"), message);
        }
    }
}

const KIND_CHANGED: Rule = Rule {
    id: "upgrade/kind-changed",
    summary: "A CRD's kind changes",
    help: "keep the kind as it was, in the same case",
    check: Check::Upgrade(kind_changed),
    fails: &[&[Edit::Previous(&[CRD.set("/spec/names/kind", "Gadget")])]],
    ..UPGRADE_PLAN_FAILS
};

fn kind_changed(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for CrdPair { old, new } in upgrade.crds() {
        if old.kind() != new.kind() {
            let name = new.name().text();
            let was = quote(&old.kind());
            let message = format!("the kind of {name} was {was}, and cannot change");
            cx.report(new.spec("names.kind"), message);
        }
    }
}

const SELECTOR_CHANGED: Rule = Rule {
    id: "upgrade/selector-changed",
    summary: "A deployment's selector changes",
    reason: "OLM updates the Deployment of that name, and the API server refuses any change to \
             its selector. A fresh install works.",
    help: "keep the selector, or give the deployment a new name",
    when: When::Applicable,
    check: Check::Upgrade(selector_changed),
    fails: &[&[Edit::Previous(&[
        DEPLOYMENT.set("/spec/selector/matchLabels/tier", "control"),
        DEPLOYMENT.set("/spec/template/metadata/labels/tier", "control"),
    ])]],
    passes: &[
        &[Edit::Previous(&[
            DEPLOYMENT.set("name", "older"),
            DEPLOYMENT.set("/spec/selector/matchLabels/tier", "control"),
        ])],
        &[
            UNCHANGED,
            DEPLOYMENT.set("/spec/selector/matchExpressions", "[]"),
        ],
    ],
    ..INSTALL_FAILS
};

fn selector_changed(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for new in upgrade.new.csv.deployments() {
        let name = new.field("name").text();

        let Some(old) = upgrade.old.csv.deployment(&name) else {
            continue;
        };

        for fault in refused_changes("Deployment", old, new) {
            let message = format!("in the deployment {}, {}", quote(&name), fault.message);
            cx.report(fault.node, message);
        }
    }
}

const BINDING: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
    metadata: {name: widget}\n\
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}";

const FROZEN_CONFIG_MAP: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: widget}\nimmutable: true\ndata: {a: b}";

const FROZEN_SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: widget}\nimmutable: true\ndata: {a: Yg==}";

const IMMUTABLE_FIELD_CHANGED: Rule = Rule {
    id: "upgrade/immutable-field-changed",
    summary: "A field of a shipped object changes that cannot, such as a binding's role, a \
              Secret's type or a Service's address",
    help: "give the object a new name",
    check: Check::Upgrade(immutable_field_changed),
    fails: &[
        &[
            Edit::Previous(&[EXTRA.write(BINDING)]),
            EXTRA.write(BINDING),
            EXTRA.set("/roleRef/name", "edit"),
        ],
        &[
            Edit::Previous(&[EXTRA.write(FROZEN_CONFIG_MAP)]),
            EXTRA.write(FROZEN_CONFIG_MAP),
            EXTRA.set("/data/a", "c"),
        ],
        &[
            Edit::Previous(&[EXTRA.write(FROZEN_SECRET)]),
            EXTRA.write(FROZEN_SECRET),
            EXTRA.set("type", "acme.example/token"),
        ],
        &[UNCHANGED, SERVICE.set("/spec/clusterIP", "None")],
        &[
            Edit::Previous(&[SERVICE.set("/spec/clusterIP", "None")]),
            SERVICE.set("/spec/type", "NodePort"),
        ],
    ],
    passes: &[
        &[
            Edit::Previous(&[EXTRA.write(BINDING)]),
            EXTRA.write(BINDING),
        ],
        &[
            Edit::Previous(&[EXTRA.write(FROZEN_SECRET)]),
            EXTRA.write(FROZEN_SECRET),
            EXTRA.remove("data"),
            EXTRA.set("stringData", "{a: b}"),
        ],
        &[UNCHANGED, SERVICE.set("/spec/type", "NodePort")],
    ],
    ..UPGRADE_PLAN_FAILS
};

fn immutable_field_changed(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for new in upgrade.new.bundle.objects() {
        let name = new.metadata().name();
        let Some(old) = upgrade.old.bundle.object(new.kind(), &name) else {
            continue;
        };

        // One new name fixes all of an object's fields.
        let faults = refused_changes(new.kind(), old.root(), new.root());
        if let Some(fault) = faults.into_iter().next() {
            cx.report(fault.node, fault.message);
        }
    }
}

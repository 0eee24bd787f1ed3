//! Changes that the API server refuses, to objects that the previous version has left there.

use std::borrow::Cow;

use super::common::{UNCHANGED, UPGRADE_WARNING};
use crate::lint::rules::shared::fates::{INSTALL_FAILS, PLAN_FAILS};
use crate::lint::rules::shared::prelude::*;
use crate::olm::upgrade::{CrdPair, Upgrade, same_selector};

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
        let mut earlier = upgrade.old.csv.deployments();
        let Some(old) = earlier.find(|old| old.field("name").text() == name) else {
            continue;
        };

        let old_selector = old.fields("spec.selector");
        let new_selector = new.fields("spec.selector");
        if old_selector.is_map() && !same_selector(old_selector, new_selector) {
            let name = quote(&name);
            let was = serde_json::to_string(&old_selector).unwrap_or_default();
            let message =
                format!("the selector of the deployment {name} was {was}, and cannot change");
            cx.report(new_selector, message);
        }
    }
}

const BINDING: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
    metadata: {name: widget}\n\
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}";

const IMMUTABLE_FIELD_CHANGED: Rule = Rule {
    id: "upgrade/immutable-field-changed",
    summary: "A binding's role, a Secret's type or a PriorityClass's value changes",
    reason: "The API server refuses that change to the object which the previous release left.",
    help: "give the object a new name",
    check: Check::Upgrade(immutable_field_changed),
    fails: &[&[
        Edit::Previous(&[EXTRA.write(BINDING)]),
        EXTRA.write(BINDING),
        EXTRA.set("/roleRef/name", "edit"),
    ]],
    passes: &[&[
        Edit::Previous(&[EXTRA.write(BINDING)]),
        EXTRA.write(BINDING),
    ]],
    ..UPGRADE_WARNING
};

fn immutable_field_changed(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    for new in upgrade.new.bundle.objects() {
        let paths = immutable_fields(new.kind());
        if paths.is_empty() {
            continue;
        }
        let Some(old) = upgrade
            .old
            .bundle
            .object(new.kind(), &new.metadata().name())
        else {
            continue;
        };

        for path in paths {
            let was = stored_value(old, path);
            if was != stored_value(new, path) {
                let message = format!("`{path}` was {}, and cannot change", quote(&was));
                cx.report(new.root().fields(path), message);
                // One new name mends all of an object's fields.
                break;
            }
        }
    }
}

fn immutable_fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "RoleBinding" | "ClusterRoleBinding" => &["roleRef.kind", "roleRef.name"],
        "Secret" => &["type"],
        "PriorityClass" => &["value"],
        _ => &[],
    }
}

/// The value of an immutable field, with the API server's default.
fn stored_value<'a>(object: &'a Manifest, path: &str) -> Cow<'a, str> {
    let given = object.root().fields(path).text();
    match object.kind() {
        "Secret" if given.is_empty() => "Opaque".into(),
        "PriorityClass" if given.is_empty() => "0".into(),
        _ => given,
    }
}

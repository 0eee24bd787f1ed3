//! What the previous version has left on the cluster, where this one needs the name for itself.
//!
//! OLM never deletes a CRD, and deletes other objects only once the upgrade has succeeded.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::common::UNCHANGED;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{API_SERVICE, WEBHOOK, api_service};
use crate::lint::rules::shared::serving::{Serving, obstacle};
use crate::olm::bundle::Api;
use crate::olm::upgrade::Upgrade;

pub(super) const RULES: &[Rule] = &[CRD_NAME_TAKEN, OBJECT_IN_THE_WAY];

const OTHER_PLURAL: Edit = CRD.set("/spec/names/plural", "widgetries");
const OTHER_NAME: Edit = CRD.set("/metadata/name", "widgetries.acme.example");

const CRD_NAME_TAKEN: Rule = Rule {
    id: "upgrade/crd-name-taken",
    since: "0.1.1",
    summary: "A CRD has a kind or a name of one that only the previous version ships",
    reason: "The earlier CRD stays on the cluster, so the API server never accepts the names of \
             the new one. A fresh install works.",
    help: "keep the CRD's plural, or change its kind and its other names too",
    when: When::Applicable,
    check: Check::Upgrade(crd_name_taken),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::Previous(&[OTHER_PLURAL, OTHER_NAME])]],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[
            OTHER_PLURAL,
            OTHER_NAME,
            CRD.set("/spec/names/kind", "Widgetry"),
        ])],
    ],
    ..STAYS_PENDING
};

fn crd_name_taken(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    let crds: Vec<Crd<'_>> = upgrade.new.bundle.crds().collect();
    let mut users: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, &crd) in crds.iter().enumerate() {
        for name in all_names(crd) {
            users.entry((crd.group(), name)).or_default().push(position);
        }
    }

    for left in dropped_crds(upgrade) {
        let rivals: BTreeSet<usize> = all_names(left)
            .filter_map(|name| users.get(&(left.group(), name)))
            .flatten()
            .copied()
            .collect();
        for crd in rivals.into_iter().map(|position| crds[position]) {
            if let Some(name) = shared_name(crd, left) {
                let holder = quote(&left.name().text());
                let message = format!("the earlier CRD {holder} keeps the name {}", quote(&name));
                cx.report(crd.spec("names"), message);
            }
        }
    }
}

fn dropped_crds<'a>(upgrade: &Upgrade<'a>) -> impl Iterator<Item = Crd<'a>> {
    let earlier = upgrade.old.bundle.crds();
    earlier.filter(|crd| upgrade.new.bundle.crd(&crd.name().text()).is_none())
}

/// Kinds clash with kinds, and the names of resources with each other.
fn shared_name<'a>(crd: Crd<'a>, other: Crd<'a>) -> Option<Cow<'a, str>> {
    for names_of in [kind_names, resource_names] {
        let taken = BTreeSet::from_iter(names_of(other));
        let shared = names_of(crd).into_iter().find(|name| taken.contains(name));
        if shared.is_some() {
            return shared;
        }
    }
    None
}

fn kind_names(crd: Crd<'_>) -> Vec<Cow<'_, str>> {
    vec![crd.kind(), crd.name_of("listKind")]
}

fn resource_names(crd: Crd<'_>) -> Vec<Cow<'_, str>> {
    let mut names = vec![crd.name_of("plural"), crd.name_of("singular")];
    names.extend(crd.spec("names.shortNames").items().map(Node::text));
    names
}

fn all_names(crd: Crd<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    kind_names(crd).into_iter().chain(resource_names(crd))
}

const EARLIER_SECRET: Edit =
    Edit::Previous(&[EXTRA
        .write("apiVersion: v1\nkind: Secret\nmetadata: {name: widget-operator-service-cert}\n")]);

const OBJECT_IN_THE_WAY: Rule = Rule {
    id: "upgrade/object-in-the-way",
    since: "0.1.1",
    summary: "An object of the previous version stands where OLM sets up a webhook or an API \
              service",
    reason: "It is still there during the upgrade, and OLM cannot turn it into what it needs. A \
             fresh install works.",
    help: "give the deployment another name, or the API service another group or version",
    when: When::Applicable,
    check: Check::Upgrade(object_in_the_way),
    for_v1: ForV1::Silent,
    fails: &[
        &[EARLIER_SECRET, WEBHOOK],
        &[
            Edit::Previous(&[
                CRD.set("/spec/group", "old.acme.example"),
                CRD.set("/metadata/name", "widgets.old.acme.example"),
            ]),
            API_SERVICE,
            api_service("group", "old.acme.example"),
        ],
    ],
    passes: &[&[UNCHANGED, WEBHOOK, API_SERVICE], &[EARLIER_SECRET]],
    ..INSTALL_FAILS
};

fn object_in_the_way(upgrade: &Upgrade<'_>, cx: &mut Context<'_>) {
    let Upgrade { old, new, .. } = upgrade;
    let serving = Serving::of(new.csv);
    for object in old.bundle.objects() {
        let name = object.metadata().name();
        let is_replaced = new.bundle.object(object.kind(), &name).is_some();
        if !is_replaced && let Some(found) = obstacle(&serving, object) {
            let message = format!("from the previous version, {}", found.message);
            cx.report(found.deployment, message);
        }
    }

    let mut holders = BTreeMap::new();
    for crd in dropped_crds(upgrade) {
        for api in crd.served_apis() {
            holders.entry(api.api_version()).or_insert(crd);
        }
    }
    for service in new.csv.registered_api_services() {
        let api = Api::of_fields(service);
        if let Some(crd) = holders.get(&api.api_version()) {
            let name = quote(&crd.name().text());
            let api_version = quote(&api.api_version());
            let message = format!("the earlier CRD {name} still serves {api_version}");
            cx.report(service.field("group"), message);
        }
    }
}

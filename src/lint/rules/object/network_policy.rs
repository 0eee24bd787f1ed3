//! What the API server demands of a NetworkPolicy.

use crate::kube::addresses::AddressRange;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::selectors::LABEL_SELECTOR;

pub(super) const SPEC: &[Demand] = &[
    IfSet("podSelector", Fields(LABEL_SELECTOR)),
    Optional("ingress", Items(&[PORTS, Optional("from", Items(PEER))])),
    Optional("egress", Items(&[PORTS, Optional("to", Items(PEER))])),
    Optional("policyTypes", Each(&OneOf(&["Ingress", "Egress"]))),
    Optional("policyTypes", AtMostItems(2)),
];

const PORTS: Demand = Optional("ports", Items(PORT));

const PORT: &[Demand] = &[
    IfSet("protocol", PROTOCOL),
    IfSet("port", Port),
    IfSet("endPort", PORT_NUMBER),
    Relation(check_port_range),
];

const PEER: &[Demand] = &[
    IfSet("podSelector", Fields(LABEL_SELECTOR)),
    IfSet("namespaceSelector", Fields(LABEL_SELECTOR)),
    IfSet("ipBlock", Fields(BLOCK)),
    Relation(check_kind_of_peer),
];

const BLOCK: &[Demand] = &[
    Required("cidr", Cidr),
    Optional("except", Each(&Cidr)),
    Relation(check_exceptions),
];

fn check_port_range(port: Node<'_>, cx: &mut Context<'_>) {
    let end = port.get("endPort");
    let Some(last) = end.as_i64() else {
        return;
    };
    if port.get("port").as_i64().is_none_or(|first| first > last) {
        cx.report(
            end,
            "`endPort` needs a `port` that is a number, and not above it",
        );
    }
}

fn check_kind_of_peer(peer: Node<'_>, cx: &mut Context<'_>) {
    let has_selector = peer.get("podSelector").is_set() || peer.get("namespaceSelector").is_set();
    if has_selector == peer.get("ipBlock").is_set() {
        cx.report(peer, "a peer needs either an `ipBlock` or selectors")
            .help("write `podSelector: {}` for every pod of the namespace");
    }
}

fn check_exceptions(block: Node<'_>, cx: &mut Context<'_>) {
    let Some(whole) = AddressRange::parse(block.get("cidr").str()) else {
        return;
    };
    for exception in block.get("except").items() {
        if AddressRange::parse(exception.str()).is_some_and(|part| !whole.surrounds(part)) {
            cx.report(
                exception,
                "the exception is not a smaller range inside `cidr`",
            );
        }
    }
}

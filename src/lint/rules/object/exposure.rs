//! How a Service is reached: its type, and the addresses and ports that go with each type.

use crate::kube::addresses::{AddressRange, is_routable, parse_address};
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

/// The node ports that a cluster has, unless its administrator chose others.
const USUAL_NODE_PORTS: std::ops::RangeInclusive<i64> = 30_000..=32_767;

const ANY_TYPE: &[Demand] = &[
    Optional(
        "type",
        OneOf(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]),
    ),
    Optional(
        "externalIPs",
        Each(&Text(
            is_external_address,
            "an IP address of another machine",
        )),
    ),
    Optional("externalTrafficPolicy", OneOf(&["Cluster", "Local"])),
    Optional("healthCheckNodePort", PORT_NUMBER),
    Relation(check_traffic_from_outside),
];

const WITH_ADDRESS: &[Demand] = &[
    Optional(
        "clusterIP",
        Text(is_cluster_address, "an IP address or `None`"),
    ),
    Optional("clusterIPs", Checked(check_address_list)),
    Optional("ipFamilies", Each(&OneOf(&["IPv4", "IPv6"]))),
    Optional("ipFamilies", Distinct),
    IfSet(
        "ipFamilyPolicy",
        OneOf(&["SingleStack", "PreferDualStack", "RequireDualStack"]),
    ),
    Relation(check_addresses_agree),
];

const ONLY_A_NAME: &str = "for the type ExternalName";

const EXTERNAL_NAME: &[Demand] = &[
    Required(
        "externalName",
        Text(is_domain_name, "a lower-case domain name"),
    ),
    Forbidden("clusterIP", ONLY_A_NAME),
    Forbidden("clusterIPs", ONLY_A_NAME),
    Forbidden("ipFamilies", ONLY_A_NAME),
    IfSet(
        "ipFamilyPolicy",
        Checked(|policy, cx| {
            cx.report(
                policy.key(),
                format!("`ipFamilyPolicy` cannot be set {ONLY_A_NAME}"),
            );
        }),
    ),
];

const LOAD_BALANCER: &[Demand] = &[
    IfSet("loadBalancerClass", Name(Form::QualifiedName)),
    Optional(
        "loadBalancerSourceRanges",
        Each(&Text(is_padded_range, "a range such as `10.0.0.0/8`")),
    ),
];

const BALANCER_FIELDS: [&str; 3] = [
    "loadBalancerClass",
    "loadBalancerSourceRanges",
    "allocateLoadBalancerNodePorts",
];

pub(super) fn check(service: &Manifest, cx: &mut Context<'_>) {
    let spec = service.root().field("spec");
    let kind = type_of(spec);
    check_demands(spec, ANY_TYPE, cx);

    if kind == "ExternalName" {
        check_demands(spec, EXTERNAL_NAME, cx);
    } else {
        check_demands(spec, WITH_ADDRESS, cx);
    }

    let annotated_ranges = service.metadata().get("annotations").get(SOURCE_RANGES);
    if kind == "LoadBalancer" {
        check_demands(spec, LOAD_BALANCER, cx);
        if spec.field("loadBalancerSourceRanges").is_empty() {
            check_annotated_ranges(annotated_ranges, cx);
        }
    } else {
        let fields = BALANCER_FIELDS.map(|field| spec.field(field));
        for value in fields.into_iter().chain([annotated_ranges]) {
            let is_empty_list = value.is_list() && value.is_empty();
            if value.is_set() && !is_empty_list {
                cx.report(
                    value.key(),
                    "only a Service of type LoadBalancer can have this",
                );
            }
        }
    }

    check_node_ports(spec, cx);
}

fn type_of(spec: Node<'_>) -> &str {
    match spec.field("type").str() {
        "" => "ClusterIP",
        given => given,
    }
}

fn has_node_ports(spec: Node<'_>) -> bool {
    matches!(type_of(spec), "NodePort" | "LoadBalancer")
}

/// The node ports that a Service asks for by number.
fn asked_node_ports(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let ports = spec.field("ports").items();
    ports
        .map(|port| port.field("nodePort"))
        .filter(|number| number.as_i64().is_some_and(|number| number != 0))
}

fn check_node_ports(spec: Node<'_>, cx: &mut Context<'_>) {
    let address = spec.field("clusterIP");
    if has_node_ports(spec) && address.str() == "None" {
        cx.report(
            address,
            format!("a Service of type {} cannot be headless", type_of(spec)),
        );
    }

    for number in asked_node_ports(spec) {
        if has_node_ports(spec) {
            check_bounds(cx, number, 1..=65535);
        } else if type_of(spec) == "ClusterIP" {
            cx.report(
                number,
                "a Service of type ClusterIP cannot have a `nodePort`",
            );
        }
    }
}

fn check_traffic_from_outside(spec: Node<'_>, cx: &mut Context<'_>) {
    let has_external_address =
        type_of(spec) == "ClusterIP" && !spec.field("externalIPs").is_empty();
    let policy = spec.field("externalTrafficPolicy");
    if !policy.text().is_empty() && !has_node_ports(spec) && !has_external_address {
        let message = "`externalTrafficPolicy` is only for a Service that is reached from outside";
        cx.report(policy.key(), message);
    }

    let port = spec.field("healthCheckNodePort");
    let has_health_check = type_of(spec) == "LoadBalancer" && policy.str() == "Local";
    if port.as_i64().is_some_and(|number| number != 0) && !has_health_check {
        let message = "`healthCheckNodePort` is only for a LoadBalancer whose policy is `Local`";
        cx.report(port.key(), message);
    }
}

/// `None` alone, or at most one address of each family.
fn check_address_list(list: Node<'_>, cx: &mut Context<'_>) {
    let addresses: Vec<_> = list
        .items()
        .map(|item| parse_address(&item.text()))
        .collect();
    let is_allowed = match addresses[..] {
        [None] => list.lists("None"),
        [Some(_)] => true,
        [Some(first), Some(second)] => first.is_ipv4() != second.is_ipv4(),
        _ => false,
    };
    if !is_allowed {
        cx.report(
            list,
            "`clusterIPs` must be `None` alone, or one address of each family",
        );
    }
}

fn check_addresses_agree(spec: Node<'_>, cx: &mut Context<'_>) {
    let address = spec.field("clusterIP");
    let addresses = spec.field("clusterIPs");
    if let Some(first) = addresses.items().next()
        && first.text() != address.text()
    {
        cx.report(first, "the first of `clusterIPs` must be the `clusterIP`");
    }

    let families = spec.field("ipFamilies");
    let in_order = [address].into_iter().chain(addresses.items().skip(1));
    for (address, family) in in_order.zip(families.items()) {
        let Some(parsed) = parse_address(&address.text()) else {
            continue;
        };
        if parsed.is_ipv4() != (family.str() == "IPv4") {
            cx.report(
                address,
                format!("the address is not of the family {}", quote(&family.text())),
            );
        }
    }

    let policy = spec.field("ipFamilyPolicy");
    let wants_both = addresses.items().len() == 2 || families.items().len() == 2;
    let is_single = match policy.as_str() {
        Some(policy) => policy == "SingleStack",
        None => !is_bare_name(spec),
    };
    if wants_both && is_single {
        cx.report(
            policy,
            "two families need `PreferDualStack` or `RequireDualStack`",
        );
    }
}

/// A headless Service with no selector needs no address of any family.
fn is_bare_name(spec: Node<'_>) -> bool {
    spec.field("clusterIP").str() == "None" && spec.field("selector").is_empty()
}

fn check_annotated_ranges(annotation: Node<'_>, cx: &mut Context<'_>) {
    let ranges = annotation.text();
    if !ranges.trim().is_empty() && !ranges.split(',').all(is_padded_range) {
        cx.report(
            annotation,
            "the annotation must list ranges such as `10.0.0.0/8`",
        );
    }
}

fn is_cluster_address(text: &str) -> bool {
    text == "None" || parse_address(text).is_some()
}

fn is_external_address(text: &str) -> bool {
    parse_address(text).is_some_and(is_routable)
}

fn is_padded_range(text: &str) -> bool {
    AddressRange::parse(text.trim()).is_some()
}

fn is_domain_name(text: &str) -> bool {
    Form::Subdomain.accepts(text.strip_suffix('.').unwrap_or(text))
}

pub(super) const SERVICE_NETWORK: Rule = Rule {
    id: "object/service-network",
    since: "0.1.1",
    summary: "A Service asks for an address, a node port or an IP family that only some clusters have",
    reason: "Each cluster has its own range of addresses and of node ports, and most have one IP \
             family. Where the Service does not fit, the install plan fails.",
    help: "leave the choice to the cluster; `ipFamilyPolicy: PreferDualStack` works on any",
    yields_to: &["object/service", "object/kind-collision"],
    check: Check::Object(service_network),
    fails: &[
        &[SERVICE.set("/spec/clusterIP", "192.0.2.10")],
        &[SERVICE.set("/spec/ipFamilyPolicy", "RequireDualStack")],
        &[SERVICE.set("/spec/ipFamilies", "[IPv6]")],
        &[
            SERVICE.set("/spec/type", "NodePort"),
            SERVICE.set("/spec/ports/0/nodePort", "8443"),
        ],
    ],
    passes: &[
        &[SERVICE.set("/spec/ipFamilyPolicy", "PreferDualStack")],
        &[
            SERVICE.set("/spec/type", "NodePort"),
            SERVICE.set("/spec/ports/0/nodePort", "30443"),
        ],
    ],
    ..Rule::OWN_WARNING
};

fn service_network(object: &Manifest, cx: &mut Context<'_>) {
    let spec = object.root().field("spec");
    if object.kind() != "Service" || is_bare_name(spec) {
        return;
    }

    let address = spec.field("clusterIP");
    let policy = spec.field("ipFamilyPolicy");
    if parse_address(&address.text()).is_some() {
        cx.report(
            address,
            "the address must be free, and in the cluster's range",
        );
    } else if policy.str() == "RequireDualStack" {
        cx.report(policy, "a cluster with one IP family refuses this policy");
    } else if spec.field("ipFamilies").lists("IPv6") {
        cx.report(
            spec.field("ipFamilies"),
            "a cluster without IPv6 refuses this family",
        );
    }

    if has_node_ports(spec) {
        for port in asked_node_ports(spec).chain([spec.field("healthCheckNodePort")]) {
            if port
                .as_i64()
                .is_some_and(|number| number != 0 && !USUAL_NODE_PORTS.contains(&number))
            {
                cx.report(
                    port,
                    "most clusters have only the node ports 30000 to 32767",
                );
            }
        }
    }
}

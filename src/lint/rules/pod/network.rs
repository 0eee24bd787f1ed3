//! How a pod is named in the network, and finds other names there.

use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

const MOST_SEARCH_BYTES: usize = 2048;

pub(super) const POD_IN_A_NETWORK: &[Demand] = &[
    Optional("hostname", Name(Form::Label)),
    Optional("subdomain", Name(Form::Label)),
    Optional("hostAliases", Items(HOST_ALIAS)),
    Optional(
        "dnsPolicy",
        OneOf(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]),
    ),
    IfSet("dnsConfig", Fields(DNS_CONFIG)),
    Relation(check_own_name_servers),
];

const HOST_ALIAS: &[Demand] = &[
    Required("ip", Address),
    Optional("hostnames", Each(&Name(Form::Subdomain))),
];

const DNS_CONFIG: &[Demand] = &[
    Optional("nameservers", AtMostItems(3)),
    Optional("nameservers", Each(&Address)),
    Optional("searches", AtMostItems(32)),
    Optional(
        "searches",
        Each(&Text(is_search_domain, "a lower-case domain name")),
    ),
    Optional("searches", Checked(check_search_length)),
    Optional("options", Items(&[Required("name", Anything)])),
];

fn check_own_name_servers(pod: Node<'_>, cx: &mut Context<'_>) {
    let policy = pod.field("dnsPolicy");
    if policy.str() == "None" && pod.fields("dnsConfig.nameservers").is_empty() {
        let message = "`dnsPolicy: None` needs `dnsConfig` with a name server";
        cx.report(policy, message);
    }
}

/// A domain to search may end in a dot, and have `_` at the start of a part or inside it.
fn is_search_domain(domain: &str) -> bool {
    if domain == "." {
        return true;
    }
    let domain = domain.strip_suffix('.').unwrap_or(domain);

    let mut parts = Vec::new();
    for part in domain.split('.') {
        parts.push(part.strip_prefix('_').unwrap_or(part).replace('_', "-"));
    }
    Form::Subdomain.accepts(&parts.join("."))
}

/// The domains make one line of `resolv.conf`, with a space between each two.
fn check_search_length(searches: Node<'_>, cx: &mut Context<'_>) {
    let with_spaces: usize = searches.items().map(|domain| domain.text().len() + 1).sum();
    if with_spaces > MOST_SEARCH_BYTES + 1 {
        let message = format!("the domains are longer than {MOST_SEARCH_BYTES} characters in all");
        cx.report(searches, message);
    }
}

//! Rights on cluster-scoped resources, in rules that hold in one namespace only.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::wording::first_few;
use crate::kube::rbac::GrantedRights;
use crate::kube::rbac::{AccessTarget, PolicyRule};
use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::prelude::*;

/// The cluster-scoped resources of Kubernetes and OpenShift that operators ask for, by group.
#[rustfmt::skip]
const CLUSTER_SCOPED: &[(&str, &[&str])] = &[
    ("", &["componentstatuses", "namespaces", "nodes", "persistentvolumes"]),
    ("admissionregistration.k8s.io", &[
        "mutatingadmissionpolicies", "mutatingadmissionpolicybindings",
        "mutatingwebhookconfigurations", "validatingadmissionpolicies",
        "validatingadmissionpolicybindings", "validatingwebhookconfigurations",
    ]),
    ("apiextensions.k8s.io", &["customresourcedefinitions"]),
    ("apiregistration.k8s.io", &["apiservices"]),
    ("authentication.k8s.io", &["tokenreviews"]),
    ("authorization.k8s.io", &["subjectaccessreviews"]),
    ("certificates.k8s.io", &["certificatesigningrequests", "clustertrustbundles"]),
    ("config.openshift.io", &[
        "apiservers", "authentications", "clusteroperators", "clusterversions", "dnses",
        "infrastructures", "ingresses", "networks", "oauths", "proxies",
    ]),
    ("console.openshift.io", &[
        "consoleclidownloads", "consolelinks", "consoleplugins", "consolequickstarts",
        "consoleyamlsamples",
    ]),
    ("flowcontrol.apiserver.k8s.io", &["flowschemas", "prioritylevelconfigurations"]),
    ("networking.k8s.io", &["ingressclasses", "ipaddresses", "servicecidrs"]),
    ("node.k8s.io", &["runtimeclasses"]),
    ("rbac.authorization.k8s.io", &["clusterrolebindings", "clusterroles"]),
    ("resource.k8s.io", &["deviceclasses", "resourceslices"]),
    ("scheduling.k8s.io", &["priorityclasses"]),
    ("security.openshift.io", &["securitycontextconstraints"]),
    ("storage.k8s.io", &[
        "csidrivers", "csinodes", "storageclasses", "volumeattachments", "volumeattributesclasses",
    ]),
];

const OWN_NAMESPACE: Edit = CSV.set("/spec/installModes/0/supported", "true");

const LISTS_NODES: Edit = CSV.set(
    "/spec/install/spec/permissions",
    "[{serviceAccountName: widget-operator, \
     rules: [{apiGroups: [''], resources: [nodes], verbs: [list]}]}]",
);

const ROLE_RULE: Part = CSV.at("/spec/install/spec/permissions/0/rules/0");

pub(super) const ROLE_SCOPE: Rule = Rule {
    id: "bundle/role-scope",
    since: "0.1.1",
    summary: "A rule under `permissions`, or of a Role, is about a cluster-scoped resource",
    reason: "A Role cannot grant it, and OLM makes `permissions` cluster-wide only in the mode \
             AllNamespaces. The install succeeds, and the operator's requests are denied.",
    help: "move the rule to `clusterPermissions`, or remove it if the operator does without",
    check: Check::Content(role_scope),
    fails: &[
        &[OWN_NAMESPACE, LISTS_NODES],
        &[
            CRD.set("/spec/scope", "Cluster"),
            EXTRA.write(
                "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: widgets}\n\
                 rules: [{apiGroups: [acme.example], resources: [widgets], verbs: [delete]}]\n",
            ),
        ],
    ],
    passes: &[
        &[LISTS_NODES],
        &[
            OWN_NAMESPACE,
            LISTS_NODES,
            POLICY_RULE.set("apiGroups", "['']"),
            POLICY_RULE.set("resources", "[nodes]"),
        ],
        &[
            OWN_NAMESPACE,
            LISTS_NODES,
            ROLE_RULE.set("resources", "[namespaces]"),
            ROLE_RULE.set("verbs", "[get]"),
        ],
    ],
    ..ADVICE
};

fn role_scope(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // Few bundles have such a rule, and only for those is it worked out what is granted.
    let cluster_wide = LazyCell::new(|| cluster_wide_rules(csv));
    let has_suspect = |rules: Node<'_>| {
        let mut rules = rules.items();
        rules.any(|rule| names_cluster_scoped(bundle, &PolicyRule::of(rule)))
    };

    if csv.install_modes().any(|mode| mode != "AllNamespaces") {
        let by_account = LazyCell::new(|| granted_by_account(&cluster_wide));
        let nothing = GrantedRights::default();

        for entry in csv.permission_entries() {
            if entry.is_cluster_wide || !has_suspect(entry.rules()) {
                continue;
            }
            let granted = by_account
                .get(&entry.account().fingerprint())
                .unwrap_or(&nothing);
            check_rules(bundle, entry.rules(), granted, cx);
        }
    }

    let granted = LazyCell::new(|| GrantedRights::by(cluster_wide.values().flatten()));
    for object in bundle.objects() {
        let rules = object.root().field("rules");
        if object.kind() == "Role" && !object.is_namesake() && has_suspect(rules) {
            check_rules(bundle, rules, &granted, cx);
        }
    }
}

fn names_cluster_scoped(bundle: &Bundle, rule: &PolicyRule) -> bool {
    rule.api_groups.iter().any(|group| {
        let mut resources = rule.resources.iter();
        resources.any(|resource| is_cluster_scoped(bundle, group, plural_of(resource)))
    })
}

/// The `nodes` of `nodes/status`.
fn plural_of(resource: &str) -> &str {
    resource.split('/').next().unwrap_or_default()
}

fn granted_by_account(
    rules: &BTreeMap<String, Vec<PolicyRule>>,
) -> BTreeMap<&String, GrantedRights<'_>> {
    rules
        .iter()
        .map(|(account, rules)| (account, GrantedRights::by(rules)))
        .collect()
}

/// The rules of `clusterPermissions`, by the fingerprint of their account's name.
fn cluster_wide_rules(csv: Csv<'_>) -> BTreeMap<String, Vec<PolicyRule>> {
    let mut by_account: BTreeMap<String, Vec<PolicyRule>> = BTreeMap::new();
    for entry in csv
        .permission_entries()
        .filter(|entry| entry.is_cluster_wide)
    {
        let rules = by_account.entry(entry.account().fingerprint()).or_default();
        rules.extend(entry.rules().items().map(PolicyRule::of));
    }
    by_account
}

/// Makes one finding of all that these rules ask for in vain.
fn check_rules(
    bundle: &Bundle,
    rules: Node<'_>,
    granted: &GrantedRights<'_>,
    cx: &mut Context<'_>,
) {
    const MOST_SHOWN: usize = 6;

    let mut place = None;
    let mut denied = BTreeSet::new();
    for rule in rules.items() {
        for (target, verbs) in PolicyRule::of(rule).uncovered(granted) {
            let AccessTarget::Resource {
                group, resource, ..
            } = target
            else {
                continue;
            };

            let plural = plural_of(resource);
            if is_cluster_scoped(bundle, group, plural)
                && !verbs.iter().all(|verb| is_asked_in_namespace(verb, plural))
            {
                place.get_or_insert(rule.field("resources"));
                denied.insert(quote(plural));
            }
        }
    }

    if let Some(place) = place {
        let denied = list(first_few(denied, MOST_SHOWN), "or");
        let message = format!("a rule for one namespace cannot grant rights on {denied}");
        cx.report(place, message);
    }
}

fn is_cluster_scoped(bundle: &Bundle, group: &str, plural: &str) -> bool {
    let is_built_in = CLUSTER_SCOPED
        .iter()
        .any(|(known, resources)| *known == group && resources.contains(&plural));
    is_built_in
        || bundle
            .crd(&format!("{plural}.{group}"))
            .is_some_and(|crd| crd.scope() == "Cluster")
}

/// Whether the authorizer is asked about a namespace, though the resource is in none.
fn is_asked_in_namespace(verb: &str, plural: &str) -> bool {
    match plural {
        // A request for one namespace counts as made in it.
        "namespaces" => matches!(verb, "get" | "update" | "patch" | "delete"),
        "securitycontextconstraints" => verb == "use",
        "clusterroles" => verb == "bind",
        _ => false,
    }
}

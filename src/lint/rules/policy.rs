//! `policy/*`: objects that install, but get in the way of a cluster's administrators.
//!
//! These are warnings, which `--deny 'policy/*'` makes errors.

use super::shared::bases::ADVICE;
use super::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[
    PDB_MAX_UNAVAILABLE,
    PDB_MIN_AVAILABLE,
    PRIORITY_CLASS_DEFAULT,
    RBAC_PDB,
    RBAC_DEFAULT_SCC,
];

const BUDGET: Edit =
    EXTRA.write("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: widgets}\n");

const PRIORITY_CLASS: Edit = EXTRA.write(
    "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: widgets}\nvalue: 10\n",
);

const ROLE: Edit = EXTRA.write(
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: widgets}\n",
);

const PDB_MAX_UNAVAILABLE: Rule = Rule {
    id: "policy/pdb-max-unavailable",
    summary: "A PodDisruptionBudget allows no pod to be unavailable",
    reason: "Nodes cannot be drained, so the cluster cannot be upgraded.",
    help: "allow at least one pod to be unavailable",
    check: Check::Object(|object, cx| check_budget(object, "maxUnavailable", &["0", "0%"], cx)),
    fails: &[
        &[BUDGET, EXTRA.set("spec", "{maxUnavailable: 0}")],
        &[BUDGET, EXTRA.set("spec", "{maxUnavailable: 0%}")],
    ],
    passes: &[&[BUDGET, EXTRA.set("spec", "{maxUnavailable: 25%}")]],
    ..Rule::OWN_WARNING
};

const PDB_MIN_AVAILABLE: Rule = Rule {
    id: "policy/pdb-min-available",
    summary: "A PodDisruptionBudget needs every pod to be available",
    check: Check::Object(|object, cx| check_budget(object, "minAvailable", &["100%"], cx)),
    fails: &[&[BUDGET, EXTRA.set("spec", "{minAvailable: 100%}")]],
    passes: &[&[BUDGET, EXTRA.set("spec", "{minAvailable: 50%}")]],
    ..PDB_MAX_UNAVAILABLE
};

/// Reports a PodDisruptionBudget whose field has one of the values that forbid every eviction.
fn check_budget(object: &Manifest, field: &str, blocking: &[&str], cx: &mut Context<'_>) {
    if object.kind() != "PodDisruptionBudget" {
        return;
    }

    let node = object.root().get("spec").get(field);
    let value = node.text();
    if blocking.contains(&&*value) {
        let message =
            format!("with `{field}: {value}`, no node that runs one of these pods can be drained");
        cx.report(node, message);
    }
}

const PRIORITY_CLASS_DEFAULT: Rule = Rule {
    id: "policy/priority-class-default",
    summary: "A PriorityClass makes itself the cluster's default",
    reason: "It changes the priority of every other pod, and a cluster can have only one default.",
    help: "remove `globalDefault`, and name the class in the pods that need it",
    check: Check::Object(priority_class_default),
    fails: &[&[PRIORITY_CLASS, EXTRA.set("globalDefault", "true")]],
    passes: &[&[PRIORITY_CLASS]],
    ..Rule::OWN_WARNING
};

fn priority_class_default(object: &Manifest, cx: &mut Context<'_>) {
    let flag = object.root().get("globalDefault");
    if object.kind() == "PriorityClass" && flag.is_true() {
        let message = "this class would be the default for every pod of the cluster";
        cx.report(flag, message);
    }
}

const RBAC_PDB: Rule = Rule {
    id: "policy/rbac-pdb",
    summary: "A role manifest allows writing PodDisruptionBudgets",
    reason: "Whoever holds the role can keep nodes from being drained.",
    help: "ship the budget as a manifest, where it can be reviewed",
    check: Check::Object(rbac_pdb),
    fails: &[&[
        ROLE,
        EXTRA.set(
            "rules",
            "[{apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create]}]",
        ),
    ]],
    passes: &[&[
        ROLE,
        EXTRA.set(
            "rules",
            "[{apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get]}]",
        ),
    ]],
    ..ADVICE
};

fn rbac_pdb(object: &Manifest, cx: &mut Context<'_>) {
    if !is_role(object) {
        return;
    }

    let verbs = ["*", "create", "update", "patch"];
    for rule in object.root().get("rules").items() {
        if grants(rule, "policy", "poddisruptionbudgets", &verbs) {
            let message = "this rule allows writing PodDisruptionBudgets";
            cx.report(rule.get("verbs"), message);
        }
    }
}

fn is_role(object: &Manifest) -> bool {
    matches!(object.kind(), "Role" | "ClusterRole")
}

/// Whether a rule of a role grants one of these verbs on a resource.
fn grants(rule: Node<'_>, group: &str, resource: &str, verbs: &[&str]) -> bool {
    rule.get("apiGroups").lists(group)
        && rule.get("resources").lists(resource)
        && verbs.iter().any(|verb| rule.get("verbs").lists(verb))
}

const RBAC_DEFAULT_SCC: Rule = Rule {
    id: "policy/rbac-default-scc",
    summary: "A role manifest allows changing one of OpenShift's own SecurityContextConstraints",
    reason: "The platform depends on them, and an upgrade may reset them or fail.",
    help: "ask for the verb `use` alone, or have the operator create constraints of its own",
    check: Check::Object(rbac_default_scc),
    fails: &[&[
        ROLE,
        EXTRA.set(
            "rules",
            "[{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], \
             resourceNames: [anyuid], verbs: [update]}]",
        ),
    ]],
    passes: &[&[
        ROLE,
        EXTRA.set(
            "rules",
            "[{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], \
             resourceNames: [anyuid], verbs: [use]}]",
        ),
    ]],
    ..Rule::OWN_WARNING
};

/// The SecurityContextConstraints that come with OpenShift.
const DEFAULT_SCCS: [&str; 8] = [
    "anyuid",
    "hostaccess",
    "hostmount-anyuid",
    "hostnetwork",
    "node-exporter",
    "nonroot",
    "privileged",
    "restricted",
];

fn rbac_default_scc(object: &Manifest, cx: &mut Context<'_>) {
    if !is_role(object) {
        return;
    }

    let group = "security.openshift.io";
    let verbs = ["*", "delete", "update", "patch"];
    for rule in object.root().get("rules").items() {
        if !grants(rule, group, "securitycontextconstraints", &verbs) {
            continue;
        }

        let mut names = rule.get("resourceNames").items();
        if let Some(node) = names.find(|name| DEFAULT_SCCS.contains(&name.str())) {
            let name = node.str();
            let message = format!("this rule allows changing OpenShift's own constraints `{name}`");
            cx.report(node, message);
        }
    }
}

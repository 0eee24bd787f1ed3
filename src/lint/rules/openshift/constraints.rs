//! The pods that OpenShift's default SecurityContextConstraints do not admit.

use super::releases::OfferedReleases;
use crate::lint::rules::shared::accounts::{Accounts, account_name};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::OPENSHIFT_VERSIONS;

pub(super) const RULES: &[Rule] = &[POD_NOT_ADMITTED];

/// OpenShift gives each namespace a range of ids, from this one up.
const FIRST_ALLOTTED_ID: i64 = 1_000_000_000;

const OFFERED: Edit = ANNOTATIONS.set(OPENSHIFT_VERSIONS, "v4.16");
const FIXED_USER: Edit = POD.set("securityContext", "{runAsUser: 65532, fsGroup: 65532}");

const POD_NOT_ADMITTED: Rule = Rule {
    id: "openshift/pod-not-admitted",
    since: "0.1.1",
    summary: "A pod asks for fixed ids or for access to its node, and may use no constraints",
    reason: "OpenShift's default SecurityContextConstraints allow neither, so no pod is created.",
    help: "remove the setting, or let the pod's account `use` constraints that allow it, such as \
           `nonroot-v2` for a fixed user",
    check: Check::Content(pod_not_admitted),
    fails: &[
        &[OFFERED, FIXED_USER],
        &[OFFERED, POD.set("hostNetwork", "true")],
        &[
            OFFERED,
            POD.set("volumes", "[{name: logs, hostPath: {path: /var/log}}]"),
        ],
        &[
            OFFERED,
            CONTAINER.set("securityContext", "{capabilities: {add: [NET_ADMIN]}}"),
        ],
    ],
    passes: &[
        &[OFFERED, POD.set("securityContext", "{runAsNonRoot: true}")],
        &[FIXED_USER],
        &[
            OFFERED,
            FIXED_USER,
            POLICY_RULE.set("apiGroups", "[security.openshift.io]"),
            POLICY_RULE.set("resources", "[securitycontextconstraints]"),
            POLICY_RULE.set("verbs", "[use]"),
        ],
        &[
            OFFERED,
            FIXED_USER,
            EXTRA.write(
                "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
                 metadata: {name: widgets}\n\
                 roleRef: {kind: ClusterRole, name: 'system:openshift:scc:nonroot-v2'}\n\
                 subjects: [{kind: ServiceAccount, name: widget-operator}]\n",
            ),
        ],
    ],
    ..Rule::OWN_WARNING
};

fn pod_not_admitted(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(offered) = OfferedReleases::of(bundle) else {
        return;
    };

    let accounts = Accounts::of(bundle, csv);
    let with_built_in_role = accounts.bound_by(binds_role_with_constraints);
    let with_own_rule =
        accounts.that_may("use", "security.openshift.io", "securitycontextconstraints");

    for pod in csv.pods() {
        let settings = barred_settings(pod);
        let Some(&first) = settings.first() else {
            continue;
        };

        if with_built_in_role.include_that_of(pod) || with_own_rule.include_that_of(pod) {
            continue;
        }

        let mut fields: Vec<String> = settings
            .iter()
            .map(|node| quote(node.key().str()))
            .collect();
        fields.sort();
        fields.dedup();
        let message = format!(
            "OpenShift refuses this pod's {}, since its account {} may use no constraints",
            list(fields, "and"),
            quote(&account_name(pod))
        );
        cx.report(first, message)
            .related(offered.annotation, "offered here");
    }
}

/// Whether a binding is to one of OpenShift's own roles that let an account use other constraints.
fn binds_role_with_constraints(binding: &Manifest) -> bool {
    let role = binding.root().fields("roleRef.name").str();
    role.starts_with("system:openshift:scc:") || role == "cluster-admin"
}

fn barred_settings(pod: Node<'_>) -> Vec<Node<'_>> {
    let mut ids = vec![
        pod.fields("securityContext.runAsUser"),
        pod.fields("securityContext.fsGroup"),
    ];
    let mut switches = Vec::from(["hostIPC", "hostNetwork", "hostPID"].map(|key| pod.field(key)));
    let mut barred = Vec::new();

    for container in containers_of(pod) {
        let context = container.field("securityContext");
        ids.push(context.field("runAsUser"));
        switches.push(context.field("privileged"));

        let capabilities = context.field("capabilities");
        let mut added = capabilities.field("add").items();
        if added.any(|capability| capability.str() != "NET_BIND_SERVICE") {
            barred.push(capabilities);
        }

        let ports = container.field("ports").items();
        let host_ports = ports.map(|port| port.field("hostPort"));
        barred.extend(host_ports.filter(|port| port.as_i64() > Some(0)));
    }

    let volumes = pod.field("volumes").items();
    barred.extend(volumes.filter_map(|volume| volume.field("hostPath").set()));
    barred.extend(switches.into_iter().filter(|switch| switch.is_true()));

    ids.retain(|id| id.as_i64().is_some_and(|id| id < FIRST_ALLOTTED_ID));
    [ids, barred].concat()
}

//! The objects that a manifest names: whether they will exist, and in which namespace.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::lint::rules::shared::accounts::{Accounts, is_binding};
use crate::lint::rules::shared::olm_services::Services;
use crate::lint::rules::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[REFERENCE_MISSING, NAMESPACE_FIXED];

/// Of the ClusterRoles that Kubernetes and OpenShift bring, each that has no `:` in its name has
/// one of these words.
const BUILT_IN_ROLE_WORDS: [&str; 11] = [
    "admin",
    "basic",
    "cluster",
    "edit",
    "editor",
    "monitoring",
    "reader",
    "self",
    "sudoer",
    "view",
    "viewer",
];

const BINDING: Edit = EXTRA.write(
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: widgets}\n\
     roleRef: {kind: ClusterRole, name: view}\n\
     subjects: [{kind: ServiceAccount, name: widget-operator}]\n",
);

const REFERENCE_MISSING: Rule = Rule {
    id: "object/reference-missing",
    since: "0.1.1",
    summary: "A manifest names a role, a service account or a Service that nothing creates",
    reason: "The manifest installs, and has no effect. The roles that OLM makes of the CSV's \
             permissions have generated names, so no binding can name them.",
    help: "ship what it names, correct the name, or remove the manifest",
    yields_to: &["load/manifest-undecodable", "rbac/binding"],
    check: Check::Content(reference_missing),
    fails: &[
        &[BINDING, EXTRA.set("roleRef", "{kind: Role, name: view}")],
        &[BINDING, EXTRA.set("/roleRef/name", "manager-role")],
        &[BINDING, EXTRA.set("/roleRef/name", "widget-operator-view")],
        &[BINDING, EXTRA.set("/subjects/0/name", "controller-manager")],
        &[EXTRA.write(
            "apiVersion: console.openshift.io/v1\nkind: ConsolePlugin\nmetadata: {name: widgets}\n\
             spec: {backend: {service: {name: widget-console, namespace: acme, port: 9443}}}\n",
        )],
    ],
    passes: &[
        &[BINDING],
        &[
            BINDING,
            EXTRA.set("/roleRef/name", "'system:auth-delegator'"),
        ],
        &[
            BINDING,
            EXTRA.set(
                "subjects",
                "[{kind: ServiceAccount, name: prometheus, namespace: monitoring}]",
            ),
        ],
    ],
    ..Rule::OWN_WARNING
};

fn reference_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let accounts = Accounts::of(bundle, csv);
    let services = Services::of(bundle, csv);
    let may_create_accounts =
        LazyCell::new(|| operator_may_create("serviceaccounts", &accounts, csv));
    let may_create_services = LazyCell::new(|| operator_may_create("services", &accounts, csv));

    for object in bundle.objects() {
        if is_binding(object) {
            check_role(bundle, object, cx);
            if !*may_create_accounts {
                check_accounts(&accounts, object, cx);
            }
        } else if object.kind() == "ConsolePlugin" && !*may_create_services {
            check_backend(&services, object, cx);
        }
    }
}

fn report_missing(kind: &str, name: Node<'_>, cx: &mut Context<'_>) {
    let text = name.text();
    if !text.is_empty() {
        let message = format!("nothing in the bundle creates the {kind} {}", quote(&text));
        cx.report(name, message);
    }
}

fn check_role(bundle: &Bundle, binding: &Manifest, cx: &mut Context<'_>) {
    let kind = binding.root().fields("roleRef.kind").str();
    let name = binding.root().fields("roleRef.name");

    let may_exist = kind == "ClusterRole" && may_be_built_in(&name.text(), bundle);
    if !may_exist && bundle.role_of(binding).is_none() {
        report_missing(kind, name, cx);
    }
}

fn may_be_built_in(role: &str, bundle: &Bundle) -> bool {
    if bundle.package().is_some_and(|own| role.starts_with(own)) {
        return false;
    }

    let mut words = role.split('-');
    role.contains(':') || words.any(|word| BUILT_IN_ROLE_WORDS.contains(&word))
}

/// An account with no namespace is in that of the install, where only the bundle creates any.
fn check_accounts(accounts: &Accounts<'_>, binding: &Manifest, cx: &mut Context<'_>) {
    for subject in binding.root().field("subjects").items() {
        let is_local = subject.field("namespace").text().is_empty();
        if subject.field("kind").str() != "ServiceAccount" || !is_local {
            continue;
        }

        let name = subject.field("name");
        if name.text() != "default" && !accounts.is_created(&name.text()) {
            report_missing("ServiceAccount", name, cx);
        }
    }
}

fn check_backend(services: &Services<'_>, plugin: &Manifest, cx: &mut Context<'_>) {
    let name = backend_of(plugin).field("name");
    if !services.include(&name.text()) {
        report_missing("Service", name, cx);
    }
}

/// The Service of a ConsolePlugin, in either version of its API.
fn backend_of(plugin: &Manifest) -> Node<'_> {
    let spec = plugin.root().field("spec");
    let current = spec.fields("backend.service").set();
    current.unwrap_or(spec.field("service"))
}

fn operator_may_create(core_resource: &str, accounts: &Accounts<'_>, csv: Csv<'_>) -> bool {
    let creators = accounts.that_may("create", "", core_resource);
    csv.pods().any(|pod| creators.include_that_of(pod))
}

const SUGGESTED_NAMESPACE: &str = "operatorframework.io/suggested-namespace";

const IN_ACME: Edit = EXTRA.set("/subjects/0/namespace", "acme");
const SUGGESTS_ACME: Edit =
    CSV_ANNOTATIONS.set("operatorframework.io~1suggested-namespace", "acme");

const NAMESPACE_FIXED: Rule = Rule {
    id: "object/namespace-fixed",
    since: "0.1.1",
    summary: "A manifest expects the operator's own service account or Service in one namespace",
    reason: "OLM installs into the namespace that the user chooses, and rewrites no reference. \
             Anywhere else the operator lacks its rights, and another's account gets them. \
             The CSV's suggested namespace is reported only with `good-practices`.",
    help: "ask for the rights in the CSV's `clusterPermissions`; in a RoleBinding, leave the \
           namespace out",
    yields_to: &["rbac/binding"],
    check: Check::Content(namespace_fixed),
    fails: &[
        &[BINDING, IN_ACME],
        &[
            BINDING,
            IN_ACME,
            SUGGESTS_ACME,
            Edit::Select("name=good-practices"),
        ],
        &[
            BINDING,
            EXTRA.set(
                "subjects",
                "[{kind: User, name: 'system:serviceaccount:acme:widget-operator'}]",
            ),
        ],
        &[EXTRA.write(
            "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: a}\n\
             spec: {endpoints: [{tlsConfig: {serverName: widget-metrics.acme.svc}}]}\n",
        )],
    ],
    passes: &[
        &[BINDING],
        REFERENCE_MISSING.passes[2],
        &[BINDING, IN_ACME, SUGGESTS_ACME],
    ],
    ..Rule::OWN_WARNING
};

/// A reference to one of the bundle's own objects that names a namespace.
struct FixedReference<'a> {
    node: Node<'a>,
    name: &'a str,
    namespace: &'a str,
}

fn namespace_fixed(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    // One finding for each namespace is enough. Consoles lead users to the suggested one, so to
    // rely on that is only a matter of good practice.
    let mut passed_over = BTreeSet::new();
    if !cx.options.selects_any(&[Optional::GoodPractices]) {
        passed_over.insert(csv.annotations().get(SUGGESTED_NAMESPACE).str());
    }

    let accounts = Accounts::of(bundle, csv);
    let services = Services::of(bundle, csv);
    for object in bundle.objects() {
        for fixed in fixed_accounts(object) {
            if accounts.is_created(fixed.name) && passed_over.insert(fixed.namespace) {
                cx.report(fixed.node, fixed.described("service account"));
            }
        }

        for fixed in fixed_services(object) {
            if services.include(fixed.name) && passed_over.insert(fixed.namespace) {
                cx.report(fixed.node, fixed.described("Service"))
                    .help("have the operator create this object, for the namespace that it is in");
            }
        }
    }
}

impl<'a> FixedReference<'a> {
    /// From a mapping with a `name` and a `namespace`.
    fn of_fields(mapping: Node<'a>) -> Option<Self> {
        let node = mapping.field("namespace");
        if node.str().is_empty() {
            return None;
        }
        Some(Self {
            node,
            name: mapping.field("name").str(),
            namespace: node.str(),
        })
    }

    /// From `system:serviceaccount:NAMESPACE:NAME`.
    fn of_user(node: Node<'a>) -> Option<Self> {
        let account = node.str().strip_prefix("system:serviceaccount:")?;
        let (namespace, name) = account.split_once(':')?;
        Some(Self {
            node,
            name,
            namespace,
        })
    }

    /// From `NAME.NAMESPACE.svc`.
    fn of_host(node: Node<'a>) -> Option<Self> {
        let (service, _) = node.str().split_once(".svc")?;
        let (name, namespace) = service.split_once('.')?;
        Some(Self {
            node,
            name,
            namespace,
        })
    }

    fn described(&self, what: &str) -> String {
        format!(
            "this is the bundle's {what} {} only if users install into {}",
            quote(self.name),
            quote(self.namespace)
        )
    }
}

fn fixed_accounts(object: &Manifest) -> Vec<FixedReference<'_>> {
    if !is_binding(object) {
        return Vec::new();
    }

    let subjects = object.root().field("subjects").items();
    subjects
        .filter_map(|subject| match subject.field("kind").str() {
            "ServiceAccount" => FixedReference::of_fields(subject),
            "User" => FixedReference::of_user(subject.field("name")),
            _ => None,
        })
        .collect()
}

fn fixed_services(object: &Manifest) -> Vec<FixedReference<'_>> {
    match object.kind() {
        "ConsolePlugin" => Vec::from_iter(FixedReference::of_fields(backend_of(object))),
        "ServiceMonitor" => {
            let endpoints = object.root().fields("spec.endpoints").items();
            endpoints
                .map(|endpoint| endpoint.fields("tlsConfig"))
                .filter(|tls| !tls.field("insecureSkipVerify").is_true())
                .filter_map(|tls| FixedReference::of_host(tls.field("serverName")))
                .collect()
        }
        _ => Vec::new(),
    }
}

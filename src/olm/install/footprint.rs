//! What an install creates, and which step of an uninstall takes each thing away.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{CRDS, OLM, RBAC};
use crate::kube::split_api_version;
use crate::olm::bundle::{Bundle, CRD_KIND, CSV_KIND, Csv};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    Subscription,
    Csv,
    Crd,
    /// It stays until someone deletes it by name.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Item {
    pub(crate) removed_with: Step,
    pub(crate) kind: String,
    pub(crate) group: String,
    /// Null for what has none, and for what may be in any.
    pub(crate) namespace: Option<String>,
    /// Null for objects whose names only the cluster knows.
    pub(crate) name: Option<String>,
    /// Whether it is one of the users' custom resources.
    pub(crate) is_data: bool,
    /// Whether it is a copy of the CSV, which OLM puts into each namespace that the operator watches.
    pub(crate) is_copy: bool,
    pub(crate) finalizers: Vec<String>,
    /// Why the cluster would not say whether it is there.
    pub(crate) unknown: Option<String>,
    /// What kubectl calls its type.
    #[serde(skip)]
    pub(super) resource: String,
    #[serde(skip)]
    pub(super) version: String,
    #[serde(skip)]
    pub(super) found_by: Search,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Search {
    #[default]
    Name,
    /// By this selector, in any namespace.
    Labels(String),
    /// Every object of the kind, in its namespace or in all.
    Kind,
    Subscription,
}

struct Plan<'a> {
    items: BTreeSet<Item>,
    namespace: &'a str,
}

pub(super) fn item(
    removed_with: Step,
    api: &str,
    kind: &str,
    namespace: Option<&str>,
    name: Option<&str>,
) -> Item {
    let (group, version) = split_api_version(api);
    Item {
        removed_with,
        kind: kind.to_owned(),
        group: group.to_owned(),
        namespace: namespace.map(str::to_owned),
        name: name.map(str::to_owned),
        is_data: false,
        is_copy: false,
        finalizers: Vec::new(),
        unknown: None,
        resource: format!("{}.{group}", kind.to_lowercase())
            .trim_end_matches('.')
            .to_owned(),
        version: version.to_owned(),
        found_by: Search::Name,
    }
}

/// From the bundle alone.
pub(crate) fn expected(bundle: &Bundle, csv: Csv<'_>, namespace: &str) -> Vec<Item> {
    let (mut plan, package) = (
        Plan {
            items: BTreeSet::new(),
            namespace,
        },
        bundle.package().unwrap_or_default(),
    );
    let (here, name) = (Some(namespace), csv.name().text());
    plan.items.extend([
        Item {
            found_by: Search::Subscription,
            ..item(Step::Subscription, OLM, "Subscription", here, Some(package))
        },
        Item {
            found_by: Search::Subscription,
            ..item(Step::Subscription, OLM, "InstallPlan", here, None)
        },
        item(Step::Csv, OLM, CSV_KIND, here, Some(&name)),
        item(
            Step::Csv,
            "operators.coreos.com/v2",
            "OperatorCondition",
            here,
            Some(&name),
        ),
        item(
            Step::Nothing,
            "operators.coreos.com/v1",
            "Operator",
            None,
            Some(&format!("{package}.{namespace}")),
        ),
        Item {
            found_by: Search::Kind,
            ..item(
                Step::Nothing,
                "operators.coreos.com/v1",
                "OperatorGroup",
                here,
                None,
            )
        },
    ]);
    plan.add_workloads(csv);
    for object in bundle.objects() {
        let is_global = ["ClusterRole", "PriorityClass", "Console"]
            .iter()
            .any(|start| object.kind().starts_with(start));
        // OLM makes the CSV the owner of no account, role or binding that is shipped, nor of anything outside the namespace.
        let is_left =
            is_global || matches!(object.kind(), "ServiceAccount" | "Role" | "RoleBinding");
        let step = if is_left { Step::Nothing } else { Step::Csv };
        plan.items.insert(item(
            step,
            object.sent_as(),
            object.kind(),
            here.filter(|_| !is_global),
            Some(&object.metadata().name()),
        ));
    }
    for crd in bundle.crds() {
        let (name, api) = (
            crd.name().text(),
            format!(
                "{}/{}",
                crd.group(),
                crd.storage_version().unwrap_or_default()
            ),
        );
        plan.items
            .insert(item(Step::Crd, CRDS, CRD_KIND, None, Some(&name)));
        plan.items.insert(Item {
            is_data: true,
            resource: name.into_owned(),
            found_by: Search::Kind,
            ..item(Step::Crd, &api, &crd.kind(), None, None)
        });
    }
    for (owned, suffix) in csv
        .owned_crds()
        .flat_map(|owned| ["admin", "edit", "view", "crdview"].map(|suffix| (owned, suffix)))
    {
        let name = format!(
            "{}-{}-{suffix}",
            owned.field("name").text(),
            owned.field("version").text()
        );
        plan.items
            .insert(item(Step::Crd, RBAC, "ClusterRole", None, Some(&name)));
    }
    plan.items.into_iter().collect()
}

impl Plan<'_> {
    /// What OLM makes of the CSV.
    fn add_workloads(&mut self, csv: Csv<'_>) {
        let (here, name) = (Some(self.namespace), csv.name().text());
        let owned = |api, kind| Item {
            found_by: Search::Labels(format!(
                "olm.owner={name},olm.owner.namespace={}",
                self.namespace
            )),
            ..item(Step::Csv, api, kind, None, None)
        };
        let named = |api, kind, name: &str| item(Step::Csv, api, kind, here, Some(name));
        let copies = format!("olm.copiedFrom={}", self.namespace);
        self.items.insert(Item {
            is_copy: true,
            found_by: Search::Labels(copies),
            ..item(Step::Csv, OLM, CSV_KIND, None, Some(&name))
        });
        self.items
            .extend(csv.deployments().map(|deployment| {
                named("apps/v1", "Deployment", &deployment.field("name").text())
            }));
        for (permission, is_cluster_wide) in csv.permissions() {
            let account = permission.field("serviceAccountName").text();
            self.items
                .extend((account != "default").then(|| named("v1", "ServiceAccount", &account)));
            // For all namespaces, OLM lifts a namespace's permissions to the cluster.
            let kinds = ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];
            let lifts = is_cluster_wide || csv.install_modes().any(|mode| mode == "AllNamespaces");
            self.items.extend(
                kinds[if lifts { 0 } else { 2 }..if is_cluster_wide { 2 } else { 4 }]
                    .iter()
                    .map(|kind| owned(RBAC, kind)),
            );
        }
        let services = csv.spec("apiservicedefinitions.owned").items();
        for server in csv.webhooks().chain(services.clone()) {
            let service = format!(
                "{}-service",
                server.field("deploymentName").text().replace('.', "-")
            );
            let certificate = format!("{service}-cert");
            self.items.extend([
                named("v1", "Service", &service),
                named("v1", "Secret", &certificate),
                named(RBAC, "Role", &certificate),
                named(RBAC, "RoleBinding", &certificate),
                item(
                    Step::Csv,
                    RBAC,
                    "ClusterRoleBinding",
                    None,
                    Some(&format!("{service}-system:auth-delegator")),
                ),
                item(
                    Step::Nothing,
                    RBAC,
                    "RoleBinding",
                    Some("kube-system"),
                    Some(&format!("{service}-auth-reader")),
                ),
            ]);
            self.items.extend(match server.field("type").str() {
                "ValidatingAdmissionWebhook" => Some(owned(
                    "admissionregistration.k8s.io/v1",
                    "ValidatingWebhookConfiguration",
                )),
                "MutatingAdmissionWebhook" => Some(owned(
                    "admissionregistration.k8s.io/v1",
                    "MutatingWebhookConfiguration",
                )),
                _ => None,
            });
        }
        let names = services.map(|service| {
            format!(
                "{}.{}",
                service.field("version").text(),
                service.field("group").text()
            )
        });
        self.items.extend(names.map(|name| {
            item(
                Step::Csv,
                "apiregistration.k8s.io/v1",
                "APIService",
                None,
                Some(&name),
            )
        }));
    }
}

//! What an install creates, and which step of an uninstall takes each thing away.

use std::collections::BTreeSet;

use crate::olm::bundle::{Api, Bundle, CRD_KIND, CSV_KIND, Crd, Csv, Manifest, PermissionEntry};
use crate::olm::install::footprint_item::{FootprintItem, FoundBy, RemovedWith};
use crate::olm::install::paths::{API_SERVICES, OLM_V1, OLM_V2};
use crate::olm::install::{CRDS, OLM, RBAC};
use crate::yaml::Node;

const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// What an install in `namespace` creates, going by the bundle alone.
pub(crate) fn expected(bundle: &Bundle, csv: Csv<'_>, namespace: &str) -> Vec<FootprintItem> {
    let name = csv.name().text();
    let mut expected = ExpectedItems::new(&name, namespace);

    expected.add_subscription(bundle.package());
    expected.add_csv();
    for deployment in csv.deployments() {
        expected.add_owned("apps/v1", "Deployment", &deployment.field("name").text());
    }
    for entry in csv.permission_entries() {
        expected.add_permission(entry, csv);
    }
    for webhook in csv.webhooks() {
        expected.add_webhook(webhook);
    }
    for service in csv.owned_api_services() {
        expected.add_api_service(service);
    }
    for object in bundle.objects() {
        expected.add_shipped_object(object);
    }
    for crd in bundle.crds() {
        expected.add_crd(crd);
    }
    for entry in csv.owned_crds() {
        expected.add_roles_for_crd(entry);
    }

    expected.items.into_iter().collect()
}

/// What may go with a CSV whose bundle is not at hand: all that its name leads to.
pub(super) fn of_other_version(csv_name: &str, namespace: &str) -> Vec<FootprintItem> {
    let mut expected = ExpectedItems::new(csv_name, namespace);

    expected.add_csv();
    expected.add_copied_roles();
    expected.add_labelled("apps/v1", "Deployment");
    for kind in ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"] {
        expected.add_labelled(RBAC, kind);
    }
    expected.add_labelled(ADMISSION, "ValidatingWebhookConfiguration");
    expected.add_labelled(ADMISSION, "MutatingWebhookConfiguration");

    expected.items.into_iter().collect()
}

/// Gathers the items of one install.
struct ExpectedItems<'a> {
    csv_name: &'a str,
    namespace: &'a str,
    items: BTreeSet<FootprintItem>,
}

impl<'a> ExpectedItems<'a> {
    fn new(csv_name: &'a str, namespace: &'a str) -> Self {
        Self {
            csv_name,
            namespace,
            items: BTreeSet::new(),
        }
    }

    /// An object in the install's namespace that goes with the CSV.
    fn add_owned(&mut self, api: &str, kind: &str, name: &str) {
        let item = FootprintItem::new(RemovedWith::Csv, api, kind);
        self.items.insert(item.inside(self.namespace).named(name));
    }

    /// Objects that go with the CSV, and are known only by its labels.
    fn add_labelled(&mut self, api: &str, kind: &str) {
        let csv = self.csv_name;
        let labels = format!("olm.owner={csv},olm.owner.namespace={}", self.namespace);

        let item = FootprintItem::new(RemovedWith::Csv, api, kind);
        self.items.insert(item.found_by(FoundBy::Labels(labels)));
    }

    /// What asks for the install, and OLM's record of it.
    fn add_subscription(&mut self, package: Option<&str>) {
        let namespace = self.namespace;
        let mut subscription = FootprintItem::new(RemovedWith::Subscription, OLM, "Subscription");
        let mut record = FootprintItem::new(RemovedWith::Nothing, OLM_V1, "Operator");
        if let Some(package) = package {
            subscription = subscription.named(package);
            record = record.named(&format!("{package}.{namespace}"));
        }

        self.items.extend([
            subscription.inside(namespace).found_by(FoundBy::Spec),
            FootprintItem::new(RemovedWith::Subscription, OLM, "InstallPlan")
                .inside(namespace)
                .found_by(FoundBy::Spec),
            record,
            FootprintItem::new(RemovedWith::Nothing, OLM_V1, "OperatorGroup")
                .inside(namespace)
                .found_by(FoundBy::Kind),
        ]);
    }

    /// The CSV, with its copies, its condition, and the right to change that.
    fn add_csv(&mut self) {
        let name = self.csv_name;
        self.add_owned(OLM, CSV_KIND, name);
        self.add_owned(OLM_V2, "OperatorCondition", name);
        self.add_owned(RBAC, "Role", name);
        self.add_owned(RBAC, "RoleBinding", name);

        self.items.insert(FootprintItem {
            is_copy: true,
            found_by: FoundBy::Labels(format!("olm.copiedFrom={}", self.namespace)),
            ..FootprintItem::new(RemovedWith::Csv, OLM, CSV_KIND).named(name)
        });
    }

    /// The roles and bindings that OLM copies into each target namespace.
    fn add_copied_roles(&mut self) {
        let csv = self.csv_name;
        let labels = format!("olm.owner={csv},olm.copiedFrom={}", self.namespace);

        for kind in ["Role", "RoleBinding"] {
            self.items.insert(FootprintItem {
                is_copy: true,
                found_by: FoundBy::Labels(labels.clone()),
                ..FootprintItem::new(RemovedWith::Csv, RBAC, kind)
            });
        }
    }

    fn add_permission(&mut self, entry: PermissionEntry<'_>, csv: Csv<'_>) {
        let account = entry.account().text();
        if account != "default" {
            self.add_owned("v1", "ServiceAccount", &account);
        }

        // For all namespaces, OLM lifts a namespace's permissions to the cluster.
        if entry.is_cluster_wide || csv.supports_install_mode("AllNamespaces") {
            self.add_labelled(RBAC, "ClusterRole");
            self.add_labelled(RBAC, "ClusterRoleBinding");
        }
        if !entry.is_cluster_wide {
            self.add_labelled(RBAC, "Role");
            self.add_labelled(RBAC, "RoleBinding");
        }

        let may_have_targets = csv.supports_install_mode("SingleNamespace")
            || csv.supports_install_mode("MultiNamespace");
        if !entry.is_cluster_wide && may_have_targets {
            self.add_copied_roles();
        }
    }

    fn add_webhook(&mut self, webhook: Node<'_>) {
        self.add_server(webhook);

        let kind = match webhook.field("type").str() {
            "ValidatingAdmissionWebhook" => "ValidatingWebhookConfiguration",
            "MutatingAdmissionWebhook" => "MutatingWebhookConfiguration",
            _ => return,
        };
        self.add_labelled(ADMISSION, kind);
    }

    fn add_api_service(&mut self, service: Node<'_>) {
        self.add_server(service);

        let api = Api::of_fields(service);
        let name = format!("{}.{}", api.version, api.group);
        let item = FootprintItem::new(RemovedWith::Csv, API_SERVICES, "APIService");
        self.items.insert(item.named(&name));
    }

    /// What lets the API server call the deployment behind a webhook or an API service.
    fn add_server(&mut self, entry: Node<'_>) {
        let deployment = entry.field("deploymentName").text().replace('.', "-");
        let service = format!("{deployment}-service");
        let certificate = format!("{service}-cert");

        self.add_owned("v1", "Service", &service);
        self.add_owned("v1", "Secret", &certificate);
        self.add_owned(RBAC, "Role", &certificate);
        self.add_owned(RBAC, "RoleBinding", &certificate);
        self.items.extend([
            FootprintItem::new(RemovedWith::Csv, RBAC, "ClusterRoleBinding")
                .named(&format!("{service}-system:auth-delegator")),
            FootprintItem::new(RemovedWith::Nothing, RBAC, "RoleBinding")
                .inside("kube-system")
                .named(&format!("{service}-auth-reader")),
        ]);
    }

    fn add_shipped_object(&mut self, object: &Manifest) {
        let kind = object.kind();
        let is_cluster_wide = !object.is_namespaced();

        // OLM makes the CSV the owner of no account, role or binding that is shipped, nor of
        // anything outside the namespace.
        let is_left = is_cluster_wide || matches!(kind, "ServiceAccount" | "Role" | "RoleBinding");
        let removed_with = if is_left {
            RemovedWith::Nothing
        } else {
            RemovedWith::Csv
        };

        let mut item = FootprintItem::new(removed_with, object.sent_as(), kind);
        if !is_cluster_wide {
            item = item.inside(self.namespace);
        }
        self.items.insert(item.named(&object.metadata().name()));
    }

    /// A CRD, and the custom resources that users create of it.
    fn add_crd(&mut self, crd: Crd<'_>) {
        let name = crd.name().text();
        let definition = FootprintItem::new(RemovedWith::Crd, CRDS, CRD_KIND);
        self.items.insert(definition.named(&name));

        let version = crd.storage_version().unwrap_or_default();
        let api = Api::new(&crd.group(), &version, &crd.kind());
        self.items
            .insert(FootprintItem::of_users(RemovedWith::Crd, &name, &api));
    }

    /// The roles with which OLM lets users reach an owned CRD's objects.
    fn add_roles_for_crd(&mut self, entry: Node<'_>) {
        let crd = entry.field("name").text();
        let version = entry.field("version").text();

        for access in ["admin", "edit", "view", "crdview"] {
            let role = FootprintItem::new(RemovedWith::Crd, RBAC, "ClusterRole");
            self.items
                .insert(role.named(&format!("{crd}-{version}-{access}")));
        }
    }
}

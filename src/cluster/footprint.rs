//! What an install creates, and which step of an uninstall takes each thing away.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::facts::{Query, escaped, items, name_of, namespace_of, path, text};
use super::{CRDS, Install, OLM, RBAC};
use crate::bundle::{Bundle, CRD_KIND, CSV_KIND, Csv};
use crate::kube::split_api_version;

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
    version: String,
    #[serde(skip)]
    found_by: Search,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Search {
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

fn item(removed_with: Step, api: &str, kind: &str, namespace: Option<&str>, name: Option<&str>) -> Item {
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
        resource: format!("{}.{group}", kind.to_lowercase()).trim_end_matches('.').to_owned(),
        version: version.to_owned(),
        found_by: Search::Name,
    }
}

/// From the bundle alone.
pub(crate) fn expected(bundle: &Bundle, csv: Csv<'_>, namespace: &str) -> Vec<Item> {
    let (mut plan, package) = (Plan { items: BTreeSet::new(), namespace }, bundle.package().unwrap_or_default());
    let (here, name) = (Some(namespace), csv.name().text());
    plan.items.extend([
        Item { found_by: Search::Subscription, ..item(Step::Subscription, OLM, "Subscription", here, Some(package)) },
        Item { found_by: Search::Subscription, ..item(Step::Subscription, OLM, "InstallPlan", here, None) },
        item(Step::Csv, OLM, CSV_KIND, here, Some(&name)),
        item(Step::Csv, "operators.coreos.com/v2", "OperatorCondition", here, Some(&name)),
        item(Step::Nothing, "operators.coreos.com/v1", "Operator", None, Some(&format!("{package}.{namespace}"))),
        Item { found_by: Search::Kind, ..item(Step::Nothing, "operators.coreos.com/v1", "OperatorGroup", here, None) },
    ]);
    plan.add_workloads(csv);
    for object in bundle.objects() {
        let is_global =
            ["ClusterRole", "PriorityClass", "Console"].iter().any(|start| object.kind().starts_with(start));
        // OLM makes the CSV the owner of no account, role or binding that is shipped, nor of anything outside the namespace.
        let is_left = is_global || matches!(object.kind(), "ServiceAccount" | "Role" | "RoleBinding");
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
        let (name, api) = (crd.name().text(), format!("{}/{}", crd.group(), crd.storage_version().unwrap_or_default()));
        plan.items.insert(item(Step::Crd, CRDS, CRD_KIND, None, Some(&name)));
        plan.items.insert(Item {
            is_data: true,
            resource: name.into_owned(),
            found_by: Search::Kind,
            ..item(Step::Crd, &api, &crd.kind(), None, None)
        });
    }
    for (owned, suffix) in
        csv.owned_crds().flat_map(|owned| ["admin", "edit", "view", "crdview"].map(|suffix| (owned, suffix)))
    {
        let name = format!("{}-{}-{suffix}", owned.field("name").text(), owned.field("version").text());
        plan.items.insert(item(Step::Crd, RBAC, "ClusterRole", None, Some(&name)));
    }
    plan.items.into_iter().collect()
}

impl Plan<'_> {
    /// What OLM makes of the CSV.
    fn add_workloads(&mut self, csv: Csv<'_>) {
        let (here, name) = (Some(self.namespace), csv.name().text());
        let owned = |api, kind| Item {
            found_by: Search::Labels(format!("olm.owner={name},olm.owner.namespace={}", self.namespace)),
            ..item(Step::Csv, api, kind, None, None)
        };
        let named = |api, kind, name: &str| item(Step::Csv, api, kind, here, Some(name));
        let copies = format!("olm.copiedFrom={}", self.namespace);
        self.items.insert(Item {
            is_copy: true,
            found_by: Search::Labels(copies),
            ..item(Step::Csv, OLM, CSV_KIND, None, Some(&name))
        });
        self.items.extend(
            csv.deployments().map(|deployment| named("apps/v1", "Deployment", &deployment.field("name").text())),
        );
        for (permission, is_cluster_wide) in csv.permissions() {
            let account = permission.field("serviceAccountName").text();
            self.items.extend((account != "default").then(|| named("v1", "ServiceAccount", &account)));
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
            let service = format!("{}-service", server.field("deploymentName").text().replace('.', "-"));
            let certificate = format!("{service}-cert");
            self.items.extend([
                named("v1", "Service", &service),
                named("v1", "Secret", &certificate),
                named(RBAC, "Role", &certificate),
                named(RBAC, "RoleBinding", &certificate),
                item(Step::Csv, RBAC, "ClusterRoleBinding", None, Some(&format!("{service}-system:auth-delegator"))),
                item(Step::Nothing, RBAC, "RoleBinding", Some("kube-system"), Some(&format!("{service}-auth-reader"))),
            ]);
            self.items.extend(match server.field("type").str() {
                "ValidatingAdmissionWebhook" => {
                    Some(owned("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"))
                }
                "MutatingAdmissionWebhook" => {
                    Some(owned("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"))
                }
                _ => None,
            });
        }
        let names =
            services.map(|service| format!("{}.{}", service.field("version").text(), service.field("group").text()));
        self.items
            .extend(names.map(|name| item(Step::Csv, "apiregistration.k8s.io/v1", "APIService", None, Some(&name))));
    }
}

/// What is really there, and what the cluster would not show.
pub(crate) fn live(install: &Install<'_>) -> Vec<Item> {
    let mut found = BTreeSet::new();
    for expected in expected(install.bundle, install.csv, install.namespace) {
        match expected.find(install) {
            Ok(objects) => found.extend(objects.into_iter().map(|object| expected.as_found(object))),
            Err(why) => _ = found.insert(Item { unknown: Some(why), ..expected }),
        }
    }
    let is_group = |item: &&Item| item.kind == "OperatorGroup";
    for group in Vec::from_iter(found.iter().filter(is_group).filter_map(|group| group.name.clone())) {
        let labels =
            format!("olm.owner={group},olm.owner.namespace={},olm.owner.kind=OperatorGroup", install.namespace);
        let roles = Item { found_by: Search::Labels(labels), ..item(Step::Nothing, RBAC, "ClusterRole", None, None) };
        found.extend(roles.find(install).unwrap_or_default().into_iter().map(|role| roles.as_found(role)));
    }
    // What is known to stay may have the CSV's labels too.
    let mut seen = BTreeSet::new();
    let distinct = found
        .into_iter()
        .rev()
        .filter(|item| seen.insert((item.resource.clone(), item.namespace.clone(), item.name.clone())));
    BTreeSet::from_iter(distinct).into_iter().collect()
}

impl Item {
    fn as_found(&self, object: &Value) -> Self {
        Self {
            namespace: Some(namespace_of(object).to_owned()).filter(|namespace| !namespace.is_empty()),
            name: Some(name_of(object).to_owned()),
            finalizers: items(&object["metadata"]["finalizers"]).iter().map(|name| text(name).to_owned()).collect(),
            is_copy: self.kind == CSV_KIND && object["metadata"]["labels"].get("olm.copiedFrom").is_some(),
            found_by: Search::Name,
            ..self.clone()
        }
    }

    fn find<'a>(&self, install: &Install<'a>) -> Result<Vec<&'a Value>, String> {
        let (facts, namespace) = (install.facts, self.namespace.as_deref().unwrap_or_default());
        let Some((api, plural)) = self.served_as(install)? else { return Ok(Vec::new()) };
        let list = path(&api, namespace, plural);
        let names = |query: String| facts.listed(Query::Names(format!("{list}{query}"))).map(Vec::from_iter);
        Ok(match (&self.found_by, self.name.as_deref()) {
            // Only metadata, so that no Secret's content is read.
            (Search::Name, name) => {
                names(format!("?fieldSelector={}", escaped(&format!("metadata.name={}", name.unwrap_or_default()))))?
            }
            (Search::Kind, _) => names(String::new())?,
            (Search::Labels(selector), name) => {
                let labelled = names(format!("?labelSelector={}", escaped(selector)))?.into_iter();
                labelled.filter(|object| name.is_none_or(|name| name_of(object) == name)).collect()
            }
            (Search::Subscription, _) => {
                let name = install.csv.name().text();
                let is_own = |object: &&Value| {
                    install.bundle.package() == object["spec"]["name"].as_str() && object["spec"]["name"].is_string()
                        || items(&object["spec"]["clusterServiceVersionNames"]).iter().any(|listed| *listed == *name)
                };
                facts.list(&api, namespace, plural)?.iter().filter(is_own).collect()
            }
        })
    }

    /// The API and plural. Another release's CRD may serve other versions than this bundle's.
    fn served_as<'a>(&self, install: &Install<'a>) -> Result<Option<(String, &'a str)>, String> {
        let mut api = format!("{}/{}", self.group, self.version);
        if self.is_data && install.facts.resource(&api, &self.kind).known()?.is_none() {
            let versions = install.crd(&self.resource)?.map_or(&[][..], |crd| items(&crd["spec"]["versions"]));
            let Some(served) = versions.iter().find(|version| version["served"] == true) else { return Ok(None) };
            api = format!("{}/{}", self.group, text(&served["name"]));
        }
        Ok(install.facts.resource(&api, &self.kind).known()?.map(|resource| (api, text(&resource["name"]))))
    }
}

/// What someone about to uninstall should know.
pub(crate) fn cautions(install: &Install<'_>, items: &[Item]) -> Vec<String> {
    let mut cautions = Vec::new();
    let is_installed = items.iter().any(|item| item.kind == CSV_KIND && !item.is_copy);
    let held = items.iter().filter(|item| item.is_data && !item.finalizers.is_empty()).count();
    let held_words = format!("{held} of the custom resources {} finalizers", if held == 1 { "has" } else { "have" });
    cautions.extend(match (is_installed, held) {
        (true, 0) => None,
        (true, _) => {
            Some(format!("{held_words}: delete those while the operator runs, or their CRD will hang in Terminating"))
        }
        (false, 0) => Some(format!("{} is not in {}", install.csv.name().text(), install.namespace)),
        (false, _) => Some(format!(
            "{held_words}, and {} is not in {}: deleting those hangs until an operator clears them",
            install.csv.name().text(),
            install.namespace
        )),
    });
    match other_users(install) {
        Ok(others) => {
            cautions.extend(others.into_iter().map(|other| {
                format!("{other} uses these CRDs too, so the commands leave them and their objects alone")
            }))
        }
        Err(why) => cautions.push(format!("whether other operators use these CRDs is unknown: {why}")),
    }
    cautions
}

/// The other CSVs that own or require one of the bundle's CRDs.
pub(crate) fn other_users(install: &Install<'_>) -> Result<Vec<String>, String> {
    let uses = |other: &&Value| {
        let mut described =
            ["owned", "required"].iter().flat_map(|list| items(&other["spec"]["customresourcedefinitions"][list]));
        (name_of(other), namespace_of(other)) != (&install.csv.name().text(), install.namespace)
            && described.any(|crd| install.bundle.crds().any(|own| own.name().text() == text(&crd["name"])))
    };
    Ok(install
        .csvs("")?
        .iter()
        .filter(uses)
        .map(|other| format!("{} in {}", name_of(other), namespace_of(other)))
        .collect())
}

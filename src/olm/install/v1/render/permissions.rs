//! The service accounts, roles and bindings for a CSV's permissions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::object::without_nulls;
use super::{InstallSettings, Rendered, names};
use crate::kube::rbac::{self, PolicyRule};
use crate::olm::bundle::{Csv, PermissionEntry};
use crate::olm::install::RBAC;
use crate::yaml::Node;
use crate::yaml::write::json::{compact, with_html_escapes};

const DEFAULT_ACCOUNT: &str = "default";

pub(super) fn objects<'a>(csv: Csv<'a>, settings: &'a InstallSettings) -> Vec<Rendered<'a>> {
    let mut accounts = BTreeMap::new();
    for entry in csv.permission_entries() {
        accounts.entry(account_of(entry)).or_insert(entry.account());
    }
    // Every namespace has this one.
    accounts.remove(DEFAULT_ACCOUNT);

    let mut objects = Vec::new();
    for (name, origin) in accounts {
        let account = Rendered::generated("v1", "ServiceAccount", &name, origin, || json!({}));
        objects.push(account.inside(Some(settings.install_namespace())));
    }
    for entry in csv.permission_entries() {
        objects.extend(role_and_binding(csv, entry, settings));
    }
    objects
}

fn account_of(entry: PermissionEntry<'_>) -> Cow<'_, str> {
    let name = entry.account().text();
    if name.is_empty() {
        DEFAULT_ACCOUNT.into()
    } else {
        name
    }
}

fn role_and_binding<'a>(
    csv: Csv<'a>,
    entry: PermissionEntry<'a>,
    settings: &'a InstallSettings,
) -> [Rendered<'a>; 2] {
    let watched = settings.watch_namespace.as_deref();
    let mut permission = HashedPermission::of(entry);
    if !entry.is_cluster_wide && watched.is_none() {
        permission.let_it_see_namespaces();
    }

    let (role_kind, binding_kind, namespace) = if entry.is_cluster_wide || watched.is_none() {
        ("ClusterRole", "ClusterRoleBinding", None)
    } else {
        ("Role", "RoleBinding", watched)
    };

    let account = account_of(entry);
    let base = format!("{}-{account}", csv.name().text());
    let name = names::joined(&base, &permission.hash());

    let binding = rbac::binding_body(role_kind, &name, &account, settings.install_namespace());
    let role = move || without_nulls(json!({"rules": permission.rules}));
    let origin = entry.account();
    [
        Rendered::generated(RBAC, role_kind, &name, origin, role).inside(namespace),
        Rendered::generated(RBAC, binding_kind, &name, origin, move || binding.clone())
            .inside(namespace),
    ]
}

/// A permission with its fields in the order of Go's type, since its role is named by a hash of
/// that text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HashedPermission<'a> {
    service_account_name: Cow<'a, str>,
    rules: Option<Vec<HashedRule>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct HashedRule {
    verbs: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    api_groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_names: Vec<String>,
    #[serde(rename = "nonResourceURLs", skip_serializing_if = "Vec::is_empty")]
    non_resource_urls: Vec<String>,
}

impl<'a> HashedPermission<'a> {
    fn of(entry: PermissionEntry<'a>) -> Self {
        let rules = entry.rules().set();
        Self {
            service_account_name: entry.account().text(),
            rules: rules.map(|rules| rules.items().map(HashedRule::of).collect()),
        }
    }

    /// An operator that watches every namespace may need to know which there are.
    fn let_it_see_namespaces(&mut self) {
        self.rules.get_or_insert_default().push(HashedRule {
            verbs: Some(vec!["get".into(), "list".into(), "watch".into()]),
            api_groups: vec![String::new()],
            resources: vec!["namespaces".into()],
            ..HashedRule::default()
        });
    }

    fn hash(&self) -> String {
        names::hash(&(with_html_escapes(&compact(self)) + "\n"))
    }
}

impl HashedRule {
    fn of(node: Node<'_>) -> Self {
        let rule = PolicyRule::of(node);
        Self {
            verbs: node.field("verbs").is_set().then_some(rule.verbs),
            api_groups: rule.api_groups,
            resources: rule.resources,
            resource_names: rule.resource_names,
            non_resource_urls: rule.non_resource_urls,
        }
    }
}

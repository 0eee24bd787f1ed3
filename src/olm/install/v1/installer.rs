//! The account that OLM v1 installs a bundle as, with the least permissions that it needs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{EXTENSION_KIND, EXTENSIONS, Extension, Rendered};
use crate::kube::rbac::{self, PolicyRule};
use crate::kube::split_api_version;
use crate::olm::install::{RBAC, items, text};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// Where rules hold: in one namespace, or everywhere.
type RuleScope = Option<String>;

/// The service account of a ClusterExtension.
pub(crate) struct Installer<'a> {
    extension_name: &'a str,
    /// The version to install.
    extension: &'a Extension<'a>,
    /// The name of the account, and of its roles and bindings.
    name: String,
    rules: BTreeMap<RuleScope, BTreeSet<PolicyRule>>,
    /// The names of the objects of each group and resource.
    managed: BTreeMap<(RuleScope, String, String), BTreeSet<String>>,
    /// The ClusterRoles that gather the rules of others. Creating one takes `escalate`.
    pub(crate) aggregated_roles: BTreeSet<String>,
}

impl<'a> Installer<'a> {
    /// For the first of `versions`. An upgrade also changes and deletes what the others have made.
    pub(crate) fn new(extension_name: &'a str, versions: &[&'a Extension<'a>]) -> Self {
        let mut installer = Self {
            extension_name,
            extension: versions[0],
            name: unused_name(extension_name, versions),
            rules: BTreeMap::new(),
            managed: BTreeMap::new(),
            aggregated_roles: BTreeSet::new(),
        };

        let (group, _) = split_api_version(EXTENSIONS);
        let finalizers = rule(&["update"], group, "clusterextensions/finalizers");
        installer.grant(None, named(finalizers, [extension_name.to_owned()]));
        for version in versions {
            installer.add_version(version);
        }
        installer.grant_for_managed();
        installer
    }

    fn grant(&mut self, scope: RuleScope, rule: PolicyRule) {
        self.rules.entry(scope).or_default().insert(rule);
    }

    fn add_version(&mut self, version: &Extension<'_>) {
        let objects = version.objects.iter();
        let own: BTreeSet<(&str, &str)> = objects.map(|own| (&*own.kind, &*own.name)).collect();

        for object in &version.objects {
            let (group, _) = split_api_version(&object.api_version);
            let resource = (object.namespace.clone(), group.into(), plural(&object.kind));
            let names = self.managed.entry(resource).or_default();
            names.insert(object.name.clone());

            match (group, &*object.kind) {
                (RBAC_GROUP, "Role" | "ClusterRole") => self.add_role(object),
                (RBAC_GROUP, _) => self.add_binding(object, &own),
                _ => {}
            }
        }
    }

    /// The API server lets an account give only the rights that it has.
    fn add_role(&mut self, object: &Rendered<'_>) {
        let role = object.to_json();
        for rule in items(&role["rules"]) {
            self.grant(object.namespace.clone(), PolicyRule::from_json(rule));
        }

        if !role["aggregationRule"].is_null() {
            self.aggregated_roles.insert(object.name.clone());
            self.grant(None, rule(&["escalate"], RBAC_GROUP, "clusterroles"));
        }
    }

    /// The rules of a role from elsewhere are not known, so binding it takes a right of its own.
    fn add_binding(&mut self, object: &Rendered<'_>, own: &BTreeSet<(&str, &str)>) {
        let role = &object.to_json()["roleRef"];
        let (kind, name) = (text(&role["kind"]), text(&role["name"]));
        if !own.contains(&(kind, name)) {
            let bind = rule(&["bind"], RBAC_GROUP, &plural(kind));
            self.grant(object.namespace.clone(), named(bind, [name.to_owned()]));
        }
    }

    /// No rule can limit `list`, `watch` or `create` to a name, and OLM v1 watches all namespaces.
    fn grant_for_managed(&mut self) {
        for ((scope, group, resource), names) in std::mem::take(&mut self.managed) {
            self.grant(None, rule(&["list", "watch"], &group, &resource));
            self.grant(scope.clone(), rule(&["create"], &group, &resource));

            let by_name = rule(&["get", "update", "patch", "delete"], &group, &resource);
            self.grant(scope, named(by_name, names));
        }
    }

    /// The account, and a role and a binding for each place where it has rights.
    pub(crate) fn objects(&self) -> Vec<Value> {
        let home = self.extension.settings.install_namespace();
        let mut objects = vec![self.object("v1", "ServiceAccount", Some(home), json!({}))];

        for (scope, rules) in &self.rules {
            let kind = if scope.is_some() {
                "Role"
            } else {
                "ClusterRole"
            };
            let binding = rbac::binding_body(kind, &self.name, &self.name, home);
            objects.extend([
                self.object(RBAC, kind, scope.as_deref(), json!({"rules": rules})),
                self.object(RBAC, &format!("{kind}Binding"), scope.as_deref(), binding),
            ]);
        }
        objects
    }

    fn object(&self, api: &str, kind: &str, namespace: Option<&str>, mut body: Value) -> Value {
        body["apiVersion"] = api.into();
        body["kind"] = kind.into();
        body["metadata"]["name"] = self.name.as_str().into();
        if let Some(namespace) = namespace {
            body["metadata"]["namespace"] = namespace.into();
        }
        body
    }

    /// The ClusterExtension that installs as this account. It asks for exactly this version, since
    /// the next may need other permissions.
    pub(crate) fn cluster_extension(&self) -> Value {
        let bundle = self.extension.loaded.written();
        let settings = self.extension.settings;

        let mut catalog = json!({"packageName": self.extension.usual_name()});
        if let Some(version) = bundle.version() {
            catalog["version"] = version.into();
        }
        let mut spec = json!({
            "namespace": settings.install_namespace(),
            "serviceAccount": {"name": self.name},
            "source": {"sourceType": "Catalog", "catalog": catalog},
        });
        if let Some(watched) = &settings.watch_namespace {
            spec["config"] = json!({"configType": "Inline", "inline": {"watchNamespace": watched}});
        }

        json!({
            "apiVersion": EXTENSIONS,
            "kind": EXTENSION_KIND,
            "metadata": {"name": self.extension_name},
            "spec": spec,
        })
    }
}

/// Helm refuses to install an object that exists, so the installer's must not be the bundle's.
fn unused_name(extension_name: &str, versions: &[&Extension<'_>]) -> String {
    let objects = versions.iter().flat_map(|version| &version.objects);
    let taken: BTreeSet<&str> = objects.map(|object| &*object.name).collect();

    let mut name = format!("{extension_name}-installer");
    let mut number = 1;
    while taken.contains(&*name) {
        number += 1;
        name = format!("{extension_name}-installer-{number}");
    }
    name
}

fn rule(verbs: &[&str], group: &str, resource: &str) -> PolicyRule {
    PolicyRule {
        api_groups: vec![group.to_owned()],
        resources: vec![resource.to_owned()],
        verbs: verbs.iter().map(|&verb| verb.to_owned()).collect(),
        ..PolicyRule::default()
    }
}

fn named(rule: PolicyRule, names: impl IntoIterator<Item = String>) -> PolicyRule {
    PolicyRule {
        resource_names: names.into_iter().collect(),
        ..rule
    }
}

/// The resource of one of the kinds that OLM v1 applies.
fn plural(kind: &str) -> String {
    match kind {
        "NetworkPolicy" => "networkpolicies".to_owned(),
        "PriorityClass" => "priorityclasses".to_owned(),
        _ => format!("{}s", kind.to_lowercase()),
    }
}

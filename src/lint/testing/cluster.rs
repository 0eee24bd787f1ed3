//! The cluster of a rule's example: it has OLM, and the namespace `widgets` with one group.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::pointer;
use crate::base::limits::Limits;
use crate::olm::bundle::Bundle;
use crate::olm::install::{Answer, CRDS, Misfits, OLM, Query, RBAC};

pub(super) const NAMESPACE: &str = "widgets";

const USUAL_OBJECTS: [&str; 2] = [
    "{kind: Namespace, metadata: {name: widgets}}",
    "{kind: OperatorGroup, metadata: {name: all}}",
];

#[rustfmt::skip]
const RESOURCES: [ServedResource; 24] = [
    global("APIService", "apiregistration.k8s.io/v1", "apiservices"),
    namespaced("Certificate", "cert-manager.io/v1", "certificates"),
    global("ClusterExtension", "olm.operatorframework.io/v1", "clusterextensions"),
    global("ClusterRole", RBAC, "clusterroles"),
    global("ClusterRoleBinding", RBAC, "clusterrolebindings"),
    namespaced("ClusterServiceVersion", OLM, "clusterserviceversions"),
    namespaced("ClusterServiceVersion", OLM, "clusterserviceversions/status"),
    namespaced("ConfigMap", "v1", "configmaps"),
    global("CustomResourceDefinition", CRDS, "customresourcedefinitions"),
    namespaced("Deployment", "apps/v1", "deployments"),
    namespaced("InstallPlan", OLM, "installplans"),
    namespaced("LimitRange", "v1", "limitranges"),
    global("Namespace", "v1", "namespaces"),
    namespaced("OperatorCondition", "operators.coreos.com/v2", "operatorconditions"),
    namespaced("OperatorGroup", "operators.coreos.com/v1", "operatorgroups"),
    namespaced("Pod", "v1", "pods"),
    global("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses"),
    namespaced("ResourceQuota", "v1", "resourcequotas"),
    namespaced("RoleBinding", RBAC, "rolebindings"),
    namespaced("Secret", "v1", "secrets"),
    namespaced("Service", "v1", "services"),
    namespaced("ServiceAccount", "v1", "serviceaccounts"),
    namespaced("Subscription", OLM, "subscriptions"),
    namespaced("Widget", "acme.example/v1", "widgets"),
];

/// How an example's cluster differs from the usual one.
#[derive(Default)]
pub(super) struct ExampleCluster {
    /// As YAML. One with the name of a usual object replaces it.
    pub(super) objects: Vec<&'static str>,
    /// The plurals of the resources that the cluster lacks.
    pub(super) unserved: Vec<&'static str>,
    /// The plurals of the resources that the user may not read.
    pub(super) forbidden: Vec<&'static str>,
    pub(super) by_hand: bool,
}

struct ServedResource {
    kind: &'static str,
    api: &'static str,
    plural: &'static str,
    is_namespaced: bool,
}

/// An object, with the paths of the two lists that have it.
struct ServedObject {
    in_all_namespaces: String,
    in_own_namespace: String,
    value: Value,
}

impl ExampleCluster {
    pub(super) fn answer(&self, query: &Query, bundle: &Bundle) -> Answer<Value> {
        let path = query.path().split('?').next().unwrap();
        if self.forbidden.iter().any(|plural| path.contains(plural)) {
            return Answer::Unknown("it is forbidden".into());
        }

        match query {
            Query::Object(_) => self.get(path),
            Query::List(_) | Query::Names(_) => Answer::Found(self.list(path).into()),
            Query::Fit { version, .. } => {
                let crd = bundle.crds().next().unwrap();
                let schema = crd.schema_of(version).unwrap();

                let mut misfits = Misfits::default();
                for object in self.list(path) {
                    misfits.add(&object, schema, &Limits::default());
                }
                Answer::Found(json!(misfits))
            }
        }
    }

    /// An object, or what discovery says of an API.
    fn get(&self, path: &str) -> Answer<Value> {
        let resources: Vec<Value> = self
            .served()
            .filter(|resource| resource.api_path() == path)
            .map(|resource| {
                json!({
                    "kind": resource.kind,
                    "name": resource.plural,
                    "namespaced": resource.is_namespaced,
                })
            })
            .collect();
        if !resources.is_empty() {
            return Answer::Found(json!({"resources": resources}));
        }

        match self.objects_by_path().remove(path) {
            Some(object) => Answer::Found(object.value),
            None => Answer::Absent,
        }
    }

    fn list(&self, path: &str) -> Vec<Value> {
        self.objects_by_path()
            .into_values()
            .filter(|object| object.in_all_namespaces == path || object.in_own_namespace == path)
            .map(|object| object.value)
            .collect()
    }

    fn served(&self) -> impl Iterator<Item = &ServedResource> {
        RESOURCES
            .iter()
            .filter(|resource| !self.unserved.contains(&resource.plural))
    }

    fn objects_by_path(&self) -> BTreeMap<String, ServedObject> {
        let mut objects = BTreeMap::new();
        for yaml in USUAL_OBJECTS.iter().chain(&self.objects) {
            let value = pointer::parse(yaml);
            let Some(resource) = self.served().find(|served| value["kind"] == served.kind) else {
                continue;
            };

            let object = resource.serve(value);
            let name = object.value["metadata"]["name"]
                .as_str()
                .unwrap_or_default();
            objects.insert(format!("{}/{name}", object.in_own_namespace), object);
        }
        objects
    }
}

impl ServedResource {
    fn api_path(&self) -> String {
        let root = if self.api == "v1" { "api" } else { "apis" };
        format!("/{root}/{}", self.api)
    }

    fn serve(&self, mut value: Value) -> ServedObject {
        let in_all_namespaces = format!("{}/{}", self.api_path(), self.plural);
        let mut in_own_namespace = in_all_namespaces.clone();

        if self.is_namespaced {
            let written = value["metadata"]["namespace"].as_str();
            let namespace = written.unwrap_or(NAMESPACE).to_owned();
            in_own_namespace =
                format!("{}/namespaces/{namespace}/{}", self.api_path(), self.plural);
            value["metadata"]["namespace"] = namespace.into();
        }

        ServedObject {
            in_all_namespaces,
            in_own_namespace,
            value,
        }
    }
}

const fn global(kind: &'static str, api: &'static str, plural: &'static str) -> ServedResource {
    ServedResource {
        kind,
        api,
        plural,
        is_namespaced: false,
    }
}

const fn namespaced(kind: &'static str, api: &'static str, plural: &'static str) -> ServedResource {
    ServedResource {
        is_namespaced: true,
        ..global(kind, api, plural)
    }
}

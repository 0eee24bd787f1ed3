//! Answers a rule's questions about the cluster of its example: OLM, and the namespace `widgets` with one group.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::limits::Limits;
use crate::lint::rule::example::Edit;
use crate::olm::bundle::Bundle;
use crate::olm::install::{Answer, CRDS, Misfits, OLM, Query, RBAC, name_of, path};
use crate::yaml::Document;

pub(crate) const NAMESPACE: &str = "widgets";
/// The kind, API and plural, and whether it is namespaced.
const RESOURCES: [(&str, &str, &str, bool); 15] = [
    (
        "APIService",
        "apiregistration.k8s.io/v1",
        "apiservices",
        false,
    ),
    ("ClusterRole", RBAC, "clusterroles", false),
    ("ClusterRoleBinding", RBAC, "clusterrolebindings", false),
    ("ClusterServiceVersion", OLM, "clusterserviceversions", true),
    (
        "ClusterServiceVersion",
        OLM,
        "clusterserviceversions/status",
        true,
    ),
    (
        "CustomResourceDefinition",
        CRDS,
        "customresourcedefinitions",
        false,
    ),
    ("Deployment", "apps/v1", "deployments", true),
    ("Namespace", "v1", "namespaces", false),
    (
        "OperatorCondition",
        "operators.coreos.com/v2",
        "operatorconditions",
        true,
    ),
    (
        "OperatorGroup",
        "operators.coreos.com/v1",
        "operatorgroups",
        true,
    ),
    (
        "PriorityClass",
        "scheduling.k8s.io/v1",
        "priorityclasses",
        false,
    ),
    ("RoleBinding", RBAC, "rolebindings", true),
    ("Service", "v1", "services", true),
    ("ServiceAccount", "v1", "serviceaccounts", true),
    ("Widget", "acme.example/v1", "widgets", true),
];

pub(crate) fn answer(query: &Query, edits: &[Edit], bundle: &Bundle) -> Answer<Value> {
    let asked = query.path().split('?').next().unwrap();
    if edits
        .iter()
        .any(|edit| matches!(edit, Edit::Forbidden(plural) if asked.contains(plural)))
    {
        return Answer::Unknown("it is forbidden".into());
    }
    let served = RESOURCES.iter().filter(|(.., plural, _)| {
        !edits
            .iter()
            .any(|edit| matches!(edit, Edit::Unserved(name) if name == plural))
    });
    let added = edits.iter().filter_map(|edit| {
        if let Edit::Cluster(yaml) = edit {
            Some(*yaml)
        } else {
            None
        }
    });
    let mut objects = BTreeMap::new();
    for yaml in [
        "{kind: Namespace, metadata: {name: widgets}}",
        "{kind: OperatorGroup, metadata: {name: all}}",
    ]
    .into_iter()
    .chain(added)
    {
        let mut object = if yaml.is_empty() {
            Value::Null
        } else {
            json!(Document::of(yaml).root())
        };
        let Some((_, api, plural, is_namespaced)) =
            served.clone().find(|(kind, ..)| object["kind"] == *kind)
        else {
            continue;
        };
        let namespace = if *is_namespaced {
            object["metadata"]["namespace"]
                .as_str()
                .unwrap_or(NAMESPACE)
        } else {
            ""
        }
        .to_owned();
        object["metadata"]["namespace"] = namespace.as_str().into();
        objects.insert(
            format!("{}/{}", path(api, &namespace, plural), name_of(&object)),
            (path(api, "", plural), object),
        );
    }
    let listed = objects
        .iter()
        .filter(|(own, (all, _))| all == asked || own.rsplit_once('/').unwrap().0 == asked)
        .map(|(_, (_, object))| object);
    let resources = served
        .filter(|(_, api, ..)| path(api, "", "") == format!("{asked}/"))
        .map(|(kind, _, name, _)| json!({"kind": kind, "name": name}));
    match (query, Vec::from_iter(resources)) {
        (Query::Object(_), resources) if !resources.is_empty() => {
            Answer::Found(json!({"resources": resources}))
        }
        (Query::Object(_), _) => objects
            .get(asked)
            .map_or(Answer::Absent, |(_, object)| Answer::Found(object.clone())),
        (Query::List(_) | Query::Names(_), _) => Answer::Found(listed.cloned().collect()),
        (Query::Fit { version, .. }, _) => {
            let (mut misfits, schema) = (
                Misfits::default(),
                bundle.crds().next().unwrap().schema_of(version).unwrap(),
            );
            listed.for_each(|object| misfits.add(object, schema, &Limits::default()));
            Answer::Found(json!(misfits))
        }
    }
}

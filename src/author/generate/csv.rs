//! Fills in the base with what the project's other objects say.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::input::{InputKind, InputObject, ProjectInput};
use super::permissions::Permissions;
use super::remarks::Remarks;
use super::{base, related_images, webhooks};
use crate::base::wording::quote;
use crate::olm::bundle::{CREATED_AT, Crd, Csv, Examples};
use crate::yaml::write::json;

const EXAMPLES: &str = Examples::KEY;

/// What the CSV says beside the project's objects.
pub(crate) struct CsvSettings<'a> {
    pub(crate) package: &'a str,
    /// Without one, the base keeps its name and version.
    pub(crate) version: Option<&'a str>,
    pub(crate) builder: &'a str,
    pub(crate) project_layout: &'a str,
}

/// The CSV, all but its [creation time](set_creation_time).
pub(crate) fn make_csv(
    input: &ProjectInput,
    base: Option<&InputObject>,
    permissions: &Permissions<'_>,
    settings: &CsvSettings<'_>,
    remarks: &mut Remarks,
) -> Value {
    let mut csv = match base {
        Some(base) => base.value.clone(),
        None => base::placeholder(settings.package),
    };
    let base = base.map(|base| Csv::new(&base.manifest));

    if let Some(version) = settings.version {
        csv["metadata"]["name"] = format!("{}.v{version}", settings.package).into();
        csv["spec"]["version"] = version.into();
    }

    let annotations = &mut csv["metadata"]["annotations"];
    annotations[EXAMPLES] = examples(input, base, remarks).into();
    annotations["operators.operatorframework.io/builder"] = settings.builder.into();
    annotations["operators.operatorframework.io/project_layout"] = settings.project_layout.into();

    let spec = &mut csv["spec"];
    spec["install"] = install(input, permissions);

    let definitions = &mut spec["customresourcedefinitions"];
    let owned = owned_crds(input, &definitions["owned"]);
    if let Some(base) = base {
        tell_of_lost_crds(base, &owned, remarks);
    }
    set_list(definitions, "owned", owned);

    let related = related_images::entries(input, &spec["relatedImages"], remarks);
    set_list(spec, "relatedImages", related);
    let webhooks = webhooks::definitions(input, remarks);
    set_list(spec, "webhookdefinitions", webhooks);

    if spec["cleanup"]["enabled"] != true {
        remove(spec, "cleanup");
    }
    remove(&mut csv, "status");
    remove_creation_timestamps(&mut csv);
    csv
}

/// Sets `createdAt` to `now`, unless the CSV is otherwise the same as the earlier one.
pub(crate) fn set_creation_time(csv: &mut Value, earlier: Option<&Value>, now: &str) {
    if let Some(earlier) = earlier
        && let Some(then) = earlier["metadata"]["annotations"][CREATED_AT].as_str()
    {
        csv["metadata"]["annotations"][CREATED_AT] = then.into();
        if csv == earlier {
            return;
        }
    }
    csv["metadata"]["annotations"][CREATED_AT] = now.into();
}

/// The objects of the project's own APIs, as JSON.
fn examples(input: &ProjectInput, base: Option<Csv<'_>>, remarks: &mut Remarks) -> String {
    let is_example = input.example_test();
    let examples: Vec<&Value> = input
        .distinct(InputKind::Other)
        .into_iter()
        .filter(|object| is_example(object))
        .map(|object| &object.value)
        .collect();

    if examples.is_empty()
        && let Some(written) = base.map(|base| base.annotations().get(EXAMPLES))
        && written.str().contains('{')
    {
        let message = format!(
            "the base's `{EXAMPLES}` is emptied, since examples are taken from the input; \
             add each as an object"
        );
        remarks.loss(written.key(), message);
    }
    json::with_html_escapes(&json::indented_by_two(&examples))
}

fn install(input: &ProjectInput, permissions: &Permissions<'_>) -> Value {
    let deployments = input.distinct(InputKind::Deployment);
    let deployments: Vec<Value> = deployments.into_iter().map(deployment_entry).collect();

    let mut spec = json!({"deployments": deployments});
    set_list(&mut spec, "permissions", permissions.namespaced_entries());
    set_list(
        &mut spec,
        "clusterPermissions",
        permissions.cluster_wide_entries(),
    );
    json!({"strategy": "deployment", "spec": spec})
}

fn deployment_entry(deployment: &InputObject) -> Value {
    let mut spec = deployment.value["spec"].clone();
    for container in items_mut(spec.pointer_mut("/template/spec/containers")) {
        for variable in items_mut(container.get_mut("env")) {
            follow_target_namespaces(variable);
        }
    }

    let mut entry = json!({"name": deployment.name(), "spec": spec});
    if let Some(labels) = deployment.value["metadata"].get("labels") {
        entry["label"] = labels.clone();
    }
    entry
}

/// Under OLM, the namespaces to watch are those that OLM notes on the pod.
fn follow_target_namespaces(variable: &mut Value) {
    if variable["name"] == "WATCH_NAMESPACE" {
        let path = "metadata.annotations['olm.targetNamespaces']";
        *variable = json!({
            "name": "WATCH_NAMESPACE",
            "valueFrom": {"fieldRef": {"fieldPath": path}},
        });
    }
}

/// An entry for each served version. Where the base describes that version, it is the base's.
fn owned_crds(input: &ProjectInput, of_base: &Value) -> Vec<Value> {
    let key_of = |entry: &Value| ["name", "version", "kind"].map(|field| entry[field].clone());
    let described = of_base.as_array().into_iter().flatten();
    let described: HashMap<_, _> = described.map(|entry| (key_of(entry), entry)).collect();

    let mut owned = Vec::new();
    for object in input.crds() {
        for api in Crd::new(&object.manifest)
            .into_iter()
            .flat_map(Crd::served_apis)
        {
            let bare = json!({"name": object.name(), "version": api.version, "kind": api.kind});
            match described.get(&key_of(&bare)) {
                Some(&entry) => owned.push(entry.clone()),
                None => owned.push(bare),
            }
        }
    }
    owned
}

fn tell_of_lost_crds(base: Csv<'_>, owned: &[Value], remarks: &mut Remarks) {
    const KEY: [&str; 3] = ["name", "version", "kind"];
    let kept: HashSet<[&str; 3]> = owned
        .iter()
        .map(|entry| KEY.map(|field| entry[field].as_str().unwrap_or_default()))
        .collect();

    for entry in base.owned_crds() {
        let [name, version, kind] = KEY.map(|field| entry.field(field).text());
        if !kept.contains(&[&*name, &*version, &*kind]) {
            let message = format!(
                "the base's description of {} is left out, since no CRD of that name in the \
                 input serves {kind} {version}",
                quote(&name)
            );
            remarks.loss(entry.field("name"), message);
        }
    }
}

fn remove_creation_timestamps(value: &mut Value) {
    if let Some(metadata) = value.get_mut("metadata") {
        remove(metadata, "creationTimestamp");
    }

    match value {
        Value::Object(map) => map.values_mut().for_each(remove_creation_timestamps),
        Value::Array(items) => items.iter_mut().for_each(remove_creation_timestamps),
        _ => {}
    }
}

/// An empty list is left out.
fn set_list(object: &mut Value, field: &str, items: Vec<Value>) {
    if items.is_empty() {
        remove(object, field);
    } else {
        object[field] = items.into();
    }
}

fn remove(object: &mut Value, field: &str) {
    if let Some(map) = object.as_object_mut() {
        map.remove(field);
    }
}

fn items_mut(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

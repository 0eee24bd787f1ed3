//! What OLM makes of a CSV, as far as the API server's verdict depends on it.

use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Required fields that Go leaves out, or writes as null, when they are absent or empty.
const NEVER_FILLED_IN: [&str; 5] = [
    "secretRef",
    "selector",
    "sideEffects",
    "keyType",
    "signerName",
];

/// OLM reads a CSV into its Go type and writes it again. A required field that was absent then has
/// its zero value, and an optional one that had its zero value is absent.
pub(super) fn pass_through_go_type(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(list) => {
            for item in list {
                pass_through_go_type(item, &schema["items"]);
            }
        }
        Value::Object(fields) => {
            let properties = &schema["properties"];
            let required = items(&schema["required"]);
            fields.retain(|name, value| {
                let is_optional = !required.contains(&json!(name));
                let has_default = properties[name].get("default").is_some();
                let is_left_out = match value {
                    Value::Null => true,
                    Value::Array(list) => {
                        list.is_empty() && is_optional && properties[name]["type"] == "array"
                    }
                    _ => {
                        (*value == "" || *value == 0)
                            && (has_default
                                || (!is_optional && is_never_filled_in(name, properties)))
                    }
                };
                !is_left_out
            });

            for name in required.iter().filter_map(Value::as_str) {
                if !is_never_filled_in(name, properties) && !fields.contains_key(name) {
                    fields.insert(name.to_owned(), zero_value(&properties[name]));
                }
            }
            // A strategy's `spec` is the one struct that is always written, and has required fields.
            if fields.contains_key("strategy") && properties["spec"].is_object() {
                fields.entry("spec").or_insert(json!({}));
            }

            for (name, value) in fields {
                pass_through_go_type(value, &properties[name]);
            }
        }
        _ => {}
    }
}

fn is_never_filled_in(name: &str, siblings: &Value) -> bool {
    let is_of_restart_rule = name == "action" || (name == "operator" && siblings["key"].is_null());
    NEVER_FILLED_IN.contains(&name) || is_of_restart_rule
}

fn zero_value(schema: &Value) -> Value {
    match schema["type"].as_str() {
        Some("string") => json!(""),
        Some("boolean") => json!(false),
        Some("object") => json!({}),
        Some("array") => Value::Null,
        _ => json!(0),
    }
}

/// The objects that OLM creates for a CSV, and a pod of each deployment.
pub(super) fn objects(csv: &Value) -> Vec<Value> {
    let strategy = &csv["spec"]["install"]["spec"];
    let mut objects = Vec::new();

    for (field, role_kind) in [
        ("permissions", "Role"),
        ("clusterPermissions", "ClusterRole"),
    ] {
        for permission in items(&strategy[field]) {
            objects.push(object(
                "v1",
                "ServiceAccount",
                &permission["serviceAccountName"],
            ));

            let mut role = object(RBAC, role_kind, &json!("role"));
            role["rules"] = permission["rules"].clone();
            objects.push(role);
        }
    }

    for entry in items(&strategy["deployments"]) {
        let deployment = deployment(csv, entry);
        let pod = pod(&deployment["spec"]["template"]);
        objects.extend([deployment, pod]);
    }

    let webhooks = items(&csv["spec"]["webhookdefinitions"]);
    for served in webhooks.iter().chain(owned_apis(csv)) {
        // With no deployment, OLM stops before it makes a Service.
        if served["deploymentName"]
            .as_str()
            .is_some_and(|name| !name.is_empty())
        {
            objects.push(service(csv, &served["deploymentName"]));
        }
    }
    objects.extend(webhooks.iter().filter_map(webhook_configuration));
    objects.extend(owned_apis(csv).iter().map(api_service));
    objects
}

fn object(api: &str, kind: &str, name: &Value) -> Value {
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}})
}

fn deployment(csv: &Value, entry: &Value) -> Value {
    let mut spec = entry["spec"].clone();
    // OLM overwrites the limit, if it can read it.
    if serde_json::from_value::<Option<i32>>(spec["revisionHistoryLimit"].clone()).is_ok() {
        spec["revisionHistoryLimit"] = 1.into();
    }
    if let Some(annotations) = csv["metadata"]["annotations"].as_object() {
        for (key, value) in annotations {
            set_in_metadata(&mut spec["template"], "annotations", key, value);
        }
    }

    let mut deployment = object("apps/v1", "Deployment", &entry["name"]);
    deployment["metadata"]["labels"] = entry["label"].clone();
    deployment["spec"] = spec;
    deployment
}

/// A mistyped map is left as it is, for the server to refuse.
fn set_in_metadata(owner: &mut Value, map: &str, key: &str, value: &Value) {
    let is_mistyped = |part: &Value| !part.is_object() && !part.is_null();
    if !is_mistyped(&owner["metadata"]) && !is_mistyped(&owner["metadata"][map]) {
        owner["metadata"][map][key] = value.clone();
    }
}

pub(super) fn pod(template: &Value) -> Value {
    let mut pod = object("v1", "Pod", &json!("pod"));
    for field in ["labels", "annotations", "finalizers"] {
        pod["metadata"][field] = template["metadata"][field].clone();
    }
    set_in_metadata(&mut pod, "labels", "pod-template-hash", &json!("hash"));
    pod["spec"] = template["spec"].clone();

    // As the admission plugin for service accounts would, which is off because none exist.
    let names_account = ["serviceAccountName", "serviceAccount"]
        .iter()
        .any(|field| {
            pod["spec"][field]
                .as_str()
                .is_some_and(|name| !name.is_empty())
        });
    if !names_account {
        pod["spec"]["serviceAccountName"] = "default".into();
    }
    pod
}

/// One Service has the ports of all the webhooks and API services of a deployment.
fn service(csv: &Value, deployment: &Value) -> Value {
    let webhooks = items(&csv["spec"]["webhookdefinitions"]);
    let served = owned_apis(csv).iter().chain(webhooks);

    let mut ports = Vec::new();
    for definition in served.filter(|served| served["deploymentName"] == *deployment) {
        let number = port_of(definition);
        let target = definition
            .get("targetPort")
            .cloned()
            .unwrap_or(number.into());
        let port = json!({"name": number.to_string(), "port": number, "targetPort": target});
        if !ports.contains(&port) {
            ports.push(port);
        }
    }

    let mut service = object("v1", "Service", &service_name(deployment));
    service["spec"] = json!({"ports": ports});
    service
}

/// A conversion webhook has no configuration of its own.
fn webhook_configuration(definition: &Value) -> Option<Value> {
    let action = definition["type"]
        .as_str()?
        .strip_suffix("AdmissionWebhook")?;

    let mut webhook = definition.clone();
    webhook["name"] = definition["generateName"].clone();
    webhook["clientConfig"] = json!({"service": service_reference(definition)});
    webhook["clientConfig"]["service"]["path"] = definition["webhookPath"].clone();

    let kind = format!("{action}WebhookConfiguration");
    let mut configuration = object("admissionregistration.k8s.io/v1", &kind, &json!("webhook"));
    configuration["metadata"]["labels"] = json!({"generate-name": webhook["name"]});
    configuration["webhooks"] = json!([webhook]);
    Some(configuration)
}

fn api_service(definition: &Value) -> Value {
    let group = definition["group"].as_str().unwrap_or_default();
    let version = definition["version"].as_str().unwrap_or_default();

    let name = json!(format!("{version}.{group}"));
    let mut service = object("apiregistration.k8s.io/v1", "APIService", &name);
    service["spec"] = json!({
        "group": group,
        "version": version,
        "groupPriorityMinimum": 2000,
        "versionPriority": 15,
        "service": service_reference(definition),
    });
    service
}

fn owned_apis(csv: &Value) -> &[Value] {
    items(&csv["spec"]["apiservicedefinitions"]["owned"])
}

fn service_reference(definition: &Value) -> Value {
    let name = service_name(&definition["deploymentName"]);
    json!({"namespace": "default", "name": name, "port": port_of(definition)})
}

fn service_name(deployment: &Value) -> Value {
    let name = deployment.as_str().unwrap_or_default();
    format!("{name}-service").into()
}

fn port_of(definition: &Value) -> i64 {
    let given = definition["containerPort"].as_i64();
    given.filter(|number| *number > 0).unwrap_or(443)
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

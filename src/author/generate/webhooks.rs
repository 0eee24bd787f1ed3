//! Turns webhook configurations and the CRDs' conversion webhooks into the CSV's definitions.
//!
//! A project's webhook names a Service. A CSV's names the deployment behind it, since OLM makes
//! the Service itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::input::{InputKind, InputObject, ProjectInput};
use super::remarks::Remarks;
use crate::base::wording::quote;
use crate::kube::encode::untyped;
use crate::olm::bundle::{ADMISSION_FIELDS, Crd};
use crate::yaml::Node;

const DEFAULT_PORT: i64 = 443;

/// Every definition, in the order of their names.
pub(super) fn definitions(input: &ProjectInput, remarks: &mut Remarks) -> Vec<Value> {
    let backends = Backends::of(input);

    let mut definitions = Vec::new();
    for kind in [InputKind::ValidatingWebhooks, InputKind::MutatingWebhooks] {
        let mut seen = HashSet::new();
        for configuration in input.all(kind) {
            let nodes = configuration.root().field("webhooks").items();
            let webhooks = configuration.value["webhooks"].as_array();
            for (node, webhook) in nodes.zip(webhooks.into_iter().flatten()) {
                if seen.insert(webhook) {
                    tell_of_lost_fields(node, remarks);
                    definitions.push(admission_definition(webhook, kind, &backends));
                }
            }
        }
    }
    definitions.extend(conversion_definitions(input, &backends, remarks));

    definitions.sort_by_cached_key(|definition| text(&definition["generateName"]).to_owned());
    definitions
}

fn admission_definition(webhook: &Value, kind: InputKind, backends: &Backends<'_>) -> Value {
    let mut definition = json!({
        "type": "ValidatingAdmissionWebhook",
        "generateName": text(&webhook["name"]),
        "admissionReviewVersions": ["v1beta1"],
        "sideEffects": "None",
    });
    for field in ADMISSION_FIELDS {
        copy(webhook.get(field), &mut definition, field);
    }
    if kind == InputKind::MutatingWebhooks {
        definition["type"] = "MutatingAdmissionWebhook".into();
        let policy = webhook.get("reinvocationPolicy");
        copy(policy, &mut definition, "reinvocationPolicy");
    }

    if let Some(reference) = webhook["clientConfig"].get("service") {
        copy(reference.get("path"), &mut definition, "webhookPath");
        let port = reference["port"].as_i64();
        backends.connect(&mut definition, text(&reference["name"]), port);
    }
    definition
}

fn tell_of_lost_fields(webhook: Node<'_>, remarks: &mut Remarks) {
    let name = quote(&webhook.field("name").text());
    for path in ["namespaceSelector", "matchConditions", "clientConfig.url"] {
        let node = webhook.fields(path);
        if !node.is_empty() || !node.str().is_empty() {
            let message =
                format!("the webhook {name} loses `{path}`, for which a CSV has no field");
            remarks.loss(node.key(), message);
        }
    }
}

/// What the CRDs that share a conversion webhook have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ConversionEndpoint {
    service: String,
    path: Option<String>,
    /// A port, with the CRD that names it. Such a CRD shares its definition with no other.
    own_port: Option<(i64, String)>,
}

fn conversion_definitions(
    input: &ProjectInput,
    backends: &Backends<'_>,
    remarks: &mut Remarks,
) -> Vec<Value> {
    // For each endpoint, the review versions of its CRDs by their names.
    let mut groups: BTreeMap<ConversionEndpoint, BTreeMap<&str, Node<'_>>> = BTreeMap::new();
    for object in input.crds() {
        let Some(conversion) = Crd::new(&object.manifest).map(Crd::conversion) else {
            continue;
        };
        let Some(reference) = conversion.client.field("service").set() else {
            continue;
        };

        let service = reference.field("name").text();
        if !backends.services.contains_key(&*service) {
            let message = format!(
                "{} gets no conversion webhook, since the Service {} is not in the input",
                object.described(),
                quote(&service)
            );
            remarks.loss(reference.field("name"), message);
            continue;
        }

        let port = reference.field("port").as_i64();
        let endpoint = ConversionEndpoint {
            service: service.into_owned(),
            path: reference.field("path").set().map(|path| path.text().into()),
            own_port: port
                .filter(|_| object.kind == InputKind::Crd)
                .map(|port| (port, object.name().to_owned())),
        };
        let crds = groups.entry(endpoint).or_default();
        crds.insert(object.name(), conversion.review_versions);
    }

    groups
        .iter()
        .map(|(endpoint, crds)| conversion_definition(endpoint, crds, backends))
        .collect()
}

fn conversion_definition(
    endpoint: &ConversionEndpoint,
    crds: &BTreeMap<&str, Node<'_>>,
    backends: &Backends<'_>,
) -> Value {
    let names: Vec<&str> = crds.keys().copied().collect();
    let plurals: String = names
        .iter()
        .filter_map(|name| name.split('.').next())
        .collect();
    let review_versions = crds.values().next().copied().map(untyped);

    let mut definition = json!({
        "type": "ConversionWebhook",
        "generateName": format!("c{plurals}.kb.io"),
        "conversionCRDs": names,
        "admissionReviewVersions": review_versions,
        "sideEffects": "None",
    });
    if let Some(path) = &endpoint.path {
        definition["webhookPath"] = path.as_str().into();
    }
    let port = endpoint.own_port.as_ref().map(|(port, _)| *port);
    backends.connect(&mut definition, &endpoint.service, port);
    definition
}

/// The Services that webhooks name, and the deployments that may be behind them.
struct Backends<'a> {
    /// The `spec` of the first Service of each name.
    services: HashMap<&'a str, &'a Value>,
    deployments: Vec<&'a InputObject>,
}

impl<'a> Backends<'a> {
    fn of(input: &'a ProjectInput) -> Self {
        let mut services = HashMap::new();
        for service in input.all(InputKind::Service) {
            services
                .entry(service.name())
                .or_insert(&service.value["spec"]);
        }
        Self {
            services,
            deployments: input.distinct(InputKind::Deployment),
        }
    }

    /// Gives a definition the deployment and the ports that a Service leads to.
    fn connect(&self, definition: &mut Value, service_name: &str, port: Option<i64>) {
        let service = self.services.get(service_name).copied();

        let deployment = match service.and_then(|service| self.selected_by(service)) {
            Some(deployment) => deployment.name(),
            None => service_name
                .strip_suffix("-service")
                .unwrap_or(service_name),
        };
        if !deployment.is_empty() {
            definition["deploymentName"] = deployment.into();
        }

        let port = port.unwrap_or(DEFAULT_PORT);
        let ports = service.and_then(|service| service["ports"].as_array());
        if let Some(found) = ports.into_iter().flatten().find(|one| one["port"] == port) {
            definition["containerPort"] = port.into();
            definition["targetPort"] = found["targetPort"].clone();
        }
    }

    fn selected_by(&self, service: &Value) -> Option<&'a InputObject> {
        if service["type"] == "ExternalName" {
            return None;
        }
        let selector = service["selector"].as_object()?;

        self.deployments.iter().copied().find(|deployment| {
            let labels = &deployment.value["spec"]["template"]["metadata"]["labels"];
            selector.iter().all(|(key, value)| labels[key] == *value)
        })
    }
}

fn copy(value: Option<&Value>, definition: &mut Value, field: &str) {
    if let Some(value) = value {
        definition[field] = value.clone();
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

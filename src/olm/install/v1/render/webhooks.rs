//! The configurations of a CSV's webhooks, and the Services that lead to them.

use serde_json::{Value, json};

use super::object::without_nulls;
use super::{InstallSettings, Rendered, certificates, names};
use crate::kube::encode::encode;
use crate::olm::bundle::{ADMISSION_FIELDS, Csv};
use crate::yaml::Node;

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const HTTPS: i64 = 443;

pub(crate) fn is_conversion(webhook: Node<'_>) -> bool {
    webhook.field("type").str() == "ConversionWebhook"
}

pub(crate) fn is_admission(webhook: Node<'_>) -> bool {
    configuration_kind(webhook).is_some()
}

fn configuration_kind(webhook: Node<'_>) -> Option<&'static str> {
    match webhook.field("type").str() {
        "ValidatingAdmissionWebhook" => Some("ValidatingWebhookConfiguration"),
        "MutatingAdmissionWebhook" => Some("MutatingWebhookConfiguration"),
        _ => None,
    }
}

/// The entries of each conversion webhook's `conversionCRDs`.
pub(crate) fn converted_crd_names(csv: Csv<'_>) -> impl Iterator<Item = Node<'_>> {
    csv.webhooks()
        .filter(|webhook| is_conversion(*webhook))
        .flat_map(|webhook| webhook.field("conversionCRDs").items())
}

/// The webhooks that name a deployment.
pub(super) fn served_by<'a>(csv: Csv<'a>, deployment: Node<'_>) -> Vec<Node<'a>> {
    csv.spec("webhookdefinitions")
        .items_with("deploymentName", &deployment.field("name").text())
}

pub(super) fn objects<'a>(csv: Csv<'a>, settings: &'a InstallSettings) -> Vec<Rendered<'a>> {
    let mut objects = Vec::new();
    for webhook in csv.webhooks() {
        objects.extend(configuration(webhook, settings));
    }
    for deployment in csv.deployments() {
        if !served_by(csv, deployment).is_empty() {
            objects.push(service(csv, deployment, settings));
            objects.extend(certificates::objects(deployment.field("name"), settings));
        }
    }
    objects
}

fn configuration<'a>(webhook: Node<'a>, settings: &'a InstallSettings) -> Option<Rendered<'a>> {
    let kind = configuration_kind(webhook)?;
    let name = webhook.field("generateName");

    let body = move || {
        let mut definition = encode(webhook, "Webhook");
        let mut entry = json!({
            "name": name.text(),
            "clientConfig": {"service": service_reference(webhook, settings)},
        });
        for field in ADMISSION_FIELDS {
            entry[field] = definition[field].take();
        }
        if kind.starts_with("Mutating") {
            entry["reinvocationPolicy"] = definition["reinvocationPolicy"].take();
        }
        if let Some(watched) = &settings.watch_namespace {
            let term = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": [watched]});
            entry["namespaceSelector"] = json!({"matchExpressions": [term]});
        }

        let mut configuration = json!({"webhooks": [without_nulls(entry)]});
        certificates::ask_for_authority(&mut configuration, webhook, settings);
        configuration
    };
    Some(Rendered::generated(
        ADMISSION,
        kind,
        &name.text(),
        name,
        body,
    ))
}

/// How the API server reaches a webhook. Unlike the Service's, this port has no default.
pub(super) fn service_reference(webhook: Node<'_>, settings: &InstallSettings) -> Value {
    without_nulls(json!({
        "name": names::service(&webhook.field("deploymentName").text()),
        "namespace": settings.install_namespace(),
        "path": webhook.field("webhookPath").as_str(),
        "port": webhook.field("containerPort").as_i64().unwrap_or(0),
    }))
}

/// One port of the Service for a deployment's webhooks.
pub(crate) struct WebhookPort<'a> {
    /// Despite its name, `containerPort` is the port of the Service.
    pub(crate) number: i64,
    /// The number or name of the pod's port.
    target: Value,
    /// The first webhook that asks for it.
    pub(crate) webhook: Node<'a>,
}

/// Each distinct port that the webhooks of a deployment ask for, in order.
pub(crate) fn service_ports<'a>(csv: Csv<'a>, deployment: Node<'_>) -> Vec<WebhookPort<'a>> {
    let mut ports = Vec::new();
    for webhook in served_by(csv, deployment) {
        let stated = webhook.field("containerPort").as_i64();
        let number = stated.filter(|number| *number > 0).unwrap_or(HTTPS);
        let target = match webhook.field("targetPort").set() {
            Some(target) => encode(target, "intorstring"),
            None => number.into(),
        };
        ports.push(WebhookPort {
            number,
            target,
            webhook,
        });
    }

    ports.sort_by_cached_key(|port| (port.number, port.target.as_i64(), port.target.to_string()));
    ports.dedup_by(|a, b| a.number == b.number && a.target == b.target);
    ports
}

fn service<'a>(csv: Csv<'a>, deployment: Node<'a>, settings: &'a InstallSettings) -> Rendered<'a> {
    let origin = deployment.field("name");

    let body = move || {
        let mut ports = Vec::new();
        for WebhookPort { number, target, .. } in service_ports(csv, deployment) {
            ports.push(json!({"name": number.to_string(), "port": number, "targetPort": target}));
        }

        let mut service = json!({"spec": {"ports": ports}});
        let labels = deployment.fields("spec.selector.matchLabels");
        if !labels.is_empty() {
            service["spec"]["selector"] = encode(labels, "{string}");
        }
        certificates::ask_for_secret(&mut service, &origin.text(), settings);
        service
    };

    let name = names::service(&origin.text());
    Rendered::generated("v1", "Service", &name, origin, body)
        .inside(Some(settings.install_namespace()))
}

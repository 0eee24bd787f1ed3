//! The bundle's own manifests, as OLM v1 passes them on.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::object::without_nulls;
use super::{InstallSettings, Rendered, certificates, webhooks};
use crate::kube::encode::{encode, untyped};
use crate::olm::bundle::{CRD_KIND, Csv, Manifest};
use crate::olm::install::v1::LoadedBundle;
use crate::yaml::Node;

/// OLM v1 takes this kind for one of the whole cluster, and leaves its namespace alone. Helm then
/// puts one that names none beside the others.
const AUTOSCALER: &str = "VerticalPodAutoscaler";

pub(super) fn objects<'a>(
    loaded: &'a LoadedBundle<'a>,
    csv: Csv<'a>,
    settings: &'a InstallSettings,
) -> Vec<Rendered<'a>> {
    let mut converters = BTreeMap::new();
    for webhook in csv.webhooks().filter(|hook| webhooks::is_conversion(*hook)) {
        for crd in webhook.field("conversionCRDs").items() {
            converters.insert(crd.text(), webhook);
        }
    }

    let mut objects = Vec::new();
    for manifest in loaded.shipped() {
        let name = manifest.metadata().name();
        let body: Box<dyn Fn() -> Value> = if manifest.kind() == CRD_KIND {
            let converter = converters.get(&name).copied();
            Box::new(move || crd(manifest, converter, settings))
        } else {
            Box::new(move || in_namespace(manifest, settings))
        };

        objects.push(Rendered {
            api_version: manifest.api_version().to_owned(),
            kind: manifest.kind().to_owned(),
            name: name.into_owned(),
            namespace: namespace_of(manifest, settings).map(str::to_owned),
            origin: manifest.metadata().get("name"),
            is_shipped: true,
            body,
        });
    }
    objects
}

fn namespace_of<'a>(manifest: &'a Manifest, settings: &'a InstallSettings) -> Option<&'a str> {
    if !manifest.is_namespaced() {
        return None;
    }

    let written = manifest.metadata().get("namespace").str();
    if manifest.kind() == AUTOSCALER && !written.is_empty() {
        return Some(written);
    }
    Some(settings.install_namespace())
}

fn in_namespace(manifest: &Manifest, settings: &InstallSettings) -> Value {
    let mut object = untyped(manifest.root());
    if manifest.is_namespaced() && manifest.kind() != AUTOSCALER {
        let metadata = &mut object["metadata"];
        if metadata.is_object() || metadata.is_null() {
            metadata["namespace"] = settings.install_namespace().into();
        }
    }
    object
}

/// A CRD passes through its Go type. `converter` is the CSV's webhook that names it.
fn crd(manifest: &Manifest, converter: Option<Node<'_>>, settings: &InstallSettings) -> Value {
    let mut crd = encode(manifest.root(), "Crd");
    crd["metadata"] = without_nulls(crd["metadata"].take());
    // The API server ignores the status of an object that is applied.
    crd["status"] = Value::Null;

    if let Some(webhook) = converter {
        let mut service = webhooks::service_reference(webhook, settings);
        if service.get("path").is_none() {
            service["path"] = "/".into();
        }

        let versions = encode(webhook.field("admissionReviewVersions"), "[string]");
        crd["spec"]["conversion"] = json!({
            "strategy": "Webhook",
            "webhook": {"clientConfig": {"service": service}, "conversionReviewVersions": versions},
        });
        certificates::ask_for_authority(&mut crd, webhook, settings);
    }
    without_nulls(crd)
}

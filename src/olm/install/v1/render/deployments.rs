//! The Deployments of a CSV.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::object::without_nulls;
use super::{InstallSettings, Rendered, certificates, webhooks};
use crate::kube::encode::encode;
use crate::olm::bundle::Csv;
use crate::olm::install::v1::LoadedBundle;
use crate::olm::install::v1::load::PROPERTIES_ANNOTATION;
use crate::yaml::Node;

pub(super) fn objects<'a>(
    loaded: &'a LoadedBundle<'a>,
    csv: Csv<'a>,
    settings: &'a InstallSettings,
) -> Vec<Rendered<'a>> {
    let mut objects = Vec::new();
    for entry in csv.deployments() {
        let name = entry.field("name");
        let make = move || body(loaded, csv, entry, settings);
        let deployment = Rendered::generated("apps/v1", "Deployment", &name.text(), name, make);
        objects.push(deployment.inside(Some(settings.install_namespace())));
    }
    objects
}

fn body(
    loaded: &LoadedBundle<'_>,
    csv: Csv<'_>,
    entry: Node<'_>,
    settings: &InstallSettings,
) -> Value {
    let mut spec = encode(entry.field("spec"), "DeploymentSpec");
    spec["revisionHistoryLimit"] = 1.into();

    let template = &mut spec["template"];
    template["metadata"] = without_nulls(template["metadata"].take());
    template["metadata"]["annotations"] = json!(pod_annotations(loaded, entry, settings));
    if !webhooks::served_by(csv, entry).is_empty() {
        certificates::mount(&mut template["spec"], entry);
    }

    let mut deployment = json!({"spec": spec});
    if !entry.field("label").is_empty() {
        deployment["metadata"]["labels"] = encode(entry.field("label"), "{string}");
    }
    deployment
}

/// The annotations of a deployment's pods. Its own win over the CSV's, which in OLM v0 is the
/// other way round.
pub(crate) fn pod_annotations<'a>(
    loaded: &'a LoadedBundle<'a>,
    deployment: Node<'a>,
    settings: &'a InstallSettings,
) -> BTreeMap<&'a str, Cow<'a, str>> {
    let texts = |annotations: Node<'a>| {
        let entries = annotations.entries();
        entries.map(|(key, value)| (key, value.text()))
    };

    let mut annotations = BTreeMap::new();
    if let Some(csv) = loaded.csv() {
        annotations.extend(texts(csv.annotations()));
    }
    if let Some(properties) = &loaded.merged_properties {
        annotations.insert(PROPERTIES_ANNOTATION, properties.into());
    }
    annotations.extend(texts(
        deployment.fields("spec.template.metadata.annotations"),
    ));

    let watched = settings.watch_namespace.as_deref().unwrap_or_default();
    annotations.insert("olm.targetNamespaces", watched.into());
    annotations.insert("olm.operatorNamespace", settings.install_namespace().into());
    annotations
}

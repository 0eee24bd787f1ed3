//! The objects that a CSV's pods name, and cannot start without.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;
use super::serving::{CERTIFICATE_PATHS, CERTIFICATE_VOLUMES, Serving, gets_certificates};

/// The ConfigMaps that Kubernetes and OpenShift put in every namespace.
const PUBLISHED_CONFIG_MAPS: [&str; 2] = ["kube-root-ca.crt", "openshift-service-ca.crt"];

/// The annotations of a Service that have OpenShift create a Secret.
const SERVING_CERTIFICATE_KEYS: [&str; 2] = [
    "service.beta.openshift.io/serving-cert-secret-name",
    "service.alpha.openshift.io/serving-cert-secret-name",
];

/// A kind of object that a pod can name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NeededKind {
    pub(crate) name: &'static str,
    pub(crate) group: &'static str,
    pub(crate) resource: &'static str,
}

impl NeededKind {
    const SECRET: Self = Self::new("Secret", "", "secrets");
    const CONFIG_MAP: Self = Self::new("ConfigMap", "", "configmaps");
    const VOLUME_CLAIM: Self = Self::new("PersistentVolumeClaim", "", "persistentvolumeclaims");
    const PRIORITY: Self = Self::new("PriorityClass", "scheduling.k8s.io", "priorityclasses");
    const RUNTIME: Self = Self::new("RuntimeClass", "node.k8s.io", "runtimeclasses");
    const CLAIM: Self = Self::new("ResourceClaim", "resource.k8s.io", "resourceclaims");
    const CLAIM_TEMPLATE: Self = Self::new(
        "ResourceClaimTemplate",
        "resource.k8s.io",
        "resourceclaimtemplates",
    );

    const fn new(name: &'static str, group: &'static str, resource: &'static str) -> Self {
        Self {
            name,
            group,
            resource,
        }
    }
}

/// An object that a pod names.
pub(crate) struct NeededObject<'a> {
    pub(crate) kind: NeededKind,
    pub(crate) name: Node<'a>,
    /// The keys that it must have.
    pub(crate) keys: Vec<Node<'a>>,
    pub(crate) is_optional: bool,
}

impl<'a> NeededObject<'a> {
    /// `source` has the object's name in `field`, and may have `optional`, `key` and `items`.
    fn new(kind: NeededKind, source: Node<'a>, field: &str) -> Self {
        let holders = source.field("items").items().chain([source]);
        Self {
            kind,
            name: source.field(field),
            keys: holders
                .filter_map(|holder| holder.field("key").set())
                .collect(),
            is_optional: source.field("optional").is_true(),
        }
    }
}

/// An object of the namespace that a pod cannot start without.
pub(crate) struct Prerequisite<'a> {
    pub(crate) kind: &'static str,
    pub(crate) group: &'static str,
    pub(crate) resource: &'static str,
    pub(crate) name: Node<'a>,
    /// Whether Kubernetes, OpenShift or OLM is meant to make it.
    pub(crate) is_issued: bool,
}

/// For `preflight`, which can look for them.
pub(crate) fn prerequisites<'a>(bundle: &'a Bundle, csv: Csv<'a>) -> Vec<Prerequisite<'a>> {
    let mut all = Vec::new();
    for deployment in csv.deployments() {
        all.extend(named_objects(csv, deployment));
        all.extend(settings(csv, deployment));
    }

    all.retain(|needed| {
        let is_class = [NeededKind::PRIORITY, NeededKind::RUNTIME].contains(&needed.kind);
        !is_class && !needed.is_optional && !needed.name.text().is_empty()
    });

    let issued = IssuedObjects::of(bundle, csv);
    all.iter()
        .map(|needed| Prerequisite {
            kind: needed.kind.name,
            group: needed.kind.group,
            resource: needed.kind.resource,
            name: needed.name,
            is_issued: issued.include(needed),
        })
        .collect()
}

pub(crate) fn pod_of(deployment: Node<'_>) -> Node<'_> {
    deployment.fields("spec.template.spec")
}

/// All that a deployment's pods name, but for [`settings`].
pub(crate) fn named_objects<'a>(csv: Csv<'a>, deployment: Node<'a>) -> Vec<NeededObject<'a>> {
    let pod = pod_of(deployment);
    let mut needed = vec![
        NeededObject::new(NeededKind::PRIORITY, pod, "priorityClassName"),
        NeededObject::new(NeededKind::RUNTIME, pod, "runtimeClassName"),
    ];

    let has_certificates = gets_certificates(csv, deployment);
    let uses = uses_by_volume(pod);
    for volume in pod.field("volumes").items() {
        let name = volume.field("name").text();
        // The kubelet prepares no volume that nothing uses.
        if let Some(uses) = uses.get(&name)
            && !(has_certificates && is_replaced_by_certificate(&name, uses))
        {
            add_sources(volume, &mut needed);
        }
    }

    for variable in containers_of(pod).flat_map(|container| container.field("env").items()) {
        let secret = variable.fields("valueFrom.secretKeyRef");
        let config_map = variable.fields("valueFrom.configMapKeyRef");
        needed.push(NeededObject::new(NeededKind::SECRET, secret, "name"));
        needed.push(NeededObject::new(
            NeededKind::CONFIG_MAP,
            config_map,
            "name",
        ));
    }

    for claim in pod.field("resourceClaims").items() {
        for (kind, field) in [
            (NeededKind::CLAIM, "resourceClaimName"),
            (NeededKind::CLAIM_TEMPLATE, "resourceClaimTemplateName"),
        ] {
            needed.push(NeededObject::new(kind, claim, field));
        }
    }
    needed
}

fn add_sources<'a>(volume: Node<'a>, needed: &mut Vec<NeededObject<'a>>) {
    for (kind, source, field) in [
        (NeededKind::SECRET, "secret", "secretName"),
        (NeededKind::SECRET, "csi.nodePublishSecretRef", "name"),
        (NeededKind::CONFIG_MAP, "configMap", "name"),
        (
            NeededKind::VOLUME_CLAIM,
            "persistentVolumeClaim",
            "claimName",
        ),
    ] {
        needed.push(NeededObject::new(kind, volume.fields(source), field));
    }

    for part in volume.fields("projected.sources").items() {
        for (kind, source) in [
            (NeededKind::SECRET, "secret"),
            (NeededKind::CONFIG_MAP, "configMap"),
        ] {
            needed.push(NeededObject::new(kind, part.field(source), "name"));
        }
    }
}

/// The objects of which a container takes every key as a variable.
pub(crate) fn settings<'a>(_: Csv<'a>, deployment: Node<'a>) -> Vec<NeededObject<'a>> {
    let mut needed = Vec::new();
    for container in containers_of(pod_of(deployment)) {
        for entry in container.field("envFrom").items() {
            for (kind, source) in [
                (NeededKind::SECRET, "secretRef"),
                (NeededKind::CONFIG_MAP, "configMapRef"),
            ] {
                needed.push(NeededObject::new(kind, entry.field(source), "name"));
            }
        }
    }
    needed
}

/// The mounts and devices of each volume.
fn uses_by_volume(pod: Node<'_>) -> BTreeMap<Cow<'_, str>, Vec<Node<'_>>> {
    let lists = containers_of(pod)
        .flat_map(|container| ["volumeMounts", "volumeDevices"].map(|list| container.field(list)));

    let mut uses: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in lists.flat_map(Node::items) {
        uses.entry(entry.field("name").text())
            .or_default()
            .push(entry);
    }
    uses
}

fn is_replaced_by_certificate(volume: &str, uses: &[Node<'_>]) -> bool {
    CERTIFICATE_VOLUMES.contains(&volume)
        || uses
            .iter()
            .all(|mount| CERTIFICATE_PATHS.contains(&mount.field("mountPath").str()))
}

/// The objects that a cluster has anyway, or makes for something in the bundle.
pub(crate) struct IssuedObjects<'a> {
    serving: Serving<'a>,
    /// The Secrets that OpenShift is asked for.
    serving_certificates: BTreeSet<&'a str>,
}

impl<'a> IssuedObjects<'a> {
    pub(crate) fn of(bundle: &'a Bundle, csv: Csv<'a>) -> Self {
        let mut serving_certificates = BTreeSet::new();
        for object in bundle.objects() {
            let annotations = object.metadata().get("annotations");
            serving_certificates
                .extend(SERVING_CERTIFICATE_KEYS.map(|key| annotations.get(key).str()));
        }
        Self {
            serving: Serving::of(csv),
            serving_certificates,
        }
    }

    pub(crate) fn include(&self, needed: &NeededObject<'_>) -> bool {
        let name = needed.name.text();
        match needed.kind {
            NeededKind::CONFIG_MAP => PUBLISHED_CONFIG_MAPS.contains(&&*name),
            NeededKind::PRIORITY => name.starts_with("system-") || name.starts_with("openshift-"),
            NeededKind::SECRET => {
                self.serving.has_certificate_in(&name) || self.serving_certificates.contains(&*name)
            }
            _ => false,
        }
    }
}

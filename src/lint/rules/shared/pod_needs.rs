//! The objects that a CSV's pods name, and cannot start without.

use super::olm_services::is_made_by_olm;
use super::prelude::*;
use super::serving::{CERTIFICATE_PATHS, CERTIFICATE_VOLUMES, gets_certificates};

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
pub(crate) fn prerequisites<'a>(bundle: &Bundle, csv: Csv<'a>) -> Vec<Prerequisite<'a>> {
    let mut all = Vec::new();
    for deployment in csv.deployments() {
        all.extend(named_objects(csv, deployment));
        all.extend(settings(csv, deployment));
    }

    all.retain(|needed| {
        let is_class = [NeededKind::PRIORITY, NeededKind::RUNTIME].contains(&needed.kind);
        !is_class && !needed.is_optional && !needed.name.text().is_empty()
    });
    all.iter()
        .map(|needed| Prerequisite {
            kind: needed.kind.name,
            group: needed.kind.group,
            resource: needed.kind.resource,
            name: needed.name,
            is_issued: comes_with_install(bundle, csv, needed),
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
    for volume in pod.field("volumes").items() {
        let name = volume.field("name").text();
        let is_replaced = has_certificates && is_replaced_by_certificate(pod, &name);
        // The kubelet prepares no volume that nothing uses.
        if !is_replaced && uses_of(pod, &name).next().is_some() {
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

/// The mounts and devices of a volume.
fn uses_of<'a>(pod: Node<'a>, volume: &str) -> impl Iterator<Item = Node<'a>> {
    containers_of(pod)
        .flat_map(|container| ["volumeMounts", "volumeDevices"].map(|list| container.field(list)))
        .flat_map(Node::items)
        .filter(move |entry| entry.field("name").text() == volume)
}

fn is_replaced_by_certificate(pod: Node<'_>, volume: &str) -> bool {
    CERTIFICATE_VOLUMES.contains(&volume)
        || uses_of(pod, volume)
            .all(|mount| CERTIFICATE_PATHS.contains(&mount.field("mountPath").str()))
}

/// Whether the cluster has the object anyway, or makes it for something in the bundle.
pub(crate) fn comes_with_install(bundle: &Bundle, csv: Csv<'_>, needed: &NeededObject<'_>) -> bool {
    let name = needed.name.text();
    match needed.kind {
        NeededKind::CONFIG_MAP => PUBLISHED_CONFIG_MAPS.contains(&&*name),
        NeededKind::PRIORITY => name.starts_with("system-") || name.starts_with("openshift-"),
        NeededKind::SECRET => is_certificate(bundle, csv, &name),
        _ => false,
    }
}

/// Whether OLM or OpenShift issues a Secret of this name.
fn is_certificate(bundle: &Bundle, csv: Csv<'_>, name: &str) -> bool {
    let is_from_olm = name
        .strip_suffix("-cert")
        .is_some_and(|service| is_made_by_olm(csv, service));
    let is_from_openshift = bundle.objects().any(|object| {
        let annotations = object.metadata().get("annotations");
        SERVING_CERTIFICATE_KEYS
            .iter()
            .any(|key| annotations.get(key).str() == name)
    });
    is_from_olm || is_from_openshift
}

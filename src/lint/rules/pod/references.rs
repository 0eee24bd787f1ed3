//! The objects that a pod cannot start without, against those that an install creates.

use std::collections::BTreeSet;

use crate::lint::rules::shared::accounts::ServiceAccount;
use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::olm_services::is_made_by_olm;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::WEBHOOK;
use crate::lint::rules::shared::serving::ServedPort;

pub(super) const RULES: &[Rule] = &[REFERENCE_MISSING, SETTINGS_MISSING];

/// The volumes that OLM puts in the place of a pod's own of these names, if it serves requests.
const CERTIFICATE_VOLUMES: [&str; 2] = ["apiservice-cert", "webhook-cert"];

/// Where OLM mounts them, in the place of whatever is mounted there.
const CERTIFICATE_PATHS: [&str; 2] = [
    "/apiserver.local.config/certificates",
    "/tmp/k8s-webhook-server/serving-certs",
];

/// The ConfigMaps that Kubernetes and OpenShift put in every namespace.
const PUBLISHED_CONFIG_MAPS: [&str; 2] = ["kube-root-ca.crt", "openshift-service-ca.crt"];

/// The annotations of a Service that have OpenShift create a Secret.
const SERVING_CERTIFICATE_KEYS: [&str; 2] = [
    "service.beta.openshift.io/serving-cert-secret-name",
    "service.alpha.openshift.io/serving-cert-secret-name",
];

/// A kind of object that a pod can name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NeededKind {
    name: &'static str,
    group: &'static str,
    resource: &'static str,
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
struct NeededObject<'a> {
    kind: NeededKind,
    name: Node<'a>,
    /// The keys that it must have.
    keys: Vec<Node<'a>>,
    is_optional: bool,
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

const MOUNT: Edit = CONTAINER.set("volumeMounts", "[{name: tls, mountPath: /etc/tls}]");
const SECRET_VOLUME: Edit = POD.set("volumes", "[{name: tls, secret: {secretName: widget-tls}}]");
const SHIPPED_SECRET: Edit =
    EXTRA.write("apiVersion: v1\nkind: Secret\nmetadata: {name: widget-tls}\n");
const SECRET_VARIABLE: Edit = CONTAINER.set(
    "env",
    "[{name: TOKEN, valueFrom: {secretKeyRef: {name: widget-tls, key: token}}}]",
);
const CREATES_SECRETS: Edit = CSV.set(
    "/spec/install/spec/clusterPermissions/0/rules/-",
    "{apiGroups: [''], resources: [secrets], verbs: [create]}",
);
const SECOND_DEPLOYMENT: Edit = CSV.set(
    "/spec/install/spec/deployments/-",
    "{name: issuer, spec: {selector: {matchLabels: {app: issuer}}, template: {\
     metadata: {labels: {app: issuer}}, spec: {serviceAccountName: widget-operator, \
     containers: [{name: issuer, image: registry.example/acme/issuer}]}}}}",
);

const REFERENCE_MISSING: Rule = Rule {
    id: "pod/reference-missing",
    since: "0.1.1",
    summary: "A pod needs a Secret, a ConfigMap, a key, a claim or a class that nothing creates",
    reason: "The pod cannot start, so the install waits until someone creates it. It is often \
             left over from a set-up with cert-manager.",
    help: "ship it, remove the reference or make it `optional`; if users must create it, name it \
           in the CSV's description",
    yields_to: &[
        "cluster/class-missing",
        "load/manifest-undecodable",
        "pod/volume",
        "pod/env",
    ],
    check: Check::Content(|bundle, csv, cx| check_needs(bundle, csv, named_objects, cx)),
    fails: &[
        &[SECRET_VOLUME, MOUNT],
        &[
            POD.set(
                "volumes",
                "[{name: tls, projected: {sources: [{configMap: {name: widget-ca}}]}}]",
            ),
            MOUNT,
        ],
        &[
            POD.set(
                "volumes",
                "[{name: tls, persistentVolumeClaim: {claimName: widgets}}]",
            ),
            MOUNT,
        ],
        &[SECRET_VARIABLE],
        &[SECRET_VARIABLE, SHIPPED_SECRET],
        &[POD.set("priorityClassName", "widgets")],
        &[SECRET_VOLUME, MOUNT, WEBHOOK],
        &[SECRET_VARIABLE, CREATES_SECRETS],
    ],
    passes: &[
        &[SECRET_VOLUME, MOUNT, SHIPPED_SECRET],
        &[SECRET_VOLUME],
        &[
            SECRET_VOLUME,
            MOUNT,
            POD.set("/volumes/0/secret/optional", "true"),
        ],
        &[
            SECRET_VOLUME,
            MOUNT,
            CSV.set("/spec/description", "First create the Secret widget-tls."),
        ],
        &[
            SECRET_VOLUME,
            MOUNT,
            SERVICE.set(
                "/metadata/annotations",
                "{service.beta.openshift.io/serving-cert-secret-name: widget-tls}",
            ),
        ],
        &[
            SECRET_VOLUME,
            MOUNT,
            WEBHOOK,
            CONTAINER.set("/volumeMounts/0/mountPath", CERTIFICATE_PATHS[1]),
        ],
        &[
            SECRET_VOLUME,
            MOUNT,
            WEBHOOK,
            POD.set(
                "/volumes/0/secret/secretName",
                "widget-operator-service-cert",
            ),
        ],
        &[
            SECRET_VARIABLE,
            SHIPPED_SECRET,
            EXTRA.set("stringData", "{token: a}"),
        ],
        &[POD.set("priorityClassName", "system-cluster-critical")],
        &[SECRET_VARIABLE, SECOND_DEPLOYMENT, CREATES_SECRETS],
    ],
    ..Rule::OWN_WARNING
};

const SETTINGS_MISSING: Rule = Rule {
    id: "pod/settings-missing",
    since: "0.1.1",
    summary: "A container takes all its variables from a ConfigMap or Secret that nothing creates",
    reason: "That is a usual way to ask users for settings, but the install waits until they \
             have created it.",
    help: REFERENCE_MISSING.help,
    yields_to: REFERENCE_MISSING.yields_to,
    check: Check::Content(|bundle, csv, cx| check_needs(bundle, csv, settings, cx)),
    fails: &[&[CONTAINER.set("envFrom", "[{configMapRef: {name: widgets}}]")]],
    passes: &[&[CONTAINER.set(
        "envFrom",
        "[{configMapRef: {name: widgets, optional: true}}]",
    )]],
    ..ADVICE
};

/// Finds some of what a deployment of a CSV needs.
type NeedsOf = for<'a> fn(Csv<'a>, Node<'a>) -> Vec<NeededObject<'a>>;

fn check_needs(bundle: &Bundle, csv: Csv<'_>, needs_of: NeedsOf, cx: &mut Context<'_>) {
    let mut reported = BTreeSet::new();
    for deployment in csv.deployments() {
        for needed in needs_of(csv, deployment) {
            let kind = needed.kind.name;
            let name = needed.name.text();
            if needed.is_optional || name.is_empty() {
                continue;
            }

            if let Some(object) = bundle.object(kind, &name) {
                check_keys(object, &needed, cx);
            } else if !comes_with_install(bundle, csv, &needed)
                && !csv.spec("description").str().contains(&*name)
                && !may_come_from_another_pod(bundle, csv, &needed, needs_of)
                && reported.insert((kind, name.clone()))
            {
                let message = format!("nothing in the bundle creates the {kind} {}", quote(&name));
                cx.report(needed.name, message);
            }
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

fn pod_of(deployment: Node<'_>) -> Node<'_> {
    deployment.fields("spec.template.spec")
}

/// All that a deployment's pods name, but for [`settings`].
fn named_objects<'a>(csv: Csv<'a>, deployment: Node<'a>) -> Vec<NeededObject<'a>> {
    let pod = pod_of(deployment);
    let mut needed = vec![
        NeededObject::new(NeededKind::PRIORITY, pod, "priorityClassName"),
        NeededObject::new(NeededKind::RUNTIME, pod, "runtimeClassName"),
    ];

    let gets_certificate = ServedPort::all_of(csv)
        .iter()
        .any(|port| port.deployment().same_value(deployment.field("name")));
    for volume in pod.field("volumes").items() {
        let name = volume.field("name").text();
        let is_replaced = gets_certificate && is_replaced_by_certificate(pod, &name);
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
fn settings<'a>(_: Csv<'a>, deployment: Node<'a>) -> Vec<NeededObject<'a>> {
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
fn comes_with_install(bundle: &Bundle, csv: Csv<'_>, needed: &NeededObject<'_>) -> bool {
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

/// Whether a pod that starts without the object has the right to create it.
fn may_come_from_another_pod(
    bundle: &Bundle,
    csv: Csv<'_>,
    needed: &NeededObject<'_>,
    needs_of: NeedsOf,
) -> bool {
    let NeededKind {
        group, resource, ..
    } = needed.kind;

    csv.deployments().any(|deployment| {
        let waits_too = needs_of(csv, deployment).iter().any(|other| {
            !other.is_optional && other.kind == needed.kind && other.name.same_value(needed.name)
        });
        let account = ServiceAccount::of_pod(bundle, csv, pod_of(deployment));
        !waits_too && account.may("create", group, resource)
    })
}

fn check_keys(object: &Manifest, needed: &NeededObject<'_>, cx: &mut Context<'_>) {
    if is_filled_by_cluster(object) {
        return;
    }

    for key in &needed.keys {
        let name = key.text();
        let has_key = ["data", "stringData", "binaryData"]
            .iter()
            .any(|field| object.root().field(field).get(&name).is_present());
        if !has_key {
            let message = format!("the bundle's {} has no key {}", object.kind(), quote(&name));
            cx.report(*key, message)
                .related(object.metadata().get("name"), "shipped here")
                .help("add the key, or make the reference `optional`");
        }
    }
}

/// Whether it is an account's token, or asks for certificates to be injected.
fn is_filled_by_cluster(object: &Manifest) -> bool {
    let metadata = object.metadata();
    let mut marks = ["annotations", "labels"]
        .into_iter()
        .flat_map(|field| metadata.get(field).entries());

    object.root().field("type").str() == "kubernetes.io/service-account-token"
        || marks.any(|(key, _)| key.contains("/inject-"))
}

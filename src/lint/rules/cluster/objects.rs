//! Objects that the cluster has already under a name that the bundle uses. OLM updates them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::common::{ADDED_ERROR, ADDED_WARNING, PREVIOUS, SUBSCRIBED, check_each};
use crate::kube::update::refused_changes;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::WEBHOOK;
use crate::lint::rules::shared::serving::{ServedPort, Serving, obstacle};
use crate::olm::bundle::Api;
use crate::olm::install::v0::ownership::Ownership;
use crate::olm::install::{Install, Known, RBAC, as_document, list_path, name_of, text};

pub(super) const RULES: &[Rule] = &[
    IMMUTABLE_CHANGED,
    OBJECT_TAKEN,
    SERVING_BLOCKED,
    API_SERVICE_TAKEN,
];

const BINDING: Edit = EXTRA.write(
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: widget}\n\
     roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}",
);
const OTHER_BINDING: Edit = Edit::Cluster(
    "{kind: RoleBinding, metadata: {name: widget}, roleRef: {kind: ClusterRole, name: edit}}",
);
const LIVE_SERVICE: Edit =
    Edit::Cluster("{kind: Service, metadata: {name: widget-metrics}, spec: {clusterIP: 10.0.0.1}}");

const IMMUTABLE_CHANGED: Rule = Rule {
    id: "cluster/immutable-field-changed",
    summary: "A manifest differs from the cluster's object in a field that cannot change",
    reason: "OLM updates the object that is there, and the API server refuses that. The install \
             plan fails, and in an upgrade the old CSV is left in Replacing.",
    fate: Some(Fate::PlanFails),
    help: "give the manifest a new name, or delete that object just before the install",
    yields_to: &["cluster/olm-missing", "object/kind-unsupported"],
    check: Check::Cluster(immutable_changed),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[PREVIOUS, SUBSCRIBED, BINDING, OTHER_BINDING],
        &[LIVE_SERVICE, SERVICE.set("/spec/clusterIP", "None")],
    ],
    passes: &[
        &[BINDING, OTHER_BINDING, EXTRA.set("/roleRef/name", "edit")],
        &[BINDING, OTHER_BINDING, Edit::ByHand],
        &[LIVE_SERVICE],
    ],
    ..ADDED_ERROR
};

fn immutable_changed(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each_update(install, |object, live| {
        let subject = format!("the {} {}", object.kind(), quote(&object.metadata().name()));
        let Some(live) = as_document(live, install.bundle.files().limits()) else {
            return Err(format!("{subject} is beyond a limit on input"));
        };

        for fault in refused_changes(object.kind(), live.root(), object.root()) {
            let message = format!("{subject} is on the cluster, where {}", fault.message);
            cx.report(fault.node, message);
        }
        Ok(())
    })
}

const READER: Edit = EXTRA.write(
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: reader}\n\
     rules: [{nonResourceURLs: [/metrics], verbs: [get]}]",
);
const OTHER_READER: Edit = Edit::Cluster("{kind: ClusterRole, metadata: {name: reader}}");

const OBJECT_TAKEN: Rule = Rule {
    id: "cluster/object-taken",
    summary: "The cluster has someone else's object under the name of one of the manifests",
    reason: "OLM overwrites it without a word, so whoever relies on it loses what it held.",
    help: "give the manifest a name of the operator's own",
    yields_to: &[
        "cluster/olm-missing",
        "cluster/immutable-field-changed",
        "object/kind-unsupported",
    ],
    check: Check::Cluster(object_taken),
    fails: &[
        &[
            READER,
            Edit::Cluster(
                "{kind: ClusterRole, metadata: {name: reader, labels: {olm.owner: gears.v1.0.0}}}",
            ),
        ],
        &[READER, OTHER_READER],
        &[Edit::Cluster(
            "{kind: Service, metadata: {name: widget-metrics, ownerReferences: [{kind: \
             ClusterServiceVersion, name: gears.v1.0.0}]}}",
        )],
    ],
    passes: &[
        &[
            READER,
            Edit::Cluster(
                "{kind: ClusterRole, metadata: {name: reader}, rules: [{nonResourceURLs: \
                 [/metrics], verbs: [get]}]}",
            ),
        ],
        &[
            READER,
            Edit::Cluster(
                "{kind: ClusterRole, metadata: {name: reader, labels: {olm.owner: \
                 widget-operator.v1.0.0}}}",
            ),
        ],
        &[READER, OTHER_READER, PREVIOUS, SUBSCRIBED],
        &[READER, OTHER_READER, Edit::ByHand],
    ],
    ..ADDED_WARNING
};

fn object_taken(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each_update(install, |object, live| {
        let name = object.metadata().get("name");
        let subject = format!("the {} {}", object.kind(), quote(&name.text()));

        match install.ownership_of(live)? {
            Ownership::Own => {}
            Ownership::OtherCsv(owner) => {
                let message = format!("{subject} belongs to {owner}, and would be overwritten");
                cx.report(name, message);
            }
            // OLM does not mark the roles that an earlier version has shipped.
            Ownership::Unmarked if !install.predecessors()?.is_empty() => {}
            Ownership::Unmarked => {
                if !has_content_of(live, object) {
                    let message =
                        format!("{subject} is there with other content, and would be overwritten");
                    cx.report(name, message);
                }
            }
        }
        Ok(())
    })
}

/// Checks each manifest that OLM would apply over an object, beside that object.
fn check_each_update<'a>(
    install: &Install<'a>,
    mut check: impl FnMut(&'a Manifest, &'a Value) -> Known<()>,
) -> Known<()> {
    if !install.creates_objects() {
        return Ok(());
    }

    check_each(install.bundle.objects(), |object| {
        match install.live_counterpart(object)? {
            Some(live) => check(object, live),
            None => Ok(()),
        }
    })
}

fn has_content_of(live: &Value, object: &Manifest) -> bool {
    let mut fields = object.root().entries();
    fields.all(|(key, written)| {
        matches!(key, "apiVersion" | "kind" | "metadata" | "status")
            || serde_json::to_value(written).is_ok_and(|written| includes(&live[key], &written))
    })
}

/// Whether a live value is the written one, but for what the API server adds or leaves out.
fn includes(live: &Value, written: &Value) -> bool {
    match (live, written) {
        (_, Value::Null) => true,
        (_, Value::Object(fields)) => fields
            .iter()
            .all(|(key, field)| includes(&live[key], field)),
        (Value::Array(live), Value::Array(written)) => {
            let mut pairs = live.iter().zip(written);
            live.len() == written.len() && pairs.all(|(live, written)| includes(live, written))
        }
        (Value::Null, Value::Array(written)) => written.is_empty(),
        (Value::Null, Value::String(written)) => written.is_empty(),
        _ => live == written,
    }
}

const SERVING_BLOCKED: Rule = Rule {
    id: "cluster/object-in-the-way",
    summary: "An object on the cluster cannot become the one that a webhook or API service needs",
    reason: "OLM takes over the Service, the Secret and the bindings that are named after the \
             deployment, and the API server refuses the change.",
    fate: Some(Fate::InstallComponentFailed),
    help: "delete that object, or give the deployment another name",
    yields_to: &["cluster/olm-missing", "webhook/object-in-the-way"],
    check: Check::Cluster(serving_blocked),
    fails: &[
        &[
            WEBHOOK,
            Edit::Cluster("{kind: Secret, metadata: {name: widget-operator-service-cert}}"),
        ],
        &[
            WEBHOOK,
            Edit::Cluster(
                "{kind: Service, metadata: {name: widget-operator-service}, spec: {ports: [{port: \
                 80}]}}",
            ),
        ],
    ],
    passes: &[&[
        WEBHOOK,
        Edit::Cluster(
            "{kind: Service, metadata: {name: widget-operator-service}, spec: {ports: [{port: \
             443}]}}",
        ),
    ]],
    ..ADDED_ERROR
};

fn serving_blocked(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let mut seen = BTreeSet::new();
    let mut ports = ServedPort::all_of(install.csv);
    ports.retain(|port| seen.insert(port.service_name()));

    check_each(ports, |port| {
        let service = port.service_name();
        let certificate = format!("{service}-cert");
        let delegator = format!("{service}-system:auth-delegator");

        let objects = [
            install.live_object("v1", "services", &service),
            install.live_object(RBAC, "rolebindings", &certificate),
            install
                .facts
                .object(RBAC, None, "clusterrolebindings", &delegator),
        ];
        let others = check_each(objects, |live| match live? {
            Some(live) => check_taken_over(live, install, cx),
            None => Ok(()),
        });
        check_certificate(port, &certificate, install, cx).and(others)
    })
}

fn check_taken_over(live: &Value, install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    // The install plan puts a manifest in its place first, and that is judged offline.
    let shipped = install.bundle.object(text(&live["kind"]), name_of(live));
    if shipped.is_some() && install.creates_objects() {
        return Ok(());
    }

    let limits = install.bundle.files().limits();
    let object = Manifest::parse("", live.to_string().into(), limits)
        .map_err(|_| format!("{} is beyond a limit on input", name_of(live)))?;
    if let Some(obstacle) = obstacle(&Serving::of(install.csv), &object) {
        cx.report(
            obstacle.deployment,
            format!("on the cluster, {}", obstacle.message),
        );
    }
    Ok(())
}

/// Asks by the Secret's type, so that its key is never read.
fn check_certificate(
    port: ServedPort<'_>,
    name: &str,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let secrets = list_path("v1", Some(install.namespace), "secrets");
    if install
        .facts
        .has_named(&secrets, name, &["type!=kubernetes.io/tls"])?
    {
        let message = format!(
            "the namespace has the Secret {}, whose type cannot become `kubernetes.io/tls`",
            quote(name)
        );
        cx.report(port.deployment(), message);
    }
    Ok(())
}

const SERVES_GAUGES: Edit = CSV.set(
    "/spec/apiservicedefinitions",
    "{owned: [{group: gauges.acme.example, version: v1, kind: Gauge, name: gauges, \
     deploymentName: widget-operator}]}",
);

const API_SERVICE_TAKEN: Rule = Rule {
    id: "cluster/api-service-taken",
    summary: "The cluster has an APIService that the CSV owns, and it is not this operator's",
    reason: "A group and version have one server, and OLM adopts only what an earlier version of \
             the same install has made.",
    fate: Some(Fate::OwnerConflict),
    help: "uninstall what serves that API now",
    yields_to: &["cluster/olm-missing", "cluster/api-provided-elsewhere"],
    check: Check::Cluster(api_service_taken),
    fails: &[&[
        SERVES_GAUGES,
        Edit::Cluster("{kind: APIService, metadata: {name: v1.gauges.acme.example}}"),
    ]],
    passes: &[&[
        SERVES_GAUGES,
        PREVIOUS,
        SUBSCRIBED,
        Edit::Cluster(
            "{kind: APIService, metadata: {name: v1.gauges.acme.example, labels: {olm.owner: \
             widget-operator.v1.1.0, olm.owner.namespace: widgets}}}",
        ),
    ]],
    ..ADDED_ERROR
};

fn api_service_taken(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each(install.csv.registered_api_services(), |entry| {
        let api = Api::of_fields(entry);
        let name = format!("{}.{}", api.version, api.group);

        if let Some(live) = install.live_api_service(&name)?
            && !install.may_adopt(live)?
        {
            let message = format!("the APIService {name} is there, and is not this install's");
            cx.report(entry, message);
        }
        Ok(())
    })
}

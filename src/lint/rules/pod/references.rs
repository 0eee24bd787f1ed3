//! The objects that a pod cannot start without, against those that an install creates.

use std::collections::{BTreeMap, BTreeSet};

use crate::lint::rules::shared::accounts::Accounts;
use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::pod_needs::{
    IssuedObjects, NeededKind, NeededObject, named_objects, pod_of, settings,
};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::WEBHOOK;
use crate::lint::rules::shared::serving::CERTIFICATE_PATHS;

pub(super) const RULES: &[Rule] = &[REFERENCE_MISSING, SETTINGS_MISSING];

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
    let issued = IssuedObjects::of(bundle, csv);
    let mut creators = BTreeMap::new();
    let mut judged = BTreeSet::new();
    for deployment in csv.deployments() {
        for needed in needs_of(csv, deployment) {
            let kind = needed.kind.name;
            let name = needed.name.text();
            if needed.is_optional || name.is_empty() {
                continue;
            }

            if let Some(object) = bundle.object(kind, &name) {
                check_keys(object, &needed, cx);
                continue;
            }
            if issued.include(&needed) || !judged.insert((kind, name.clone())) {
                continue;
            }

            let creators = creators
                .entry(needed.kind)
                .or_insert_with(|| Creators::of(needed.kind, bundle, csv, needs_of));
            if !creators.may_create(&name) && !csv.spec("description").str().contains(&*name) {
                let message = format!("nothing in the bundle creates the {kind} {}", quote(&name));
                cx.report(needed.name, message);
            }
        }
    }
}

/// The deployments that may create objects of one kind.
#[derive(Default)]
struct Creators {
    count: usize,
    /// For each object, how many of them cannot start without it.
    waiting: BTreeMap<String, usize>,
}

impl Creators {
    fn of(kind: NeededKind, bundle: &Bundle, csv: Csv<'_>, needs_of: NeedsOf) -> Self {
        let allowed = Accounts::of(bundle, csv).that_may("create", kind.group, kind.resource);
        let mut creators = Self::default();

        for deployment in csv.deployments() {
            if !allowed.include_that_of(pod_of(deployment)) {
                continue;
            }
            creators.count += 1;

            let mut needs = needs_of(csv, deployment);
            needs.retain(|needed| needed.kind == kind && !needed.is_optional);
            let names: BTreeSet<_> = needs.iter().map(|needed| needed.name.text()).collect();
            for name in names {
                *creators.waiting.entry(name.into_owned()).or_default() += 1;
            }
        }
        creators
    }

    /// Whether one of them starts without this object, and so can create it for the others.
    fn may_create(&self, name: &str) -> bool {
        self.count > self.waiting.get(name).copied().unwrap_or(0)
    }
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

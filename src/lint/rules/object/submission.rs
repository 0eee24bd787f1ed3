//! Objects that OLM submits, and that the cluster has no place for, whatever their fields.

use crate::base::location::Location;
use crate::kube::MOST_OBJECT_BYTES;
use crate::kube::built_in::{self, Availability};
use crate::lint::rules::shared::built_in::check_api_version;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{CRD_KIND, CSV_KIND};
use crate::yaml::write::json;

const POLICY: Edit = EXTRA.write(
    "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: widgets}\n\
     spec: {podSelector: {}}\n",
);
const MONITOR: Edit = EXTRA.write(
    "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widgets}\n",
);

pub(super) const API_VERSION: Rule = Rule {
    id: "object/api-version",
    since: "0.1.1",
    summary: "A manifest that OLM sends as written has an `apiVersion` that no cluster serves",
    reason: "OLM looks the kind up under that version, and the install plan fails. It is only a \
             warning if an extension of the cluster could serve it.",
    help: "write the `apiVersion` that the kind is served under",
    yields_to: &["object/kind-unsupported", "object/kind"],
    check: Check::Object(api_version),
    for_v1: ForV1::Silent,
    fails: &[
        &[POLICY, EXTRA.set("apiVersion", "extensions/v1beta1")],
        &[POLICY, EXTRA.set("apiVersion", "v1")],
        &[POLICY, EXTRA.remove("apiVersion")],
        &[MONITOR, EXTRA.set("apiVersion", "v1")],
        &[MONITOR, EXTRA.set("apiVersion", "monitoring.coreos.com/v2")],
    ],
    passes: &[
        &[POLICY],
        &[MONITOR],
        &[MONITOR, EXTRA.set("apiVersion", "monitoring.rhobs/v1")],
        &[SERVICE.set("apiVersion", "v2")],
    ],
    ..PLAN_FAILS
};

fn api_version(object: &Manifest, cx: &mut Context<'_>) {
    if object.is_sent_as_written() {
        check_api_version(object, cx);
    }
}

pub(super) const OWNER_MISSING: Rule = Rule {
    id: "object/owner-missing",
    since: "0.1.1",
    summary: "The CSV names an owner, or a manifest names another CSV as its owner",
    reason: "A bundle cannot know the `uid` of an owner, so Kubernetes deletes such a CSV as an \
             orphan. For a manifest, OLM looks the owning CSV up, and the install plan fails.",
    help: "remove `ownerReferences`; OLM sets the owners",
    yields_to: &["object/metadata-invalid", "object/labels"],
    check: Check::Content(owner_missing),
    for_v1: ForV1::Silent,
    fails: &[
        &[SERVICE.set(
            "/metadata/ownerReferences",
            "[{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, \
             name: widget-operator.v1.0.0, uid: a}]",
        )],
        &[CSV.set(
            "/metadata/ownerReferences",
            "[{apiVersion: v1, kind: ConfigMap, name: widgets, uid: a}]",
        )],
    ],
    passes: &[&[SERVICE.set(
        "/metadata/ownerReferences",
        "[{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, \
         name: widget-operator.v1.2.0, uid: a}]",
    )]],
    ..PLAN_FAILS
};

fn owner_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for owner in csv.manifest.metadata().get("ownerReferences").items() {
        // Kubernetes leaves an object alone while it does not serve the owner's kind.
        let api_version = owner.field("apiVersion").str();
        let availability = built_in::availability(api_version, owner.field("kind").str());
        let is_served = availability == Availability::Stable
            || api_version.starts_with("operators.coreos.com/");
        cx.report(owner, "the CSV is deleted once this owner is found missing")
            .error_if(is_served)
            .ends_in(None);
    }

    for object in bundle.objects().filter(|object| object.is_namespaced()) {
        for owner in object.metadata().get("ownerReferences").items() {
            let name = owner.field("name");
            if owner.field("kind").str() == CSV_KIND && name.text() != csv.name().text() {
                let message = format!("the owner {} is not this CSV", quote(&name.text()));
                cx.report(name, message);
            }
        }
    }
}

pub(super) const SIZE: Rule = Rule {
    id: "object/size",
    since: "0.1.1",
    summary: "The CSV or a CRD exceeds the 1.5 MiB that a cluster stores of one object",
    reason: "etcd, in which a cluster stores its objects, refuses a larger one unless it is \
             configured otherwise.",
    help: "shorten it; descriptions and the icon are usually most of it",
    check: Check::File(size),
    fails: &[
        &[Edit::Padding(CSV, "/spec/description", 1_600_000)],
        &[Edit::Padding(SCHEMA, "description", 1_600_000)],
    ],
    passes: &[&[Edit::Padding(CSV, "/spec/description", 1_500_000)]],
    ..PLAN_FAILS
};

fn size(manifest: &Manifest, cx: &mut Context<'_>) {
    // JSON is at most a little longer than the YAML, and few files come near the limit.
    if manifest.document().source().bytes().len() < MOST_OBJECT_BYTES / 2 {
        return;
    }

    let spec = manifest.root().field("spec");
    let bytes = match manifest.kind() {
        CSV_KIND if !cx.is_for_v1() => json::compact(&spec).len(),
        CRD_KIND => stored_schema_bytes(spec.field("versions")),
        _ => return,
    };
    if bytes > MOST_OBJECT_BYTES {
        let message = format!(
            "the object takes over {bytes} bytes, where a cluster stores {MOST_OBJECT_BYTES}"
        );
        cx.report(Location::whole_file(manifest.path()), message);
    }
}

/// A schema that all versions share is stored once.
fn stored_schema_bytes(versions: Node<'_>) -> usize {
    let mut schemas: Vec<String> = versions
        .items()
        .map(|version| json::compact(&version.field("schema")))
        .collect();
    if schemas.iter().all(|schema| *schema == schemas[0]) {
        schemas.truncate(1);
    }
    schemas.iter().map(String::len).sum()
}

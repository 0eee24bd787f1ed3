//! What the API server would refuse because of the APIs and CRDs that the cluster has, or lacks.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::common::{CLUSTER_ERROR, LIVE_CRD, READY, check_each, with_fate};
use crate::base::wording::count;
use crate::kube::split_api_version;
use crate::lint::rules::shared::fates::{PLAN_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::Api;
use crate::olm::install::{
    CRDS, Install, Known, Misfits, Query, items, list_path, name_of, served_versions, text,
};

pub(super) const RULES: &[Rule] = &[
    KIND_NOT_SERVED,
    STORED_VERSION_DROPPED,
    CRD_IMMUTABLE,
    RESOURCES_INVALID,
    NAME_TAKEN,
];

const MONITOR: Edit = EXTRA
    .write("apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widget}");

const KIND_NOT_SERVED: Rule = Rule {
    id: "cluster/kind-not-served",
    summary: "The cluster does not serve the API of one of the bundle's manifests",
    reason: "OLM has nowhere to send the manifest. Such an API usually comes with another \
             operator, such as Prometheus.",
    help: "install the operator that defines it, or take the manifest out of the bundle",
    yields_to: &["object/kind-unsupported"],
    check: Check::Cluster(kind_not_served),
    for_v1: ForV1::Instead(Check::ExtensionOnCluster(kind_not_served_for_v1)),
    fails: &[&[READY, MONITOR], &[READY, Edit::OlmV1, MONITOR]],
    passes: &[
        &[READY],
        &[Edit::ByHand, MONITOR],
        &[READY, SERVICE.set("apiVersion", "v1beta1")],
    ],
    ..with_fate(&PLAN_FAILS)
};

fn kind_not_served(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install.by_hand {
        return Ok(());
    }

    check_each(install.bundle.objects(), |object| {
        let api_version = object.api_version();
        // OLM sends some built-in kinds as v1, whatever the file says.
        if object.sent_as() != api_version {
            return Ok(());
        }

        let (group, version) = split_api_version(api_version);
        let api = Api::new(group, version, object.kind());
        if !install.will_define(&api) && install.facts.resource(api_version, &api.kind)?.is_none() {
            let message = format!("the cluster does not serve {api}");
            cx.report(object.root().get("apiVersion"), message);
        }
        Ok(())
    })
}

/// OLM v1 corrects no `apiVersion`, and looks each kind up before it creates any CRD.
fn kind_not_served_for_v1(
    extension: &Extension<'_>,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    check_each(extension.loaded.shipped(), |object| {
        let (api_version, kind) = (object.api_version(), object.kind());
        if install.facts.resource(api_version, kind)?.is_none() {
            let message = format!("the cluster does not serve {api_version} {kind}");
            cx.report(object.root().get("apiVersion"), message)
                .yields_to(&[
                    "extension/api-version",
                    "removed-api/v1-22",
                    "removed-api/v1-25",
                ]);
        }
        Ok(())
    })
}

const STORED_VERSION_DROPPED: Rule = Rule {
    id: "cluster/stored-version-dropped",
    summary: "The bundle's CRD lacks a version in which the cluster has stored objects",
    reason: "The objects that are stored in that version could no longer be read, so the CRD is \
             not updated.",
    help: "keep the version in the CRD; or migrate the objects, and then take it out of the \
           CRD's `status.storedVersions`",
    check: Check::Cluster(stored_version_dropped),
    fails: &[&[
        LIVE_CRD,
        CRD_VERSION.set("name", "v2"),
        OWNED.set("version", "v2"),
    ]],
    passes: &[&[LIVE_CRD]],
    ..with_fate(&PLAN_FAILS)
};

fn stored_version_dropped(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each_update(install, |crd, live| {
        for stored in items(&live["status"]["storedVersions"]).iter().map(text) {
            if !crd.has_version(stored) {
                let name = name_of(live);
                let stored = quote(stored);
                let message =
                    format!("the cluster has stored {name} as {stored}, which this CRD lacks");
                cx.report(crd.spec("versions"), message);
            }
        }
        Ok(())
    })
}

const CRD_IMMUTABLE: Rule = Rule {
    id: "cluster/crd-immutable-changed",
    summary: "The cluster has one of the bundle's CRDs with another scope or kind",
    reason: "The API server lets neither change once a CRD is established, since the stored \
             objects depend on both.",
    help: "keep what the cluster has; the only other way is to delete the CRD, and all its \
           objects with it",
    check: Check::Cluster(crd_immutable),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[LIVE_CRD, CRD.set("/spec/scope", "Cluster")]],
    passes: &[&[LIVE_CRD]],
    ..with_fate(&PLAN_FAILS)
};

fn crd_immutable(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each_update(install, |crd, live| {
        let live_scope = text(&live["spec"]["scope"]);
        // OLM v1 refuses that itself, which `crd-upgrade/scope` reports.
        if crd.scope() != live_scope && !cx.is_for_v1() {
            report_immutable(crd, "scope", live_scope, cx);
        }

        let live_kind = text(&live["spec"]["names"]["kind"]);
        if crd.kind() != live_kind {
            report_immutable(crd, "names.kind", live_kind, cx);
        }
        Ok(())
    })
}

fn report_immutable(crd: Crd<'_>, field: &str, live_value: &str, cx: &mut Context<'_>) {
    let name = crd.name().text();
    let message =
        format!("on the cluster, `spec.{field}` of {name} is {live_value}, and cannot change");
    cx.report(crd.spec(field), message);
}

const STORED_WIDGET: Edit =
    Edit::Cluster("{kind: Widget, metadata: {name: old}, spec: {teeth: 5}}");

const RESOURCES_INVALID: Rule = Rule {
    id: "cluster/custom-resource-invalid",
    summary: "A custom resource on the cluster does not fit the bundle's schema",
    reason: "OLM holds each one to the new schema before it updates the CRD. If the new CRD \
             converts by webhook, it only warns.",
    help: "fix or delete those objects, or let the schema take them",
    check: Check::Cluster(resources_invalid),
    fails: &[&[
        LIVE_CRD,
        STORED_WIDGET,
        SCHEMA.set("/properties/teeth/minimum", "6"),
    ]],
    passes: &[&[LIVE_CRD, STORED_WIDGET]],
    ..CLUSTER_ERROR
};

fn resources_invalid(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each_update(install, |crd, live| {
        let mut versions = served_versions(live);
        versions.retain(|version| crd.serves(version));
        check_each(versions, |version| {
            check_stored_objects(crd, version, install, cx)
        })
    })
}

/// Holds the cluster's objects of one version to the bundle's schema.
fn check_stored_objects(
    crd: Crd<'_>,
    version: &str,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let Some(schema) = crd.schema_of(version) else {
        return Ok(());
    };
    let kind = crd.kind();

    let api = format!("{}/{version}", crd.group());
    let query = Query::Fit {
        path: list_path(&api, None, &crd.name_of("plural")),
        crd: crd.name().text().into_owned(),
        version: version.to_owned(),
    };
    let Some(answer) = install.facts.ask(query)? else {
        return Ok(());
    };
    let misfits = Misfits::deserialize(answer).map_err(|cause| cause.to_string())?;

    if misfits.failed > 0 {
        let message = format!(
            "this schema refuses {} of {} on the cluster ({})",
            misfits.failed,
            count(misfits.checked, &kind),
            misfits.examples.join("; ")
        );
        let finding = cx.report(schema, message);
        if crd.conversion().strategy == "Webhook" {
            finding.error_if(false);
        } else {
            finding.ends_in(Fate::PlanFails);
        }
    }

    if misfits.unread > 0 {
        return Err(format!(
            "{} beyond a limit on input",
            count(misfits.unread, &kind)
        ));
    }
    Ok(())
}

/// Checks each CRD that OLM would update, beside the one that is on the cluster.
fn check_each_update<'a>(
    install: &Install<'a>,
    mut check: impl FnMut(Crd<'a>, &'a Value) -> Known<()>,
) -> Known<()> {
    if install.by_hand {
        return Ok(());
    }

    check_each(install.bundle.crds(), |crd| {
        let Some(live) = install.live_crd(&crd.name().text())? else {
            return Ok(());
        };
        check(crd, live)
    })
}

const NAME_TAKEN: Rule = Rule {
    id: "cluster/crd-name-taken",
    summary: "Another CRD of the group has one of a CRD's names",
    reason: "The CRD is stored, but never becomes established.",
    help: "choose another name, or remove the other CRD",
    check: Check::Cluster(name_taken),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[Edit::Cluster(
        "{kind: CustomResourceDefinition, metadata: {name: gadgets.acme.example}, status: \
         {acceptedNames: {shortNames: [widget]}}}",
    )]],
    passes: &[&[Edit::Cluster(
        "{kind: CustomResourceDefinition, metadata: {name: widgets.other.example}, status: \
         {acceptedNames: {kind: Widget}}}",
    )]],
    ..with_fate(&STAYS_PENDING)
};

fn name_taken(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each(install.bundle.crds(), |crd| {
        check_each(rivals_of(crd, install)?, |rival| {
            if let Some(live) = install.live_crd(rival)?
                && let Some(name) = shared_name(crd, &live["status"]["acceptedNames"])
            {
                let message = format!("the CRD {rival} has the name {}", quote(&name));
                cx.report(crd.spec("names"), message);
            }
            Ok(())
        })
    })
}

/// The names of the cluster's CRDs that are in this one's group, and not in the bundle.
fn rivals_of<'a>(crd: Crd<'_>, install: &Install<'a>) -> Known<Vec<&'a str>> {
    let query = Query::Names(list_path(CRDS, None, "customresourcedefinitions"));

    let mut rivals = Vec::new();
    for name in install.facts.listed(query)?.iter().map(name_of) {
        if let Some((_, group)) = name.split_once('.')
            && group == crd.group()
            && install.bundle.crd(name).is_none()
        {
            rivals.push(name);
        }
    }
    Ok(rivals)
}

/// The first of a CRD's names that is among another's `acceptedNames`. The names of resources and
/// those of kinds do not clash with each other.
fn shared_name<'a>(crd: Crd<'a>, accepted: &Value) -> Option<Cow<'a, str>> {
    shared_name_in(&["plural", "singular", "shortNames"], crd, accepted)
        .or_else(|| shared_name_in(&["kind", "listKind"], crd, accepted))
}

/// Each of the fields holds a name, or a list of names.
fn shared_name_in<'a>(fields: &[&str], crd: Crd<'a>, accepted: &Value) -> Option<Cow<'a, str>> {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for field in fields {
        ours.extend(crd.spec("names").field(field).items().map(Node::text));
        ours.push(crd.name_of(field));

        theirs.extend(items(&accepted[field]).iter().filter_map(Value::as_str));
        theirs.extend(accepted[field].as_str());
    }
    ours.into_iter().find(|name| theirs.contains(&&**name))
}

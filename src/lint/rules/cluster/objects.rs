//! What the API server would refuse of an install because of what is on the cluster already.

use serde_json::Value;

use super::olm::{CLUSTER_ERROR, READY};
use super::requirements::LIVE_CRD;
use crate::base::wording::count;
use crate::kube::{pod_security, split_api_version};
use crate::lint::rules::shared::fates::{INSTALL_FAILS, NO_PODS, PLAN_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::upgrade::objects::same_selector;
use crate::olm::bundle::Api;
use crate::olm::install::{CRDS, Install, Misfits, Query, items, name_of, path, text};
use crate::yaml::Document;

pub(crate) const RULES: &[Rule] = &[
    KIND_NOT_SERVED,
    STORED_VERSION_DROPPED,
    CRD_IMMUTABLE,
    RESOURCES_INVALID,
    NAME_TAKEN,
    SELECTOR_CHANGED,
    POD_SECURITY,
    CLASS_MISSING,
];

const fn with_fate(of: &Rule) -> Rule {
    Rule {
        reason: of.reason,
        fate: of.fate,
        ..CLUSTER_ERROR
    }
}

/// Checks every item, so that one that is unknown hides no other.
fn each<T>(
    all: impl Iterator<Item = T>,
    check: impl FnMut(T) -> Result<(), String>,
) -> Result<(), String> {
    Vec::from_iter(all.map(check)).into_iter().collect()
}

/// Each CRD that OLM would update, with the one that is there.
fn each_update<'a>(
    install: &Install<'a>,
    mut check: impl FnMut(Crd<'a>, &'a Value) -> Result<(), String>,
) -> Result<(), String> {
    each(install.bundle.crds().filter(|_| !install.by_hand), |crd| {
        install
            .crd(&crd.name().text())?
            .map_or(Ok(()), |live| check(crd, live))
    })
}

const MONITOR: Edit = EXTRA
    .write("apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widget}");

const KIND_NOT_SERVED: Rule = Rule {
    id: "cluster/kind-not-served",
    summary: "The cluster does not serve the API of one of the bundle's manifests",
    help: "install the operator that defines it, or take the manifest out of the bundle",
    yields_to: &["object/kind-unsupported"],
    check: Check::Cluster(|install, cx| {
        each(
            install
                .bundle
                .objects()
                .filter(|object| !install.by_hand && object.sent_as() == object.api_version()),
            |object| {
                let (group, version) = split_api_version(object.api_version());
                let api = Api::new(group, version, object.kind());
                if !install.will_define(&api)
                    && install
                        .facts
                        .resource(object.api_version(), object.kind())
                        .known()?
                        .is_none()
                {
                    cx.report(
                        object.root().get("apiVersion"),
                        format!("the cluster does not serve {api}"),
                    );
                }
                Ok(())
            },
        )
    }),
    fails: &[&[READY, MONITOR]],
    passes: &[
        &[READY],
        &[Edit::ByHand, MONITOR],
        &[READY, SERVICE.set("apiVersion", "v1beta1")],
    ],
    ..with_fate(&PLAN_FAILS)
};

const STORED_VERSION_DROPPED: Rule = Rule {
    id: "cluster/stored-version-dropped",
    summary: "The bundle's CRD lacks a version in which the cluster has stored objects",
    help: "keep the version in the CRD; or migrate the objects, and then take it out of the CRD's `status.storedVersions`",
    check: Check::Cluster(|install, cx| {
        each_update(install, |crd, live| {
            let dropped = items(&live["status"]["storedVersions"])
                .iter()
                .map(text)
                .filter(|stored| !crd.version_names().any(|name| name.text() == *stored));
            cx.report_all(dropped.map(|stored| {
                (
                    crd.spec("versions"),
                    format!("the cluster has stored {} as {stored}", name_of(live)),
                )
            }));
            Ok(())
        })
    }),
    fails: &[&[
        LIVE_CRD,
        CRD_VERSION.set("name", "v2"),
        OWNED.set("version", "v2"),
    ]],
    passes: &[&[LIVE_CRD]],
    ..with_fate(&PLAN_FAILS)
};

const CRD_IMMUTABLE: Rule = Rule {
    id: "cluster/crd-immutable-changed",
    summary: "The cluster has one of the bundle's CRDs with another scope or kind",
    help: "keep what the cluster has; the only other way is to delete the CRD, and all its objects with it",
    check: Check::Cluster(|install, cx| {
        each_update(install, |crd, live| {
            let pairs = [
                ("scope", crd.scope(), &live["spec"]["scope"]),
                ("names.kind", crd.kind(), &live["spec"]["names"]["kind"]),
            ];
            for (field, _, was) in pairs.into_iter().filter(|(_, own, was)| text(was) != own) {
                cx.report(
                    crd.spec(field),
                    format!(
                        "on the cluster, `spec.{field}` of {} is {}, and cannot change",
                        name_of(live),
                        text(was)
                    ),
                );
            }
            Ok(())
        })
    }),
    fails: &[&[LIVE_CRD, CRD.set("/spec/scope", "Cluster")]],
    passes: &[&[LIVE_CRD]],
    ..with_fate(&PLAN_FAILS)
};

const STORED_WIDGET: Edit =
    Edit::Cluster("{kind: Widget, metadata: {name: old}, spec: {teeth: 5}}");

const RESOURCES_INVALID: Rule = Rule {
    id: "cluster/custom-resource-invalid",
    summary: "A custom resource on the cluster does not fit the bundle's schema",
    reason: "OLM holds each one to the new schema before it updates the CRD. If the new CRD converts by webhook, it only warns.",
    help: "mend or delete those objects, or let the schema take them",
    check: Check::Cluster(|install, cx| {
        each_update(install, |crd, live| {
            let served = items(&live["spec"]["versions"])
                .iter()
                .filter(|version| version["served"] == true)
                .map(|version| text(&version["name"]));
            each(served.filter(|version| crd.serves(version)), |version| {
                let Some(schema) = crd.schema_of(version) else {
                    return Ok(());
                };
                let path = path(
                    &format!("{}/{version}", crd.group()),
                    "",
                    &crd.name_of("plural"),
                );
                let answer = install
                    .facts
                    .ask(Query::Fit {
                        path,
                        crd: name_of(live).to_owned(),
                        version: version.to_owned(),
                    })
                    .known()?;
                let Misfits {
                    checked,
                    failed,
                    unread,
                    examples,
                } = answer
                    .and_then(|found| serde_json::from_value(found.clone()).ok())
                    .unwrap_or_default();
                let is_fatal = crd.conversion().strategy != "Webhook";
                if failed > 0 {
                    let message = format!(
                        "this schema refuses {failed} of {} on the cluster ({})",
                        count(checked, &crd.kind()),
                        examples.join("; ")
                    );
                    cx.report(schema, message)
                        .error_if(is_fatal)
                        .ends_in(is_fatal.then_some(Fate::PlanFails));
                }
                if unread > 0 {
                    Err(format!(
                        "{} beyond a limit on input",
                        count(unread, &crd.kind())
                    ))
                } else {
                    Ok(())
                }
            })
        })
    }),
    fails: &[&[
        LIVE_CRD,
        STORED_WIDGET,
        SCHEMA.set("/properties/teeth/minimum", "6"),
    ]],
    passes: &[&[LIVE_CRD, STORED_WIDGET]],
    ..CLUSTER_ERROR
};

const NAME_TAKEN: Rule = Rule {
    id: "cluster/crd-name-taken",
    summary: "Another CRD of the group has one of a CRD's names",
    reason: "The CRD is stored, but never becomes established.",
    help: "choose another name, or remove the other CRD",
    check: Check::Cluster(|install, cx| {
        each(install.bundle.crds(), |crd| {
            let all = install
                .facts
                .listed(Query::Names(path(CRDS, "", "customresourcedefinitions")))?
                .iter()
                .map(name_of);
            let is_rival = |name: &&str| {
                name.split_once('.')
                    .is_some_and(|(_, group)| group == crd.group())
                    && !install.bundle.crds().any(|own| own.name().text() == *name)
            };
            each(all.filter(is_rival), |rival| {
                let Some(taken) = install
                    .crd(rival)?
                    .map(|live| &live["status"]["acceptedNames"])
                else {
                    return Ok(());
                };
                for fields in [
                    &["plural", "singular", "shortNames"][..],
                    &["kind", "listKind"],
                ] {
                    let theirs = Vec::from_iter(
                        fields
                            .iter()
                            .flat_map(|field| items(&taken[field]).iter().chain([&taken[field]]))
                            .filter_map(Value::as_str),
                    );
                    let own = fields.iter().flat_map(|field| {
                        crd.spec("names")
                            .field(field)
                            .items()
                            .map(Node::text)
                            .chain([crd.name_of(field)])
                    });
                    if let Some(name) = own.into_iter().find(|name| theirs.contains(&&**name)) {
                        cx.report(
                            crd.spec("names"),
                            format!("the CRD {rival} has the name {}", quote(&name)),
                        );
                        break;
                    }
                }
                Ok(())
            })
        })
    }),
    fails: &[&[Edit::Cluster(
        "{kind: CustomResourceDefinition, metadata: {name: gadgets.acme.example}, status: {acceptedNames: {shortNames: [widget]}}}",
    )]],
    passes: &[&[Edit::Cluster(
        "{kind: CustomResourceDefinition, metadata: {name: widgets.other.example}, status: {acceptedNames: {kind: Widget}}}",
    )]],
    ..with_fate(&STAYS_PENDING)
};

const SELECTOR_CHANGED: Rule = Rule {
    id: "cluster/selector-changed",
    summary: "The namespace has one of the CSV's deployments with another selector",
    help: "delete that Deployment just before the install, or give the CSV's another name",
    check: Check::Cluster(|install, cx| {
        each(install.csv.deployments(), |deployment| {
            let (name, selector) = (
                deployment.field("name").text(),
                deployment.fields("spec.selector"),
            );
            let Some(live) = install
                .facts
                .object("apps/v1", install.namespace, "deployments", &name)
                .known()?
            else {
                return Ok(());
            };
            let was = live["spec"]["selector"].to_string();
            let parsed = Document::parse(
                crate::base::location::Source::new("", was.clone().into()).into(),
                install.bundle.files().limits(),
            );
            if parsed.is_ok_and(|old| !same_selector(old.root(), selector)) {
                cx.report(
                    selector,
                    format!("the Deployment {name} has the selector {was}, which cannot change"),
                );
            }
            Ok(())
        })
    }),
    fails: &[&[Edit::Cluster(
        "{kind: Deployment, metadata: {name: widget-operator}, spec: {selector: {matchLabels: {app: older}}}}",
    )]],
    passes: &[&[Edit::Cluster(
        "{kind: Deployment, metadata: {name: widget-operator}, spec: {selector: {matchLabels: {app: widget-operator}}}}",
    )]],
    ..with_fate(&INSTALL_FAILS)
};

const BASELINE: Edit = Edit::Cluster(
    "{kind: Namespace, metadata: {name: widgets, labels: {pod-security.kubernetes.io/enforce: baseline}}}",
);

const POD_SECURITY: Rule = Rule {
    id: "cluster/pod-security",
    summary: "A pod template breaks the Pod Security level that the namespace enforces",
    reason: "The Deployment is stored, but its pods are refused. OpenShift fills in most of what `restricted` asks for, so there that level gives warnings.",
    help: "change the pod, or the namespace's label `pod-security.kubernetes.io/enforce`",
    check: Check::Cluster(|install, cx| {
        let Some(namespace) = install
            .facts
            .object("v1", "", "namespaces", install.namespace)
            .known()?
        else {
            return Ok(());
        };
        let level = text(&namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]);
        for template in install
            .csv
            .deployments()
            .map(|deployment| deployment.fields("spec.template"))
        {
            let may_be_filled = level == "restricted"
                && install
                    .facts
                    .resources("security.openshift.io/v1")
                    .found()
                    .is_some()
                && pod_security::violations(template, "baseline").is_empty();
            for (node, message) in pod_security::violations(template, level) {
                cx.report(node, format!("at the level {level}, {message}"))
                    .error_if(!may_be_filled);
            }
        }
        Ok(())
    }),
    fails: &[
        &[BASELINE, POD.set("hostNetwork", "true")],
        &[Edit::Cluster(
            "{kind: Namespace, metadata: {name: widgets, labels: {pod-security.kubernetes.io/enforce: restricted}}}",
        )],
    ],
    passes: &[&[BASELINE], &[READY, POD.set("hostNetwork", "true")]],
    ..with_fate(&NO_PODS)
};

const URGENT: Edit = POD.set("priorityClassName", "urgent");

const CLASS_MISSING: Rule = Rule {
    id: "cluster/class-missing",
    summary: "A pod names a PriorityClass or RuntimeClass that the cluster lacks",
    help: "create the class, or take the name out of the pod",
    check: Check::Cluster(|install, cx| {
        let classes = [
            (
                "priorityClassName",
                "PriorityClass",
                "scheduling.k8s.io/v1",
                "priorityclasses",
            ),
            (
                "runtimeClassName",
                "RuntimeClass",
                "node.k8s.io/v1",
                "runtimeclasses",
            ),
        ];
        each(
            install
                .csv
                .pods()
                .flat_map(|pod| classes.map(|class| (pod.field(class.0), class))),
            |(node, (_, kind, api, plural))| {
                let is_shipped = install.creates_objects()
                    && install.bundle.object(kind, &node.text()).is_some();
                if !node.text().is_empty()
                    && !is_shipped
                    && install
                        .facts
                        .object(api, "", plural, &node.text())
                        .known()?
                        .is_none()
                {
                    cx.report(
                        node,
                        format!("the cluster has no {kind} {}", quote(&node.text())),
                    );
                }
                Ok(())
            },
        )
    }),
    fails: &[
        &[READY, URGENT],
        &[READY, POD.set("runtimeClassName", "sandbox")],
    ],
    passes: &[&[
        URGENT,
        Edit::Cluster("{kind: PriorityClass, metadata: {name: urgent}}"),
    ]],
    ..with_fate(&NO_PODS)
};

//! What the cluster would refuse of the CSV's deployments and their pods.

use std::collections::BTreeSet;

use super::common::{ADDED_WARNING, READY, check_each, with_fate};
use crate::kube::pod_security::SecurityLevel;
use crate::kube::update::same_selector;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, NO_PODS};
use crate::lint::rules::shared::pod_needs::{Prerequisite, prerequisites};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::serving::Serving;
use crate::olm::install::{Install, Known, as_document, list_path, name_of, text};

pub(super) const RULES: &[Rule] = &[
    SELECTOR_CHANGED,
    POD_SECURITY,
    CLASS_MISSING,
    REFERENCE_MISSING,
    LIMITS_UNCHECKED,
];

const SELECTOR_CHANGED: Rule = Rule {
    id: "cluster/selector-changed",
    summary: "The namespace has one of the CSV's deployments with another selector",
    reason: "OLM updates the Deployment that is there, and the API server refuses any change to \
             its selector.",
    help: "delete that Deployment just before the install, or give the CSV's another name",
    check: Check::Cluster(selector_changed),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[&[Edit::Cluster(
        "{kind: Deployment, metadata: {name: widget-operator}, spec: {selector: {matchLabels: \
         {app: older}}}}",
    )]],
    passes: &[&[Edit::Cluster(
        "{kind: Deployment, metadata: {name: widget-operator}, spec: {selector: {matchLabels: \
         {app: widget-operator}}}}",
    )]],
    ..with_fate(&INSTALL_FAILS)
};

fn selector_changed(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each(install.csv.deployments(), |deployment| {
        let name = deployment.field("name").text();
        let Some(live) = install.live_object("apps/v1", "deployments", &name)? else {
            return Ok(());
        };

        let was = &live["spec"]["selector"];
        let Some(live_selector) = as_document(was, install.bundle.files().limits()) else {
            return Err(format!(
                "the selector of the Deployment {name} is beyond a limit on input"
            ));
        };

        let selector = deployment.fields("spec.selector");
        if !same_selector(live_selector.root(), selector) {
            let message =
                format!("the Deployment {name} has the selector {was}, which cannot change");
            cx.report(selector, message);
        }
        Ok(())
    })
}

const BASELINE: Edit = Edit::Cluster(
    "{kind: Namespace, metadata: {name: widgets, labels: {pod-security.kubernetes.io/enforce: \
     baseline}}}",
);

const POD_SECURITY: Rule = Rule {
    id: "cluster/pod-security",
    summary: "A pod template breaks the Pod Security level that the namespace enforces",
    reason: "The Deployment is stored, but its pods are refused. OpenShift fills in most of \
             what `restricted` asks for, so there that level gives warnings.",
    help: "change the pod, or the namespace's label `pod-security.kubernetes.io/enforce`",
    check: Check::Cluster(breaks_pod_security),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[BASELINE, POD.set("hostNetwork", "true")],
        &[Edit::Cluster(
            "{kind: Namespace, metadata: {name: widgets, labels: \
             {pod-security.kubernetes.io/enforce: restricted}}}",
        )],
    ],
    passes: &[&[BASELINE], &[READY, POD.set("hostNetwork", "true")]],
    ..with_fate(&NO_PODS)
};

fn breaks_pod_security(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(namespace) = install.live_namespace()? else {
        return Ok(());
    };
    let label = text(&namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]);
    let Some(level) = SecurityLevel::named(label) else {
        return Ok(());
    };

    for deployment in install.csv.deployments() {
        let template = deployment.fields("spec.template");
        let may_be_filled_in = level == SecurityLevel::Restricted
            && install.is_on_openshift()?
            && SecurityLevel::Baseline.violations(template).is_empty();

        for fault in level.violations(template) {
            let message = format!("at the level {label}, {}", fault.message);
            let finding = cx.report(fault.node, message);
            if may_be_filled_in {
                finding.error_if(false).ends_in(Fate::Undecided);
            }
        }
    }
    Ok(())
}

const URGENT: Edit = POD.set("priorityClassName", "urgent");

const CLASS_MISSING: Rule = Rule {
    id: "cluster/class-missing",
    summary: "A pod names a PriorityClass or RuntimeClass that the cluster lacks",
    reason: "The class is looked up when a pod is created. So the Deployment is stored, but each \
             of its pods is refused.",
    help: "create the class, or take the name out of the pod",
    check: Check::Cluster(class_missing),
    for_v1: ForV1::OnLoadedObjects,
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

/// A kind of cluster-wide object that a pod can name.
struct PodClass {
    /// The field of the pod's spec.
    field: &'static str,
    kind: &'static str,
    api: &'static str,
    plural: &'static str,
}

const POD_CLASSES: [PodClass; 2] = [
    PodClass {
        field: "priorityClassName",
        kind: "PriorityClass",
        api: "scheduling.k8s.io/v1",
        plural: "priorityclasses",
    },
    PodClass {
        field: "runtimeClassName",
        kind: "RuntimeClass",
        api: "node.k8s.io/v1",
        plural: "runtimeclasses",
    },
];

fn class_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    check_each(install.csv.pods(), |pod| {
        check_each(&POD_CLASSES, |class| check_class(pod, class, install, cx))
    })
}

fn check_class(
    pod: Node<'_>,
    class: &PodClass,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let node = pod.field(class.field);
    let name = node.text();
    let is_shipped =
        install.creates_objects() && install.bundle.object(class.kind, &name).is_some();
    if name.is_empty() || is_shipped {
        return Ok(());
    }

    let live = install.facts.object(class.api, None, class.plural, &name)?;
    if live.is_none() {
        let message = format!("the cluster has no {} {}", class.kind, quote(&name));
        cx.report(node, message);
    }
    Ok(())
}

const NEEDS_SECRET: Edit = CONTAINER.set("envFrom", "[{secretRef: {name: widget-token}}]");

const REFERENCE_MISSING: Rule = Rule {
    id: "cluster/pod-reference-missing",
    summary: "A pod needs a Secret, a ConfigMap or a claim that is not in the namespace",
    reason: "The install does not create it either, so the CSV stays Installing until someone \
             does.",
    fate: Some(Fate::Undecided),
    help: "create it in the namespace",
    check: Check::Cluster(reference_missing),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[READY, NEEDS_SECRET],
        &[
            READY,
            NEEDS_SECRET,
            SERVICE.set(
                "/metadata/annotations",
                "{service.beta.openshift.io/serving-cert-secret-name: widget-token}",
            ),
        ],
    ],
    passes: &[
        &[
            NEEDS_SECRET,
            Edit::Cluster("{kind: Secret, metadata: {name: widget-token}}"),
        ],
        &[
            READY,
            NEEDS_SECRET,
            EXTRA.write("{apiVersion: v1, kind: Secret, metadata: {name: widget-token}}"),
        ],
        &[NEEDS_SECRET, Edit::Forbidden("secrets")],
    ],
    ..ADDED_WARNING
};

fn reference_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let mut seen = BTreeSet::new();
    check_each(prerequisites(install.bundle, install.csv), |needed| {
        let name = needed.name.text();
        if !seen.insert((needed.kind, name.clone())) || will_be_created(&needed, install)? {
            return Ok(());
        }

        let api = format!("{}/v1", needed.group);
        let list = list_path(&api, Some(install.namespace), needed.resource);
        if !install.facts.has_named(&list, &name, &[])? {
            let message = format!("the namespace has no {} {}", needed.kind, quote(&name));
            cx.report(needed.name, message);
        }
        Ok(())
    })
}

fn will_be_created(needed: &Prerequisite<'_>, install: &Install<'_>) -> Known<bool> {
    let name = needed.name.text();
    if install.creates_objects() && install.bundle.object(needed.kind, &name).is_some() {
        return Ok(true);
    }
    if !needed.is_issued {
        return Ok(false);
    }

    // What else is issued comes from OpenShift.

    let is_from_any_cluster =
        name == "kube-root-ca.crt" || Serving::of(install.csv).has_certificate_in(&name);
    Ok(is_from_any_cluster || install.is_on_openshift()?)
}

const QUOTA: Edit =
    Edit::Cluster("{kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: '5'}}}");

const LIMITS_UNCHECKED: Rule = Rule {
    id: "cluster/limits-unchecked",
    summary: "The namespace has a ResourceQuota or a LimitRange",
    reason: "It can refuse the bundle's objects or the operator's pods, and is not checked here.",
    fate: Some(Fate::Undecided),
    help: "check that it has room for the operator, and that its containers state what it asks for",
    check: Check::Cluster(limits_unchecked),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[QUOTA],
        &[Edit::Cluster("{kind: LimitRange, metadata: {name: team}}")],
    ],
    passes: &[
        &[READY],
        &[
            QUOTA,
            Edit::Cluster(
                "{kind: ClusterServiceVersion, metadata: {name: widget-operator.v1.2.0}, status: \
                 {phase: Succeeded}}",
            ),
        ],
    ],
    ..ADDED_WARNING
};

fn limits_unchecked(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install.has_succeeded()? {
        return Ok(());
    }

    let kinds = [
        ("ResourceQuota", "resourcequotas"),
        ("LimitRange", "limitranges"),
    ];
    check_each(kinds, |(kind, plural)| {
        for limit in install.facts.list("v1", Some(install.namespace), plural)? {
            let name = quote(name_of(limit));
            cx.report(
                None,
                format!("the {kind} {name} applies, and is not checked"),
            );
        }
        Ok(())
    })
}

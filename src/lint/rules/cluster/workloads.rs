//! What the cluster would refuse of the CSV's deployments and their pods.

use std::sync::Arc;

use super::common::{READY, check_each, with_fate};
use crate::base::location::Source;
use crate::kube::pod_security::SecurityLevel;
use crate::kube::update::same_selector;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, NO_PODS};
use crate::lint::rules::shared::prelude::*;
use crate::olm::install::{Install, Known, text};
use crate::yaml::Document;

pub(super) const RULES: &[Rule] = &[SELECTOR_CHANGED, POD_SECURITY, CLASS_MISSING];

const SELECTOR_CHANGED: Rule = Rule {
    id: "cluster/selector-changed",
    summary: "The namespace has one of the CSV's deployments with another selector",
    help: "delete that Deployment just before the install, or give the CSV's another name",
    check: Check::Cluster(selector_changed),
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

        let was = live["spec"]["selector"].to_string();
        let source = Arc::new(Source::new("", was.clone().into()));
        let Ok(live_selector) = Document::parse(source, install.bundle.files().limits()) else {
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
            && is_known_to_be_openshift(install)
            && SecurityLevel::Baseline.violations(template).is_empty();

        for fault in level.violations(template) {
            let message = format!("at the level {label}, {}", fault.message);
            cx.report(fault.node, message).error_if(!may_be_filled_in);
        }
    }
    Ok(())
}

fn is_known_to_be_openshift(install: &Install<'_>) -> bool {
    let resources = install.facts.resources("security.openshift.io/v1");
    matches!(resources, Ok(Some(_)))
}

const URGENT: Edit = POD.set("priorityClassName", "urgent");

const CLASS_MISSING: Rule = Rule {
    id: "cluster/class-missing",
    summary: "A pod names a PriorityClass or RuntimeClass that the cluster lacks",
    help: "create the class, or take the name out of the pod",
    check: Check::Cluster(class_missing),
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

//! The pods and Services that a manifest selects by their labels, and their ports.

use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[SELECTOR_UNMATCHED, PORT_UNMATCHED];

const MONITOR: Edit = EXTRA.write(
    "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widgets}\n\
     spec: {selector: {matchLabels: {app: widget-operator}}, endpoints: [{port: metrics}]}\n",
);

const LABELLED_SERVICE: Edit = SERVICE.set("/metadata/labels", "{app: widget-operator}");

/// What a manifest selects among the bundle's own pod templates or Services.
struct LabelSelection<'a> {
    labels: Node<'a>,
    /// "pod" or "Service".
    what: &'static str,
    selected: Vec<Node<'a>>,
}

impl<'a> LabelSelection<'a> {
    /// `None` if it asks for no label. Expressions are left out, since they only select less.
    fn of(object: &'a Manifest, bundle: &'a Bundle, csv: Csv<'a>) -> Option<Self> {
        let spec = object.root().field("spec");
        let labels = match object.kind() {
            "Service" if !object.is_namesake() => spec.field("selector"),
            "PodDisruptionBudget" | "ServiceMonitor" => spec.fields("selector.matchLabels"),
            "NetworkPolicy" => spec.fields("podSelector.matchLabels"),
            _ => return None,
        };
        if !labels.is_map() || labels.is_empty() {
            return None;
        }

        let (what, mut selected): (_, Vec<Node<'_>>) = if object.kind() == "ServiceMonitor" {
            let services = bundle.objects().filter(|other| other.kind() == "Service");
            ("Service", services.map(Manifest::root).collect())
        } else {
            let templates = csv.deployments().map(|entry| entry.fields("spec.template"));
            ("pod", templates.collect())
        };
        selected.retain(|candidate| has_labels(*candidate, labels));

        Some(Self {
            labels,
            what,
            selected,
        })
    }
}

fn has_labels(object: Node<'_>, wanted: Node<'_>) -> bool {
    let labels = object.fields("metadata.labels");
    wanted
        .entries()
        .all(|(key, value)| labels.get(key).is_present() && labels.get(key).text() == value.text())
}

const SELECTOR_UNMATCHED: Rule = Rule {
    id: "object/selector-unmatched",
    since: "0.1.1",
    summary: "A Service, budget, network policy or monitor selects nothing in the bundle",
    reason: "It has no effect, unless it is for something that the operator creates later.",
    help: "give it the labels of what it is meant for, or remove it",
    yields_to: &["load/manifest-undecodable", "deployment/selector"],
    check: Check::Content(selector_unmatched),
    fails: &[
        &[SERVICE.set("/spec/selector/app", "controller-manager")],
        &[MONITOR],
    ],
    passes: &[
        &[MONITOR, LABELLED_SERVICE],
        &[SERVICE.remove("/spec/selector")],
    ],
    ..ADVICE
};

fn selector_unmatched(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for object in bundle.objects() {
        if let Some(selection) = LabelSelection::of(object, bundle, csv)
            && selection.selected.is_empty()
        {
            let message = format!("no {} of the bundle has these labels", selection.what);
            cx.report(selection.labels, message);
        }
    }
}

const PORT_UNMATCHED: Rule = Rule {
    id: "object/port-unmatched",
    since: "0.1.1",
    summary: "A Service or a monitor names a port that nothing which it selects has",
    reason: "A port's name is looked up in what is selected, so no request reaches the operator, \
             or no metrics are collected.",
    help: "give the port that name, or correct the reference",
    yields_to: &["object/service", "pod/container", "pod/port"],
    check: Check::Content(port_unmatched),
    fails: &[
        &[SERVICE.set("/spec/ports/0/targetPort", "https")],
        &[
            MONITOR,
            LABELLED_SERVICE,
            EXTRA.set("/spec/endpoints/0/port", "https"),
        ],
    ],
    passes: &[
        &[SERVICE.set("/spec/ports/0/targetPort", "9443")],
        &[MONITOR, LABELLED_SERVICE],
    ],
    ..Rule::OWN_WARNING
};

fn port_unmatched(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    for object in bundle.objects() {
        let (entries, field) = match object.kind() {
            "Service" => ("spec.ports", "targetPort"),
            "ServiceMonitor" => ("spec.endpoints", "port"),
            _ => continue,
        };
        let Some(LabelSelection { what, selected, .. }) = LabelSelection::of(object, bundle, csv)
        else {
            continue;
        };

        for entry in object.root().fields(entries).items() {
            let port = entry.field(field);
            let name = port.str();
            let is_found = selected.iter().any(|target| has_port(*target, name));
            if !name.is_empty() && !selected.is_empty() && !is_found {
                let message = format!("no {what} that this selects has a port {}", quote(name));
                cx.report(port, message);
            }
        }
    }
}

/// `target` is a Service or a pod template.
fn has_port(target: Node<'_>, name: &str) -> bool {
    let spec = target.field("spec");
    containers_of(spec)
        .chain([spec])
        .flat_map(|owner| owner.field("ports").items())
        .any(|port| port.field("name").text() == name)
}

//! The pods and Services that a manifest selects by their labels, and their ports.

use std::borrow::Cow;

use crate::base::postings::{Holders, Postings, have_one_in_common};
use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[SELECTOR_UNMATCHED, PORT_UNMATCHED];

const MONITOR: Edit = EXTRA.write(
    "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: widgets}\n\
     spec: {selector: {matchLabels: {app: widget-operator}}, endpoints: [{port: metrics}]}\n",
);

const LABELLED_SERVICE: Edit = SERVICE.set("/metadata/labels", "{app: widget-operator}");

/// What a selector or a port's name can find a pod or a Service by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Mark<'a> {
    Label(&'a str, Cow<'a, str>),
    Port(Cow<'a, str>),
}

/// The pods and the Services of a bundle.
struct Selectable<'a> {
    pods: Postings<Mark<'a>>,
    services: Postings<Mark<'a>>,
}

impl<'a> Selectable<'a> {
    fn of(bundle: &'a Bundle, csv: Csv<'a>) -> Self {
        let services = bundle.objects().filter(|object| object.kind() == "Service");
        Self {
            pods: by_marks(csv.pod_templates()),
            services: by_marks(services.map(Manifest::root)),
        }
    }
}

/// Takes pod templates or Services.
fn by_marks<'a>(targets: impl Iterator<Item = Node<'a>>) -> Postings<Mark<'a>> {
    let mut postings = Postings::default();
    for (position, target) in targets.enumerate() {
        postings.add(position, label_marks(target.fields("metadata.labels")));

        let spec = target.field("spec");
        let ports = containers_of(spec)
            .chain([spec])
            .flat_map(|owner| owner.field("ports").items());
        postings.add(
            position,
            ports.map(|port| Mark::Port(port.field("name").text())),
        );
    }
    postings
}

fn label_marks(labels: Node<'_>) -> impl Iterator<Item = Mark<'_>> {
    labels
        .entries()
        .map(|(key, value)| Mark::Label(key, value.text()))
}

/// The labels by which an object selects pods or Services.
struct LabelSelection<'s, 'a> {
    labels: Node<'a>,
    /// "pod" or "Service".
    what: &'static str,
    among: &'s Postings<Mark<'a>>,
    /// Those that have each of the labels.
    holders: Vec<Holders<'s>>,
}

impl<'s, 'a> LabelSelection<'s, 'a> {
    /// `None` if it asks for no label. Expressions are left out, since they only select less.
    fn of(object: &'a Manifest, selectable: &'s Selectable<'a>) -> Option<Self> {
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

        let (what, among) = match object.kind() {
            "ServiceMonitor" => ("Service", &selectable.services),
            _ => ("pod", &selectable.pods),
        };
        let holders = label_marks(labels)
            .map(|label| among.with_any([label]))
            .collect();
        Some(Self {
            labels,
            what,
            among,
            holders,
        })
    }

    fn finds_any(&self) -> bool {
        have_one_in_common(&self.holders)
    }

    fn finds_port(&self, name: &'a str) -> bool {
        let mut wanted = vec![self.among.with_any([Mark::Port(name.into())])];
        wanted.extend_from_slice(&self.holders);
        have_one_in_common(&wanted)
    }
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
    let selectable = Selectable::of(bundle, csv);
    for object in bundle.objects() {
        if let Some(selection) = LabelSelection::of(object, &selectable)
            && !selection.finds_any()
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
    let selectable = Selectable::of(bundle, csv);
    for object in bundle.objects() {
        let (entries, field) = match object.kind() {
            "Service" => ("spec.ports", "targetPort"),
            "ServiceMonitor" => ("spec.endpoints", "port"),
            _ => continue,
        };
        let Some(selection) =
            LabelSelection::of(object, &selectable).filter(LabelSelection::finds_any)
        else {
            continue;
        };
        let what = selection.what;

        for entry in object.root().fields(entries).items() {
            let port = entry.field(field);
            let name = port.str();
            if !name.is_empty() && !selection.finds_port(name) {
                let message = format!("no {what} that this selects has a port {}", quote(name));
                cx.report(port, message);
            }
        }
    }
}

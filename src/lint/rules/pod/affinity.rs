//! Which nodes and which other pods a pod seeks or avoids.

use std::collections::BTreeSet;

use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::selectors::{LABEL_SELECTOR, check_value_count};

/// The two parts of any affinity.
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The label that a Deployment adds to each of its pods.
const TEMPLATE_HASH: &str = "pod-template-hash";

pub(super) const POD_WITH_AFFINITY: &[Demand] = &[
    IfSet("affinity", Fields(AFFINITY)),
    Optional("topologySpreadConstraints", Items(SPREAD)),
];

const AFFINITY: &[Demand] = &[
    IfSet("nodeAffinity", Fields(TO_NODES)),
    IfSet("podAffinity", Fields(TO_PODS)),
    IfSet("podAntiAffinity", Fields(TO_PODS)),
];

const TO_NODES: &[Demand] = &[
    IfSet(
        REQUIRED,
        Fields(&[Required("nodeSelectorTerms", Items(REQUIRED_NODE_TERM))]),
    ),
    Optional(PREFERRED, Items(NODE_PREFERENCE)),
];

const NODE_PREFERENCE: &[Demand] = &[
    Required("weight", Between(1, 100)),
    IfSet("preference", Fields(NODE_TERM)),
];

/// Only a preference may ask for values that no label can have.
const REQUIRED_NODE_TERM: &[Demand] = &[
    Also(NODE_TERM),
    Optional(
        "matchExpressions",
        Items(&[Optional("values", Each(&Name(Form::LabelValue)))]),
    ),
];

const NODE_TERM: &[Demand] = &[
    Optional("matchExpressions", Items(NODE_EXPRESSION)),
    Optional("matchFields", Items(NODE_FIELD)),
];

const NODE_EXPRESSION: &[Demand] = &[
    Required(
        "operator",
        OneOf(&["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
    ),
    Required("key", Name(Form::QualifiedName)),
    Relation(check_value_count),
];

const NODE_FIELD: &[Demand] = &[
    Required("operator", OneOf(&["In", "NotIn"])),
    Required("key", OneOf(&["metadata.name"])),
    Required("values", AtMostItems(1)),
    Optional("values", Each(&Name(Form::Subdomain))),
];

const TO_PODS: &[Demand] = &[
    Optional(REQUIRED, Items(POD_TERM)),
    Optional(PREFERRED, Items(POD_PREFERENCE)),
];

const POD_PREFERENCE: &[Demand] = &[
    Required("weight", Between(1, 100)),
    Required("podAffinityTerm", Fields(POD_TERM)),
];

const POD_TERM: &[Demand] = &[
    Required("topologyKey", Name(Form::QualifiedName)),
    IfSet("labelSelector", Fields(LABEL_SELECTOR)),
    IfSet("namespaceSelector", Fields(LABEL_SELECTOR)),
    Optional("namespaces", Each(&Name(Form::Label))),
    Optional("matchLabelKeys", Each(&Name(Form::QualifiedName))),
    Optional("mismatchLabelKeys", Each(&Name(Form::QualifiedName))),
];

const SPREAD: &[Demand] = &[
    Required("maxSkew", AtLeast(1)),
    Required("topologyKey", Anything),
    Required(
        "whenUnsatisfiable",
        OneOf(&["DoNotSchedule", "ScheduleAnyway"]),
    ),
    IfSet("minDomains", AtLeast(1)),
    IfSet("nodeAffinityPolicy", OneOf(&["Honor", "Ignore"])),
    IfSet("nodeTaintsPolicy", OneOf(&["Honor", "Ignore"])),
    IfSet("labelSelector", Fields(LABEL_SELECTOR)),
    Optional("matchLabelKeys", Each(&Name(Form::QualifiedName))),
    Relation(check_min_domains),
];

fn check_min_domains(spread: Node<'_>, cx: &mut Context<'_>) {
    if let Some(least) = spread.field("minDomains").set()
        && spread.field("whenUnsatisfiable").str() == "ScheduleAnyway"
    {
        cx.report(
            least,
            "`minDomains` needs `whenUnsatisfiable: DoNotSchedule`",
        );
    }
}

/// Checks the keys of labels whose values a term takes from the pod itself.
pub(super) fn check_label_keys(template: Node<'_>, cx: &mut Context<'_>) {
    let labels = template.fields("metadata.labels");
    for term in terms_about_pods(template.field("spec")) {
        let selector = term.field("labelSelector");
        let to_match = term.field("matchLabelKeys");
        let to_avoid = term.field("mismatchLabelKeys");

        if !selector.is_set() {
            if let Some(key) = to_match.items().chain(to_avoid.items()).next() {
                cx.report(key, "keys of labels need a `labelSelector` to be added to");
            }
            continue;
        }

        let repeats = duplicates(to_match.items(), Node::text);
        let repeated: BTreeSet<_> = repeats.iter().map(|repeat| repeat.again.text()).collect();
        for key in to_match.items() {
            let name = key.text();
            if to_avoid.lists(&name) {
                cx.report(
                    key,
                    format!("{} is in `mismatchLabelKeys` too", quote(&name)),
                );
            } else if times_selected(term, &name, repeated.contains(&name), labels) > 1 {
                let message = format!("the selector would name {} twice", quote(&name));
                let finding = cx
                    .report(key, message)
                    .help("take the key out of `matchLabelKeys`, or out of the selector");

                // The keys are added to the selector only when a pod is made.
                if times_written(term, &name) <= 1 {
                    finding.ends_in(Fate::InstallWaiting);
                }
            }
        }
    }
}

fn terms_about_pods(pod: Node<'_>) -> Vec<Node<'_>> {
    let mut terms: Vec<_> = pod.field("topologySpreadConstraints").items().collect();
    for side in ["podAffinity", "podAntiAffinity"] {
        let affinity = pod.field("affinity").field(side);
        terms.extend(affinity.field(REQUIRED).items());
        for preference in affinity.field(PREFERRED).items() {
            terms.push(preference.field("podAffinityTerm"));
        }
    }
    terms
}

/// How often a term's selector names a key, once the pod's own label has been added to it.
fn times_selected(term: Node<'_>, key: &str, is_repeated: bool, labels: Node<'_>) -> usize {
    let mut times = times_written(term, key);
    if labels.get(key).is_present() || key == TEMPLATE_HASH {
        times += if is_repeated { 2 } else { 1 };
    }
    times
}

fn times_written(term: Node<'_>, key: &str) -> usize {
    let selector = term.field("labelSelector");
    let in_expressions = selector.field("matchExpressions").items_with("key", key);
    let is_in_labels = selector.field("matchLabels").get(key).is_present();
    in_expressions.len() + usize::from(is_in_labels)
}

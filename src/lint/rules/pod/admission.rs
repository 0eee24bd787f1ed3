//! What the API server refuses in a pod, though it accepts the Deployment that makes the pod.

use crate::lint::rules::shared::fates::NO_PODS;
use crate::lint::rules::shared::prelude::*;

const USUAL_PREEMPTION: &str = "PreemptLowerPriority";

const PRIORITY_CLASS: Edit = EXTRA.write(
    "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: widgets}\nvalue: 1000\n",
);

pub(super) const ADMISSION: Rule = Rule {
    id: "pod/admission",
    since: "0.1.1",
    summary: "A pod sets a field that the cluster fills in, or is both placed and held back",
    reason: "These fields are checked only when a pod is created. So the Deployment is stored, but \
             each of its pods is refused.",
    help: "remove the field; a pod gets its priority from `priorityClassName`, and its overhead \
           from `runtimeClassName`",
    yields_to: &["pod/scheduling"],
    check: Check::Content(admission),
    fails: &[
        &[POD.set("priority", "1000")],
        &[POD.set("preemptionPolicy", "Never")],
        &[
            PRIORITY_CLASS,
            POD.set("priorityClassName", "widgets"),
            POD.set("priority", "999"),
        ],
        &[POD.set("overhead", "{cpu: 100m}")],
        &[
            POD.set("nodeName", "worker"),
            POD.set("schedulingGates", "[{name: ready}]"),
        ],
    ],
    passes: &[
        &[POD.set("priority", "0")],
        &[
            POD.set("priorityClassName", "system-cluster-critical"),
            POD.set("priority", "2000000000"),
        ],
    ],
    ..NO_PODS
};

fn admission(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let by_default = default_priority(bundle);
    for pod in csv.pods() {
        let given = match &*pod.field("priorityClassName").text() {
            "" => Some(by_default),
            name => priority_from_class(bundle, name),
        };
        if let Some(given) = given {
            check_priority(pod, &given, cx);
        }

        let overhead = pod.field("overhead");
        if !overhead.is_empty() && !pod.field("runtimeClassName").is_set() {
            cx.report(
                overhead,
                "a pod with no runtime class cannot have an `overhead`",
            );
        }

        let node = pod.field("nodeName");
        if !node.text().is_empty() && !pod.field("schedulingGates").is_empty() {
            cx.report(
                node,
                "a pod with `schedulingGates` cannot have a `nodeName`",
            )
            .help("remove one of the two");
        }
    }
}

/// What the cluster gives a pod.
#[derive(Clone, Copy)]
struct Priority<'a> {
    value: i64,
    preemption: &'a str,
}

/// `None` for a class that only the cluster knows.
fn priority_from_class<'a>(bundle: &'a Bundle, name: &str) -> Option<Priority<'a>> {
    let value = match name {
        "system-cluster-critical" => 2_000_000_000,
        "system-node-critical" => 2_000_001_000,
        _ => return Some(priority_of(bundle.object("PriorityClass", name)?.root())),
    };
    Some(Priority {
        value,
        preemption: USUAL_PREEMPTION,
    })
}

/// What a pod that names no class gets.
fn default_priority(bundle: &Bundle) -> Priority<'_> {
    let mut classes = bundle
        .objects()
        .filter(|object| object.kind() == "PriorityClass")
        .map(Manifest::root);
    match classes.find(|class| class.get("globalDefault").is_true()) {
        Some(class) => priority_of(class),
        None => Priority {
            value: 0,
            preemption: USUAL_PREEMPTION,
        },
    }
}

fn priority_of(class: Node<'_>) -> Priority<'_> {
    Priority {
        value: class.get("value").as_i64().unwrap_or(0),
        preemption: class
            .get("preemptionPolicy")
            .as_str()
            .unwrap_or(USUAL_PREEMPTION),
    }
}

fn check_priority(pod: Node<'_>, given: &Priority<'_>, cx: &mut Context<'_>) {
    let priority = pod.field("priority");
    if priority.as_i64().is_some_and(|asked| asked != given.value) {
        let message = format!(
            "the pod is given the priority {}, and cannot set another",
            given.value
        );
        cx.report(priority, message);
    }

    let policy = pod.field("preemptionPolicy");
    if policy
        .as_str()
        .is_some_and(|asked| asked != given.preemption)
    {
        let message = format!(
            "the pod is given the policy {}, and cannot set another",
            quote(given.preemption)
        );
        cx.report(policy, message);
    }
}

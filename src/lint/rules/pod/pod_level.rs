//! The resources that a pod has as a whole, against those of its containers.

use crate::kube::is_sidecar;
use crate::kube::quantity::Quantity;
use crate::lint::rules::shared::prelude::*;

pub(super) fn check(pod: Node<'_>, cx: &mut Context<'_>) {
    let requests = pod.fields("resources.requests");
    let limits = pod.fields("resources.limits");

    for (name, request) in requests.entries() {
        check_covers_requests(pod, name, request, cx);
    }

    for (name, limit) in limits.entries() {
        let containers = pod.field("containers").items();
        let greatest = containers
            .filter_map(|container| limit_of(container, name))
            .max();
        if is_above(greatest, limit) {
            let message = format!("the pod's limit of {} is below a container's", quote(name));
            cx.report(limit, message);
        } else if !requests.get(name).is_present() {
            // The pod is given the request of its containers, which its limit must then cover.
            check_covers_requests(pod, name, limit, cx);
        }
    }
}

fn check_covers_requests(pod: Node<'_>, name: &str, amount: Node<'_>, cx: &mut Context<'_>) {
    if is_above(peak_request(pod, name), amount) {
        let message = format!(
            "the containers request more {} than the pod has",
            quote(name)
        );
        cx.report(amount, message)
            .help("raise the pod's amount; a container with only a limit requests that much");
    }
}

fn is_above(needed: Option<Quantity>, given: Node<'_>) -> bool {
    match (needed, Quantity::of(given)) {
        (Some(needed), Some(given)) => needed > given,
        _ => false,
    }
}

/// The most that the containers need at any one time. `None` if none of them names the resource.
fn peak_request(pod: Node<'_>, name: &str) -> Option<Quantity> {
    let mut peak = None;
    let mut running = Quantity::ZERO;

    for init in pod.field("initContainers").items() {
        if let Some(amount) = request_of(init, name) {
            peak = peak.max(Some(running.plus(amount)));
            if is_sidecar(init) {
                running = running.plus(amount);
            }
        }
    }
    for container in pod.field("containers").items() {
        if let Some(amount) = request_of(container, name) {
            running = running.plus(amount);
            peak = peak.max(Some(running));
        }
    }
    peak
}

fn limit_of(container: Node<'_>, name: &str) -> Option<Quantity> {
    Quantity::of(container.fields("resources.limits").get(name))
}

fn request_of(container: Node<'_>, name: &str) -> Option<Quantity> {
    let given = Quantity::of(container.fields("resources.requests").get(name));
    given.or_else(|| limit_of(container, name))
}

//! The platforms of a pod's images, against the nodes that the pod may run on.

use std::collections::BTreeSet;

use super::common::{AMD64, MULTIARCH, ONLY_MULTIARCH, TWO_ARCHES};
use super::platforms::{Axis, all_images};
use crate::lint::facts::ImageFacts;
use crate::lint::rules::shared::prelude::*;

const AMD64_NODES: Edit = POD.set(
    "affinity",
    "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: \
     [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]}}}",
);

pub(super) const AFFINITY_MISSING: Rule = Rule {
    id: "multiarch/affinity-missing",
    summary: "A pod has no node affinity for its images' platforms",
    reason: "On a cluster of mixed nodes, it may land where its image cannot run.",
    help: "require the labels `kubernetes.io/arch` and `kubernetes.io/os` in \
           `affinity.nodeAffinity`",
    check: Check::Csv(affinity_missing),
    fails: &[&[AMD64]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..ONLY_MULTIARCH
};

fn affinity_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    for pod in csv.pods() {
        let selects_arch = pod.field("nodeSelector").get("kubernetes.io/arch").is_set();
        if !selects_arch && platform_terms(pod).is_empty() {
            let message = "nothing keeps this pod on the platforms of its images";
            cx.report(pod.field("affinity"), message);
        }
    }
}

pub(super) const AFFINITY_EXTRA: Rule = Rule {
    id: "multiarch/affinity-extra",
    summary: "A pod's node affinity allows a platform that its image lacks",
    reason: "The pod may land there, and fail with `exec format error`.",
    help: "take the platform out of the affinity, or build the image for it",
    check: Check::Images(affinity_extra),
    fails: &[&[Edit::Platforms(&["linux/arm64"]), AMD64_NODES]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..MULTIARCH
};

fn affinity_extra(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    for image in all_images(csv, facts) {
        let (Some(pod), Some(platforms)) = (image.pod, image.platforms) else {
            continue;
        };

        let mut extra = BTreeSet::new();
        for allowed in platform_terms(pod).iter().flat_map(PlatformTerm::allowed) {
            if !platforms.iter().any(|platform| allowed.matches(platform)) {
                extra.insert(allowed.shown());
            }
        }

        if !extra.is_empty() {
            let name = image.node.text();
            let extra = list(extra, "and");
            let message = format!("the pod may run on {extra}, which {name} lacks");
            cx.report(image.node, message);
        }
    }
}

pub(super) const AFFINITY_INCOMPLETE: Rule = Rule {
    id: "multiarch/affinity-incomplete",
    summary: "A pod's node affinity leaves out a platform that its image has",
    reason: "On a cluster of only such nodes, the pod is never scheduled.",
    help: "add the platform to the affinity",
    check: Check::Images(affinity_incomplete),
    fails: &[&[TWO_ARCHES, AMD64_NODES]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..MULTIARCH
};

fn affinity_incomplete(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    for image in all_images(csv, facts) {
        let (Some(pod), Some(platforms)) = (image.pod, image.platforms) else {
            continue;
        };
        let terms = platform_terms(pod);
        if !image.is_manager || terms.is_empty() {
            continue;
        }

        let mut left_out = Vec::new();
        for platform in platforms {
            if !terms
                .iter()
                .flat_map(PlatformTerm::allowed)
                .any(|allowed| allowed.matches(platform))
            {
                left_out.push(platform);
            }
        }

        if !left_out.is_empty() {
            let name = image.node.text();
            let left_out = list(left_out, "and");
            let message =
                format!("{name} is built for {left_out}, which the pod's affinity rules out");
            cx.report(image.node, message);
        }
    }
}

/// A platform that a node affinity allows. A half that is `None` may be anything.
#[derive(Clone, Copy)]
struct AllowedPlatform<'a> {
    os: Option<&'a str>,
    arch: Option<&'a str>,
}

impl AllowedPlatform<'_> {
    fn matches(self, platform: &str) -> bool {
        self.os.is_none_or(|os| os == Axis::Os.of(platform))
            && self.arch.is_none_or(|arch| arch == Axis::Arch.of(platform))
    }

    /// As in `linux/amd64`, or one half alone.
    fn shown(self) -> String {
        let halves: Vec<&str> = self.os.into_iter().chain(self.arch).collect();
        halves.join("/")
    }
}

/// A term of node affinity that names systems or architectures. `None` stands for any.
struct PlatformTerm<'a> {
    systems: Vec<Option<&'a str>>,
    arches: Vec<Option<&'a str>>,
}

impl<'a> PlatformTerm<'a> {
    /// Each system with each architecture.
    fn allowed(&self) -> impl Iterator<Item = AllowedPlatform<'a>> {
        self.systems.iter().flat_map(|&os| {
            self.arches
                .iter()
                .map(move |&arch| AllowedPlatform { os, arch })
        })
    }
}

/// The terms of a pod's required affinity that are about platforms.
fn platform_terms(pod: Node<'_>) -> Vec<PlatformTerm<'_>> {
    let required =
        pod.fields("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");

    let mut terms = Vec::new();
    for term in required.field("nodeSelectorTerms").items() {
        let systems = allowed_values(term, Axis::Os);
        let arches = allowed_values(term, Axis::Arch);
        if systems == [None] && arches == [None] {
            continue;
        }

        terms.push(PlatformTerm { systems, arches });
    }
    terms
}

/// The values that a term allows for one half of a platform: only `None` if it allows all.
fn allowed_values(term: Node<'_>, axis: Axis) -> Vec<Option<&str>> {
    for expression in term.field("matchExpressions").items() {
        let label = expression.field("key").str().strip_prefix("kubernetes.io/");
        if label == Some(axis.name()) && expression.field("operator").str() == "In" {
            let values = expression.field("values").items();
            return values.map(|value| Some(value.str())).collect();
        }
    }
    vec![None]
}

//! The platforms of an operator's images, against its labels, its other images and its node affinity.

use std::collections::BTreeSet;

use super::shared::prelude::*;
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::olm::bundle::images::Role;

pub(super) const RULES: &[Rule] = &[
    TOOL_INVALID,
    INSPECT_FAILED,
    DECLARED_PLATFORM_MISSING,
    ARCH_LABEL_MISSING,
    OS_LABEL_MISSING,
    IMAGE_LACKS_ARCH,
    IMAGE_LACKS_OS,
    AFFINITY_MISSING,
    AFFINITY_EXTRA,
    AFFINITY_INCOMPLETE,
];

const AMD64: Edit = Edit::Platforms(&["linux/amd64"]);
const TWO_ARCHES: Edit = Edit::Platforms(&["linux/amd64", "linux/arm64"]);
const TWO_SYSTEMS: Edit = Edit::Platforms(&["linux/amd64", "windows/amd64"]);
const ARCH_LABELS: Edit = CSV.set(
    "/metadata/labels",
    "{operatorframework.io/arch.amd64: supported, operatorframework.io/arch.arm64: supported}",
);
const AMD64_NODES: Edit = POD.set(
    "affinity",
    "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]}}}",
);
const AMD64_HELPER: Edit = CSV.set(
    "/spec/relatedImages/-",
    "{name: helper, image: 'registry.example/acme/amd64-only:v1'}",
);
const MULTIARCH: Rule = Rule {
    when: When::Selected(&[Optional::Multiarch, Optional::Images]),
    passes: &[&[AMD64]],
    ..Rule::WARNING
};
const ONLY_MULTIARCH: Rule = Rule {
    when: When::Selected(&[Optional::Multiarch]),
    ..MULTIARCH
};

/// One half of a platform.
#[derive(Clone, Copy)]
struct Axis {
    /// As in the keys of labels.
    name: &'static str,
    default: &'static str,
    position: usize,
}

const OS: Axis = Axis {
    name: "os",
    default: "linux",
    position: 0,
};
const ARCH: Axis = Axis {
    name: "arch",
    default: "amd64",
    position: 1,
};

struct Image<'a> {
    node: Node<'a>,
    /// `None` for one that is only related.
    pod: Option<Node<'a>>,
    is_manager: bool,
    /// As `os/architecture`; `None` if they are unknown.
    platforms: Option<&'a BTreeSet<String>>,
}

impl Axis {
    fn of(self, platform: &str) -> &str {
        platform.split('/').nth(self.position).unwrap_or_default()
    }

    fn labelled(self, csv: Csv<'_>) -> BTreeSet<&str> {
        let labels = csv
            .root()
            .fields("metadata.labels")
            .entries()
            .filter(|(_, value)| value.str() == "supported");
        labels
            .filter_map(|(key, _)| {
                key.strip_prefix("operatorframework.io/")?
                    .strip_prefix(self.name)?
                    .strip_prefix('.')
            })
            .collect()
    }

    fn declared(self, csv: Csv<'_>) -> BTreeSet<&str> {
        Some(self.labelled(csv))
            .filter(|labelled| !labelled.is_empty())
            .unwrap_or([self.default].into())
    }

    fn of_managers<'a>(self, images: &[Image<'a>]) -> BTreeSet<&'a str> {
        let managers = images
            .iter()
            .filter(|image| image.is_manager)
            .filter_map(|image| image.platforms);
        managers
            .flatten()
            .map(|platform| self.of(platform))
            .collect()
    }

    /// The values that one term of a node affinity allows; `None` if it allows all.
    fn allowed(self, term: Node<'_>) -> Option<Vec<&str>> {
        let is_own = |test: &Node<'_>| {
            test.field("key").str().strip_prefix("kubernetes.io/") == Some(self.name)
                && test.field("operator").str() == "In"
        };
        term.field("matchExpressions")
            .items()
            .find(is_own)
            .map(|test| test.field("values").items().map(Node::str).collect())
    }
}

fn images<'a>(csv: Csv<'a>, facts: &'a ImageFacts) -> Vec<Image<'a>> {
    let image = |node: Node<'a>, pod, is_manager| {
        let platforms = match facts.get(&*node.text()) {
            Some(ImageFact::Found(platforms)) if !platforms.is_empty() => Some(platforms),
            _ => None,
        };
        Image {
            node,
            pod,
            is_manager,
            platforms,
        }
    };
    let mut found = Vec::new();
    for pod in csv.pods() {
        let name = |container: Node<'a>| container.field("name").str();
        let has_manager = pod
            .field("containers")
            .items()
            .any(|container| name(container) == "manager");
        let is_manager = |container| {
            if has_manager {
                name(container) == "manager"
            } else {
                name(container) != "kube-rbac-proxy"
            }
        };
        found.extend(
            pod.field("containers")
                .items()
                .map(|container| image(container.field("image"), Some(pod), is_manager(container))),
        );
        found.extend(
            pod.field("initContainers")
                .items()
                .map(|container| image(container.field("image"), Some(pod), false)),
        );
    }
    let related = csv
        .images()
        .into_iter()
        .filter(|used| matches!(used.role, Role::Related | Role::Environment));
    found.extend(related.map(|used| image(used.node, None, false)));
    found
}

/// Each image once.
fn distinct<'a>(csv: Csv<'a>, facts: &'a ImageFacts) -> Vec<Image<'a>> {
    let (mut seen, mut all) = (BTreeSet::new(), images(csv, facts));
    all.sort_by_key(|image| !image.is_manager);
    all.retain(|image| seen.insert(image.node.text()));
    all
}

const TOOL_INVALID: Rule = Rule {
    id: "multiarch/tool-invalid",
    summary: "The optional value `container-tools` is not `docker`, `podman` or `none`",
    reason: "operator-sdk refuses it. Here no container tool is used.",
    help: "leave the value out",
    severity: crate::lint::report::Severity::Error,
    check: Check::Bundle(|_, cx| {
        if let Some(tool) = cx
            .options
            .container_tool
            .as_ref()
            .filter(|tool| !["docker", "podman", "none"].contains(&&*tool.to_lowercase()))
        {
            cx.report(None, format!("{} is no container tool", quote(tool)));
        }
    }),
    fails: &[&[Edit::ContainerTool("rocket")]],
    passes: &[&[Edit::ContainerTool("Podman")]],
    ..ONLY_MULTIARCH
};

const INSPECT_FAILED: Rule = Rule {
    id: "multiarch/inspect-failed",
    summary: "An image's platforms could not be read",
    reason: "It is left out of the other checks. With `--check-images`, the rules `registry/*` report this instead.",
    help: "check the image's name, and your login",
    check: Check::Images(|csv, facts, cx| {
        for image in distinct(csv, facts) {
            if let Some(
                ImageFact::Missing(cause)
                | ImageFact::Denied(cause)
                | ImageFact::Unreachable(cause),
            ) = facts.get(&*image.node.text())
                && !cx.options.selects_any(&[Optional::Images])
            {
                cx.report(
                    image.node,
                    format!("{} was not inspected: {cause}", image.node.text()),
                );
            }
        }
    }),
    fails: &[&[Edit::RegistryAnswers(404)]],
    ..ONLY_MULTIARCH
};

const DECLARED_PLATFORM_MISSING: Rule = Rule {
    id: "multiarch/declared-platform-missing",
    summary: "An image lacks a platform that the CSV's labels promise, which with no labels is linux/amd64",
    reason: "The operator is offered on that platform, and the image cannot run there.",
    help: "build the image for that platform, or correct the labels `operatorframework.io/arch.*` and `operatorframework.io/os.*`",
    severity: crate::lint::report::Severity::Error,
    check: Check::Images(|csv, facts, cx| {
        let declared = OS.declared(csv).into_iter().flat_map(|os| {
            ARCH.declared(csv)
                .into_iter()
                .map(move |arch| format!("{os}/{arch}"))
        });
        let declared: BTreeSet<String> = declared.collect();
        for image in distinct(csv, facts) {
            if let Some(platforms) = image
                .platforms
                .filter(|platforms| !platforms.is_superset(&declared))
            {
                let (lacking, has) = (
                    list(declared.difference(platforms), "or"),
                    list(platforms, "and"),
                );
                cx.report(
                    image.node,
                    format!(
                        "{} is not built for {lacking}, but for {has}",
                        image.node.text()
                    ),
                );
            }
        }
    }),
    fails: &[&[AMD64, ARCH_LABELS], &[Edit::Platforms(&["linux/arm64"])]],
    passes: &[&[TWO_ARCHES, ARCH_LABELS], &[AMD64]],
    ..MULTIARCH
};

fn label_missing(axis: Axis, csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    let (built, labelled) = (axis.of_managers(&images(csv, facts)), axis.labelled(csv));
    let is_implied = labelled.is_empty() && built == [axis.default].into();
    if !is_implied && !built.is_subset(&labelled) {
        let labels = built
            .difference(&labelled)
            .map(|value| format!("`operatorframework.io/{}.{value}: supported`", axis.name));
        cx.report(
            csv.root().fields("metadata.labels"),
            format!(
                "the operator is built for {}, but its labels do not say so",
                list(&built, "and")
            ),
        )
        .help(format!("add {}", list(labels, "and")));
    }
}

const ARCH_LABEL_MISSING: Rule = Rule {
    id: "multiarch/arch-label-missing",
    summary: "The operator is built for an architecture that no label declares",
    reason: "Catalogs hide it from clusters of that architecture.",
    help: "add a label for each architecture",
    check: Check::Images(|csv, facts, cx| label_missing(ARCH, csv, facts, cx)),
    fails: &[
        &[TWO_ARCHES],
        &[
            Edit::Platforms(&["linux/amd64", "linux/arm64", "linux/arm"]),
            ARCH_LABELS,
        ],
    ],
    passes: &[&[TWO_ARCHES, ARCH_LABELS], &[AMD64]],
    ..MULTIARCH
};

const OS_LABEL_MISSING: Rule = Rule {
    id: "multiarch/os-label-missing",
    summary: "The operator is built for an operating system that no label declares",
    reason: "Catalogs hide it from clusters of that system.",
    help: "add a label for each system",
    check: Check::Images(|csv, facts, cx| label_missing(OS, csv, facts, cx)),
    fails: &[&[TWO_SYSTEMS]],
    ..MULTIARCH
};

/// A declared value that an image lacks is an error of its own.
fn image_lacks(axis: Axis, csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    let (all, declared) = (distinct(csv, facts), axis.declared(csv));
    let wanted = &axis.of_managers(&all) - &declared;
    for (image, platforms) in all
        .iter()
        .filter(|image| !image.is_manager)
        .filter_map(|image| Some((image, image.platforms?)))
    {
        let lacking = &wanted - &platforms.iter().map(|platform| axis.of(platform)).collect();
        if !lacking.is_empty() {
            cx.report(
                image.node,
                format!(
                    "{} is not built for {}, as the operator is",
                    image.node.text(),
                    list(lacking, "or")
                ),
            );
        }
    }
}

const IMAGE_LACKS_ARCH: Rule = Rule {
    id: "multiarch/image-lacks-arch",
    summary: "Another image lacks an architecture that the operator is built for",
    reason: "There the operator starts, and what it runs does not.",
    help: "build the image for that architecture too",
    check: Check::Images(|csv, facts, cx| image_lacks(ARCH, csv, facts, cx)),
    fails: &[&[TWO_ARCHES, AMD64_HELPER]],
    passes: &[&[AMD64, AMD64_HELPER]],
    ..MULTIARCH
};

const IMAGE_LACKS_OS: Rule = Rule {
    id: "multiarch/image-lacks-os",
    summary: "Another image lacks an operating system that the operator is built for",
    help: "build the image for that system too",
    check: Check::Images(|csv, facts, cx| image_lacks(OS, csv, facts, cx)),
    fails: &[&[TWO_SYSTEMS, AMD64_HELPER]],
    ..IMAGE_LACKS_ARCH
};

/// The terms of a pod's required node affinity that name a platform.
fn affinity(pod: Node<'_>) -> Vec<Node<'_>> {
    let terms = pod.fields(
        "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
    );
    terms
        .items()
        .filter(|term| OS.allowed(*term).or(ARCH.allowed(*term)).is_some())
        .collect()
}

fn fits(term: Node<'_>, platform: &str) -> bool {
    [OS, ARCH].iter().all(|axis| {
        axis.allowed(term)
            .is_none_or(|values| values.contains(&axis.of(platform)))
    })
}

const AFFINITY_MISSING: Rule = Rule {
    id: "multiarch/affinity-missing",
    summary: "A pod has no node affinity for its images' platforms",
    reason: "On a cluster of mixed nodes, it may land where its image cannot run.",
    help: "require the labels `kubernetes.io/arch` and `kubernetes.io/os` in `affinity.nodeAffinity`",
    check: Check::Csv(|csv, cx| {
        for pod in csv.pods().filter(|pod| {
            affinity(*pod).is_empty()
                && !pod.field("nodeSelector").get("kubernetes.io/arch").is_set()
        }) {
            cx.report(
                pod.field("affinity"),
                "nothing keeps this pod on the platforms of its images",
            );
        }
    }),
    fails: &[&[AMD64]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..ONLY_MULTIARCH
};

const AFFINITY_EXTRA: Rule = Rule {
    id: "multiarch/affinity-extra",
    summary: "A pod's node affinity allows a platform that its image lacks",
    reason: "The pod may land there, and fail with `exec format error`.",
    help: "take the platform out of the affinity, or build the image for it",
    check: Check::Images(|csv, facts, cx| {
        for image in images(csv, facts) {
            let (Some(pod), Some(platforms)) = (image.pod, image.platforms) else {
                continue;
            };
            let mut extra = BTreeSet::new();
            for term in affinity(pod) {
                // Half a platform is met by any image that has that half.
                let [systems, arches] =
                    [OS, ARCH].map(|axis| axis.allowed(term).unwrap_or(vec![""]));
                let is_built = |os: &str, arch: &str| {
                    platforms.iter().any(|platform| {
                        ["", OS.of(platform)].contains(&os)
                            && ["", ARCH.of(platform)].contains(&arch)
                    })
                };
                let pairs = systems
                    .iter()
                    .flat_map(|os| arches.iter().map(move |arch| (*os, *arch)));
                extra.extend(
                    pairs
                        .filter(|(os, arch)| !is_built(os, arch))
                        .map(|(os, arch)| format!("{os}/{arch}").trim_matches('/').to_owned()),
                );
            }
            if !extra.is_empty() {
                cx.report(
                    image.node,
                    format!(
                        "the pod may run on {}, which {} lacks",
                        list(extra, "and"),
                        image.node.text()
                    ),
                );
            }
        }
    }),
    fails: &[&[Edit::Platforms(&["linux/arm64"]), AMD64_NODES]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..MULTIARCH
};

const AFFINITY_INCOMPLETE: Rule = Rule {
    id: "multiarch/affinity-incomplete",
    summary: "A pod's node affinity leaves out a platform that its image has",
    reason: "On a cluster of only such nodes, the pod is never scheduled.",
    help: "add the platform to the affinity",
    check: Check::Images(|csv, facts, cx| {
        for image in images(csv, facts)
            .into_iter()
            .filter(|image| image.is_manager)
        {
            let terms = image.pod.map(affinity).unwrap_or_default();
            let left_out = image
                .platforms
                .into_iter()
                .flatten()
                .filter(|platform| !terms.iter().any(|term| fits(*term, platform)));
            let left_out = list(left_out, "and");
            if !terms.is_empty() && !left_out.is_empty() {
                cx.report(
                    image.node,
                    format!(
                        "{} is built for {left_out}, where the pod may not run",
                        image.node.text()
                    ),
                );
            }
        }
    }),
    fails: &[&[TWO_ARCHES, AMD64_NODES]],
    passes: &[&[AMD64, AMD64_NODES]],
    ..MULTIARCH
};

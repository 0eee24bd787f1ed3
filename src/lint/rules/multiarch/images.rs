//! The platforms of the images, against the CSV's labels and against each other.

use std::collections::BTreeSet;

use super::common::{AMD64, MULTIARCH, ONLY_MULTIARCH, TWO_ARCHES};
use super::platforms::{Axis, all_images, distinct_images};
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;

const TWO_SYSTEMS: Edit = Edit::Platforms(&["linux/amd64", "windows/amd64"]);
const ARCH_LABELS: Edit = CSV.set(
    "/metadata/labels",
    "{operatorframework.io/arch.amd64: supported, operatorframework.io/arch.arm64: supported}",
);
const AMD64_HELPER: Edit = CSV.set(
    "/spec/relatedImages/-",
    "{name: helper, image: 'registry.example/acme/amd64-only:v1'}",
);

pub(super) const TOOL_INVALID: Rule = Rule {
    id: "multiarch/tool-invalid",
    summary: "The optional value `container-tools` is not `docker`, `podman` or `none`",
    reason: "operator-sdk refuses it. Here no container tool is used.",
    help: "leave the value out",
    severity: Severity::Error,
    check: Check::Bundle(tool_invalid),
    fails: &[&[Edit::ContainerTool("rocket")]],
    passes: &[&[Edit::ContainerTool("Podman")]],
    ..ONLY_MULTIARCH
};

fn tool_invalid(_: &Bundle, cx: &mut Context<'_>) {
    let Some(tool) = &cx.options.container_tool else {
        return;
    };
    if !matches!(&*tool.to_lowercase(), "docker" | "podman" | "none") {
        cx.report(None, format!("{} is not a container tool", quote(tool)));
    }
}

pub(super) const INSPECT_FAILED: Rule = Rule {
    id: "multiarch/inspect-failed",
    summary: "An image's platforms could not be read",
    reason: "It is left out of the other checks. With `--check-images`, the rules `registry/*` \
             report this instead.",
    help: "check the image's name, and your login",
    check: Check::Images(inspect_failed),
    fails: &[&[Edit::RegistryAnswers(404)]],
    ..ONLY_MULTIARCH
};

fn inspect_failed(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    if cx.options.selects_any(&[Optional::Images]) {
        return;
    }

    for image in distinct_images(csv, facts) {
        let name = image.node.text();
        let cause = match facts.get(&*name) {
            Some(
                ImageFact::Missing(cause)
                | ImageFact::Denied(cause)
                | ImageFact::Unreachable(cause),
            ) => cause,
            Some(ImageFact::Found(_)) | None => continue,
        };
        cx.report(image.node, format!("{name} was not inspected: {cause}"));
    }
}

pub(super) const DECLARED_PLATFORM_MISSING: Rule = Rule {
    id: "multiarch/declared-platform-missing",
    summary: "An image lacks a platform that the CSV's labels promise, which with no labels is \
              linux/amd64",
    reason: "The operator is offered on that platform, and the image cannot run there.",
    help: "build the image for that platform, or correct the labels \
           `operatorframework.io/arch.*` and `operatorframework.io/os.*`",
    severity: Severity::Error,
    check: Check::Images(declared_platform_missing),
    fails: &[&[AMD64, ARCH_LABELS], &[Edit::Platforms(&["linux/arm64"])]],
    passes: &[&[TWO_ARCHES, ARCH_LABELS], &[AMD64]],
    ..MULTIARCH
};

fn declared_platform_missing(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    let mut declared = BTreeSet::new();
    for os in Axis::Os.declared(csv) {
        for arch in Axis::Arch.declared(csv) {
            declared.insert(format!("{os}/{arch}"));
        }
    }

    for image in distinct_images(csv, facts) {
        if let Some(platforms) = image.platforms
            && !platforms.is_superset(&declared)
        {
            let name = image.node.text();
            let lacking = list(declared.difference(platforms), "or");
            let built = list(platforms, "and");
            let message = format!("{name} is not built for {lacking}, but for {built}");
            cx.report(image.node, message);
        }
    }
}

pub(super) const ARCH_LABEL_MISSING: Rule = Rule {
    id: "multiarch/arch-label-missing",
    summary: "The operator is built for an architecture that no label declares",
    reason: "Catalogs hide it from clusters of that architecture.",
    help: "add a label for each architecture",
    check: Check::Images(|csv, facts, cx| label_missing(Axis::Arch, csv, facts, cx)),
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

pub(super) const OS_LABEL_MISSING: Rule = Rule {
    id: "multiarch/os-label-missing",
    summary: "The operator is built for an operating system that no label declares",
    reason: "Catalogs hide it from clusters of that system.",
    help: "add a label for each system",
    check: Check::Images(|csv, facts, cx| label_missing(Axis::Os, csv, facts, cx)),
    fails: &[&[TWO_SYSTEMS]],
    ..MULTIARCH
};

fn label_missing(axis: Axis, csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    let built = axis.of_managers(&all_images(csv, facts));
    let labelled = axis.labelled(csv);
    let is_implied = labelled.is_empty() && built == axis.implied();
    if is_implied || built.is_subset(&labelled) {
        return;
    }

    let values = list(&built, "and");
    let message = format!("the operator is built for {values}, but its labels do not say so");
    let labels = built
        .difference(&labelled)
        .map(|value| format!("`operatorframework.io/{}.{value}: supported`", axis.name()));
    cx.report(csv.root().fields("metadata.labels"), message)
        .help(format!("add {}", list(labels, "and")));
}

pub(super) const IMAGE_LACKS_ARCH: Rule = Rule {
    id: "multiarch/image-lacks-arch",
    summary: "Another image lacks an architecture that the operator is built for",
    reason: "There the operator starts, and what it runs does not.",
    help: "build the image for that architecture too",
    check: Check::Images(|csv, facts, cx| image_lacks(Axis::Arch, csv, facts, cx)),
    fails: &[&[TWO_ARCHES, AMD64_HELPER]],
    passes: &[&[AMD64, AMD64_HELPER]],
    ..MULTIARCH
};

pub(super) const IMAGE_LACKS_OS: Rule = Rule {
    id: "multiarch/image-lacks-os",
    summary: "Another image lacks an operating system that the operator is built for",
    help: "build the image for that system too",
    check: Check::Images(|csv, facts, cx| image_lacks(Axis::Os, csv, facts, cx)),
    fails: &[&[TWO_SYSTEMS, AMD64_HELPER]],
    ..IMAGE_LACKS_ARCH
};

fn image_lacks(axis: Axis, csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    let images = distinct_images(csv, facts);
    // A declared value that an image lacks is an error of its own.
    let wanted = &axis.of_managers(&images) - &axis.declared(csv);

    for image in images.iter().filter(|image| !image.is_manager) {
        let Some(platforms) = image.platforms else {
            continue;
        };
        let built: BTreeSet<&str> = platforms.iter().map(|platform| axis.of(platform)).collect();

        if !wanted.is_subset(&built) {
            let name = image.node.text();
            let lacking = list(wanted.difference(&built), "or");
            let message = format!("{name} is not built for {lacking}, though the operator is");
            cx.report(image.node, message);
        }
    }
}

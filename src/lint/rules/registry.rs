//! `registry/*`: whether the images that a bundle names can be pulled from their registries.

use super::shared::prelude::*;
use crate::base::reference::Reference;
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::lint::report::Severity;
use crate::olm::bundle::images::{ImageUse, Role};

pub(super) const RULES: &[Rule] = &[MISSING, DENIED, UNREACHABLE];

/// The base of a rule that needs the answers of registries.
const ASKING: Rule = Rule {
    when: When::Selected(&[Optional::Images]),
    passes: &[&[Edit::Platforms(&["linux/amd64"])]],
    ..Rule::WARNING
};

const MISSING: Rule = Rule {
    id: "registry/image-missing",
    summary: "The registry does not have an image that the CSV names",
    reason: "Its pods end in ImagePullBackOff, and mirroring fails. An image that only the \
             `containerImage` annotation names is a warning.",
    help: "push the image, or correct its name; `--override` reads it from where it is staged",
    severity: Severity::Error,
    check: Check::Images(missing),
    fails: &[&[Edit::RegistryAnswers(404)]],
    passes: &[
        &[Edit::Platforms(&["linux/amd64"])],
        &[Edit::RegistryAnswers(401)],
        &[Edit::RegistryAnswers(503)],
    ],
    ..ASKING
};

fn missing(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    for used in named_images(csv) {
        let Some(ImageFact::Missing(cause)) = facts.get(&*used.reference) else {
            continue;
        };

        // In a container or among the related images, a malformed name has a rule of its own.
        let has_own_rule = !matches!(used.role, Role::Environment | Role::Annotation);
        if has_own_rule && Reference::parse(&used.reference).is_err() {
            continue;
        }

        let message = format!("{} does not exist: {cause}", used.reference);
        cx.report(used.node, message)
            .error_if(used.role != Role::Annotation);
    }
}

const DENIED: Rule = Rule {
    id: "registry/image-denied",
    summary: "The registry will not say whether it has an image",
    reason: "The image is private or missing; most registries answer alike for both.",
    help: "log in with `bundle login`, or check the name",
    check: Check::Images(denied),
    fails: &[&[Edit::RegistryAnswers(401)]],
    ..ASKING
};

fn denied(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    for used in named_images(csv) {
        if let Some(ImageFact::Denied(cause)) = facts.get(&*used.reference) {
            report_unchecked(&used, cause, cx);
        }
    }
}

const UNREACHABLE: Rule = Rule {
    id: "registry/image-unreachable",
    summary: "An image's registry cannot be reached, or its answer cannot be read",
    reason: "Whether the image exists is unknown.",
    help: "run the command again; `--deny 'registry/*'` makes an image that was not checked an \
           error",
    check: Check::Images(unreachable),
    fails: &[&[Edit::RegistryAnswers(503)]],
    ..ASKING
};

fn unreachable(csv: Csv<'_>, facts: &ImageFacts, cx: &mut Context<'_>) {
    for used in named_images(csv) {
        if let Some(ImageFact::Unreachable(cause)) = facts.get(&*used.reference) {
            report_unchecked(&used, cause, cx);
        }
    }
}

fn report_unchecked(used: &ImageUse<'_>, cause: &str, cx: &mut Context<'_>) {
    let message = format!("{} was not checked: {cause}", used.reference);
    cx.report(used.node, message);
}

/// Each image once, where it is first named. The annotation `containerImage` comes last.
fn named_images(csv: Csv<'_>) -> Vec<ImageUse<'_>> {
    let mut images = csv.distinct_images();
    if let Some(shown) = csv.shown_image()
        && !images.iter().any(|used| used.reference == shown.reference)
    {
        images.push(shown);
    }
    images
}

//! Whether the images that a bundle names can be pulled: from their registries, or from a mirror.

use std::collections::BTreeSet;

use super::shared::prelude::*;
use crate::base::reference::{Reference, split_host};
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::olm::bundle::images::{ImageUse, Role};

pub(super) const RULES: &[Rule] = &[
    MISSING,
    DENIED,
    UNREACHABLE,
    TAGGED,
    UNLISTED,
    SHORT_NAME,
    LOOKALIKE,
];

const IMAGE: &str = "registry.example/acme/widget-operator:v1.2.0";
const ASKING: Rule = Rule {
    when: When::Selected(&[Optional::Images]),
    passes: &[&[Edit::Platforms(&["linux/amd64"])]],
    ..Rule::WARNING
};
const DISCONNECTED: Rule = Rule {
    when: When::Selected(&[Optional::Disconnected]),
    ..Rule::WARNING
};

/// Each image once, where it is first named.
fn distinct(csv: Csv<'_>) -> Vec<ImageUse<'_>> {
    let mut seen = BTreeSet::new();
    csv.images()
        .into_iter()
        .filter(|used| seen.insert(used.reference.clone()))
        .collect()
}

fn facts_of<'a>(
    csv: Csv<'a>,
    facts: &'a ImageFacts,
) -> impl Iterator<Item = (ImageUse<'a>, &'a ImageFact)> {
    let shown = csv.shown_image().filter(|shown| {
        !csv.images()
            .iter()
            .any(|used| used.reference == shown.reference)
    });
    distinct(csv)
        .into_iter()
        .chain(shown)
        .filter_map(|used| facts.get(&*used.reference).map(|fact| (used, fact)))
}

const MISSING: Rule = Rule {
    id: "registry/image-missing",
    summary: "The registry does not have an image that the CSV names",
    reason: "Its pods end in ImagePullBackOff, and mirroring fails. An image that only the `containerImage` annotation names is a warning.",
    help: "push the image, or correct its name; `--override` reads it from where it is staged",
    severity: crate::lint::report::Severity::Error,
    check: Check::Images(|csv, facts, cx| {
        for (used, fact) in facts_of(csv, facts) {
            // Elsewhere, a name that is no reference has a rule of its own.
            if let ImageFact::Missing(cause) = fact
                && (matches!(used.role, Role::Environment | Role::Annotation)
                    || Reference::parse(&used.reference).is_ok())
            {
                cx.report(
                    used.node,
                    format!("{} does not exist: {cause}", used.reference),
                )
                .error_if(used.role != Role::Annotation);
            }
        }
    }),
    fails: &[&[Edit::RegistryAnswers(404)]],
    passes: &[
        &[Edit::Platforms(&["linux/amd64"])],
        &[Edit::RegistryAnswers(401)],
        &[Edit::RegistryAnswers(503)],
    ],
    ..ASKING
};

const DENIED: Rule = Rule {
    id: "registry/image-denied",
    summary: "The registry will not say whether it has an image",
    reason: "The image is private or missing; most registries answer alike for both.",
    help: "log in with `bundle login`, or check the name",
    check: Check::Images(|csv, facts, cx| {
        for (used, fact) in facts_of(csv, facts) {
            if let ImageFact::Denied(cause) = fact {
                cx.report(
                    used.node,
                    format!("{} was not checked: {cause}", used.reference),
                );
            }
        }
    }),
    fails: &[&[Edit::RegistryAnswers(401)]],
    ..ASKING
};

const UNREACHABLE: Rule = Rule {
    id: "registry/image-unreachable",
    summary: "An image's registry cannot be reached, or its answer cannot be read",
    reason: "Whether the image exists is unknown.",
    help: "run the command again; `--deny 'registry/*'` makes an image that was not checked an error",
    check: Check::Images(|csv, facts, cx| {
        for (used, fact) in facts_of(csv, facts) {
            if let ImageFact::Unreachable(cause) = fact {
                cx.report(
                    used.node,
                    format!("{} was not checked: {cause}", used.reference),
                );
            }
        }
    }),
    fails: &[&[Edit::RegistryAnswers(503)]],
    ..ASKING
};

const PINNED: &str = "registry.example/acme/widget-operator@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

const TAGGED: Rule = Rule {
    id: "disconnected/image-not-pinned",
    summary: "An image is named by a tag",
    reason: "Digest mirror sets do not redirect it, and the mirror may hold other content than the release was tested with.",
    help: "run `bundle pin`",
    check: Check::Csv(|csv, cx| {
        for used in distinct(csv).into_iter().filter(|used| {
            Reference::parse(&used.reference).is_ok_and(|image| image.digest().is_none())
        }) {
            cx.report(used.node, format!("{} has no digest", used.reference));
        }
    }),
    fails: &[&[CONTAINER.set("image", IMAGE)]],
    passes: &[&[
        CONTAINER.set("image", PINNED),
        CSV.set("/spec/relatedImages/0/image", PINNED),
    ]],
    ..DISCONNECTED
};

const UNLISTED: Rule = Rule {
    id: "disconnected/image-not-related",
    summary: "An image that the operator runs is missing from `spec.relatedImages`",
    reason: "Tools that mirror a catalog go by its list of related images, and no `RELATED_IMAGE_*` value gets there by itself.",
    help: "run `bundle pin`, which completes the list",
    check: Check::Csv(|csv, cx| {
        csv.unlisted_images().into_iter().for_each(|used| {
            _ = cx.report(
                used.node,
                format!("{} is not among the related images", used.reference),
            )
        });
    }),
    fails: &[
        &[CONTAINER.set(
            "env",
            "[{name: RELATED_IMAGE_DB, value: 'registry.example/db:v1'}]",
        )],
        &[CSV.remove("/spec/relatedImages")],
    ],
    passes: &[&[CONTAINER.set("image", IMAGE)]],
    ..DISCONNECTED
};

const SHORT_NAME: Rule = Rule {
    id: "disconnected/registry-missing",
    summary: "An image's name has no registry",
    reason: "Each node completes it from its own search list, so no mirror set is sure to match.",
    help: "start the name with its registry, such as `docker.io/library/`",
    check: Check::Csv(|csv, cx| {
        for used in distinct(csv).into_iter().filter(|used| {
            Reference::parse(&used.reference).is_ok() && split_host(&used.reference).0.is_none()
        }) {
            cx.report(used.node, format!("{} names no registry", used.reference));
        }
    }),
    fails: &[&[CONTAINER.set("image", "acme/widget-operator:v1.2.0")]],
    passes: &[&[CONTAINER.set("image", IMAGE)]],
    ..DISCONNECTED
};

const LOOKALIKE: Rule = Rule {
    id: "disconnected/image-lookalike",
    summary: "A value looks like an image that the CSV does not list",
    reason: "No mirror brings it, so the operator cannot pull it there. The value may also be no image at all.",
    help: "if the operator runs it, pass it in a variable `RELATED_IMAGE_*` and run `bundle pin`",
    check: Check::Bundle(|bundle, cx| {
        for (image, node) in bundle.lookalike_images() {
            cx.report(
                node,
                format!("{image} looks like an image, but is not among the bundle's"),
            );
        }
    }),
    fails: &[&[CONTAINER.set("args", "['--helper=registry.example/acme/helper:v1']")]],
    passes: &[&[CONTAINER.set(
        "args",
        "['--self=registry.example/acme/widget-operator:v1.2.0']",
    )]],
    ..DISCONNECTED
};

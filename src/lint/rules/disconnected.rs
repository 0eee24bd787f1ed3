//! `disconnected/*`: what stops a bundle from working on a cluster with no internet.

use super::shared::prelude::*;
use crate::base::reference::{Reference, split_host};

pub(super) const RULES: &[Rule] = &[TAGGED, UNLISTED, SHORT_NAME, LOOKALIKE];

const IMAGE: &str = "registry.example/acme/widget-operator:v1.2.0";
const PINNED: &str = "registry.example/acme/widget-operator@sha256:\
                      0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

const DISCONNECTED: Rule = Rule {
    when: When::Selected(&[Optional::Disconnected]),
    ..Rule::WARNING
};

const TAGGED: Rule = Rule {
    id: "disconnected/image-not-pinned",
    summary: "An image is named by a tag",
    reason: "Digest mirror sets do not redirect it, and the mirror may hold other content than \
             the release was tested with.",
    help: "run `bundle pin`",
    check: Check::Csv(tagged),
    fails: &[&[CONTAINER.set("image", IMAGE)]],
    passes: &[&[
        CONTAINER.set("image", PINNED),
        CSV.set("/spec/relatedImages/0/image", PINNED),
    ]],
    ..DISCONNECTED
};

fn tagged(csv: Csv<'_>, cx: &mut Context<'_>) {
    for used in csv.distinct_images() {
        if let Ok(image) = Reference::parse(&used.reference)
            && image.digest().is_none()
        {
            cx.report(used.node, format!("{} has no digest", used.reference));
        }
    }
}

const UNLISTED: Rule = Rule {
    id: "disconnected/image-not-related",
    summary: "An image that the operator runs is missing from `spec.relatedImages`",
    reason: "Tools that mirror a catalog go by its list of related images, and no \
             `RELATED_IMAGE_*` value gets there by itself.",
    help: "run `bundle pin`, which completes the list",
    check: Check::Csv(unlisted),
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

fn unlisted(csv: Csv<'_>, cx: &mut Context<'_>) {
    for used in csv.unlisted_images() {
        let message = format!("{} is not among the related images", used.reference);
        cx.report(used.node, message);
    }
}

const SHORT_NAME: Rule = Rule {
    id: "disconnected/registry-missing",
    summary: "An image's name has no registry",
    reason: "Each node completes it from its own search list, so no mirror set is sure to match.",
    help: "start the name with its registry, such as `docker.io/library/`",
    check: Check::Csv(short_name),
    fails: &[&[CONTAINER.set("image", "acme/widget-operator:v1.2.0")]],
    passes: &[&[CONTAINER.set("image", IMAGE)]],
    ..DISCONNECTED
};

fn short_name(csv: Csv<'_>, cx: &mut Context<'_>) {
    for used in csv.distinct_images() {
        let (host, _) = split_host(&used.reference);
        if host.is_none() && Reference::parse(&used.reference).is_ok() {
            cx.report(used.node, format!("{} names no registry", used.reference));
        }
    }
}

const LOOKALIKE: Rule = Rule {
    id: "disconnected/image-lookalike",
    summary: "A value looks like an image that the CSV does not list",
    reason: "No mirror brings it, so the operator cannot pull it there. The value may also be \
             no image at all.",
    help: "if the operator runs it, pass it in a variable `RELATED_IMAGE_*` and run `bundle pin`",
    check: Check::Bundle(lookalike),
    fails: &[&[CONTAINER.set("args", "['--helper=registry.example/acme/helper:v1']")]],
    passes: &[&[CONTAINER.set(
        "args",
        "['--self=registry.example/acme/widget-operator:v1.2.0']",
    )]],
    ..DISCONNECTED
};

fn lookalike(bundle: &Bundle, cx: &mut Context<'_>) {
    for (image, node) in bundle.lookalike_images() {
        let message = format!("{image} looks like an image, but the CSV does not list it");
        cx.report(node, message);
    }
}

//! What a project's scaffold leaves in a CSV when its variables are not set.

use crate::base::reference::{split_host, split_tag};
use crate::lint::rules::shared::prelude::*;

/// The registries that stand in the scaffolds' Makefiles until authors name their own.
const SCAFFOLD_HOSTS: [&str; 2] = ["example.com", "my.domain"];

pub(super) const IMAGE_PLACEHOLDER: Rule = Rule {
    id: "csv/image-placeholder",
    since: "0.1.1",
    summary: "An image still has the name that the project's scaffold gave it",
    reason: "No registry has it, so no pod can start from it.",
    help: "generate the bundle with `IMG` set to the image that you publish",
    check: Check::Csv(image_placeholder),
    fails: &[
        &[CONTAINER.set("image", "'controller:latest'")],
        &[CSV.set("/spec/relatedImages/0/image", "'my.domain/widgets:v1.2.0'")],
    ],
    passes: &[&[CONTAINER.set("image", "'registry.example/acme/controller:latest'")]],
    ..Rule::OWN_WARNING
};

fn image_placeholder(csv: Csv<'_>, cx: &mut Context<'_>) {
    for used in csv.distinct_images() {
        let is_placeholder = match split_host(&used.reference) {
            (Some(host), _) => SCAFFOLD_HOSTS.contains(&host),
            (None, name) => split_tag(name).0 == "controller",
        };
        if is_placeholder {
            let image = quote(&used.reference);
            cx.report(used.node, format!("{image} is a scaffold's placeholder"));
        }
    }
}

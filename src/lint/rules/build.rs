//! What `bundle build` checks beyond the bundle.

use super::shared::prelude::*;
use crate::lint::facts::DockerfileLabel;
use crate::olm::bundle::annotations;

pub(super) const RULES: &[Rule] = &[DOCKERFILE_LABEL];

const DOCKERFILE_LABEL: Rule = Rule {
    id: "build/dockerfile-label",
    summary: "A Dockerfile beside the bundle has a label that the annotations lack or contradict",
    reason: "Without `-f`, labels come from the annotations alone, so the image differs from one that the Dockerfile builds.",
    help: "put the right value in `metadata/annotations.yaml`, or build from the Dockerfile with `-f`",
    check: Check::Dockerfile(dockerfile_label),
    fails: &[
        &[Edit::DockerfileLabel(
            "com.redhat.openshift.versions",
            "v4.14",
        )],
        &[Edit::DockerfileLabel(annotations::CHANNELS, "alpha")],
    ],
    passes: &[&[Edit::DockerfileLabel(annotations::CHANNELS, "stable")]],
    ..Rule::OWN_WARNING
};

fn dockerfile_label(bundle: &Bundle, labels: &[DockerfileLabel], cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };
    for DockerfileLabel {
        key,
        value,
        location,
    } in labels
    {
        let annotation = found.get(key);
        if bundle
            .image()
            .is_some_and(|image| image.labels.get(key) == Some(value))
        {
            continue;
        }
        if !annotation.is_present() {
            cx.report(
                location.clone(),
                format!(
                    "the label {} is not among the annotations, so the image will not have it",
                    quote(key)
                ),
            );
        } else if !annotations::label_agrees(value, annotation) {
            cx.report(
                location.clone(),
                format!("the label {} contradicts its annotation", quote(key)),
            )
            .related(annotation, "the image gets this value");
        }
    }
}

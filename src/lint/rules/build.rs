//! `build/*`: what `bundle build` checks beyond the bundle.

use super::shared::prelude::*;
use crate::lint::facts::DockerfileLabel;
use crate::olm::bundle::annotations;

pub(super) const RULES: &[Rule] = &[DOCKERFILE_LABEL];

const DOCKERFILE_LABEL: Rule = Rule {
    id: "build/dockerfile-label",
    summary: "A Dockerfile beside the bundle has a label that the annotations lack or contradict",
    reason: "Without `-f`, labels come from the annotations alone, so the image differs from one \
             that the Dockerfile builds.",
    help: "put the right value in `metadata/annotations.yaml`, or build from the Dockerfile with \
           `-f`",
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

    for label in labels {
        let in_image = bundle
            .image()
            .and_then(|image| image.labels.get(&label.key));
        if in_image == Some(&label.value) {
            continue;
        }

        let key = quote(&label.key);
        let annotation = found.get(&label.key);
        if !annotation.is_present() {
            let message = format!(
                "the label {key} is not among the annotations, so the image will not have it"
            );
            cx.report(label.location.clone(), message);
        } else if !annotations::label_agrees(&label.value, annotation) {
            let message = format!("the label {key} contradicts its annotation");
            cx.report(label.location.clone(), message)
                .related(annotation, "the image gets this value");
        }
    }
}

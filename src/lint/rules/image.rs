//! `image/*`: the image around a bundle: its labels, its file modes and its form.

use super::shared::prelude::*;
use crate::base::location::Location;
use crate::olm::bundle::PrivatePath;
use crate::olm::bundle::{ImageInfo, MANIFESTS, METADATA, annotations};

pub(super) const RULES: &[Rule] = &[
    NOT_A_BUNDLE,
    ARTIFACT,
    LABEL_MISSING,
    LABEL_MISMATCH,
    FILE_UNREADABLE,
    INDEX,
];

const NOT_A_BUNDLE: Rule = Rule {
    id: "image/not-a-bundle",
    summary: "The image is not a bundle",
    reason: "It has neither a bundle's labels nor its directories. The operator's own image and \
             a catalog are easily taken for one.",
    help: "name the bundle image; its repository often ends in `-bundle`",
    check: Check::Image(not_a_bundle),
    fails: &[&[
        Edit::Delete("manifests"),
        Edit::Delete("metadata"),
        Edit::Image,
    ]],
    passes: &[&[Edit::Image]],
    ..Rule::OWN_ERROR
};

fn not_a_bundle(bundle: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    let files = bundle.files();
    if image.has_bundle_labels() || files.is_directory(MANIFESTS) || files.is_directory(METADATA) {
        return;
    }

    let is_catalog = image
        .labels
        .keys()
        .any(|key| key.starts_with("operators.operatorframework.io.index."));
    let message = if is_catalog {
        "the image is a catalog, not a bundle"
    } else {
        "the image is not a bundle: it has neither the labels nor the files of one"
    };
    cx.report(None, message);
}

const ARTIFACT: Rule = Rule {
    id: "image/artifact",
    summary: "The bundle is an OCI artifact, not a container image",
    reason: "OLM unpacks a bundle by running it as a container, and `opm render` needs its labels.",
    help: "build it with `bundle build`",
    yields_to: &["image/not-a-bundle"],
    check: Check::Image(artifact),
    fails: &[&[Edit::Artifact("application/vnd.oci.empty.v1+json")]],
    passes: &[&[Edit::Image]],
    ..Rule::OWN_ERROR
};

fn artifact(_: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    if let Some(media_type) = &image.artifact_type {
        let media_type = quote(media_type);
        let message = format!("this is an artifact of type {media_type}, not a container image");
        cx.report(None, message);
    }
}

const LABEL_MISSING: Rule = Rule {
    id: "image/label-missing",
    summary: "An annotation is not among the image's labels",
    reason: "Without the package label `opm render` refuses the image, which is an error. \
             Pipelines that read the other labels miss what is not there.",
    help: "build with `bundle build`, which makes a label of every annotation",
    yields_to: &["image/artifact"],
    check: Check::Image(label_missing),
    fails: &[
        &[Edit::Label(annotations::PACKAGE, None)],
        &[Edit::Label(annotations::CHANNELS, None)],
    ],
    passes: &[&[Edit::Label("org.opencontainers.image.vendor", Some("Acme"))]],
    ..Rule::OWN_WARNING
};

fn label_missing(bundle: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };

    if !image.has_bundle_labels() {
        let message = "the image has none of these as labels, so `opm render` refuses it";
        cx.report(found.node(), message).error_if(true);
        return;
    }

    for (key, value) in found.node().entries() {
        if !image.labels.contains_key(key) {
            let message = format!("the image has no label {}", quote(key));
            cx.report(value.key(), message)
                .error_if(key == annotations::PACKAGE);
        }
    }
}

const LABEL_MISMATCH: Rule = Rule {
    id: "image/label-mismatch",
    summary: "A label of the image contradicts the annotation of the same name",
    reason: "opm reads the annotations and other tools read the labels, so they would disagree \
             about the bundle.",
    help: "make the two agree; `bundle build` takes its labels from the annotations",
    check: Check::Image(label_mismatch),
    fails: &[&[Edit::Label(annotations::PACKAGE, Some("gear-operator"))]],
    passes: &[&[Edit::Label(annotations::PACKAGE, Some("widget-operator"))]],
    ..Rule::OWN_ERROR
};

fn label_mismatch(bundle: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };

    for (key, value) in found.node().entries() {
        if let Some(label) = image.labels.get(key)
            && !annotations::label_agrees(label, value)
        {
            let message = format!(
                "the image's label {} is {}, but the annotation is {}",
                quote(key),
                quote(label),
                quote(annotations::as_typed(value))
            );
            cx.report(value, message);
        }
    }
}

const FILE_UNREADABLE: Rule = Rule {
    id: "image/file-unreadable",
    summary: "A file in the image cannot be read by other users",
    reason: "OLM unpacks a bundle as a user other than root, and fails on it. A Dockerfile build \
             keeps the modes that the builder's umask gave.",
    help: "build with `bundle build`, or run `chmod -R a+rX` on the directory first",
    check: Check::Image(file_unreadable),
    fails: &[
        &[Edit::Mode(CSV.file, 0o600)],
        &[Edit::Mode("metadata", 0o750)],
    ],
    passes: &[&[Edit::Mode("tests/scorecard/config.yaml", 0o600)]],
    ..Rule::OWN_ERROR
};

fn file_unreadable(bundle: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    for PrivatePath { path, mode } in &image.private_paths {
        let is_unpacked = matches!(path.split('/').next(), Some(MANIFESTS | METADATA));
        if !is_unpacked {
            continue;
        }

        let message = format!(
            "`{path}` has the mode {mode:04o} in the image, so OLM's unpack job cannot read it"
        );
        if bundle.files().is_directory(path) {
            cx.report(None, message);
        } else {
            cx.report(Location::whole_file(path), message);
        }
    }
}

const INDEX: Rule = Rule {
    id: "image/index",
    summary: "The bundle is published as an index of images",
    reason: "A bundle has no platform, and each client picks its own entry of an index. It is an \
             error if there is none for linux/amd64.",
    help: "publish one manifest, as `bundle build` does; with buildx, give one platform and \
           `--provenance=false`",
    check: Check::Image(index),
    fails: &[
        &[Edit::Index(&["linux/amd64", "linux/arm64"])],
        &[Edit::Index(&["linux/arm64"])],
    ],
    passes: &[&[Edit::Image]],
    ..Rule::OWN_WARNING
};

fn index(_: &Bundle, image: &ImageInfo, cx: &mut Context<'_>) {
    let Some(platforms) = &image.index_platforms else {
        return;
    };

    let has_amd64 = platforms
        .iter()
        .any(|platform| platform == "linux/amd64" || platform == ImageInfo::ANY_PLATFORM);
    let outcome = if has_amd64 {
        "where one manifest belongs"
    } else {
        "with no linux/amd64 entry, which opm and operator-sdk refuse there"
    };
    let message = format!(
        "the image is an index ({}), {outcome}",
        platforms.join(", ")
    );
    cx.report(None, message).error_if(!has_amd64);
}

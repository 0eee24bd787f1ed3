//! The bundle format: its two directories and its annotations.

use crate::lint::rules::shared::decoding::{HIDDEN_BY_MARKER, UNHIDE};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::{self, Annotations};
use crate::olm::bundle::{MANIFESTS, METADATA};
use crate::yaml::Document;

pub(crate) const RULES: &[Rule] = &[
    MANIFESTS_DIR_MISSING,
    METADATA_DIR_MISSING,
    ANNOTATIONS_FILE_MISSING,
    NULL_DOCUMENT,
    ANNOTATION_MISSING,
    MEDIATYPE_MISMATCH,
    CHANNELS_EMPTY,
    DEFAULT_CHANNEL_EMPTY,
];

fn require_directory(bundle: &Bundle, name: &str, cx: &mut Context<'_>) {
    if !bundle.files().is_directory(name) {
        cx.report(
            None,
            format!("the bundle's root has no directory `{name}/`"),
        );
    }
}

const MANIFESTS_DIR_MISSING: Rule = Rule {
    id: "format/manifests-dir-missing",
    summary: "The bundle has no `manifests/` directory",
    reason: "opm and OLM look there, whatever the annotations say.",
    help: "keep the manifests in a real directory of that name",
    yields_to: &["image/not-a-bundle", "load/manifests-empty"],
    check: Check::Layout(|bundle, cx| require_directory(bundle, MANIFESTS, cx)),
    fails: &[&[
        Edit::Move("manifests", "deploy"),
        ANNOTATIONS.set(annotations::MANIFESTS, "deploy/"),
    ]],
    passes: &[&[ANNOTATIONS.set(annotations::MANIFESTS, "manifests/")]],
    ..Rule::ERROR
};

const METADATA_DIR_MISSING: Rule = Rule {
    id: "format/metadata-dir-missing",
    summary: "The bundle has no `metadata/` directory",
    reason: "opm and OLM look there, whatever the annotations say.",
    help: "keep `annotations.yaml` in a real directory of that name",
    yields_to: &["image/not-a-bundle", "load/annotations-not-found"],
    check: Check::Layout(|bundle, cx| require_directory(bundle, METADATA, cx)),
    fails: &[&[
        Edit::Move(annotations::FILE, "annotations.yaml"),
        Edit::Delete("metadata"),
    ]],
    passes: &[&[Edit::Copy(annotations::FILE, "annotations.yaml")]],
    ..Rule::ERROR
};

const ANNOTATIONS_FILE_MISSING: Rule = Rule {
    id: "format/annotations-file-missing",
    summary: "No file in `metadata/` holds the annotations",
    reason: "opm reads the package and channels from there alone.",
    help: "move the annotations to `metadata/annotations.yaml`",
    yields_to: &[
        "load/annotations-not-found",
        "load/annotations-unparsable",
        "load/manifest-unreadable",
        "format/metadata-null-document",
    ],
    check: Check::Layout(annotations_file_missing),
    fails: &[&[Edit::Move(annotations::FILE, "annotations.yaml")]],
    passes: &[&[Edit::Move(annotations::FILE, "metadata/bundle.yaml")]],
    ..Rule::ERROR
};

fn annotations_file_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    if bundle.files().is_directory(METADATA) && bundle.annotations().is_none() {
        let elsewhere = bundle
            .metadata()
            .loaded_annotations()
            .map(Annotations::node);
        cx.report(
            elsewhere,
            "no file in `metadata/` has an `annotations:` mapping",
        );
    }
}

const NULL_DOCUMENT: Rule = Rule {
    id: "format/metadata-null-document",
    summary: "A file in `metadata/` starts with an empty document",
    reason: "operator-sdk and opm crash on it. A comment or a blank line above `---` is enough.",
    help: "delete the file, or give it content",
    check: Check::Layout(null_document),
    fails: &[
        &[DEPENDENCIES.write("# What we need.\n---\ndependencies: []\n")],
        &[DEPENDENCIES.write("# Nothing yet.\n")],
    ],
    passes: &[&[DEPENDENCIES.write("---\n# What we need.\ndependencies: []\n")]],
    ..Rule::ERROR
};

/// Once the tools have found both annotations and dependencies, they read no further.
pub(crate) fn crashes_readers(bundle: &Bundle, document: &Document) -> bool {
    let found = [
        bundle.metadata().dependencies(),
        bundle.annotations().map(Annotations::node),
    ];
    document.root().is_null()
        && found
            .iter()
            .any(|node| node.is_none_or(|node| document.path() <= node.document().path()))
}

fn null_document(bundle: &Bundle, cx: &mut Context<'_>) {
    for document in bundle
        .metadata()
        .documents()
        .filter(|document| crashes_readers(bundle, document))
    {
        if let Some(marker) = document.marker_hiding_content() {
            cx.report(marker, HIDDEN_BY_MARKER).help(UNHIDE);
        } else {
            cx.report(
                document.locate(0..0),
                "the file holds no data, on which operator-sdk and opm crash",
            );
        }
    }
}

const REQUIRED: [(&str, &str); 5] = [
    (annotations::MEDIA_TYPE, annotations::REGISTRY_V1),
    (annotations::MANIFESTS, "manifests/"),
    (annotations::METADATA, "metadata/"),
    (annotations::PACKAGE, "<the package's name>"),
    (annotations::CHANNELS, "<channels, with commas between>"),
];

const ANNOTATION_MISSING: Rule = Rule {
    id: "format/annotation-missing",
    summary: "A required annotation is absent",
    reason: "operator-sdk and opm require the media type, both directories, the package and the channels.",
    help: "add the annotation",
    yields_to: &["load/annotations-not-found"],
    check: Check::Layout(annotation_missing),
    fails: &[
        &[ANNOTATIONS.remove(annotations::PACKAGE)],
        &[ANNOTATIONS.remove(annotations::CHANNELS)],
    ],
    passes: &[&[ANNOTATIONS.remove(annotations::DEFAULT_CHANNEL)]],
    ..Rule::ERROR
};

fn annotation_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };
    for (key, value) in REQUIRED
        .into_iter()
        .filter(|(key, _)| !found.get(key).is_present())
    {
        match closest(key, found.node().entries().map(|(written, _)| written)) {
            Some(written) => cx
                .report(
                    found.get(written).key(),
                    format!("the annotation `{key}` is missing"),
                )
                .help("this key is nearly it; correct its spelling"),
            None => cx
                .report(found.node(), format!("the annotation `{key}` is missing"))
                .help(format!("add `{key}: {value}`")),
        };
    }
}

/// An annotation's node. Its absence has a rule of its own, but operator-sdk reports it again.
fn annotation<'a>(bundle: &'a Bundle, key: &str, cx: &Context<'_>) -> Option<Node<'a>> {
    Some(bundle.annotations()?.get(key)).filter(|value| value.is_present() || cx.as_operator_sdk())
}

const MEDIATYPE_MISMATCH: Rule = Rule {
    id: "format/mediatype-mismatch",
    summary: "The media type annotation does not match the manifests",
    reason: "operator-sdk and opm refuse the bundle. One with a ClusterServiceVersion is `registry+v1`.",
    help: "set the annotation to `registry+v1`, and keep the CSV directly in `manifests/`",
    yields_to: &[
        "load/csv-missing",
        "load/manifests-empty",
        "load/manifest-unreadable",
        "format/manifests-dir-missing",
    ],
    check: Check::Layout(mediatype_mismatch),
    fails: &[&[ANNOTATIONS.set(annotations::MEDIA_TYPE, "plain")]],
    passes: &[&[ANNOTATIONS.set(annotations::MEDIA_TYPE, "registry+v1")]],
    ..Rule::ERROR
};

fn mediatype_mismatch(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(value) = annotation(bundle, annotations::MEDIA_TYPE, cx) else {
        return;
    };
    // With no readable CSV the files suggest nothing.
    let detected = if bundle.csv().is_some() {
        bundle.media_type_of(MANIFESTS)
    } else {
        annotations::REGISTRY_V1
    };
    if value.text() != detected {
        cx.report(
            value,
            format!(
                "the media type is {}, but the files in `manifests/` make it `{detected}`",
                quote(&value.text())
            ),
        );
    }
}

const CHANNELS_EMPTY: Rule = Rule {
    id: "format/channels-empty",
    summary: "The channels annotation is empty",
    reason: "Users subscribe to a channel, so a bundle in none cannot be installed.",
    help: "name at least one channel, such as `stable`",
    check: Check::Layout(|bundle, cx| {
        if let Some(value) =
            annotation(bundle, annotations::CHANNELS, cx).filter(|value| value.text().is_empty())
        {
            cx.report(value, "the bundle is in no channel");
        }
    }),
    fails: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "''")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "null")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::CHANNELS, "'stable,fast'")]],
    ..Rule::ERROR
};

const DEFAULT_CHANNEL_EMPTY: Rule = Rule {
    id: "format/default-channel-empty",
    summary: "The default channel annotation is present but empty",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "name a channel, or remove the annotation",
    check: Check::Layout(|bundle, cx| {
        let value = bundle
            .annotations()
            .map(|found| found.get(annotations::DEFAULT_CHANNEL));
        if let Some(value) = value.filter(|value| value.is_present() && value.text().is_empty()) {
            cx.report(value, "the default channel is empty");
        }
    }),
    fails: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "''")]],
    passes: &[&[ANNOTATIONS.remove(annotations::DEFAULT_CHANNEL)]],
    ..Rule::ERROR
};

//! The two directories that every bundle has, and the files that `metadata/` must hold.

use crate::lint::rules::shared::decoding::{HIDDEN_BY_MARKER, UNHIDE};
use crate::lint::rules::shared::metadata::crashes_readers;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::{self, Annotations};
use crate::olm::bundle::{MANIFESTS, METADATA};

pub(super) const MANIFESTS_DIR_MISSING: Rule = Rule {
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

pub(super) const METADATA_DIR_MISSING: Rule = Rule {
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

fn require_directory(bundle: &Bundle, name: &str, cx: &mut Context<'_>) {
    if !bundle.files().is_directory(name) {
        let message = format!("the bundle's root has no directory `{name}/`");
        cx.report(None, message);
    }
}

pub(super) const ANNOTATIONS_FILE_MISSING: Rule = Rule {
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
        let elsewhere = bundle.metadata().loaded_annotations();
        let message = "no file in `metadata/` has an `annotations:` mapping";
        cx.report(elsewhere.map(Annotations::node), message);
    }
}

pub(super) const METADATA_NULL_DOCUMENT: Rule = Rule {
    id: "format/metadata-null-document",
    summary: "A file in `metadata/` starts with an empty document",
    reason: "operator-sdk and opm crash on it. A comment or a blank line above `---` is enough.",
    help: "delete the file, or give it content",
    check: Check::Layout(metadata_null_document),
    fails: &[
        &[DEPENDENCIES.write("# What we need.\n---\ndependencies: []\n")],
        &[DEPENDENCIES.write("# Nothing yet.\n")],
    ],
    passes: &[&[DEPENDENCIES.write("---\n# What we need.\ndependencies: []\n")]],
    ..Rule::ERROR
};

fn metadata_null_document(bundle: &Bundle, cx: &mut Context<'_>) {
    for document in bundle.metadata().documents() {
        if !crashes_readers(bundle, document) {
            continue;
        }

        if let Some(marker) = document.marker_hiding_content() {
            cx.report(marker, HIDDEN_BY_MARKER).help(UNHIDE);
        } else {
            let message = "the file holds no data, which makes operator-sdk and opm crash";
            cx.report(document.locate(0..0), message);
        }
    }
}

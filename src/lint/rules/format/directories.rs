//! The annotations that name directories, against what is in those directories.

use std::sync::Arc;

use crate::base::files;
use crate::base::location::Source;
use crate::lint::rules::shared::bases::ADVICE;
use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{MANIFESTS, METADATA, annotations};
use crate::yaml::Document;

pub(super) const MANIFESTS_MISPLACED: Rule = Rule {
    id: "format/manifests-misplaced",
    summary: "The CSV is not directly in `manifests/`",
    reason: "operator-sdk follows the annotation and searches subdirectories, but opm and OLM \
             read that one directory alone.",
    help: "keep the CSV and all other manifests directly in `manifests/`",
    yields_to: &[
        "load/manifests-empty",
        "format/manifests-dir-missing",
        "format/mediatype-mismatch",
    ],
    check: Check::Layout(manifests_misplaced),
    fails: &[&[
        Edit::Copy("manifests", "deploy"),
        ANNOTATIONS.set(annotations::MANIFESTS, "deploy/"),
    ]],
    passes: &[&[Edit::Copy("manifests", "deploy")]],
    ..Rule::OWN_ERROR
};

fn manifests_misplaced(bundle: &Bundle, cx: &mut Context<'_>) {
    if bundle.objects_directory() != MANIFESTS
        && let Some(csv) = bundle.csv()
    {
        cx.report(csv.root().get("kind"), "opm and OLM will not find this CSV");
    }
}

pub(super) const MANIFESTS_ANNOTATION_VALUE: Rule = Rule {
    id: "format/manifests-annotation-value",
    summary: "The manifests annotation is not `manifests/`",
    reason: "opm and OLM ignore the value, and operator-sdk follows it.",
    help: "write `manifests/`",
    yields_to: &[
        "load/manifests-empty",
        "format/manifests-dir-missing",
        "format/manifests-misplaced",
    ],
    check: Check::Layout(manifests_annotation_value),
    fails: &[&[
        Edit::Write("README.md", ""),
        ANNOTATIONS.set(annotations::MANIFESTS, "./"),
    ]],
    passes: &[&[ANNOTATIONS.set(annotations::MANIFESTS, "manifests/")]],
    ..Rule::OWN_WARNING
};

fn manifests_annotation_value(bundle: &Bundle, cx: &mut Context<'_>) {
    check_directory(bundle, annotations::MANIFESTS, MANIFESTS, cx);
}

pub(super) const METADATA_ANNOTATION_VALUE: Rule = Rule {
    id: "format/metadata-annotation-value",
    summary: "The metadata annotation is not `metadata/`",
    reason: "Every tool ignores the value, so what lies in the other directory is never read.",
    help: "write `metadata/`",
    check: Check::Layout(metadata_annotation_value),
    fails: &[&[ANNOTATIONS.set(annotations::METADATA, "meta/")]],
    passes: &[&[ANNOTATIONS.set(annotations::METADATA, "metadata/")]],
    ..Rule::OWN_WARNING
};

fn metadata_annotation_value(bundle: &Bundle, cx: &mut Context<'_>) {
    check_directory(bundle, annotations::METADATA, METADATA, cx);
}

/// Reports an annotation that names another directory than the expected one.
fn check_directory(bundle: &Bundle, key: &str, expected: &str, cx: &mut Context<'_>) {
    let Some(node) = annotation(bundle, key) else {
        return;
    };

    let named = node.text();
    if files::clean(&named).as_deref() != Some(expected) {
        let named = quote(&named);
        let message = format!("the annotation says {named}, but opm and OLM read `{expected}/`");
        cx.report(node, message)
            .help(format!("write `{expected}/`"));
    }
}

pub(super) const SCORECARD_CONFIG: Rule = Rule {
    id: "format/scorecard-config",
    summary: "The scorecard configuration that the annotations promise is missing or malformed",
    reason: "The bundle installs, but `operator-sdk scorecard` cannot test it.",
    help: "put a valid `config.yaml` in that directory, or remove the two `test` annotations",
    fix: Some(
        "Safe: if the directory is not there at all, the two `test` annotations are removed.",
    ),
    check: Check::Layout(scorecard_config),
    fails: &[
        &[Edit::Delete("tests")],
        &[Edit::Write("tests/scorecard/config.yaml", "stages: [")],
    ],
    passes: &[&[
        Edit::Delete("tests"),
        ANNOTATIONS.remove(annotations::SCORECARD),
    ]],
    ..ADVICE
};

fn withdrawing_tests(bundle: &Bundle, promise: Node<'_>) -> Option<Fix> {
    let media_type = annotation(bundle, annotations::SCORECARD_MEDIA_TYPE);
    Fix::editing(
        "remove the `test` annotations",
        promise.document(),
        |editor| {
            let mut both = media_type.into_iter().chain([promise]);
            both.try_for_each(|node| editor.remove(node))
        },
    )
}

fn scorecard_config(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(promise) = annotation(bundle, annotations::SCORECARD) else {
        return;
    };

    let directory = bundle.metadata().scorecard_directory();
    let path = files::join(&directory, "config.yaml");
    let Some(bytes) = bundle.files().file(&path) else {
        let finding = cx.report(promise, format!("the bundle has no {}", quote(&path)));
        if bundle.files().get(&directory).is_none() {
            finding.fix(Safety::Safe, withdrawing_tests(bundle, promise));
        }
        return;
    };

    let source = Arc::new(Source::new(&path, bytes.clone()));
    let document = match Document::parse(source, bundle.files().limits()) {
        Ok(document) => document,
        Err(error) => return cx.not_run(promise, error.message()),
    };
    if let Some((location, cause)) = document.syntax_error() {
        cx.report(location, cause);
    }
}

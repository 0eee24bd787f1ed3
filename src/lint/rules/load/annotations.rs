//! The files that operator-sdk takes a bundle's annotations from.

use crate::lint::rules::shared::decoding::report_malformed;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations;
use crate::yaml::Document;

pub(super) const ANNOTATIONS_UNPARSABLE: Rule = Rule {
    id: "load/annotations-unparsable",
    summary: "`metadata/annotations.yaml` is malformed",
    reason: "It names the package and its channels, and no tool can place a bundle without them.",
    help: "make the file an `annotations:` mapping with one plain value for each key",
    fix: Some(
        "Safe: a range such as `>=v4.14`, which is not YAML without quotes, is put in quotes.",
    ),
    check: Check::Layout(annotations_unparsable),
    fails: &[
        &[ANNOTATIONS.write("annotations:\n  a: b\n   c: d\n")],
        &[ANNOTATIONS.set("team", "[a, b]")],
        &[ANNOTATIONS.write("annotations:\n  acme.example/supported: >=1.0.0\n")],
    ],
    passes: &[&[ANNOTATIONS.set("team", "a")]],
    ..Rule::ERROR
};

fn annotations_unparsable(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(document) = annotations_file(bundle)
        && !document.source().bytes().is_empty()
    {
        report_malformed(document, "AnnotationsFile", cx);
    }
}

/// The file in which annotations are usually kept, whatever it holds.
fn annotations_file(bundle: &Bundle) -> Option<&Document> {
    bundle
        .metadata()
        .documents()
        .find(|document| document.path() == annotations::FILE)
}

pub(super) const ANNOTATIONS_NOT_FOUND: Rule = Rule {
    id: "load/annotations-not-found",
    summary: "No file holds the bundle's annotations",
    reason: "They name the package and its channels, and no tool can place a bundle without them.",
    help: "add `metadata/annotations.yaml`; `bundle create --generate-only` writes one",
    yields_to: &[
        "image/not-a-bundle",
        "load/annotations-unparsable",
        "load/manifest-unreadable",
        "format/metadata-null-document",
    ],
    check: Check::Layout(annotations_not_found),
    fails: &[
        &[Edit::Delete("metadata")],
        &[ANNOTATIONS.write("annotations: {}")],
        &[ANNOTATIONS.write("")],
    ],
    passes: &[&[Edit::Move(annotations::FILE, "metadata/bundle.yaml")]],
    ..Rule::ERROR
};

fn annotations_not_found(bundle: &Bundle, cx: &mut Context<'_>) {
    if bundle.metadata().loaded_annotations().is_some() {
        return;
    }

    if let Some(document) = annotations_file(bundle) {
        let message = "the file has no `annotations:` mapping with keys indented under it";
        cx.report(document.root(), message)
            .help("write the mapping; `bundle create --generate-only` writes a whole file");
    } else {
        cx.report(None, format!("there is no `{}`", annotations::FILE));
    }
}

pub(super) const STRAY_ANNOTATIONS_UNPARSABLE: Rule = Rule {
    id: "load/stray-annotations-unparsable",
    summary: "A manifest named `annotations…` does not read as an annotations file",
    reason: "operator-sdk takes any such file for the bundle's annotations, and refuses the \
             bundle.",
    help: "rename the file",
    yields_to: &["load/manifest-undecodable"],
    check: Check::Bundle(stray_annotations_unparsable),
    fails: &[&[Edit::Write(
        "manifests/annotations-map.yaml",
        "kind: ConfigMap\nmetadata: {name: a}\nannotations: [a]",
    )]],
    passes: &[&[Edit::Move(
        SERVICE.file,
        "manifests/annotations-service.yaml",
    )]],
    ..Rule::ERROR
};

fn stray_annotations_unparsable(bundle: &Bundle, cx: &mut Context<'_>) {
    for manifest in bundle.stray_annotation_files() {
        if let Some((location, message)) = manifest.document().syntax_error() {
            cx.report(location, message);
            continue;
        }

        let annotations = manifest.root().field("annotations");
        if is_other_than_mapping(manifest.root()) || is_other_than_mapping(annotations) {
            let message = "operator-sdk reads this file as annotations because of its name, and \
                           finds no mapping";
            cx.report(annotations, message);
        }
    }
}

fn is_other_than_mapping(node: Node<'_>) -> bool {
    node.is_set() && !node.is_map()
}

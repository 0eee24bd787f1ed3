//! Files and directories whose content never reaches the cluster.

use super::unpacking::is_key_character;
use crate::base::files::{self, Entry};
use crate::base::location::Location;
use crate::lint::rules::shared::metadata::{MetadataList, crashes_readers};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{METADATA, annotations};
use crate::yaml::Document;

pub(super) const IGNORED_CONTENT: Rule = Rule {
    id: "bundle/ignored-content",
    summary: "A file has a second YAML document, or is in `metadata/` and does not parse",
    reason: "opm and OLM read only the first document of each file, and skip a metadata file \
             that does not parse. The rest never reaches the cluster.",
    help: "put each document in a file of its own",
    check: Check::Bundle(ignored_content),
    for_v1: ForV1::Silent,
    fails: &[
        &[EXTRA.write(
            "apiVersion: v1\n\
             kind: ConfigMap\n\
             metadata: {name: a}\n\
             ---\n\
             apiVersion: v1\n\
             kind: ConfigMap\n\
             metadata: {name: b}\n",
        )],
        &[Edit::Write("metadata/notes.yaml", "owners: [a")],
    ],
    passes: &[&[
        EXTRA.write("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n# The end.\n")
    ]],
    ..Rule::OWN_WARNING
};

fn ignored_content(bundle: &Bundle, cx: &mut Context<'_>) {
    let message = "only a file's first document is read, so this one is lost";

    for document in bundle.manifests().map(Manifest::document) {
        if let Some(start) = document.following_content() {
            let finding = cx.report(start, message);
            if document.root().is_null() {
                finding.yields_to(&["load/manifest-undecodable"]);
            }
        }
    }

    for document in bundle.metadata().documents() {
        if let Some(start) = document.following_content() {
            let finding = cx.report(start, message);
            if crashes_readers(bundle, document) {
                finding.yields_to(&["format/metadata-null-document"]);
            }
        }
        check_metadata_parses(document, cx);
    }
}

fn check_metadata_parses(document: &Document, cx: &mut Context<'_>) {
    let Some((location, cause)) = document.syntax_error() else {
        return;
    };

    // `dependencies/file-ignored` and `properties/file-ignored` give this warning for their files.
    let holds_list = MetadataList::ALL
        .iter()
        .any(|list| list.is_meant_by(document.path()));
    if holds_list || document.source().bytes().is_empty() {
        return;
    }

    let finding = cx
        .report(location, format!("the file is skipped: {cause}"))
        .help("fix the file, or delete it");
    if document.path() == annotations::FILE {
        finding.yields_to(&["load/annotations-unparsable"]);
    }
}

pub(super) const SUBDIRECTORY: Rule = Rule {
    id: "bundle/subdirectory",
    summary: "`metadata/` holds a directory",
    reason: "OLM's unpacking leaves it out, and opm reads nothing in it. Run by itself, `opm alpha \
             bundle extract` fails on it.",
    help: "move its files up one level, or out of the bundle",
    check: Check::Layout(subdirectory),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::Write("metadata/notes/owners", "acme")]],
    passes: &[&[Edit::Write("tests/notes/owners", "acme")]],
    ..Rule::OWN_WARNING
};

fn subdirectory(bundle: &Bundle, cx: &mut Context<'_>) {
    for (path, entry) in bundle.files().children(METADATA) {
        if *entry == Entry::Directory {
            cx.report(None, format!("`{path}/` is a directory"));
        }
    }
}

pub(super) const FILE_NAME: Rule = Rule {
    id: "bundle/file-name",
    since: "0.1.1",
    summary: "A manifest's file name cannot be a ConfigMap's key",
    reason: "OLM unpacks each manifest into a ConfigMap, under its file's name. Older releases \
             fail on such a name, and newer ones write `-` for the character.",
    help: "name the file with letters, digits, `-`, `_` and `.`",
    yields_to: &["bundle/file-shadowed"],
    check: Check::Layout(file_name),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::Move(SERVICE.file, "manifests/widget:metrics.yaml")],
        &[Edit::Move(SERVICE.file, "manifests/widget metrics.yaml")],
    ],
    passes: &[&[Edit::Move(SERVICE.file, "manifests/Widget_v1-metrics.yaml")]],
    ..Rule::OWN_WARNING
};

fn file_name(bundle: &Bundle, cx: &mut Context<'_>) {
    for path in bundle.manifests().map(Manifest::path) {
        let mut barred = files::file_name(path).matches(|character| !is_key_character(character));
        if let Some(first) = barred.next().map(quote) {
            let message = format!("older releases of OLM cannot unpack a name with {first} in it");
            cx.report(Location::whole_file(path), message);
        }
    }
}

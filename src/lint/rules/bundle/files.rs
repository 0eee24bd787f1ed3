//! Files and directories whose content never reaches the cluster.

use crate::base::files::Entry;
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
        .help("mend the file, or delete it");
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

//! How OLM unpacks a bundle's image. It searches it for `annotations.yaml`, copies that file and
//! the manifests directory, and stores each manifest under a key of one ConfigMap.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::files::{self, Entry};
use crate::base::location::{Location, Source};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{CRD_KIND, CSV_KIND, annotations, is_object};
use crate::yaml::Document;

const ANNOTATIONS_NAME: &str = "annotations.yaml";

pub(super) const ANNOTATIONS_FILE_NAME: Rule = Rule {
    id: "bundle/annotations-file-name",
    since: "0.1.1",
    summary: "The annotations are not in a file named `annotations.yaml`, or another file has \
              that name",
    reason: "The other tools go by a file's content. OLM searches the image for that name, and \
             fails to unpack it unless each such file holds annotations.",
    fate: Some(Fate::NoPlan),
    help: "keep the annotations in `metadata/annotations.yaml`, and give no other file that name",
    yields_to: &[
        "load/stray-annotations-unparsable",
        "load/annotations-unparsable",
    ],
    check: Check::Layout(annotations_file_name),
    for_v1: ForV1::Silent,
    fails: &[
        &[Edit::Move(ANNOTATIONS.file, "metadata/annotations.yml")],
        &[Edit::Move(SERVICE.file, "manifests/annotations.yaml")],
        &[Edit::Write(
            "tests/scorecard/annotations.yaml",
            "owner: acme\n",
        )],
    ],
    passes: &[&[Edit::Copy(
        ANNOTATIONS.file,
        "tests/scorecard/annotations.yaml",
    )]],
    ..Rule::OWN_ERROR
};

fn annotations_file_name(bundle: &Bundle, cx: &mut Context<'_>) {
    let mut is_found = false;
    for (path, entry) in bundle.files().iter() {
        let Entry::File(bytes) = entry else {
            continue;
        };
        if files::file_name(path) != ANNOTATIONS_NAME || !is_in_image(bundle, path) {
            continue;
        }
        is_found = true;

        let source = Arc::new(Source::new(path, bytes.clone()));
        match Document::parse(source, bundle.files().limits()) {
            Ok(document) if document.root().field("annotations").is_map() => {}
            Ok(_) => {
                let message = "OLM takes this file for the annotations, and finds none in it";
                let finding = cx.report(Location::whole_file(path), message);
                if path == annotations::FILE {
                    finding.yields_to(&[
                        "format/annotations-file-missing",
                        "format/metadata-null-document",
                        "load/annotations-not-found",
                    ]);
                }
            }
            Err(error) => cx.undecided(error.message()),
        }
    }

    if !is_found && let Some(found) = bundle.annotations() {
        let place = Location::whole_file(found.node().document().path());
        cx.report(
            place,
            format!("OLM finds the annotations only in `{ANNOTATIONS_NAME}`"),
        );
    }
}

/// Of a directory, only some parts go into the image.
fn is_in_image(bundle: &Bundle, path: &str) -> bool {
    let directory = files::parent(path);
    bundle.image().is_some()
        || path == annotations::FILE
        || directory == bundle.objects_directory()
        || directory == bundle.metadata().scorecard_directory()
}

pub(super) const FILE_SHADOWED: Rule = Rule {
    id: "bundle/file-shadowed",
    since: "0.1.1",
    summary: "The names of two manifests differ only in unusual characters",
    reason: "OLM unpacks a file under its name, with `-` for each such character, so one is lost. \
             Losing the CSV or a CRD is an error.",
    help: "name files with letters, digits, `-`, `_` and `.`",
    check: Check::Layout(file_shadowed),
    for_v1: ForV1::Silent,
    fails: &[
        &[
            Edit::Move(SERVICE.file, "manifests/a b.yaml"),
            SHADOWING_FILE,
        ],
        &[Edit::Move(CRD.file, "manifests/a+b.yaml"), SHADOWING_FILE],
    ],
    passes: &[&[Edit::Move(SERVICE.file, "manifests/a b.yaml")]],
    ..Rule::OWN_WARNING
};

const SHADOWING_FILE: Edit =
    Edit::Write("manifests/a-b.yaml", "kind: Secret\nmetadata: {name: a}\n");

fn file_shadowed(bundle: &Bundle, cx: &mut Context<'_>) {
    let mut unpacked = BTreeMap::new();
    for manifest in bundle.manifests() {
        let Some(lost) = unpacked.insert(key_of(manifest), manifest) else {
            continue;
        };

        let fate = match lost.kind() {
            CSV_KIND => Some(Fate::NoPlan),
            CRD_KIND => Some(Fate::RequirementsNotMet),
            _ => None,
        };
        let message = format!("OLM unpacks {} over this file", quote(manifest.path()));
        cx.report(Location::whole_file(lost.path()), message)
            .error_if(fate.is_some())
            .ends_in(fate);
    }
}

fn key_of(manifest: &Manifest) -> String {
    files::file_name(manifest.path()).replace(|character| !is_key_character(character), "-")
}

pub(super) fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

pub(super) const OBJECT_IN_METADATA: Rule = Rule {
    id: "bundle/object-in-metadata",
    since: "0.1.1",
    summary: "A file in `metadata/` holds a Kubernetes object",
    reason: "OLM's unpacking leaves the file out, so the object is never installed. Run by \
             itself, `opm alpha bundle extract` takes it for a manifest, and the plan can fail.",
    help: "move it to `manifests/`; a scorecard configuration belongs in `tests/scorecard/`",
    check: Check::Layout(object_in_metadata),
    fails: &[
        &[Edit::Move(SERVICE.file, "metadata/service.yaml")],
        &[Edit::Copy(
            "tests/scorecard/config.yaml",
            "metadata/config.yaml",
        )],
    ],
    passes: &[&[Edit::Write("metadata/notes.yaml", "owner: acme\n")]],
    ..Rule::OWN_WARNING
};

fn object_in_metadata(bundle: &Bundle, cx: &mut Context<'_>) {
    for document in bundle.metadata().documents() {
        if is_object(document.root()) {
            let kind = document.root().get("kind");
            let message = format!("an object of kind {} has no place here", quote(kind.str()));
            cx.report(kind, message);
        }
    }
}

//! What the manifests directory must hold: readable files, among them exactly one CSV.

use crate::base::files::{self, Entry};
use crate::base::location::Location;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{CSV_KIND, MANIFESTS, METADATA, annotations};

pub(super) const MANIFESTS_EMPTY: Rule = Rule {
    id: "load/manifests-empty",
    summary: "The manifests directory is absent or holds no file",
    reason: "There is nothing to install.",
    help: "put the CSV and its CRDs in `manifests/`; if the bundle lies in a subdirectory, name \
           that one",
    yields_to: &["image/not-a-bundle"],
    check: Check::Layout(manifests_empty),
    fails: &[
        &[Edit::Delete("manifests")],
        &[ANNOTATIONS.set(annotations::MANIFESTS, "deploy/")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::MANIFESTS, "./manifests")]],
    ..Rule::ERROR
};

fn manifests_empty(bundle: &Bundle, cx: &mut Context<'_>) {
    let files = bundle.files();
    let directory = bundle.declared_directory();
    if files
        .children(directory)
        .any(|(_, entry)| *entry != Entry::Directory)
    {
        return;
    }

    let state = match files.get(directory) {
        Some(Entry::File(_)) => "is not a directory",
        Some(Entry::Unreadable(why)) => why,
        None if !directory.is_empty() => "does not exist",
        _ => "has no file directly in it",
    };
    let message = format!("the manifests directory `{directory}/` {state}");

    if directory != MANIFESTS
        && let Some(found) = bundle.metadata().loaded_annotations()
    {
        cx.report(found.get(annotations::MANIFESTS), message)
            .help("set the annotation to `manifests/`");
    } else if files.children("").any(|(_, entry)| mentions_csv(entry)) {
        cx.report(None, message).help(
            "if this is a bundle's `manifests/`, name the directory above it; `bundle create -d \
             DIR` makes a bundle of any other",
        );
    } else {
        cx.report(None, message);
    }
}

fn mentions_csv(entry: &Entry) -> bool {
    let Entry::File(bytes) = entry else {
        return false;
    };
    memchr::memmem::find(bytes, CSV_KIND.as_bytes()).is_some()
}

pub(super) const MANIFEST_UNREADABLE: Rule = Rule {
    id: "load/manifest-unreadable",
    summary: "An entry of `manifests/` or `metadata/` cannot be read",
    reason: "Its content would be missing from the image. Links are followed only to files \
             inside the bundle.",
    help: "replace it with a readable, regular file",
    check: Check::Bundle(manifest_unreadable),
    fails: &[
        &[Edit::DanglingLink(EXTRA.file)],
        &[Edit::DanglingLink(DEPENDENCIES.file)],
    ],
    passes: &[&[Edit::DanglingLink("tests/notes")]],
    ..Rule::ERROR
};

fn manifest_unreadable(bundle: &Bundle, cx: &mut Context<'_>) {
    report_unreadable_entries(bundle, bundle.objects_directory(), cx);

    // operator-sdk passes over what it cannot read in `metadata/`.
    if !cx.as_operator_sdk() {
        report_unreadable_entries(bundle, METADATA, cx);
    }
}

fn report_unreadable_entries(bundle: &Bundle, directory: &str, cx: &mut Context<'_>) {
    for (path, entry) in bundle.files().children(directory) {
        if let Entry::Unreadable(why) = entry {
            cx.report(Location::whole_file(path), format!("the entry {why}"));
        }
    }
}

pub(super) const CSV_MISSING: Rule = Rule {
    id: "load/csv-missing",
    summary: "No manifest is a ClusterServiceVersion",
    reason: "The ClusterServiceVersion is what OLM installs; the other manifests only come with \
             it.",
    help: "add the operator's ClusterServiceVersion to the manifests",
    yields_to: &[
        "image/not-a-bundle",
        "load/manifests-empty",
        "load/manifest-unreadable",
    ],
    check: Check::Bundle(csv_missing),
    fails: &[
        &[CSV.delete()],
        &[
            Edit::OperatorSdkProfile,
            CSV.write("kind: ClusterServiceVersion\n spec: {}"),
        ],
    ],
    passes: &[
        &[Edit::Move(CSV.file, "manifests/csv")],
        &[CSV.write("kind: ClusterServiceVersion\n spec: {}")],
    ],
    ..Rule::ERROR
};

fn csv_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    if bundle.csv().is_some() {
        return;
    }

    let broken_csv = bundle.manifests().find(|manifest| {
        manifest.kind().is_empty() && manifest.document().source().mentions(CSV_KIND)
    });
    let Some(broken_csv) = broken_csv else {
        cx.report(None, "no manifest has `kind: ClusterServiceVersion`");
        return;
    };

    let message = "operator-sdk finds no ClusterServiceVersion, because it cannot read this file";
    cx.report(place_of_fault(broken_csv), message)
        .help("fix the fault at this line")
        .yields_to(&["load/manifest-undecodable", "object/kind-unsupported"]);
}

/// Where to look for the reason that a manifest has no kind.
fn place_of_fault(manifest: &Manifest) -> Location {
    if let Some((location, _)) = manifest.decode_fault() {
        return location;
    }

    let marker = manifest.document().marker_hiding_content();
    marker.unwrap_or_else(|| Location::whole_file(manifest.path()))
}

pub(super) const CSV_MULTIPLE: Rule = Rule {
    id: "load/csv-multiple",
    summary: "Two manifests are ClusterServiceVersions",
    reason: "A bundle is one version of one operator. opm would publish the first and OLM \
             install the last.",
    help: "remove the one that belongs to another version",
    check: Check::Content(csv_multiple),
    fails: &[&[Edit::Copy(
        CSV.file,
        "manifests/old.clusterserviceversion.yaml",
    )]],
    passes: &[&[Edit::Copy(CSV.file, "tests/old.clusterserviceversion.yaml")]],
    ..Rule::ERROR
};

fn csv_multiple(bundle: &Bundle, first: Csv<'_>, cx: &mut Context<'_>) {
    for other in bundle.csvs().skip(1) {
        let message = format!(
            "`{}` and `{}` are both ClusterServiceVersions",
            first.manifest.path(),
            other.manifest.path()
        );
        cx.report(other.root().get("kind"), message)
            .related(first.root().get("kind"), "the other one");
    }
}

pub(super) const SUBDIRECTORY: Rule = Rule {
    id: "load/subdirectory",
    summary: "The manifests directory holds a directory",
    reason: "OLM unpacks a bundle into a ConfigMap, which has no directories.",
    help: "move its files up one level, or out of the bundle",
    check: Check::Bundle(subdirectory),
    fails: &[&[Edit::Move(CRD.file, "manifests/crds/widgets.yaml")]],
    passes: &[&[Edit::Move(CRD.file, "manifests/widgets.yaml")]],
    ..Rule::ERROR
};

fn subdirectory(bundle: &Bundle, cx: &mut Context<'_>) {
    for (path, entry) in bundle.files().children(bundle.objects_directory()) {
        if *entry == Entry::Directory {
            let message = format!("`{path}/` is a directory among the manifests");
            cx.report(None, message);
        }
    }
}

pub(super) const HIDDEN_FILE: Rule = Rule {
    id: "load/hidden-file",
    summary: "The manifests directory holds a hidden file",
    reason: "operator-sdk refuses the bundle, and opm leaves the file out.",
    help: "delete the file, or take the dot off its name",
    check: Check::Bundle(hidden_file),
    fails: &[&[Edit::Write("manifests/.gitkeep", "")]],
    passes: &[&[Edit::Write("tests/.gitkeep", "")]],
    ..Rule::ERROR
};

fn hidden_file(bundle: &Bundle, cx: &mut Context<'_>) {
    for (path, entry) in bundle.files().children(bundle.objects_directory()) {
        let name = files::file_name(path);
        if matches!(entry, Entry::File(_)) && name.starts_with('.') {
            let message = format!("`{name}` is a hidden file among the manifests");
            cx.report(Location::whole_file(path), message);
        }
    }
}

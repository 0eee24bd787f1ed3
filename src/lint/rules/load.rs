//! Faults that stop operator-sdk from loading a bundle at all.

use super::shared::decoding::{HIDDEN_BY_MARKER, UNHIDE, report_malformed, report_mismatches};
use super::shared::prelude::*;
use crate::base::files::{self, Entry};
use crate::base::location::Location;
use crate::olm::bundle::{CRD_KIND, CSV_KIND, MANIFESTS, METADATA, annotations};

pub(crate) const RULES: &[Rule] = &[
    ANNOTATIONS_UNPARSABLE,
    ANNOTATIONS_NOT_FOUND,
    MANIFESTS_EMPTY,
    MANIFEST_UNREADABLE,
    CSV_MISSING,
    CSV_MULTIPLE,
    SUBDIRECTORY,
    HIDDEN_FILE,
    MANIFEST_UNDECODABLE,
    CSV_TYPE_MISMATCH,
    CRD_TYPE_MISMATCH,
    CRD_API_VERSION,
    STRAY_ANNOTATIONS,
];

const ANNOTATIONS_UNPARSABLE: Rule = Rule {
    id: "load/annotations-unparsable",
    summary: "`metadata/annotations.yaml` is malformed",
    reason: "It names the package and its channels, and no tool can place a bundle without them.",
    help: "make the file an `annotations:` mapping with one plain value for each key",
    check: Check::Layout(annotations_unparsable),
    fails: &[
        &[ANNOTATIONS.write("annotations:\n  a: b\n   c: d\n")],
        &[ANNOTATIONS.set("team", "[a, b]")],
    ],
    passes: &[&[ANNOTATIONS.set("team", "a")]],
    ..Rule::ERROR
};

fn annotations_unparsable(bundle: &Bundle, cx: &mut Context<'_>) {
    let mut documents = bundle.metadata().documents();
    if let Some(document) = documents.find(|document| {
        document.path() == annotations::FILE && !document.source().bytes().is_empty()
    }) {
        report_malformed(document, "AnnotationsFile", cx);
    }
}

const ANNOTATIONS_NOT_FOUND: Rule = Rule {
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
    match bundle
        .metadata()
        .documents()
        .find(|document| document.path() == annotations::FILE)
    {
        Some(document) => cx
            .report(
                document.root(),
                "the file has no `annotations:` mapping with keys indented under it",
            )
            .help("write the mapping; `bundle create --generate-only` writes a whole file"),
        None => cx.report(None, format!("there is no `{}`", annotations::FILE)),
    };
}

const MANIFESTS_EMPTY: Rule = Rule {
    id: "load/manifests-empty",
    summary: "The manifests directory is absent or holds no file",
    reason: "There is nothing to install.",
    help: "put the CSV and its CRDs in `manifests/`; if the bundle lies in a subdirectory, name that one",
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
    let (files, directory) = (bundle.files(), bundle.declared_directory());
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
    let declaration = bundle
        .metadata()
        .loaded_annotations()
        .filter(|_| directory != MANIFESTS);
    let finding = cx.report(
        declaration.map(|found| found.get(annotations::MANIFESTS)),
        format!("the manifests directory `{directory}/` {state}"),
    );
    let is_csv = |entry: &Entry| matches!(entry, Entry::File(bytes) if memchr::memmem::find(bytes, CSV_KIND.as_bytes()).is_some());
    if declaration.is_some() {
        finding.help("set the annotation to `manifests/`");
    } else if files.children("").any(|(_, entry)| is_csv(entry)) {
        finding.help("if this is a bundle's `manifests/`, name the directory above it; `bundle create -d DIR` makes a bundle of any other");
    }
}

const MANIFEST_UNREADABLE: Rule = Rule {
    id: "load/manifest-unreadable",
    summary: "An entry of `manifests/` or `metadata/` cannot be read",
    reason: "Its content would be missing from the image. Links are followed only to files inside the bundle.",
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
    let metadata = bundle
        .files()
        .children(METADATA)
        .filter(|_| !cx.as_operator_sdk());
    for (path, entry) in bundle
        .files()
        .children(bundle.objects_directory())
        .chain(metadata)
        .collect::<Vec<_>>()
    {
        if let Entry::Unreadable(why) = entry {
            cx.report(Location::whole_file(path), format!("the entry {why}"));
        }
    }
}

const CSV_MISSING: Rule = Rule {
    id: "load/csv-missing",
    summary: "No manifest is a ClusterServiceVersion",
    reason: "The ClusterServiceVersion is what OLM installs; the other manifests only come with it.",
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
    match bundle.manifests().find(|manifest| {
        manifest.kind().is_empty() && manifest.document().source().mentions(CSV_KIND)
    }) {
        None => _ = cx.report(None, "no manifest has `kind: ClusterServiceVersion`"),
        // The default profile has reported the cause, and leaves it at that.
        Some(broken) if cx.as_operator_sdk() => {
            let cause = broken
                .decode_fault()
                .map(|(location, _)| location)
                .or(broken.document().marker_hiding_content());
            let message =
                "operator-sdk finds no ClusterServiceVersion, because it cannot read this file";
            cx.report(
                cause.unwrap_or(Location::whole_file(broken.path())),
                message,
            )
            .help("mend the fault at this line");
        }
        Some(_) => {}
    }
}

const CSV_MULTIPLE: Rule = Rule {
    id: "load/csv-multiple",
    summary: "Two manifests are ClusterServiceVersions",
    reason: "A bundle is one version of one operator. opm would publish the first and OLM install the last.",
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

const SUBDIRECTORY: Rule = Rule {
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
    for (path, _) in bundle
        .files()
        .children(bundle.objects_directory())
        .filter(|(_, entry)| **entry == Entry::Directory)
    {
        cx.report(
            None,
            format!("`{path}/` is a directory among the manifests"),
        );
    }
}

const HIDDEN_FILE: Rule = Rule {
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
        if matches!(entry, Entry::File(_)) && files::file_name(path).starts_with('.') {
            cx.report(
                Location::whole_file(path),
                format!(
                    "`{}` is a hidden file among the manifests",
                    files::file_name(path)
                ),
            );
        }
    }
}

const MANIFEST_UNDECODABLE: Rule = Rule {
    id: "load/manifest-undecodable",
    summary: "A manifest is not valid YAML, or not a Kubernetes object",
    reason: "operator-sdk refuses the bundle; opm and OLM leave the file out without a word.",
    help: "each file among the manifests must be one YAML or JSON object with a `kind`",
    check: Check::File(manifest_undecodable),
    fails: &[
        &[EXTRA.write("kind: ConfigMap\nmetadata:\n  name: notes\n labels: {}\n")],
        &[Edit::Write(
            "manifests/README.md",
            "The manifests of this bundle.",
        )],
        &[SERVICE.remove("kind")],
        &[SERVICE.set("apiVersion", "a/b/c")],
        &[EXTRA.write("# Generated.\n---\nkind: ConfigMap\n")],
    ],
    passes: &[&[EXTRA
        .write("---\n# Generated.\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n")]],
    ..Rule::ERROR
};

fn manifest_undecodable(manifest: &Manifest, cx: &mut Context<'_>) {
    if let Some((location, message)) = manifest.decode_fault() {
        let finding = cx.report(location, message);
        if manifest.document().syntax_error().is_some() {
            finding.help("mend this first; the rest of the file cannot be checked until then");
        }
    } else if let Some(marker) = manifest
        .document()
        .marker_hiding_content()
        .filter(|_| !cx.as_operator_sdk())
    {
        cx.report(marker, HIDDEN_BY_MARKER).help(UNHIDE);
    }
}

const CSV_TYPE_MISMATCH: Rule = Rule {
    id: "load/csv-type-mismatch",
finds_wrong_type: true,
    summary: "A field of the CSV has the wrong type",
    reason: "No tool can decode the CSV, so OLM makes no install plan.",
    help: "give the field a value of the right type",
    check: Check::Csv(|csv, cx| report_mismatches(csv.manifest.differences(), cx)),
    fails: &[
        &[CSV.set("/spec/version", "1.2")],
        &[CSV.set("/spec/installModes/3/supported", "'true'")],
        &[CSV.set("/spec/installModes", "AllNamespaces")],
        &[CSV
            .set("/spec/install/spec/deployments/0/spec/template/spec/containers/0/resources/requests/memory", "64MB")],
    ],
    passes: &[&[CSV.set("/spec/version", "'1.2.0'")]],
    ..Rule::ERROR
};

const CRD_TYPE_MISMATCH: Rule = Rule {
    id: "load/crd-type-mismatch",
    finds_wrong_type: true,
    summary: "A field of a CRD has the wrong type",
    reason: "No tool can decode the CRD, so OLM makes no install plan.",
    help: "give the field a value of the right type",
    check: Check::Crd(|crd, cx| report_mismatches(crd.manifest.differences(), cx)),
    fails: &[
        &[SCHEMA.set("/properties/teeth/minimum", "'1'")],
        &[SCHEMA.set("required", "true")],
    ],
    passes: &[
        &[SCHEMA.set("/properties/teeth/minimum", "1")],
        &[SCHEMA.set("maxProperties", "2.0")],
    ],
    ..Rule::ERROR
};

const CRD_API_VERSION: Rule = Rule {
    id: "load/crd-api-version",
    summary: "A CRD has an unknown `apiVersion`",
    reason: "No tool can decode the CRD.",
    help: "write `apiVersion: apiextensions.k8s.io/v1`",
    check: Check::File(crd_api_version),
    fails: &[
        &[CRD.set("apiVersion", "apiextensions.k8s.io/v2")],
        &[CRD.remove("apiVersion")],
    ],
    passes: &[&[CRD.set("apiVersion", "apiextensions.k8s.io/v1")]],
    ..Rule::ERROR
};

fn crd_api_version(manifest: &Manifest, cx: &mut Context<'_>) {
    if manifest.kind() == CRD_KIND && Crd::new(manifest).is_none() {
        cx.report(
            manifest.root().get("apiVersion"),
            format!(
                "{} is not an API version of CRDs",
                quote(manifest.api_version())
            ),
        );
    }
}

const STRAY_ANNOTATIONS: Rule = Rule {
    id: "load/stray-annotations-unparsable",
    summary: "A manifest named `annotations…` does not read as an annotations file",
    reason: "operator-sdk takes any such file for the bundle's annotations, and refuses the bundle.",
    help: "rename the file",
    yields_to: &["load/manifest-undecodable"],
    check: Check::Bundle(stray_annotations),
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

fn stray_annotations(bundle: &Bundle, cx: &mut Context<'_>) {
    for manifest in bundle.stray_annotation_files() {
        let map = manifest.root().field("annotations");
        if let Some((location, message)) = manifest.document().syntax_error() {
            cx.report(location, message);
        } else if [manifest.root(), map]
            .iter()
            .any(|node| node.is_set() && !node.is_map())
        {
            cx.report(map, "operator-sdk reads this file as annotations because of its name, and finds no mapping");
        }
    }
}

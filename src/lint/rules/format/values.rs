//! The annotations that a bundle must have, and the values of its media type and its package.

use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::MANIFESTS;
use crate::olm::bundle::annotations::{self, as_typed};

pub(super) const ANNOTATION_MISSING: Rule = Rule {
    id: "format/annotation-missing",
    summary: "A required annotation is absent",
    reason: "operator-sdk and opm require the media type, both directories, the package and the \
             channels.",
    help: "add the annotation",
    yields_to: &["load/annotations-not-found"],
    check: Check::Layout(annotation_missing),
    for_v1: ForV1::Instead(Check::Refusals(RefusalKind::PackageMissing)),
    fails: &[
        &[ANNOTATIONS.remove(annotations::PACKAGE)],
        &[ANNOTATIONS.remove(annotations::CHANNELS)],
    ],
    passes: &[&[ANNOTATIONS.remove(annotations::DEFAULT_CHANNEL)]],
    ..Rule::ERROR
};

/// Each required annotation, with the value to suggest for it.
const REQUIRED: [(&str, &str); 5] = [
    (annotations::MEDIA_TYPE, annotations::REGISTRY_V1),
    (annotations::MANIFESTS, "manifests/"),
    (annotations::METADATA, "metadata/"),
    (annotations::PACKAGE, "<the package's name>"),
    (annotations::CHANNELS, "<channels, with commas between>"),
];

fn annotation_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };

    for (key, suggestion) in REQUIRED {
        if found.get(key).is_present() {
            continue;
        }

        let message = format!("the annotation `{key}` is missing");
        let written_keys = found.node().entries().map(|(written, _)| written);
        if let Some(misspelt) = closest(key, written_keys) {
            cx.report(found.get(misspelt).key(), message)
                .help("this key is nearly it; correct its spelling");
        } else {
            cx.report(found.node(), message)
                .help(format!("add `{key}: {suggestion}`"));
        }
    }
}

pub(super) const MEDIATYPE_MISMATCH: Rule = Rule {
    id: "format/mediatype-mismatch",
    summary: "The media type annotation does not match the manifests",
    reason: "operator-sdk and opm refuse the bundle. One with a ClusterServiceVersion is \
             `registry+v1`.",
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
    let Some(found) = bundle.annotations() else {
        return;
    };
    let declared = found.get(annotations::MEDIA_TYPE);

    // With no readable CSV the files suggest nothing.
    let detected = if bundle.csv().is_some() {
        bundle.format_of(MANIFESTS).media_type()
    } else {
        annotations::REGISTRY_V1
    };
    if declared.text() == detected {
        return;
    }

    let stated = if declared.is_present() {
        quote(&declared.text())
    } else {
        "missing".to_owned()
    };
    let message =
        format!("the media type is {stated}, but the files in `manifests/` make it `{detected}`");
    let finding = cx.report(declared, message);
    if !declared.is_present() {
        finding.yields_to(&["format/annotation-missing"]);
    }
}

pub(super) const PACKAGE_INVALID: Rule = Rule {
    id: "format/package-invalid",
    summary: "The package's name is empty or malformed",
    reason: "opm serves no catalog that has such a package, and with an empty name `opm render` \
             gives no entry.",
    help: "use lower-case letters, digits and `-`",
    check: Check::Layout(package_invalid),
    fails: &[
        &[ANNOTATIONS.set(annotations::PACKAGE, "Widget Operator")],
        &[ANNOTATIONS.set(annotations::PACKAGE, "''")],
        &[ANNOTATIONS.set(annotations::PACKAGE, "widgets.acme.example")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::PACKAGE, "widget-operator")]],
    ..Rule::OWN_ERROR
};

fn package_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(name) = annotation(bundle, annotations::PACKAGE)
        && let Some(fault) = Form::Label.fault(&name.text())
    {
        cx.report(name, format!("the package's name {fault}"));
    }
}

pub(super) const ANNOTATION_REWRITTEN: Rule = Rule {
    id: "format/annotation-rewritten",
    summary: "An unquoted annotation is read as a number or a boolean, and so changes",
    reason: "The image's label has the value as typed, but opm and operator-sdk read `4.10` as \
             `4.1`.",
    help: "put the value in quotes",
    fix: Some(
        "Safe: the value is put in quotes. Unsafe for the name of a channel or the package, \
         which catalogs have had in its other form.",
    ),
    check: Check::Layout(annotation_rewritten),
    fails: &[&[ANNOTATIONS.set(annotations::CHANNELS, "4.10")]],
    passes: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "'4.10'")],
        &[ANNOTATIONS.set("certified", "true")],
    ],
    ..Rule::OWN_WARNING
};

fn annotation_rewritten(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };

    for (key, value) in found.node().entries() {
        let typed = as_typed(value);
        let read = value.text();
        if read != typed {
            let message = format!("opm reads {} as {}", quote(typed), quote(&read));
            let is_in_catalogs = key.starts_with(annotations::PREFIX);
            cx.report(value, message)
                .fix(Safety::safe_if(!is_in_catalogs), Fix::quoting(value));
        }
    }
}

pub(super) const PACKAGE_NAME_MISMATCH: Rule = Rule {
    id: "format/package-name-mismatch",
    summary: "The package's name is nearly, but not quite, the start of the CSV's name",
    reason: "A CSV may be named anything, but one letter's difference is likely a slip, and it \
             puts the bundle in a package of its own.",
    help: "check the package's spelling",
    check: Check::Content(package_name_mismatch),
    fails: &[&[ANNOTATIONS.set(annotations::PACKAGE, "widget-operater")]],
    passes: &[
        &[ANNOTATIONS.set(annotations::PACKAGE, "acme-widgets")],
        &[CSV.set("/metadata/name", "widgetoperator.v1.2.0")],
    ],
    ..Rule::OWN_WARNING
};

fn package_name_mismatch(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    const LONGEST_NAME: usize = 253;

    let Some(node) = annotation(bundle, annotations::PACKAGE) else {
        return;
    };
    let package = as_typed(node);
    let csv_name = csv.name().text();
    let stem = csv_name.split('.').next().unwrap_or_default();

    // Names that differ only in hyphens are common, and meant.
    // The distance takes the square of their length, and other rules refuse a name this long.
    if package.len() > LONGEST_NAME || stem.len() > LONGEST_NAME {
        return;
    }

    let distance = strsim::osa_distance(&stem.replace('-', ""), &package.replace('-', ""));
    if distance == 1 {
        let message = format!(
            "the package is {}, but the CSV is named {}",
            quote(package),
            quote(&csv_name)
        );
        cx.report(node, message);
    }
}

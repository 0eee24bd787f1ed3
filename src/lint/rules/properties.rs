//! A bundle's properties, from `metadata/properties.yaml` and from the CSV's annotation.

use super::dependencies::{check_constraint, check_ignored_files, check_range};
use super::shared::decoding::report_mismatches;
use super::shared::prelude::*;
use crate::base::go::version;
use crate::kube::decode;
use crate::olm::bundle::json_fault;
use crate::yaml::Document;

pub(super) const RULES: &[Rule] = &[FILE_IGNORED, ANNOTATION_IGNORED, VALUE_INVALID];

pub(super) const MAX_OPENSHIFT_VERSION: &str = "olm.maxOpenShiftVersion";

/// The CSV's `olm.properties`, parsed, with the annotation's own node.
pub(super) fn annotated<'a>(bundle: &'a Bundle) -> Option<(Document, Node<'a>)> {
    let host = Some(bundle.csv()?.annotations().get("olm.properties"))
        .filter(|host| !host.text().is_empty())?;
    Some((
        Document::parse_embedded(host, bundle.files().limits()).ok()?,
        host,
    ))
}

/// Calls `visit` with the type and value of each property that takes effect.
pub(super) fn for_each(bundle: &Bundle, mut visit: impl FnMut(Node<'_>, Node<'_>)) {
    let annotated =
        annotated(bundle).filter(|(document, host)| json_fault(&host.text(), document).is_none());
    let lists = bundle
        .metadata()
        .properties()
        .into_iter()
        .chain(annotated.iter().map(|(document, _)| document.root()));
    lists
        .flat_map(Node::items)
        .filter(|entry| entry.is_map())
        .for_each(|entry| visit(entry.field("type"), entry.field("value")));
}

const FILE_IGNORED: Rule = Rule {
    id: "properties/file-ignored",
    summary: "A file of properties is malformed, or is not the first",
    reason: "opm skips it without a word, so the catalog lacks those properties.",
    help: "keep one `properties:` list of `type` and `value` mappings; as it is, opm skips this file",
    check: Check::Layout(|bundle, cx| {
        check_ignored_files(
            bundle,
            ("properties", "PropertiesFile"),
            bundle.metadata().properties(),
            cx,
        )
    }),
    fails: &[&[PROPERTIES.write("- {type: acme.tier, value: gold}\n")]],
    passes: &[&[PROPERTIES.write("properties:\n- {type: acme.tier, value: gold}\n")]],
    ..Rule::OWN_WARNING
};

const ANNOTATION_IGNORED: Rule = Rule {
    id: "properties/annotation-ignored",
    summary: "The annotation `olm.properties` is not a JSON list of properties",
    reason: "opm skips it without a word, so the catalog lacks those properties.",
    help: r#"write a JSON list such as `[{"type": "olm.maxOpenShiftVersion", "value": "4.20"}]`"#,
    check: Check::Bundle(annotation_ignored),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.properties", "'[{type: acme.tier}]'")],
        &[CSV_ANNOTATIONS.set("olm.properties", r#"'{"type": "acme.tier"}'"#)],
    ],
    passes: &[&[CSV_ANNOTATIONS.set(
        "olm.properties",
        r#"'[{"type": "acme.tier", "value": "gold"}]'"#,
    )]],
    ..Rule::OWN_WARNING
};

fn annotation_ignored(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some((document, host)) = annotated(bundle) else {
        return;
    };
    match json_fault(&host.text(), &document) {
        Some((location, cause)) => {
            _ = cx.report(
                location,
                format!("the properties are not JSON, so opm skips them: {cause}"),
            )
        }
        None => report_mismatches(decode::differences(document.root(), "[TypedValue]"), cx),
    }
}

const VALUE_INVALID: Rule = Rule {
    id: "properties/value-invalid",
    summary: "A property has no type or value, or a value that does not fit its type",
    reason: "It is copied into the catalog as it is, where it has no effect or stops the resolver.",
    help: "give the value the shape that its type calls for",
    check: Check::Bundle(|bundle, cx| for_each(bundle, |kind, value| check_property(kind, value, cx))),
    fails: &[
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: 4.20}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: latest}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenshiftVersion, value: '4.20'}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.gvk, value: {kind: Gear}}\n")],
        &[PROPERTIES
            .write("properties:\n- {type: olm.package.required, value: {packageName: gears, versionRange: ^1.0.0}}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.constraint, value: {}}\n")],
        &[CSV_ANNOTATIONS.set("olm.properties", r#"'[{"type": "acme.tier"}]'"#)],
    ],
    passes: &[&[PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: '4.20'}\n")]],
    ..Rule::OWN_WARNING
};

fn check_property(kind: Node<'_>, value: Node<'_>, cx: &mut Context<'_>) {
    const SHAPES: [(&str, &str, &[&str]); 5] = [
        ("olm.gvk", "GvkValue", &["version", "kind"]),
        ("olm.gvk.required", "GvkValue", &["version", "kind"]),
        (
            "olm.package.required",
            "PackageRangeValue",
            &["packageName", "versionRange"],
        ),
        ("olm.label", "LabelValue", &["label"]),
        ("olm.constraint", "Constraint", &[]),
    ];
    let name = kind.text();
    if name.is_empty() || !value.is_set() {
        cx.report(
            if name.is_empty() { kind } else { value },
            "a property needs both `type` and `value`",
        );
    } else if name == MAX_OPENSHIFT_VERSION {
        check_max_version(value, cx);
    } else if let Some((_, shape, required)) = SHAPES.iter().find(|(known, ..)| *known == name) {
        if !decode::fits(value, shape) {
            return report_mismatches(decode::differences(value, shape), cx);
        }
        for field in required
            .iter()
            .filter(|field| value.field(field).str().is_empty())
        {
            cx.report(
                value.field(field),
                format!("the `{name}` property has no `{field}`"),
            );
        }
        if name == "olm.constraint" {
            check_constraint(value, cx)
        } else {
            check_range(value.field("versionRange"), cx)
        }
    } else if let Some(meant) = closest(
        &name,
        SHAPES
            .map(|(known, ..)| known)
            .into_iter()
            .chain([MAX_OPENSHIFT_VERSION]),
    ) {
        cx.report(kind, format!("OLM knows no property {}", quote(&name)))
            .help(format!("did you mean `{meant}`?"));
    }
}

fn check_max_version(value: Node<'_>, cx: &mut Context<'_>) {
    let written = value.as_written().unwrap_or_default();
    if version::lenient(written).is_none() {
        cx.report(
            value,
            format!("{} is not an OpenShift version", quote(written)),
        )
        .help("write a major and a minor version, as in \"4.20\"");
    } else if value.text() != written {
        cx.report(
            value,
            format!(
                "unquoted, {} is read as {}",
                quote(written),
                quote(&value.text())
            ),
        )
        .help(format!("write \"{written}\""));
    }
}

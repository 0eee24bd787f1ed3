//! `properties/*`: a bundle's properties, in `metadata/properties.yaml` and in the CSV.

use super::shared::constraints::{check_constraint, check_constraint_keys};
use super::shared::decoding::report_mismatches;
use super::shared::metadata::{MetadataList, check_ignored_files};
use super::shared::prelude::*;
use super::shared::ranges::check_range;
use crate::base::go::version;
use crate::kube::decode;
use crate::olm::bundle::json_fault;
use crate::olm::bundle::{DeclaredProperties, MAX_OPENSHIFT_VERSION};

pub(super) const RULES: &[Rule] = &[
    FILE_IGNORED,
    ANNOTATION_IGNORED,
    VALUE_INVALID,
    UNRESOLVABLE,
    DEPRECATED,
];

const FILE_IGNORED: Rule = Rule {
    id: "properties/file-ignored",
    summary: "A file of properties is malformed, or is not the first",
    reason: "opm skips it without a word, so the catalog lacks those properties.",
    help: "keep one `properties:` list of `type` and `value` mappings; as it is, opm skips this \
           file",
    fix: Some(
        "Unsafe: a range such as `>=1.0.0`, which is not YAML without quotes, is put in \
         quotes, so that the file is read.",
    ),
    check: Check::Layout(file_ignored),
    fails: &[
        &[PROPERTIES.write("- {type: acme.tier, value: gold}\n")],
        &[PROPERTIES.write("properties:\n- type: acme.supported\n  value: >=1.0.0\n")],
    ],
    passes: &[&[PROPERTIES.write("properties:\n- {type: acme.tier, value: gold}\n")]],
    ..Rule::OWN_WARNING
};

fn file_ignored(bundle: &Bundle, cx: &mut Context<'_>) {
    check_ignored_files(bundle, MetadataList::Properties, cx);
}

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
    let (Some(annotation), Some(document)) = (
        bundle.properties_annotation(),
        bundle.annotated_properties(),
    ) else {
        return;
    };

    if let Some((location, cause)) = json_fault(&annotation.text(), document) {
        let message = format!("the properties are not JSON, so opm skips them: {cause}");
        cx.report(location, message);
    } else {
        report_mismatches(decode::differences(document.root(), "[TypedValue]"), cx);
    }
}

const VALUE_INVALID: Rule = Rule {
    id: "properties/value-invalid",
    summary: "A property has no type or value, or a value that does not fit its type",
    reason: "It is copied into the catalog as it is, where it has no effect.",
    help: "give the value the shape that its type calls for",
    check: Check::Bundle(value_invalid),
    fails: &[
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: 4.20}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: latest}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.maxOpenshiftVersion, value: '4.20'}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.gvk, value: {kind: Gear}}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.label, value: lts}\n")],
        &[CSV_ANNOTATIONS.set("olm.properties", r#"'[{"type": "acme.tier"}]'"#)],
    ],
    passes: &[&[
        PROPERTIES.write("properties:\n- {type: olm.maxOpenShiftVersion, value: '4.20'}\n")
    ]],
    ..Rule::OWN_WARNING
};

/// A type of property whose value is a mapping that opm or OLM reads.
struct KnownProperty {
    name: &'static str,
    /// The Go type of the value.
    value_type: &'static str,
    required_fields: &'static [&'static str],
    reader: PropertyReader,
}

/// The strictest reader of a type of property.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PropertyReader {
    /// It passes over a value that it cannot use.
    Lenient,
    /// opm, which refuses a value that does not decode.
    Catalog,
    /// The resolver, which also fails on a value that is incomplete.
    Resolver,
}

const KNOWN_PROPERTIES: &[KnownProperty] = &[
    KnownProperty {
        name: "olm.gvk",
        value_type: "GvkValue",
        required_fields: &["version", "kind"],
        reader: PropertyReader::Catalog,
    },
    KnownProperty {
        name: "olm.package",
        value_type: "OwnPackageValue",
        required_fields: &[],
        reader: PropertyReader::Catalog,
    },
    KnownProperty {
        name: "olm.channel",
        value_type: "ChannelValue",
        required_fields: &[],
        reader: PropertyReader::Catalog,
    },
    KnownProperty {
        name: "olm.bundle.object",
        value_type: "ObjectValue",
        required_fields: &[],
        reader: PropertyReader::Catalog,
    },
    KnownProperty {
        name: "olm.csv.metadata",
        value_type: "{any}",
        required_fields: &[],
        reader: PropertyReader::Catalog,
    },
    KnownProperty {
        name: "olm.label",
        value_type: "LabelValue",
        required_fields: &["label"],
        reader: PropertyReader::Lenient,
    },
    KnownProperty {
        name: "olm.gvk.required",
        value_type: "GvkValue",
        required_fields: &["version", "kind"],
        reader: PropertyReader::Resolver,
    },
    KnownProperty {
        name: "olm.package.required",
        value_type: "PackageRangeValue",
        required_fields: &["packageName", "versionRange"],
        reader: PropertyReader::Resolver,
    },
    KnownProperty {
        name: "olm.label.required",
        value_type: "LabelValue",
        required_fields: &["label"],
        reader: PropertyReader::Resolver,
    },
    KnownProperty {
        name: "olm.constraint",
        value_type: "Constraint",
        required_fields: &[],
        reader: PropertyReader::Resolver,
    },
];

impl KnownProperty {
    fn of(property: Node<'_>) -> Option<&'static Self> {
        let name = property.field("type").text();
        KNOWN_PROPERTIES.iter().find(|known| known.name == name)
    }

    /// Whether a fault in this value would keep the bundle from being installed.
    fn is_fatal(&self, value: Node<'_>) -> bool {
        match self.reader {
            PropertyReader::Lenient => false,
            // opm decodes these two as it renders, before an absent value has become null.
            PropertyReader::Catalog if !value.is_present() => {
                matches!(self.name, "olm.gvk" | "olm.package")
            }
            PropertyReader::Catalog => !decode::fits(value, self.value_type),
            PropertyReader::Resolver => true,
        }
    }
}

fn has_fatal_faults(property: Node<'_>) -> bool {
    KnownProperty::of(property).is_some_and(|known| known.is_fatal(property.field("value")))
}

fn value_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    for property in DeclaredProperties::of(bundle).entries() {
        if !has_fatal_faults(property) {
            check_property(property, cx);
        }
    }
}

const UNRESOLVABLE: Rule = Rule {
    id: "properties/unresolvable",
    since: "0.1.1",
    summary: "A property that opm or the resolver reads is malformed",
    reason: "opm makes or serves no catalog with it, or the resolver stops at it, so no \
             Subscription installs the bundle.",
    fate: Some(Fate::NoPlan),
    help: VALUE_INVALID.help,
    check: Check::Bundle(unresolvable),
    fails: &[
        &[PROPERTIES.write(
            "properties:\n\
             - {type: olm.package.required, value: {packageName: gears, versionRange: ^1.0.0}}\n",
        )],
        &[PROPERTIES.write("properties:\n- {type: olm.constraint, value: {}}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.constraint, value: {pakage: {}}}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.gvk, value: Gear}\n")],
        &[PROPERTIES.write("properties:\n- {type: olm.gvk}\n")],
        &[CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.label.required", "value": {}}]'"#,
        )],
        &[CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.package", "value": {"packageName": "gears", "version": "1.2.0"}}]'"#,
        )],
    ],
    passes: &[
        &[PROPERTIES.write(
            "properties:\n\
             - {type: olm.package.required, value: {packageName: gears, versionRange: 1.x}}\n",
        )],
        &[PROPERTIES.write("properties:\n- {type: olm.gvk, value: {kind: Gear}}\n")],
    ],
    ..Rule::OWN_ERROR
};

fn unresolvable(bundle: &Bundle, cx: &mut Context<'_>) {
    let properties = DeclaredProperties::of(bundle);
    for property in properties.entries() {
        if has_fatal_faults(property) {
            check_property(property, cx);
        }
    }

    // opm prefers the last of these to the bundle's own package, and ignores those in the file.
    let packages = properties
        .annotated()
        .filter(|property| property.field("type").str() == "olm.package");
    if let Some(property) = packages.last()
        && !has_fatal_faults(property)
    {
        check_own_package(bundle, property.field("value"), cx);
    }
}

fn check_own_package(bundle: &Bundle, value: Node<'_>, cx: &mut Context<'_>) {
    let name = value.field("packageName");
    let version = value.field("version");
    let (place, fault) = if bundle.package().is_some_and(|own| own != name.str()) {
        (name, "names another package than the bundle's")
    } else if version::strict(version.str()).is_none() {
        (version, "has no version of three numbers")
    } else {
        return;
    };

    cx.report(place, format!("the `olm.package` property {fault}"))
        .help("remove the property; opm makes it");
}

fn check_property(property: Node<'_>, cx: &mut Context<'_>) {
    let kind = property.field("type");
    let value = property.field("value");
    let name = kind.text();
    if name.is_empty() || !value.is_set() {
        let lacking = if name.is_empty() { "type" } else { "value" };
        cx.report(
            property.field(lacking),
            format!("the property has no `{lacking}`"),
        );
        return;
    }

    if name == MAX_OPENSHIFT_VERSION {
        check_max_version(value, cx);
    } else if let Some(known) = KnownProperty::of(property) {
        check_known_value(known, value, cx);
    } else if let Some(meant) = closest(&name, known_names()) {
        cx.report(kind, format!("OLM knows no property {}", quote(&name)))
            .help(format!("did you mean `{meant}`?"));
    }
}

fn known_names() -> impl Iterator<Item = &'static str> {
    KNOWN_PROPERTIES
        .iter()
        .map(|known| known.name)
        .chain([MAX_OPENSHIFT_VERSION])
}

fn check_known_value(known: &KnownProperty, value: Node<'_>, cx: &mut Context<'_>) {
    if !decode::fits(value, known.value_type) {
        report_mismatches(decode::differences(value, known.value_type), cx);
        return;
    }

    for field in known.required_fields {
        if value.field(field).str().is_empty() {
            let message = format!("the `{}` property has no `{field}`", known.name);
            cx.report(value.field(field), message);
        }
    }

    if known.name == "olm.package.required" {
        check_range(value.field("versionRange"), cx);
    } else if known.name == "olm.constraint" && check_constraint_keys(value, cx) {
        check_constraint(value, cx);
    }
}

fn check_max_version(value: Node<'_>, cx: &mut Context<'_>) {
    let written = value.as_written().unwrap_or_default();
    let read = value.text();
    if version::lenient(written).is_none() {
        let message = format!("{} is not an OpenShift version", quote(written));
        cx.report(value, message)
            .help("write a major and a minor version, as in \"4.20\"");
    } else if read != written {
        let message = format!("unquoted, {} is read as {}", quote(written), quote(&read));
        cx.report(value, message)
            .help(format!("write \"{written}\""));
    }
}

const DEPRECATED: Rule = Rule {
    id: "properties/deprecated",
    since: "0.1.1",
    summary: "The bundle has the property `olm.deprecated`",
    reason: "The resolver never selects such a bundle, whatever the property's value.",
    fate: Some(Fate::NoPlan),
    help: "remove it; to warn users, add an `olm.deprecations` object to the catalog",
    check: Check::Bundle(deprecated),
    for_v1: ForV1::Silent,
    fails: &[&[PROPERTIES.write("properties:\n- {type: olm.deprecated, value: {}}\n")]],
    passes: FILE_IGNORED.passes,
    ..Rule::OWN_ERROR
};

fn deprecated(bundle: &Bundle, cx: &mut Context<'_>) {
    for property in DeclaredProperties::of(bundle).entries() {
        let kind = property.field("type");
        if kind.str() == "olm.deprecated" {
            cx.report(kind, "no Subscription selects a deprecated bundle");
        }
    }
}

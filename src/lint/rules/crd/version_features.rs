//! The features of a CRD's version that point into its resources: printer columns, the scale
//! subresource and selectable fields.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::CRD_REFUSED;
use super::versions::is_same_in_all_versions;
use crate::lint::rules::shared::prelude::*;

const COLUMN_TYPES: [&str; 5] = ["integer", "number", "string", "boolean", "date"];
const COLUMN_FORMATS: [&str; 8] = [
    "int32",
    "int64",
    "float",
    "double",
    "byte",
    "date",
    "date-time",
    "password",
];
const MOST_SELECTABLE_FIELDS: usize = 8;

pub(super) const PRINTER_COLUMN_INVALID: Rule = Rule {
    id: "crd/printer-column-invalid",
    summary: "A CRD's printer column is incomplete, or has an unknown type or format",
    reason: "`kubectl get` shows these columns, and the API server checks each one when the CRD is \
             created.",
    help: "give the column a `name`, a known `type`, and a `jsonPath` that starts with `.`",
    check: Check::Crd(printer_column_invalid),
    fails: &[
        &[CRD_VERSION.set(
            "additionalPrinterColumns",
            "[{name: Teeth, type: int, jsonPath: .spec.teeth}]",
        )],
        &[CRD_VERSION.set(
            "additionalPrinterColumns",
            "[{name: Teeth, type: integer, jsonPath: spec.teeth}]",
        )],
        &[CRD_VERSION.set(
            "additionalPrinterColumns",
            "[{name: Teeth, type: integer, format: hex, jsonPath: .spec.teeth}]",
        )],
        &[CRD_VERSION.set(
            "additionalPrinterColumns",
            "[{type: integer, jsonPath: .spec.teeth}]",
        )],
    ],
    passes: &[&[CRD_VERSION.set(
        "additionalPrinterColumns",
        "[{name: Teeth, type: integer, jsonPath: .spec.teeth}]",
    )]],
    ..CRD_REFUSED
};

fn printer_column_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let lists = crd.at_every_level("additionalPrinterColumns");
    for column in lists.flat_map(Node::items) {
        let name = column.field("name");
        if name.text().is_empty() {
            cx.report(name, "the column has no name");
        }
        check_choice(cx, column.field("type"), "the column's type", &COLUMN_TYPES);

        let format = column.field("format");
        if !format.text().is_empty() {
            check_choice(cx, format, "the column's format", &COLUMN_FORMATS);
        }

        let path = column.field("jsonPath");
        check_path_start(path, "the column's `jsonPath`", &["."], cx);
    }
}

fn check_path_start(path: Node<'_>, role: &str, starts: &[&str], cx: &mut Context<'_>) {
    let text = path.text();
    if starts.iter().any(|start| text.starts_with(start)) {
        return;
    }

    let starts = list(starts.iter().map(|start| quote(start)), "or");
    let message = format!("{role} is {}, but must start with {starts}", quote(&text));
    cx.report(path, message);
}

pub(super) const SCALE_PATH_INVALID: Rule = Rule {
    id: "crd/scale-path-invalid",
    summary: "A path of a CRD's scale subresource points to the wrong part",
    reason: "`kubectl scale` and autoscalers write to the one path and read the others, so each \
             must lie in its own part of the object.",
    help: "keep the wanted replicas under `.spec`, and the observed ones under `.status`",
    check: Check::Crd(scale_path_invalid),
    fails: &[
        &[CRD_VERSION.set(
            "/subresources/scale",
            "{specReplicasPath: .teeth, statusReplicasPath: .status.teeth}",
        )],
        &[CRD_VERSION.set("/subresources/scale", "{specReplicasPath: .spec.teeth}")],
        &[CRD_VERSION.set(
            "/subresources/scale",
            "{specReplicasPath: .spec.a, statusReplicasPath: .status.a, labelSelectorPath: .a}",
        )],
    ],
    passes: &[&[CRD_VERSION.set(
        "/subresources/scale",
        "{specReplicasPath: .spec.teeth, statusReplicasPath: .status.teeth}",
    )]],
    ..CRD_REFUSED
};

fn scale_path_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    for subresources in crd.at_every_level("subresources") {
        let Some(scale) = subresources.field("scale").set() else {
            continue;
        };

        let wanted = scale.field("specReplicasPath");
        check_path_start(wanted, "`specReplicasPath`", &[".spec."], cx);

        // operator-sdk discards every finding about a field with "status" in its name.
        if !cx.as_operator_sdk() {
            let observed = scale.field("statusReplicasPath");
            check_path_start(observed, "`statusReplicasPath`", &[".status."], cx);
        }

        let selector = scale.field("labelSelectorPath");
        if !selector.text().is_empty() {
            check_path_start(selector, "`labelSelectorPath`", &[".spec.", ".status."], cx);
        }
    }
}

pub(super) const SELECTABLE_FIELD_INVALID: Rule = Rule {
    id: "crd/selectable-field-invalid",
    summary: "A CRD's selectable field is not a scalar that its schema declares",
    reason: "`--field-selector` compares such a field with a text, so the API server must find a \
             simple value there.",
    help: "list up to 8 string, integer or boolean fields outside `metadata`, as in `.spec.finish`",
    check: Check::Crd(selectable_field_invalid),
    fails: &[
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.colour}]")],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec}]")],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .metadata.name}]")],
        &[CRD_VERSION.set("selectableFields", r#"[{jsonPath: ".spec['finish']"}]"#)],
        &[CRD_VERSION.set(
            "selectableFields",
            "[{jsonPath: .spec.finish}, {jsonPath: .spec.finish}]",
        )],
        &[
            CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}]"),
            CRD_VERSION.set("schema", "{}"),
        ],
        &[
            CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}]"),
            CRD.set(
                "/spec/versions/-",
                "{name: v2, served: true, selectableFields: [{jsonPath: .spec.finish}], schema: \
                 {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: \
                 {finish: {type: string}}}}}}}",
            ),
        ],
    ],
    passes: &[&[CRD_VERSION.set(
        "selectableFields",
        "[{jsonPath: .spec.finish}, {jsonPath: .status.turning}]",
    )]],
    ..CRD_REFUSED
};

fn selectable_field_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let vary_apart = LazyCell::new(|| {
        !crd.is_beta
            && is_same_in_all_versions(crd, "selectableFields")
                != is_same_in_all_versions(crd, "schema")
    });

    if crd.is_beta {
        let schema = crd.spec("validation.openAPIV3Schema");
        check_selectable_fields(crd.spec("selectableFields"), schema, false, cx);
    }
    for version in crd.versions() {
        let schema = version.fields("schema.openAPIV3Schema");
        let fields = version.field("selectableFields");
        if fields.is_list() {
            check_selectable_fields(fields, schema, *vary_apart, cx);
        }
    }
}

/// `vary_apart`: of selectable fields and schemas, just one differs between the CRD's versions.
fn check_selectable_fields(
    fields: Node<'_>,
    schema: Node<'_>,
    vary_apart: bool,
    cx: &mut Context<'_>,
) {
    if fields.items().len() == 0 {
        return;
    }
    if !schema.is_set() {
        cx.report(fields, "selectable fields need a schema beside them");
        return;
    }

    // If only one of the two moves to the top level, they are no longer beside each other.
    if vary_apart {
        let message = "the API server needs selectable fields to be equal in all versions if, and \
                       only if, the schemas are";
        cx.report(fields, message)
            .help("make both equal in all versions, or make both differ");
        return;
    }

    check_selectable_paths(fields, schema, cx);
}

fn check_selectable_paths(fields: Node<'_>, schema: Node<'_>, cx: &mut Context<'_>) {
    let mut valid = BTreeSet::new();
    for field in fields.items() {
        let node = field.field("jsonPath");
        let path = node.text();
        let fault = if let Some(fault) = selectable_path_fault(&path, schema) {
            fault
        } else if valid.contains(&path) {
            "is listed twice"
        } else {
            valid.insert(path);
            continue;
        };
        cx.report(
            node,
            format!("the selectable field {} {fault}", quote(&path)),
        );
    }

    let count = valid.len();
    if count > MOST_SELECTABLE_FIELDS {
        let message = format!(
            "there are {count} selectable fields, but the maximum is {MOST_SELECTABLE_FIELDS}"
        );
        cx.report(fields, message);
    }
}

fn selectable_path_fault(path: &str, root: Node<'_>) -> Option<&'static str> {
    if !path.starts_with('.') || path.ends_with('.') || path.contains(['[', ']']) {
        return Some("is not a dotted path");
    }
    let names = path.split('.').skip(1);
    if names.clone().next() == Some("metadata") {
        return Some("is under `metadata`");
    }

    let schema = names.fold(root, schema_of_field);
    if !schema.is_map() {
        return Some("is not in the schema");
    }
    match schema.field("type").str() {
        "string" | "integer" | "boolean" => None,
        _ => Some("is not a string, an integer or a boolean"),
    }
}

fn schema_of_field<'a>(schema: Node<'a>, name: &str) -> Node<'a> {
    let properties = schema.field("properties");
    if properties.entries().len() > 0 {
        properties.get(name)
    } else {
        schema.field("additionalProperties")
    }
}

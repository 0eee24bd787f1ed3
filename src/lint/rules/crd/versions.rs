//! A CRD's versions, and what each may carry: columns, subresources and selectable fields.

use std::collections::BTreeSet;

use crate::kube::names::is_printable;
use crate::lint::rules::shared::fates::REFUSED_BY_BOTH;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(crate) const RULES: &[Rule] = &[
    VERSION_NAME_INVALID,
    VERSION_DUPLICATE,
    STORAGE_VERSION_COUNT,
    VERSION_NOT_FIRST,
    DEPRECATION_WARNING_INVALID,
    PRINTER_COLUMN_INVALID,
    SCALE_PATH_INVALID,
    SELECTABLE_FIELD_INVALID,
    TOP_LEVEL_AND_PER_VERSION,
    PER_VERSION_IDENTICAL,
];

const VERSION_NAME_INVALID: Rule = Rule {
    id: "crd/version-name-invalid",
    summary: "A CRD version's name is malformed",
    help: "name versions as Kubernetes does: `v1`, `v2beta1`",
    check: Check::Crd(|crd, cx| {
        let listed = crd.versions().map(|version| version.field("name"));
        listed
            .chain(crd.single_version())
            .for_each(|name| check_name(cx, name, "the version", Form::LetterLabel));
    }),
    fails: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v1.1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    passes: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v2beta1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    ..REFUSED_BY_BOTH
};

const VERSION_DUPLICATE: Rule = Rule {
    id: "crd/version-duplicate",
    summary: "A CRD lists a version twice",
    help: "keep one entry for each version",
    check: Check::Crd(|crd, cx| {
        for (name, first) in repeats(crd.version_names(), Node::text) {
            cx.report(
                name,
                format!("the version {} is listed twice", quote(&name.text())),
            )
            .related(first, "first listed here");
        }
    }),
    fails: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    passes: VERSION_NAME_INVALID.passes,
    ..REFUSED_BY_BOTH
};

const STORAGE_VERSION_COUNT: Rule = Rule {
    id: "crd/storage-version-count",
    summary: "A CRD does not have exactly one storage version",
    help: "set `storage: true` on one version, and on no other",
    check: Check::Crd(storage_version_count),
    fails: &[
        &[CRD_VERSION.set("storage", "false")],
        &[CRD.set(
            "/spec/versions/-",
            "{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}",
        )],
        &[CRD.remove("/spec/versions")],
    ],
    passes: &[&[CRD_VERSION.set("storage", "true")], &[BETA_CRD]],
    ..REFUSED_BY_BOTH
};

fn storage_version_count(crd: Crd<'_>, cx: &mut Context<'_>) {
    let flags = crd.versions().map(|version| version.field("storage"));
    let is_mistyped = flags
        .clone()
        .any(|flag| flag.is_set() && flag.as_bool().is_none());
    let is_implied = crd.versions().len() == 0 && crd.single_version().is_some();
    match flags.filter(|flag| flag.is_true()).collect::<Vec<_>>()[..] {
        [] if !is_implied && !is_mistyped => {
            _ = cx.report(crd.spec("versions"), "no version is the storage version")
        }
        [first, second, ..] => {
            _ = cx
                .report(second, "a second version is marked for storage")
                .related(first, "the first")
        }
        _ => {}
    }
}

const VERSION_NOT_FIRST: Rule = Rule {
    id: "crd/version-not-first",
    summary: "A v1beta1 CRD's `version` is not the first of its `versions`",
    help: "remove `spec.version`, or list that version first",
    check: Check::Crd(|crd, cx| {
        if let (Some(single), Some(first)) = (crd.single_version(), crd.version_names().next())
            && single.text() != first.text()
        {
            cx.report(
                single,
                format!(
                    "`version` is {}, but `versions` starts with {}",
                    quote(&single.text()),
                    quote(&first.text())
                ),
            );
        }
    }),
    fails: &[&[
        BETA_CRD,
        CRD.set(
            "/spec/versions",
            "[{name: v2, served: true}, {name: v1, served: true, storage: true}]",
        ),
    ]],
    passes: &[&[
        BETA_CRD,
        CRD.set(
            "/spec/versions",
            "[{name: v1, served: true, storage: true}, {name: v2, served: true}]",
        ),
    ]],
    ..REFUSED_BY_BOTH
};

const DEPRECATION_WARNING_INVALID: Rule = Rule {
    id: "crd/deprecation-warning-invalid",
    summary: "A CRD version's `deprecationWarning` is misplaced or malformed",
    help: "give one line of at most 256 bytes, on a version with `deprecated: true`",
    check: Check::Crd(deprecation_warning_invalid),
    fails: &[
        &[CRD_VERSION.set("deprecationWarning", "use v2")],
        &[
            CRD_VERSION.set("deprecated", "true"),
            CRD_VERSION.set("deprecationWarning", "''"),
        ],
        &[
            CRD_VERSION.set("deprecated", "true"),
            CRD_VERSION.set("deprecationWarning", r#""use v2\n""#),
        ],
    ],
    passes: &[&[
        CRD_VERSION.set("deprecated", "true"),
        CRD_VERSION.set("deprecationWarning", "use v2"),
    ]],
    ..REFUSED_BY_BOTH
};

fn deprecation_warning_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    for version in crd.versions() {
        let Some(warning) = version.field("deprecationWarning").set() else {
            continue;
        };
        let fault = match warning.text() {
            _ if !version.field("deprecated").is_true() => "is on a version that is not deprecated",
            text if text.is_empty() => "is empty",
            text if text.len() > 256 => "is longer than 256 bytes",
            text if !is_printable(&text) => "holds a line break or another unprintable character",
            _ => continue,
        };
        cx.report(warning, format!("the deprecation warning {fault}"));
    }
}

const PRINTER_COLUMN_INVALID: Rule = Rule {
    id: "crd/printer-column-invalid",
    summary: "A CRD's printer column is incomplete, or has an unknown type or format",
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
    ..REFUSED_BY_BOTH
};

fn printer_column_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    for column in crd
        .at_every_level("additionalPrinterColumns")
        .flat_map(Node::items)
    {
        if column.field("name").text().is_empty() {
            cx.report(column.field("name"), "the column has no name");
        }
        check_choice(
            cx,
            column.field("type"),
            "the column's type",
            &["integer", "number", "string", "boolean", "date"],
        );
        if !column.field("format").text().is_empty() {
            let formats = [
                "int32",
                "int64",
                "float",
                "double",
                "byte",
                "date",
                "date-time",
                "password",
            ];
            check_choice(cx, column.field("format"), "the column's format", &formats);
        }
        check_path(
            column.field("jsonPath"),
            "the column's `jsonPath`",
            &["."],
            cx,
        );
    }
}

fn check_path(path: Node<'_>, role: &str, starts: &[&str], cx: &mut Context<'_>) {
    if !starts.iter().any(|start| path.text().starts_with(start)) {
        cx.report(
            path,
            format!(
                "{role} is {}, but must start with {}",
                quote(&path.text()),
                list(starts.iter().map(|start| quote(start)), "or")
            ),
        );
    }
}

const SCALE_PATH_INVALID: Rule = Rule {
    id: "crd/scale-path-invalid",
    summary: "A path of a CRD's scale subresource points to the wrong part",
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
    ..REFUSED_BY_BOTH
};

fn scale_path_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    for scale in crd
        .at_every_level("subresources")
        .filter_map(|subresources| subresources.field("scale").set())
    {
        check_path(
            scale.field("specReplicasPath"),
            "`specReplicasPath`",
            &[".spec."],
            cx,
        );
        // operator-sdk discards every finding about a field with "status" in its name.
        if !cx.as_operator_sdk() {
            check_path(
                scale.field("statusReplicasPath"),
                "`statusReplicasPath`",
                &[".status."],
                cx,
            );
        }
        if !scale.field("labelSelectorPath").text().is_empty() {
            check_path(
                scale.field("labelSelectorPath"),
                "`labelSelectorPath`",
                &[".spec.", ".status."],
                cx,
            );
        }
    }
}

const SELECTABLE_FIELD_INVALID: Rule = Rule {
    id: "crd/selectable-field-invalid",
    summary: "A CRD's selectable field is not a scalar that its schema declares",
    help: "list up to 8 string, integer or boolean fields outside `metadata`, as in `.spec.finish`",
    check: Check::Crd(selectable_field_invalid),
    fails: &[
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.colour}]")],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec}]")],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .metadata.name}]")],
        &[CRD_VERSION.set("selectableFields", r#"[{jsonPath: ".spec['finish']"}]"#)],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}, {jsonPath: .spec.finish}]")],
        &[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}]"), CRD_VERSION.set("schema", "{}")],
        &[
            CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}]"),
            CRD.set(
                "/spec/versions/-",
                "{name: v2, served: true, selectableFields: [{jsonPath: .spec.finish}], schema: {openAPIV3Schema: \
                 {type: object, properties: {spec: {type: object, properties: {finish: {type: string}}}}}}}",
            ),
        ],
    ],
    passes: &[&[CRD_VERSION.set("selectableFields", "[{jsonPath: .spec.finish}, {jsonPath: .status.turning}]")]],
    ..REFUSED_BY_BOTH
};

/// Whether every version has the same value here. The API server then holds it once, at the top level.
fn is_shared(crd: Crd<'_>, field: &str) -> bool {
    let mut values = crd.versions().map(|version| version.field(field));
    values
        .next()
        .is_some_and(|first| values.all(|other| first.same_value(other)))
}

fn selectable_field_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let top = crd
        .is_beta
        .then(|| (crd.spec("selectableFields"), crd.spec("validation")));
    let levels = top.into_iter().chain(
        crd.versions()
            .map(|version| (version.field("selectableFields"), version.field("schema"))),
    );
    for (fields, holder) in levels.filter(|(fields, _)| fields.items().len() > 0) {
        let schema = holder.field("openAPIV3Schema");
        if !schema.is_set() {
            cx.report(fields, "selectable fields need a schema beside them");
        } else if !crd.is_beta && is_shared(crd, "selectableFields") != is_shared(crd, "schema") {
            cx.report(
                fields,
                "the API server needs selectable fields to be equal in all versions if, and only if, the schemas are",
            )
            .help("make both equal in all versions, or make both differ");
        } else {
            check_selectable_fields(fields, schema, cx);
        }
    }
}

fn check_selectable_fields(fields: Node<'_>, schema: Node<'_>, cx: &mut Context<'_>) {
    let mut seen = BTreeSet::new();
    for node in fields.items().map(|field| field.field("jsonPath")) {
        let path = node.text();
        let target =
            path.split('.')
                .skip(1)
                .fold(schema, |schema, name| match schema.field("properties") {
                    properties if properties.entries().len() > 0 => properties.get(name),
                    _ => schema.field("additionalProperties"),
                });
        let fault = if !path.starts_with('.') || path.contains(['[', ']']) || path.ends_with('.') {
            "is not a dotted path"
        } else if path.split('.').nth(1) == Some("metadata") {
            "is under `metadata`"
        } else if !target.is_map() {
            "is not in the schema"
        } else if !matches!(target.field("type").str(), "string" | "integer" | "boolean") {
            "is not a string, an integer or a boolean"
        } else if !seen.insert(path.clone()) {
            "is listed twice"
        } else {
            continue;
        };
        cx.report(
            node,
            format!("the selectable field {} {fault}", quote(&path)),
        );
    }
    if seen.len() > 8 {
        cx.report(
            fields,
            format!(
                "there are {} selectable fields, where the most is 8",
                seen.len()
            ),
        );
    }
}

/// What a v1beta1 CRD may state for all versions or for each, with the first version that has it.
fn per_version_parts(crd: Crd<'_>) -> impl Iterator<Item = (&'static str, Node<'_>)> {
    let fields = ["schema", "subresources", "additionalPrinterColumns"]
        .into_iter()
        .filter(move |_| crd.is_beta);
    fields.filter_map(move |field| {
        Some((
            field,
            crd.versions()
                .map(|version| version.field(field))
                .find(|&part| is_given(part))?,
        ))
    })
}

fn is_given(part: Node<'_>) -> bool {
    part.is_map() || part.items().len() > 0
}

const TWO_BETA_VERSIONS: Edit = CRD.set(
    "/spec/versions",
    "[{name: v1, served: true, storage: true, subresources: {status: {}}}, {name: v2, served: true}]",
);

const TOP_LEVEL_AND_PER_VERSION: Rule = Rule {
    id: "crd/top-level-and-per-version",
    summary: "A v1beta1 CRD has a schema, subresources or columns both at the top and in a version",
    help: "keep it in one of the two places",
    check: Check::Crd(|crd, cx| {
        for (field, part) in
            per_version_parts(crd).filter(|(field, _)| is_given(crd.top_level(field)))
        {
            cx.report(
                part,
                format!("`{field}` is set both for this version and for all"),
            )
            .related(crd.top_level(field), "set for all here");
        }
    }),
    fails: &[&[
        BETA_CRD,
        TWO_BETA_VERSIONS,
        CRD.set("/spec/subresources", "{status: {}}"),
    ]],
    passes: &[&[BETA_CRD, TWO_BETA_VERSIONS]],
    ..REFUSED_BY_BOTH
};

const PER_VERSION_IDENTICAL: Rule = Rule {
    id: "crd/per-version-identical",
    summary: "A v1beta1 CRD has the same schema, subresources or columns in every version",
    help: "state it once, directly under `spec` (a schema as `validation`)",
    check: Check::Crd(|crd, cx| {
        for (field, part) in per_version_parts(crd).filter(|(field, _)| is_shared(crd, field)) {
            cx.report(part, format!("`{field}` is the same in every version"));
        }
    }),
    fails: &[&[
        BETA_CRD,
        CRD.set(
            "/spec/versions",
            "[{name: v1, served: true, storage: true, subresources: {status: {}}}]",
        ),
    ]],
    passes: &[
        &[BETA_CRD, CRD.set("/spec/subresources", "{status: {}}")],
        &[BETA_CRD, TWO_BETA_VERSIONS],
    ],
    ..REFUSED_BY_BOTH
};

//! Changes to a CRD's schema that can invalidate or lose the objects which the previous version
//! stored.

use super::common::{UNCHANGED, UPGRADE_WARNING};
use crate::lint::rules::shared::prelude::*;
use crate::olm::upgrade::{Effect, Upgrade};

pub(super) const RULES: &[Rule] = &[FIELD_REQUIRED, FIELD_REMOVED, FIELD_RETYPED, FIELD_NARROWED];

const INVALIDATES: Rule = Rule {
    reason: "OLM holds every stored object to the new schema, and fails the install plan if one \
             does not fit.",
    ..UPGRADE_WARNING
};

const DEFAULTED_SIZE: Edit = SCHEMA.set("/properties/size", "{type: integer, default: 1}");

const FIELD_REQUIRED: Rule = Rule {
    id: "upgrade/field-required",
    summary: "A field becomes required, and had no default in the previous version",
    help: "leave it optional; or give it a `default` now, and require it in a later release",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Required, cx)),
    for_v1: ForV1::Silent,
    fails: &[
        &[
            UNCHANGED,
            SCHEMA.set("/properties/size", "{type: integer}"),
            SCHEMA.set("required", "[size]"),
        ],
        &[UNCHANGED, DEFAULTED_SIZE, SCHEMA.set("required", "[size]")],
    ],
    passes: &[
        &[
            Edit::Previous(&[DEFAULTED_SIZE]),
            DEFAULTED_SIZE,
            SCHEMA.set("required", "[size]"),
        ],
        &[
            UNCHANGED,
            SCHEMA.set(
                "/properties/gear",
                "{type: object, required: [size], properties: {size: {type: integer}}}",
            ),
        ],
    ],
    ..INVALIDATES
};

const WITH_SIZE: Edit = Edit::Previous(&[SCHEMA.set(
    "/properties/size",
    "{type: integer, minimum: 1, maximum: 9}",
)]);
const WITH_MODES: Edit = Edit::Previous(&[SCHEMA.set(
    "/properties/modes",
    "{type: array, items: {type: string, enum: [a, b]}}",
)]);

const FIELD_REMOVED: Rule = Rule {
    id: "upgrade/field-removed",
    summary: "A field leaves the schema",
    reason: "The API server prunes it from every stored object, and the value is gone for good \
             at the next write.",
    help: "keep the field in this API version, and drop it in a new one",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Removed, cx)),
    for_v1: ForV1::Silent,
    fails: &[
        &[WITH_SIZE],
        &[Edit::Previous(&[
            SCHEMA.set("x-kubernetes-preserve-unknown-fields", "true")
        ])],
    ],
    passes: &[&[
        WITH_SIZE,
        SCHEMA.set("x-kubernetes-preserve-unknown-fields", "true"),
    ]],
    ..UPGRADE_WARNING
};

const FIELD_RETYPED: Rule = Rule {
    id: "upgrade/field-type-changed",
    summary: "A field changes its type",
    help: "add a field of the new type under another name",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Retyped, cx)),
    for_v1: ForV1::Silent,
    fails: &[&[WITH_SIZE, SCHEMA.set("/properties/size", "{type: string}")]],
    passes: &[
        &[WITH_SIZE, SCHEMA.set("/properties/size", "{type: number}")],
        &[
            WITH_SIZE,
            SCHEMA.set("/properties/size", "{x-kubernetes-int-or-string: true}"),
        ],
    ],
    ..INVALIDATES
};

const KEEPS_UNKNOWN: Edit = SCHEMA.set("x-kubernetes-preserve-unknown-fields", "true");

const FIELD_NARROWED: Rule = Rule {
    id: "upgrade/field-narrowed",
    summary: "A field takes fewer values: by its enum, bounds, pattern, format, list type, \
              alternatives or CEL rules",
    reason: "OLM holds every stored object to the new schema, and fails the install plan if one \
             does not fit. It leaves out list types and CEL rules, which refuse later writes.",
    help: "keep accepting the old values in this API version",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Narrowed, cx)),
    for_v1: ForV1::Silent,
    fails: &[
        &[
            WITH_SIZE,
            SCHEMA.set(
                "/properties/size",
                "{type: integer, minimum: 1, maximum: 5}",
            ),
        ],
        &[
            WITH_SIZE,
            SCHEMA.set("/properties/size", "{type: integer, minimum: 2}"),
        ],
        &[
            WITH_SIZE,
            SCHEMA.set(
                "/properties/size",
                "{type: integer, x-kubernetes-validations: [{rule: 'self != 3'}]}",
            ),
        ],
        &[
            WITH_MODES,
            SCHEMA.set(
                "/properties/modes",
                "{type: array, items: {type: string, enum: [a, c]}}",
            ),
        ],
        &[
            WITH_MODES,
            SCHEMA.set(
                "/properties/modes",
                "{type: array, x-kubernetes-list-type: set, items: {type: string}}",
            ),
        ],
        &[UNCHANGED, SCHEMA.set("oneOf", "[{required: [finish]}]")],
        &[
            Edit::Previous(&[KEEPS_UNKNOWN]),
            KEEPS_UNKNOWN,
            SCHEMA.set("/properties/size", "{type: integer}"),
        ],
        &[
            Edit::Previous(&[SCHEMA.set(
                "/properties/tags",
                "{type: object, x-kubernetes-preserve-unknown-fields: true}",
            )]),
            SCHEMA.set(
                "/properties/tags",
                "{type: object, additionalProperties: {type: string}}",
            ),
        ],
    ],
    passes: &[
        &[
            WITH_SIZE,
            SCHEMA.set("/properties/size", "{type: integer, maximum: 10}"),
        ],
        &[
            WITH_MODES,
            SCHEMA.set(
                "/properties/modes",
                "{type: array, minItems: 0, items: {type: string, enum: [c, b, a]}}",
            ),
        ],
    ],
    ..INVALIDATES
};

/// Reports each change to a field that has this effect.
fn report(upgrade: &Upgrade<'_>, effect: Effect, cx: &mut Context<'_>) {
    for change in &upgrade.fields {
        if change.effect != effect {
            continue;
        }

        let kind = change.crd.kind();
        let field = if change.path.is_empty() {
            "the root".to_owned()
        } else {
            format!("`{}`", change.path)
        };
        let message = format!("in {kind} {}, {field} {}", change.version, change.detail);
        cx.report(change.node, message);
    }
}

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

const FIELD_REQUIRED: Rule = Rule {
    id: "upgrade/field-required",
    summary: "A field becomes required, and has no default",
    help: "give it a `default`, or leave it optional",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Required, cx)),
    fails: &[&[
        UNCHANGED,
        SCHEMA.set("/properties/size", "{type: integer}"),
        SCHEMA.set("required", "[size]"),
    ]],
    passes: &[
        &[
            UNCHANGED,
            SCHEMA.set("/properties/size", "{type: integer, default: 1}"),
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

const FIELD_NARROWED: Rule = Rule {
    id: "upgrade/field-narrowed",
    summary: "A field takes fewer values: by its enum, bounds, pattern, format, list type or \
              CEL rules",
    help: "keep accepting the old values in this API version",
    check: Check::Upgrade(|upgrade, cx| report(upgrade, Effect::Narrowed, cx)),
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

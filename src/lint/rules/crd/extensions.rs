//! The `x-kubernetes-*` keywords of a CRD's schemas, but for those of CEL.

use super::analysis::{gear, report_topic};
use crate::kube::schema::Topic;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;

pub(super) const EXTENSION: Rule = Rule {
    id: "crd/extension",
    summary: "An `x-kubernetes-*` keyword has a value or a place that is not allowed",
    reason: "Each of these keywords changes how the API server prunes or merges a value, and makes \
             sense only for some types.",
    help: "remove the keyword, or give it the schema that it needs",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Extension, cx)),
    fails: &[
        &[gear(
            "{type: object, x-kubernetes-preserve-unknown-fields: false}",
        )],
        &[gear("{type: object, x-kubernetes-embedded-resource: true}")],
        &[gear(
            "{x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}",
        )],
        &[gear(
            "{x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}",
        )],
        &[gear("{type: string, x-kubernetes-map-type: atomic}")],
        &[gear("{type: object, x-kubernetes-map-type: whole}")],
    ],
    passes: &[&[gear(
        "{type: object, x-kubernetes-embedded-resource: true, \
         x-kubernetes-preserve-unknown-fields: true}",
    )]],
    ..PLAN_FAILS
};

pub(super) const LIST_TYPE: Rule = Rule {
    id: "crd/list-type",
    summary: "`x-kubernetes-list-type` does not fit its list",
    reason: "The list type says how server-side apply merges a list, and each type works only with \
             some kinds of item.",
    help: "use `set` for scalars, `map` with `x-kubernetes-list-map-keys` for objects, or `atomic`",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::ListType, cx)),
    fails: &[
        &[gear(
            "{type: array, items: {type: object}, x-kubernetes-list-type: set}",
        )],
        &[gear(
            "{type: array, items: {type: object}, x-kubernetes-list-type: map}",
        )],
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-list-type: bag}",
        )],
        &[gear("{type: string, x-kubernetes-list-type: atomic}")],
        &[gear(
            "{type: array, items: {type: object}, x-kubernetes-list-map-keys: [a]}",
        )],
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-list-type: map, \
             x-kubernetes-list-map-keys: [a]}",
        )],
        &[gear(
            "{type: array, items: {type: string, nullable: true}, x-kubernetes-list-type: set}",
        )],
    ],
    passes: &[&[gear(
        "{type: array, items: {type: object, x-kubernetes-map-type: atomic}, \
         x-kubernetes-list-type: set}",
    )]],
    ..PLAN_FAILS
};

/// A valid list whose items are told apart by their `name`.
const MAP_LIST: Edit = gear(
    "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: \
     object, required: [name], properties: {name: {type: string}}}}",
);

pub(super) const LIST_MAP_KEY: Rule = Rule {
    id: "crd/list-map-key",
    summary: "A key of a `map` list is not a scalar that every item has",
    reason: "The API server tells the items of such a list apart by their keys, so every item must \
             have a simple value for each.",
    help: "make each key a required, or defaulted, scalar property of the items",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::ListMapKey, cx)),
    fails: &[
        &[MAP_LIST, SCHEMA.remove("/properties/gear/items/required")],
        &[
            MAP_LIST,
            SCHEMA.set(
                "/properties/gear/x-kubernetes-list-map-keys",
                "[name, name]",
            ),
        ],
        &[
            MAP_LIST,
            SCHEMA.set("/properties/gear/x-kubernetes-list-map-keys", "[size]"),
        ],
        &[
            MAP_LIST,
            SCHEMA.set("/properties/gear/items/properties/name", "{type: object}"),
        ],
        &[
            MAP_LIST,
            SCHEMA.set("/properties/gear/items/properties/name/nullable", "true"),
        ],
    ],
    passes: &[&[MAP_LIST]],
    ..PLAN_FAILS
};

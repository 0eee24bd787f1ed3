//! The standard keywords of a CRD's schemas, as the API server judges them.

use super::analysis::{gear, report_topic};
use crate::kube::schema::Topic;
use crate::lint::rules::shared::fates::PLAN_FAILS;
use crate::lint::rules::shared::prelude::*;

pub(super) const SCHEMA_MISSING: Rule = Rule {
    id: "crd/schema-missing",
    summary: "A version of a v1 CRD has no schema",
    reason: "In `apiextensions.k8s.io/v1`, the API server needs a schema for every version, even \
             one that is not served.",
    help: "add `schema.openAPIV3Schema`; to allow anything, `{type: object, \
           x-kubernetes-preserve-unknown-fields: true}`",
    yields_to: &["crd/preserve-unknown-fields"],
    check: Check::Crd(schema_missing),
    fails: &[&[CRD_VERSION.remove("schema")]],
    passes: &[&[CRD_VERSION.set(
        "schema",
        "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}",
    )]],
    ..PLAN_FAILS
};

fn schema_missing(crd: Crd<'_>, cx: &mut Context<'_>) {
    if crd.is_beta {
        return;
    }

    for version in crd.versions() {
        let schema = version.fields("schema.openAPIV3Schema");
        if !schema.is_set() {
            let name = quote(&version.field("name").text());
            cx.report(schema, format!("the version {name} has no schema"));
        }
    }
}

pub(super) const SCHEMA_TYPE: Rule = Rule {
    id: "crd/schema-type",
    summary: "A schema has no type, or an unknown one",
    reason: "The API server prunes and defaults an object by the types of its fields, so it needs \
             to know each one.",
    help: "set `type`, or one of `x-kubernetes-int-or-string` and \
           `x-kubernetes-preserve-unknown-fields`",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Type, cx)),
    fails: &[
        &[gear("{description: A gear.}")],
        &[gear("{type: int}")],
        &[gear("{type: array, items: {}}")],
        &[ROOT_SCHEMA.set("type", "string")],
    ],
    passes: &[
        &[gear("{type: integer}")],
        &[gear("{x-kubernetes-int-or-string: true}")],
        &[gear("{type: string, items: {type: string}, format: gear}")],
    ],
    ..PLAN_FAILS
};

pub(super) const ARRAY_ITEMS: Rule = Rule {
    id: "crd/array-items",
    summary: "An array has no schema for its items, or a list of them",
    reason: "The API server prunes and validates every item of an array by one schema, so it \
             refuses an array without exactly one.",
    help: "give `items` one schema",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::ArrayItems, cx)),
    fails: &[
        &[gear("{type: array}")],
        &[gear("{type: array, items: [{type: string}]}")],
    ],
    passes: &[&[gear("{type: array, items: {type: string}}")]],
    ..PLAN_FAILS
};

pub(super) const FORBIDDEN_KEYWORD: Rule = Rule {
    id: "crd/forbidden-keyword",
    summary: "A schema uses a JSON Schema keyword that CRDs forbid",
    reason: "CRDs take only a part of JSON Schema. References are not resolved, and `uniqueItems` \
             would be too slow to check.",
    help: "write referenced schemas out in place, and use `x-kubernetes-list-type: set` for unique \
           items",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::ForbiddenKeyword, cx)),
    fails: &[
        &[gear(
            "{type: array, items: {type: string}, uniqueItems: true}",
        )],
        &[gear("{type: object, $ref: '#/gear'}")],
        &[gear("{type: object, $schema: draft}")],
        &[gear("{type: object, id: gear}")],
        &[gear("{type: object, definitions: {a: {type: string}}}")],
        &[gear("{type: object, dependencies: {a: [b]}}")],
        &[gear(
            "{type: object, patternProperties: {a: {type: string}}}",
        )],
        &[gear("{type: object, additionalItems: false}")],
    ],
    passes: &[
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-list-type: set}",
        )],
        &[gear("{type: string, readOnly: true, uniqueItems: false}")],
    ],
    ..PLAN_FAILS
};

pub(super) const ADDITIONAL_PROPERTIES: Rule = Rule {
    id: "crd/additional-properties",
    summary: "A schema has both `properties` and `additionalProperties`, or the latter on a whole \
              resource",
    reason: "The API server must know of each object whether it has fixed fields or is a map, so \
             it refuses a schema that says both.",
    help: "remove `additionalProperties`: unknown fields are pruned anyway",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::AdditionalProperties, cx)),
    fails: &[
        &[SCHEMA.set("additionalProperties", "false")],
        &[SCHEMA.set("additionalProperties", "{type: string}")],
        &[ROOT_SCHEMA.set("additionalProperties", "true")],
    ],
    passes: &[
        &[SCHEMA.set("additionalProperties", "true")],
        &[gear("{type: object, additionalProperties: false}")],
    ],
    ..PLAN_FAILS
};

pub(super) const ROOT_METADATA: Rule = Rule {
    id: "crd/root-metadata",
    summary: "A schema says too much about a resource's `metadata`, `apiVersion` or `kind`",
    reason: "These three fields are the same for every resource, and the API server validates them \
             itself.",
    help: "write `metadata: {type: object}`, and `type: string` for the other two",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::RootMetadata, cx)),
    fails: &[
        &[ROOT_SCHEMA.set(
            "/properties/metadata",
            "{type: object, description: The usual.}",
        )],
        &[ROOT_SCHEMA.set(
            "/properties/metadata",
            "{type: object, properties: {labels: {type: object}}}",
        )],
        &[ROOT_SCHEMA.set(
            "/properties/metadata",
            "{type: object, properties: {name: {type: string, default: a}}}",
        )],
        &[ROOT_SCHEMA.set("/properties/kind", "{type: integer}")],
    ],
    passes: &[&[ROOT_SCHEMA.set(
        "/properties/metadata",
        "{type: object, properties: {name: {type: string, maxLength: 20}}}",
    )]],
    ..PLAN_FAILS
};

pub(super) const ROOT_KEYWORDS: Rule = Rule {
    id: "crd/root-keywords",
    summary: "A schema's root is nullable, or has a keyword that the status subresource rules out",
    reason: "A resource is never null. With the status subresource, a status is checked against \
             its own part of the schema, so keywords such as `anyOf` at the root would be lost. \
             CEL rules are allowed there.",
    help: "move the keyword down into `spec`, or say it as a CEL rule",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::RootKeywords, cx)),
    fails: &[
        &[ROOT_SCHEMA.set("anyOf", "[{required: [spec]}]")],
        &[ROOT_SCHEMA.set("minProperties", "1")],
        &[ROOT_SCHEMA.set("nullable", "true")],
    ],
    passes: &[
        &[ROOT_SCHEMA.set("required", "[spec]")],
        &[
            CRD_VERSION.remove("subresources"),
            ROOT_SCHEMA.set("anyOf", "[{required: [spec]}]"),
        ],
    ],
    ..PLAN_FAILS
};

pub(super) const JUNCTOR: Rule = Rule {
    id: "crd/junctor",
    summary: "`allOf`, `anyOf`, `oneOf` or `not` holds more than constraints on values",
    reason: "The API server must know the type of every field without trying alternatives. So \
             inside these keywords, a schema may only narrow the values.",
    help: "declare types, defaults and descriptions outside `allOf`, `anyOf`, `oneOf` and `not`",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Junctor, cx)),
    fails: &[
        &[gear("{type: string, oneOf: [{type: string}]}")],
        &[gear(
            "{x-kubernetes-int-or-string: true, anyOf: [{type: string}, {type: integer}]}",
        )],
        &[gear(
            "{type: object, not: {properties: {a: {description: b}}}}",
        )],
        &[gear(
            "{type: object, allOf: [{properties: {metadata: {}}}]}",
        )],
        &[
            CRD_VERSION.remove("subresources"),
            ROOT_SCHEMA.set("oneOf", "[{properties: {other: {}}}]"),
        ],
    ],
    passes: &[
        &[gear(
            "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}",
        )],
        &[gear(
            "{x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: \
             string}]}, {minimum: 1}]}",
        )],
        &[gear("{type: object, oneOf: [{properties: {other: {}}}]}")],
    ],
    ..PLAN_FAILS
};

pub(super) const DEFAULT: Rule = Rule {
    id: "crd/default",
    summary: "A default does not fit its own schema",
    reason: "The API server puts a default into users' objects as it is, so it checks each one \
             against its schema when the CRD is created.",
    help: "make the default a valid value; its children's defaults are not applied first",
    check: Check::Crd(default_invalid),
    fails: &[
        &[SCHEMA.set("/properties/finish/default", "gold")],
        &[SCHEMA.set("/properties/teeth/default", "0")],
        &[
            SCHEMA.set("default", "{}"),
            SCHEMA.set("/properties/teeth/default", "12"),
        ],
        &[gear("{type: object, default: {size: 1}}")],
        &[gear("{type: string, format: date, default: today}")],
        &[gear(
            "{type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}",
        )],
    ],
    passes: &[
        &[SCHEMA.set("/properties/finish/default", "brass")],
        &[SCHEMA.set("/properties/teeth/default", "1.0")],
        &[gear("{type: string, default: null}")],
        &[gear("{type: string, format: byte, default: [1, 2]}")],
        &[gear(
            "{type: array, items: {type: integer}, format: int32, default: a}",
        )],
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-list-type: set, default: [a, a]}",
        )],
    ],
    ..PLAN_FAILS
};

fn default_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    report_topic(crd, Topic::Default, cx);

    for &(default, why) in &crd.analysis().unchecked_defaults {
        let why = format!("the default cannot be held to its schema, since {why}");
        cx.not_run(crd.manifest.root().with_id(default), &why);
    }
}

pub(super) const PATTERN: Rule = Rule {
    id: "crd/pattern",
    summary: "A `pattern` is not a Go regular expression",
    reason: "The API server compiles each pattern with Go's `regexp`, which lacks look-around and \
             back-references.",
    help: "write it in RE2 syntax, or say it as a CEL rule",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Pattern, cx)),
    fails: &[
        &[gear("{type: string, pattern: '^(?!brass)'}")],
        &[gear("{type: string, not: {pattern: 'a{1001}'}}")],
    ],
    passes: &[&[gear(r"{type: string, pattern: '^[\w-.]{1,1000}$'}")]],
    ..PLAN_FAILS
};

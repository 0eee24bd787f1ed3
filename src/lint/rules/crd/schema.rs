//! A CRD's schemas, as the API server judges them. operator-sdk discards all of these faults.

use super::conversion::BY_WEBHOOK;
use crate::kube::cel::Refusal;
use crate::kube::decode::decode_base64;
use crate::kube::schema::Topic;
use crate::lint::rules::shared::fates::{PLAN_FAILS, STAYS_PENDING};
use crate::lint::rules::shared::prelude::*;

pub(crate) const RULES: &[Rule] = &[
    SCHEMA_MISSING,
    SCHEMA_TYPE,
    ARRAY_ITEMS,
    FORBIDDEN_KEYWORD,
    ADDITIONAL_PROPERTIES,
    ROOT_METADATA,
    ROOT_KEYWORDS,
    JUNCTOR,
    EXTENSION,
    DEFAULT,
    LIST_TYPE,
    LIST_MAP_KEY,
    PATTERN,
    CEL_COMPILE,
    CEL_COST,
    CEL_OLD_SELF,
    CEL_FIELDS,
    NAME_CONFLICT,
    CA_BUNDLE,
];

/// The newest minor version whose CEL functions are all known here.
const NEWEST_KNOWN: u64 = 34;

const fn gear(schema: &'static str) -> Edit {
    SCHEMA.set("/properties/gear", schema)
}

const fn rules(list: &'static str) -> Edit {
    SCHEMA.set("x-kubernetes-validations", list)
}

fn report_topic(crd: Crd<'_>, wanted: Topic, cx: &mut Context<'_>) {
    for (_, node, message) in crd
        .analysis()
        .faults
        .iter()
        .filter(|(topic, ..)| *topic == wanted)
    {
        cx.report(crd.manifest.root().with_id(*node), message);
    }
}

const SCHEMA_MISSING: Rule = Rule {
    id: "crd/schema-missing",
    summary: "A version of a v1 CRD has no schema",
    help: "add `schema.openAPIV3Schema`; to allow anything, `{type: object, x-kubernetes-preserve-unknown-fields: true}`",
    yields_to: &["crd/preserve-unknown-fields"],
    check: Check::Crd(|crd, cx| {
        for version in crd
            .versions()
            .filter(|version| !crd.is_beta && !version.fields("schema.openAPIV3Schema").is_set())
        {
            cx.report(
                version.fields("schema.openAPIV3Schema"),
                format!(
                    "the version {} has no schema",
                    quote(&version.field("name").text())
                ),
            );
        }
    }),
    fails: &[&[CRD_VERSION.remove("schema")]],
    passes: &[&[CRD_VERSION.set(
        "schema",
        "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}",
    )]],
    ..PLAN_FAILS
};

const SCHEMA_TYPE: Rule = Rule {
    id: "crd/schema-type",
    summary: "A schema has no type, or an unknown one",
    help: "set `type`, or one of `x-kubernetes-int-or-string` and `x-kubernetes-preserve-unknown-fields`",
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

const ARRAY_ITEMS: Rule = Rule {
    id: "crd/array-items",
    summary: "An array has no schema for its items, or a list of them",
    help: "give `items` one schema",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::ArrayItems, cx)),
    fails: &[
        &[gear("{type: array}")],
        &[gear("{type: array, items: [{type: string}]}")],
    ],
    passes: &[&[gear("{type: array, items: {type: string}}")]],
    ..PLAN_FAILS
};

const FORBIDDEN_KEYWORD: Rule = Rule {
    id: "crd/forbidden-keyword",
    summary: "A schema uses a JSON Schema keyword that CRDs forbid",
    help: "write referenced schemas out in place, and use `x-kubernetes-list-type: set` for unique items",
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

const ADDITIONAL_PROPERTIES: Rule = Rule {
    id: "crd/additional-properties",
    summary: "A schema has both `properties` and `additionalProperties`, or the latter on a whole resource",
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

const ROOT_METADATA: Rule = Rule {
    id: "crd/root-metadata",
    summary: "A schema says too much about a resource's `metadata`, `apiVersion` or `kind`",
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

const ROOT_KEYWORDS: Rule = Rule {
    id: "crd/root-keywords",
    summary: "A schema's root is nullable, or has a keyword that the status subresource rules out",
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

const JUNCTOR: Rule = Rule {
    id: "crd/junctor",
    summary: "`allOf`, `anyOf`, `oneOf` or `not` holds more than constraints on values",
    help: "declare types, defaults and descriptions outside the junctor",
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
            "{x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {minimum: 1}]}",
        )],
        &[gear("{type: object, oneOf: [{properties: {other: {}}}]}")],
    ],
    ..PLAN_FAILS
};

const EXTENSION: Rule = Rule {
    id: "crd/extension",
    summary: "An `x-kubernetes-*` keyword has a value or a place that is not allowed",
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
        "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}",
    )]],
    ..PLAN_FAILS
};

const DEFAULT: Rule = Rule {
    id: "crd/default",
    summary: "A default does not fit its own schema",
    help: "make the default a valid value; its children's defaults are not applied first",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Default, cx)),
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

const LIST_TYPE: Rule = Rule {
    id: "crd/list-type",
    summary: "`x-kubernetes-list-type` does not fit its list",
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
            "{type: array, items: {type: string}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}",
        )],
        &[gear(
            "{type: array, items: {type: string, nullable: true}, x-kubernetes-list-type: set}",
        )],
    ],
    passes: &[&[gear(
        "{type: array, items: {type: object, x-kubernetes-map-type: atomic}, x-kubernetes-list-type: set}",
    )]],
    ..PLAN_FAILS
};

const MAP_LIST: Edit = gear(
    "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}",
);

const LIST_MAP_KEY: Rule = Rule {
    id: "crd/list-map-key",
    summary: "A key of a `map` list is not a scalar that every item has",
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

const PATTERN: Rule = Rule {
    id: "crd/pattern",
    summary: "A `pattern` is not a Go regular expression",
    help: "write it in RE2 syntax, or say it as a CEL rule",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::Pattern, cx)),
    fails: &[
        &[gear("{type: string, pattern: '^(?!brass)'}")],
        &[gear("{type: string, not: {pattern: 'a{1001}'}}")],
    ],
    passes: &[&[gear(r"{type: string, pattern: '^[\w-.]{1,1000}$'}")]],
    ..PLAN_FAILS
};

const CEL_COMPILE: Rule = Rule {
    id: "crd/cel-compile",
    summary: "A CEL rule does not parse, does not type-check, or needs a newer Kubernetes",
    help: "select only declared properties (`-` is written `__dash__`), compare like with like, and give a boolean",
    check: Check::Crd(cel_compile),
    fails: &[
        &[rules("[{rule: self.tooth > 0}]")],
        &[rules("[{rule: self.teeth == 1.0}]")],
        &[rules("[{rule: self.teeth}]")],
        &[rules("[{rule: self.teeth >}]")],
        &[rules("[{rule: 'self.teeth in [1, 2.0]'}]")],
        &[rules("[{rule: self.finish.length() > 0}]")],
        &[rules(r#"[{rule: "self.finish.matches('(?!a)')"}]"#)],
        &[rules(
            "[{rule: self.teeth > 0, messageExpression: self.teeth}]",
        )],
        &[ROOT_SCHEMA.set(
            "x-kubernetes-validations",
            "[{rule: has(self.metadata.labels)}]",
        )],
        &[gear(
            "{x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: 'true'}]}",
        )],
        &[
            Edit::K8sVersion("1.30"),
            rules("[{rule: isIP(self.finish)}]"),
        ],
    ],
    passes: &[
        &[rules("[{rule: self.teeth > 0.5}]")],
        &[rules(
            r#"[{rule: "self.?finish.orValue('') != 'a' && isQuantity(self.finish)", messageExpression: "'%d %s'.format([self.teeth, self.finish])"}]"#,
        )],
        &[
            SCHEMA.set("/properties/gear-size", "{type: integer}"),
            rules("[{rule: has(self.gear__dash__size)}]"),
        ],
        &[ROOT_SCHEMA.set(
            "x-kubernetes-validations",
            "[{rule: self.metadata.name.size() < 20}]",
        )],
    ],
    ..PLAN_FAILS
};

fn cel_compile(crd: Crd<'_>, cx: &mut Context<'_>) {
    report_topic(crd, Topic::CelCompile, cx);
    let (root, target) = (
        crd.manifest.root(),
        cx.options.target_version().map(|version| version.minor),
    );
    for (node, refusal) in &crd.analysis().refusals {
        match refusal {
            Refusal::Undecided(why) => cx.not_run(root.with_id(*node), why),
            Refusal::UnknownFunction(name) if target > Some(NEWEST_KNOWN) => cx.not_run(
                root.with_id(*node),
                &format!("`{name}` may be newer than this program"),
            ),
            _ => {
                _ = cx.report(
                    root.with_id(*node),
                    format!("the expression does not compile: {refusal}"),
                )
            }
        }
    }
    for (node, name, minor) in crd
        .analysis()
        .needs
        .iter()
        .filter(|(.., minor)| target.is_some_and(|target| target < *minor))
    {
        cx.report(
            root.with_id(*node),
            format!("`{name}` needs Kubernetes 1.{minor}"),
        )
        .help("do without it, or validate for a newer cluster");
    }
}

const CEL_COST: Rule = Rule {
    id: "crd/cel-cost",
    summary: "A CEL rule could cost more than the API server allows",
    help: "set `maxItems`, `maxProperties` and `maxLength` on what the rule reads, and on the lists and maps above it",
    check: Check::Crd(|crd, cx| {
        report_topic(crd, Topic::CelCost, cx);
        for node in crd.analysis().uncertain_costs.iter().filter(|node| {
            !crd.analysis()
                .faults
                .iter()
                .any(|(_, faulty, _)| faulty == *node)
        }) {
            cx.not_run(
                crd.manifest.root().with_id(*node),
                "its cost depends on the size of a computed value",
            );
        }
    }),
    fails: &[
        &[gear(
            r#"{type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, x.matches('^a+$'))"}]}"#,
        )],
        &[gear(
            r#"{type: array, items: {type: string, x-kubernetes-validations: [{rule: "self.contains('a')"}]}}"#,
        )],
        &[gear(
            "{type: array, items: {type: string}, x-kubernetes-validations: [{rule: 'self.all(x, self.exists_one(z, x == z))'}]}",
        )],
    ],
    passes: &[
        &[gear(
            r#"{type: array, maxItems: 16, items: {type: string, maxLength: 32}, x-kubernetes-validations: [{rule: "self.all(x, x.matches('^a+$'))"}]}"#,
        )],
        &[gear(
            "{type: array, items: {type: integer}, x-kubernetes-validations: [{rule: 'self.all(x, x > 0)'}]}",
        )],
        &[gear(
            r#"{type: string, x-kubernetes-validations: [{rule: "self.matches('^a+$')"}]}"#,
        )],
    ],
    ..PLAN_FAILS
};

const CEL_OLD_SELF: Rule = Rule {
    id: "crd/cel-old-self",
    summary: "`oldSelf` is used where there is no old value, or `optionalOldSelf` without it",
    help: "make each list above the rule a `map` list, or move the rule up",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::CelOldSelf, cx)),
    fails: &[
        &[gear(
            "{type: array, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}",
        )],
        &[rules("[{rule: self.teeth > 0, optionalOldSelf: true}]")],
    ],
    passes: &[
        &[rules("[{rule: self.teeth == oldSelf.teeth}]")],
        &[rules(
            "[{rule: oldSelf.hasValue() || self.teeth > 0, optionalOldSelf: true}]",
        )],
    ],
    ..PLAN_FAILS
};

const CEL_FIELDS: Rule = Rule {
    id: "crd/cel-fields",
    summary: "A CEL rule's `rule`, `message`, `reason` or `fieldPath` is malformed",
    help: "give a rule, a message of one line, and a `fieldPath` from this schema down, such as `.teeth`",
    check: Check::Crd(|crd, cx| report_topic(crd, Topic::CelFields, cx)),
    fails: &[
        &[rules("[{rule: self.teeth > 0, fieldPath: .spec.teeth}]")],
        &[rules(r#"[{rule: "self.teeth\n> 0"}]"#)],
        &[rules("[{rule: ' '}]")],
        &[rules(r#"[{rule: self.teeth > 0, message: "too\nfew"}]"#)],
        &[rules("[{rule: self.teeth > 0, reason: TooFew}]")],
    ],
    passes: &[&[rules(
        r#"[{rule: "self.teeth\n> 0", message: too few, reason: FieldValueInvalid, fieldPath: .teeth}]"#,
    )]],
    ..PLAN_FAILS
};

const SECOND_CRD: &[Edit] = &[
    Edit::Copy(CRD.file, EXTRA.file),
    EXTRA.set("/metadata/name", "gears.acme.example"),
    EXTRA.set(
        "/spec/names",
        "{kind: Gear, plural: gears, shortNames: [widget]}",
    ),
];

const NAME_CONFLICT: Rule = Rule {
    id: "crd/name-conflict",
    summary: "Two CRDs of one group share a name",
    reason: "Both are stored, but the later one is never served.",
    help: "give each CRD its own plural, singular, short names, kind and list kind",
    yields_to: &["bundle/crd-duplicate"],
    check: Check::Bundle(name_conflict),
    fails: &[SECOND_CRD],
    passes: &[&[
        SECOND_CRD[0],
        SECOND_CRD[1],
        EXTRA.set(
            "/spec/names",
            "{kind: Gear, plural: gears, shortNames: [gr]}",
        ),
    ]],
    ..STAYS_PENDING
};

fn name_conflict(bundle: &Bundle, cx: &mut Context<'_>) {
    let mut names = Vec::new();
    for crd in bundle.crds() {
        let main = ["plural", "singular", "kind", "listKind"].map(|field| {
            (
                crd.name_of(field),
                field.ends_with("ind"),
                crd.spec("names").field(field),
            )
        });
        let short = crd
            .spec("names.shortNames")
            .items()
            .map(|name| (name.text(), false, name));
        names.extend(
            main.into_iter().chain(short).map(|(name, is_kind, node)| {
                ((crd.group(), is_kind, name), crd.name().text(), node)
            }),
        );
    }
    for (((_, _, name), owner, node), (_, first_owner, first)) in repeats(&names, |(key, ..)| key) {
        if owner != first_owner && !name.is_empty() {
            cx.report(
                *node,
                format!(
                    "the name {} is taken by {}",
                    quote(name),
                    quote(first_owner)
                ),
            )
            .related(*first, "taken here");
        }
    }
}

const CA_BUNDLE: Rule = Rule {
    id: "crd/conversion-ca-bundle",
    summary: "A conversion webhook's `caBundle` is a placeholder",
    reason: "From Kubernetes 1.31 on, the CRD is stored but never established, so OLM never gets to put in the real certificate.",
    help: "remove `caBundle`",
    check: Check::Crd(|crd, cx| {
        let node = crd.conversion().client.field("caBundle");
        let is_placeholder = decode_base64(node.str()).is_some_and(|bytes| {
            !bytes.is_empty()
                && memchr::memmem::find(&bytes, b"-----BEGIN CERTIFICATE-----").is_none()
        });
        if is_placeholder
            && !crd.is_beta
            && cx
                .options
                .target_version()
                .is_none_or(|version| version.minor >= 31)
        {
            cx.report(node, "the `caBundle` holds no certificate");
        }
    }),
    fails: &[&[
        BY_WEBHOOK,
        CRD.set("/spec/conversion/webhook/clientConfig/caBundle", "Cg=="),
    ]],
    passes: &[&[BY_WEBHOOK]],
    ..STAYS_PENDING
};

//! `crd-upgrade/*`: the changes to a CRD that OLM v1 refuses. `olm/install/v1` finds them.

use super::shared::fates::REFUSED_BY_V1;
use super::shared::prelude::*;
use super::shared::samples::{CONVERTING_WEBHOOK, WEBHOOK_PORT};
use crate::lint::report::Severity;
use crate::olm::install::v1::SchemaChangeKind as Change;

pub(super) const RULES: &[Rule] = &[
    SCOPE,
    STORED_VERSION,
    FIELD_REMOVED,
    TYPE,
    DEFAULT,
    PATTERN,
    NULLABLE,
    REQUIRED,
    ENUM,
    BOUND,
    ONE_OF,
    OTHER,
    SERVED_VERSIONS,
    DROPPED,
];

const UNCHANGED: Edit = Edit::Previous(&[]);

/// Adds a served version that has no fields.
const BARE_VERSION: Edit = CRD.set(
    "/spec/versions/-",
    "{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}",
);

/// Gives the CRD one more field, with this schema.
const fn gear(schema: &'static str) -> Edit {
    SCHEMA.set("/properties/gear", schema)
}

const SCOPE: Rule = Rule {
    id: "crd-upgrade/scope",
    summary: "A CRD's scope changes",
    reason: "The API server would refuse that too.",
    help: "keep the scope, or define a new kind",
    check: Check::Refusals(RefusalKind::Scope),
    fails: &[&[UNCHANGED, CRD.set("/spec/scope", "Cluster")]],
    passes: &[&[UNCHANGED]],
    ..REFUSED_BY_V1
};

const STORED_VERSION: Rule = Rule {
    id: "crd-upgrade/stored-version",
    summary: "A CRD drops a version in which objects are stored",
    reason: "Those objects could not be read any more. With no cluster to ask, the previous \
             bundle's storage version counts as stored.",
    help: "keep the version in `spec.versions`, with `served: false` if nobody should use it",
    check: Check::Refusals(RefusalKind::StoredVersion),
    fails: &[&[Edit::Previous(&[CRD_VERSION.set("name", "v1beta1")])]],
    passes: &[&[UNCHANGED]],
    ..REFUSED_BY_V1
};

const FIELD_REMOVED: Rule = Rule {
    id: "crd-upgrade/field-removed",
    summary: "A field leaves the schema",
    reason: "OLM v1 refuses that even if its parent now preserves unknown fields.",
    help: "keep the field, and say in its description that it is no longer used",
    check: Check::Refusals(RefusalKind::Schema(Change::FieldRemoved)),
    fails: &[
        &[Edit::Previous(&[gear("{type: string}")])],
        &[
            Edit::Previous(&[gear("{type: object, properties: {a: {type: string}}}")]),
            gear("{type: object, x-kubernetes-preserve-unknown-fields: true}"),
        ],
    ],
    passes: &[&[UNCHANGED, gear("{type: string}")]],
    ..REFUSED_BY_V1
};

const TYPE: Rule = Rule {
    id: "crd-upgrade/type",
    summary: "A field changes its type",
    reason: "Stored objects may have the old type.",
    help: "keep the schema as it was, and make the change in a new version of the CRD",
    check: Check::Refusals(RefusalKind::Schema(Change::Type)),
    fails: &[&[
        Edit::Previous(&[gear("{type: integer}")]),
        gear("{type: number}"),
    ]],
    passes: &[&[
        Edit::Previous(&[gear("{type: integer}")]),
        gear("{type: integer, description: Teeth.}"),
    ]],
    ..REFUSED_BY_V1
};

const DEFAULT: Rule = Rule {
    id: "crd-upgrade/default",
    summary: "A field's default is added, changed or removed",
    reason: "That changes what stored objects mean.",
    help: "keep the default, and let the operator fill in the new one",
    check: Check::Refusals(RefusalKind::Schema(Change::Default)),
    fails: &[&[
        Edit::Previous(&[gear("{type: integer}")]),
        gear("{type: integer, default: 0}"),
    ]],
    passes: &[&[
        Edit::Previous(&[gear("{type: number, default: 1}")]),
        gear("{type: number, default: 1.0}"),
    ]],
    ..REFUSED_BY_V1
};

const PATTERN: Rule = Rule {
    id: "crd-upgrade/pattern",
    summary: "A field's pattern is added, changed or removed",
    reason: "OLM v1 does not work out whether the new pattern allows more.",
    help: "keep the schema as it was, and make the change in a new version of the CRD",
    check: Check::Refusals(RefusalKind::Schema(Change::Pattern)),
    fails: &[&[
        Edit::Previous(&[gear("{type: string, pattern: a+}")]),
        gear("{type: string}"),
    ]],
    passes: &[&[
        Edit::Previous(&[gear("{type: string, pattern: ''}")]),
        gear("{type: string}"),
    ]],
    ..REFUSED_BY_V1
};

const NULLABLE: Rule = Rule {
    id: "crd-upgrade/nullable",
    summary: "A field starts or stops being nullable",
    reason: "OLM v1 refuses both directions.",
    help: "keep the schema as it was, and make the change in a new version of the CRD",
    check: Check::Refusals(RefusalKind::Schema(Change::Nullable)),
    fails: &[&[
        Edit::Previous(&[gear("{type: string}")]),
        gear("{type: string, nullable: true}"),
    ]],
    passes: &[&[
        Edit::Previous(&[gear("{type: string}")]),
        gear("{type: string, nullable: false}"),
    ]],
    ..REFUSED_BY_V1
};

const REQUIRED: Rule = Rule {
    id: "crd-upgrade/required",
    summary: "A field becomes required",
    reason: "Stored objects may lack it. OLM v1 refuses that even if the field has a default.",
    help: "leave the field optional, and have the operator report its absence",
    check: Check::Refusals(RefusalKind::Schema(Change::Required)),
    fails: &[&[
        Edit::Previous(&[gear("{type: object, properties: {a: {type: string}}}")]),
        gear("{type: object, properties: {a: {type: string}}, required: [a]}"),
    ]],
    passes: &[&[
        UNCHANGED,
        gear("{type: object, properties: {a: {type: string}}, required: [a]}"),
    ]],
    ..REFUSED_BY_V1
};

const ENUM: Rule = Rule {
    id: "crd-upgrade/enum",
    summary: "A field gets an enum, or its enum loses a value",
    reason: "OLM v1 counts an enum that is removed as losing all its values.",
    help: "keep every earlier value, and add no enum to a field that had none",
    check: Check::Refusals(RefusalKind::Schema(Change::Enum)),
    fails: &[
        &[
            Edit::Previous(&[gear("{type: string, enum: [a, b]}")]),
            gear("{type: string, enum: [a]}"),
        ],
        &[
            Edit::Previous(&[gear("{type: string}")]),
            gear("{type: string, enum: [a]}"),
        ],
        &[
            Edit::Previous(&[gear("{type: string, enum: [a]}")]),
            gear("{type: string}"),
        ],
    ],
    passes: &[&[
        Edit::Previous(&[gear("{type: string, enum: [a]}")]),
        gear("{type: string, enum: [b, a]}"),
    ]],
    ..REFUSED_BY_V1
};

const BOUND: Rule = Rule {
    id: "crd-upgrade/bound",
    summary: "A bound on a field's value or length is added or tightened",
    reason: "Stored objects may lie outside it.",
    help: "keep the earlier bound, and have the operator report what is outside the new one",
    check: Check::Refusals(RefusalKind::Schema(Change::Bound)),
    fails: &[
        &[
            Edit::Previous(&[gear("{type: integer, maximum: 9}")]),
            gear("{type: integer, maximum: 5}"),
        ],
        &[
            Edit::Previous(&[gear("{type: string}")]),
            gear("{type: string, minLength: 0}"),
        ],
    ],
    passes: &[&[
        Edit::Previous(&[gear("{type: integer, minimum: 1, maximum: 5}")]),
        gear("{type: integer, maximum: 9}"),
    ]],
    ..REFUSED_BY_V1
};

const ONE_OF: Rule = Rule {
    id: "crd-upgrade/one-of",
    summary: "The members of a field's `oneOf` change",
    reason: "An object must match exactly one, so a new member can refuse it too.",
    help: "keep the schema as it was, and make the change in a new version of the CRD",
    check: Check::Refusals(RefusalKind::Schema(Change::OneOf)),
    fails: &[&[
        Edit::Previous(&[gear("{type: integer}")]),
        gear("{type: integer, oneOf: [{minimum: 5}, {maximum: 1}]}"),
    ]],
    passes: &[&[
        Edit::Previous(&[gear("{type: integer, oneOf: [{minimum: 5}]}")]),
        gear("{type: integer, oneOf: [{minimum: 5, example: 6}]}"),
    ]],
    ..REFUSED_BY_V1
};

const OTHER: Rule = Rule {
    id: "crd-upgrade/other",
    summary: "Any other keyword of a field changes, such as a format, a list type or a CEL rule",
    reason: "OLM v1 refuses what it cannot judge. Under `additionalProperties`, `allOf`, `anyOf` \
             and `not`, even a description counts. A newer controller-gen often brings such changes.",
    help: "undo the change; if it is harmless, have users turn the check off for this upgrade, with \
           `spec.install.preflight.crdUpgradeSafety.enforcement: None`",
    check: Check::Refusals(RefusalKind::Schema(Change::Other)),
    fails: &[
        &[
            Edit::Previous(&[gear("{type: integer}")]),
            gear("{type: integer, format: int32}"),
        ],
        &[
            Edit::Previous(&[gear("{type: object, additionalProperties: {type: string}}")]),
            gear("{type: object, additionalProperties: {type: string, description: A name.}}"),
        ],
    ],
    passes: &[&[
        Edit::Previous(&[gear("{type: string}")]),
        gear("{type: string, uniqueItems: false}"),
    ]],
    ..REFUSED_BY_V1
};

const SERVED_VERSIONS: Rule = Rule {
    id: "crd-upgrade/served-versions",
    summary: "A later served version does not take all that an earlier one does",
    reason: "With no conversion webhook, one stored object is served as each version. A difference \
             that the previous CRD had already does not count.",
    help: "give the later version every field of the earlier one, or add a conversion webhook",
    check: Check::Refusals(RefusalKind::ServedVersions),
    fails: &[&[UNCHANGED, BARE_VERSION]],
    passes: &[
        &[Edit::Previous(&[BARE_VERSION]), BARE_VERSION],
        &[UNCHANGED, BARE_VERSION, CONVERTING_WEBHOOK, WEBHOOK_PORT],
    ],
    ..REFUSED_BY_V1
};

const GEARS: Edit = Edit::Copy(CRD.file, EXTRA.file);
const NAMED_GEARS: Edit = EXTRA.set("/metadata/name", "gears.acme.example");

const DROPPED: Rule = Rule {
    id: "crd-upgrade/dropped",
    severity: Severity::Warning,
    summary: "The bundle no longer ships a CRD, so the upgrade deletes it with users' data",
    reason: "OLM v0 leaves such a CRD on the cluster. OLM v1 checks only the CRDs that are \
             there, and Helm then deletes the others with all their custom resources.",
    fate: None,
    help: "keep shipping the CRD, or first release a version in which it has the annotation \
           `helm.sh/resource-policy: keep`",
    check: Check::DroppedCrd(dropped),
    fails: &[&[Edit::Previous(&[GEARS, NAMED_GEARS])]],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[
            GEARS,
            NAMED_GEARS,
            EXTRA.set("/metadata/annotations", "{helm.sh/resource-policy: keep}"),
        ])],
    ],
    ..REFUSED_BY_V1
};

fn dropped(extension: &Extension<'_>, name: &str, cx: &mut Context<'_>) {
    let csv = extension.loaded.csv();
    let message = format!(
        "DATA LOSS: the CRD {} is no longer shipped, so this upgrade deletes it and every custom \
         resource of its kind",
        quote(name)
    );
    cx.report(
        csv.map(|csv| csv.spec("customresourcedefinitions")),
        message,
    );
}

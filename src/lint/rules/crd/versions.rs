//! The list of a CRD's versions, and what a v1beta1 CRD states for all of them or for each.

use super::CRD_REFUSED;
use crate::kube::names::is_printable;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;

pub(super) const VERSION_NAME_INVALID: Rule = Rule {
    id: "crd/version-name-invalid",
    summary: "A CRD version's name is malformed",
    reason: "The name is part of URLs and of each object's `apiVersion`, so the API server holds \
             it to the form of a DNS label.",
    help: "name versions as Kubernetes does: `v1`, `v2beta1`",
    check: Check::Crd(version_name_invalid),
    fails: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v1.1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    passes: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v2beta1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    ..CRD_REFUSED
};

fn version_name_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    let listed = crd.versions().map(|version| version.field("name"));
    for name in listed.chain(crd.single_version()) {
        check_name(cx, name, "the version", Form::LetterLabel);
    }
}

pub(super) const VERSION_DUPLICATE: Rule = Rule {
    id: "crd/version-duplicate",
    summary: "A CRD lists a version twice",
    reason: "Each version is served under its name, so two entries of one name would contradict \
             each other.",
    help: "keep one entry for each version",
    check: Check::Crd(version_duplicate),
    fails: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v1, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    passes: VERSION_NAME_INVALID.passes,
    ..CRD_REFUSED
};

fn version_duplicate(crd: Crd<'_>, cx: &mut Context<'_>) {
    for Duplicate { first, again } in duplicates(crd.version_names(), Node::text) {
        let message = format!("the version {} is listed twice", quote(&again.text()));
        cx.report(again, message)
            .related(first, "first listed here");
    }
}

pub(super) const STORAGE_VERSION_COUNT: Rule = Rule {
    id: "crd/storage-version-count",
    summary: "A CRD does not have exactly one storage version",
    reason: "The API server writes every object in one version, whichever it was sent in, and must \
             be told which.",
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
    ..CRD_REFUSED
};

fn storage_version_count(crd: Crd<'_>, cx: &mut Context<'_>) {
    let flags = crd.versions().map(|version| version.field("storage"));
    let mut marked = flags.filter(|flag| flag.is_true());

    let Some(first) = marked.next() else {
        report_no_storage_version(crd, cx);
        return;
    };
    if let Some(second) = marked.next() {
        cx.report(second, "a second version is marked for storage")
            .related(first, "the first");
    }
}

fn report_no_storage_version(crd: Crd<'_>, cx: &mut Context<'_>) {
    let is_implied = crd.versions().len() == 0 && crd.single_version().is_some();
    let is_mistyped = crd
        .versions()
        .map(|version| version.field("storage"))
        .any(|flag| flag.is_set() && flag.as_bool().is_none());
    // operator-sdk stops when it cannot decode the flag.
    if is_implied || (is_mistyped && cx.as_operator_sdk()) {
        return;
    }

    let finding = cx.report(crd.spec("versions"), "no version is the storage version");
    if is_mistyped {
        finding.yields_to(&["load/crd-type-mismatch"]);
    }
}

pub(super) const VERSION_NOT_FIRST: Rule = Rule {
    id: "crd/version-not-first",
    summary: "A v1beta1 CRD's `version` is not the first of its `versions`",
    reason: "`version` is the older way to name the first of `versions`, and the API server wants \
             the two to agree.",
    help: "remove `spec.version`, or list that version first",
    check: Check::Crd(version_not_first),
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
    ..CRD_REFUSED
};

fn version_not_first(crd: Crd<'_>, cx: &mut Context<'_>) {
    if let Some(single) = crd.single_version()
        && let Some(first) = crd.version_names().next()
        && single.text() != first.text()
    {
        let stated = quote(&single.text());
        let listed = quote(&first.text());
        let message = format!("`version` is {stated}, but `versions` starts with {listed}");
        cx.report(single, message);
    }
}

pub(super) const DEPRECATION_WARNING_INVALID: Rule = Rule {
    id: "crd/deprecation-warning-invalid",
    summary: "A CRD version's `deprecationWarning` is misplaced or malformed",
    reason: "The text is sent to clients in an HTTP header, so it must be short and printable, and \
             it is sent only for a deprecated version.",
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
    ..CRD_REFUSED
};

fn deprecation_warning_invalid(crd: Crd<'_>, cx: &mut Context<'_>) {
    for version in crd.versions() {
        let Some(warning) = version.field("deprecationWarning").set() else {
            continue;
        };

        let text = warning.text();
        let fault = if !version.field("deprecated").is_true() {
            "is on a version that is not deprecated"
        } else if text.is_empty() {
            "is empty"
        } else if text.len() > 256 {
            "is longer than 256 bytes"
        } else if !is_printable(&text) {
            "holds a line break or another unprintable character"
        } else {
            continue;
        };
        cx.report(warning, format!("the deprecation warning {fault}"));
    }
}

/// What a v1beta1 CRD may state for all versions or for each.
const PER_VERSION_FIELDS: [&str; 3] = ["schema", "subresources", "additionalPrinterColumns"];

/// Two versions, of which one has subresources.
const TWO_BETA_VERSIONS: Edit = CRD.set(
    "/spec/versions",
    "[{name: v1, served: true, storage: true, subresources: {status: {}}}, {name: v2, served: \
     true}]",
);

pub(super) const TOP_LEVEL_AND_PER_VERSION: Rule = Rule {
    id: "crd/top-level-and-per-version",
    summary: "A v1beta1 CRD has a schema, subresources or columns both at the top and in a version",
    reason: "The API server would not know which of the two holds for that version.",
    help: "keep it in one of the two places",
    check: Check::Crd(top_level_and_per_version),
    fails: &[&[
        BETA_CRD,
        TWO_BETA_VERSIONS,
        CRD.set("/spec/subresources", "{status: {}}"),
    ]],
    passes: &[&[BETA_CRD, TWO_BETA_VERSIONS]],
    ..CRD_REFUSED
};

fn top_level_and_per_version(crd: Crd<'_>, cx: &mut Context<'_>) {
    if !crd.is_beta {
        return;
    }

    for field in PER_VERSION_FIELDS {
        let for_all = crd.top_level(field);
        if is_given(for_all)
            && let Some(for_one) = first_given(crd, field)
        {
            let message = format!("`{field}` is set both for this version and for all");
            cx.report(for_one, message)
                .related(for_all, "set for all here");
        }
    }
}

pub(super) const PER_VERSION_IDENTICAL: Rule = Rule {
    id: "crd/per-version-identical",
    summary: "A v1beta1 CRD has the same schema, subresources or columns in every version",
    reason: "In v1beta1, what all versions share must be stated once for the whole CRD, and the \
             API server refuses the repeats.",
    help: "state it once, directly under `spec` (a schema as `validation`)",
    check: Check::Crd(per_version_identical),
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
    ..CRD_REFUSED
};

fn per_version_identical(crd: Crd<'_>, cx: &mut Context<'_>) {
    if !crd.is_beta {
        return;
    }

    for field in PER_VERSION_FIELDS {
        if let Some(first) = first_given(crd, field)
            && is_same_in_all_versions(crd, field)
        {
            cx.report(first, format!("`{field}` is the same in every version"));
        }
    }
}

/// This field of the first version that has it.
fn first_given<'a>(crd: Crd<'a>, field: &str) -> Option<Node<'a>> {
    crd.versions()
        .map(|version| version.field(field))
        .find(|value| is_given(*value))
}

/// In Go, an empty list is as good as none, but an empty struct is not.
fn is_given(value: Node<'_>) -> bool {
    value.is_map() || (value.is_list() && !value.is_empty())
}

/// The API server holds such a field once, at the top level.
pub(super) fn is_same_in_all_versions(crd: Crd<'_>, field: &str) -> bool {
    let mut values = crd.versions().map(|version| version.field(field));
    let Some(first) = values.next() else {
        return false;
    };
    values.all(|other| first.same_value(other))
}

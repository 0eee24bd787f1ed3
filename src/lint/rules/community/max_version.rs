//! The property `olm.maxOpenShiftVersion`: a cap on the release that a cluster may upgrade to.

use serde_json::{Map, Value};

use super::has_apis_removed_in_4_9;
use crate::base::go::version::{self, Version};
use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::MAX_OPENSHIFT_VERSION;
use crate::yaml::same_ignoring_case;

const CAPPED: Edit = CSV_ANNOTATIONS.set(
    "olm.properties",
    r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.8"}]'"#,
);

const PATCH_ABOVE_THE_CAP: Edit = CSV_ANNOTATIONS.set(
    "olm.properties",
    r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.9.1"}]'"#,
);

/// The base of this file's rules.
const CAP_RULE: Rule = Rule {
    when: When::Selected(&[Optional::Community]),
    reason: "A bundle with APIs that OpenShift 4.9 removed must keep the clusters that run it \
             from upgrading that far.",
    help: concat!(
        "set the CSV's annotation `olm.properties` to ",
        r#"`[{"type": "olm.maxOpenShiftVersion", "value": "4.8"}]`"#
    ),
    passes: &[&[BETA_CRD, CAPPED]],
    ..Rule::ERROR
};

pub(super) const PROPERTIES_INVALID: Rule = Rule {
    id: "community/properties-invalid",
    summary: "`olm.properties` is not a JSON list whose types and values are all strings",
    check: Check::Content(properties_invalid),
    fails: &[&[
        BETA_CRD,
        CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.maxOpenShiftVersion", "value": 4.8}]'"#,
        ),
    ]],
    ..CAP_RULE
};

fn properties_invalid(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    if let Some(VersionCap::Unreadable) = required_cap(bundle, csv) {
        let message = "the properties are not a JSON list with strings for `type` and `value`";
        cx.report(properties(csv), message);
    }
}

pub(super) const MAX_VERSION_MISSING: Rule = Rule {
    id: "community/max-version-missing",
    summary: "A bundle with removed APIs has no `olm.maxOpenShiftVersion`",
    check: Check::Content(max_version_missing),
    fails: &[&[BETA_CRD]],
    ..CAP_RULE
};

fn max_version_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    if let Some(VersionCap::Missing) = required_cap(bundle, csv) {
        let message =
            "the bundle has APIs that OpenShift 4.9 removed, and no `olm.maxOpenShiftVersion`";
        cx.report(properties(csv), message);
    }
}

pub(super) const MAX_VERSION_INVALID: Rule = Rule {
    id: "community/max-version-invalid",
    summary: "`olm.maxOpenShiftVersion` is not a version",
    check: Check::Content(max_version_invalid),
    fails: &[&[
        BETA_CRD,
        CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.x"}]'"#,
        ),
    ]],
    ..CAP_RULE
};

fn max_version_invalid(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    if let Some(VersionCap::Invalid) = required_cap(bundle, csv) {
        let message = "`olm.maxOpenShiftVersion` is not a version";
        cx.report(properties(csv), message);
    }
}

pub(super) const MAX_VERSION_TRUNCATED: Rule = Rule {
    id: "community/max-version-truncated",
    severity: Severity::Warning,
    summary: "`olm.maxOpenShiftVersion` has a patch number or a pre-release",
    reason: "OLM reads only the major and minor version.",
    check: Check::Content(max_version_truncated),
    fails: &[&[BETA_CRD, PATCH_ABOVE_THE_CAP]],
    ..CAP_RULE
};

fn max_version_truncated(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    if let Some(VersionCap::Given(cap)) = required_cap(bundle, csv)
        && is_truncated(&cap)
    {
        let message = "only the first two numbers of `olm.maxOpenShiftVersion` count";
        cx.report(properties(csv), message);
    }
}

/// Whether OLM loses something by reading only the major and the minor version.
fn is_truncated(cap: &Version) -> bool {
    cap.patch != 0 || !cap.pre.is_empty()
}

pub(super) const MAX_VERSION_TOO_HIGH: Rule = Rule {
    id: "community/max-version-too-high",
    summary: "`olm.maxOpenShiftVersion` is 4.9 or later, in a bundle with removed APIs",
    check: Check::Content(max_version_too_high),
    fails: &[
        &[
            BETA_CRD,
            CSV_ANNOTATIONS.set(
                "olm.properties",
                r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.9"}]'"#,
            ),
        ],
        &[BETA_CRD, PATCH_ABOVE_THE_CAP],
    ],
    passes: &[
        &[BETA_CRD, CAPPED],
        &[Edit::OperatorSdkProfile, BETA_CRD, PATCH_ABOVE_THE_CAP],
    ],
    ..CAP_RULE
};

fn max_version_too_high(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(VersionCap::Given(cap)) = required_cap(bundle, csv) else {
        return;
    };

    // operator-sdk stops at the warning about a patch number.
    if cx.as_operator_sdk() && is_truncated(&cap) {
        return;
    }

    if (cap.major, cap.minor) >= (4, 9) {
        let message =
            "`olm.maxOpenShiftVersion` allows OpenShift 4.9, which has removed APIs of this bundle";
        cx.report(properties(csv), message);
    }
}

/// What the CSV's annotation says about the cap.
enum VersionCap {
    /// The annotation is not a JSON list of properties whose types and values are strings.
    Unreadable,
    Missing,
    /// The property's value is not a version.
    Invalid,
    Given(Version),
}

fn properties(csv: Csv<'_>) -> Node<'_> {
    csv.annotations().get("olm.properties")
}

/// The cap, or `None` if the bundle needs none.
fn required_cap(bundle: &Bundle, csv: Csv<'_>) -> Option<VersionCap> {
    has_apis_removed_in_4_9(bundle).then(|| read_cap(&properties(csv).text()))
}

/// Reads the annotation as operator-sdk does, with Go's JSON decoder, which takes null anywhere.
fn read_cap(text: &str) -> VersionCap {
    if text.is_empty() {
        return VersionCap::Missing;
    }
    let Ok(entries) = serde_json::from_str::<Option<Vec<Option<Map<String, Value>>>>>(text) else {
        return VersionCap::Unreadable;
    };

    let mut first_cap = None;
    for entry in entries.iter().flatten().flatten() {
        let Some(kind) = go_string(entry, "type") else {
            return VersionCap::Unreadable;
        };
        let Some(value) = go_string(entry, "value") else {
            return VersionCap::Unreadable;
        };
        if kind == MAX_OPENSHIFT_VERSION && first_cap.is_none() {
            first_cap = Some(value);
        }
    }

    match first_cap {
        None | Some("") => VersionCap::Missing,
        Some(value) => version::lenient(value).map_or(VersionCap::Invalid, VersionCap::Given),
    }
}

/// A field as Go decodes a string: its key in any case, and empty if it is absent or null.
/// `None` if it has another type.
fn go_string<'a>(entry: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    match entry.iter().rfind(|(key, _)| same_ignoring_case(key, name)) {
        None | Some((_, Value::Null)) => Some(""),
        Some((_, value)) => value.as_str(),
    }
}

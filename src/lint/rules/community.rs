//! The version caps that Red Hat's community catalog asks of a bundle with APIs that OpenShift 4.9 removed.

use serde_json::Value;

use super::properties::MAX_OPENSHIFT_VERSION;
use super::removed_api::removed_manifests;
use super::shared::prelude::*;
use crate::base::go::version::{self, Version};
use crate::base::location::Source;
use crate::lint::report::Severity;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::annotations::OPENSHIFT_VERSIONS;
use crate::yaml::same_ignoring_case;

pub(super) const RULES: &[Rule] = &[
    PROPERTIES_INVALID,
    MAX_VERSION_MISSING,
    MAX_VERSION_INVALID,
    MAX_VERSION_TRUNCATED,
    MAX_VERSION_TOO_HIGH,
    INDEX_PATH_MISSING,
    INDEX_PATH_UNREADABLE,
    LABEL_MISSING,
    LABEL_INVALID,
    LABEL_TOO_HIGH,
];

const CAPPED: Edit = CSV_ANNOTATIONS.set(
    "olm.properties",
    r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.8"}]'"#,
);
const CAP_RULE: Rule = Rule {
    when: When::Selected(&[Optional::Community]),
    reason: "A bundle with APIs that OpenShift 4.9 removed must keep the clusters that run it from upgrading that far.",
    help: r#"set the CSV's annotation `olm.properties` to `[{"type": "olm.maxOpenShiftVersion", "value": "4.8"}]`"#,
    passes: &[&[BETA_CRD, CAPPED]],
    ..Rule::ERROR
};
const LABEL_RULE: Rule = Rule {
    when: When::Selected(&[Optional::Community]),
    reason: "A bundle with APIs that OpenShift 4.9 removed must stay out of the catalogs from that release on.",
    help: "add `LABEL com.redhat.openshift.versions=v4.6-v4.8` to the Dockerfile that `index-path` names",
    passes: &[
        &[
            BETA_CRD,
            Edit::IndexFile(Some("LABEL com.redhat.openshift.versions=\"v4.6-v4.8\"")),
        ],
        &[
            BETA_CRD,
            Edit::IndexFile(Some("LABEL com.redhat.openshift.versions==v4.8")),
        ],
    ],
    ..Rule::ERROR
};

fn applies(bundle: &Bundle) -> bool {
    removed_manifests(bundle).any(|(_, minor)| minor == 22)
}

#[derive(PartialEq, Eq)]
enum Cap {
    Unreadable,
    Missing,
    Invalid,
    Given(Version),
}

fn read_cap(text: &str) -> Cap {
    let entries =
        match serde_json::from_str::<Option<Vec<Option<serde_json::Map<String, Value>>>>>(text) {
            _ if text.is_empty() => return Cap::Missing,
            Ok(entries) => entries.unwrap_or_default(),
            Err(_) => return Cap::Unreadable,
        };
    let field = |entry: &serde_json::Map<String, Value>, name| match entry
        .iter()
        .rfind(|(key, _)| same_ignoring_case(key, name))
    {
        None | Some((_, Value::Null)) => Some(String::new()),
        Some((_, value)) => value.as_str().map(str::to_owned),
    };
    let pairs: Option<Vec<_>> = entries
        .iter()
        .flatten()
        .map(|entry| field(entry, "type").zip(field(entry, "value")))
        .collect();
    match pairs
        .as_ref()
        .map(|pairs| pairs.iter().find(|(kind, _)| kind == MAX_OPENSHIFT_VERSION))
    {
        None => Cap::Unreadable,
        Some(Some((_, value))) if !value.is_empty() => {
            version::lenient(value).map_or(Cap::Invalid, Cap::Given)
        }
        Some(_) => Cap::Missing,
    }
}

fn check_cap(
    bundle: &Bundle,
    csv: Csv<'_>,
    is_at_fault: impl Fn(Cap) -> bool,
    message: &str,
    cx: &mut Context<'_>,
) {
    let node = csv.annotations().get("olm.properties");
    if applies(bundle) && is_at_fault(read_cap(&node.text())) {
        cx.report(node, message);
    }
}

fn is_truncated(cap: &Version) -> bool {
    cap.patch != 0 || !cap.pre.is_empty()
}

const PROPERTIES_INVALID: Rule = Rule {
    id: "community/properties-invalid",
    summary: "`olm.properties` is not a JSON list whose types and values are all strings",
    check: Check::Content(|bundle, csv, cx| {
        check_cap(
            bundle,
            csv,
            |cap| cap == Cap::Unreadable,
            "the properties are not a JSON list with strings for `type` and `value`",
            cx,
        )
    }),
    fails: &[&[
        BETA_CRD,
        CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.maxOpenShiftVersion", "value": 4.8}]'"#,
        ),
    ]],
    ..CAP_RULE
};

const MAX_VERSION_MISSING: Rule = Rule {
    id: "community/max-version-missing",
    summary: "A bundle with removed APIs has no `olm.maxOpenShiftVersion`",
    check: Check::Content(|bundle, csv, cx| {
        check_cap(
            bundle,
            csv,
            |cap| cap == Cap::Missing,
            "the bundle has APIs that OpenShift 4.9 removed, and no `olm.maxOpenShiftVersion`",
            cx,
        )
    }),
    fails: &[&[BETA_CRD]],
    ..CAP_RULE
};

const MAX_VERSION_INVALID: Rule = Rule {
    id: "community/max-version-invalid",
    summary: "`olm.maxOpenShiftVersion` is not a version",
    check: Check::Content(|bundle, csv, cx| {
        check_cap(
            bundle,
            csv,
            |cap| cap == Cap::Invalid,
            "`olm.maxOpenShiftVersion` is not a version",
            cx,
        )
    }),
    fails: &[&[
        BETA_CRD,
        CSV_ANNOTATIONS.set(
            "olm.properties",
            r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.x"}]'"#,
        ),
    ]],
    ..CAP_RULE
};

const PATCH_ABOVE_THE_CAP: Edit = CSV_ANNOTATIONS.set(
    "olm.properties",
    r#"'[{"type": "olm.maxOpenShiftVersion", "value": "4.9.1"}]'"#,
);

const MAX_VERSION_TRUNCATED: Rule = Rule {
    id: "community/max-version-truncated",
    severity: Severity::Warning,
    summary: "`olm.maxOpenShiftVersion` has a patch number or a pre-release",
    reason: "OLM reads only the major and minor version.",
    check: Check::Content(|bundle, csv, cx| {
        check_cap(
            bundle,
            csv,
            |cap| matches!(cap, Cap::Given(cap) if is_truncated(&cap)),
            "only the first two numbers of `olm.maxOpenShiftVersion` count",
            cx,
        );
    }),
    fails: &[&[BETA_CRD, PATCH_ABOVE_THE_CAP]],
    ..CAP_RULE
};

const MAX_VERSION_TOO_HIGH: Rule = Rule {
    id: "community/max-version-too-high",
    summary: "`olm.maxOpenShiftVersion` is 4.9 or later, in a bundle with removed APIs",
    check: Check::Content(|bundle, csv, cx| {
        // operator-sdk stops at the warning about a patch number.
        let stops_early = cx.as_operator_sdk();
        let is_too_high = |cap| matches!(cap, Cap::Given(cap) if (cap.major, cap.minor) >= (4, 9) && !(stops_early && is_truncated(&cap)));
        check_cap(
            bundle,
            csv,
            is_too_high,
            "`olm.maxOpenShiftVersion` allows OpenShift 4.9, which has removed APIs of this bundle",
            cx,
        );
    }),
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

#[derive(PartialEq, Eq)]
enum Label {
    Missing,
    Invalid,
    TooHigh,
    Fine,
}

/// Reads the label as operator-sdk does: from the first line that mentions it, be that a comment.
fn read_label(line: Option<&str>) -> Label {
    let Some(line) = line else {
        return Label::Missing;
    };
    let fields: Vec<String> = line
        .split('=')
        .map(|field| field.replace(['"', '\'', 'v'], ""))
        .collect();
    let bound = match &fields[..] {
        [_, _, exact, ..] if !exact.is_empty() => Some(exact.as_str()),
        [_, range, ..] if range.len() >= 2 => range.split('-').nth(1),
        _ => return Label::Invalid,
    };
    match bound.map(version::lenient) {
        Some(None) => Label::Invalid,
        Some(Some(bound)) if !version::reaches(&bound, 4, 9) => Label::Fine,
        _ => Label::TooHigh,
    }
}

fn check_label(bundle: &Bundle, fault: &Label, message: &str, cx: &mut Context<'_>) {
    let Some((path, Ok(text))) = cx.options.index_file.as_ref().filter(|_| applies(bundle)) else {
        return;
    };
    if read_label(text.lines().find(|line| line.contains(OPENSHIFT_VERSIONS))) == *fault {
        // The file is outside the bundle, so its place goes into the message.
        let line = text
            .find(OPENSHIFT_VERSIONS)
            .map(|at| {
                format!(
                    ":{}",
                    Source::new(path, text.clone().into()).locate(at..at).line()
                )
            })
            .unwrap_or_default();
        cx.report(None, format!("{path}{line}: {message}"));
    }
}

const INDEX_PATH_MISSING: Rule = Rule {
    id: "community/index-path-missing",
    severity: Severity::Warning,
    summary: "No Dockerfile is given to check the OpenShift label in",
    help: "pass `--optional-values index-path=bundle.Dockerfile`",
    check: Check::Bundle(|bundle, cx| {
        if applies(bundle) && cx.options.index_file.is_none() {
            cx.report(None, "the label `com.redhat.openshift.versions` was not checked, for want of `index-path`");
        }
    }),
    fails: &[&[BETA_CRD]],
    ..LABEL_RULE
};

const INDEX_PATH_UNREADABLE: Rule = Rule {
    id: "community/index-path-unreadable",
    summary: "The file that `index-path` names cannot be read",
    help: "give the Dockerfile's path from the working directory",
    check: Check::Bundle(|bundle, cx| {
        if let Some((_, Err(cause))) = cx.options.index_file.as_ref().filter(|_| applies(bundle)) {
            cx.report(None, format!("index-path: {cause}"));
        }
    }),
    fails: &[&[BETA_CRD, Edit::IndexFile(None)]],
    ..LABEL_RULE
};

const LABEL_MISSING: Rule = Rule {
    id: "community/label-missing",
    summary: "The Dockerfile has no `com.redhat.openshift.versions` label",
    check: Check::Bundle(|bundle, cx| {
        check_label(
            bundle,
            &Label::Missing,
            "there is no label `com.redhat.openshift.versions`",
            cx,
        )
    }),
    fails: &[&[BETA_CRD, Edit::IndexFile(Some("FROM scratch"))]],
    ..LABEL_RULE
};

const LABEL_INVALID: Rule = Rule {
    id: "community/label-invalid",
    summary: "The Dockerfile's `com.redhat.openshift.versions` label is malformed",
    check: Check::Bundle(|bundle, cx| {
        check_label(
            bundle,
            &Label::Invalid,
            "the first line with `com.redhat.openshift.versions` gives no range of versions",
            cx,
        )
    }),
    fails: &[
        &[
            BETA_CRD,
            Edit::IndexFile(Some("LABEL com.redhat.openshift.versions=v4.6-latest")),
        ],
        &[
            BETA_CRD,
            Edit::IndexFile(Some("# Set com.redhat.openshift.versions below.")),
        ],
    ],
    ..LABEL_RULE
};

const LABEL_TOO_HIGH: Rule = Rule {
    id: "community/label-too-high",
    summary: "The Dockerfile's `com.redhat.openshift.versions` label reaches 4.9, in a bundle with removed APIs",
    check: Check::Bundle(|bundle, cx| {
        check_label(
            bundle,
            &Label::TooHigh,
            "the label reaches OpenShift 4.9, which has removed APIs of this bundle",
            cx,
        )
    }),
    fails: &[
        &[
            BETA_CRD,
            Edit::IndexFile(Some("LABEL com.redhat.openshift.versions=v4.6")),
        ],
        &[
            BETA_CRD,
            Edit::IndexFile(Some("LABEL com.redhat.openshift.versions=v4.6-v4.9")),
        ],
    ],
    ..LABEL_RULE
};

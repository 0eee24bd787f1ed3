//! The label `com.redhat.openshift.versions`, in the Dockerfile that `index-path` names.

use super::has_apis_removed_in_4_9;
use crate::base::go::version;
use crate::base::location::Source;
use crate::lint::report::Severity;
use crate::lint::rule::IndexFile;
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::BETA_CRD;
use crate::olm::bundle::annotations::OPENSHIFT_VERSIONS;

/// The base of this file's rules.
const LABEL_RULE: Rule = Rule {
    when: When::Selected(&[Optional::Community]),
    reason: "A bundle with APIs that OpenShift 4.9 removed must stay out of the catalogs from \
             that release on.",
    help: "add `LABEL com.redhat.openshift.versions=v4.6-v4.8` to the Dockerfile that \
           `index-path` names",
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

pub(super) const INDEX_PATH_MISSING: Rule = Rule {
    id: "community/index-path-missing",
    severity: Severity::Warning,
    summary: "No Dockerfile is given to check the OpenShift label in",
    help: "pass `--optional-values index-path=bundle.Dockerfile`",
    check: Check::Bundle(index_path_missing),
    fails: &[&[BETA_CRD]],
    ..LABEL_RULE
};

fn index_path_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    if has_apis_removed_in_4_9(bundle) && cx.options.index_file.is_none() {
        let message = "the label `com.redhat.openshift.versions` was not checked, since \
                       `index-path` is not given";
        cx.report(None, message);
    }
}

pub(super) const INDEX_PATH_UNREADABLE: Rule = Rule {
    id: "community/index-path-unreadable",
    summary: "The file that `index-path` names cannot be read",
    help: "give the Dockerfile's path from the working directory",
    check: Check::Bundle(index_path_unreadable),
    fails: &[&[BETA_CRD, Edit::IndexFile(None)]],
    ..LABEL_RULE
};

fn index_path_unreadable(bundle: &Bundle, cx: &mut Context<'_>) {
    if has_apis_removed_in_4_9(bundle)
        && let Some(file) = &cx.options.index_file
        && let Err(cause) = &file.text
    {
        cx.report(None, format!("index-path: {cause}"));
    }
}

pub(super) const LABEL_MISSING: Rule = Rule {
    id: "community/label-missing",
    summary: "The Dockerfile has no `com.redhat.openshift.versions` label",
    check: Check::Bundle(label_missing),
    fails: &[&[BETA_CRD, Edit::IndexFile(Some("FROM scratch"))]],
    ..LABEL_RULE
};

fn label_missing(bundle: &Bundle, cx: &mut Context<'_>) {
    let message = "there is no label `com.redhat.openshift.versions`";
    report_if(bundle, LabelFault::Missing, message, cx);
}

pub(super) const LABEL_INVALID: Rule = Rule {
    id: "community/label-invalid",
    summary: "The Dockerfile's `com.redhat.openshift.versions` label is malformed",
    check: Check::Bundle(label_invalid),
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

fn label_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    let message = "the first line with `com.redhat.openshift.versions` gives no range of versions";
    report_if(bundle, LabelFault::Invalid, message, cx);
}

pub(super) const LABEL_TOO_HIGH: Rule = Rule {
    id: "community/label-too-high",
    summary: "The Dockerfile's `com.redhat.openshift.versions` label reaches 4.9, in a bundle \
              with removed APIs",
    check: Check::Bundle(label_too_high),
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

fn label_too_high(bundle: &Bundle, cx: &mut Context<'_>) {
    let message = "the label reaches OpenShift 4.9, which has removed APIs of this bundle";
    report_if(bundle, LabelFault::TooHigh, message, cx);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LabelFault {
    Missing,
    Invalid,
    TooHigh,
}

/// Reports the message if the bundle needs the label, and the label has this fault.
fn report_if(bundle: &Bundle, fault: LabelFault, message: &str, cx: &mut Context<'_>) {
    let Some(IndexFile {
        path,
        text: Ok(dockerfile),
    }) = &cx.options.index_file
    else {
        return;
    };
    if !has_apis_removed_in_4_9(bundle) || label_fault(dockerfile) != Some(fault) {
        return;
    }

    // The file is outside the bundle, so its place goes into the message.
    if let Some(offset) = dockerfile.find(OPENSHIFT_VERSIONS) {
        let source = Source::new(path, dockerfile.clone().into());
        let line = source.locate(offset..offset).line();
        cx.report(None, format!("{path}:{line}: {message}"));
    } else {
        cx.report(None, format!("{path}: {message}"));
    }
}

/// Reads the label as operator-sdk does: from the first line that mentions it, be that a comment.
fn label_fault(dockerfile: &str) -> Option<LabelFault> {
    let Some(line) = dockerfile
        .lines()
        .find(|line| line.contains(OPENSHIFT_VERSIONS))
    else {
        return Some(LabelFault::Missing);
    };

    let line = line.replace(['"', '\'', 'v'], "");
    let fields: Vec<&str> = line.split('=').collect();
    let last_release = match fields[..] {
        // `key==4.8` names one release.
        [_, _, only, ..] if !only.is_empty() => Some(only),
        // `key=4.6-4.8` is a range, and `key=4.6` one with no end.
        [_, range, ..] if range.len() >= 2 => range.split('-').nth(1),
        _ => return Some(LabelFault::Invalid),
    };
    let Some(last_release) = last_release else {
        return Some(LabelFault::TooHigh);
    };

    match version::lenient(last_release) {
        None => Some(LabelFault::Invalid),
        Some(last) if version::reaches(&last, 4, 9) => Some(LabelFault::TooHigh),
        Some(_) => None,
    }
}

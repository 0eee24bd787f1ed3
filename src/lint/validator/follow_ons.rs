//! One fault gives one finding. This is the only place where one finding hides another.
//!
//! A finding is hidden if an error explains it. That is so in three cases, each stated as data:
//! - its rule `yields_to` the error's rule;
//! - the finding itself `yields_to` the error's rule;
//! - the error's rule `finds_wrong_type`, and both are at the same value.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::location::Location;
use crate::lint::report::{Finding, Severity};
use crate::lint::rule::Rule;
use crate::lint::rules::rules;

/// `stays_an_error` says, of a rule's id, whether the user has left its errors as errors.
pub(super) fn remove_explained(findings: &mut Vec<Finding>, stays_an_error: impl Fn(&str) -> bool) {
    let errors: Vec<&Finding> = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error && stays_an_error(finding.rule))
        .collect();
    if errors.is_empty() {
        return;
    }

    let rules_by_id: BTreeMap<&str, &Rule> = rules().map(|rule| (rule.id, rule)).collect();
    let mut causes = Causes::default();
    for error in errors {
        causes.add(error, rules_by_id[error.rule]);
    }

    let is_explained = |finding: &mut Finding| causes.explain(finding, rules_by_id[finding.rule]);
    let mut hidden_fixes: BTreeMap<_, _> = findings
        .extract_if(.., is_explained)
        .filter_map(|hidden| Some((hidden.location?, hidden.fix?)))
        .collect();

    // An error that speaks for another at the same place is fixed in the same way.
    for finding in findings {
        if finding.fix.is_none()
            && rules_by_id[finding.rule].fix.is_some()
            && let Some(location) = &finding.location
        {
            finding.fix = hidden_fixes.remove(location);
        }
    }
}

/// The errors of a report, as far as they can explain other findings.
#[derive(Default)]
struct Causes {
    /// For each rule that failed, the files that it failed in. `None` is an error in no file.
    files_by_rule: BTreeMap<&'static str, BTreeSet<Option<String>>>,
    mistyped_values: BTreeSet<Location>,
}

impl Causes {
    fn add(&mut self, error: &Finding, rule: &Rule) {
        let files = self.files_by_rule.entry(rule.id).or_default();
        files.insert(file_of(error));

        if rule.finds_wrong_type
            && let Some(location) = error.location()
        {
            self.mistyped_values.insert(location.clone());
        }
    }

    fn explain(&self, finding: &Finding, rule: &Rule) -> bool {
        self.explain_by_rule(finding, rule)
            || finding.yields_to.iter().any(|cause| self.has_failed(cause))
            || (!rule.finds_wrong_type && self.is_at_mistyped_value(finding))
    }

    /// A rule that looks at one file at a time yields only in the file at fault.
    fn explain_by_rule(&self, finding: &Finding, rule: &Rule) -> bool {
        rule.yields_to.iter().any(|cause| {
            if rule.check.is_for_one_file() {
                self.has_failed_in(cause, file_of(finding))
            } else {
                self.has_failed(cause)
            }
        })
    }

    fn has_failed(&self, rule: &str) -> bool {
        self.files_by_rule.contains_key(rule)
    }

    /// An error in no file is about the whole bundle, so it counts in every file.
    fn has_failed_in(&self, rule: &str, file: Option<String>) -> bool {
        self.files_by_rule
            .get(rule)
            .is_some_and(|files| files.contains(&None) || files.contains(&file))
    }

    fn is_at_mistyped_value(&self, finding: &Finding) -> bool {
        finding
            .location()
            .is_some_and(|location| self.mistyped_values.contains(location))
    }
}

fn file_of(finding: &Finding) -> Option<String> {
    finding
        .location()
        .map(|location| location.file().to_owned())
}

//! One fault gives one finding.

use std::collections::BTreeSet;

use crate::base::location::Location;
use crate::lint::report::{Finding, Report, Severity};
use crate::lint::rule::Check;
use crate::lint::rules::rules;

/// Drops findings that only follow from an error: those of rules that yield to it, and those at a mistyped value.
pub(super) fn tell_each_fault_once(report: &mut Report, stays_an_error: impl Fn(&str) -> bool) {
    let file = |finding: &Finding| {
        finding
            .location()
            .map(|location| location.file().to_owned())
    };
    let errors = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error && stays_an_error(finding.rule));
    let failed: BTreeSet<(&str, Option<String>)> = errors
        .clone()
        .map(|finding| (finding.rule, file(finding)))
        .collect();
    // A rule that looks at one file at a time is silenced only in the file at fault; `None` stands for all files.
    let mut silenced = BTreeSet::new();
    for (cause, file) in &failed {
        for rule in rules().filter(|rule| rule.yields_to.contains(cause)) {
            silenced.insert((
                rule.id,
                file.clone().filter(|_| {
                    matches!(
                        rule.check,
                        Check::Crd(_) | Check::File(_) | Check::Object(_)
                    )
                }),
            ));
        }
    }
    let is_about_type = |rule: &str| rule.ends_with("-type-mismatch");
    let mistyped: BTreeSet<Location> = errors
        .filter(|finding| is_about_type(finding.rule))
        .filter_map(|finding| finding.location.clone())
        .collect();
    report.findings.retain(|finding| {
        let is_silenced = silenced.contains(&(finding.rule, None))
            || silenced.contains(&(finding.rule, file(finding)));
        let at_mistyped = finding
            .location()
            .is_some_and(|location| mistyped.contains(location));
        let is_explained = failed
            .iter()
            .any(|(cause, _)| finding.yields_to.contains(cause));
        !is_explained && !is_silenced && (is_about_type(finding.rule) || !at_mistyped)
    });
}

//! All that each rule's failing examples give: every finding, with its place, message and help.
//!
//! There is one snapshot for each group of rules. `make snapshots` accepts a deliberate change.

use std::collections::BTreeMap;

use super::case::Case;
use crate::base::location::Location;
use crate::lint::fix::Fix;
use crate::lint::report::{Finding, Report};
use crate::lint::rule::Rule;
use crate::lint::rules::rules;
use crate::yaml::edit::TextReplacement;

#[test]
fn failing_examples_give_the_recorded_findings() {
    let mut sorted: Vec<&Rule> = rules().collect();
    sorted.sort_by_key(|rule| rule.id);

    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for rule in sorted {
        let lines = groups.entry(rule.group()).or_default();
        for (position, example) in rule.fails.iter().enumerate() {
            lines.push(format!("# {}, example {}", rule.id, position + 1));
            lines.extend(report_lines(&Case::of_rule(rule, example).report()));
            lines.push(String::new());
        }
    }

    // Each group is compared, even after one has failed, so that a run shows every difference.
    let mut changed = Vec::new();
    for (group, lines) in groups {
        if std::panic::catch_unwind(|| assert_recorded(group, &lines.join("\n"))).is_err() {
            changed.push(group);
        }
    }
    assert!(
        changed.is_empty(),
        "the findings of these groups have changed: {changed:?}"
    );
}

fn assert_recorded(group: &str, text: &str) {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(group, text);
    });
}

fn report_lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in report.findings() {
        lines.extend(finding_lines(finding));
    }
    for (rule, reason) in report.not_run() {
        lines.push(format!("not run[{rule}]: {reason}"));
    }
    if let Some(prediction) = report.prediction {
        let phase = prediction.phase.unwrap_or("no phase");
        let reason = prediction.reason.unwrap_or("no reason");
        lines.push(format!("predicted: {phase}, {reason}"));
    }
    lines
}

fn finding_lines(finding: &Finding) -> Vec<String> {
    let mut lines = vec![format!(
        "{}[{}]: {}",
        finding.severity(),
        finding.rule(),
        finding.message()
    )];
    if let Some(location) = finding.location() {
        lines.push(format!("  at {}", place(location)));
    }
    for related in &finding.related {
        lines.push(format!(
            "  note: {}, at {}",
            related.note,
            place(&related.location)
        ));
    }
    lines.push(format!("  help: {}", finding.help()));
    if let Some(fix) = &finding.fix {
        lines.extend(fix_lines(fix));
    }
    lines
}

fn fix_lines(fix: &Fix) -> Vec<String> {
    let mut lines = vec![format!("  fix ({:?}): {}", fix.safety, fix.description)];
    for (file, replacements) in fix.replacements() {
        for TextReplacement { start, end, text } in replacements {
            let (start, end) = ((start.line, start.column), (end.line, end.column));
            lines.push(format!("    {file}: from {start:?} to {end:?}, {text:?}"));
        }
    }
    lines
}

/// The file, line and column, and the line's text with the marked part between guillemets.
fn place(location: &Location) -> String {
    let position = format!(
        "{}:{}:{}",
        location.file(),
        location.line(),
        location.column()
    );
    let Some(excerpt) = location.excerpt() else {
        return position;
    };
    let before = excerpt.before.trim_start();
    let after = excerpt.after.trim_end();
    format!("{position}  {before}«{}»{after}", excerpt.marked)
}

//! Findings as a compiler shows them. Colours are always written; the stream strips them where they are not wanted.

use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};
use anstyle::{AnsiColor, Style};

use super::Outcome;
use crate::base::error::Error;
use crate::base::location::Location;
use crate::base::wording::{count, printable};
use crate::lint::report::{Finding, Severity};
use crate::olm::install::prediction::Prediction;

pub(crate) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(crate) const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();
pub(crate) const BOLD: Style = Style::new().bold();

pub(crate) fn error(error: &Error) -> String {
    let help = crate::cli::hints::next_step(error)
        .map(|help| format!("\n  {CYAN}help{CYAN:#}: {}", printable(&help)))
        .unwrap_or_default();
    format!("{RED}error{RED:#}: {}{help}", printable(error.message()))
}

pub(crate) fn write_findings(
    outcome: &Outcome,
    width: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let renderer = Renderer::styled().term_width(width);
    outcome
        .findings()
        .iter()
        .try_for_each(|finding| writeln!(out, "{}\n", render(finding, outcome, &renderer)))
}

fn render(finding: &Finding, outcome: &Outcome, renderer: &Renderer) -> String {
    let level = if finding.severity() == Severity::Error {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let title = level
        .primary_title(printable(finding.message()))
        .id(finding.rule());
    let mut places = Places {
        outcome,
        corrections: Vec::new(),
    };
    let main = match finding.location() {
        Some(location) => places.add(title, location, AnnotationKind::Primary),
        None => title.element(Origin::path(printable(&outcome.target).into_owned())),
    };
    let mut groups = vec![main.element(Level::HELP.message(printable(finding.help())))];
    for (location, note) in &finding.related {
        groups.push(places.add(
            Level::NOTE.secondary_title(printable(note)),
            location,
            AnnotationKind::Context,
        ));
    }
    places
        .corrections
        .iter()
        .fold(renderer.render(&groups), |text, (shown, right)| {
            text.replacen(shown, right, 1)
        })
}

struct Places<'a> {
    outcome: &'a Outcome,
    /// The renderer counts columns in the excerpt, which may be shortened or escaped, so its headings are put right.
    corrections: Vec<(String, String)>,
}

impl Places<'_> {
    fn add<'a>(
        &mut self,
        title: Title<'a>,
        location: &Location,
        kind: AnnotationKind,
    ) -> Group<'a> {
        let path = self
            .outcome
            .path_on_disk(location.file())
            .unwrap_or_else(|| location.file().to_owned());
        let (path, line) = (printable(&path).into_owned(), location.line());
        let Some(excerpt) = location.excerpt() else {
            return title.element(Origin::path(path).line(line).char_column(location.column()));
        };
        let parts = [&excerpt.before, &excerpt.marked, &excerpt.after];
        let [before, marked, after] =
            parts.map(|part| printable(&part.replace('\t', " ")).into_owned());
        let heading = |column: usize| format!("{path}:{line}:{column}");
        self.corrections.push((
            heading(before.chars().count() + 1),
            heading(location.column()),
        ));
        let mark = kind.span(before.len()..before.len() + marked.len());
        title.element(
            Snippet::source([before, marked, after].concat())
                .path(path)
                .line_start(line)
                .annotation(mark),
        )
    }
}

/// One line for a target, and one for each check that could not be decided.
pub(crate) fn write_verdict(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let target = printable(&outcome.target);
    let Ok(report) = &outcome.result else {
        return writeln!(out, "{target}: {RED}not checked{RED:#}");
    };
    for (rule, reason) in report.not_run() {
        writeln!(out, "{CYAN}not run{CYAN:#}[{rule}]: {}", printable(reason))?;
    }
    if let Some(Prediction { phase, reason }) = report.prediction {
        let reason = reason
            .map(|reason| format!(", with the reason {reason}"))
            .unwrap_or_default();
        writeln!(
            out,
            "{BOLD}Predicted phase of the CSV{BOLD:#}: {}{reason}",
            phase.unwrap_or("none")
        )?;
    }
    let counts = [Severity::Error, Severity::Warning]
        .map(|severity| (report.count(severity), severity.name()));
    let counts: Vec<String> = counts
        .into_iter()
        .filter(|&(number, _)| number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    let (style, verdict) = if report.passed() {
        (GREEN, "passed")
    } else {
        (RED, "failed")
    };
    writeln!(
        out,
        "{target}: {style}{verdict}{style:#}{}",
        if counts.is_empty() {
            String::new()
        } else {
            format!(" with {}", counts.join(" and "))
        }
    )
}

/// For several targets, the totals and a count by rule; and what was left out.
pub(crate) fn write_summary(
    outcomes: &[Outcome],
    unselected: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
    let unread = outcomes
        .iter()
        .filter(|outcome| outcome.result.is_err())
        .count();
    if outcomes.len() > 1 {
        let mut by_rule: BTreeMap<(Severity, &str), usize> = BTreeMap::new();
        outcomes
            .iter()
            .flat_map(Outcome::findings)
            .for_each(|finding| {
                *by_rule
                    .entry((finding.severity(), finding.rule()))
                    .or_default() += 1
            });
        let mut rows = Vec::from_iter(by_rule);
        rows.sort_by_key(|&((severity, _), number)| std::cmp::Reverse((severity, number)));
        writeln!(out)?;
        for ((severity, rule), number) in rows {
            let style = if severity == Severity::Error {
                RED
            } else {
                YELLOW
            };
            writeln!(out, "{number:7}  {style}{severity:7}{style:#}  {rule}")?;
        }
        let unread_part = if unread > 0 {
            format!(", {unread} not checked")
        } else {
            String::new()
        };
        writeln!(
            out,
            "{BOLD}{} targets{BOLD:#}: {passed} passed, {} failed{unread_part}",
            outcomes.len(),
            outcomes.len() - passed - unread
        )?;
    }
    if !unselected.is_empty() && unread < outcomes.len() {
        writeln!(
            out,
            "Optional validators not run (see --select-optional): {}",
            unselected.join(", ")
        )?;
    }
    Ok(())
}

//! Findings as a compiler shows them. Colours are always written; the stream strips them where they are not wanted.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::Outcome;
use crate::error::Error;
use crate::report::{Finding, Severity};
use crate::source::Location;
use crate::wording::{count, printable};

pub(crate) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(crate) const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();
pub(crate) const BOLD: Style = Style::new().bold();

pub(crate) fn error(error: &Error) -> String {
    let help = error.help().map(|help| format!("\n  {CYAN}help{CYAN:#}: {}", printable(help))).unwrap_or_default();
    format!("{RED}error{RED:#}: {}{help}", printable(error.message()))
}

pub(crate) fn write_findings(outcome: &Outcome, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let renderer = Renderer::styled().term_width(width);
    outcome.findings().iter().try_for_each(|finding| writeln!(out, "{}\n", renderer.render(&groups(finding, outcome))))
}

fn groups<'a>(finding: &'a Finding, outcome: &Outcome) -> Vec<Group<'a>> {
    let level = if finding.severity() == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(printable(finding.message())).id(finding.rule());
    let mut main = match finding.location() {
        Some(location) => with_place(Group::with_title(title), location, AnnotationKind::Primary, outcome),
        None => title.element(Origin::path(printable(&outcome.target).into_owned())),
    };
    main = main.element(Level::HELP.message(printable(finding.help())));
    let related = finding.related.iter().map(|(location, note)| {
        with_place(
            Group::with_title(Level::NOTE.secondary_title(printable(note))),
            location,
            AnnotationKind::Context,
            outcome,
        )
    });
    [main].into_iter().chain(related).collect()
}

fn with_place<'a>(group: Group<'a>, location: &Location, kind: AnnotationKind, outcome: &Outcome) -> Group<'a> {
    let path = outcome.path_on_disk(location.file()).unwrap_or_else(|| location.file().to_owned());
    let group =
        group.element(Origin::path(printable(&path).into_owned()).line(location.line()).char_column(location.column()));
    let Some(excerpt) = location.excerpt() else { return group };
    let [before, marked, after] = [&excerpt.before, &excerpt.marked, &excerpt.after]
        .map(|part| printable(&part.replace('\t', "    ")).into_owned());
    let span = before.len()..before.len() + marked.len();
    group.element(
        Snippet::source(format!("{before}{marked}{after} ")).line_start(location.line()).annotation(kind.span(span)),
    )
}

/// One line for a target, and one for each check that could not be decided.
pub(crate) fn write_verdict(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let target = printable(&outcome.target);
    let Ok(report) = &outcome.result else { return writeln!(out, "{target}: {RED}not checked{RED:#}") };
    for (rule, reason) in report.not_run() {
        writeln!(out, "{CYAN}not run{CYAN:#}[{rule}]: {}", printable(reason))?;
    }
    let counts = [Severity::Error, Severity::Warning].map(|severity| (report.count(severity), severity.name()));
    let counts: Vec<String> =
        counts.into_iter().filter(|&(number, _)| number > 0).map(|(number, noun)| count(number, noun)).collect();
    let (style, verdict) = if report.passed() { (GREEN, "passed") } else { (RED, "failed") };
    writeln!(
        out,
        "{target}: {style}{verdict}{style:#}{}",
        if counts.is_empty() { String::new() } else { format!(" with {}", counts.join(" and ")) }
    )
}

//! Findings as a compiler shows them.
//!
//! Colours may always be written. The stream strips them where they are not wanted.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Message, Origin, Renderer, Snippet, Title};
use anstyle::{AnsiColor, Style};

use super::fixes;
use crate::base::error::Error;
use crate::base::location::Location;
use crate::base::wording::{count, printable};
use crate::cli::hints;
use crate::lint::fix::Safety;
use crate::lint::report::{Finding, Report, Severity};
use crate::olm::install::OlmVersion;
use crate::olm::install::prediction::Prediction;
use crate::olm::install::v1::heads::HeadVerdict;
use crate::workflow::check::Outcome;

pub(crate) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(crate) const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();
pub(crate) const BOLD: Style = Style::new().bold();

pub(crate) fn error(error: &Error) -> String {
    let heading = format!("{RED}error{RED:#}: {}", printable(error.message()));
    match hints::next_step(error) {
        Some(step) => format!("{heading}\n  {CYAN}help{CYAN:#}: {}", printable(&step)),
        None => heading,
    }
}

pub(crate) fn write_findings(
    outcome: &Outcome,
    renderer: &Renderer,
    out: &mut dyn Write,
) -> io::Result<()> {
    for finding in outcome.findings() {
        writeln!(out, "{}\n", render(finding, outcome, renderer))?;
    }
    Ok(())
}

fn render(finding: &Finding, outcome: &Outcome, renderer: &Renderer) -> String {
    let level = match finding.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level
        .primary_title(printable(finding.message()))
        .id(finding.rule());

    let mut snippets = Snippets {
        outcome,
        corrections: Vec::new(),
    };
    let main = match finding.location() {
        Some(location) => snippets.add(title, location, AnnotationKind::Primary),
        None => title.element(Origin::path(printable(&outcome.target).into_owned())),
    };

    let mut groups = vec![main.elements(advice(finding, outcome))];
    for related in &finding.related {
        let title = Level::NOTE.secondary_title(printable(&related.note));
        groups.push(snippets.add(title, &related.location, AnnotationKind::Context));
    }

    corrected(&renderer.render(&groups), &snippets.corrections)
}

/// The help, and what the fix does. Where the two say the same, only the fix is shown.
fn advice<'a>(finding: &'a Finding, outcome: &Outcome) -> Vec<Message<'a>> {
    let help = Level::HELP.message(printable(finding.help()));
    let Some(fix) = finding.fix.as_ref().filter(|_| outcome.is_on_disk()) else {
        return vec![help];
    };

    let level = Level::HELP.with_name(match fix.safety {
        Safety::Safe => "fix",
        Safety::Unsafe => "unsafe fix",
    });
    let of_fix = level.message(printable(&fix.description));
    if fix.description == finding.help() {
        return vec![of_fix];
    }
    vec![help, of_fix]
}

/// The headings stand in the text in the order of their corrections.
fn corrected(rendered: &str, corrections: &[HeadingCorrection]) -> String {
    let mut text = String::new();
    let mut rest = rendered;
    for correction in corrections {
        if let Some((before, after)) = rest.split_once(&correction.rendered) {
            text.push_str(before);
            text.push_str(&correction.right);
            rest = after;
        }
    }
    text + rest
}

/// The lines of source that one finding shows.
struct Snippets<'a> {
    outcome: &'a Outcome,
    corrections: Vec<HeadingCorrection>,
}

/// The renderer counts columns in the excerpt, which may be shortened or escaped, so its
/// `file:line:column` is put right afterwards.
struct HeadingCorrection {
    rendered: String,
    right: String,
}

impl Snippets<'_> {
    fn add<'a>(
        &mut self,
        title: Title<'a>,
        location: &Location,
        kind: AnnotationKind,
    ) -> Group<'a> {
        let on_disk = self.outcome.path_on_disk(location.file());
        let path = printable(on_disk.as_deref().unwrap_or(location.file())).into_owned();
        let line = location.line();
        let column = location.column();

        let Some(excerpt) = location.excerpt() else {
            return title.element(Origin::path(path).line(line).char_column(column));
        };
        let before = source_text(&excerpt.before);
        let marked = source_text(&excerpt.marked);
        let after = source_text(&excerpt.after);

        self.corrections.push(HeadingCorrection {
            rendered: format!("{path}:{line}:{}", before.chars().count() + 1),
            right: format!("{path}:{line}:{column}"),
        });

        let mark = kind.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source([before, marked, after].concat())
            .path(path)
            .line_start(line)
            .annotation(mark);
        title.element(snippet)
    }
}

fn source_text(text: &str) -> String {
    printable(&text.replace('\t', " ")).into_owned()
}

/// One line for a target, after one for each check that could not be decided.
pub(crate) fn write_verdict(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let target = printable(&outcome.target);
    let Ok(report) = &outcome.result else {
        return writeln!(out, "{target}: {RED}not checked{RED:#}");
    };

    for (rule, reason) in report.not_run() {
        writeln!(out, "{CYAN}not run{CYAN:#}[{rule}]: {}", printable(reason))?;
    }
    if let Some(prediction) = report.prediction {
        write_prediction(prediction, report.olm, out)?;
    }
    write_heads(&report.heads, out)?;

    if report.passed() {
        write!(out, "{target}: {GREEN}passed{GREEN:#}")?;
    } else {
        write!(out, "{target}: {RED}failed{RED:#}")?;
    }
    let counts = counts_by_severity(report);
    if !counts.is_empty() {
        write!(out, " with {}", counts.join(" and "))?;
    }
    writeln!(out)
}

fn write_prediction(
    prediction: Prediction,
    olm: OlmVersion,
    out: &mut dyn Write,
) -> io::Result<()> {
    let phase = prediction.phase.unwrap_or("none");
    let subject = match olm {
        OlmVersion::V0 => "phase of the CSV",
        OlmVersion::V1 => "condition of the ClusterExtension",
    };
    write!(out, "{BOLD}Predicted {subject}{BOLD:#}: {phase}")?;
    if let Some(reason) = prediction.reason {
        write!(out, ", with the reason {reason}")?;
    }
    writeln!(out)
}

/// The packages of a catalog, by whether OLM v1 can install their newest version.
fn write_heads(heads: &[HeadVerdict], out: &mut dyn Write) -> io::Result<()> {
    let headings = [
        (Some(true), "OLM v1 can install the newest version of"),
        (Some(false), "OLM v1 refuses the newest version of"),
        (None, "The entries do not show whether OLM v1 can install"),
    ];

    for (installs, heading) in headings {
        let mut packages: Vec<&str> = heads
            .iter()
            .filter(|head| head.is_newest && head.installs == installs)
            .map(|head| head.package.as_str())
            .collect();
        packages.dedup();

        if !packages.is_empty() {
            let number = count(packages.len(), "package");
            let names = packages.join(", ");
            writeln!(
                out,
                "{BOLD}{heading} {number}{BOLD:#}: {}",
                printable(&names)
            )?;
        }
    }
    Ok(())
}

/// Such as "2 errors" and "1 warning".
fn counts_by_severity(report: &Report) -> Vec<String> {
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning] {
        let number = report.count(severity);
        if number > 0 {
            counts.push(count(number, severity.name()));
        }
    }
    counts
}

/// What can be fixed, and the validators that were left out.
pub(crate) fn write_remarks(
    outcomes: &[Outcome],
    unselected: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    fixes::write_fixable(outcomes, out)?;

    let is_any_checked = outcomes.iter().any(|outcome| outcome.result.is_ok());
    if is_any_checked && !unselected.is_empty() {
        let names = unselected.join(", ");
        writeln!(
            out,
            "Optional validators not run (see --select-optional): {names}"
        )?;
    }
    Ok(())
}

/// For several targets: the remarks, a count by rule, and the totals.
pub(crate) fn write_summary(
    outcomes: &[Outcome],
    unselected: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out)?;
    write_remarks(outcomes, unselected, out)?;
    write_counts_by_rule(outcomes, out)?;
    write_totals(outcomes, out)
}

/// Errors first, and the most frequent of each severity first.
fn write_counts_by_rule(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let mut numbers: BTreeMap<(Severity, &str), usize> = BTreeMap::new();
    for finding in outcomes.iter().flat_map(Outcome::findings) {
        *numbers
            .entry((finding.severity(), finding.rule()))
            .or_default() += 1;
    }

    let mut rows: Vec<_> = numbers.into_iter().collect();
    rows.sort_by_key(|&((severity, _), number)| Reverse((severity, number)));

    for ((severity, rule), number) in rows {
        let style = match severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
        };
        writeln!(out, "{number:7}  {style}{severity:7}{style:#}  {rule}")?;
    }
    Ok(())
}

fn write_totals(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let total = outcomes.len();
    let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
    let unread = outcomes
        .iter()
        .filter(|outcome| outcome.result.is_err())
        .count();
    let failed = total - passed - unread;

    write!(
        out,
        "{BOLD}{total} targets{BOLD:#}: {passed} passed, {failed} failed"
    )?;
    if unread > 0 {
        write!(out, ", {unread} not checked")?;
    }
    writeln!(out)
}

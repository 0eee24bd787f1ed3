//! `-o json`. Fields may be added, but never removed or changed.

use std::io::{self, Write};

use serde::Serialize;

use super::Outcome;
use crate::base::location::Location;
use crate::base::wording::is_unsafe_to_show;
use crate::lint::report::Finding;

#[derive(Serialize)]
struct Run<'a> {
    passed: bool,
    bundles: Vec<Bundle<'a>>,
    unselected_validators: &'a [&'a str],
    /// Each as `file:line`.
    unused_exceptions: &'a [&'a str],
}

#[derive(Serialize)]
pub(crate) struct Bundle<'a> {
    target: &'a str,
    passed: bool,
    findings: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_run: Vec<NotRun<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prediction: Option<Prediction>,
}

#[derive(Serialize)]
struct Entry<'a> {
    rule: &'a str,
    severity: &'a str,
    message: &'a str,
    help: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct Prediction {
    phase: Option<&'static str>,
    reason: Option<&'static str>,
}

#[derive(Serialize)]
struct NotRun<'a> {
    rule: &'a str,
    reason: &'a str,
}

fn place(location: Option<&Location>) -> Place<'_> {
    Place {
        file: location.map(Location::file),
        line: location.map(Location::line),
        column: location.map(Location::column),
    }
}

fn entry(finding: &Finding) -> Entry<'_> {
    Entry {
        rule: finding.rule(),
        severity: finding.severity().name(),
        message: finding.message(),
        help: finding.help(),
        place: place(finding.location()),
        related: finding
            .related
            .iter()
            .map(|(location, message)| Related {
                message,
                place: place(Some(location)),
            })
            .collect(),
    }
}

pub(crate) fn bundle(outcome: &Outcome) -> Bundle<'_> {
    Bundle {
        target: &outcome.target,
        passed: outcome.passed(),
        findings: outcome.findings().iter().map(entry).collect(),
        not_run: outcome
            .not_run()
            .map(|(rule, reason)| NotRun { rule, reason })
            .collect(),
        error: outcome
            .result
            .as_ref()
            .err()
            .map(crate::cli::hints::one_line),
        prediction: outcome
            .result
            .as_ref()
            .ok()
            .and_then(|report| report.prediction)
            .map(|found| Prediction {
                phase: found.phase,
                reason: found.reason,
            }),
    }
}

pub(crate) fn write(
    outcomes: &[Outcome],
    unselected_validators: &[&str],
    unused_exceptions: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    write_value(
        &Run {
            passed: outcomes.iter().all(Outcome::passed),
            bundles: outcomes.iter().map(bundle).collect(),
            unselected_validators,
            unused_exceptions,
        },
        "  ",
        out,
    )
}

/// Writes any value as indented JSON in which nothing can drive a terminal.
pub(crate) fn write_value(
    value: &impl Serialize,
    indent: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    value.serialize(&mut serde_json::Serializer::with_formatter(
        Escaping(out),
        formatter,
    ))?;
    writeln!(out)
}

/// JSON must escape only the first 32 control characters. This escapes the rest; the serialiser writes whole characters.
pub(crate) struct Escaping<'a>(pub(crate) &'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            self.0.write_all(bytes)?;
        } else {
            for character in String::from_utf8_lossy(bytes).chars() {
                if is_unsafe_to_show(character) && character != '\n' {
                    write!(self.0, "\\u{:04x}", u32::from(character))?
                } else {
                    write!(self.0, "{character}")?
                }
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::report::Report;
    use crate::olm::install::prediction::Fate;

    /// The other fields are held by `tests/it/promises.rs`, which has no cluster.
    #[test]
    fn no_field_of_a_prediction_goes_away() {
        let written = |fate: Fate| {
            let report = Report {
                prediction: Some(fate.prediction()),
                ..Report::default()
            };
            let outcome = Outcome {
                target: String::new(),
                origins: Vec::new(),
                result: Ok(report),
            };
            serde_json::to_value(bundle(&outcome)).unwrap()["prediction"].to_string()
        };
        assert_eq!(
            written(Fate::PlanFails),
            r#"{"phase":"Pending","reason":"RequirementsNotMet"}"#
        );
        assert_eq!(written(Fate::NoPlan), r#"{"phase":null,"reason":null}"#);
    }
}

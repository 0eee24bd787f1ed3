//! `-o json`. Fields may be added, but never removed or changed.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::location::Location;
use crate::base::wording::is_unsafe_to_show;
use crate::cli::hints;
use crate::lint::fix::{Fix, Safety};
use crate::lint::report::Finding;
use crate::workflow::check::Outcome;

#[derive(Serialize)]
struct JsonReport<'a> {
    passed: bool,
    bundles: Vec<JsonTarget<'a>>,
    unselected_validators: &'a [&'a str],
    /// Each as `file:line`.
    unused_exceptions: &'a [&'a str],
}

#[derive(Serialize)]
pub(crate) struct JsonTarget<'a> {
    target: &'a str,
    passed: bool,
    findings: Vec<JsonFinding<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_run: Vec<JsonNotRun<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prediction: Option<JsonPrediction>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    heads: Vec<JsonHead<'a>>,
}

#[derive(Serialize)]
struct JsonHead<'a> {
    package: &'a str,
    bundle: &'a str,
    channels: &'a [String],
    is_newest: bool,
    installs: Option<bool>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    severity: &'a str,
    message: &'a str,
    help: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<JsonRelated<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<JsonFix<'a>>,
}

#[derive(Serialize)]
struct JsonFix<'a> {
    message: &'a str,
    safe: bool,
    edits: Vec<JsonEdit<'a>>,
}

#[derive(Serialize)]
struct JsonEdit<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    text: String,
}

#[derive(Serialize)]
struct JsonPlace<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
}

#[derive(Serialize)]
struct JsonPrediction {
    phase: Option<&'static str>,
    reason: Option<&'static str>,
}

#[derive(Serialize)]
struct JsonNotRun<'a> {
    rule: &'a str,
    reason: &'a str,
}

impl<'a> JsonPlace<'a> {
    fn of(location: Option<&'a Location>) -> Self {
        Self {
            file: location.map(Location::file),
            line: location.map(Location::line),
            column: location.map(Location::column),
        }
    }
}

impl<'a> JsonFinding<'a> {
    fn of(finding: &'a Finding) -> Self {
        let mut related = Vec::new();
        for place in &finding.related {
            related.push(JsonRelated {
                message: &place.note,
                place: JsonPlace::of(Some(&place.location)),
            });
        }

        Self {
            rule: finding.rule(),
            severity: finding.severity().name(),
            message: finding.message(),
            help: finding.help(),
            place: JsonPlace::of(finding.location()),
            related,
            fix: finding.fix.as_deref().map(JsonFix::of),
        }
    }
}

impl<'a> JsonFix<'a> {
    fn of(fix: &'a Fix) -> Self {
        let mut edits = Vec::new();
        for (file, replacements) in fix.replacements() {
            edits.extend(replacements.into_iter().map(|replacement| JsonEdit {
                file,
                line: replacement.start.line,
                column: replacement.start.column,
                end_line: replacement.end.line,
                end_column: replacement.end.column,
                text: replacement.text,
            }));
        }

        Self {
            message: &fix.description,
            safe: fix.safety == Safety::Safe,
            edits,
        }
    }
}

/// One target's entry, which `build` prints too.
pub(crate) fn bundle(outcome: &Outcome) -> JsonTarget<'_> {
    let mut entry = JsonTarget {
        target: &outcome.target,
        passed: outcome.passed(),
        findings: outcome.findings().iter().map(JsonFinding::of).collect(),
        not_run: Vec::new(),
        error: None,
        prediction: None,
        heads: Vec::new(),
    };
    for (rule, reason) in outcome.not_run() {
        entry.not_run.push(JsonNotRun { rule, reason });
    }

    match &outcome.result {
        Ok(report) => {
            entry.prediction = report.prediction.map(|prediction| JsonPrediction {
                phase: prediction.phase,
                reason: prediction.reason,
            });
            entry.heads.extend(report.heads.iter().map(|head| JsonHead {
                package: &head.package,
                bundle: &head.bundle,
                channels: &head.channels,
                is_newest: head.is_newest,
                installs: head.installs,
            }));
        }
        Err(error) => entry.error = Some(hints::one_line(error)),
    }
    entry
}

pub(crate) fn write(
    outcomes: &[Outcome],
    unselected_validators: &[&str],
    unused_exceptions: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    let report = JsonReport {
        passed: outcomes.iter().all(Outcome::passed),
        bundles: outcomes.iter().map(bundle).collect(),
        unselected_validators,
        unused_exceptions,
    };
    write_value(&report, "  ", out)
}

/// Writes any value as indented JSON in which nothing can drive a terminal.
pub(crate) fn write_value(
    value: &impl Serialize,
    indent: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(Escaping(out), formatter);
    value.serialize(&mut serializer)?;
    writeln!(out)
}

/// JSON must escape only the first 32 control characters. This escapes the rest.
///
/// Each write must be of whole characters, as the serialiser's are.
pub(crate) struct Escaping<'a>(pub(crate) &'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            self.0.write_all(bytes)?;
            return Ok(bytes.len());
        }

        for character in String::from_utf8_lossy(bytes).chars() {
            if is_unsafe_to_show(character) && character != '\n' {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(self.0, "{character}")?;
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
    use crate::olm::install::OlmVersion;
    use crate::olm::install::prediction::Fate;

    /// The other fields are held by `tests/it/promises.rs`, which has no cluster.
    #[test]
    fn no_field_of_a_prediction_goes_away() {
        let written = |fate: Fate| {
            let mut report = Report::default();
            report.prediction = Some(fate.prediction(OlmVersion::V0));
            let outcome = Outcome {
                target: String::new(),
                origins: Vec::new().into(),
                is_catalog: false,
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

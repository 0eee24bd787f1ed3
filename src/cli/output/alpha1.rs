//! `-o json-alpha1`, in operator-sdk's shape.

use std::io::{self, Write};

use serde::Serialize;

use super::{Outcome, json};
use crate::lint::report::{Finding, Severity};

#[derive(Serialize)]
struct Document {
    passed: bool,
    /// Null, and not an empty list, if there is nothing to say.
    outputs: Option<Vec<Output>>,
}

#[derive(Serialize)]
struct Output {
    r#type: &'static str,
    message: String,
}

fn output(severity: Severity, text: &str) -> Output {
    Output {
        r#type: severity.name(),
        message: format!(
            "{}: {text}",
            if severity == Severity::Error {
                "Error"
            } else {
                "Warning"
            }
        ),
    }
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let mut outputs = Vec::new();
    for outcome in outcomes {
        let mut findings: Vec<&Finding> = outcome.findings().iter().collect();
        findings.sort_by_key(|finding| finding.severity());
        let target = if outcomes.len() > 1 {
            format!("{}: ", outcome.target)
        } else {
            String::new()
        };
        outputs.extend(findings.iter().map(|finding| {
            let place = finding
                .location()
                .map(|location| format!("{location}: "))
                .unwrap_or_default();
            output(
                finding.severity(),
                &format!("{target}{place}{} [{}]", finding.message(), finding.rule()),
            )
        }));
        outputs.extend(
            outcome
                .result
                .as_ref()
                .err()
                .map(|error| output(Severity::Error, &crate::cli::hints::one_line(error))),
        );
    }
    let passed = outcomes.iter().all(Outcome::passed);
    json::write_value(
        &Document {
            passed,
            outputs: Some(outputs).filter(|outputs| !outputs.is_empty()),
        },
        "    ",
        out,
    )
}

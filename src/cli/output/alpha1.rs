//! `-o json-alpha1`, in operator-sdk's shape.

use std::io::{self, Write};

use serde::Serialize;

use super::json;
use crate::cli::hints;
use crate::lint::report::{Finding, Severity};
use crate::workflow::check::Outcome;

#[derive(Serialize)]
struct Alpha1Report {
    passed: bool,
    /// Null, and not an empty list, if there is nothing to say.
    outputs: Option<Vec<Alpha1Output>>,
}

#[derive(Serialize)]
struct Alpha1Output {
    r#type: &'static str,
    message: String,
}

impl Alpha1Output {
    fn new(severity: Severity, text: &str) -> Self {
        let heading = match severity {
            Severity::Error => "Error",
            Severity::Warning => "Warning",
        };
        Self {
            r#type: severity.name(),
            message: format!("{heading}: {text}"),
        }
    }
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let mut outputs = Vec::new();
    for outcome in outcomes {
        // operator-sdk gives its warnings first.
        let mut findings: Vec<&Finding> = outcome.findings().iter().collect();
        findings.sort_by_key(|finding| finding.severity());

        for finding in findings {
            let mut text = describe(finding);
            if outcomes.len() > 1 {
                text = format!("{}: {text}", outcome.target);
            }
            outputs.push(Alpha1Output::new(finding.severity(), &text));
        }
        if let Err(error) = &outcome.result {
            outputs.push(Alpha1Output::new(Severity::Error, &hints::one_line(error)));
        }
    }

    let report = Alpha1Report {
        passed: outcomes.iter().all(Outcome::passed),
        outputs: if outputs.is_empty() {
            None
        } else {
            Some(outputs)
        },
    };
    json::write_value(&report, "    ", out)
}

fn describe(finding: &Finding) -> String {
    let text = format!("{} [{}]", finding.message(), finding.rule());
    match finding.location() {
        Some(location) => format!("{location}: {text}"),
        None => text,
    }
}

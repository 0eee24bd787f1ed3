//! `-o junit`: a suite for each target and a case for each finding. Only errors fail.

use std::io::{self, Write};

use crate::base::wording::printable;
use crate::cli::hints;
use crate::lint::report::{Finding, Severity};
use crate::workflow::check::Outcome;

struct TestCase {
    name: String,
    /// The XML inside the element. A case that passes may have none.
    body: String,
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<testsuites name="olm-bundle" {}>"#,
        counts(outcomes)
    )?;
    for outcome in outcomes {
        write_suite(outcome, out)?;
    }
    writeln!(out, "</testsuites>")
}

fn write_suite(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let target = escaped(&outcome.target);
    let counts = counts(std::slice::from_ref(outcome));
    let skipped = outcome.not_run().count();
    writeln!(
        out,
        r#"  <testsuite name="{target}" {counts} skipped="{skipped}">"#
    )?;

    for TestCase { name, body } in cases(outcome) {
        let name = escaped(&name);
        writeln!(
            out,
            r#"    <testcase classname="{target}" name="{name}">{body}</testcase>"#
        )?;
    }
    writeln!(out, "  </testsuite>")
}

fn cases(outcome: &Outcome) -> Vec<TestCase> {
    let mut cases = Vec::new();

    // A suite with no case would not be shown at all.
    if let Err(error) = &outcome.result {
        cases.push(TestCase {
            name: "read".to_owned(),
            body: format!(r#"<error message="{}"/>"#, escaped(&hints::one_line(error))),
        });
    } else if outcome.findings().is_empty() {
        cases.push(TestCase {
            name: "valid".to_owned(),
            body: String::new(),
        });
    }

    for finding in outcome.findings() {
        cases.push(case_of(finding, &outcome.place_of(finding)));
    }
    for (rule, reason) in outcome.not_run() {
        cases.push(TestCase {
            name: rule.to_owned(),
            body: format!(r#"<skipped message="{}"/>"#, escaped(reason)),
        });
    }
    cases
}

fn case_of(finding: &Finding, place: &str) -> TestCase {
    let rule = finding.rule();
    let message = escaped(finding.message());
    let text = format!(
        "{}: {message}\nhelp: {}",
        escaped(place),
        escaped(finding.help())
    );

    let body = match finding.severity() {
        Severity::Error => {
            format!(r#"<failure type="{rule}" message="{message}">{text}</failure>"#)
        }
        Severity::Warning => format!("<system-out>warning: {text}</system-out>"),
    };
    TestCase {
        name: format!("{rule} at {place}"),
        body,
    }
}

/// The attributes that count the cases of these targets.
fn counts(outcomes: &[Outcome]) -> String {
    let mut tests = 0;
    let mut failures = 0;
    let mut errors = 0;
    for outcome in outcomes {
        tests += outcome.findings().len().max(1) + outcome.not_run().count();
        match &outcome.result {
            Ok(report) => failures += report.count(Severity::Error),
            Err(_) => errors += 1,
        }
    }
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#)
}

/// Also free of the characters that XML forbids, which are all control characters.
fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

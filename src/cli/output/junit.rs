//! `-o junit`: a suite for each target and a case for each finding. Only errors fail.

use std::io::{self, Write};

use super::Outcome;
use crate::base::wording::printable;
use crate::lint::report::Severity;

/// Also free of the characters that XML forbids, which are all control characters.
fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// The attributes that count the cases of these targets.
fn counts(outcomes: &[Outcome]) -> String {
    let sum = |count: fn(&Outcome) -> usize| outcomes.iter().map(count).sum::<usize>();
    let tests = sum(|outcome| outcome.findings().len().max(1) + outcome.not_run().count());
    let failures = sum(|outcome| {
        outcome
            .result
            .as_ref()
            .map_or(0, |report| report.count(Severity::Error))
    });
    format!(
        r#"tests="{tests}" failures="{failures}" errors="{}""#,
        sum(|outcome| outcome.result.is_err().into())
    )
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<testsuites name="olm-bundle" {}>"#,
        counts(outcomes)
    )?;
    for outcome in outcomes {
        let target = escaped(&outcome.target);
        writeln!(
            out,
            r#"  <testsuite name="{target}" {} skipped="{}">"#,
            counts(std::slice::from_ref(outcome)),
            outcome.not_run().count()
        )?;
        let mut case = |name: &str, body: String| {
            writeln!(
                out,
                r#"    <testcase classname="{target}" name="{}">{body}</testcase>"#,
                escaped(name)
            )
        };
        match &outcome.result {
            Err(error) => case(
                "read",
                format!(
                    r#"<error message="{}"/>"#,
                    escaped(&crate::cli::hints::one_line(error))
                ),
            )?,
            Ok(report) if report.findings().is_empty() => case("valid", String::new())?,
            Ok(_) => {}
        }
        for finding in outcome.findings() {
            let (message, place) = (escaped(finding.message()), outcome.place_of(finding));
            let text = format!(
                "{}: {message}\nhelp: {}",
                escaped(&place),
                escaped(finding.help())
            );
            let body = match finding.severity() {
                Severity::Error => {
                    format!(
                        r#"<failure type="{}" message="{message}">{text}</failure>"#,
                        finding.rule()
                    )
                }
                Severity::Warning => format!("<system-out>warning: {text}</system-out>"),
            };
            case(&format!("{} at {place}", finding.rule()), body)?;
        }
        outcome.not_run().try_for_each(|(rule, reason)| {
            case(rule, format!(r#"<skipped message="{}"/>"#, escaped(reason)))
        })?;
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

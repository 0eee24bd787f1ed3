//! `-o sarif`: SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::Outcome;
use super::json::write_value;
use crate::base::location::Location;
use crate::lint::report::Finding;
use crate::lint::rules::rules;

const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'static str,
    invocations: [Value; 1],
    results: Results<'a>,
}

/// Written one by one, since a large batch has many.
struct Results<'a>(&'a [Outcome]);

impl Serialize for Results<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().flat_map(|outcome| {
            outcome
                .findings()
                .iter()
                .map(move |finding| result(finding, outcome))
        }))
    }
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let fired: BTreeSet<&str> = outcomes
        .iter()
        .flat_map(Outcome::findings)
        .map(Finding::rule)
        .collect();
    let described = rules().filter(|rule| fired.contains(rule.id)).map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.reason},
            "help": {"text": rule.help},
            "defaultConfiguration": {"level": rule.severity.name()},
        })
    });
    let failures = outcomes
        .iter()
        .filter_map(|outcome| outcome.result.as_ref().err())
        .map(|error| json!({"level": "error", "message": message(&crate::cli::hints::one_line(error))}));
    let not_run = outcomes.iter().flat_map(|outcome| {
        outcome.not_run().map(|(rule, reason)| json!({"level": "note", "message": message(&format!("{}: {rule} was not run: {reason}", outcome.target))}))
    });
    let run = Run {
        tool: json!({"driver": {"name": "olm-bundle", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(described)}}),
        column_kind: "unicodeCodePoints",
        invocations: [json!({
            "executionSuccessful": outcomes.iter().all(|outcome| outcome.result.is_ok()),
            "toolExecutionNotifications": Vec::from_iter(failures.chain(not_run)),
        })],
        results: Results(outcomes),
    };
    write_value(
        &Log {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            version: "2.1.0",
            runs: [run],
        },
        "  ",
        out,
    )
}

fn result(finding: &Finding, outcome: &Outcome) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, (location, note))| {
        json!({"id": id, "message": message(note), "physicalLocation": physical(Some(location), outcome)})
    });
    json!({
        "ruleId": finding.rule(),
        "level": finding.severity().name(),
        "message": message(&format!("{}\nhelp: {}", finding.message(), finding.help())),
        "locations": [{"physicalLocation": physical(finding.location(), outcome), "logicalLocations": [{"name": outcome.target}]}],
        "relatedLocations": Vec::from_iter(related),
    })
}

/// Code scanning refuses a result with no place, so one with no file gets the bundle's directory.
fn physical(location: Option<&Location>, outcome: &Outcome) -> Value {
    let file = location.map_or("", Location::file);
    let path = outcome
        .path_on_disk(file)
        .unwrap_or_else(|| file.to_owned());
    let scheme = match (Path::new(&path).is_absolute(), path.starts_with('/')) {
        (true, true) => "file://",
        (true, false) => "file:///",
        (false, _) => "",
    };
    let uri = format!(
        "{scheme}{}",
        utf8_percent_encode(if path.is_empty() { "." } else { &path }, IN_PATHS)
    );
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": location.map_or(1, Location::line), "startColumn": location.map_or(1, Location::column)}})
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

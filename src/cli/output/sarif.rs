//! `-o sarif`: SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::ser::SerializeSeq;
use serde_json::{Value, json};

use super::json::write_value;
use crate::base::location::Location;
use crate::cli::hints;
use crate::lint::fix::{Fix, Safety};
use crate::lint::report::Finding;
use crate::lint::rule::Rule;
use crate::lint::rules::rules;
use crate::workflow::check::Outcome;
use crate::yaml::edit::TextReplacement;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct SarifLog<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRun<'a> {
    tool: Value,
    column_kind: &'static str,
    invocations: [Value; 1],
    results: SarifResults<'a>,
}

/// Written one by one, since a large batch has many.
struct SarifResults<'a> {
    outcomes: &'a [Outcome],
}

impl Serialize for SarifResults<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut results = serializer.serialize_seq(None)?;
        for outcome in self.outcomes {
            for finding in outcome.findings() {
                results.serialize_element(&result(finding, outcome))?;
            }
        }
        results.end()
    }
}

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let run = SarifRun {
        tool: tool(outcomes),
        column_kind: "unicodeCodePoints",
        invocations: [invocation(outcomes)],
        results: SarifResults { outcomes },
    };
    let log = SarifLog {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    };
    write_value(&log, "  ", out)
}

/// This program, with the rules that have findings.
fn tool(outcomes: &[Outcome]) -> Value {
    let fired: BTreeSet<&str> = outcomes
        .iter()
        .flat_map(Outcome::findings)
        .map(Finding::rule)
        .collect();
    let descriptions: Vec<Value> = rules()
        .filter(|rule| fired.contains(rule.id))
        .map(description)
        .collect();

    json!({"driver": {
        "name": "olm-bundle",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": descriptions,
    }})
}

fn description(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.reason},
        "help": {"text": rule.help},
        "defaultConfiguration": {"level": rule.severity.name()},
    })
}

/// The targets that could not be read, and the checks that could not be decided.
fn invocation(outcomes: &[Outcome]) -> Value {
    let mut notifications = Vec::new();
    for outcome in outcomes {
        if let Err(error) = &outcome.result {
            let text = hints::one_line(error);
            notifications.push(json!({"level": "error", "message": message(&text)}));
        }
    }
    for outcome in outcomes {
        for (rule, reason) in outcome.not_run() {
            let text = format!("{}: {rule} was not run: {reason}", outcome.target);
            notifications.push(json!({"level": "note", "message": message(&text)}));
        }
    }

    json!({
        "executionSuccessful": outcomes.iter().all(|outcome| outcome.result.is_ok()),
        "toolExecutionNotifications": notifications,
    })
}

fn result(finding: &Finding, outcome: &Outcome) -> Value {
    let mut related_locations = Vec::new();
    for (id, related) in finding.related.iter().enumerate() {
        related_locations.push(json!({
            "id": id,
            "message": message(&related.note),
            "physicalLocation": physical_location(Some(&related.location), outcome),
        }));
    }

    let mut result = json!({
        "ruleId": finding.rule(),
        "level": finding.severity().name(),
        "message": message(&format!("{}\nhelp: {}", finding.message(), finding.help())),
        "locations": [{
            "physicalLocation": physical_location(finding.location(), outcome),
            "logicalLocations": [{"name": outcome.target}],
        }],
        "relatedLocations": related_locations,
    });
    if let Some(fix) = &finding.fix {
        result["fixes"] = json!([proposed_fix(fix, outcome)]);
    }
    result
}

fn proposed_fix(fix: &Fix, outcome: &Outcome) -> Value {
    let mut changes = Vec::new();
    for (file, replacements) in fix.replacements() {
        changes.push(json!({
            "artifactLocation": artifact_location(file, outcome),
            "replacements": replacements.iter().map(replacement).collect::<Value>(),
        }));
    }

    json!({
        "description": message(&fix.description),
        "artifactChanges": changes,
        "properties": {"safe": fix.safety == Safety::Safe},
    })
}

fn replacement(TextReplacement { start, end, text }: &TextReplacement) -> Value {
    json!({
        "deletedRegion": {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
        "insertedContent": {"text": text},
    })
}

fn artifact_location(file: &str, outcome: &Outcome) -> Value {
    let on_disk = outcome.path_on_disk(file);
    json!({"uri": uri(on_disk.as_deref().unwrap_or(file))})
}

/// Code scanning refuses a result with no place, so one with no file gets the bundle's directory.
fn physical_location(location: Option<&Location>, outcome: &Outcome) -> Value {
    let file = location.map_or("", Location::file);
    json!({
        "artifactLocation": artifact_location(file, outcome),
        "region": {
            "startLine": location.map_or(1, Location::line),
            "startColumn": location.map_or(1, Location::column),
        },
    })
}

fn uri(path: &str) -> String {
    if path.is_empty() {
        return ".".to_owned();
    }

    let encoded = utf8_percent_encode(path, ESCAPED_IN_PATHS);
    if !Path::new(path).is_absolute() {
        encoded.to_string()
    } else if path.starts_with('/') {
        format!("file://{encoded}")
    } else {
        // A Windows path starts with its drive.
        format!("file:///{encoded}")
    }
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": escaped})
}

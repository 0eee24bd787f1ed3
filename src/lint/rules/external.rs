//! The results of the user's own validators, in operator-sdk's protocol.

use serde_json::{Map, Value};

use super::shared::prelude::*;
use crate::lint::facts::ExternalRun;
use crate::yaml::same_ignoring_case;

pub(super) const RULES: &[Rule] = &[FINDING, FAILED];

/// Each message, and whether it is an error.
fn read_output(run: &ExternalRun) -> Result<Vec<(String, bool)>, String> {
    let first = serde_json::Deserializer::from_slice(run.output.as_ref()?)
        .into_iter::<Value>()
        .next();
    let result = first
        .ok_or("printed nothing")?
        .map_err(|cause| format!("did not print JSON ({cause})"))?;
    let [name, errors, warnings] = fields(&result, ["name", "errors", "warnings"])?;
    let name = Some(text(name)?)
        .filter(|name| !name.is_empty())
        .unwrap_or(&run.program);
    let mut messages = Vec::new();
    for (entries, is_error) in [(errors, true), (warnings, false)] {
        let entries = if entries.is_null() {
            &[][..]
        } else {
            entries
                .as_array()
                .ok_or("printed `errors` or `warnings` that are not a list")?
        };
        for entry in entries {
            let [kind, level, field, value, detail] =
                fields(entry, ["type", "level", "field", "badValue", "detail"])?;
            let value = if value.is_null() || value == "" {
                String::new()
            } else {
                format!("value {value}")
            };
            let (kind, _, detail) = (text(kind)?, text(level)?, text(detail)?);
            let parts = [
                name,
                text(field)?,
                &value,
                if detail.is_empty() { kind } else { detail },
            ];
            messages.push((
                parts
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(": "),
                is_error,
            ));
        }
    }
    Ok(messages)
}

/// The values of these keys, in any case. No other key is allowed.
fn fields<'a, const N: usize>(
    object: &'a Value,
    names: [&str; N],
) -> Result<[&'a Value; N], String> {
    let entries: Option<&Map<String, Value>> = if object.is_null() {
        None
    } else {
        Some(
            object
                .as_object()
                .ok_or("printed something other than an object")?,
        )
    };
    let mut values = [&Value::Null; N];
    for (key, value) in entries.into_iter().flatten() {
        let position = names.iter().position(|name| same_ignoring_case(key, name));
        values[position.ok_or_else(|| format!("printed the unknown key {}", quote(key)))?] = value;
    }
    Ok(values)
}

fn text(value: &Value) -> Result<&str, String> {
    if value.is_null() {
        Ok("")
    } else {
        value.as_str().ok_or_else(|| {
            format!(
                "printed {} where a string belongs",
                quote(&value.to_string())
            )
        })
    }
}

const FINDING: Rule = Rule {
    id: "external/finding",
    summary: "An external validator reports a fault",
    reason: "It is an error or a warning by the list that it is in.",
    help: "see that validator's documentation",
    check: Check::External(|run, cx| {
        for (message, is_error) in read_output(run).unwrap_or_default() {
            cx.report(None, message).error_if(is_error);
        }
    }),
    fails: &[
        &[Edit::External(
            r#"{"name": "house-rules", "errors": [{"field": "spec.maturity", "detail": "must be stable"}]}"#,
        )],
        &[Edit::External(r#"{"Warnings": [{}]} and more"#)],
    ],
    passes: &[&[Edit::External(r#"{"name": "house-rules"}"#)]],
    ..Rule::ERROR
};

const FAILED: Rule = Rule {
    id: "external/failed",
    summary: "An external validator did not give a result",
    reason: "What it should have checked is unchecked. The other findings are kept.",
    help: "it must exit with 0, in time, and print one JSON object with `name`, `errors` and `warnings`",
    check: Check::External(|run, cx| {
        if let Err(cause) = read_output(run) {
            cx.report(
                None,
                format!("the validator {} {cause}", quote(&run.program)),
            );
        }
    }),
    fails: &[
        &[Edit::External(r#"{"passed": true, "outputs": null}"#)],
        &[Edit::External("")],
        &[Edit::External("ok")],
        &[Edit::External(r#"{"errors": [{"detail": 1}]}"#)],
    ],
    passes: FINDING.passes,
    ..Rule::ERROR
};

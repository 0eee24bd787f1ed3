//! `external/*`: the results of the user's own validators, in operator-sdk's protocol.

use serde_json::Value;

use super::shared::prelude::*;
use crate::base::go::json::check_record;
use crate::lint::facts::ExternalRun;
use crate::yaml::same_ignoring_case;

pub(super) const RULES: &[Rule] = &[FINDING, FAILED];

const FINDING: Rule = Rule {
    id: "external/finding",
    summary: "An external validator reports a fault",
    reason: "It is an error or a warning by the list that it is in.",
    help: "see that validator's documentation",
    check: Check::External(finding),
    fails: &[
        &[Edit::External(concat!(
            r#"{"name": "house-rules", "#,
            r#""errors": [{"field": "spec.maturity", "detail": "must be stable"}]}"#
        ))],
        &[Edit::External(r#"{"Warnings": [{}]} and more"#)],
    ],
    passes: &[&[Edit::External(r#"{"name": "house-rules"}"#)]],
    ..Rule::ERROR
};

fn finding(run: &ExternalRun, cx: &mut Context<'_>) {
    // Output that cannot be read is reported by `external/failed`.
    let Ok(verdict) = read_verdict(run) else {
        return;
    };

    for message in verdict.errors {
        cx.report(None, message);
    }
    for message in verdict.warnings {
        cx.report(None, message).error_if(false);
    }
}

const FAILED: Rule = Rule {
    id: "external/failed",
    summary: "An external validator did not give a result",
    reason: "What it should have checked is unchecked. The other findings are kept.",
    help: "it must exit with 0, in time, and print one JSON object with `name`, `errors` and \
           `warnings`",
    check: Check::External(failed),
    fails: &[
        &[Edit::External(r#"{"passed": true, "outputs": null}"#)],
        &[Edit::External("")],
        &[Edit::External("ok")],
        &[Edit::External(r#"{"errors": [{"detail": 1}]}"#)],
    ],
    passes: FINDING.passes,
    ..Rule::ERROR
};

fn failed(run: &ExternalRun, cx: &mut Context<'_>) {
    if let Err(cause) = read_verdict(run) {
        let program = quote(&run.program);
        cx.report(None, format!("the validator {program} {cause}"));
    }
}

/// The messages that a validator gave.
struct ExternalVerdict {
    errors: Vec<String>,
    warnings: Vec<String>,
}

/// Reads the first JSON value of the output. An error says what the validator did instead, as the
/// rest of a sentence.
fn read_verdict(run: &ExternalRun) -> Result<ExternalVerdict, String> {
    let output = run.output.as_ref()?;
    check_record(output, "printed a text that").map_err(|error| error.message().to_owned())?;
    let mut values = serde_json::Deserializer::from_slice(output).into_iter::<Value>();
    let result = match values.next() {
        Some(Ok(result)) => result,
        Some(Err(cause)) => return Err(format!("did not print JSON ({cause})")),
        None => return Err("printed nothing".into()),
    };

    let [name, errors, warnings] = read_fields(&result, ["name", "errors", "warnings"])?;
    let validator = read_text(name)?.unwrap_or(&run.program);
    Ok(ExternalVerdict {
        errors: read_messages(errors, validator)?,
        warnings: read_messages(warnings, validator)?,
    })
}

fn read_messages(entries: &Value, validator: &str) -> Result<Vec<String>, String> {
    match entries {
        Value::Null => Ok(Vec::new()),
        Value::Array(entries) => entries
            .iter()
            .map(|entry| read_message(entry, validator))
            .collect(),
        _ => Err("printed `errors` or `warnings` that are not a list".into()),
    }
}

/// Words one entry as `validator: field: value: detail`, without the parts that it lacks.
fn read_message(entry: &Value, validator: &str) -> Result<String, String> {
    let keys = ["type", "level", "field", "badValue", "detail"];
    let [kind, level, field, bad_value, detail] = read_fields(entry, keys)?;
    let kind = read_text(kind)?;
    // The list that an entry is in decides its severity, but a level must still be a string.
    read_text(level)?;
    let detail = read_text(detail)?;
    let field = read_text(field)?;

    let mut parts = vec![validator.to_owned()];
    if let Some(field) = field {
        parts.push(field.to_owned());
    }
    if !bad_value.is_null() && bad_value != "" {
        parts.push(format!("value {bad_value}"));
    }
    if let Some(explanation) = detail.or(kind) {
        parts.push(explanation.to_owned());
    }
    Ok(parts.join(": "))
}

/// The values of these keys, in any case, with null for an absent one. No other key is allowed.
fn read_fields<'a, const N: usize>(
    object: &'a Value,
    names: [&str; N],
) -> Result<[&'a Value; N], String> {
    let mut values = [&Value::Null; N];
    let entries = match object {
        Value::Null => return Ok(values),
        Value::Object(entries) => entries,
        _ => return Err("printed something other than an object".into()),
    };

    for (key, value) in entries {
        let Some(position) = names.iter().position(|name| same_ignoring_case(key, name)) else {
            return Err(format!("printed the unknown key {}", quote(key)));
        };
        values[position] = value;
    }
    Ok(values)
}

/// A string, or `None` if it is null or empty.
fn read_text(value: &Value) -> Result<Option<&str>, String> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) if text.is_empty() => Ok(None),
        Value::String(text) => Ok(Some(text)),
        _ => {
            let found = quote(&value.to_string());
            Err(format!("printed {found} where a string belongs"))
        }
    }
}

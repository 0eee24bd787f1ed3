//! The functions that are named after types.

use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::moment::{self, Moment, SECOND};
use crate::kube::cel::run::value::CelValue;

pub(super) fn call(name: &str, operands: &[CelValue], _: &mut RunBudget) -> RunResult<CelValue> {
    let [value] = operands else {
        return Err(RunFailure::NoOverload);
    };

    let converted = match name {
        "dyn" => Some(value.clone()),
        "type" => Some(CelValue::Type(value.type_name())),
        "bool" => to_bool(value).map(CelValue::Bool),
        "int" => to_int(value).map(CelValue::Int),
        "uint" => to_uint(value).map(CelValue::Uint),
        "double" => to_double(value)?.map(CelValue::Double),
        "string" => to_text(value).map(CelValue::from),
        "bytes" => to_bytes(value),
        "duration" => to_duration(value).map(CelValue::Duration),
        "timestamp" => to_timestamp(value).map(CelValue::Timestamp),
        _ => return Err(RunFailure::NoOverload),
    };
    converted.ok_or(RunFailure::Error("a value cannot be converted"))
}

fn to_bool(value: &CelValue) -> Option<bool> {
    match value {
        CelValue::Bool(truth) => Some(*truth),
        CelValue::String(text) => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
            _ => None,
        },
        _ => None,
    }
}

fn to_int(value: &CelValue) -> Option<i64> {
    match value {
        CelValue::Int(number) | CelValue::Duration(number) => Some(*number),
        CelValue::Uint(number) => (*number).try_into().ok(),
        CelValue::Double(number) if number.abs() < i64::MAX as f64 => Some(*number as i64),
        CelValue::String(text) => text.parse().ok(),
        CelValue::Timestamp(moment) => Some(moment.seconds()),
        _ => None,
    }
}

fn to_uint(value: &CelValue) -> Option<u64> {
    match value {
        CelValue::Uint(number) => Some(*number),
        CelValue::Int(number) => (*number).try_into().ok(),
        CelValue::Double(number) if (0.0..u64::MAX as f64).contains(number) => Some(*number as u64),
        CelValue::String(text) if !text.starts_with('+') => text.parse().ok(),
        _ => None,
    }
}

fn to_double(value: &CelValue) -> RunResult<Option<f64>> {
    Ok(match value {
        CelValue::Double(number) => Some(*number),
        CelValue::Int(number) => Some(*number as f64),
        CelValue::Uint(number) => Some(*number as f64),
        CelValue::String(text) => {
            let lower = text.to_ascii_lowercase();
            if lower.trim_start_matches(['+', '-']).starts_with("0x") && lower.contains('p') {
                return Err(RunFailure::Unknown("a fraction is in hexadecimal"));
            }
            // Digits that are too many for a double are an error, not an infinity.
            let number = text.parse::<f64>().ok();
            number.filter(|number| number.is_finite() || lower == "nan" || lower.contains("inf"))
        }
        _ => None,
    })
}

pub(super) fn to_text(value: &CelValue) -> Option<String> {
    Some(match value {
        CelValue::String(text) => text.to_string(),
        CelValue::Bytes(bytes) => str::from_utf8(bytes).ok()?.to_owned(),
        CelValue::Bool(truth) => truth.to_string(),
        CelValue::Int(number) => number.to_string(),
        CelValue::Uint(number) => number.to_string(),
        CelValue::Double(number) => double_as_text(*number),
        CelValue::Duration(nanos) => {
            let seconds = (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / 1e9;
            format!("{seconds}s")
        }
        CelValue::Timestamp(moment) => moment.to_string(),
        CelValue::Ip(address) => address.to_string(),
        CelValue::Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return None,
    })
}

/// As Go's `%g` has it.
fn double_as_text(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }

    let scientific = format!("{number:e}");
    if let Some((digits, exponent)) = scientific.split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
        && !(-4..6).contains(&exponent)
    {
        return format!("{digits}e{exponent:+03}");
    }
    number.to_string()
}

fn to_bytes(value: &CelValue) -> Option<CelValue> {
    match value {
        CelValue::Bytes(_) => Some(value.clone()),
        CelValue::String(text) => Some(CelValue::Bytes(text.as_bytes().into())),
        _ => None,
    }
}

/// `duration(1)` has a type, but fails when it runs.
fn to_duration(value: &CelValue) -> Option<i64> {
    match value {
        CelValue::Duration(nanos) => Some(*nanos),
        CelValue::String(text) => moment::parse_duration(text),
        _ => None,
    }
}

fn to_timestamp(value: &CelValue) -> Option<Moment> {
    match value {
        CelValue::Timestamp(moment) => Some(*moment),
        CelValue::String(text) => Moment::parse(text),
        CelValue::Int(seconds) => Moment::new(i128::from(*seconds) * i128::from(SECOND), 0),
        _ => None,
    }
}

//! The function `format`, as the server has it: in the locale of the United States.

use super::conversions::to_text;
use super::text::quoted;
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;
use crate::kube::cel::template::{self, TemplatePiece};

const DEFAULT_PRECISION: usize = 6;
const MOST_PRECISION: usize = 100;

const UNFIT: RunFailure = RunFailure::Error("`format` is given a value that its clause refuses");
const LOCALISED: RunFailure = RunFailure::Unknown("`format` writes a value by the server's locale");

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    let ("format", [CelValue::String(written), CelValue::List(list)]) = (name, operands) else {
        return Err(RunFailure::NoOverload);
    };
    budget.spend(written.len())?;
    let pieces = template::pieces(written).ok_or(RunFailure::Error("a format is malformed"))?;

    let mut arguments = list.items.iter();
    let mut output = String::new();
    for piece in pieces {
        match piece {
            TemplatePiece::Text(text) => output.push_str(text),
            TemplatePiece::Clause { verb, precision } => {
                let argument = arguments.next();
                let argument = argument.ok_or(RunFailure::Error("`format` lacks an argument"))?;
                output.push_str(&clause(verb, precision, argument, budget)?);
            }
        }
    }
    Ok(output.into())
}

fn clause(
    verb: char,
    precision: Option<usize>,
    value: &CelValue,
    budget: &mut RunBudget,
) -> RunResult<String> {
    budget.spend(30 + value.text_length() / 5)?;

    Ok(match (verb, value) {
        (_, CelValue::Unknown(why)) => return Err(RunFailure::Unknown(why)),
        ('s', _) => plain(value, budget)?,
        ('f', CelValue::Double(number)) => fixed(*number, precision.unwrap_or(DEFAULT_PRECISION))?,
        ('e', CelValue::Double(_)) => return Err(LOCALISED),
        ('f' | 'e', CelValue::String(text))
            if matches!(&**text, "NaN" | "Infinity" | "-Infinity") =>
        {
            return Err(LOCALISED);
        }
        ('b', CelValue::Bool(truth)) => u8::from(*truth).to_string(),
        ('x' | 'X', CelValue::String(text)) => hexadecimal(verb, text.as_bytes()),
        ('x' | 'X', CelValue::Bytes(bytes)) => hexadecimal(verb, bytes),
        (_, CelValue::Int(number)) => whole(verb, (*number).into())?,
        (_, CelValue::Uint(number)) => whole(verb, (*number).into())?,
        _ => return Err(UNFIT),
    })
}

fn whole(verb: char, number: i128) -> RunResult<String> {
    let sign = if number < 0 { "-" } else { "" };
    let size = number.unsigned_abs();
    Ok(match verb {
        'd' => format!("{sign}{size}"),
        'b' => format!("{sign}{size:b}"),
        'o' => format!("{sign}{size:o}"),
        'x' => format!("{sign}{size:x}"),
        'X' => format!("{sign}{size:X}"),
        _ => return Err(UNFIT),
    })
}

fn hexadecimal(verb: char, bytes: &[u8]) -> String {
    let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    if verb == 'X' {
        digits.to_ascii_uppercase()
    } else {
        digits
    }
}

/// With a comma between each three digits before the point.
fn fixed(number: f64, precision: usize) -> RunResult<String> {
    if !number.is_finite() || precision > MOST_PRECISION {
        return Err(LOCALISED);
    }

    let mut text = format!("{:.precision$}", number.abs());
    let mut end = text.find('.').unwrap_or(text.len());
    while end > 3 {
        end -= 3;
        text.insert(end, ',');
    }
    if number < 0.0 {
        text.insert(0, '-');
    }
    Ok(text)
}

/// What `%s` gives.
fn plain(value: &CelValue, budget: &mut RunBudget) -> RunResult<String> {
    let mut parts = Vec::new();
    match value {
        CelValue::Unknown(why) => Err(RunFailure::Unknown(why)),
        CelValue::Null => Ok("null".into()),
        CelValue::Type(name) => Ok((*name).into()),
        CelValue::Ip(_) | CelValue::Cidr(..) => Err(UNFIT),
        CelValue::List(list) => {
            for item in &list.items {
                parts.push(member(item, budget)?);
            }
            Ok(format!("[{}]", parts.join(", ")))
        }
        CelValue::Map(map) => {
            for (key, inner) in map.entries() {
                parts.push(format!(
                    "{}:{}",
                    member(key, budget)?,
                    member(inner, budget)?
                ));
            }
            parts.sort();
            Ok(format!("{{{}}}", parts.join(", ")))
        }
        _ => to_text(value).ok_or(UNFIT),
    }
}

/// Inside a list or a map, a value is written as a literal.
fn member(value: &CelValue, budget: &mut RunBudget) -> RunResult<String> {
    budget.spend(30 + value.text_length() / 5)?;

    let text = plain(value, budget)?;
    Ok(match value {
        CelValue::String(_) | CelValue::Bytes(_) if !text.chars().all(is_surely_printable) => {
            return Err(RunFailure::Unknown("`format` quotes an unusual character"));
        }
        CelValue::String(_) => quoted(&text),
        CelValue::Bytes(_) => format!("b{}", quoted(&text)),
        CelValue::Double(number) if number.is_finite() => format!("{number:.6}"),
        CelValue::Double(_) => quoted(&text),
        CelValue::Timestamp(_) => format!("timestamp({})", quoted(&text)),
        CelValue::Duration(_) => format!("duration({})", quoted(&text)),
        _ => text,
    })
}

fn is_surely_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\n' | '\r' | '\t') || character.is_alphanumeric()
}

//! The functions on strings and bytes. A position in a string counts characters.

use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;

const OUT_OF_RANGE: RunFailure = RunFailure::Error("a position is outside its string");

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bytes, List, String};

    Ok(match (name, operands) {
        ("size", [Bytes(bytes)]) => CelValue::count(bytes.len()),
        ("_+_", [Bytes(left), Bytes(right)]) => Bytes([&**left, &**right].concat().into()),
        ("join", [List(list)]) => join(&list.items, "", budget)?,
        ("join", [List(list), String(separator)]) => join(&list.items, separator, budget)?,
        (_, [String(text), rest @ ..]) => call_on_string(name, text, rest, budget)?,
        _ => return Err(RunFailure::NoOverload),
    })
}

fn call_on_string(
    name: &str,
    text: &str,
    arguments: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bool, Int, String};

    Ok(match (name, arguments) {
        ("size", []) => CelValue::count(text.chars().count()),
        ("_+_", [String(more)]) => format!("{text}{more}").into(),
        ("contains", [String(part)]) => {
            // It is cheaper here, but the server's price may end its run.
            budget.spend((text.len() / 10).saturating_mul(part.len() / 10))?;
            Bool(text.contains(&**part))
        }
        ("startsWith", [String(part)]) => Bool(text.starts_with(&**part)),
        ("endsWith", [String(part)]) => Bool(text.ends_with(&**part)),
        ("lowerAscii", []) => text.to_ascii_lowercase().into(),
        ("upperAscii", []) => text.to_ascii_uppercase().into(),
        ("trim", []) => text.trim().into(),
        ("strings.quote", []) => quoted(text).into(),

        ("charAt", [Int(position)]) => {
            let rest = &text[byte_at(text, *position)?..];
            rest[..byte_at(rest, 1).unwrap_or(0)].into()
        }
        ("substring", [Int(start)]) => text[byte_at(text, *start)?..].into(),
        ("substring", [Int(start), Int(end)]) => {
            let part = text.get(byte_at(text, *start)?..byte_at(text, *end)?);
            part.ok_or(OUT_OF_RANGE)?.into()
        }

        ("indexOf" | "lastIndexOf", [String(part), Int(from)]) if part.is_empty() => Int(*from),
        ("indexOf" | "lastIndexOf", [String(_), Int(..0)]) => return Err(OUT_OF_RANGE),
        ("indexOf", [String(part)]) => character_position(text, text.find(&**part)),
        ("lastIndexOf", [String(part)]) => character_position(text, text.rfind(&**part)),
        ("indexOf", [String(part), Int(from)]) => {
            character_position(text, find_from(text, part, *from))
        }
        ("lastIndexOf", [String(part), Int(from)]) => {
            character_position(text, find_up_to(text, part, *from))
        }

        ("replace", [String(old), String(new)]) => replace(text, old, new, usize::MAX, budget)?,
        ("replace", [String(old), String(new), Int(most)]) => {
            replace(text, old, new, limit(*most), budget)?
        }
        ("split", [String(separator)]) => split(text, separator, usize::MAX, budget)?,
        ("split", [String(separator), Int(most)]) => split(text, separator, limit(*most), budget)?,
        _ => return Err(RunFailure::NoOverload),
    })
}

/// A negative limit is none.
pub(super) fn limit(most: i64) -> usize {
    usize::try_from(most).unwrap_or(usize::MAX)
}

/// Where a character starts. The position after the last one is valid too.
fn byte_at(text: &str, position: i64) -> RunResult<usize> {
    let position = usize::try_from(position).or(Err(OUT_OF_RANGE))?;
    let starts = text.char_indices().map(|(start, _)| start);
    starts.chain([text.len()]).nth(position).ok_or(OUT_OF_RANGE)
}

fn character_position(text: &str, byte: Option<usize>) -> CelValue {
    CelValue::position(byte.map(|byte| text[..byte].chars().count()))
}

fn find_from(text: &str, part: &str, position: i64) -> Option<usize> {
    let start = byte_at(text, position).ok()?;
    Some(start + text[start..].find(part)?)
}

/// The last match that starts no later than a position, which must be that of a character.
fn find_up_to(text: &str, part: &str, position: i64) -> Option<usize> {
    let start = byte_at(text, position).ok()?;
    if start == text.len() {
        return None;
    }
    text[..text.floor_char_boundary(start + part.len())].rfind(part)
}

fn replace(
    text: &str,
    old: &str,
    new: &str,
    most: usize,
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    let count = text.matches(old).take(most).count();
    budget.spend_on_text(count.saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(text.replacen(old, new, most).into())
}

/// An empty separator stands between any two characters.
fn split(text: &str, separator: &str, most: usize, budget: &mut RunBudget) -> RunResult<CelValue> {
    budget.spend(text.matches(separator).take(most).count() + text.len() / 10)?;
    if !separator.is_empty() {
        let parts: Vec<CelValue> = text.splitn(most, separator).map(CelValue::from).collect();
        return Ok(parts.into());
    }

    let mut parts = Vec::new();
    for (start, character) in text.char_indices().take(most) {
        if parts.len() + 1 == most {
            parts.push(CelValue::from(&text[start..]));
        } else {
            parts.push(character.to_string().into());
        }
    }
    Ok(parts.into())
}

fn join(items: &[CelValue], separator: &str, budget: &mut RunBudget) -> RunResult<CelValue> {
    let mut parts = Vec::new();
    for item in items {
        let CelValue::String(part) = item else {
            return Err(RunFailure::NoOverload);
        };
        budget.spend(1 + (part.len() + separator.len()) / 5)?;
        parts.push(&**part);
    }
    Ok(parts.join(separator).into())
}

/// As a literal of CEL.
pub(super) fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '\x07' => literal.push_str(r"\a"),
            '\x08' => literal.push_str(r"\b"),
            '\x0b' => literal.push_str(r"\v"),
            '\x0c' => literal.push_str(r"\f"),
            '\n' | '\r' | '\t' | '\\' | '"' => literal.extend(character.escape_default()),
            _ => literal.push(character),
        }
    }
    literal.push('"');
    literal
}

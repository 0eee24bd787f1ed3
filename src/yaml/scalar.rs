//! What a scalar means under YAML 1.1, which Kubernetes still reads.
//!
//! A scalar is any value but a list or a mapping. A plain one is written with no quotes.

use std::borrow::Cow;
use std::fmt::{Display, LowerExp};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::syntax::SyntaxError;
use crate::base::wording::quote;

/// What `!!` stands for in a tag such as `!!int`.
const STANDARD_TAG_PREFIX: &str = "tag:yaml.org,2002:";

/// The meaning of a scalar. A string's characters are kept elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    /// Wide enough for both signed and unsigned 64-bit values.
    Integer(i128),
    Float(f64),
    String,
}

impl Scalar {
    /// The string that Kubernetes makes of a boolean or a number, where it needs a string.
    pub(super) fn converted(self) -> Option<String> {
        match self {
            Self::Bool(value) => Some(value.to_string()),
            Self::Integer(value) => Some(value.to_string()),
            Self::Float(value) => Some(shortest_float(value as f32)),
            Self::Null | Self::String => None,
        }
    }
}

/// The meaning of a plain scalar.
pub(super) fn resolve(text: &str) -> Scalar {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Scalar::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Scalar::Bool(false)
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        _ => match text.as_bytes()[0] {
            b'0'..=b'9' | b'+' | b'-' if text.contains('_') => {
                number_or_string(&text.replace('_', ""))
            }
            b'0'..=b'9' | b'+' | b'-' | b'.' => number_or_string(text),
            _ => Scalar::String,
        },
    }
}

/// A scalar's text and meaning under an explicit tag. An unknown tag leaves a string.
pub(super) fn resolve_tagged<'t>(
    text: Cow<'t, str>,
    tag: &str,
    span: &Range<usize>,
) -> Result<(Cow<'t, str>, Scalar), SyntaxError> {
    let Some(name) = tag.strip_prefix(STANDARD_TAG_PREFIX) else {
        return Ok((text, Scalar::String));
    };

    let meaning = resolve(&text);
    match (name, meaning) {
        ("binary", _) => Ok((decode_binary(&text, span)?.into(), Scalar::String)),
        ("null", Scalar::Null)
        | ("bool", Scalar::Bool(_))
        | ("int" | "float", Scalar::Integer(_))
        | ("float", Scalar::Float(_)) => Ok((text, meaning)),
        ("null" | "bool" | "int" | "float", _) => {
            let message = format!("{} does not fit its tag `!!{name}`", quote(&text));
            Err(SyntaxError::new(message, span.clone()))
        }
        _ => Ok((text, Scalar::String)),
    }
}

fn decode_binary(text: &str, span: &Range<usize>) -> Result<String, SyntaxError> {
    match STANDARD.decode(text.replace(['\n', '\r'], "")) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(_) => Err(SyntaxError::new(
            "this `!!binary` is not base64",
            span.clone(),
        )),
    }
}

fn number_or_string(text: &str) -> Scalar {
    if let Some(value) = parse_integer(text) {
        Scalar::Integer(value)
    } else if let Some(value) = parse_float(text) {
        Scalar::Float(value)
    } else {
        Scalar::String
    }
}

fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would take a second sign.
    if digits.starts_with('+') {
        return None;
    }

    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    (value >= i128::from(i64::MIN)).then_some(value)
}

fn parse_float(text: &str) -> Option<f64> {
    // With words such as `inf` ruled out, Rust's syntax is YAML's.
    let is_numeric = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    if !is_numeric {
        return None;
    }

    let value: f64 = text.parse().ok()?;
    value.is_finite().then_some(value)
}

/// Go's shortest `%g`: plain from 1e-4 up to 1e6, else with an exponent of at least two digits.
pub(super) fn shortest_float(value: impl Display + LowerExp) -> String {
    let scientific = format!("{value:e}");
    if let Some((digits, exponent)) = scientific.split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
        && !(-4..6).contains(&exponent)
    {
        return format!("{digits}e{exponent:+03}");
    }
    value.to_string()
}

#[cfg(test)]
mod tests {
    use super::Scalar::{Bool, Float, Integer, Null};
    use super::*;

    #[test]
    fn resolves_as_yaml_1_1() {
        for (text, expected) in [
            ("~", Null),
            ("y", Bool(true)),
            ("Off", Bool(false)),
            ("0644", Integer(420)),
            ("1_000", Integer(1000)),
            ("-0x1F", Integer(-31)),
            ("0b101", Integer(5)),
            ("0o17", Integer(15)),
            ("18446744073709551615", Integer(u64::MAX.into())),
            ("18446744073709551616", Float(18446744073709551616.0)),
            ("089", Float(89.0)),
            ("1e3", Float(1000.0)),
            ("4.10", Float(4.1)),
            (".5", Float(0.5)),
            ("1.", Float(1.0)),
        ] {
            assert_eq!(resolve(text), expected, "{text}");
        }
        for text in [
            "1:30",
            "2024-01-02",
            "1.2.3",
            "yES",
            "-",
            ".",
            "+inf",
            "0x",
            "1e999",
            "1e",
            "++1",
            "_1",
            "0x+1",
        ] {
            assert_eq!(resolve(text), Scalar::String, "{text}");
        }
    }

    #[test]
    fn converts_numbers_through_32_bits() {
        for (text, expected) in [
            ("1.10", "1.1"),
            ("1.0", "1"),
            ("0644", "420"),
            ("1e6", "1e+06"),
            ("0.00001", "1e-05"),
            ("3.14159265358", "3.1415927"),
        ] {
            assert_eq!(resolve(text).converted().as_deref(), Some(expected));
        }
    }
}

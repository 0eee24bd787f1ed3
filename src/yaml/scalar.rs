//! What an unquoted scalar means under YAML 1.1, which Kubernetes still reads.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    /// Wide enough for both signed and unsigned 64-bit values.
    Integer(i128),
    Float(f64),
    String,
}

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
            b'0'..=b'9' | b'+' | b'-' if text.contains('_') => number(&text.replace('_', "")),
            b'0'..=b'9' | b'+' | b'-' | b'.' => number(text),
            _ => Scalar::String,
        },
    }
}

fn number(text: &str) -> Scalar {
    integer(text)
        .map(Scalar::Integer)
        .or_else(|| float(text).map(Scalar::Float))
        .unwrap_or(Scalar::String)
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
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

fn float(text: &str) -> Option<f64> {
    // With words such as `inf` ruled out, Rust's syntax is YAML's.
    let numeric = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    text.parse()
        .ok()
        .filter(|value: &f64| numeric && value.is_finite())
}

/// The string that Kubernetes' YAML reader makes of a scalar, if it differs from a string.
pub(super) fn converted(scalar: Scalar) -> Option<String> {
    match scalar {
        Scalar::Bool(value) => Some(value.to_string()),
        Scalar::Integer(value) => Some(value.to_string()),
        Scalar::Float(value) => Some(shortest_float(value as f32)),
        Scalar::Null | Scalar::String => None,
    }
}

/// Go's shortest `%g`: plain from 1e-4 up to 1e6, else with an exponent of at least two digits.
fn shortest_float(value: f32) -> String {
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => value.to_string(),
    }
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
            assert_eq!(converted(resolve(text)).as_deref(), Some(expected));
        }
    }
}

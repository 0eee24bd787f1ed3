//! Which style a string asks for, so that no YAML 1.1 reader takes it for anything else.

use super::emitter::ScalarStyle;
use crate::base::go::time;
use crate::yaml::scalar::{self, Scalar};

pub(super) fn style_of(text: &str) -> ScalarStyle {
    if text.contains('\n') {
        return ScalarStyle::Literal;
    }

    let reads_as_other =
        scalar::resolve(text) != Scalar::String || is_date(text) || is_base_60(text);
    if reads_as_other {
        ScalarStyle::DoubleQuoted
    } else {
        ScalarStyle::Plain
    }
}

/// A date, alone or with a time. The time has a zone after `T`, and none after a space.
fn is_date(text: &str) -> bool {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }

    let (date, clock, zone) = if let Some((date, time)) = text.split_once(['T', 't']) {
        let Some(zone_start) = time.find(['Z', '+', '-']) else {
            return false;
        };
        (date, &time[..zone_start], &time[zone_start..])
    } else if let Some((date, clock)) = text.split_once(' ') {
        (date, clock.trim_start_matches(' '), "Z")
    } else {
        (text, "00:00:00", "Z")
    };

    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let (date, clock) = (with_two_digits(date, '-'), with_two_digits(clock, ':'));
    time::parse_timestamp(&format!("{date}T{clock}.{fraction}{zone}")).is_some()
}

/// YAML lets a month, a day and the parts of a time have one digit.
fn with_two_digits(text: &str, separator: char) -> String {
    let parts: Vec<String> = text
        .split(separator)
        .map(|part| match part.len() {
            1 => format!("0{part}"),
            _ => part.to_owned(),
        })
        .collect();
    parts.join(&separator.to_string())
}

/// A number such as `1:20`, which is 80.
fn is_base_60(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }

    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, later)) = whole.split_once(':') else {
        return false;
    };
    let is_digits = |part: &str| part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'_'));
    let is_below_60 =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);

    is_digits(first) && is_digits(fraction) && later.split(':').all(is_below_60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_what_would_not_read_as_a_string() {
        for text in [
            "~",
            "on",
            "0x1F",
            "1e3",
            "1:20",
            "-1_0:2:59.5",
            "2024-1-2",
            "2024-01-02T03:04:05Z",
            "2024-01-02t3:4:5.25+02:00",
            "2024-01-02 03:04:05",
        ] {
            assert_eq!(style_of(text), ScalarStyle::DoubleQuoted, "{text}");
        }
        for text in [
            "1.2.3",
            "1:60",
            "8080:8443",
            "2024-02-30",
            "2024-01-02T03:04:05",
            "2024-01-02 03:04:05Z",
            "100m",
        ] {
            assert_eq!(style_of(text), ScalarStyle::Plain, "{text}");
        }
    }
}
